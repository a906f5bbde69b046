"""The `encode` operation. Only a whole tensor can be built, so it gets buffers of zeros."""

from collections.abc import Mapping
from typing import Any

from . import words
from .package import CannotAsk, Reply, Request, hurray, offered

_LARGEST_BUFFER = 1 << 24
_COMPOSITE = 0x0B


def encode(request: Request) -> Reply:
    offered(hurray, "Descriptor")
    if int(request["layout_tag"]) == _COMPOSITE or "member_role" in request:
        raise CannotAsk("a head or a member is built only as part of a whole composite")
    if request["byte_offset"] != "0":
        raise CannotAsk("Tensor() takes no byte_offset")
    handles = [_section(request, f"buffer[{i}].") for i in range(int(request["buffer_count"]))]
    if not handles:
        raise CannotAsk("Tensor() cannot be called without a buffer")
    try:
        descriptor = _tensor(request, handles).descriptor
        chosen = [(h.alignment, words.SYNC_MODES[h.sync_mode]) for h in descriptor.buffer_handles]
    except (AttributeError, TypeError) as error:
        raise CannotAsk(f"the package builds its tensors in another way: {error}") from error
    if chosen != [tuple(_integers(handle, "alignment", "sync_mode")) for handle in handles]:
        raise CannotAsk("Tensor() chooses the alignment and the sync mode itself")
    return {"bytes": descriptor.encode()}


def _tensor(request: Request, handles: list[Request]) -> Any:
    sizes = [int(handle["byte_size"]) for handle in handles]
    if max(sizes) > _LARGEST_BUFFER:
        raise CannotAsk("Tensor() would need all of these bytes in memory")
    devices = {tuple(_integers(handle, "device_tag", "memory_class")) for handle in handles}
    if len(devices) > 1:
        raise CannotAsk("Tensor() puts all its buffers on one device")
    shape = [None if extent == words.DYNAMIC else extent for extent in _array(request, "shape")]
    if any((extent or 0) >= 2**63 for extent in shape):
        raise CannotAsk("Tensor() may hold an extent in a signed integer")
    device_tag, memory_class = devices.pop()
    shard = _array(request, "parent_shape"), _array(request, "shard_offset")
    return hurray.Tensor(
        bytes(sizes[0]),
        hurray.Dtype.from_tag(int(request["type_tag"])),
        shape,
        hurray.Device(device_tag, None, memory_class),
        aux_buffers=[bytes(size) for size in sizes[1:]],
        layout=_layout(request),
        quantization=_quantization(request),
        statistics=_statistics(_section(request, "stats.")),
        shard=hurray.Shard(*shard) if shard[0] else None,
        extension_type=_extension_type(_section(request, "ext_type.")),
    )


def _section(request: Request, prefix: str) -> Request:
    return {name[len(prefix) :]: text for name, text in request.items() if name.startswith(prefix)}


def _array(request: Request, name: str) -> list[int]:
    count = len(_section(request, f"{name}["))
    return [int(request[f"{name}[{i}]"]) for i in range(count)]


def _integers(request: Request, *names: str) -> list[int]:
    return [int(request[name]) for name in names]


def _word(request: Request, name: str, numbers: Mapping[str, int]) -> str:
    for word, number in numbers.items():
        if number == int(request[name]):
            return word
    raise CannotAsk(f"the API has no word for this {name}")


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
                _word(request, "kv_role", words.KV_ROLES),
                None if layer == words.ABSENT else layer,
                _word(request, "block_table_index_type", words.INDEX_TYPES),
            )
        case 0x40:
            return hurray.HilbertLayout(*_integers(request, "hilbert_order", "hilbert_rank"))
    data = bytes.fromhex(request["extension_data"])
    return hurray.PrivateExtensionLayout(tag, int(request["extension_layout_id"]), data)


def _tiled(request: Request) -> Any:
    nested = _section(request, "inner.")
    return hurray.TiledLayout(
        _array(request, "tile_shape"),
        _word(request, "outer_layout", words.TILE_ORDERS),
        _word(request, "inner_layout", words.TILE_ORDERS),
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
    for bit, names in enumerate(words.STATISTICS_BY_MASK_BIT):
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
        **{name: int(section[name]) for name in words.EXTENSION_INTEGERS},
        **{name: section[name] != "0" for name in words.EXTENSION_FLAGS},
    )
