"""GGUF, with the gguf package's own quantization and dequantization as the oracle."""

import os
import struct

import gguf
import ml_dtypes
import numpy as np
import pytest

import hurray
from hurray.convert import ConvertError, _chunks, convert

Q, V = gguf.GGMLQuantizationType, gguf.GGUFValueType
EXACT = [Q.Q8_0, Q.Q5_0, Q.Q4_0, Q.MXFP4]
RNG = np.random.default_rng(11)


@pytest.fixture(autouse=True)
def work_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, tensors, fill=lambda writer: None):
    writer = gguf.GGUFWriter(path, "llama")
    fill(writer)
    for name, (data, qtype) in tensors.items():
        writer.add_tensor(name, data, raw_dtype=qtype)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def hurray_values(path, name="w"):
    hurray.validate(path)
    return np.asarray(hurray.dequantize(hurray.load(path)[name]))


def gguf_values(path):
    (tensor,) = gguf.GGUFReader(path).tensors
    return tensor.tensor_type, gguf.dequantize(tensor.data, tensor.tensor_type)


def weights(rows=5):
    array = RNG.normal(size=(rows, 96)).astype(np.float32)
    array[1, 32:64] = 0
    return array


@pytest.mark.parametrize("qtype", EXACT, ids=lambda q: q.name)
def test_quantized_weights_go_there_and_back_bit_for_bit(qtype, tmp_path):
    blocks = gguf.quantize(weights(rows=_chunks.CHUNK_ELEMENTS // 96 + 2), qtype)
    write("a.gguf", {"w": (blocks, qtype)})
    convert("a.gguf", "b.hrry")
    assert np.array_equal(hurray_values(tmp_path / "b.hrry"), gguf.dequantize(blocks, qtype))
    convert("b.hrry", "c.gguf")
    assert (tmp_path / "c.gguf").read_bytes() == (tmp_path / "a.gguf").read_bytes()


@pytest.mark.parametrize("qtype", EXACT, ids=lambda q: q.name)
def test_any_codes_under_any_finite_scale_keep_their_values(qtype, tmp_path):
    if qtype == Q.MXFP4:
        scales = np.arange(1, 0xFD, dtype=np.uint8)[:, None]
    else:
        halves = np.arange(2**16, dtype="<u2")
        scales = halves[np.isfinite(halves.view("<f2"))][:, None].view(np.uint8)
    codes = RNG.integers(0, 256, (len(scales), gguf.GGML_QUANT_SIZES[qtype][1] - scales.shape[1]))
    blocks = np.hstack([scales, codes.astype(np.uint8)])
    write("a.gguf", {"w": (blocks, qtype)})
    convert("a.gguf", "b.hrry")
    convert("b.hrry", "c.gguf")
    expected = gguf.dequantize(blocks, qtype)
    assert np.array_equal(hurray_values(tmp_path / "b.hrry"), expected)
    assert gguf_values("c.gguf")[0] == qtype
    assert np.array_equal(gguf_values("c.gguf")[1], expected)


@pytest.mark.parametrize(
    ("qtype", "scale"),
    [(Q.Q8_0, b"\0\x7c"), (Q.Q4_0, b"\1\xfe"), (Q.MXFP4, b"\0"), (Q.MXFP4, b"\xff")],
)
def test_a_scale_that_hurray_forbids_is_refused(qtype, scale):
    block = scale.ljust(gguf.GGML_QUANT_SIZES[qtype][1], b"\x11")
    write("a.gguf", {"w": (np.frombuffer(block, np.uint8), qtype)})
    with pytest.raises(ConvertError, match=r"tensor 'w': .*scale.*--dequantize"):
        convert("a.gguf", "b.hrry")


@pytest.mark.parametrize("qtype", [Q.Q4_1, Q.Q5_1, Q.Q4_K, Q.Q6_K, Q.IQ4_NL], ids=lambda q: q.name)
def test_other_block_types_are_refused_by_name_unless_dequantized(qtype):
    blocks = RNG.integers(0, 0x7B, (3, 2 * gguf.GGML_QUANT_SIZES[qtype][1]), np.uint8)
    write("a.gguf", {"blk.0.w": (blocks, qtype)})
    with pytest.raises(ConvertError, match=f"tensor 'blk.0.w' .*{qtype.name}.*--dequantize"):
        convert("a.gguf", "b.hrry")
    convert("a.gguf", "b.hrry", dequantize=True)
    found = hurray.load("b.hrry", framework="np")["blk.0.w"]
    assert np.array_equal(found, gguf.dequantize(blocks, qtype))


@pytest.mark.parametrize("scheme", ["q8_0", "q4_0", "mxfp4"])
def test_gguf_reads_what_we_quantize(scheme, tmp_path):
    array = weights()
    np.save("w.npy", array)
    convert("w.npy", "a.hrry", quantize=scheme)
    convert("w.npy", "b.gguf", quantize=scheme)
    qtype, values = gguf_values("b.gguf")
    assert qtype.name == scheme.upper()
    assert np.array_equal(values, hurray_values(tmp_path / "a.hrry"))
    assert np.abs(values - array).max() < np.abs(array).max() / (200 if scheme == "q8_0" else 4)


def test_a_shape_is_reversed_from_gguf_to_numpy():
    array = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    write("a.gguf", {"w": (array, None)})
    assert gguf.GGUFReader("a.gguf").tensors[0].shape.tolist() == [4, 3, 2]
    convert("a.gguf", "b.hrry")
    assert np.array_equal(hurray.load("b.hrry", framework="np")["w"], array)


@pytest.mark.parametrize("middle", ["b.hrry", "b.npz"])
def test_metadata_keeps_its_exact_types(middle, tmp_path):
    def fill(writer):
        writer.add_custom_alignment(64)
        for kind in V:
            value = {V.STRING: "é", V.BOOL: True, V.FLOAT32: 1e-5, V.FLOAT64: 0.1}.get(kind, 100)
            if kind != V.ARRAY:
                writer.add_key_value(f"one.{kind.name}", value, kind)
                writer.add_key_value(f"many.{kind.name}", [value, value], V.ARRAY, kind)
        writer.add_key_value("not.utf8", [b"\xff", b"a"], V.ARRAY, V.STRING)

    plain = ("float16", "float32", "float64", "int8", "int16", "int32", "int64")
    tensors = {name: (np.arange(15).astype(name).reshape(3, 5), None) for name in plain}
    tensors["bf"] = np.arange(6).astype(ml_dtypes.bfloat16).view(np.uint8), Q.BF16
    write("a.gguf", tensors, fill)
    convert("a.gguf", middle)
    convert(middle, "c.gguf")
    assert (tmp_path / "c.gguf").read_bytes() == (tmp_path / "a.gguf").read_bytes()
    if middle == "b.hrry":
        kv = hurray.load_kv(middle)
        assert (kv["general.architecture"], kv["many.UINT32"]) == ("llama", [100, 100])


def text(data):
    return struct.pack("<Q", len(data)) + data


def raw_gguf(entries, tensors=((b"w", [8], Q.F32, bytes(32)),)):
    head = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(entries))
    head += b"".join(text(key) + value for key, value in entries.items())
    data = b""
    for name, dims, kind, own in tensors:
        head += text(name) + struct.pack(f"<I{len(dims)}QIQ", len(dims), *dims, kind, len(data))
        data += own + bytes(-len(own) % 32)
    return head + bytes(-len(head) % 32) + data


@pytest.mark.parametrize(("count", "message"), [(2**60, "cut short"), (2**27, "header is over")])
def test_a_false_count_in_a_large_file_is_refused_before_it_is_believed(count, message, tmp_path):
    headers = [b"GGUF" + struct.pack("<IQQ", 3, *counts) for counts in [(count, 0), (0, count)]]
    headers.append(raw_gguf({b"k": struct.pack("<IQ", V.STRING, count)}))
    for kind in (V.UINT8, V.STRING, V.ARRAY):
        headers.append(raw_gguf({b"k": struct.pack("<IIQ", V.ARRAY, kind, count)}))
    for header in headers:
        (tmp_path / "a.gguf").write_bytes(header)
        os.truncate("a.gguf", 2**32)
        with pytest.raises(ConvertError, match=f"{message}.*a count in it is wrong"):
            convert("a.gguf", "b.hrry")
    os.remove("a.gguf")


def test_a_file_that_is_cut_anywhere_says_so(tmp_path):
    whole = raw_gguf({b"k": struct.pack("<IIQ", V.ARRAY, V.STRING, 1) + text(b"token")})
    for size in range(8, len(whole)):
        (tmp_path / "a.gguf").write_bytes(whole[:size])
        with pytest.raises(ConvertError, match=r"cut short|ends before"):
            convert("a.gguf", "b.hrry")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (raw_gguf({b"k": struct.pack("<I", V.ARRAY) + struct.pack("<IQ", 9, 1) * 99}), "levels"),
        (raw_gguf({b"\xff": struct.pack("<IB", V.UINT8, 1)}), "name .* is not UTF-8"),
        (raw_gguf({}, [(b"w", [1] * 65, Q.F32, bytes(4))]), "65 dimensions"),
        (raw_gguf({}, [(n, [9], Q.F32, bytes(32)) for n in (b"a", b"b")]), "'a': .*overlaps"),
        (raw_gguf({}).replace(struct.pack("<QIQ", 8, 0, 0), struct.pack("<QIQ", 4, 0, 2)), "of 32"),
    ],
    ids=["nesting", "name", "rank", "overlap", "offset"],
)
def test_a_header_that_lies(data, message, tmp_path):
    (tmp_path / "a.gguf").write_bytes(data)
    with pytest.raises(ConvertError, match=message):
        convert("a.gguf", "b.hrry")


