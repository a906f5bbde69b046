"""save, load, open and FileWriter, and the operations on whole tensors."""

import copy
import json

import numpy as np
import pytest
import scipy.sparse
from samples import (
    CSR_BUFFERS,
    MATRIX,
    address,
    contents,
    csr,
    one_of_each_layout,
    partition,
    per_channel,
    u64,
)

import hurray
from hurray import dtype


def test_save_and_load_keep_every_buffer(path):
    tensors = {str(i): t for i, t in enumerate([*one_of_each_layout(), per_channel()])}
    hurray.save(path, tensors)
    loaded = hurray.load(path)
    assert list(loaded) == list(tensors) and path.read_bytes() == hurray.dumps(tensors)
    for name, tensor in tensors.items():
        assert loaded[name].descriptor == tensor.descriptor
        assert contents(loaded[name]) == contents(tensor)

    wire, data = csr().descriptor.encode(), hurray.dumps({"m": csr()})
    fewer = wire[:-49] + b"\x02" + wire[-48:]
    with pytest.raises(hurray.InvalidDescriptorError):
        hurray.loads(data.replace(wire, fewer))


def test_mapping_copies_nothing(path):
    a, b = np.full(4, 5.0), np.full(4, 7.0)
    hurray.save(path, {"a": a, "b": b})
    apart = path.read_bytes().index(b.tobytes()) - path.read_bytes().index(a.tobytes())
    with hurray.open(path, access="map") as file:
        assert address(file["a"]) == address(file["a"])
        assert address(file["b"]) - address(file["a"]) == apart
    assert not hurray.load(path, access="map")["a"].to_numpy().flags.writeable


def test_metadata(path):
    kv = {"z": "é", "i": -1, "u": 2**63, "f": 0.5, "b": True, "y": b"\0", "l": [1, 2], "e": []}
    hurray.save(path, {}, kv={**kv, "n": np.uint32(7), "a": np.uint8([1, 2])})
    found = hurray.load_kv(path)
    assert list(found.items()) == [*kv.items(), ("n", 7), ("a", [1, 2])]
    assert found["b"] is True and isinstance(found["n"], int)
    assert json.dumps([found["n"], found["a"]]) == str([found["n"], found["a"]]) == "[7, [1, 2]]"
    assert hurray.dumps({}, kv=copy.deepcopy(found)) == path.read_bytes()
    assert hurray.dumps({}, kv={"l": [found["n"], -1]}) == hurray.dumps({}, kv={"l": [7, -1]})
    assert hurray.dumps({}, kv=hurray.open(path).metadata(exact=True)) == path.read_bytes()
    for wrong in (None, [1, "a"], [[1]]):
        with pytest.raises(hurray.FileError, match="'key'"):
            hurray.save(path, {}, kv={"key": wrong})


def test_open(path):
    big = np.arange(24.0).reshape(4, 6)
    sparse = scipy.sparse.csr_array(MATRIX)
    hurray.save(path, {"x": big, "p": partition(), "q": per_channel(), "s": sparse})
    with hurray.open(path, "np") as file:
        assert file.keys() == ["x", "p", "q", "s"] and "p.0" in file and "y" not in file
        assert file.descriptor("x").shape == (4, 6) and file.get("y") is None
        assert file.get_tensor("p").tolist() == [1, 2, 3, 4]
        assert file["q"].tolist() == [[0.5, 1], [6, 8]] and file["s"].tolist() == MATRIX
        part = file.get_slice("x")
        assert (part.get_shape(), part.get_dtype()) == ([4, 6], "float64")
        assert part[1:, ::-2].tolist() == big[1:, ::-2].tolist()
    with pytest.raises(ValueError, match="closed"):
        file.keys()
    column = hurray.open(path).get_slice("x")[:, 0]
    assert (column.to_numpy().tolist(), column.nbytes) == ([0, 6, 12, 18], 32)
    assert hurray.load(path, names=["p"]) == {"p": partition()}
    with pytest.raises(hurray.FileError, match="'y'"):
        hurray.load(path, names=["y"])


def test_members_keep_their_names(path):
    writer = hurray._core.FileWriter.create(
        bytes(path), hurray._core.FileOptions([], 4096, None, hurray._arguments.options(), False)
    )
    writer.write(b"p", partition(), ["left", "right"])
    writer.finish()
    whole = hurray.load(path)["p"]
    hurray.save(path, {"p": whole, "q": whole})
    assert all(name in hurray.open(path) for name in ("left", "right", "q.0", "q.1"))


