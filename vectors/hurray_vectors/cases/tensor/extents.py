"""Dense buffers that are too short or too long, and shapes that give no size."""

from collections.abc import Iterator

from ... import element_types as t
from ...case import Case
from ...descriptor import DYNAMIC
from ...layouts import ColumnMajor, Hilbert, Morton, Strided, Tiled
from ...numeric import Array, dense
from ...numeric.question import elements, values
from ...tensor import Tensor
from .samples import changed, laid_out, resized

SHORT = "view.buffer-extent"
EXTENT = ("buffer-extent",)


def cases() -> Iterator[Case]:
    yield from _last_byte()
    yield from _other_ends()
    yield from _spare_room()
    yield from _morton_extents()
    yield from _no_size()


def _exact(name: str, tensor: Tensor) -> Case:
    description = "The buffer ends with the last element's last byte."
    return elements(tensor).accept(f"extent/{name}/exact", description, SHORT, rulings=EXTENT)


def _last_byte() -> Iterator[Case]:
    for name, tensor in {
        "row-major": laid_out(t.FLOAT32, (2, 5)),
        "scalar": laid_out(t.INT64, ()),
        "bool": laid_out(t.BOOL, (3, 3)),
        "int2": laid_out(t.INT2, (5,)),
        "int4": laid_out(t.INT4, (3, 3)),
        "float6": laid_out(t.FLOAT6_E2M3, (7,)),
        "complex64": laid_out(t.COMPLEX64, (3,)),
        "byte-offset": laid_out(t.INT16, (2, 5), lead=6),
        "column-major": laid_out(t.INT16, (2, 5), ColumnMajor()),
        "strided": laid_out(t.INT16, (2, 3), Strided((9, 2))),
        "strided-negative": laid_out(t.INT16, (3, 4), Strided((-4, 1))),
        "tiled": laid_out(t.INT16, (4, 6), Tiled((2, 3))),
        "tiled-nested": laid_out(t.INT16, (4, 6), Tiled((4, 2), inner=Tiled((2, 1)))),
        "morton": laid_out(t.INT16, (4, 2), Morton((2, 1))),
        "hilbert": laid_out(t.INT16, (4, 4), Hilbert(2, 2)),
    }.items():
        twin = _exact(name, tensor)
        yield twin
        yield elements(resized(tensor, 0, -1)).reject(
            f"extent/{name}/one-byte-short",
            "An element is partly or wholly missing from the buffer.",
            SHORT,
            twin,
            "buffer 0 loses its last byte",
            rulings=EXTENT,
            hint="Compare byte_size with the addressed range, byte_offset included, rounding up.",
        )


def _other_ends() -> Iterator[Case]:
    tensor = laid_out(t.FLOAT32, (3, 2))
    twin = values(tensor).accept("extent/values/exact", "The buffer holds every value.", SHORT)
    yield twin
    for name, edited, edit in [
        ("one-element-short", resized(tensor, 0, -4), "buffer 0 loses its last element"),
        ("no-bytes", resized(tensor, 0, -24), "buffer 0 is empty"),
        ("offset-at-end", changed(tensor, byte_offset=24), "byte_offset = byte_size"),
    ]:
        description = "Values are missing from the buffer."
        yield values(edited).reject(
            f"extent/values/{name}", description, SHORT, twin, edit, rulings=EXTENT
        )
    for each, step in ((t.INT16, 2), (t.INT4, 1)):
        tensor = laid_out(each, (4,), Strided((-1,)))
        twin = elements(tensor).accept(
            f"extent/reversed-{each.name}/exact",
            "The last element lies in the buffer's first byte.",
            SHORT,
            rulings=("strided-extent",),
        )
        yield twin
        yield elements(changed(tensor, byte_offset=tensor.descriptor.byte_offset - step)).reject(
            f"extent/reversed-{each.name}/before-start",
            "The last element lies before the buffer, though the buffer is as long as the span.",
            SHORT,
            twin,
            f"byte_offset is {step} less",
            rulings=("buffer-extent", "strided-extent"),
            hint="Check the lowest address too, and round a negative offset down.",
        )


