"""The flags and small counts of a descriptor, each apart from its neighbours, read and written."""

import math
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ... import element_types as t, layouts
from ...asking import encoding_clauses
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor
from ...layouts import BlockPaged, Composite, Strided, Tiled
from ...request import reading, writing
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sections import ExtensionType, Shard, Statistics
from ...sizing import describe

_SHAPE = (7, 200)
_PLAIN = describe(t.FLOAT64, _SHAPE)
_HANDLE = replace(_PLAIN.buffers[0], alignment=4096)
_Named = Iterator[tuple[str, Descriptor]]


def add(g: Pack) -> None:
    for words, descriptors in (
        ("Each field of a private type has a value of its own.", _private_types()),
        ("Each statistic has a value of its own.", _statistics()),
        ("A layout's or a handle's field is at an edge of its range.", _layouts()),
        ("A scheme's field is at an edge of its range.", _schemes()),
    ):
        for name, d in descriptors:
            for request in (reading(d), writing(d)):
                g.accept(f"fields/{name}/{request.operation}", words, request, encoding_clauses(d))
    _tag_edges(g.under("ranges/fields/edges"))
    _declinable(g)


def _declinable(g: Pack) -> None:
    """A writer may decline these, since readers may. What it does write must be right."""
    tiles = Tiled((8, 64), Strided((1, 1)), Tiled((4, 16), inner=Tiled((2, 4), Strided((1, 2)))))
    for name, d, ruling in (
        ("dynamic", replace(_PLAIN, shape=(7, DYNAMIC)), "dynamic-dimensions"),
        ("three-levels", describe(t.INT8, _SHAPE, tiles), "tiled-addressing"),
    ):
        words = "A writer that takes this descriptor must keep each field."
        g.tolerated(f"fields/{name}/encode", words, writing(d), encoding_clauses(d), ruling)


def _tag_edges(g: Pack) -> None:
    """The tags beside a private range, with all that a private tag would need."""
    ruling = "handle-bytes"
    for device, own in product((0xF0, 0xFE), repeat=2):
        name = f"device-{device:02x}/class-{own:02x}"
        d = replace(_PLAIN, buffers=(replace(_HANDLE, device_tag=device, memory_class=own),))
        words = "A private memory class on a private device."
        twin = g.tolerated(name, words, d, "handle.class-private", ruling)
        if device == own:
            for value in (0x04, 0xEF, 0xFF):
                variant = twin.edit("buffer[0].memory_class", value)
                name = f"device-{device:02x}/class-{value:02x}"
                g.reject(name, None, variant, "handle.class-reserved", ruling)
    for value, clause in ((0xEF, "handle.device-class"), (0xFF, "handle.device-invalid")):
        variant = twin.edit("buffer[0].device_tag", value)
        g.reject(f"device-{value:02x}/class-fe", None, variant, clause, ruling)
    d = replace(describe(t.private_type(0xFE, 8), _SHAPE), extension_type=ExtensionType(8))
    twin = g.accept("type-fe", "The last private type.", d, "extension.encoding")
    for value, fault in (
        (0x00, "invalid"),
        (0x80, "unknown"),
        (0xEF, "unknown"),
        (0xFF, "invalid"),
    ):
        g.reject(f"type-{value:02x}", None, twin.edit("type_tag", value), f"type.{fault}-tag")


def _private_types() -> _Named:
    for name, tag, section in (
        ("1-bit", 0xF0, ExtensionType(1, 8)),
        ("2-bit", 0xFE, ExtensionType(2, 4, is_signed=1)),
        ("infinities", 0xF5, ExtensionType(16, 1, 1, 0, 1, 4, 11, 7, has_inf=1)),
        ("unsigned-float", 0xFA, ExtensionType(8, 1, 1, 0, 0, 5, 3, 15, has_nan=1)),
        ("wide-float", 0xFC, ExtensionType(336, 1, 1, 0, 1, 135, 200, 9, 1, 1)),
    ):
        d = describe(t.private_type(tag, section.bit_width), _SHAPE)
        yield f"private/{name}", replace(d, extension_type=section)


def _statistics() -> _Named:
    least, most = 5e-324, sys.float_info.max
    for name, section in (
        ("1-of-8", Statistics(0b010000, nm_n=1, nm_m=8)),
        ("130-of-200", Statistics(0b010000, nm_n=130, nm_m=200)),
        ("nan", Statistics(0b100000, has_nan=1)),
        ("infinity", Statistics(0b100000, has_inf=1)),
        ("range", Statistics(0b000100, value_min=-most, value_max=least, value_abs_max=most)),
        ("infinite", Statistics(0b000100, 0, 0, -math.inf, -0.0, math.inf)),
        ("moments", Statistics(0b001000, value_mean=-least, value_stddev=1e300)),
    ):
        yield f"statistics/{name}", replace(_PLAIN, statistics=section)


def _layouts() -> _Named:
    for tag in range(1, 9):
        handle = replace(_HANDLE, device_tag=tag)
        yield f"device-{tag}", replace(_PLAIN, buffers=(handle,))
    sparse = describe(t.INT8, _SHAPE, layouts.Csr(5))
    handles = (replace(each, alignment=4096, device_tag=2) for each in sparse.buffers)
    yield "device-of-each-buffer", replace(sparse, buffers=tuple(handles))
    yield "no-members", describe(t.INT8, _SHAPE, Composite(layouts.GROUP, 0))
    yield "replace", describe(t.INT8, _SHAPE, Composite(layouts.OVERLAY, 1, layouts.REPLACE))
    yield "no-sequences", describe(t.INT8, (0, 7, 200), BlockPaged(1, 0, 0, 2, 0, 1))
    yield "strides", describe(t.INT8, (1, 7, 1), Strided((-(2**63), 1, 2**63 - 1)))
    reversed_tiles = Tiled((7, 50), Strided((0, -1)))
    d = describe(t.INT8, _SHAPE, reversed_tiles, byte_offset=3 * 350)
    yield "reversed-tiles", d
    yield "morton-40", describe(t.INT8, (2**39 + 1,), layouts.Morton((40,)))
    yield "parent", replace(_PLAIN, shard=Shard((2**63 + 9, 2**64 - 2), (2**63 + 1, 2**64 - 202)))


def _schemes() -> _Named:
    for name, scale in (("least", 2.0**-149), ("largest", -(2 - 2.0**-23) * 2.0**127)):
        yield f"{name}-scale", describe(t.INT16, _SHAPE, None, PerTensor(scale, -300))
    late: list[Scheme] = [PerChannel(63, 2, 1), PerBlock(63, 32, 2, 1), Nf4(63, 32), Mxfp(63, 32)]
    for scheme in late:
        d = describe(scheme.storage_types[0], (*[1] * 63, 64), None, scheme)
        yield f"{scheme.name}-axis-63", d
