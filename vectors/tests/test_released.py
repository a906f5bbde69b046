"""Our writers reproduce the authors' bytes from the fields that were recorded for them."""

import json
from dataclasses import replace

from hurray_vectors import Descriptor, File, Tensor, edit, element_types as t, kv, layouts, schemes
from hurray_vectors.container import HAS_KV_METADATA, UNKNOWN_COUNT
from hurray_vectors.sections import Buffer, ExtensionType, Shard, Statistics
from hurray_vectors.tensor import stream_wire

KV_TYPES = {
    "string": (kv.STRING, str.encode),
    "int64": (kv.INT64, int),
    "uint64": (kv.UINT64, int),
    "float64": (kv.FLOAT64, float),
    "bool": (kv.BOOL, int),
    "bytes": (kv.BYTES, bytes.fromhex),
}


def ints(items):
    return tuple(map(int, items))


def tile_order(fields, side):
    tag = fields[f"{side}_layout"]
    nested = fields["inner_tiled"] if tag == 4 else {"strides": fields.get(f"{side}_strides")}
    return layout_of(tag, nested)


def layout_of(tag, f):
    makers = {
        0x01: layouts.RowMajor,
        0x02: layouts.ColumnMajor,
        0x03: lambda: layouts.Strided(ints(f["strides"])),
        0x04: lambda: layouts.Tiled(
            ints(f["tile_shape"]), tile_order(f, "outer"), tile_order(f, "inner")
        ),
        0x05: lambda: layouts.Morton(ints(f["morton_bits"])),
        0x06: lambda: layouts.Coo(int(f["nnz"]), f["is_sorted"]),
        0x07: lambda: layouts.Csr(int(f["nnz"])),
        0x08: lambda: layouts.Csc(int(f["nnz"])),
        0x09: lambda: layouts.Csf(int(f["nnz"]), ints(f["mode_order"])),
        0x0A: lambda: layouts.BlockPaged(
            f["page_size"],
            int(f["num_pages"]),
            f["num_seqs"],
            f["kv_role"],
            f["layer_index"],
            f["block_table_index_type"],
        ),
        0x0B: lambda: layouts.Composite(f["composition_rule"], f["member_count"], f["combine_op"]),
        0x40: lambda: layouts.Hilbert(f["hilbert_order"], f["hilbert_rank"]),
    }
    if tag in makers:
        return makers[tag]()
    data = bytes.fromhex(f["extension_data"])
    return layouts.PrivateLayout(int(f["extension_layout_id"]), data, tag)


def scheme_of(q):
    if q["scheme_tag"] == 1:
        return schemes.PerTensor(q["scale"], q["zero_point"])
    axis, scales = q["axis"], q["scale_buffer_index"]
    points = None if q["flags"] else q.get("zero_point_buffer_index")
    if q["scheme_tag"] == 2:
        return schemes.PerChannel(axis, scales, points)
    if q["scheme_tag"] == 3:
        scale_type = t.BY_TAG[q["scale_type_tag"]]
        return schemes.PerBlock(axis, q["block_size"], scales, points, scale_type)
    return {4: schemes.Nf4, 5: schemes.Mxfp}[q["scheme_tag"]](axis, q["block_size"], scales)


def statistics_of(s):
    return Statistics(
        **{k: float(v) if "value" in k or "ratio" in k else int(v) for k, v in s.items()}
    )


def descriptor_of(record):
    def section(key, make):
        return make(record[key]) if key in record else None

    extension = section("extension_type", lambda fields: ExtensionType(**fields))
    tag = record["type_tag"]
    return Descriptor(
        t.private_type(tag, extension.bit_width) if extension else t.BY_TAG[tag],
        ints(record["shape"]),
        layout_of(record["layout_tag"], record["layout_fields"]),
        tuple(Buffer(**{k: int(v) for k, v in b.items() if k != "hex"}) for b in record["buffers"]),
        int(record["byte_offset"]),
        section("quantization", scheme_of),
        section("shard", lambda s: Shard(ints(s["parent_shape"]), ints(s["shard_offset"]))),
        section("statistics", statistics_of),
        extension,
        section("composite_member", lambda member: member["member_role"]),
    )


def tensors_of(record):
    return tuple(
        Tensor(
            descriptor_of(tensor),
            tuple(bytes.fromhex(buffer["hex"]) for buffer in tensor["buffers"]),
            tensor["name"].encode(),
        )
        for tensor in record["tensors"]
    )


def entry_of(record):
    tag, convert = KV_TYPES[record.get("element_type", record["type"])]
    value = record["value"]
    value = tuple(map(convert, value)) if record["type"] == "array" else convert(value)
    return kv.Entry(record["key"].encode(), tag, value)


def recorded(released, kind):
    records = json.loads((released / "manifest.json").read_text("utf-8"))[kind]
    assert records
    return [(record, (released / record["file"]).read_bytes()) for record in records]


def test_descriptors(released):
    for record, theirs in recorded(released, "descriptors"):
        assert descriptor_of(record).encode() == theirs, record["file"]


def test_streams(released):
    for record, theirs in recorded(released, "streams"):
        assert stream_wire(tensors_of(record)).encode() == theirs, record["file"]


def test_files(released):
    for record, theirs in recorded(released, "files"):
        if "file-composite" in record.get("rulings", ()):
            continue  # Their padding after a head is not the specification's.
        file = File(
            tensors_of(record),
            tuple(map(entry_of, record["kv"])) or None,
            record["data_buffer_alignment"],
            sorted_index=record["sorted_index"],
        )
        wire = replace(file, count_hint=UNKNOWN_COUNT).wire()
        if file.kv:  # They never set the flag.
            wire = edit(wire, "file_flags", wire.integer("file_flags") ^ HAS_KV_METADATA)
        assert wire.encode() == theirs, record["file"]