def _spare_room() -> Iterator[Case]:
    for name, tensor in {
        "row-major": laid_out(t.FLOAT32, (3, 4)),
        "tiled": laid_out(t.FLOAT32, (3, 4), Tiled((2, 3))),
        "hilbert": laid_out(t.FLOAT32, (2, 2), Hilbert(1, 2)),
    }.items():
        roomy = elements(resized(tensor, 0, 144))
        yield (roomy.tolerate if name == "hilbert" else roomy.accept)(
            f"extent/{name}/oversized",
            "The buffer has 144 bytes more than it needs.",
            "hilbert.size" if name == "hilbert" else SHORT,
            rulings=EXTENT,
            hint="Sizes are minima; the shape decides the element count.",
        )
    tensor = laid_out(t.INT16, (2, 3))
    yield elements(Tensor.holding(tensor.descriptor, *tensor.data, b"spare")).tolerate(
        "extent/row-major/surplus-buffer",
        "A second buffer that nothing refers to.",
        "buffers.surplus",
        rulings=("buffer-count",),
    )
    tensor = laid_out(t.INT16, (3, 5), Tiled((2, 3)))
    twin = elements(tensor).accept(
        "extent/tiled/whole-edge-tiles", "Edge tiles are stored in full.", "tiled.size"
    )
    yield twin
    yield elements(resized(tensor, 0, -2)).refuse(
        "extent/tiled/padding-missing",
        "Every element is there, but the last tile's padding is cut.",
        SHORT,
        twin,
        "buffer 0 loses its last two bytes",
        rulings=EXTENT,
        ungraded=(),
    )
    yield elements(resized(laid_out(t.INT16, (3, 3), Morton((2, 2))), 0, -6)).tolerate(
        "extent/morton/padding-missing",
        "The buffer ends after the highest code that the shape uses.",
        "morton.size",
        rulings=("morton-bits",),
    )
    tensor = laid_out(t.UINT8, (2, 8), Morton((1, 3)))
    twin = elements(tensor).tolerate(
        "extent/morton/holes-stored",
        "Bits [1, 3] with the 44 elements that the literal formula reaches.",
        "morton.writable",
        rulings=("morton-bits",),
        ungraded=None,
    )
    yield twin
    yield elements(resized(tensor, 0, 16 - 44)).refuse(
        "extent/morton/holes-missing",
        "Bits [1, 3] with the 16 elements that the size formula gives.",
        SHORT,
        twin,
        "buffer 0 is cut to 16 bytes",
        rulings=("morton-bits",),
    )


def _morton_extents() -> Iterator[Case]:
    rulings = ("morton-bits",)
    yield elements(laid_out(t.INT16, (3, 1), Morton((2, 1)))).accept(
        "extent/morton/unit-extent", "A dimension of extent 1 still takes its bit."
    )
    yield elements(laid_out(t.INT16, (3, 0), Morton((2, 1)))).tolerate(
        "extent/morton/empty", "An empty tensor has no bytes.", "shape.empty", rulings=rulings
    )
    roomy = resized(laid_out(t.INT16, (4, 4), Morton((2, 2))), 0, 96)
    twin = elements(roomy).accept("extent/morton/full", "Each extent is all that its bits allow.")
    yield twin
    for axis, shape in enumerate(((5, 4), (4, 5))):
        yield elements(changed(roomy, shape=shape)).refuse(
            f"extent/morton/too-few-bits-{axis}",
            "An index needs a bit that its dimension does not have.",
            "morton.extent",
            twin,
            f"shape[{axis}] = 5",
            rulings=rulings,
        )


def _no_size() -> Iterator[Case]:
    rows = laid_out(t.UINT8, (2, 4))
    repeated = dense.build(Array.of(t.UINT8, (5, 2), [7, 9] * 5), Strided((0, 1)))
    rows_twin = elements(rows).accept(
        "extent/static/row-major", "Small static extents.", "shape.element-count"
    )
    repeated_twin = elements(repeated).accept(
        "extent/static/broadcast", "One row, five times.", "shape.element-count"
    )
    yield from (rows_twin, repeated_twin)
    yield elements(changed(rows, shape=(DYNAMIC, 4))).refuse(
        "extent/dynamic/row-major",
        "A dynamic extent, which a reader could only guess from the buffer's size.",
        "shape.dynamic-unresolved",
        rows_twin,
        "shape[0] = 2^64-1",
        rulings=("dynamic-dimensions",),
    )
    yield elements(changed(repeated, shape=(DYNAMIC, 2))).reject(
        "extent/dynamic/broadcast",
        "A dynamic extent that nothing, not even the buffer's size, resolves.",
        "shape.dynamic-unresolved",
        repeated_twin,
        "shape[0] = 2^64-1",
        rulings=("dynamic-dimensions",),
        hint="2^64-1 is a marker, not an extent.",
    )
    for name, tensor, twin, edit in [
        ("count", changed(rows, shape=(2**62 + 2, 4)), rows_twin, "shape[0] = 2^62 + 2"),
        (
            "stride",
            changed(repeated, layout=Strided((2**62, 1))),
            repeated_twin,
            "strides[0] = 2^62",
        ),
        (
            "negative-stride",
            changed(repeated, layout=Strided((-(2**63), 1))),
            repeated_twin,
            "strides[0] = -2^63",
        ),
    ]:
        yield elements(tensor).refuse(
            f"extent/overflow/{name}",
            "The size wraps in 64 bits to exactly that of the buffer.",
            "shape.size-overflow",
            twin,
            edit,
            rulings=("size-overflow",),
        )
