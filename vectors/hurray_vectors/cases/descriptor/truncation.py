"""Descriptors that end at each field boundary: in the input, and by descriptor_length alone."""

from collections.abc import Iterator

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import HEADER_SIZE
from ...layouts import Strided, Tiled
from ...sizing import describe
from ...variants import Valid
from .examples import EXAMPLE
from .matrix import LAYOUTS, sample
from .quantization import SCHEMES, quantized
from .sections import having

_RULING = "version-and-length"
# These end in reserved bytes that no reader has to check, and so need not miss.
_UNCHECKED_ENDS = ("statistics", "extension", "per_block")


def groups() -> Iterator[Pack]:
    g = Pack("descriptor/truncated")
    _sweep(g, "core", EXAMPLE, list(EXAMPLE.descriptor.wire().spans()))
    tiles = g.accept(
        "tiled/whole",
        "A tiling with every kind of field, which the cases beside it cut short.",
        describe(t.INT8, (16,), Tiled((8,), Strided((1,)), Tiled((4,), inner=Strided((1,))))),
        "tiled.encoding",
    )
    for layout in LAYOUTS:
        valid = tiles if layout == "tiled" else sample(layout)
        if names := [field.name for field in valid.descriptor.layout.fields()]:
            _sweep(g, layout, valid, [*names, "buffer_count"])
    _sweep(g, "handles", sample("csr", t.INT8), ["buffer[1].byte_size", "buffer[2]._reserved"])
    sections = {name: quantized(name) for name in SCHEMES}
    sections |= {name: having(name) for name in ("shard", "statistics", "extension", "member")}
    for section, valid in sections.items():
        names = list(valid.descriptor.wire().spans())
        last_handle = f"buffer[{len(valid.descriptor.buffers) - 1}]._reserved"
        # The schemes share their first fields, so those are cut once.
        start = "quant.flags" if section in SCHEMES and section != "per_tensor" else last_handle
        _sweep(g, section, valid, names[names.index(start) + 1 :])
    yield g


def _sweep(g: Pack, part: str, valid: Valid, names: list[str]) -> None:
    """Cuts before each named field, and before the last byte of the last."""
    spans = valid.descriptor.wire().spans()
    cuts = {spans[names[-1]].stop - 1: f"inside {names[-1]}"}
    cuts |= {spans[name].start: f"before {name}" for name in names}
    for length, where in sorted(cuts.items()):
        unnoticed = part in _UNCHECKED_ENDS and length >= spans[names[-1]].start
        verb = g.refused if unnoticed else g.reject
        description = f"The input ends {where}."
        verb(f"{part}/input-{length}", description, valid.cut(length), "header.truncated", _RULING)
        if length >= HEADER_SIZE:
            verb(
                f"{part}/length-{length}",
                f"Every byte is there, but descriptor_length ends {where}.",
                valid.edit("descriptor_length", length),
                "header.length-bounds",
                _RULING,
            )
