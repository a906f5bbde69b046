"""Each reserved bit and byte, and each bit of a tag, wrong alone: a mask may lack any of them."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t, kv, layouts
from ...authoring import Pack
from ...container import File
from ...descriptor import Descriptor
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sections import CORRECTION, ExtensionType, Shard, Statistics
from ...sizing import describe
from ...tensor import Tensor
from ...wire import Field, Scalar
from .common import TWIN, binding

# A field, the lowest of its bits that are flipped, and the clause that each flip breaks.
_Flips = list[tuple[str, int, str]]

_SHAPE = (5, 32)
_PLAIN = describe(t.UINT64, _SHAPE)
_FLAGS: _Flips = [("quant.flags", 1, "quant.reserved-flags")]


def add(g: Pack) -> None:
    g = g.under("ranges/bits")
    for name, (subject, flips) in _subjects().items():
        operation = "read_file" if isinstance(subject, File) else "decode"
        twin = binding(g, f"{name}/valid", TWIN, subject, operation)
        for field, lowest, clause in flips:
            for bit, value in _flipped(subject.wire()[field], lowest):
                variant = twin.edits({field: value}, seal=field != "index_crc32c")
                g.reject(
                    f"{name}/{field.rpartition('.')[2].strip('_')}-{bit}", None, variant, clause
                )


def _flipped(field: Field, lowest: int) -> Iterator[tuple[int, Scalar]]:
    """Every bit of an integer. Of bytes, one bit of each."""
    value, size = field.value, len(field.encode())
    if isinstance(value, int):
        yield from ((bit, value ^ 1 << bit) for bit in range(lowest, 8 * size))
        return
    number = int.from_bytes(field.encode(), "little")
    for bit in (8 * i + (7 - i) % 8 for i in range(size)):
        yield bit, (number ^ 1 << bit).to_bytes(size, "little")


def _quantized(scheme: Scheme) -> Descriptor:
    return describe(scheme.storage_types[0], _SHAPE, None, scheme)


def _subjects() -> dict[str, tuple[Descriptor | File, _Flips]]:
    private = describe(t.private_type(0xF2, 8), _SHAPE)
    one = Tensor(describe(t.UINT8, (2,)), (b"\x05\x06",), b"bits")
    return {
        "plain": (
            _PLAIN,
            [
                ("magic", 0, "header.magic"),
                ("version_major", 1, "header.major-version"),
                ("flags", 5, "flags.reserved"),
                ("type_tag", 3, "type.unknown-tag"),
                ("layout_tag", 4, "layout.unknown-tag"),
                ("buffer[0].sync_mode", 2, "handle.sync-mode"),
                ("buffer[0].memory_class", 2, "handle.class-reserved"),
                ("buffer[0]._reserved", 0, "handle.reserved"),
            ],
        ),
        "paged": (
            describe(t.INT8, (5, 1, 32), layouts.BlockPaged(8, 1, 1)),
            [("_reserved", 0, "paged.reserved"), ("paged_axis", 24, "paged.axis")],
        ),
        "head": (
            describe(t.INT8, _SHAPE, layouts.Composite(layouts.OVERLAY, 2, layouts.REPLACE)),
            [
                ("composition_rule", 2, "composite.rule"),
                ("combine_op", 0, "composite.combine-op"),
                ("_reserved", 0, "composite.reserved"),
            ],
        ),
        "member": (
            replace(_PLAIN, shard=Shard(_SHAPE, (0, 0)), member_role=CORRECTION),
            [("member_role", 1, "member.role"), ("member._reserved", 0, "member.reserved")],
        ),
        "statistics": (
            replace(_PLAIN, statistics=Statistics(0b1, 7)),
            [("stats.computed_mask", 6, "statistics.mask-reserved")],
        ),
        "private": (
            replace(private, extension_type=ExtensionType(8)),
            [("ext_type.packing_factor", 0, "extension.packing-factor")],
        ),
        "per-tensor": (
            _quantized(PerTensor(0.5, 1)),
            [
                *_FLAGS,
                ("scheme_tag", 3, "quant.unknown-scheme"),
                ("scheme_version", 1, "quant.scheme-version"),
                ("quant._reserved", 0, "per-tensor.reserved"),
            ],
        ),
        "per-channel": (
            _quantized(PerChannel(0, 1, 2)),
            [
                *_FLAGS,
                ("scale_type_tag", 0, "per-channel.scale-type"),
                ("quant._reserved", 0, "per-channel.reserved"),
            ],
        ),
        "per-block": (_quantized(PerBlock(1, 16)), _FLAGS),
        "nf4": (_quantized(Nf4(1, 16)), _FLAGS),
        "mxfp": (_quantized(Mxfp(1, 16)), _FLAGS),
        "file": (
            File((one,), (kv.Entry(b"flag", kv.BOOL, 1),)),
            [
                ("magic", 0, "file.magic"),
                ("container_version_major", 1, "file.major-version"),
                ("file_flags", 3, "file.flags-reserved"),
                ("kv[0].tag", 3, "kv.reserved-tag"),
                ("kv[0].value", 1, "kv.bool"),
                ("index_crc32c", 0, "file.crc"),
                ("trailer_magic", 0, "file.trailer-magic"),
            ],
        ),
    }
