"""hurray convert: safetensors, NumPy and Hurray files, and what holds for every format."""

import json
import os
import pickle
import struct
import subprocess
import sys
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
import scipy.sparse

import hurray
from hurray import vectors
from hurray.convert import ConvertError, _chunks, convert

RNG = np.random.default_rng(7)
MATRIX = RNG.normal(size=(6, 64)).astype(np.float32)
TYPES = [
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *("float16", "float32", "float64", "complex64", "bfloat16"),
    *("float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"),
]


def noise(dtype, shape):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return RNG.integers(1, 255, size, np.uint8).view(dtype).reshape(shape)


def load(path):
    return hurray.load(path, framework="np")


def same(ours, theirs):
    def facts(arrays):
        return {name: (a.dtype, a.shape, a.tobytes()) for name, a in arrays.items()}

    return facts(ours) == facts(theirs)


@pytest.fixture(autouse=True)
def work_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model():
    arrays = {name: noise(name, (3, 5)) for name in TYPES}
    arrays |= {"权重/b": RNG.random(13) < 0.5, "scalar": np.array(2.5), "empty": np.zeros((2, 0))}
    safetensors.numpy.save_file(arrays, "in.safetensors", metadata={"format": "pt"})
    return arrays


def test_safetensors_there_and_back_is_bit_identical(model, tmp_path):
    report = convert("in.safetensors", "a.hrry")
    assert (report.tensors, report.size) == (len(model), os.path.getsize("a.hrry"))
    assert same(load("a.hrry"), model)
    assert hurray.load_kv("a.hrry") == {"format": "pt"}
    hurray.validate(tmp_path / "a.hrry")
    for source, target in [("a.hrry", "b.npz"), ("b.npz", "c.hrry"), ("c.hrry", "d.safetensors")]:
        convert(source, target)
    assert (tmp_path / "d.safetensors").read_bytes() == (tmp_path / "in.safetensors").read_bytes()


@pytest.mark.parametrize("dtype", ["bool", "uint2", "int4", "float6_e2m3fn", "float16"])
def test_a_tensor_of_several_chunks(dtype):
    array = RNG.integers(0, 4, (3, _chunks.CHUNK_ELEMENTS // 2 + 3)).astype(dtype)
    hurray.save("a.hrry", {"x": array})
    convert("a.hrry", "b.npz")
    assert np.load("b.npz")["x"].tobytes() == array.tobytes()
    convert("b.npz", "c.hrry")
    assert same(load("c.hrry"), {"x": array})


def test_float4_keeps_its_packing_in_safetensors(tmp_path):
    array = np.array([[0.5, 6], [-1, 2]], ml_dtypes.float4_e2m1fn)
    hurray.save("a.hrry", {"x": array})
    convert("a.hrry", "b.safetensors")
    ((_, found),) = safetensors.deserialize((tmp_path / "b.safetensors").read_bytes())
    assert found == {"dtype": "F4", "shape": [2, 2], "data": b"\x71\x4a"}
    convert("b.safetensors", "c.hrry")
    assert same(load("c.hrry"), {"x": array})


def raw_safetensors(data, **header):
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text + data


@pytest.mark.parametrize(
    ("name", "dtype"), [("F6_E2M3", ml_dtypes.float6_e2m3fn), ("F6_E3M2", ml_dtypes.float6_e3m2fn)]
)
def test_float6_in_safetensors(name, dtype, tmp_path):
    data = (1 | 2 << 6 | 35 << 12 | 63 << 18).to_bytes(3, "little")
    original = raw_safetensors(data, x={"dtype": name, "shape": [2, 2], "data_offsets": [0, 3]})
    assert safetensors.deserialize(original)[0][1]["dtype"] == name
    (tmp_path / "a.safetensors").write_bytes(original)
    convert("a.safetensors", "b.hrry")
    assert same(load("b.hrry"), {"x": np.array([[1, 2], [35, 63]], np.uint8).view(dtype)})
    convert("b.hrry", "c.safetensors")
    assert (tmp_path / "c.safetensors").read_bytes() == original


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"dtype": "F3", "shape": [8], "data_offsets": [4, 8]}, "'bad' is of safetensors' type F3"),
        ({"dtype": "F32", "shape": [2], "data_offsets": [4, 8]}, "'bad': .*does not fit"),
        ({"dtype": "F32", "shape": [2], "data_offsets": [4, 12]}, "'bad': the file ends"),
        ({"dtype": "F32", "shape": [-1, -1], "data_offsets": [4, 8]}, "'bad': .*no proper"),
        ({"dtype": "F32", "shape": [1] * 65, "data_offsets": [4, 8]}, "'bad': .*65 dimensions"),
        ({"dtype": "I16", "shape": [1], "data_offsets": [6, 8]}, "'bad' starts at byte 6"),
        ({"dtype": "I16", "shape": [1], "data_offsets": [4, 6]}, "8 bytes of data"),
    ],
)
def test_a_sound_tensor_comes_out_of_a_damaged_safetensors_file(bad, message, tmp_path):
    good = {"dtype": "I32", "shape": [], "data_offsets": [0, 4]}
    (tmp_path / "a").write_bytes(raw_safetensors(b"\7" + bytes(7), good=good, bad=bad))
    with pytest.raises(ConvertError, match=message):
        convert("a", "b.hrry")
    convert("a", "b.hrry", tensors=["good"])
    assert load("b.hrry") == {"good": 7}


