"""A decoded descriptor as the fields of docs/operations.md."""

from collections.abc import Iterable
from typing import Any

from . import peer
from .peer import ABSENT, Reply, hurray

HAS_COMPOSITE_MEMBER = 1 << 4
MEMBER_SECTION_BYTES = 16


def validate(descriptor: Any) -> None:
    """Calls each check that pyhurray offers for a descriptor on its own."""
    layout = descriptor.layout
    if hurray.layout_tag_kind(layout.tag) != "named":
        raise hurray.InvalidDescriptorError("layout_tag_kind does not call the tag named")
    # Extents from 2^63 up do not fit the validator's argument.
    if all(extent is None or extent < 2**63 for extent in descriptor.shape):
        layout.validate_against_shape(descriptor.shape)
    scheme = descriptor.quantization  # The getter parses the payload.
    if scheme is not None and layout.name == "block_paged":
        layout.validate_quantization_compatibility(scheme)


def fields(d: Any) -> Reply:
    validate(d)
    # The flags and the member's role have no getter, so they are read from the package's encoding.
    encoded = d.encode()
    flags = int.from_bytes(encoded[10:14], "little")
    reply: Reply = {
        "version_major": d.version[0],
        "version_minor": d.version[1],
        "descriptor_length": d.encoded_len,
        "flags": flags,
        "type_tag": d.dtype.tag,
        "layout_tag": d.layout.tag,
        "rank": d.ndim,
        **_array("shape", (peer.DYNAMIC if extent is None else extent for extent in d.shape)),
        "byte_offset": d.byte_offset,
        **_layout(d.layout),
        "buffer_count": d.buffer_count,
    }
    for i, handle in enumerate(d.buffer_handles):
        reply |= prefixed(f"buffer[{i}].", _handle(handle))
    if d.quantization is not None:
        reply |= _quantization(d.quantization)
    if d.shard is not None:
        reply |= _array("parent_shape", d.shard.parent_shape)
        reply |= _array("shard_offset", d.shard.shard_offset)
    if d.statistics is not None:
        names = [name for group in peer.STATISTICS_BY_MASK_BIT for name in group]
        reply |= prefixed("stats.", _attributes(d.statistics, "computed_mask", *names))
    if d.extension_type is not None:
        names = ["packing_factor", *peer.EXTENSION_FLAGS, *peer.EXTENSION_INTEGERS]
        reply |= prefixed("ext_type.", _attributes(d.extension_type, *names))
    if flags & HAS_COMPOSITE_MEMBER:
        reply["member_role"] = encoded[-MEMBER_SECTION_BYTES]
    return reply


def prefixed(prefix: str, reply: Reply) -> Reply:
    return {prefix + name: value for name, value in reply.items()}


def _array(name: str, values: Iterable[int] | None) -> Reply:
    return {f"{name}[{i}]": value for i, value in enumerate(values or ())}


def _attributes(source: Any, *names: str) -> Reply:
    """Those of the attributes that the object has, and that are set."""
    values = {name: getattr(source, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _handle(handle: Any) -> Reply:
    return {
        **_attributes(handle, "byte_size", "alignment"),
        "device_tag": handle.device.tag,
        "sync_mode": peer.SYNC_MODES.index(handle.sync_mode),
        "memory_class": handle.device.memory_class_tag,
    }


def _layout(layout: Any) -> Reply:
    match layout.name:
        case "strided":
            return _array("strides", layout.strides)
        case "tiled":
            nested = layout.inner_tiled
            return {
                **_array("tile_shape", layout.tile_shape),
                "outer_layout": peer.TILE_ORDERS.index(layout.outer_layout),
                "inner_layout": peer.TILE_ORDERS.index(layout.inner_layout),
                **_array("outer_strides", layout.outer_strides),
                **_array("inner_strides", layout.inner_strides),
                **({} if nested is None else prefixed("inner.", _layout(nested))),
            }
        case "morton":
            return _array("morton_bits", layout.morton_bits)
        case "csf":
            return {"nnz": layout.nnz, **_array("mode_order", layout.mode_order)}
        case "block_paged":
            return {
                **_attributes(layout, "page_size", "num_pages", "paged_axis", "num_seqs"),
                "kv_role": peer.KV_ROLES.index(layout.kv_role),
                "layer_index": ABSENT if layout.layer_index is None else layout.layer_index,
                "block_table_index_type": peer.INDEX_TYPES.index(layout.block_table_index_type),
            }
        case "composite":
            return {
                "composition_rule": peer.RULES.index(layout.composition_rule),
                "combine_op": peer.COMBINE_OPS.index(layout.combine_op),
                "member_count": layout.member_count,
            }
    return _attributes(layout, "nnz", "is_sorted", "hilbert_order", "hilbert_rank")


def _quantization(scheme: Any) -> Reply:
    # The payload's header has no getters, so it is read from the package's encoding.
    payload = scheme.encode()
    reply: Reply = {
        "scheme_tag": payload[0],
        "scheme_version": payload[1],
        "quant.flags": int.from_bytes(payload[2:4], "little"),
        **_attributes(scheme, "scale", "zero_point", "axis", "block_size", "scale_buffer_index"),
    }
    if isinstance(scheme, hurray.PerChannelAffine | hurray.PerBlockAffine):
        index = scheme.zero_point_buffer_index
        reply["zero_point_buffer_index"] = ABSENT if index is None else index
        reply["scale_type_tag"] = getattr(scheme, "scale_type", hurray.float32).tag
    return reply
