"""get_slice, `dtype=` and the thread count."""

import os
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import hurray

CUBE = np.random.default_rng(2).normal(size=(6, 5, 64)).astype("f4")
KEYS = [
    *(3, -1, (), ..., None, True, [], np.int64(2), np.array(1)),
    *np.s_[1:4, ::-2, 4:1, 9:, -100:100],
    np.s_[1, 2, 3],
    np.s_[..., 31:35],
    np.s_[None, 2, ..., None, ::-7],
    np.s_[::2, 1, 60:2:-33],
    np.s_[:, :, :, ...],
    [5, 0, 5, -2],
    np.array([[4], [0]], np.uint8),
    np.s_[:, [4, 0], 3:5],
    np.s_[[5, 0], :, [63, 1]],
    np.s_[1, :, [63, 1]],
    np.s_[::-1, [[4], [0]], [63, 1, 9]],
    np.s_[:, [1], ..., [2]],
    CUBE[:, 0, 0] > 0,
    np.s_[2, CUBE[0] > 1],
]
FORMS = {
    "plain": lambda: hurray.from_numpy(CUBE),
    "bool": lambda: hurray.from_numpy(CUBE > 0),
    "tiled": lambda: hurray.to_layout(CUBE, hurray.TiledLayout([4, 2, 8])),
    "blocks": lambda: hurray.quantize(CUBE, "per_block", dtype=hurray.dtype.int4, symmetric=False),
    "coo": lambda: hurray.to_layout(CUBE * (CUBE > 1), "coo"),
}


@pytest.mark.parametrize("gap", [0, 320])
@pytest.mark.parametrize("form", FORMS)
def test_an_index_gives_what_numpy_s_would(path, form, gap, monkeypatch):
    monkeypatch.setattr(hurray._slices, "_LONGEST_GAP", gap)
    tensor = FORMS[form]()
    hurray.save(path, {"t": tensor})
    whole = hurray.load(path, framework="np")["t"]
    stored = [hurray.open(path, "np", access=how).get_slice("t") for how in ("read", "map")]
    for key in KEYS:
        for part in (stored[0][key], stored[1][key], hurray.get_slice(tensor)[key].to_numpy()):
            np.testing.assert_array_equal(part, whole[key], strict=True, err_msg=repr(key))


def test_points_far_apart_do_not_cost_the_rows_between_them():
    huge = np.broadcast_to(np.array([1, 2], "f4")[:, None], (2, 2**40))
    assert hurray.get_slice(huge)[[1, 0, 1], [0, -1, 7]].to_numpy().tolist() == [2, 1, 2]


@pytest.mark.parametrize(
    "key",
    [
        ([0, 1], [0, 1, 2]),
        6,
        -7,
        (0, 0, 0, 0),
        [0, 6],
        1.0,
        [0.5],
        "a",
        np.ones(5, bool),
        (..., ...),
        2**70,
    ],
    ids=repr,
)
def test_a_wrong_index(key):
    with pytest.raises(IndexError):
        hurray.get_slice(CUBE)[key]


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="needs Linux's count of bytes read")
def test_looking_up_rows_reads_those_rows(path):
    codes, scales = np.arange(4096 * 512).astype("i1"), np.arange(1, 4097, dtype="f4")
    rows = hurray.PerChannelAffine.symmetric(0, 1)
    table = hurray.Tensor(codes, hurray.int8, [4096, 512], aux_buffers=[scales], quantization=rows)
    hurray.save(path, {"t": table})
    part, ids = hurray.open(path, "np").get_slice("t"), [4000, 3, 2000]
    part[ids]
    before = bytes_read()
    found = part[ids]
    assert bytes_read() - before < 3 * 512 + 500
    assert np.array_equal(found, codes.reshape(4096, 512)[ids] * scales[ids, None])


def test_a_file_that_changes_under_a_slice(path):
    hurray.save(path, {"t": CUBE})
    part = hurray.open(path, "np").get_slice("t")
    assert part[0, 0, 0] == CUBE[0, 0, 0]
    os.truncate(path, 100)
    with pytest.raises(hurray.FileError, match="changed"):
        part[1]


def test_dtype_converts_real_values_and_leaves_the_rest(path):
    nf4, sparse = hurray.quantize(CUBE, "nf4"), hurray.to_layout(np.eye(2), "csr")
    group = hurray.Composite("group", shape=[1], dtype=hurray.int8, members=[nf4])
    others = {"ids": np.arange(3), "mask": CUBE > 0, "z": np.ones(2, "c8")}
    hurray.save(path, {"w": CUBE, "q": nf4, "s": sparse, "g": group, **others})
    loaded = hurray.load(path, dtype=ml_dtypes.bfloat16)
    values = hurray.dequantize(nf4).to_numpy().astype(ml_dtypes.bfloat16)
    assert np.array_equal(loaded["w"].to_numpy(), CUBE.astype(ml_dtypes.bfloat16))
    assert np.array_equal(loaded["q"].to_numpy(), values)
    assert np.array_equal(loaded["g"].members[0].to_numpy(), values)
    assert (loaded["s"].dtype, loaded["s"].layout.name) == (hurray.bfloat16, "csr")
    assert [loaded[name].dtype.name for name in others] == ["int64", "bool", "complex64"]

    with hurray.open(path, "np", dtype="float16") as file:
        assert np.array_equal(file.get_slice("w")[2], CUBE[2].astype("f2"))
        assert file.get_slice("ids")[1:].dtype == np.int64
        assert file.get_tensor("q", dtype=hurray.float64).dtype == np.float64
    with pytest.raises(ValueError, match="floating-point"):
        hurray.load(path, dtype=hurray.int8)


def test_the_thread_count(fresh_python, monkeypatch):
    usual = hurray.get_num_threads()
    hurray.set_num_threads(5)
    assert hurray.get_num_threads() == 5
    hurray.set_num_threads(None)
    assert hurray.get_num_threads() == usual
    with pytest.raises(ValueError, match="1 or more"):
        hurray.set_num_threads(0)
    monkeypatch.setenv("HURRAY_NUM_THREADS", "3")
    assert fresh_python("import hurray; print(hurray.get_num_threads())") == "3"