@pytest.mark.parametrize("middle", ["b.gguf", "b.hrry", "b.safetensors", "b.npz"])
def test_empty_arrays_arrays_of_arrays_and_scalars_come_back(middle, tmp_path):
    entries = {kind.name.encode(): struct.pack("<IIQ", V.ARRAY, kind, 0) for kind in V}
    entries[b"nested"] = struct.pack("<IIQIQBIQ", V.ARRAY, V.ARRAY, 2, V.UINT8, 1, 7, V.STRING, 0)
    original = raw_gguf(entries, [(b"scale", [], Q.BF16, b"\x20\x40")])
    (tmp_path / "a.gguf").write_bytes(original)
    convert("a.gguf", middle)
    convert(middle, "c.gguf")
    assert (tmp_path / "c.gguf").read_bytes() == original
    convert(middle, "d.hrry")
    assert hurray.load("d.hrry", framework="np")["scale"].astype(float).tolist() == 2.5


def test_an_empty_array_that_release_0_1_wrote_as_text_is_restored(tmp_path):
    string = struct.pack("<I", V.STRING)
    types = string + text(b'{"k": "int32[]"}')
    (tmp_path / "a").write_bytes(
        raw_gguf({b"k": string + text(b"[]"), b"hurray.convert.types": types})
    )
    convert("a", "b.gguf")
    assert (tmp_path / "b.gguf").read_bytes() == raw_gguf(
        {b"k": struct.pack("<IIQ", 9, V.INT32, 0)}
    )


