"""NumPy, ml_dtypes, SciPy and the buffer protocol."""

import gc
import weakref

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from samples import (
    CSR_BUFFERS,
    MATRIX,
    address,
    aligned,
    contents,
    csr,
    f32,
    one_of_each_layout,
    per_channel,
    u64,
)

import hurray
from hurray import dtype


def test_from_numpy_shares():
    base = aligned(np.arange(32).reshape(4, 8))
    for array, layout in (
        (base, hurray.RowMajorLayout()),
        (base.T, hurray.ColMajorLayout()),
        (base[::-1, ::2], hurray.StridedLayout([-8, 2])),
        (np.broadcast_to(base[0], (3, 8)), hurray.StridedLayout([0, 1])),
    ):
        tensor = hurray.from_numpy(array, copy=False)
        assert (tensor.layout, address(tensor)) == (layout, address(array))
        assert tensor.to_numpy().tolist() == array.tolist()
        assert tensor.to_numpy().flags.writeable == array.flags.writeable


def test_from_numpy_copies_only_where_it_must():
    for array in (aligned(range(9))[1:], aligned([1], "?"), aligned([1], ">f4")):
        with pytest.raises(hurray.CopyRequiredError):
            hurray.from_numpy(array, copy=False)
        tensor = hurray.from_numpy(array)
        assert address(tensor.buffer(0)) % 64 == 0 and tensor.to_numpy().tolist() == array.tolist()
    array = aligned([1])
    assert address(hurray.from_numpy(array, copy=True)) != address(array)


def test_what_hurray_has_no_type_for():
    arrays = [np.array(["a"]), np.array([None]), np.zeros(1, ml_dtypes.float8_e4m3)]
    for array in (*arrays, np.zeros(1, np.longdouble), np.ma.array([1], mask=[True])):
        with pytest.raises(hurray.UnsupportedError):
            hurray.from_numpy(array)


def test_to_numpy_shares():
    for element in (hurray.float32, hurray.bfloat16, dtype.complex64):
        tensor = hurray.zeros([2, 3], dtype=element)
        assert address(tensor.__array__(copy=False)) == address(tensor.buffer(0))
        assert address(np.asarray(tensor)) == address(tensor.buffer(0))
        assert address(tensor.__array__(copy=True)) != address(tensor.buffer(0))
    tiled = hurray.to_layout(np.array(MATRIX), hurray.TiledLayout([2, 2]))
    assert np.asarray(tiled).tolist() == MATRIX
    with pytest.raises(hurray.CopyRequiredError):
        tiled.to_numpy(copy=False)


def test_a_tensor_keeps_its_array_alive():
    array = aligned([1, 2])
    alive, tensor = weakref.ref(array), hurray.from_numpy(array)
    del array
    assert alive() is not None
    del tensor
    assert alive() is None


@pytest.mark.parametrize("export", [np.asarray, hurray.Tensor.__array__])
def test_an_array_keeps_its_tensor_alive(export):
    tensor = hurray.ones([2])
    alive, array = weakref.ref(tensor), export(tensor)
    del tensor
    gc.collect()
    assert alive() is not None
    del array
    assert alive() is None


def test_numpy_refuses_what_it_cannot_hold():
    private = hurray.Tensor(
        bytes(1), hurray.Dtype.from_tag(0xF0), [1], extension_type=hurray.ExtensionType(8)
    )
    for tensor in (per_channel(), private, hurray.Tensor(bytes(16), dtype.float128, [1])):
        with pytest.raises(hurray.UnsupportedError):
            np.asarray(tensor)


def test_exports_are_for_dense_layouts():
    tensors = [tensor for tensor in one_of_each_layout() if not tensor.layout.is_dense]
    assert len(tensors) == 5
    for tensor in tensors:
        with pytest.raises(hurray.UnsupportedError, match=tensor.layout.name):
            np.asarray(tensor)
        for export in (tensor.__dlpack__, tensor.to_torch):
            with pytest.raises(BufferError, match=tensor.layout.name):
                export()