@pytest.mark.parametrize(("suffix", "magic"), [("hrry", b"HRRY\1\0"), ("npz", b"\x93NUMPY")])
def test_a_sound_tensor_comes_out_of_a_file_with_a_damaged_one(suffix, magic, tmp_path):
    np.savez("in.npz", bad=MATRIX, good=MATRIX + 1)
    convert("in.npz", f"a.{suffix}")
    path = tmp_path / f"a.{suffix}"
    path.write_bytes(path.read_bytes().replace(magic, b"broken", 1))
    for names in (None, ["bad"]):
        with pytest.raises(ConvertError, match="bad"):
            convert(path, "b.hrry", tensors=names)
    convert(path, "b.hrry", tensors=["good"])
    assert same(load("b.hrry"), {"good": MATRIX + 1})


@pytest.mark.parametrize(
    ("blocks", "scales"), [("up.weight", "up.weight_scale"), ("up_blocks", "up_scales"), ("w", "s")]
)
def test_the_mx_scale_of_a_block_of_zeros(blocks, scales, tmp_path):
    codes = MATRIX[:2].astype(ml_dtypes.float8_e4m3fn)
    codes[1, :32] = 0
    exponents = np.array([[120, 127], [0, 130]], np.uint8).view(ml_dtypes.float8_e8m0fnu)
    safetensors.numpy.save_file({blocks: codes, scales: exponents}, "a.safetensors")
    convert("a.safetensors", "b.hrry")
    hurray.validate(tmp_path / "b.hrry")
    assert load("b.hrry")[scales].view(np.uint8).tolist() == [[120, 127], [1, 130]]
    convert("b.hrry", "c.safetensors")
    assert (tmp_path / "c.safetensors").read_bytes() == (tmp_path / "a.safetensors").read_bytes()
    codes[1, 31] = 1
    safetensors.numpy.save_file({blocks: codes, scales: exponents}, "a.safetensors")
    with pytest.raises(ConvertError, match=f"tensor '{scales}' has the scale byte 0x00"):
        convert("a.safetensors", "b.hrry")


def test_a_few_bytes_that_describe_a_huge_tensor(tmp_path):
    def broadcast(extent):
        layout = hurray.StridedLayout([0, 0])
        return hurray.Tensor(MATRIX[0, :1], hurray.float32, [extent, extent], layout=layout)

    for tensors in ({"t": broadcast(2**20)}, {f"t{i}": broadcast(2**13) for i in range(64)}):
        hurray.save("a.hrry", tensors)
        for target, options in [("b.npz", {}), ("b.hrry", {"quantize": "q8_0"})]:
            with pytest.raises(ConvertError, match="--size-limit"):
                convert("a.hrry", target, **options)
        assert convert("a.hrry", "b.hrry").size <= os.path.getsize("a.hrry")
    hurray.save("a.hrry", {"t": broadcast(4)})
    with pytest.raises(ConvertError, match="would take 64 bytes"):
        convert("a.hrry", "b.npy", size_limit=63)
    convert("a.hrry", "b.npy", size_limit=64)
    assert np.array_equal(np.load("b.npy"), np.full((4, 4), MATRIX[0, 0]))


