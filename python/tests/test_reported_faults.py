"""Faults that users have reported against other tensor formats. PyTorch's are in test_torch.py."""

import ctypes
import gc
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import samples
from samples import aligned, capsule_name, f32, versioned

import hurray
from hurray import _programs, dtype

X = aligned([[0, 1, 2], [3, 4, 5]])
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def values(path):
    return {name: array.tolist() for name, array in hurray.load(path, framework="np").items()}


@pytest.mark.parametrize(
    "array", [np.asfortranarray(X), X.T, X[:, ::2], X[::-1, ::-1], np.broadcast_to(X[0], (2, 3))]
)
def test_any_strides(path, array):
    hurray.save(path, {"array": array, "tensor": hurray.from_numpy(array)})
    assert values(path) == {"array": array.tolist(), "tensor": array.tolist()}


def test_tied_weights(path):
    hurray.save(path, {"a": X, "b": X, "c": X[1:]})
    assert values(path) == {"a": X.tolist(), "b": X.tolist(), "c": [[3, 4, 5]]}


def test_saving_over_the_loaded_file(path):
    hurray.save(path, {"x": X})
    old = hurray.load(path)
    hurray.save(path, {"first": np.ones(9), **old})
    assert old["x"].to_numpy().tolist() == values(path)["x"] == X.tolist()


def test_permissions(path):
    previous = os.umask(0o022)
    try:
        hurray.save(path, {"x": X})
    finally:
        os.umask(previous)
    assert stat.S_IMODE(path.stat().st_mode) == 0o644
    path.chmod(0o640)
    hurray.save(path, {"x": X})
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_source_that_raises(path):
    class Broken:
        def __dlpack__(self, **options):
            raise ZeroDivisionError

    hurray.save(path, {"old": X})
    before = path.read_bytes()
    # Keeping the exception keeps the writer's frames, so this does not rely on their collection.
    with pytest.raises(ZeroDivisionError) as _kept:
        hurray.save(path, {"a": X, "b": Broken()})
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_two_processes_write_the_same_bytes(fresh_python):
    program = (
        "import hurray; print(hurray.dumps({}, kv={f'k{i}': str(i) for i in range(16)}).hex())"
    )
    assert fresh_python(program) == fresh_python(program)


@linux_only
def test_saving_does_not_copy(fresh_python):
    growth = fresh_python(r"""
        import os, re, hurray, numpy as np
        def peak():
            return int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1])
        array = np.ones(2**26 + 1, "f4")[1:]
        before = peak()
        hurray.save("big.hrry", {"x": array})
        print(peak() - before)
        assert os.path.getsize("big.hrry") > 2**28
        os.remove("big.hrry")
    """)
    assert int(growth) < 32 * 1024


@pytest.mark.parametrize(("kind", "stored"), [(">f4", f32(1, 2)), (">c8", f32(1, 0, 2, 0))])
def test_big_endian(path, kind, stored):
    array = np.array([1, 2], kind)
    before = array.tobytes()
    hurray.save(path, {"x": array})
    assert stored in path.read_bytes() and values(path) == {"x": [1, 2]}
    assert (array.tobytes(), array.dtype) == (before, np.dtype(kind))


@pytest.mark.parametrize("shape", [(0,), (2, 0), ()])
def test_empty_and_scalar(path, shape):
    array = np.full(shape, 7, "f4")
    hurray.save(path, {"x": array})
    with hurray.StreamWriter() as writer:
        writer.write(array)
    for found in (
        hurray.load(path)["x"],
        hurray.loads(hurray.dumps({"x": array}))["x"],
        next(hurray.StreamReader(writer.getvalue())),
        np.from_dlpack(hurray.from_dlpack(array)),
        hurray.open(path).get_slice("x")[...],
        hurray.open(path, "np").get_slice("x")[()],
    ):
        assert (found.shape, np.asarray(found).tolist()) == (shape, array.tolist())


def test_bools(path):
    hurray.save(path, {"x": np.array([True, True, False, True])})
    tensor = hurray.load(path)["x"]
    assert bytes(tensor.buffer(0)) == b"\x0b"
    assert np.asarray(tensor).dtype == bool and values(path) == {"x": [True, True, False, True]}


def test_bfloat16_without_importing_ml_dtypes(path, fresh_python):
    hurray.save(path, {"x": hurray.Tensor(b"\x80\x3f", hurray.bfloat16, [1])})
    program = f"import hurray, numpy; x = numpy.asarray(hurray.load({str(path)!r})['x'])"
    assert fresh_python(f"{program}; print(x.dtype, float(x[0]))") == "bfloat16 1.0"


def test_names_outside_ascii(tmp_path):
    path = tmp_path / "模型" / "Ж é.hrry"
    path.parent.mkdir()
    hurray.save(path, {"权重": X})
    assert values(path) == {"权重": X.tolist()}
    inspect = [_programs.path("hurray-inspect"), "--json"]
    found = json.loads(subprocess.check_output([*inspect, "--values", "权重", path]))
    assert found == {"shape": [2, 3], "values": [0, 1, 2, 3, 4, 5]}
    listing = json.loads(subprocess.check_output([*inspect, "--list", path]))
    assert "权重" in str(listing)


@linux_only
def test_a_view_outlives_its_file(path):
    hurray.save(path, {"x": X})
    with hurray.open(path, access="map") as file:
        view = np.asarray(file["x"])[1]
    path.unlink()
    gc.collect()
    assert view.tolist() == [3, 4, 5] and str(path) in Path("/proc/self/maps").read_text()
    del view
    assert str(path) not in Path("/proc/self/maps").read_text()


