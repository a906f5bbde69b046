"""A testee that writes whatever it is given, with the generator's encoder."""

import dataclasses
import re
import struct
import sys
from itertools import count, takewhile

from hurray_vectors import element_types as t, kv, layouts, parsing, schemes, sections, wire
from hurray_vectors.container import File, Stream
from hurray_vectors.descriptor import Descriptor
from hurray_vectors.tensor import Tensor

_checked_encode = wire.Field.encode


def truncating_encode(field):
    """An integer loses the bits that its field has no room for, as it does in a cast."""
    if field.kind.startswith("u"):
        size = struct.calcsize(wire.FORMATS[field.kind])
        return (field.value % 256**size).to_bytes(size, "little")
    return _checked_encode(field)


class Given(dict):
    def number(self, name):
        text = self[name]
        return int(text) if re.fullmatch(r"-?\d+", text) else float(text)

    def numbers(self, names):
        return map(self.number, names.split())

    def bytes(self, name):
        return bytes.fromhex(self[name])

    def names(self, pattern):
        return takewhile(self.__contains__, map(pattern.format, count()))

    def array(self, name):
        return tuple(map(self.number, self.names(name + "[{}]")))

    def record(self, kind, prefix):
        names = [prefix + field.name for field in dataclasses.fields(kind)]
        return kind(*map(self.number, names)) if names[0] in self else None


class Tag(layouts.Layout):
    """A layout with no fields, whatever its tag."""

    def __init__(self, tag):
        self._TAG = tag


def order(given, tag, strides):
    return layouts.Strided(given.array(strides)) if tag == layouts.Strided(()).tag else Tag(tag)


def tiled(given, level=""):
    outer, inner = given.numbers(f"{level}outer_layout {level}inner_layout")
    return layouts.Tiled(
        given.array(f"{level}tile_shape"),
        order(given, outer, f"{level}outer_strides"),
        tiled(given, f"{level}inner.")
        if f"{level}inner.outer_layout" in given
        else order(given, inner, f"{level}inner_strides"),
    )


def layout(given):
    match tag := given.number("layout_tag"):
        case 0x04:
            return tiled(given)
        case 0x05:
            return layouts.Morton(given.array("morton_bits"))
        case 0x06:
            return layouts.Coo(*given.numbers("nnz is_sorted"))
        case 0x07 | 0x08:
            return (layouts.Csr if tag == 0x07 else layouts.Csc)(given.number("nnz"))
        case 0x09:
            return layouts.Csf(given.number("nnz"), given.array("mode_order"))
        case 0x0A:
            names = "page_size num_pages num_seqs kv_role layer_index block_table_index_type"
            return layouts.BlockPaged(*given.numbers(f"{names} paged_axis"))
        case 0x0B:
            return layouts.Composite(*given.numbers("composition_rule member_count combine_op"))
        case 0x40:
            return layouts.Hilbert(*given.numbers("hilbert_order hilbert_rank"))
    if "extension_layout_id" in given:
        data = given.bytes("extension_data")
        return layouts.PrivateLayout(given.number("extension_layout_id"), data, tag)
    return order(given, tag, "strides")


def element_type(tag):
    return t.BY_TAG.get(tag) or t.private_type(tag, 8)


def scheme(given):
    if "scheme_tag" not in given:
        return None
    tag = given.number("scheme_tag")
    if tag == schemes.PerTensor.tag:
        return schemes.PerTensor(*given.numbers("scale zero_point"))
    if tag in (schemes.Nf4.tag, schemes.Mxfp.tag):
        kind = schemes.Nf4 if tag == schemes.Nf4.tag else schemes.Mxfp
        return kind(*given.numbers("axis block_size scale_buffer_index"))
    axis, scales, points = given.numbers("axis scale_buffer_index zero_point_buffer_index")
    points = None if given.number("quant.flags") & schemes.SYMMETRIC else points
    if tag == schemes.PerChannel.tag:
        return schemes.PerChannel(axis, scales, points)
    scale_type = element_type(given.number("scale_type_tag"))
    return schemes.PerBlock(axis, given.number("block_size"), scales, points, scale_type)


def descriptor(given):
    handles = range(given.number("buffer_count"))
    shard = sections.Shard(given.array("parent_shape"), given.array("shard_offset"))
    return Descriptor(
        element_type(given.number("type_tag")),
        given.array("shape"),
        layout(given),
        tuple(given.record(sections.Buffer, f"buffer[{i}].") for i in handles),
        given.number("byte_offset"),
        scheme(given),
        shard if shard.offset else None,
        given.record(sections.Statistics, "stats."),
        given.record(sections.ExtensionType, "ext_type."),
        given.number("member_role") if "member_role" in given else None,
    )


def tensors(given):
    for i in range(given.number("tensor_count")):
        encoded = given.bytes(f"tensor[{i}].descriptor")
        described = parsing.descriptors.descriptor(
            parsing.Cursor(encoded, range(len(encoded)), "", {})
        )
        data = tuple(map(given.bytes, given.names(f"tensor[{i}].data[{{}}]")))
        yield Tensor(described, data, bytes.fromhex(given.get(f"tensor[{i}].name", "")))


def entries(given):
    for i in range(given.number("kv_count")):
        listed = given.number(f"kv[{i}].tag") == kv.ARRAY
        tag = given.number(f"kv[{i}].element_tag" if listed else f"kv[{i}].tag")
        value = given.number if tag in kv.KINDS else given.bytes
        items = tuple(map(value, given.names(f"kv[{i}].value[{{}}]")))
        key = given.bytes(f"kv[{i}].key")
        if listed:  # As in a language whose lists have no type, an empty one has none.
            yield kv.Entry(key, tag if items else 0, items)
        else:
            yield kv.Entry(key, tag, value(f"kv[{i}].value"))


def file(given):
    return File(tuple(tensors(given)), tuple(entries(given)) or None)


def answer(operation, given):
    match operation.removesuffix(".guards"):
        case "encode":
            return f"bytes={descriptor(given).encode().hex()}\naccept"
        case "write_stream":
            return f"bytes={Stream(tuple(tensors(given))).wire().encode().hex()}\naccept"
        case "write_file":
            with open(given["path"], "wb") as out:
                out.write(file(given).wire().encode())
            return "accept"
    return "unsupported"


def serve(answer):
    """The pipe protocol. The runner's --features gives the claims."""
    hello = "protocol=1\nname=naive\nversion=1\nfeatures=\naccept"
    for operation in map(str.strip, sys.stdin):
        given = Given(line[:-1].split("=", 1) for line in iter(sys.stdin.readline, "\n"))
        print(hello if operation == "hello" else answer(operation, given), flush=True)


if __name__ == "__main__":
    wire.Field.encode = truncating_encode
    serve(answer)
