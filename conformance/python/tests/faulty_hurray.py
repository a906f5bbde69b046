"""Our own package with one realistic fault, which HURRAY_FAULT names.

Each fault changes only the public API. It names the clause that it breaks, and the value in which
a case of that clause must show it; None stands for a crash or a timeout.
"""

import ctypes
import inspect
import io
import os
import select
import sys

import numpy as np

import hurray
from hurray import Tensor

FAULTS = {}
KEPT = []


def __getattr__(name):
    return getattr(hurray, name)


def fault(clause, value, needs_torch=False):
    def register(function):
        FAULTS[function.__name__] = (function, clause, value, needs_torch)

    return register


def wrap(path, wrapper):
    """`wrapper` gets the real function, or a property's getter, and then the call's arguments."""
    owner, _, name = path.rpartition(".")
    if not owner:
        globals()[name] = lambda *a, **k: wrapper(getattr(hurray, name), *a, **k)
        return
    kind = getattr(hurray, owner)
    real = inspect.getattr_static(kind, name)

    def wrapped(self, *a, **k):
        # The package's calls of its own API stay right, so that there is only one fault.
        inside = sys._getframe(1).f_globals["__name__"].partition(".")[0] == "hurray"
        function = real if callable(real) else real.__get__
        return function(self, *a, **k) if inside else wrapper(function, self, *a, **k)

    setattr(kind, name, wrapped if callable(real) else property(wrapped))


def result(path, change):
    wrap(path, lambda real, *a, **k: change(real(*a, **k)))


def instead_of(path, caught, outcome):
    """Where the call raises `caught`, it raises the class `outcome`, or returns that value."""

    def wrapper(real, *a, **k):
        try:
            return real(*a, **k)
        except caught as error:
            if isinstance(outcome, type):
                raise outcome(str(error)) from None
            return outcome

    wrap(path, wrapper)


def capsule_call(name, capsule, argument):
    getattr(ctypes.pythonapi, f"PyCapsule_{name}")(ctypes.py_object(capsule), argument)


def plain():
    return hurray.zeros([2])


def copy_of(tensor):
    writer = hurray.StreamWriter()
    writer.write(tensor)
    writer.finish()
    return next(hurray.StreamReader(writer.getvalue()))


def dangling(tensor):
    """A view of a dense tensor's memory that does not keep it alive."""
    array = tensor.to_numpy()
    memory = (ctypes.c_char * array.nbytes).from_address(array.ctypes.data)
    return hurray.from_numpy(np.frombuffer(memory, array.dtype).reshape(array.shape))


def kept(value):
    KEPT.append(value)
    return value


def replace_reader(items):
    """`items` makes the iterator that StreamReader gives, from the real reader."""
    wrap("StreamReader", lambda real, source: iter(items(real(source))))


# The tensor


@fault("python.no-array-api", "has_array_namespace")
def claims_the_array_api():
    Tensor.__array_namespace__ = lambda self: hurray


@fault("python.tensor-class", "is_tensor")
def sparse_class():
    sparse = type("SparseTensor", (Tensor,), {"__slots__": ()})

    def classed(tensor):
        tensor.__class__ = Tensor if tensor.layout.is_dense else sparse
        return tensor

    replace_reader(lambda reader: map(classed, reader))


@fault("python.dtype", "dtype")
def dtype_is_a_string():
    result("Tensor.dtype", lambda dtype: dtype.name)


@fault("python.shape", "shape")
def shape_is_a_list():
    result("Tensor.shape", list)


@fault("python.shape", "size")
def dynamic_size_is_zero():
    result("Tensor.size", lambda size: size or 0)


@fault("python.sections", "sections")
def shard_is_dropped():
    result("Tensor.shard", lambda shard: None)


@fault("python.transpose", "shared")
def transpose_copies():
    result("Tensor.T", copy_of)


@fault("python.transpose", "raised")
def transpose_of_any_rank():
    instead_of("Tensor.T", ValueError, plain())


@fault("python.accessors", "raised")
def accessor_is_unsupported():
    instead_of("Tensor.row_ptr", AttributeError, hurray.UnsupportedError)


@fault("python.accessors", "shared")
def values_are_copied():
    result("Tensor.values", copy_of)


@fault("python.buffer", "raised")
def buffer_index_is_a_value_error():
    instead_of("Tensor.buffer", IndexError, ValueError)


@fault("python.buffer", "shared")
def buffer_is_copied():
    result("Tensor.buffer", copy_of)


@fault("python.exceptions", "derives")
def stream_error_is_no_os_error():
    globals()["StreamError"] = type("StreamError", (Exception,), {})


