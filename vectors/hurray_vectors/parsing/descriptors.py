"""The descriptor of metadata.md, from its bytes."""

from dataclasses import replace

from .. import element_types as t, layouts, schemes, validity
from ..descriptor import HEADER_SIZE, Descriptor
from ..sections import Buffer, ExtensionType, Shard, Statistics
from ..validity import PRIVATE_TAGS
from .cursor import Cursor

_QUANTIZED, _SHARD, _EXTENSION, _STATISTICS, _MEMBER = (1 << bit for bit in range(5))


def descriptor(outer: Cursor) -> Descriptor:
    """Leaves `outer` after the descriptor, wherever its known fields end."""
    start = outer.at
    outer.require(outer.take(4) == b"HRRY", "header.magic", "it does not open with HRRY")
    major, minor, length = outer.numbers("u8", "u8", "u32")
    outer.require(major == 1, "header.major-version", f"the major version is {major}")
    outer.require(length >= HEADER_SIZE, "header.length-minimum", f"the length is {length}")
    with outer.part(start + length - outer.at, "header.length-bounds") as c:
        return _after_length(c, minor)


def _after_length(c: Cursor, minor: int) -> Descriptor:
    flags, type_tag, layout_tag, rank = c.numbers("u32", "u8", "u8", "u32")
    c.expect(flags < 2 * _MEMBER, "flags.reserved", "a reserved flag is set")
    element_type = _element_type(c, type_tag)
    c.require(rank <= 64, "shape.rank-limit", "the rank is above 64")
    shape, byte_offset = c.array("u64", rank), c.number("u64")
    d = Descriptor(element_type, shape, _layout(c, layout_tag, rank), (), byte_offset)
    # What each part already breaks is a fault of the input, however the rest then fares.
    c.note(validity.layout_faults(d))
    d = replace(d, buffers=tuple(_buffer(c) for _ in range(c.number("u8"))), version_minor=minor)
    announced = ExtensionType(8) if flags & _EXTENSION else None
    c.note(validity.faults(replace(d, extension_type=announced)))
    d = _with_sections(c, d, flags)
    c.note(validity.faults(d))
    return d


def _element_type(c: Cursor, tag: int) -> t.ElementType:
    if tag in PRIVATE_TAGS:
        return t.private_type(tag, 8)
    clause = "type.invalid-tag" if tag in (0x00, 0xFF) else "type.unknown-tag"
    c.require(tag in t.BY_TAG, clause, f"there is no element type {tag:#04x}")
    return t.BY_TAG[tag]


def _layout(c: Cursor, tag: int, rank: int) -> layouts.Layout:
    layout: layouts.Layout
    match tag:
        case 0x01 | 0x02 | 0x03:
            return _order(c, tag, rank)
        case 0x04:
            return _tiled(c, rank, level=1)
        case 0x05:
            return layouts.Morton(c.array("u32", rank))
        case 0x06:
            layout = layouts.Coo(*c.numbers("u64", "u8"))
            c.reserved(7, "coo.reserved")
        case 0x07 | 0x08:
            layout = (layouts.Csr if tag == 0x07 else layouts.Csc)(c.number("u64"))
            c.reserved(8, f"{layout.name}.reserved")
        case 0x09:
            layout = layouts.Csf(c.number("u64"), c.array("u32", rank))
            c.reserved(8, "csf.reserved")
        case 0x0A:
            size, pages, axis, sequences = c.numbers("u32", "u64", "u32", "u32")
            role, layer, index_type = c.numbers("u8", "u32", "u8")
            layout = layouts.BlockPaged(size, pages, sequences, role, layer, index_type, axis)
            c.reserved(6, "paged.reserved")
        case 0x0B:
            rule, combine_op = c.numbers("u8", "u8")
            c.reserved(2, "composite.reserved")
            return layouts.Composite(rule, c.number("u32"), combine_op)
        case 0x40:
            return layouts.Hilbert(*c.numbers("u32", "u32"))
        case _ if tag in PRIVATE_TAGS:
            c.expect(False, "layout.private-unknown", "a strict reader rejects a private layout")
            return layouts.PrivateLayout(c.number("u64"), c.take(c.number("u32")), tag)
        case _:
            clause = "layout.invalid-tag" if tag in (0x00, 0xFF) else "layout.unknown-tag"
            raise c.invalid(clause, f"there is no layout {tag:#04x}")
    return layout


def _order(
    c: Cursor, tag: int, rank: int
) -> layouts.RowMajor | layouts.ColumnMajor | layouts.Strided:
    if tag == 0x03:
        return layouts.Strided(c.array("i64", rank))
    return layouts.RowMajor() if tag == 0x01 else layouts.ColumnMajor()