@pytest.mark.parametrize(
    ("name", "values", "packed"),
    [
        ("int4", [-8, 7, -1], "780f"),
        ("uint2", [1, 2, 3, 0, 1], "3901"),
        ("float6_e2m3fn", [0.125, 0, 0, -7.5], "0100fc"),
        ("float8_e4m3fn", [448], "7e"),
        ("float8_e8m0fnu", [2], "80"),
        ("bfloat16", [1], "803f"),
    ],
)
def test_ml_dtypes(name, values, packed):
    array = np.array(values, getattr(ml_dtypes, name))
    tensor = hurray.from_numpy(array)
    assert bytes(tensor.buffer(0)).hex() == packed
    assert tensor.to_numpy().dtype == array.dtype and tensor.to_numpy().tolist() == values


def test_buffer_protocol():
    array = aligned(MATRIX)
    tensor = hurray.Tensor(memoryview(array), hurray.float32, [2, 3], copy=False)
    view = memoryview(tensor.T)
    assert (view.format, view.strides, view.tolist()) == ("f", (4, 12), array.T.tolist())
    view[0, 1] = 5
    assert array[1, 0] == 5
    with pytest.raises(BufferError):
        memoryview(per_channel())


def test_aligned_allocator():
    with hurray.aligned_allocator():
        arrays = [make(n) for n in range(1, 40) for make in (np.zeros, np.ones)]
    grown = arrays.pop()
    grown.resize(5000, refcheck=False)
    assert {address(array) % 64 for array in (*arrays, grown)} == {0}
    assert grown.sum() == 39 and arrays[-1].sum() == 0
    core = np._core if int(np.__version__.partition(".")[0]) >= 2 else np.core
    assert core.multiarray.get_handler_name() == "default_allocator"


@pytest.mark.parametrize("kind", ["csr", "csc"])
def test_to_scipy(kind):
    tensor = hurray.to_layout(np.array(MATRIX), kind)
    matrix = tensor.to_scipy()
    assert matrix.format == kind and (matrix @ np.ones(3)).tolist() == [3, 3]
    parts = (matrix.data, matrix.indices, matrix.indptr)
    shared = [address(part) == address(tensor.buffer(i)) for i, part in enumerate(parts)]
    takes_wide_indices = np.lib.NumpyVersion(scipy.__version__) >= "1.15.0"
    assert shared == [True, takes_wide_indices, takes_wide_indices]


def test_scipy_is_not_handed_an_index_out_of_bounds():
    with pytest.raises(hurray.InvalidDescriptorError):
        csr([CSR_BUFFERS[0], u64(0, 2, 99), CSR_BUFFERS[2]]).to_scipy()


def test_from_scipy():
    source = csr()
    matrix = source.to_scipy()
    # Before 1.15, SciPy has narrowed these.
    matrix.indices = np.asarray(source.col_indices).view(np.int64)
    matrix.indptr = np.asarray(source.row_ptr).view(np.int64)
    tensor = hurray.from_scipy(matrix, copy=False)
    parts = (matrix.data, matrix.indices, matrix.indptr)
    assert [address(tensor.buffer(i)) for i in range(3)] == [address(part) for part in parts]


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dia", "bsr"])
def test_from_scipy_takes_any_format(kind):
    tensor = hurray.from_scipy(scipy.sparse.coo_array(MATRIX).asformat(kind))
    hurray.validate(tensor)
    assert tensor.to_scipy().toarray().tolist() == MATRIX


def test_from_scipy_sorts_and_sums_in_a_copy():
    matrix = scipy.sparse.csr_array((np.float32([1, 2, 4]), [2, 0, 2], [0, 3]), shape=(1, 3))
    assert contents(hurray.from_scipy(matrix)) == [f32(2, 5), u64(0, 2), u64(0, 2)]
    assert matrix.indices.tolist() == [2, 0, 2]


def test_sparse_coo():
    tensor = hurray.sparse_coo(np.float32([3, 1]), np.int32([[1, 2], [0, 0]]), [2, 3])
    assert contents(tensor) == [f32(3, 1), u64(1, 2, 0, 0)]
    with pytest.raises(hurray.InvalidDescriptorError):
        hurray.sparse_coo([1.0], [[-1]], [2])