def test_legacy_and_versioned_capsules(path):
    hurray.save(path, {"x": X})
    writable, read_only = hurray.load(path)["x"], hurray.load(path, access="map")["x"]
    assert capsule_name(writable.__dlpack__()) == "dltensor"
    with pytest.raises(BufferError, match="read-only"):
        read_only.__dlpack__()
    flags = [versioned(t.__dlpack__(max_version=(1, 0))).flags for t in (writable, read_only)]
    assert flags == [0, 1]


def test_a_capsule_released_by_a_native_thread_or_never_consumed():
    tensor, used = hurray.zeros([1]), b"used_dltensor_versioned"
    before = sys.getrefcount(tensor)
    tensor.__dlpack__()
    assert sys.getrefcount(tensor) == before

    managed = versioned(tensor.__dlpack__(max_version=(1, 0)))
    samples.set_capsule_name(managed.capsule, used)
    libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
    deleter = ctypes.c_void_p(managed.deleter)
    assert libc.pthread_create(ctypes.byref(thread), None, deleter, ctypes.byref(managed)) == 0
    assert libc.pthread_join(thread, None) == 0
    del managed
    assert sys.getrefcount(tensor) == before


def test_a_capsule_released_at_shutdown(fresh_python):
    fresh_python(f"""
        import ctypes, sys
        sys.path.append({str(Path(__file__).parent)!r})
        import hurray, numpy, samples
        held = hurray.from_numpy(samples.aligned([1]))
        left = held.__dlpack__(), held.__hurray__(), numpy.from_dlpack(held)

        # C's exit handlers run after the interpreter has gone.
        managed, used = samples.versioned(held.__dlpack__(max_version=(1, 0))), b"used"
        samples.set_capsule_name(managed.capsule, used)
        at_exit = getattr(ctypes.CDLL(None), "__cxa_atexit")
        assert at_exit(ctypes.c_void_p(managed.deleter), ctypes.byref(managed), None) == 0
        del managed
    """)


def test_quantizing_a_stepped_array():
    stepped = np.random.default_rng(1).normal(size=(4, 256)).astype("f4")[:, ::2]
    for scheme in ("per_tensor", "per_channel", "per_block", "nf4", "mxfp"):
        both = [hurray.quantize(array, scheme) for array in (stepped, stepped.copy())]
        assert hurray.dumps({"x": both[0]}) == hurray.dumps({"x": both[1]})


def test_nf4_with_one_value_in_the_last_block():
    tensor = hurray.quantize(np.float32([1] * 64 + [0.5]), "nf4", block_size=64)
    assert bytes(tensor.buffer(1)) == f32(1, 0.5)
    assert bytes(tensor.buffer(0))[32] == 0x0F


def test_nibble_order():
    assert bytes(hurray.asarray([0.5, 6], dtype=dtype.float4_e2m1).buffer(0)) == b"\x71"
    assert bytes(hurray.quantize(np.float32([-1, 1] * 32), "nf4").buffer(0))[0] == 0xF0


def test_byte_offset():
    tensor = hurray.Tensor(f32(*range(16)), hurray.float32, [12], byte_offset=16)
    for array in (np.asarray(tensor), tensor.to_numpy(), np.from_dlpack(tensor)):
        assert array.tolist() == list(range(4, 16))


def test_a_short_buffer():
    wire = bytearray(hurray.Tensor(bytes(8), hurray.float32, [2]).descriptor.encode())
    wire[20] = 200  # shape[0]
    tensor = next(hurray.StreamReader(wire + bytes(8)))
    for export in (np.asarray, np.from_dlpack, hurray.Tensor.to_numpy):
        with pytest.raises(hurray.BufferError):
            export(tensor)
    assert "shape=(200,)" in repr(tensor)


def test_float8_saturates():
    tensor = hurray.asarray([464, 465, 1000], dtype=dtype.float8_e4m3)
    assert tensor.to_numpy().tolist() == [448, 448, 448]


def test_a_big_endian_array_as_a_buffer(path):
    values, indices = np.array([1.5, 2], ">f4"), np.array([0, 2], ">u8")
    layout = hurray.CooLayout(2)
    sparse = hurray.Tensor(values, hurray.float32, [3], aux_buffers=[indices], layout=layout)
    assert hurray.dequantize(sparse).to_numpy().tolist() == [1.5, 0, 2]
    with pytest.raises(hurray.CopyRequiredError, match="big-endian"):
        hurray.Tensor(values, hurray.float32, [2], copy=False)
    with hurray.FileWriter(path) as writer:
        writer.write_chunks("x", hurray.float32, [2], [values[:1], values[1:]])
    assert hurray.load(path, framework="np")["x"].tolist() == [1.5, 2]


def test_numpy_bools_as_a_buffer():
    bools = np.array([[True, True], [False, True]])
    assert bytes(hurray.Tensor(bools, hurray.bool, [2, 2]).buffer(0)) == b"\x0b"
    assert bytes(hurray.Tensor(bools, hurray.uint8, [4]).buffer(0)) == b"\1\1\0\1"


@pytest.mark.parametrize("value", [2**64, -(2**63) - 1, [-1, 2**63]])
def test_metadata_that_fits_no_integer_type_is_named(value):
    with pytest.raises(OverflowError, match="'steps'"):
        hurray.dumps({}, kv={"steps": value})
