"""Faults in a descriptor that lie in a field's high bits, on a late axis or in a late handle."""

from dataclasses import replace

from ... import element_types as t, layouts
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor
from ...layouts import BlockPaged, Strided
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sections import ExtensionType, Shard
from ...sizing import describe
from ...tensor import Tensor
from ...variants import Valid
from .common import LATE_RANK, NARROW, TWIN, binding, wrapped

# A rank, and an axis of it.
_LATE = ((LATE_RANK, 4), (LATE_RANK, LATE_RANK - 1), (64, 32), (64, 63))


def add(g: Pack) -> None:
    g = g.under("ranges/fault")
    _high_bits(g)
    _low_bits(g)
    _wide_limits(g)
    for rank, axis in _LATE:
        _late_axis(g.under(f"{g.name}/rank-{rank}-axis-{axis}"), rank, axis)
    _late_handles(g)


def _twin(g: Pack, name: str, d: Descriptor) -> Valid:
    return binding(g, f"{name}/valid", TWIN, d, "decode")


def _shape(rank: int, axis: int, extent: int) -> tuple[int, ...]:
    return tuple(extent if k == axis else 1 for k in range(rank))


def _sharded(rank: int, axis: int, offset: int) -> Descriptor:
    """It ends where its parent does. It is broadcast, so its buffer suits any shape."""
    d = describe(t.INT8, _shape(rank, axis, 3), Strided((0,) * rank))
    start = tuple(offset * (k == axis) for k in range(rank))
    return replace(d, shard=Shard(_shape(rank, axis, offset + 3), start))


def _high_bits(g: Pack) -> None:
    private = replace(describe(t.private_type(0xF0, 4), (0, 7)), extension_type=ExtensionType(4, 2))
    indices = ("scale_buffer_index", "zero_point_buffer_index")
    subjects: dict[str, tuple[Descriptor, dict[str, str]]] = {
        "row-major": (
            describe(t.UINT8, (7, 3), byte_offset=5),
            {
                "byte_offset": "offset.within-buffer",
                "buffer[0].alignment": "handle.alignment-power-of-two",
            },
        ),
        "shard": (
            _sharded(2, 1, 4),
            dict.fromkeys(("shard_offset[1]", "shape[1]"), "shard.bounds"),
        ),
        "hilbert": (
            describe(t.UINT16, (32, 32, 32), layouts.Hilbert(5, 3)),
            {"hilbert_rank": "hilbert.rank-match"}
            | dict.fromkeys(("hilbert_order", "shape[2]"), "hilbert.extent"),
        ),
        "csf": (
            describe(t.UINT16, (2, 3, 4), layouts.Csf(5, (1, 2, 0))),
            {"mode_order[2]": "csf.mode-order"},
        ),
        "paged": (describe(t.UINT16, (7, 2, 3), BlockPaged(4, 3, 1)), {"paged_axis": "paged.axis"}),
        "slots": (
            describe(t.INT8, (7, 2, 3), BlockPaged(4, 3, 1), PerBlock(0, 4, 3)),
            {"page_size": "paged.block-size"},
        ),
        "private": (private, {"ext_type.bit_width": "extension.packing-factor"}),
        "per-tensor": (
            describe(t.UINT8, (7, 3), None, PerTensor(0.5, 9)),
            {"zero_point": "per-tensor.zero-point"},
        ),
        "per-channel": (
            describe(t.UINT8, (7, 3), None, PerChannel(1, 1, 2)),
            {"axis": "per-channel.axis"} | dict.fromkeys(indices, "per-channel.buffer-index"),
        ),
        "per-block": (
            describe(t.UINT8, (7, 8), None, PerBlock(1, 4, 1, 2)),
            dict.fromkeys(indices, "per-block.buffer-index"),
        ),
        "mxfp": (describe(t.INT8, (7, 32), None, Mxfp(1, 16)), {"block_size": "mxfp.block-size"}),
    }
    for name, (d, fields) in subjects.items():
        twin = _twin(g, f"high-bits/{name}", d)
        for field, clause in fields.items():
            label = field.rpartition(".")[2].partition("[")[0]
            for width, variant in wrapped(twin, field):
                g.reject(f"high-bits/{name}/{label}-{width}", None, variant, clause, hint=NARROW)


def _low_bits(g: Pack) -> None:
    """Each is off by one, which a float or a double of that size cannot tell."""
    for width in (24, 53):
        big = 2**width
        for name, d, field, clause in (
            ("offset", describe(t.UINT8, (big,)), "byte_offset", "offset.within-buffer"),
            ("shard", _sharded(2, 1, 4 * big), "shard_offset[1]", "shard.bounds"),
            (
                "mxfp",
                describe(t.INT8, (big,), None, Mxfp(0, 32)),
                "shape[0]",
                "mxfp.block-multiple",
            ),
        ):
            twin = _twin(g, f"low-bit/{name}-{width}", d)
            variant = twin.edit(field, (d.wire().integer(field) or big) + 1)
            g.reject(f"low-bit/{name}-{width}/one-more", None, variant, clause, hint=NARROW)