def test_file_writer(path):
    with hurray.FileWriter(path) as writer:
        writer.write("a", np.int8([1]))
        with pytest.raises(hurray.FileError):
            writer.write("a", np.int8([2]))
        writer.write_chunks("b", hurray.int16, [2], [b"\x01", b"", b"\0\x02\0"])
        writer.write_chunks("c", hurray.int16, [0], [])
        assert not path.exists()
    loaded = hurray.load(path, framework="np")
    assert {name: a.tolist() for name, a in loaded.items()} == {"a": [1], "b": [1, 2], "c": []}
    with pytest.raises(hurray.FileError, match="finished"):
        writer.write("d", np.int8([1]))


@pytest.mark.parametrize("size", [3, 5])
def test_the_wrong_amount_of_chunks_abandons_the_file(path, size):
    writer = hurray.FileWriter(path)
    with pytest.raises(hurray.BufferError):
        writer.write_chunks("a", hurray.int16, [2], [bytes(size)])
    with pytest.raises(hurray.FileError, match="abandoned"):
        writer.finish()
    assert list(path.parent.iterdir()) == []


def test_a_path_with_a_null_byte_is_not_cut_short(path):
    hurray.save(path, {})
    for use in (hurray.load, hurray.validate, lambda p: hurray.save(p, {})):
        with pytest.raises(ValueError, match="null"):
            use(f"{path}\0.bak")


@pytest.mark.parametrize(
    ("scheme", "storage", "tolerance"),
    [
        ("per_tensor", hurray.int8, 1 / 254),
        ("per_channel", hurray.int8, 1 / 254),
        ("per_block", hurray.int8, 1 / 254),
        ("nf4", dtype.uint4, 0.152),
        ("mxfp", dtype.float8_e4m3, 1 / 8),
    ],
)
def test_quantize(scheme, storage, tolerance):
    values = np.linspace(-1, 1, 256, dtype="f4").reshape(2, 128)
    quantized = hurray.quantize(values, scheme)
    assert quantized.dtype is storage
    assert 0 < np.abs(hurray.dequantize(quantized).to_numpy() - values).max() <= tolerance + 1e-6


def test_to_layout():
    assert contents(hurray.to_layout(np.float32(MATRIX), "csr")) == CSR_BUFFERS
    with pytest.raises(MemoryError):
        hurray.to_layout(csr(), "row_major", memory_limit=8)


def test_compute_statistics():
    statistics = hurray.compute_statistics(np.float32(MATRIX))
    assert (statistics.nnz, statistics.value_max, statistics.value_mean) == (3, 3, 1)


def test_validate(path):
    unsorted = csr([CSR_BUFFERS[0], u64(2, 0, 2), CSR_BUFFERS[2]])
    path.write_bytes(hurray.dumps({"m": csr()}).replace(CSR_BUFFERS[1], u64(2, 0, 2)))
    stream = unsorted.descriptor.encode() + b"".join(contents(unsorted))
    for faulty in (unsorted, path, stream):
        hurray.validate(faulty, "view")
        with pytest.raises(hurray.InvalidDescriptorError) as caught:
            hurray.validate(faulty)
        assert caught.value.clause.startswith("csr.")
    with pytest.raises(hurray.InvalidDescriptorError):
        hurray.save(path, {"m": unsorted})
    with pytest.raises(hurray.FileError):
        hurray.validate(b"neither")


def test_empty_metadata_lists_keep_their_types(path):
    for tag, kind in enumerate(("str", "int64", "uint64", "float64", "bool", "bytes"), 1):
        hurray.save(path, {}, kv={"the key": np.array([], kind)})
        assert b"the key" + bytes([7, tag, 0, 0, 0, 0]) in path.read_bytes()
        assert hurray.load_kv(path) == {"the key": []}
        assert hurray.dumps({}, kv=hurray.load_kv(path)) == path.read_bytes()
        assert hurray.dumps({}, kv=hurray.open(path).metadata(exact=True)) == path.read_bytes()


def test_a_bytearray_is_metadata_as_bytes_are(path):
    hurray.save(path, {}, kv={"one": bytearray(b"a"), "two": [b"b", bytearray(b"c")]})
    assert hurray.load_kv(path) == {"one": b"a", "two": [b"b", b"c"]}


def test_quantized_chunks_are_the_codes_and_then_the_scales(path):
    scheme = hurray.PerChannelAffine.symmetric(0, 1)
    with hurray.FileWriter(path) as writer:
        chunks = [bytes([1, 2, 3]), bytes([4]), np.float32([0.5, 2])]
        writer.write_chunks("q", hurray.int8, [2, 2], chunks, quantization=scheme)
    assert hurray.load(path, framework="np")["q"].tolist() == [[0.5, 1], [6, 8]]
