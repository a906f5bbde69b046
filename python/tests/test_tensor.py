"""Tensor, Descriptor, Composite and the creation functions."""

import copy
import pickle
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from samples import (
    CSR_BUFFERS,
    MATRIX,
    address,
    contents,
    csr,
    f32,
    one_of_each_layout,
    partition,
    per_channel,
    u64,
)

import hurray
from hurray import dtype

# metadata.md's worked example.
EXAMPLE = (
    b"HRRY\x01\x00\x3d\0\0\0\0\0\0\0\x03\x01\x02\0\0\0"
    + u64(3, 4, 0)
    + b"\x01"
    + u64(192)
    + b"\x40\0\0\0\0\0\0\0"
)


def test_the_worked_example():
    assert hurray.Tensor(bytes(192), hurray.float32, [3, 4]).descriptor.encode() == EXAMPLE
    decoded = hurray.Descriptor.decode(EXAMPLE + b"what follows")
    assert (decoded.dtype, decoded.shape, decoded.version) == (hurray.float32, (3, 4), (1, 0))
    assert decoded.layout == hurray.RowMajorLayout()
    assert decoded.buffer_handles == (
        hurray.BufferHandle(192, 64, "producer_synced", hurray.device.cpu),
    )


def test_importing_is_light(fresh_python):
    loaded = fresh_python("""
        import sys, hurray
        hurray.dumps({"a": hurray.Tensor(bytes(4), hurray.float32, [1])})
        print([name for name in ("numpy", "torch", "scipy", "ml_dtypes") if name in sys.modules])
    """)
    assert loaded == "[]"


def test_the_generator_needs_no_extension_module(fresh_python):
    fresh_python("import sys; sys.modules['hurray._core'] = None; from hurray import vectors")


def test_a_star_import_keeps_the_builtin_open():
    names = {}
    exec("from hurray import *", names)
    assert "Tensor" in names and "open" not in names


def test_the_stub_names_what_the_extension_has():
    stub = Path(hurray.__file__).with_name("_core.pyi").read_text()
    declared = set(re.findall(r"^(?:class |def |(?=[A-Z_]+:))(?!_)(\w+)", stub, re.M))
    assert declared == {name for name in dir(hurray._core) if not name.startswith("_")}


def test_no_array_api():
    tensor = hurray.zeros([2])
    for name in ("__array_namespace__", "__add__", "__getitem__"):
        assert not hasattr(tensor, name)
    assert not hasattr(hurray, "__array_api_version__")


def test_one_class_for_every_layout():
    tensors = one_of_each_layout()
    assert {type(tensor) for tensor in tensors} == {hurray.Tensor}
    assert len({type(tensor.layout) for tensor in tensors}) == 11
    assert all(isinstance(tensor.layout, hurray.Layout) for tensor in tensors)


def test_dtypes():
    assert hurray.Tensor(bytes(2), dtype.int4, [4]).dtype is dtype.int4
    assert hurray.float32 is dtype.float32 is hurray.Dtype.from_tag(0x03)
    assert (dtype.float8_e4m3.tag, dtype.float8_e4m3.tier) == (0x40, 2)
    assert sum(isinstance(value, hurray.Dtype) for value in vars(dtype).values()) == 26
    assert hurray.buffer_size_bytes(dtype.float6_e2m3, 5) == 6
    assert hurray.zeros(1, dtype=np.int16).dtype is hurray.int16


def test_shape():
    fixed, dynamic = hurray.zeros([2, 3]), hurray.Tensor(b"", hurray.float32, [None, 3])
    assert (fixed.shape, fixed.ndim, fixed.size) == ((2, 3), 2, 6)
    assert (dynamic.shape, dynamic.ndim, dynamic.size) == ((None, 3), 2, None)


def test_transpose():
    matrix = hurray.asarray(MATRIX)
    assert matrix.T.to_numpy().tolist() == [[1, 0], [0, 0], [2, 3]]
    assert address(matrix.T) == address(matrix)
    for shape in ([], [2], [2, 2, 2]):
        with pytest.raises(ValueError, match="rank 2"):
            _ = hurray.zeros(shape).T


def test_sections():
    statistics, shard = hurray.Statistics(nnz=4, nm_n=2, nm_m=4), hurray.Shard([4, 2], [2, 0])
    scheme = per_channel().quantization
    assert scheme == hurray.PerChannelAffine.symmetric(0, 1)
    tensor = hurray.Tensor(
        bytes(4),
        hurray.int8,
        [2, 2],
        aux_buffers=[f32(1, 1)],
        quantization=scheme,
        statistics=statistics,
        shard=shard,
    )
    decoded = hurray.Descriptor.decode(tensor.descriptor.encode())
    for each in (tensor, decoded):
        assert (each.quantization, each.statistics, each.shard) == (scheme, statistics, shard)
        assert each.buffer_count == 2
    assert statistics.computed_mask == 0b10001