def _wide_limits(g: Pack) -> None:
    """A check that compares too few bits of a large value takes it for a small one, or for 0."""
    for width in (8, 16, 31, 32):
        big = 2**width
        twin = _twin(g, f"wide-limit/size-2-{width}", describe(t.UINT16, (big // 2,)))
        variant, clause = twin.edit("buffer[0].alignment", 32), "handle.alignment-minimum"
        g.reject(f"wide-limit/size-2-{width}/alignment", None, variant, clause, hint=NARROW)
        for scheme in (PerBlock(0, 16), Nf4(0, 16)):
            name, kind = f"wide-limit/{scheme.name}-2-{width}", scheme.name.replace("_", "-")
            # The partial block is allocated in full (ruling partial-block).
            whole = describe(scheme.storage_types[0], (big + 16,), None, scheme)
            twin = _twin(g, name, replace(whole, shape=(big + 2,)))
            if width < 31:
                for label, size in (("twice", 2 * big), ("2-31", 2**31)):
                    variant = twin.edit("block_size", size)
                    g.reject(f"{name}/{label}", None, variant, f"{kind}.block-extent", hint=NARROW)
        if width < 32:
            head = layouts.Composite(layouts.OVERLAY, big, layouts.ADD)
            _twin(g, f"wide-limit/overlay-2-{width}", describe(t.INT8, (3,), head))


def _late_axis(g: Pack, rank: int, axis: int) -> None:
    extent = f"shape[{axis}]"
    twin = _twin(g, "shard", _sharded(rank, axis, 2))
    g.reject("shard/past-end", None, twin.edit(f"shard_offset[{axis}]", 3), "shard.bounds")
    g.reject("shard/wraps", None, twin.edit(f"shard_offset[{axis}]", 2**64 - 2), "shard.bounds")

    modes = tuple(range(rank))
    twin = _twin(g, "csf", describe(t.INT8, _shape(rank, axis, 3), layouts.Csf(2, modes)))
    for name, mode in (("first-again", 0), ("repeated", axis - 1), ("at-rank", rank)):
        g.reject(f"csf/{name}", None, twin.edit(f"mode_order[{axis}]", mode), "csf.mode-order")

    schemes: list[Scheme] = [PerChannel(axis), PerBlock(axis, 16), Nf4(axis, 16), Mxfp(axis, 16)]
    for scheme in schemes:
        name = scheme.name.replace("_", "-")
        d = describe(scheme.storage_types[0], _shape(rank, axis, 32), None, scheme)
        twin = _twin(g, name, d)
        g.reject(f"{name}/dynamic", None, twin.edit(extent, DYNAMIC), "quant.dynamic-axis")
        if not isinstance(scheme, PerChannel):
            clause = "mxfp.block-multiple" if name == "mxfp" else f"{name}.block-extent"
            g.reject(f"{name}/short-axis", None, twin.edit(extent, 8), clause)

    if rank == LATE_RANK:
        order = axis // 4
        twin = _twin(
            g, "hilbert", describe(t.INT8, (2**order,) * rank, layouts.Hilbert(order, rank))
        )
        g.reject("hilbert/extent", None, twin.edit(extent, 1), "hilbert.extent")
    empty = describe(t.INT16, tuple(0 if k == axis else 2 - (k > 8) for k in range(rank)))
    for operation in ("decode", "encode", "sizes", "elements"):
        subject = Tensor(empty, (b"",))
        binding(g, f"empty/{operation}", "The one extent of 0 is a late one.", subject, operation)
    dynamic = replace(describe(t.INT16, (1,) * rank), shape=_shape(rank, axis, DYNAMIC))
    binding(g, "dynamic", "The one dynamic extent is a late one.", dynamic, "decode")


def _late_handles(g: Pack) -> None:
    twin = _twin(g, "handle", describe(t.INT8, (1,) * 64, layouts.Csf(1, tuple(range(64)))))
    for i in (9, 128):
        handle = f"buffer[{i}]"
        for name, variant, clause in (
            ("reserved", twin.dirty(f"{handle}._reserved"), "handle.reserved"),
            ("alignment-32", twin.edit(f"{handle}.alignment", 32), "handle.alignment-minimum"),
            ("alignment-96", twin.edit(f"{handle}.alignment", 96), "handle.alignment-power-of-two"),
            ("device", twin.edit(f"{handle}.device_tag", 1), "handle.colocation"),
            ("class", twin.edit(f"{handle}.memory_class", 1), "handle.colocation"),
        ):
            g.reject(f"handle/{i}-{name}", None, variant, clause)