@fault("python.exceptions", "raised")
def truncation_is_an_eof_error():
    instead_of("StreamReader.__next__", hurray.StreamError, EOFError)


@fault("python.internal-error", None)
def panic_escapes():
    instead_of("load", Exception, type("PanicException", (BaseException,), {}))


# DLPack and devices


@fault("python.dlpack-capsule", "capsule")
def only_legacy_capsules():
    wrap("Tensor.__dlpack__", lambda real, self, stream=None: real(self, stream=stream))


@fault("python.dlpack-types", "raised")
def no_complex_over_dlpack():
    def export(real, self, **k):
        if self.dtype == hurray.dtype.complex64:
            raise BufferError("complex")
        return real(self, **k)

    wrap("Tensor.__dlpack__", export)


@fault("python.dlpack-unsupported", "raised")
def the_other_buffer_error():
    instead_of("Tensor.__dlpack__", BufferError, hurray.BufferError)


@fault("python.dlpack-zero-copy", "shared")
def dlpack_copies():
    wrap("Tensor.__dlpack__", lambda real, self, **k: real(copy_of(self), **k))


@fault("python.dlpack-lifetime", "kept_while_held")
def dlpack_owner_is_freed():
    wrap("Tensor.__dlpack__", lambda real, self, **k: real(dangling(self), **k))


@fault("python.dlpack-lifetime", "references_left_on_tensor")
def dlpack_leaks():
    wrap("Tensor.__dlpack__", lambda real, self, **k: real(kept(self), **k))


@fault("python.stream-none", "raised")
def exports_without_waiting():
    instead_of("Tensor.__dlpack__", BufferError, plain().__dlpack__())


@fault("python.stream-handle", "raised")
def stream_is_unsupported():
    instead_of("Tensor.__dlpack__", BufferError, hurray.UnsupportedError)


@fault("python.device-mapping", "device")
def raw_device_tag():
    wrap("Tensor.__dlpack_device__", lambda real, self: (self.device.tag or 1, real(self)[1]))


@fault("python.device-id", "device")
def device_number_is_lost():
    result("Tensor.__dlpack_device__", lambda pair: (pair[0], 0))


@fault("python.device", "device_id")
def device_has_no_number():
    result("Tensor.device", lambda device: hurray.Device(device.kind, 0, device.memory_class))


@fault("python.device-unmapped", "raised")
def invents_a_device_type():
    instead_of("Tensor.__dlpack_device__", hurray.UnsupportedError, (2, 0))


@fault("python.device-invalid", "raised")
def takes_any_memory_class():
    tensor = Tensor(bytes(4), hurray.float32, [1], hurray.Device("webgpu"))
    instead_of("StreamReader.__next__", hurray.InvalidDescriptorError, tensor)


@fault("python.metal-class", "memory_class")
def memory_class_is_lost():
    result("from_hurray", lambda t: Tensor(bytes(16), t.dtype, t.shape, hurray.Device("metal")))


# The native protocol


@fault("python.native-capsule", "capsule")
def native_capsule_is_dlpack():
    wrap("Tensor.__hurray__", lambda real, self, stream=None: self.buffer(0).__dlpack__())


@fault("python.native-buffers", "buffer_count")
def only_the_first_buffer():
    wrap("Tensor.__hurray__", lambda real, self: real(self.buffer(0)))


@fault("python.capsule-context", "descriptor")
def context_describes_raw_bytes():
    wrap("Tensor.__hurray__", lambda real, self: real(self.buffer(0)))


@fault("python.from-hurray", "shared")
def from_hurray_copies():
    result("from_hurray", copy_of)


@fault("python.discovery", "raised")
def takes_only_its_own_class():
    def take(real, source):
        if not isinstance(source, Tensor):
            raise TypeError("not a Tensor")
        return real(source)

    wrap("from_hurray", take)


@fault("python.capsule-rename", "capsule")
def capsule_is_not_renamed():
    def take(real, source):
        tensor, capsule = real(source), source.__hurray__()
        capsule_call("SetDestructor", capsule, None)
        capsule_call("SetName", capsule, b"hurray_tensor")
        return tensor

    wrap("from_hurray", take)


@fault("python.capsule-destroy", "freed_afterwards")
def capsule_has_no_destructor():
    def export(real, self):
        capsule = real(self.buffer(0))
        capsule_call("SetDestructor", capsule, None)
        return capsule

    wrap("Tensor.__hurray__", export)


@fault("python.capsule-destroy", "releases")
def consumer_never_destroys():
    result("from_hurray", kept)


