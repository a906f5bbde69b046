"""The benchmark categories of python-bindings.md, for pytest-benchmark: `make bench-python`."""

import os

import numpy as np
import pytest
import scipy.sparse

import hurray

ELEMENTS = int(os.environ.get("HURRAY_BENCH_ELEMENTS", 1 << 24))


@pytest.fixture
def array():
    with hurray.aligned_allocator():
        return np.arange(ELEMENTS, dtype=np.float32)


@pytest.fixture
def moving(benchmark):
    """Times a call that moves `size` bytes, and records its throughput."""

    def run(size, call):
        result = benchmark(call)
        if benchmark.stats:
            benchmark.extra_info["GiB/s"] = size / benchmark.stats["mean"] / 2**30
        return result

    return run


def test_dlpack_round_trip(benchmark, array):
    assert np.shares_memory(benchmark(lambda: np.from_dlpack(hurray.from_dlpack(array))), array)


def test_numpy_round_trip(benchmark, array):
    assert np.shares_memory(benchmark(lambda: hurray.from_numpy(array).to_numpy()), array)


def test_torch_round_trip(benchmark):
    source = pytest.importorskip("torch").ones(ELEMENTS)
    assert benchmark(lambda: hurray.from_torch(source).to_torch()).data_ptr() == source.data_ptr()


def test_native_round_trip(benchmark, array):
    tensor = hurray.from_numpy(array)
    assert np.shares_memory(benchmark(hurray.from_hurray, tensor).to_numpy(), array)


@pytest.mark.parametrize("make", [hurray.zeros, hurray.ones], ids=["zeros", "ones"])
def test_construction(benchmark, make):
    assert tuple(benchmark(make, [ELEMENTS], dtype=hurray.float32).shape) == (ELEMENTS,)


def test_memory_lifecycle(benchmark):
    assert benchmark(lambda: hurray.Tensor(bytes(64), hurray.uint8, [64]).size) == 64


def test_serialization_save(moving, array, tmp_path):
    moving(array.nbytes, lambda: hurray.save(tmp_path / "a.hrry", {"a": array}))
    assert (tmp_path / "a.hrry").stat().st_size > array.nbytes


def test_serialization_load(moving, array, tmp_path):
    hurray.save(tmp_path / "a.hrry", {"a": array})
    largest = moving(array.nbytes, lambda: hurray.load(tmp_path / "a.hrry")["a"].to_numpy().max())
    assert largest == array[-1]


def test_serialization_stream(moving, array):
    def there_and_back():
        writer = hurray.StreamWriter()
        writer.write(array)
        return next(hurray.StreamReader(writer.getvalue()))

    assert moving(array.nbytes, there_and_back).to_numpy()[-1] == array[-1]


@pytest.mark.parametrize("layout", ["coo", "csr", "csc"])
def test_sparse_round_trip(benchmark, layout):
    matrix = scipy.sparse.identity(ELEMENTS // 256, dtype=np.float32, format=layout)
    back = benchmark(lambda: hurray.loads(hurray.dumps({"m": matrix}))["m"].to_scipy())
    assert (back != matrix).nnz == 0