def _tiled(c: Cursor, rank: int, level: int) -> layouts.Tiled:
    c.require(level <= validity.MOST_TILE_LEVELS, "tiled.depth", "the tiles nest too deep")
    tile_shape, (outer_tag, inner_tag) = c.array("u64", rank), c.numbers("u8", "u8")
    c.expect(all(tile_shape), "tiled.tile-size", "a tile is empty")
    c.reserved(2, "tiled.reserved")
    c.expect(1 <= inner_tag <= 4, "tiled.inner-layout", f"inner_layout is {inner_tag}")
    c.require(1 <= outer_tag <= 3, "tiled.outer-layout", f"outer_layout is {outer_tag}")
    c.require(1 <= inner_tag <= 4, "tiled.inner-layout", f"inner_layout is {inner_tag}")
    outer = _order(c, outer_tag, rank)
    inner = _tiled(c, rank, level + 1) if inner_tag == 0x04 else _order(c, inner_tag, rank)
    return layouts.Tiled(tile_shape, outer, inner)


def _buffer(c: Cursor) -> Buffer:
    buffer = Buffer(*c.numbers("u64", "u32", "u8", "u8", "u8"))
    c.note(validity.handle_faults(buffer))
    c.reserved(1, "handle.reserved")
    return buffer


def _with_sections(c: Cursor, d: Descriptor, flags: int) -> Descriptor:
    if flags & _QUANTIZED:
        with c.part(c.number("u32"), "quant.length") as payload:
            d = replace(d, quantization=scheme(payload))
            d = replace(d, quantization_padding=payload.take(payload.left))
    if flags & _SHARD:
        d = replace(d, shard=Shard(c.array("u64", d.rank), c.array("u64", d.rank)))
    if flags & _STATISTICS:
        mask = c.number("u32")
        c.reserved(4, "statistics.reserved")
        numbers = (c.number("u64"), *c.array("f64", 6), *c.array("u8", 4))
        c.reserved(4, "statistics.reserved", last=True)
        d = replace(d, statistics=Statistics(mask, *numbers))
    if flags & _EXTENSION:
        widths = (c.number("u32"), *c.array("u8", 6))
        c.reserved(2, "extension.reserved")
        extension = ExtensionType(*widths, *c.numbers("u32", "u8", "u8"))
        c.reserved(2, "extension.reserved", last=True)
        d = replace(d, extension_type=extension)
        if d.element_type.category == "private":
            d = replace(d, element_type=t.private_type(d.element_type.tag, extension.bit_width))
    if flags & _MEMBER:
        d = replace(d, member_role=c.number("u8"))
        c.reserved(15, "member.reserved", last=True)
    return replace(d, trailing=c.take(c.left))


def scheme(c: Cursor) -> schemes.Scheme:
    """The payload of the quantization section."""
    tag, version, flags = c.numbers("u8", "u8", "u16")
    c.require(tag not in (0x00, 0xFF), "quant.invalid-scheme", f"there is no scheme {tag:#04x}")
    c.require(tag <= schemes.Mxfp.tag, "quant.unknown-scheme", f"there is no scheme {tag:#04x}")
    c.require(version <= 1, "quant.scheme-version", f"scheme_version is {version}")
    c.expect(version, "quant.scheme-version-zero", "scheme_version is 0")
    affine = tag in (schemes.PerChannel.tag, schemes.PerBlock.tag)
    c.expect(flags <= schemes.SYMMETRIC * affine, "quant.reserved-flags", "a reserved flag is set")
    if affine:
        return _affine(c, tag == schemes.PerBlock.tag, bool(flags & schemes.SYMMETRIC))
    if tag == schemes.PerTensor.tag:
        whole = schemes.PerTensor(*c.numbers("f32", "i32"))
        c.reserved(4, "per-tensor.reserved", last=True)
        return whole
    return (schemes.Nf4 if tag == schemes.Nf4.tag else schemes.Mxfp)(*c.array("u32", 3))


def _affine(c: Cursor, blocks: bool, symmetric: bool) -> schemes.Scheme:
    name, axis = "per-block" if blocks else "per-channel", c.number("u32")
    block_size = c.number("u32") if blocks else 0
    scales, points, type_tag = c.numbers("u32", "u32", "u8")
    c.reserved(3, f"{name}.reserved", last=True)
    if symmetric:
        c.expect(points == schemes.NO_BUFFER, f"{name}.symmetric-index", "it has zero points")
        points = None
    if blocks:
        scale_type = t.BY_TAG.get(type_tag) or t.private_type(type_tag, 8)
        return schemes.PerBlock(axis, block_size, scales, points, scale_type)
    c.expect(type_tag == t.FLOAT32.tag, "per-channel.scale-type", "the scales are not float32")
    return schemes.PerChannel(axis, scales, points)
