"""The values recorded for the tensors that the authors' implementation wrote."""

import json
from pathlib import Path

import pytest

from hurray_vectors import Descriptor, Tensor, element_types as t, layouts, schemes
from hurray_vectors.numeric import paged, read, rules
from hurray_vectors.sections import Shard

MANIFEST = Path(__file__).parents[3] / "shared" / "peer" / "released" / "manifest.json"
pytestmark = pytest.mark.skipif(not MANIFEST.exists(), reason="../shared/peer is absent")


def simple(tag, strides):
    return (
        layouts.Strided(tuple(strides))
        if tag == 3
        else (layouts.RowMajor, layouts.ColumnMajor)[tag - 1]()
    )


def tiled(f):
    nested = f.get("inner_tiled")
    inner = tiled(nested) if nested else simple(f["inner_layout"], f.get("inner_strides"))
    outer = simple(f["outer_layout"], f.get("outer_strides"))
    return layouts.Tiled(tuple(f["tile_shape"]), outer, inner)


def layout_of(tag, f):
    return {
        0x04: lambda: tiled(f),
        0x05: lambda: layouts.Morton(tuple(f["morton_bits"])),
        0x06: lambda: layouts.Coo(f["nnz"], f["is_sorted"]),
        0x07: lambda: layouts.Csr(f["nnz"]),
        0x08: lambda: layouts.Csc(f["nnz"]),
        0x09: lambda: layouts.Csf(f["nnz"], tuple(f["mode_order"])),
        0x0A: lambda: layouts.BlockPaged(
            f["page_size"], f["num_pages"], f["num_seqs"], index_type=f["block_table_index_type"]
        ),
        0x0B: lambda: layouts.Composite(f["composition_rule"], f["member_count"], f["combine_op"]),
        0x40: lambda: layouts.Hilbert(f["hilbert_order"], f["hilbert_rank"]),
    }.get(tag, lambda: simple(tag, f.get("strides")))()


def scheme_of(q):
    if q["scheme_tag"] == 1:
        return schemes.PerTensor(q["scale"], q["zero_point"])
    points = None if q["flags"] & schemes.SYMMETRIC else q.get("zero_point_buffer_index")
    if q["scheme_tag"] == 2:
        return schemes.PerChannel(q["axis"], q["scale_buffer_index"], points)
    blocks = q["axis"], q["block_size"], q["scale_buffer_index"]
    if q["scheme_tag"] == 3:
        return schemes.PerBlock(*blocks, points, t.BY_TAG[q["scale_type_tag"]])
    return (schemes.Nf4 if q["scheme_tag"] == 4 else schemes.Mxfp)(*blocks)


def tensor_of(entry):
    shard, quantization = entry.get("shard"), entry.get("quantization")
    descriptor = Descriptor(
        t.BY_TAG[entry["type_tag"]],
        tuple(entry["shape"]),
        layout_of(entry["layout_tag"], entry["layout_fields"]),
        byte_offset=entry["byte_offset"],
        quantization=quantization and scheme_of(quantization),
        shard=shard and Shard(tuple(shard["parent_shape"]), tuple(shard["shard_offset"])),
        member_role=entry.get("composite_member", {}).get("member_role"),
    )
    return Tensor.holding(descriptor, *(bytes.fromhex(b["hex"]) for b in entry["buffers"]))


def text(value, integer):
    if isinstance(value, complex):
        value = [value.real, value.imag]
    if isinstance(value, list):
        return [text(part, integer) for part in value]
    return str(int(value)) if integer else repr(float(value))


def test_every_recorded_value():
    manifest, checked = json.loads(MANIFEST.read_text()), 0
    for container in manifest["streams"] + manifest["files"]:
        entries = container["tensors"]
        tensors = [tensor_of(entry) for entry in entries]
        for position, entry in enumerate(entries):
            recorded, lengths = entry.get("values"), None
            if sequences := entry.get("sequences"):
                recorded = [value for sequence in sequences for value in sequence["values"]]
                lengths = [sequence["tokens"] for sequence in sequences]
            if recorded is None:
                continue
            where = container["file"], entry["name"]
            assert rules.broken(tensors[position:], lengths) == set(), where
            ours = read.values(tensors[position:], lengths)
            if sequences:
                # Only the tokens that are certain to be live are recorded.
                skipped = paged.uncertain_tokens(tensors[position], lengths)
                width = entry["shape"][1] * entry["shape"][2]
                ours = [value for i, value in enumerate(ours) if i // width not in skipped]
            integer = all(isinstance(value, int) for value in ours)
            assert text(ours, integer) == text(recorded, integer), where
            checked += 1
    assert checked > 100