@fault("python.capsule-destroy", "kept_while_in_use")
def consumer_destroys_at_once():
    result("from_hurray", lambda tensor: dangling(tensor) if tensor.layout.is_dense else tensor)


@fault("python.capsule-owner", "kept_while_held")
def native_owner_is_freed():
    wrap("Tensor.__hurray__", lambda real, self: real(dangling(self)))


@fault("python.capsule-invalid", "raised")
def bad_capsule_is_a_value_error():
    instead_of("from_hurray", hurray.BufferError, ValueError)


@fault("python.capsule-version", "raised")
def version_is_a_buffer_error():
    instead_of("from_hurray", hurray.UnsupportedError, hurray.BufferError)


@fault("python.native-count", "raised")
def any_number_of_buffers():
    instead_of("from_hurray", ValueError, plain())


# NumPy, SciPy and PyTorch


@fault("python.to-numpy", "shared")
def array_is_a_copy():
    result("Tensor.__array__", np.copy)


@fault("python.to-numpy", "elements")
def array_ignores_the_layout():
    wrap("Tensor.__array__", lambda real, self: real(self).ravel("K").reshape(self.shape))


@fault("python.numpy-view-lifetime", "kept_while_held")
def array_has_no_base():
    wrap("Tensor.__array__", lambda real, self: real(dangling(self)))


@fault("python.numpy-unsupported", "raised")
def array_of_raw_codes():
    instead_of("Tensor.__array__", hurray.UnsupportedError, np.zeros(6, "i1"))


@fault("python.numpy-tier-2", "raised")
def array_of_raw_bytes():
    result("Tensor.__array__", lambda array: array.view("u1"))


@fault("python.from-numpy", "shared")
def from_numpy_copies():
    result("from_numpy", copy_of)


@fault("python.from-numpy", "elements")
def from_numpy_ignores_strides():
    wrap("from_numpy", lambda real, array: real(array.ravel("K").reshape(array.shape)))


@fault("python.numpy-source-lifetime", "kept_while_held")
def source_array_is_freed():
    result("from_numpy", dangling)


@fault("packing.bool", "stored")
def bools_take_a_byte():
    wrap("from_numpy", lambda real, array: Tensor(array.tobytes(), hurray.bool, array.shape))


@fault("type.little-endian", "stored")
def bytes_are_not_swapped():
    wrap("from_numpy", lambda real, array: real(array.view(array.dtype.newbyteorder("<"))))


@fault("python.to-scipy", "values_shared")
def to_scipy_copies():
    result("Tensor.to_scipy", lambda matrix: matrix.copy())


@fault("python.from-scipy", "shared")
def from_scipy_copies():
    result("from_scipy", copy_of)


@fault("python.dense-only", "message_has_a_word")
def refusal_names_no_layout():
    def export(real, self):
        if not self.layout.is_dense:
            raise hurray.UnsupportedError("not dense")
        return real(self)

    wrap("Tensor.__array__", export)


@fault("python.from-torch", "shared", needs_torch=True)
def from_torch_copies():
    result("from_torch", copy_of)


@fault("python.to-torch", "shared", needs_torch=True)
def to_torch_copies():
    result("Tensor.to_torch", lambda tensor: tensor.clone())


# Layouts and the constructor


@fault("python.layout-object", "is_layout")
def layout_is_a_string():
    result("Tensor.layout", lambda layout: layout.name)


@fault("python.layout-unbound", "classes")
def unbound_layout_is_unknown():
    result("Tensor.layout", lambda x: hurray.UnknownLayout(0x41) if x.name == "hilbert" else x)


@fault("python.layout-names", "name")
def column_major_is_spelled_out():
    result("ColMajorLayout.name", lambda name: "column_major")


@fault("python.layout-base", "is_dense")
def paged_is_dense():
    result("BlockPagedLayout.is_dense", lambda _: True)


@fault("python.layout-buffer-count", "buffer_count")
def unknown_count_is_zero():
    result("UnknownLayout.buffer_count", lambda _: 0)


@fault("python.layout-value", "equals_its_name")
def layout_equals_its_name():
    def equals(real, self, other):
        return other == self.name if isinstance(other, str) else real(self, other)

    wrap("CooLayout.__eq__", equals)


@fault("python.layout-value", "same_hash")
def layout_hashes_by_identity():
    wrap("CooLayout.__hash__", lambda real, self: id(self))


@fault("python.layout-repr", "repr")
def default_repr():
    hurray.CsrLayout.__repr__ = object.__repr__


