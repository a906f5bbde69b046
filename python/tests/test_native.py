"""The __hurray__ protocol, with libhurray.so on the other side."""

import ctypes
import re
import sys
from ctypes import byref, c_uint32, c_uint64, c_void_p
from pathlib import Path

import pytest
import samples
from samples import CSR_BUFFERS, address, capsule_name, contents, csr, per_channel

import hurray
from hurray import dtype

RELEASE = ctypes.CFUNCTYPE(None, c_void_p)
NAME, USED = b"hurray_tensor", b"used_hurray_tensor"


@pytest.fixture(scope="module")
def call():
    build = Path(hurray.__file__).parents[2]
    library = ctypes.CDLL(str(next(build.glob("lib/libhurray.[sd][oy]*"))))

    def checked(name, *arguments):
        assert getattr(library, f"hurray_{name}")(*arguments) == 0

    return checked


class Offer:
    def __init__(self, capsule):
        self.capsule = capsule

    def __hurray__(self, stream=None):
        return self.capsule


def foreign(call, tensor, *, version=4, buffers=None):
    """An Offer of `tensor`'s memory in handles that libhurray.so made."""
    handles, context, released = c_void_p(), c_void_p(), []
    call("buffer_list_new", c_uint64(0), byref(handles))
    for index in range(tensor.buffer_count if buffers is None else buffers):
        data, handle = tensor.buffer(index % tensor.buffer_count), c_void_p()
        where = c_void_p(address(data)), c_uint64(data.size)
        call("buffer_from_ptr", *where, 64, 0, 0, 0, None, None, byref(handle))
        call("buffer_list_push", handles, handle)
    wire, release = tensor.descriptor.encode(), RELEASE(released.append)
    owner = c_void_p(1), release
    call("tensor_context_new", version, wire, c_uint64(len(wire)), *owner, byref(context))
    offer = Offer(samples.new_capsule(handles, NAME, None))
    samples.set_capsule_context(offer.capsule, context)
    offer.released, offer.kept = released, (release, tensor)
    return offer


def test_capsule_holds_every_buffer(call):
    for tensor in (csr(), per_channel(), hurray.ones([3], dtype=dtype.int4)):
        capsule = tensor.__hurray__()
        assert capsule_name(capsule) == "hurray_tensor"
        handles, count = c_void_p(samples.capsule_pointer(capsule)), c_uint64()
        call("buffer_list_len", handles, byref(count))
        found = []
        for index in range(count.value):
            handle, data, size = c_void_p(), c_void_p(), c_uint64()
            call("buffer_list_get", handles, c_uint64(index), byref(handle))
            call("buffer_data_ptr", handle, byref(data))
            call("buffer_byte_size", handle, byref(size))
            assert data.value == address(tensor.buffer(index))
            found.append(ctypes.string_at(data, size.value))
        assert found == contents(tensor)


def test_context(call):
    capsule = csr().__hurray__()
    context = c_void_p(samples.capsule_context(capsule))
    version, data, size = c_uint32(), c_void_p(), c_uint64()
    call("tensor_context_abi_version", context, byref(version))
    call("tensor_context_descriptor", context, byref(data), byref(size))
    assert (version.value, ctypes.string_at(data, size.value)) == (4, csr().descriptor.encode())


def test_from_hurray(call):
    source = csr()
    offer = foreign(call, source)
    tensor = hurray.from_hurray(offer)
    assert (tensor.descriptor, contents(tensor)) == (source.descriptor, CSR_BUFFERS)
    assert address(tensor.values) == address(source.values)
    assert capsule_name(offer.capsule) == "used_hurray_tensor"


def test_the_consumer_destroys_once(call):
    offer = foreign(call, csr())
    view = hurray.from_hurray(offer).values
    assert offer.released == []
    del view, offer.capsule
    assert offer.released == [1]


def test_the_owner_is_let_go_on_every_path(call):
    tensor = csr()
    before = sys.getrefcount(tensor)
    for consume in (lambda capsule: capsule, lambda capsule: hurray.from_hurray(Offer(capsule))):
        holder = consume(tensor.__hurray__())
        assert sys.getrefcount(tensor) == before + 1
        del holder
        assert sys.getrefcount(tensor) == before

    capsule = tensor.__hurray__()
    handles = c_void_p(samples.capsule_pointer(capsule))
    samples.set_capsule_name(capsule, USED)
    call("tensor_context_destroy", byref(c_void_p(samples.capsule_context(capsule))))
    call("buffer_list_destroy", byref(handles))
    del capsule
    assert sys.getrefcount(tensor) == before


def test_count(call):
    for count in (2, 4):
        offer = foreign(call, csr(), buffers=count)
        with pytest.raises(hurray.BufferError):
            hurray.from_hurray(offer)
        assert offer.released == [1]


def test_version(call):
    offer = foreign(call, csr(), version=5, buffers=0)
    with pytest.raises(hurray.UnsupportedError, match="version"):
        hurray.from_hurray(offer)
    assert capsule_name(offer.capsule) == "hurray_tensor"


def test_invalid_capsules():
    used = Offer(csr().__hurray__())
    hurray.from_hurray(used)
    no_context = Offer(samples.new_capsule(8, NAME, None))
    for offer in (used, no_context, Offer(None), Offer(hurray.zeros([1]).__dlpack__())):
        with pytest.raises(hurray.BufferError):
            hurray.from_hurray(offer)


def test_discovery_and_fallback():
    class Both(Offer):
        def __dlpack__(self, **options):
            raise BufferError("int4")

    tensor = hurray.ones([3], dtype=dtype.int4)
    assert hurray.asarray(Both(tensor.__hurray__())).to_numpy().tolist() == [1, 1, 1]
    with pytest.raises(TypeError, match="__hurray__"):
        hurray.from_hurray(b"")


def test_device_memory_is_carried_and_never_read():
    peer = hurray.Device("cuda", 0, "peer")
    source = hurray.Tensor(bytes(4), hurray.float32, [1], peer)
    tensor = hurray.from_hurray(Offer(source.__hurray__()))
    assert tensor.device == peer and "cuda" in repr(tensor)
    with pytest.raises(hurray.UnsupportedError):
        hurray.dequantize(tensor)


def test_metal_s_storage_modes_stay_apart():
    for memory in ("standard", "host_pinned", "unified"):
        source = hurray.Tensor(bytes(4), hurray.float32, [1], hurray.Device("metal", 0, memory))
        assert hurray.from_hurray(source).device.memory_class == memory


def test_the_extension_exports_the_standard_c_abi_and_nothing_of_our_own():
    library = ctypes.CDLL(hurray._core.__file__)
    header = (Path(__file__).parents[2] / "capi/include/hurray.h").read_text()
    names = set(re.findall(r"\b(hurray_\w+)\(", header))
    assert len(names) == 29 and [name for name in names if not hasattr(library, name)] == []
    assert not hasattr(library, "hurray_ext_version")
