"""The `encode` operation. Only a whole tensor can be built, so it gets buffers of zeros."""

from typing import Any

from . import peer
from .peer import ABSENT, Reply, Request, UnsupportedError, hurray

LARGEST_BUFFER = 1 << 24
COMPOSITE = 0x0B


def encode(request: Request) -> Reply:
    if int(request["layout_tag"]) == COMPOSITE or "member_role" in request:
        raise UnsupportedError("a head or a member is built only as part of a whole composite")
    if request["byte_offset"] != "0":
        raise UnsupportedError("Tensor() takes no byte_offset")
    if request["buffer_count"] == "0":
        raise UnsupportedError("Tensor() cannot be called without a buffer")
    handles = [_section(request, f"buffer[{i}].") for i in range(int(request["buffer_count"]))]
    buffers = [_buffer(handle) for handle in handles]
    shard = _array(request, "parent_shape"), _array(request, "shard_offset")
    shape = [None if extent == peer.DYNAMIC else extent for extent in _array(request, "shape")]
    if any(extent is not None and extent >= 2**63 for extent in shape):
        raise UnsupportedError("Tensor() takes extents below 2^63")
    tensor = hurray.Tensor(
        buffers[0],
        hurray.Dtype.from_tag(int(request["type_tag"])),
        shape,
        hurray.Device(int(handles[0]["device_tag"]), None, int(handles[0]["memory_class"])),
        aux_buffers=buffers[1:],
        layout=_layout(request),
        quantization=_quantization(request),
        statistics=_statistics(_section(request, "stats.")),
        shard=hurray.Shard(*shard) if shard[0] else None,
        extension_type=_extension_type(_section(request, "ext_type.")),
    )
    return {"bytes": tensor.descriptor.encode()}


def _section(request: Request, prefix: str) -> Request:
    return {name[len(prefix) :]: text for name, text in request.items() if name.startswith(prefix)}


def _array(request: Request, name: str) -> list[int]:
    count = len(_section(request, f"{name}["))
    return [int(request[f"{name}[{i}]"]) for i in range(count)]


def _integers(request: Request, *names: str) -> list[int]:
    return [int(request[name]) for name in names]


def _buffer(handle: Request) -> bytes:
    size, alignment, sync_mode = _integers(handle, "byte_size", "alignment", "sync_mode")
    if alignment != (hurray.MIN_BUFFER_ALIGNMENT if size else 1) or sync_mode != 0:
        raise UnsupportedError("Tensor() chooses the alignment and the sync mode itself")
    if size > LARGEST_BUFFER:
        raise UnsupportedError("Tensor() would need all of these bytes in memory")
    return bytes(size)


def _layout(request: Request) -> Any:
    match tag := int(request["layout_tag"]):
        case 0x01:
            return hurray.RowMajorLayout()
        case 0x02:
            return hurray.ColMajorLayout()
        case 0x03:
            return hurray.StridedLayout(_array(request, "strides"))
        case 0x04:
            return _tiled(request)
        case 0x05:
            return hurray.MortonLayout(_array(request, "morton_bits"))
        case 0x06:
            return hurray.CooLayout(int(request["nnz"]), request["is_sorted"] != "0")
        case 0x07:
            return hurray.CsrLayout(int(request["nnz"]))
        case 0x08:
            return hurray.CscLayout(int(request["nnz"]))
        case 0x09:
            return hurray.CsfLayout(int(request["nnz"]), _array(request, "mode_order"))
        case 0x0A:
            layer = int(request["layer_index"])
            return hurray.BlockPagedLayout(
                *_integers(request, "page_size", "num_pages", "paged_axis", "num_seqs"),
                peer.KV_ROLES[int(request["kv_role"])],
                None if layer == ABSENT else layer,
                peer.INDEX_TYPES[int(request["block_table_index_type"])],
            )
        case 0x40:
            return hurray.HilbertLayout(*_integers(request, "hilbert_order", "hilbert_rank"))
    data = bytes.fromhex(request["extension_data"])
    return hurray.PrivateExtensionLayout(tag, int(request["extension_layout_id"]), data)


def _tiled(request: Request) -> Any:
    nested = _section(request, "inner.")
    return hurray.TiledLayout(
        _array(request, "tile_shape"),
        peer.TILE_ORDERS[int(request["outer_layout"])],
        peer.TILE_ORDERS[int(request["inner_layout"])],
        _array(request, "outer_strides") or None,
        _array(request, "inner_strides") or None,
        _tiled(nested) if nested else None,
    )


def _quantization(request: Request) -> Any:
    if "scheme_tag" not in request:
        return None
    tag = int(request["scheme_tag"])
    if tag == 1:
        return hurray.PerTensorAffine(float(request["scale"]), int(request["zero_point"]))
    names = [name for name in ("axis", "block_size", "scale_buffer_index") if name in request]
    arguments: list[Any] = _integers(request, *names)
    if tag in (4, 5):
        return (hurray.NF4 if tag == 4 else hurray.MXFP)(*arguments)
    symmetric = request["quant.flags"] != "0"
    if not symmetric:
        arguments.append(int(request["zero_point_buffer_index"]))
    if tag == 3:
        arguments.append(hurray.Dtype.from_tag(int(request["scale_type_tag"])))
    scheme = hurray.PerChannelAffine if tag == 2 else hurray.PerBlockAffine
    return (scheme.symmetric if symmetric else scheme.asymmetric)(*arguments)


def _statistics(section: Request) -> Any:
    if not section:
        return None
    values: Reply = {}
    for bit, names in enumerate(peer.STATISTICS_BY_MASK_BIT):
        for name in names if int(section["computed_mask"]) >> bit & 1 else ():
            if name.startswith("has_"):
                values[name] = section[name] != "0"
            else:
                values[name] = (int if name in ("nnz", "nm_n", "nm_m") else float)(section[name])
    return hurray.Statistics(**values)


def _extension_type(section: Request) -> Any:
    if not section:
        return None
    return hurray.ExtensionType(
        **{name: int(section[name]) for name in peer.EXTENSION_INTEGERS},
        **{name: section[name] != "0" for name in peer.EXTENSION_FLAGS},
    )