@pytest.mark.parametrize(
    ("dims", "kind", "message"),
    [([32], 4, "type, 4, is unknown"), ([33], Q.Q8_0, "no whole Q8_0"), ([99], Q.F32, "file ends")],
)
def test_a_sound_tensor_comes_out_from_beside_a_bad_one(dims, kind, message, tmp_path):
    tensors = [(b"good", [1], Q.I8, b"\7"), (b"bad", dims, kind, bytes(34))]
    (tmp_path / "a.gguf").write_bytes(raw_gguf({}, tensors))
    with pytest.raises(ConvertError, match=f"tensor 'bad': .*{message}"):
        convert("a.gguf", "b.hrry")
    convert("a.gguf", "b.npy", tensors=["good"])
    assert np.load("b.npy").tolist() == [7]


def test_only_what_the_target_cannot_hold_is_dequantized_as_needed(tmp_path):
    k_quant = RNG.integers(0, 0x7B, (3, gguf.GGML_QUANT_SIZES[Q.Q6_K][1]), np.uint8)
    write("a.gguf", {"k": (k_quant, Q.Q6_K), "w": (gguf.quantize(weights(), Q.Q4_0), Q.Q4_0)})
    convert("a.gguf", "b.hrry", dequantize="as-needed")
    found = hurray.load("b.hrry")
    assert np.array_equal(found["k"].to_numpy(), gguf.dequantize(k_quant, Q.Q6_K))
    assert found["w"].dtype.name == "int4"
    convert("a.gguf", "c.gguf", dequantize="as-needed")
    assert (tmp_path / "c.gguf").read_bytes() == (tmp_path / "a.gguf").read_bytes()