@fault("python.layout-private-unknown", "classes")
def one_class_for_extensions():
    globals()["UnknownLayout"] = hurray.PrivateExtensionLayout


@fault("python.unknown-layout", "raised")
def any_tag_is_unknown():
    instead_of("UnknownLayout", ValueError, hurray.UnknownLayout(0x0C))


@fault("python.composite-properties", "combine_op")
def raw_combine_byte():
    real = hurray.CompositeLayout
    attributes = ("composition_rule", "member_count", "combine_op")

    class Raw:
        def __init__(self, *arguments):
            vars(self).update({name: getattr(real(*arguments), name) or 0 for name in attributes})

    globals()["CompositeLayout"] = Raw


@fault("python.composite-layout", "raised")
def composite_is_invalid():
    instead_of("Tensor", hurray.UnsupportedError, hurray.InvalidDescriptorError)


@fault("python.layout-keyword", "raised")
def layout_may_be_a_string():
    def build(real, *a, layout=None, **k):
        return real(*a, layout=None if isinstance(layout, str) else layout, **k)

    wrap("Tensor", build)


@fault("python.layout-checks", "raised")
def shape_is_not_checked():
    instead_of("Tensor", hurray.InvalidDescriptorError, plain())


@fault("python.layout-not-inferred", "raised")
def nnz_has_a_default():
    wrap("CsrLayout", lambda real, nnz=0: real(nnz))


@fault("python.oversized-buffers", "raised")
def sizes_must_be_exact():
    def build(real, data, *a, **k):
        tensor = real(data, *a, **k)
        if tensor.layout.name == "row_major" and len(data) != 4 * tensor.size:
            raise hurray.BufferError("the wrong size")
        return tensor

    wrap("Tensor", build)


@fault("python.rebuild", "stream")
def constructor_drops_statistics():
    wrap("Tensor", lambda real, *a, statistics=None, **k: real(*a, **k))


# Streams and files


@fault("python.reader-iterator", "raised")
def end_is_an_error():
    instead_of("StreamReader.__next__", StopIteration, hurray.StreamError)


@fault("python.reader-close", "items_afterwards")
def close_does_nothing():
    wrap("StreamReader.close", lambda real, self: None)


@fault("python.reader-items", "raised")
def composite_is_flattened():
    replace_reader(lambda reader: (t for item in reader for t in getattr(item, "members", [item])))


@fault("python.reader-composite-error", "raised")
def composite_is_a_stream_error():
    def items(reader):
        for item in reader:
            if isinstance(item, hurray.Composite):
                raise hurray.StreamError("a composite")
            yield item

    replace_reader(items)


@fault("python.stream-incremental", "yielded_before_end")
def reads_to_the_end_first():
    replace_reader(list)


@fault("python.stream-gil", None)
def waits_with_the_gil():
    def read(real, source):
        if isinstance(source, io.FileIO):
            request = (ctypes.c_int * 2)(source.fileno(), select.POLLIN)
            ctypes.PyDLL(None).poll(request, 1, -1)
        return real(source)

    wrap("StreamReader", read)


@fault("python.writer-buffers", "stream")
def writes_only_the_values():
    wrap("StreamWriter.write", lambda real, self, t: real(self, getattr(t, "values", t)))


@fault("python.golden-corpus", "stream")
def rewrites_as_row_major():
    wrap("StreamWriter.write", lambda real, self, t: real(self, hurray.to_layout(t, "row_major")))


@fault("python.writer-finish", "raised")
def finishes_only_once():
    def finish(real, self):
        if self in KEPT:
            raise hurray.StreamError("finished")
        return real(kept(self))

    wrap("StreamWriter.finish", finish)


@fault("python.writer-finished", "raised")
def late_write_is_ignored():
    instead_of("StreamWriter.write", hurray.StreamError, None)


@fault("python.writer-memory", "raised")
def getvalue_is_empty():
    instead_of("StreamWriter.getvalue", hurray.StreamError, b"")


@fault("python.file-descriptors", "still_open")
def closes_the_callers_descriptor():
    wrap("StreamWriter", lambda real, file: (real(file), os.close(file.fileno()))[0])


@fault("python.no-fileno", "message_has_a_word")
def bare_type_error():
    def read(real, source):
        if isinstance(source, io.BytesIO):
            raise TypeError("unexpected argument")
        return real(source)

    wrap("StreamReader", read)


@fault("python.save-load", "stream")
def saves_only_the_first_buffer():
    wrap("save", lambda real, path, ts: real(path, {name: t.buffer(0) for name, t in ts.items()}))


if name := os.environ.get("HURRAY_FAULT"):
    FAULTS[name][0]()