@pytest.mark.parametrize(
    ("header", "length", "size", "message"),
    [
        (b'{"x":{', 80, 14, "cut short"),
        (b'{"x":{', 2**27, 2**28, "the limit is 100000000"),
        (b'{"x":{', 6, 14, "JSON is not valid"),
        (b'{"x":' + b"[" * 99995, 100000, 100008, "JSON is not valid"),
        (b'{"__metadata__":[1]}', 20, 28, "no JSON object"),
    ],
    ids=["cut", "huge", "unfinished", "nested", "metadata"],
)
def test_a_bad_safetensors_header(header, length, size, message, tmp_path):
    (tmp_path / "a").write_bytes(struct.pack("<Q", length) + header)
    os.truncate("a", size)
    with pytest.raises(ConvertError, match=message):
        convert("a", "b.hrry")


def test_a_safetensors_header_of_odd_length(tmp_path):
    header = json.dumps({"x": {"dtype": "F32", "shape": [6, 64], "data_offsets": [0, 1536]}})
    header = header.ljust(len(header) | 1).encode()
    (tmp_path / "odd").write_bytes(struct.pack("<Q", len(header)) + header + MATRIX.tobytes())
    convert("odd", "a.hrry")
    assert same(load("a.hrry"), {"x": MATRIX})
    assert (tmp_path / "a.hrry").read_bytes().index(MATRIX.tobytes()) % 4096 == 0


@pytest.mark.parametrize("middle", ["b.safetensors", "b.index.json", "b.npz", "b.gguf", "b.hrry"])
def test_metadata_of_every_type_comes_back(middle, tmp_path):
    kv = {"z": 'é\n"\x01', "none": "", "int": -3, "small": np.uint64(5), "large": np.uint64(2**63)}
    kv |= {"float": 0.1, "flag": True, "bytes": b"\xff\0", "texts": ["a", ""], "empty": []}
    kv |= {"floats": [float("inf"), -0.0], "blobs": [b"\x80"], "long": "x" * 70000}
    hurray.save("a.hrry", {"x": MATRIX}, kv=kv)
    convert("a.hrry", middle)
    convert(middle, "c.hrry")
    convert("a.hrry", "d.hrry")
    assert hurray.load_kv("c.hrry") == kv
    assert (tmp_path / "c.hrry").read_bytes() == (tmp_path / "d.hrry").read_bytes()


def test_16_metadata_keys_give_the_same_bytes_each_time(tmp_path):
    texts = {f"key {i}": f"\x7f\t{i}é" for i in range(16, 0, -1)}
    hurray.save("a.hrry", {"x": MATRIX}, kv=texts)
    for name in ("b.safetensors", "c.safetensors"):
        convert("a.hrry", name)
    assert (tmp_path / "b.safetensors").read_bytes() == (tmp_path / "c.safetensors").read_bytes()
    with safetensors.safe_open("b.safetensors", "np") as file:
        assert file.metadata() == texts


def test_shards_both_ways(tmp_path):
    arrays = {name: MATRIX + i for i, name in enumerate("abcde")}
    hurray.save("a.hrry", arrays, kv={"format": "pt"})
    (tmp_path / "out").mkdir()
    index_path = tmp_path / "out" / "model.safetensors.index.json"
    convert("a.hrry", index_path, max_shard_size=2 * MATRIX.nbytes)
    index = json.loads(index_path.read_text())
    assert index["metadata"] == {"total_size": 5 * MATRIX.nbytes}
    assert index["weight_map"]["e"] == "model-00003-of-00003.safetensors"
    for name, shard in index["weight_map"].items():
        assert (safetensors.numpy.load_file(f"out/{shard}")[name] == arrays[name]).all()
    index["metadata"]["total_parameters"] = 1920
    index_path.write_text(json.dumps(index))
    convert("out", "b.hrry")
    assert same(load("b.hrry"), arrays)
    convert("b.hrry", index_path, max_shard_size=2 * MATRIX.nbytes)
    assert json.loads(index_path.read_text()) == index


