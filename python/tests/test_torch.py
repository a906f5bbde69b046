"""PyTorch, on the CPU. `make test-torch` runs these."""

import numpy as np
import pytest
from samples import CSR_BUFFERS, MATRIX, address, aligned, contents

import hurray
from hurray import dtype

pytestmark = pytest.mark.torch

TYPES = (
    "float16 bfloat16 float32 float64 int8 uint8 int16 uint16 int32 uint32 int64 uint64 "
    "complex64 complex128 float8_e4m3fn float8_e5m2 float8_e8m0fnu"
)


def test_from_torch_shares(torch):
    for name in TYPES.split():
        source = torch.tensor([[1, 2], [4, 8]]).to(getattr(torch, name)).T
        tensor = hurray.from_torch(source, copy=False)
        assert address(tensor) == source.data_ptr() and name.startswith(tensor.dtype.name)
        assert tensor.to_numpy().tolist() == [[1, 4], [2, 8]]


def test_to_torch_shares(torch):
    for name in TYPES.split():
        tensor = hurray.asarray([1, 2], dtype=name)
        result = tensor.to_torch(copy=False)
        assert (result.data_ptr(), result.dtype) == (address(tensor), getattr(torch, name))
        assert result.tolist() == [1, 2]
    assert hurray.asarray([True, False]).to_torch().tolist() == [True, False]


def test_float4_pairs(torch):
    pairs = hurray.asarray([0.5, 6], dtype=dtype.float4_e2m1).to_torch(copy=False)
    assert (pairs.dtype, pairs.view(torch.uint8).tolist()) == (torch.float4_e2m1fn_x2, [0x71])
    assert hurray.from_torch(pairs).to_numpy().tolist() == [0.5, 6]


def test_saving_what_models_hold(torch, path):
    tensors = {
        "parameter": torch.nn.Parameter(torch.ones(2, 3, dtype=torch.bfloat16)),
        "conjugate": torch.tensor([1 + 2j]).conj(),
        "stepped": torch.arange(9)[1::2],
        "expanded": torch.ones(1).expand(3),
        "mask": torch.tensor([True, False]),
        "scalar": torch.tensor(3),
        "empty": torch.empty(2, 0),
    }
    hurray.save(path, tensors)
    for name, loaded in hurray.load(path, framework="pt").items():
        assert loaded.dtype == tensors[name].dtype and torch.equal(loaded, tensors[name])
    assert hurray.open(path, "pt").get_slice("stepped")[::-1].tolist() == [7, 5, 3, 1]


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize("kind", ["coo", "csr", "csc"])
def test_sparse(torch, path, kind):
    source = torch.tensor(MATRIX).to_sparse(layout=getattr(torch, f"sparse_{kind}"))
    hurray.save(path, {"m": source})
    assert contents(hurray.to_layout(hurray.load(path)["m"], "csr")) == CSR_BUFFERS
    loaded = hurray.load(path, framework="pt")["m"]
    assert loaded.layout == source.layout and loaded.to_dense().tolist() == MATRIX
    shared = hurray.from_torch(source).to_torch_sparse()
    assert kind == "coo" or shared.values().data_ptr() == source.values().data_ptr()


@pytest.mark.parametrize("access", ["copy_on_write", "map", "read"])
def test_writing_to_a_loaded_tensor(torch, path, access):
    hurray.save(path, {"x": np.zeros(4, "f4")})
    before = path.read_bytes()
    assert hurray.load(path, access=access)["x"].to_torch().add_(1).tolist() == [1] * 4
    assert path.read_bytes() == before


def test_negative_strides(torch):
    tensor = hurray.from_numpy(aligned([1, 2, 3])[::-1], copy=False)
    assert tensor.to_torch().tolist() == torch.from_dlpack(tensor).tolist() == [3, 2, 1]
    with pytest.raises(hurray.CopyRequiredError):
        tensor.to_torch(copy=False)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_unsorted_and_repeated_indices_are_put_in_order(torch, layout):
    parts = torch.tensor([0, 3, 3, 4]), torch.tensor([2, 0, 2, 1]), torch.tensor([1.0, 2, 4, 8])
    matrix = torch.sparse_csr_tensor(*parts, (3, 3), check_invariants=False)
    expected = np.array([[2, 0, 5], [0, 0, 0], [0, 8, 0]])
    if layout == "csc":
        matrix, expected = matrix.t(), expected.T
    elif layout == "coo":
        matrix = matrix.to_sparse_coo()
    loaded = hurray.loads(hurray.dumps({"m": matrix}))["m"]
    assert (loaded.layout.name, loaded.nnz) == (layout, 3)
    assert np.array_equal(loaded.to_scipy().toarray(), expected)
    assert parts[1].tolist() == [2, 0, 2, 1]
    with pytest.raises(hurray.CopyRequiredError):
        hurray.from_torch(matrix, copy=False)


def test_a_mask_or_a_lazy_sign_is_not_dropped(torch):
    masked = torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False]))
    negated = torch.tensor([1 + 2j]).conj().imag
    for take in (hurray.from_torch, hurray.from_dlpack, hurray.asarray):
        assert take(negated).to_numpy().tolist() == [-2]
        with pytest.raises(hurray.UnsupportedError, match="mask"):
            take(masked)
