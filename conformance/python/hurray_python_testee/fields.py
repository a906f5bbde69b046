"""A descriptor as the fields of docs/operations.md."""

from collections.abc import Callable, Iterable
from typing import Any

from . import words
from .package import Reply, Request, hurray, offered, type_names

_HAS_COMPOSITE_MEMBER = 1 << 4
_MEMBER_SECTION_BYTES = 16


def decode(request: Request) -> Reply:
    hidden: set[str] = set()
    reply = fields(offered(hurray, "Descriptor").decode(bytes.fromhex(request["bytes"])), hidden)
    return reply | {"hidden": sorted(hidden)}


def validate(d: Any) -> None:
    """Calls each check of a descriptor that the package offers (ruling python-drift)."""
    layout, scheme = d.layout, d.quantization  # The second getter may parse the payload.
    if hasattr(hurray, "layout_tag_kind") and hurray.layout_tag_kind(layout.tag) != "named":
        raise ValueError("layout_tag_kind does not call the tag named")
    # A binding may hold an extent in a signed integer, and then cannot be asked about larger ones.
    if hasattr(layout, "validate_against_shape") and all((n or 0) < 2**63 for n in d.shape):
        layout.validate_against_shape(d.shape)
    if scheme is not None and hasattr(layout, "validate_quantization_compatibility"):
        layout.validate_quantization_compatibility(scheme)


def fields(d: Any, hidden: set[str]) -> Reply:
    """Of a `Descriptor` or a `Tensor`. Patterns for those that it cannot show go into `hidden`."""
    validate(d)
    reply: Reply = {
        "type_tag": _type_tag(d.dtype),
        "layout_tag": d.layout.tag,
        "rank": d.ndim,
        **_array("shape", (words.DYNAMIC if extent is None else extent for extent in d.shape)),
        "buffer_count": d.buffer_count,
    }
    for part, names in _BEYOND_THE_TEXT.items():
        try:
            reply |= part(d)
        except AttributeError:
            hidden.update(f"*{name}" for name in names.split())
    return reply


def prefixed(prefix: str, reply: Reply) -> Reply:
    return {prefix + name: value for name, value in reply.items()}


def _array(name: str, values: Iterable[int] | None) -> Reply:
    return {f"{name}[{i}]": value for i, value in enumerate(values or ())}


def _attributes(source: Any, *names: str) -> Reply:
    """Those of the attributes that are set."""
    values = {name: getattr(source, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _type_tag(dtype: Any) -> int:
    return int(getattr(dtype, "tag", None) or words.TYPE_TAGS[type_names(dtype)[0]])


def _header(d: Any) -> Reply:
    # The flags and the member's role have no getter, so they are read from the package's encoding.
    encoded = d.encode()
    flags = int.from_bytes(encoded[10:14], "little")
    reply: Reply = {
        "version_major": d.version[0],
        "version_minor": d.version[1],
        "descriptor_length": d.encoded_len,
        "flags": flags,
        "byte_offset": d.byte_offset,
    }
    if flags & _HAS_COMPOSITE_MEMBER:
        reply["member_role"] = encoded[-_MEMBER_SECTION_BYTES]
    return reply


def _handles(d: Any) -> Reply:
    reply: Reply = {}
    for i, handle in enumerate(d.buffer_handles):
        own = {
            **_attributes(handle, "byte_size", "alignment"),
            "device_tag": handle.device.tag,
            "sync_mode": words.SYNC_MODES[handle.sync_mode],
            "memory_class": handle.device.memory_class_tag,
        }
        reply |= prefixed(f"buffer[{i}].", own)
    return reply


def _layout(d: Any) -> Reply:
    layout = d.layout
    match layout.name:
        case "strided":
            return _array("strides", layout.strides)
        case "tiled":
            return _tiled(layout)
        case "morton":
            return _array("morton_bits", layout.morton_bits)
        case "hilbert":
            return _attributes(layout, "hilbert_order", "hilbert_rank")
        case "coo":
            return _attributes(layout, "nnz", "is_sorted")
        case "csr" | "csc":
            return {"nnz": layout.nnz}
        case "csf":
            return {"nnz": layout.nnz, **_array("mode_order", layout.mode_order)}
        case "block_paged":
            return {
                **_attributes(layout, "page_size", "num_pages", "paged_axis", "num_seqs"),
                "kv_role": words.KV_ROLES[layout.kv_role],
                "layer_index": words.ABSENT if layout.layer_index is None else layout.layer_index,
                "block_table_index_type": words.INDEX_TYPES[layout.block_table_index_type],
            }
        case "composite":
            return {
                "composition_rule": words.RULES[layout.composition_rule],
                "combine_op": words.COMBINE_OPS[layout.combine_op],
                "member_count": layout.member_count,
            }
    return {}


def _tiled(layout: Any) -> Reply:
    nested = layout.inner_layout == "tiled"
    return {
        **_array("tile_shape", layout.tile_shape),
        "outer_layout": words.TILE_ORDERS[layout.outer_layout],
        "inner_layout": words.TILE_ORDERS[layout.inner_layout],
        **_array("outer_strides", layout.outer_strides),
        **_array("inner_strides", layout.inner_strides),
        **(prefixed("inner.", _tiled(layout.inner_tiled)) if nested else {}),
    }


def _quantization(d: Any) -> Reply:
    if (scheme := d.quantization) is None:
        return {}
    # The payload's header has no getters, so it is read from the package's encoding.
    payload = scheme.encode()
    tag = payload[0]
    reply: Reply = {
        "scheme_tag": tag,
        "scheme_version": payload[1],
        "quant.flags": int.from_bytes(payload[2:4], "little"),
    }
    if tag == 1:
        return reply | _attributes(scheme, "scale", "zero_point")
    reply |= _attributes(scheme, "axis", "scale_buffer_index")
    if tag != 2:
        reply["block_size"] = scheme.block_size
    if tag in (2, 3):
        index = scheme.zero_point_buffer_index
        reply["zero_point_buffer_index"] = words.ABSENT if index is None else index
        reply["scale_type_tag"] = _type_tag(getattr(scheme, "scale_type", hurray.dtype.float32))
    return reply


def _shard(d: Any) -> Reply:
    if (shard := d.shard) is None:
        return {}
    return _array("parent_shape", shard.parent_shape) | _array("shard_offset", shard.shard_offset)


def _statistics(d: Any) -> Reply:
    if d.statistics is None:
        return {}
    names = [name for group in words.STATISTICS_BY_MASK_BIT for name in group]
    return prefixed("stats.", _attributes(d.statistics, "computed_mask", *names))


def _extension_type(d: Any) -> Reply:
    if d.extension_type is None:
        return {}
    names = ["packing_factor", *words.EXTENSION_FLAGS, *words.EXTENSION_INTEGERS]
    return prefixed("ext_type.", _attributes(d.extension_type, *names))


# Each part needs attributes that python-bindings.md does not name, and gives the fields whose
# names end like these.
_BEYOND_THE_TEXT: dict[Callable[[Any], Reply], str] = {
    _header: "version_m* descriptor_length flags byte_offset member_role",
    _handles: "buffer[*",
    _layout: "strides[* tile_shape[* outer_layout inner_layout morton_bits[* hilbert_* nnz "
    "is_sorted mode_order[* page* num_seqs kv_role layer_index block_table_index_type "
    "composition_rule combine_op member_count",
    _quantization: "scheme_* quant.flags scale* zero_point* axis block_size",
    _shard: "parent_shape[* shard_offset[*",
    _statistics: "stats.*",
    _extension_type: "ext_type.*",
}