@pytest.mark.parametrize(
    ("weight_map", "message"),
    [
        ({"x": "a.safetensors", "y": "a.safetensors"}, "tensor 'y' is not in a.safetensors"),
        ({"x": "../a.safetensors"}, "outside the index's folder"),
        ({"x": "gone.safetensors"}, "gone.safetensors"),
        (None, "no weight_map"),
    ],
)
def test_a_wrong_index(weight_map, message, tmp_path):
    safetensors.numpy.save_file({"x": MATRIX}, "a.safetensors")
    (tmp_path / "index.json").write_text(json.dumps({"weight_map": weight_map}))
    with pytest.raises(ConvertError, match=message):
        convert("index.json", "b.hrry")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpy_arrays_in_any_order_and_byte_order(save):
    complexes = (MATRIX + 2j).astype(">c8")
    arrays = {"f": np.asfortranarray(MATRIX), "big": MATRIX.astype(">f4").T, "c": complexes}
    arrays |= {"scalar": np.array(3), "none": np.zeros((0,), ">i2")}
    save("a.npz", **arrays)
    convert("a.npz", "b.hrry")
    convert("b.hrry", "c.npz")
    little = {name: a.astype(a.dtype.newbyteorder("<")) for name, a in arrays.items()}
    assert same(load("b.hrry"), little)
    assert same(dict(np.load("c.npz")), little)


def test_npy_holds_one_tensor_and_says_what_it_would_lose(model, tmp_path):
    with pytest.raises(ConvertError, match="pass --tensor"):
        convert("in.safetensors", "w.npy")
    with pytest.raises(ConvertError, match=r"metadata \('format'\)"):
        convert("in.safetensors", "w.npy", tensors=["bfloat16"])
    with pytest.raises(ConvertError, match="no tensor is named 'bflot16'; is it 'bfloat16'"):
        convert("in.safetensors", "w.npy", tensors=["bflot16"])
    convert("in.safetensors", "w.npy", tensors=["bfloat16"], drop_metadata=True)
    assert same({"w": np.load("w.npy").view(ml_dtypes.bfloat16)}, {"w": model["bfloat16"]})
    convert("w.npy", "w.hrry")
    assert same(load("w.hrry"), {"w": model["bfloat16"]})