def test_accessors():
    tensor = csr()
    assert tensor.nnz == 3 and tensor.values.to_numpy().tolist() == [1, 2, 3]
    assert tensor.col_indices.to_numpy().tolist() == [0, 2, 2]
    assert tensor.row_ptr.to_numpy().tolist() == [0, 2, 3]
    names = ("nnz", "values", "indices", "col_indices", "row_ptr", "row_indices", "col_ptr")
    expected = {
        "coo": {"nnz", "values", "indices"},
        "csr": {"nnz", "values", "col_indices", "row_ptr"},
        "csc": {"nnz", "values", "row_indices", "col_ptr"},
        "csf": {"nnz", "values"},
    }
    for tensor in one_of_each_layout():
        present = {name for name in names if hasattr(tensor, name)}
        assert present == expected.get(tensor.layout.name, set())


def test_buffer():
    tensor = csr()
    assert contents(tensor) == CSR_BUFFERS
    assert (tensor.buffer(1).dtype, tensor.buffer(1).shape) == (hurray.uint8, (24,))
    assert address(tensor.buffer(1)) == address(tensor.col_indices)
    for index in (3, -1):
        with pytest.raises(IndexError):
            tensor.buffer(index)


def test_layout_keyword():
    assert hurray.Tensor(bytes(4), hurray.float32, [1]).layout == hurray.RowMajorLayout()
    for wrong in ("row_major", 1, hurray.RowMajorLayout):
        with pytest.raises(TypeError, match="layout"):
            hurray.Tensor(bytes(4), hurray.float32, [1], layout=wrong)


def test_layout_checks():
    with pytest.raises(hurray.InvalidDescriptorError):
        hurray.Tensor(bytes(8), hurray.float32, [2], layout=hurray.StridedLayout([1, 1]))
    with pytest.raises(hurray.InvalidDescriptorError):
        csr(CSR_BUFFERS[:2])
    with pytest.raises(hurray.BufferError):
        csr([*CSR_BUFFERS[:2], u64(0, 2)])


def test_a_layout_is_not_inferred():
    with pytest.raises(TypeError):
        hurray.CooLayout()
    with pytest.raises(hurray.BufferError):
        hurray.Tensor(
            f32(1, 2), hurray.float32, [9], aux_buffers=[bytes(32)], layout=hurray.CooLayout(4)
        )


def test_oversized_buffers():
    tensor = csr([buffer + bytes(16) for buffer in CSR_BUFFERS])
    assert tensor.to_scipy().toarray().tolist() == MATRIX
    assert tensor.buffer(0).shape == (28,)


def test_rebuild():
    nf4 = hurray.quantize(np.ones(64, "f4"), "nf4")
    sections = {"statistics": hurray.Statistics(nnz=0), "shard": hurray.Shard([4], [2])}
    part = hurray.Tensor(bytes(2), hurray.int8, [2], **sections)
    for tensor in (*one_of_each_layout(), per_channel(), nf4, part):
        first, *others = map(tensor.buffer, range(tensor.buffer_count))
        parts = {n: getattr(tensor, n) for n in ("layout", "quantization", "statistics", "shard")}
        rebuilt = hurray.Tensor(first, tensor.dtype, tensor.shape, aux_buffers=others, **parts)
        assert rebuilt.descriptor == tensor.descriptor


def test_composite_layout():
    layout = hurray.Descriptor.decode(partition().descriptor.encode()).layout
    assert (layout.composition_rule, layout.member_count) == ("partition", 2)
    with pytest.raises(hurray.UnsupportedError):
        hurray.Tensor(b"", hurray.float32, [4], layout=layout)


def test_an_overlay_gives_its_members_their_roles():
    base = hurray.Tensor(f32(9, 9, 9, 9), hurray.float32, [4], shard=hurray.Shard([4], [0]))
    members = [base, partition().members[1]]
    overlay = hurray.Composite(
        "overlay", shape=[4], dtype=hurray.float32, members=members, combine_op="add"
    )
    assert overlay.member_roles == ("base", "correction")
    assert hurray.dequantize(overlay).to_numpy().tolist() == [9, 9, 12, 13]


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_pickling(protocol):
    for tensor in (*one_of_each_layout(), per_channel()):
        again = pickle.loads(pickle.dumps(tensor, protocol))
        assert (again.descriptor, contents(again)) == (tensor.descriptor, contents(tensor))
    whole = pickle.loads(pickle.dumps(partition(), protocol))
    assert hurray.dequantize(whole).to_numpy().tolist() == [1, 2, 3, 4]
    private = hurray.PrivateExtensionLayout(0xF0, 7, b"x")
    for value in (
        dtype.int4,
        hurray.Device("cuda", 1),
        csr().layout,
        private,
        hurray.NF4(0, 64, 1),
    ):
        assert pickle.loads(pickle.dumps(value, protocol)) == value