class Marker:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_is_unpickled():
    np.savez("a.npz", good=MATRIX, bad=np.array([Marker()], object))
    with zipfile.ZipFile("b.pt", "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps(Marker()))
    with pytest.raises(ConvertError, match="tensor 'bad' is an array of pickled objects"):
        convert("a.npz", "c.hrry")
    with pytest.raises(ConvertError, match="pickles are never loaded"):
        convert("b.pt", "c.hrry")
    assert sorted(os.listdir()) == ["a.npz", "b.pt"]


@pytest.mark.parametrize(
    ("name", "tensor", "target", "message"),
    [
        ("x", np.zeros(2, np.complex128), "safetensors", "complex128"),
        ("x", np.zeros(2, ml_dtypes.int4), "safetensors", "int4"),
        ("x", np.zeros(3, ml_dtypes.float4_e2m1fn), "safetensors", "no whole byte"),
        ("__metadata__", MATRIX, "safetensors", "reserves"),
        ("x", scipy.sparse.csr_array(MATRIX), "npz", "csr layout.*--densify"),
        ("x", hurray.quantize(hurray.asarray(MATRIX), "nf4"), "safetensors", "nf4.*--dequantize"),
        ("x", hurray.quantize(hurray.asarray(MATRIX), "nf4"), "gguf", "nf4.*--dequantize"),
        ("x", np.zeros(2, np.uint8), "gguf", "uint8"),
        ("x", np.zeros((1,) * 5, np.float32), "gguf", "rank 5"),
        ("x" * 64, MATRIX, "gguf", "63 bytes"),
    ],
)
def test_what_a_target_cannot_hold_is_named(name, tensor, target, message, tmp_path):
    hurray.save("a.hrry", {"first": MATRIX, name: tensor})
    (tmp_path / f"b.{target}").write_bytes(b"old")
    with pytest.raises(ConvertError, match=f"tensor '{name}' .*{message}"):
        convert("a.hrry", f"b.{target}")
    assert (tmp_path / f"b.{target}").read_bytes() == b"old"
    assert sorted(os.listdir()) == ["a.hrry", f"b.{target}"]


def golden(path, **tensors):
    """A file that the independent generator wrote."""
    named = (vectors.Tensor(t.descriptor, t.data, name.encode()) for name, t in tensors.items())
    path.write_bytes(vectors.File(tuple(named)).wire().encode())


def test_other_layouts_give_their_values_or_are_kept(tmp_path):
    array = MATRIX[:4, :4] * (MATRIX[:4, :4] > 0)
    logical = vectors.numeric.Array.from_numpy(array)
    top, bottom = (vectors.from_array(half) for half in (array[:2], array[2:]))
    parts = vectors.numeric.composite.partition(
        vectors.element_types.FLOAT32, (4, 4), ((0, 0), top), ((2, 0), bottom)
    )
    tensors = {name: vectors.from_array(array, name) for name in ("tiled", "hilbert", "csc")}
    tensors["offset"] = vectors.numeric.dense.build(logical, lead=b"\xee" * 8)
    golden(tmp_path / "a.hrry", **tensors, **dict(zip(("parts", "p", "q"), parts, strict=True)))
    assert convert("a.hrry", "b.hrry").notes == ()
    assert "p" in hurray.open("b.hrry") and "q" in hurray.open("b.hrry")
    kept = hurray.load("b.hrry")
    assert [kept[name].layout.name for name in ("tiled", "csc")] == ["tiled", "csc"]
    assert kept["parts"].member_count == 2
    convert("b.hrry", "c.npz", densify=True)
    assert same(dict(np.load("c.npz")), dict.fromkeys([*tensors, "parts"], array))


def test_a_group_has_no_values_of_its_own(tmp_path):
    member = vectors.from_array(MATRIX)
    head, _ = vectors.numeric.composite.group(vectors.element_types.FLOAT32, (1,), member)
    golden(tmp_path / "a.hrry", head=head, member=member)
    with pytest.raises(ConvertError, match=r"tensor 'head' is a group of tensors, .* hold$"):
        convert("a.hrry", "b.npz")


@pytest.mark.parametrize(
    ("options", "kind", "dtype", "error"),
    [
        ({"quantize": "per_tensor"}, hurray.PerTensorAffine, "int8", 0.005),
        ({"quantize": "per-channel"}, hurray.PerChannelAffine, "int8", 0.005),
        ({"quantize": "per_block", "storage": "int4"}, hurray.PerBlockAffine, "int4", 0.08),
        ({"quantize": "nf4", "block_size": 16}, hurray.NF4, "uint4", 0.16),
        ({"quantize": "mxfp"}, hurray.MXFP, "float8_e4m3", 0.13),
    ],
)
def test_quantize_and_dequantize(options, kind, dtype, error):
    others = {"bias": MATRIX[0], "ids": np.arange(64).reshape(1, 64)}
    weight = MATRIX.astype(ml_dtypes.bfloat16)
    safetensors.numpy.save_file({"w": weight, **others}, "a.safetensors")
    assert convert("a.safetensors", "b.hrry", **options).quantized == 1
    found = hurray.load("b.hrry")["w"]
    assert (type(found.quantization), found.dtype.name) == (kind, dtype)
    convert("b.hrry", "c.npz", dequantize=True)
    back = dict(np.load("c.npz"))
    assert (
        0 < np.abs(back.pop("w") - weight.astype(np.float32)).max() <= error * np.abs(MATRIX).max()
    )
    assert same(back, others)


def test_a_matrix_that_does_not_fit_the_blocks_is_reported():
    np.save("w.npy", MATRIX[:, :48])
    report = convert("w.npy", "a.hrry", quantize="q4_0")
    assert report.notes == ("tensor 'w' is not quantized: 48 is no multiple of 32",)
    assert same(load("a.hrry"), {"w": MATRIX[:, :48]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantize": "q4_k"}, "no scheme is named"),
        ({"quantize": "nf4", "block_size": 12}, "--quantize nf4"),
        ({"quantize": "nf4", "storage": "int8"}, "--quantize nf4"),
        ({"quantize": "per_tensor", "block_size": 8}, "cannot have blocks"),
        ({"storage": "int4"}, "need --quantize"),
        ({"keep": "w"}, "needs --quantize"),
        ({"to": "onnx"}, "no format is named"),
    ],
)
def test_wrong_options(options, message):
    np.save("w.npy", MATRIX)
    with pytest.raises(ConvertError, match=message):
        convert("w.npy", "a.hrry", **options)


FORMATS = ["hrry", "safetensors", "gguf", "npz", "npy"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_in_may_be_out_and_keeps_its_mode(suffix):
    np.save("w.npy", MATRIX)
    mask = os.umask(0o022)
    try:
        convert("w.npy", f"x.{suffix}")
    finally:
        os.umask(mask)
    assert os.stat(f"x.{suffix}").st_mode & 0o777 == 0o644
    os.chmod(f"x.{suffix}", 0o640)
    convert(f"x.{suffix}", f"x.{suffix}")
    convert(f"x.{suffix}", f"x.{suffix}", to="npy")
    assert (np.load(f"x.{suffix}") == MATRIX).all()
    assert os.stat(f"x.{suffix}").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("suffix", [*FORMATS, "index.json"])
def test_an_interruption_leaves_the_old_file_and_nothing_else(suffix, tmp_path):
    def interrupt(fraction, name):
        raise KeyboardInterrupt

    np.save("w.npy", MATRIX)
    (tmp_path / f"x.{suffix}").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        convert("w.npy", f"x.{suffix}", progress=interrupt)
    assert (tmp_path / f"x.{suffix}").read_bytes() == b"old"
    assert sorted(os.listdir()) == ["w.npy", f"x.{suffix}"]


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_file_cut_anywhere_is_an_error_that_names_it(suffix, tmp_path):
    np.save("w.npy", MATRIX)
    convert("w.npy", f"x.{suffix}")
    data = (tmp_path / f"x.{suffix}").read_bytes()
    for length in (*range(0, 130, 7), len(data) // 2, len(data) - 1):
        (tmp_path / "cut").write_bytes(data[:length])
        with pytest.raises(ConvertError, match=r"^cut: ."):
            convert("cut", "out.hrry")
    assert not os.path.exists("out.hrry")


MEASURE = """
import re, sys, gguf, hurray
from hurray.convert import convert
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
hurray.zeros([1])
before = peak()
for source, target in zip(sys.argv[1:], sys.argv[2:]):
    convert(source, target)
convert(sys.argv[1], "q.hrry", quantize="q8_0")
convert("q.hrry", "q.gguf")
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc/self/status")
def test_memory_does_not_grow_with_a_tensor():
    np.lib.format.open_memmap("w.npy", "w+", np.float32, (2**25,)).flush()
    chain = ["w.npy", "a.hrry", "a.safetensors", "a.gguf", "a.npz", "a.npy"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", MEASURE, *chain], env=environment)
    assert os.path.getsize("a.npy") > 2**27
    assert float(output) < 60, "MiB of growth, for a tensor of 128 MiB"


@pytest.mark.parametrize("suffix", ["hrry", "safetensors", "gguf", "npz"])
def test_empty_metadata_lists_keep_their_types(suffix):
    kinds = ("str", "int64", "uint64", "float64", "bool", "bytes")
    hurray.save("a.hrry", {"w": MATRIX}, kv={kind: np.array([], kind) for kind in kinds})
    convert("a.hrry", f"b.{suffix}")
    convert(f"b.{suffix}", "c.hrry")
    found = hurray.open("c.hrry").metadata(exact=True)
    assert found.pop("str") == []
    assert {key: value.dtype.kind for key, value in found.items()} == dict(
        zip(kinds[1:], "iufbS", strict=True)
    )