def test_a_copy_shares_nothing():
    tensor = hurray.zeros([2])
    for again in (copy.deepcopy(tensor), hurray.asarray(tensor, copy=True)):
        again.to_numpy()[0] = 1
    assert tensor.to_numpy().tolist() == [0, 0]


def test_repr():
    assert repr(hurray.arange(3)) == "hurray.Tensor([0 1 2], dtype=int64)"
    assert repr(csr()) == "hurray.Tensor(layout='csr', shape=(2, 3), nnz=3, dtype=float32)"
    with hurray.print_options(sparse_display="content"):
        assert "col_indices=[0 2 2]" in repr(csr())
    assert "quantization=PerChannelAffine.symmetric(axis=0" in repr(per_channel())


def test_creation():
    made = [
        (hurray.ones([2], dtype=dtype.int4), [1, 1]),
        (hurray.full([2], True), [True, True]),
        (hurray.eye(2, 3, k=1), [[0, 1, 0], [0, 0, 1]]),
        (hurray.linspace(0, 1, 2, endpoint=False), [0, 0.5]),
        (hurray.arange(1, 6, 2), [1, 3, 5]),
        (hurray.full_like(csr(), 2), [[2, 2, 2]] * 2),
        (hurray.asarray([2.5, 3.5, 99], dtype=dtype.int4), [2, 4, 7]),
    ]
    for tensor, expected in made:
        assert tensor.to_numpy().tolist() == expected


def test_no_device_back_end(path):
    hurray.save(path, {})
    for attempt in (
        lambda: hurray.zeros([1], device="metal"),
        lambda: hurray.open(path, None, "rocm:0"),
        lambda: hurray.load(path, device=hurray.device.vulkan),
    ):
        with pytest.raises(hurray.UnsupportedError, match="no device back end"):
            attempt()


def test_exceptions(path):
    path.write_bytes(b"HRRYFILE" + bytes(200))
    for attempt, ours, builtin in (
        (lambda: hurray.Descriptor.decode(bytes(61)), hurray.InvalidDescriptorError, ValueError),
        (lambda: hurray.Tensor(b"", hurray.int8, [1]), hurray.BufferError, ValueError),
        (lambda: np.asarray(csr()), hurray.UnsupportedError, NotImplementedError),
        (lambda: hurray.load(path), hurray.FileError, OSError),
        (lambda: hurray.load(path.parent / "none"), hurray.FileError, FileNotFoundError),
        (lambda: list(hurray.StreamReader(EXAMPLE)), hurray.StreamError, OSError),
    ):
        with pytest.raises(ours) as caught:
            attempt()
        assert isinstance(caught.value, builtin)


def test_an_error_says_which_rule_and_where():
    with pytest.raises(hurray.InvalidDescriptorError) as caught:
        hurray.Descriptor.decode(b"HRRY\x02" + EXAMPLE[5:])
    assert (caught.value.clause, caught.value.offset) == ("header.major-version", 4)


def test_an_internal_failure_is_an_exception():
    with pytest.raises(hurray.InternalError) as caught:
        hurray._core.encode_quantization(SimpleNamespace(_tag=0x77))
    assert isinstance(caught.value, RuntimeError)


def test_like_functions_keep_shape_and_type():
    model = hurray.zeros([2, 1], dtype=hurray.int16)
    assert hurray.ones_like(model).to_numpy().tolist() == [[1], [1]]
    assert hurray.empty_like(model).descriptor == model.descriptor


def test_print_options_show_a_sparse_tensors_content():
    sparse = hurray.to_layout(np.array([0, 73]), "coo")
    with hurray.PrintOptionsCtx(sparse_display="metadata"):
        assert "73" not in repr(sparse)
        hurray.set_print_options(sparse_display="content")
        assert "73" in repr(sparse)
    assert "73" not in repr(sparse)


def test_helper_objects_have_public_classes(path):
    assert isinstance(hurray.aligned_allocator(), hurray.AlignedAllocatorCtx)
    hurray.save(path, {"a": np.zeros((2, 3))})
    part = hurray.open(path).get_slice("a")
    assert isinstance(part, hurray.TensorSlice) and part.get_shape() == [2, 3]


def test_q4_0_s_form_uses_the_most_negative_code():
    form = {"dtype": dtype.int4, "scale_type": hurray.float16}
    values = np.float32([-8, 1] * 16)
    assert np.array_equal(hurray.dequantize(hurray.quantize(values, "per_block", **form)), values)
    narrow = hurray.quantize(values, "per_block", full_range=False, **form)
    assert hurray.dequantize(narrow).to_numpy()[1] == pytest.approx(8 / 7, abs=0.001)
