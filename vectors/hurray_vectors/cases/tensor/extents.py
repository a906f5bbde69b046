"""Dense buffers that are too short or too long, and shapes that give no size."""

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...layouts import ColumnMajor, Hilbert, Morton, Strided, Tiled
from ...numeric import Array, dense
from ...numeric.question import elements, values
from ...tensor import Tensor
from ...variants import Valid
from .samples import changed, laid_out, resized

SHORT = "view.buffer-extent"
EXTENT = "buffer-extent"


def add(g: Pack) -> None:
    _last_byte(g)
    _other_ends(g)
    _spare_room(g)
    _morton_extents(g)
    _no_size(g)


def _exact(g: Pack, name: str, tensor: Tensor) -> Valid:
    description = "The buffer ends with the last element's last byte."
    return g.accept(f"extent/{name}/exact", description, elements(tensor), SHORT, EXTENT)


def _last_byte(g: Pack) -> None:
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
        twin = _exact(g, name, tensor)
        g.reject(
            f"extent/{name}/one-byte-short",
            "An element is partly or wholly missing from the buffer.",
            twin.becomes("buffer 0 loses its last byte", elements(resized(tensor, 0, -1))),
            SHORT,
            EXTENT,
            hint="Compare byte_size with the addressed range, byte_offset included, rounding up.",
        )


def _other_ends(g: Pack) -> None:
    tensor = laid_out(t.FLOAT32, (3, 2))
    twin = g.accept("extent/values/exact", "The buffer holds every value.", values(tensor), SHORT)
    for name, edited, edit in [
        ("one-element-short", resized(tensor, 0, -4), "buffer 0 loses its last element"),
        ("no-bytes", resized(tensor, 0, -24), "buffer 0 is empty"),
        ("offset-at-end", changed(tensor, byte_offset=24), "byte_offset = byte_size"),
    ]:
        description = "Values are missing from the buffer."
        g.reject(
            f"extent/values/{name}", description, twin.becomes(edit, values(edited)), SHORT, EXTENT
        )
    for each, step in ((t.INT16, 2), (t.INT4, 1)):
        tensor = laid_out(each, (4,), Strided((-1,)))
        twin = g.accept(
            f"extent/reversed-{each.name}/exact",
            "The last element lies in the buffer's first byte.",
            elements(tensor),
            SHORT,
            "strided-extent",
        )
        g.reject(
            f"extent/reversed-{each.name}/before-start",
            "The last element lies before the buffer, though the buffer is as long as the span.",
            twin.becomes(
                f"byte_offset is {step} less",
                elements(changed(tensor, byte_offset=tensor.descriptor.byte_offset - step)),
            ),
            SHORT,
            "buffer-extent strided-extent",
            hint="Check the lowest address too, and round a negative offset down.",
        )


def _spare_room(g: Pack) -> None:
    for name, tensor in {
        "row-major": laid_out(t.FLOAT32, (3, 4)),
        "tiled": laid_out(t.FLOAT32, (3, 4), Tiled((2, 3))),
        "hilbert": laid_out(t.FLOAT32, (2, 2), Hilbert(1, 2)),
    }.items():
        roomy = elements(resized(tensor, 0, 144))
        verb = g.tolerated if name == "hilbert" else g.accept
        verb(
            f"extent/{name}/oversized",
            "The buffer has 144 bytes more than it needs.",
            roomy,
            "hilbert.size" if name == "hilbert" else SHORT,
            EXTENT,
            hint="Sizes are minima; the shape decides the element count.",
        )
    tensor = laid_out(t.INT16, (2, 3))
    g.tolerated(
        "extent/row-major/surplus-buffer",
        "A second buffer that nothing refers to.",
        elements(Tensor.holding(tensor.descriptor, *tensor.data, b"spare")),
        "buffers.surplus",
        "buffer-count",
    )
    tensor = laid_out(t.INT16, (3, 5), Tiled((2, 3)))
    twin = g.accept(
        "extent/tiled/whole-edge-tiles",
        "Edge tiles are stored in full.",
        elements(tensor),
        "tiled.size",
    )
    g.refused(
        "extent/tiled/padding-missing",
        "Every element is there, but the last tile's padding is cut.",
        twin.becomes("buffer 0 loses its last two bytes", elements(resized(tensor, 0, -2))),
        SHORT,
        EXTENT,
        agreed=True,
    )
    g.tolerated(
        "extent/morton/padding-missing",
        "The buffer ends after the highest code that the shape uses.",
        elements(resized(laid_out(t.INT16, (3, 3), Morton((2, 2))), 0, -6)),
        "morton.size",
        "morton-bits",
    )
    tensor = laid_out(t.UINT8, (2, 8), Morton((1, 3)))
    twin = g.tolerated(
        "extent/morton/holes-stored",
        "Bits [1, 3] with the 44 elements that the literal formula reaches.",
        elements(tensor),
        "morton.writable",
        "morton-bits",
        agreed=False,
    )
    g.refused(
        "extent/morton/holes-missing",
        "Bits [1, 3] with the 16 elements that the size formula gives.",
        twin.becomes("buffer 0 is cut to 16 bytes", elements(resized(tensor, 0, 16 - 44))),
        SHORT,
        "morton-bits",
    )


def _morton_extents(g: Pack) -> None:
    rulings = "morton-bits"
    g.accept(
        "extent/morton/unit-extent",
        "A dimension of extent 1 still takes its bit.",
        elements(laid_out(t.INT16, (3, 1), Morton((2, 1)))),
    )
    g.tolerated(
        "extent/morton/empty",
        "An empty tensor has no bytes.",
        elements(laid_out(t.INT16, (3, 0), Morton((2, 1)))),
        "shape.empty",
        rulings,
    )
    roomy = resized(laid_out(t.INT16, (4, 4), Morton((2, 2))), 0, 96)
    twin = g.accept(
        "extent/morton/full", "Each extent is all that its bits allow.", elements(roomy)
    )
    for axis, shape in enumerate(((5, 4), (4, 5))):
        g.refused(
            f"extent/morton/too-few-bits-{axis}",
            "An index needs a bit that its dimension does not have.",
            twin.becomes(f"shape[{axis}] = 5", elements(changed(roomy, shape=shape))),
            "morton.extent",
            rulings,
        )


def _no_size(g: Pack) -> None:
    rows = laid_out(t.UINT8, (2, 4))
    repeated = dense.build(Array.of(t.UINT8, (5, 2), [7, 9] * 5), Strided((0, 1)))
    rows_twin = g.accept(
        "extent/static/row-major", "Small static extents.", elements(rows), "shape.element-count"
    )
    repeated_twin = g.accept(
        "extent/static/broadcast", "One row, five times.", elements(repeated), "shape.element-count"
    )
    g.refused(
        "extent/dynamic/row-major",
        "A dynamic extent, which a reader could only guess from the buffer's size.",
        rows_twin.becomes("shape[0] = 2^64-1", elements(changed(rows, shape=(DYNAMIC, 4)))),
        "shape.dynamic-unresolved",
        "dynamic-dimensions",
    )
    g.reject(
        "extent/dynamic/broadcast",
        "A dynamic extent that nothing, not even the buffer's size, resolves.",
        repeated_twin.becomes("shape[0] = 2^64-1", elements(changed(repeated, shape=(DYNAMIC, 2)))),
        "shape.dynamic-unresolved",
        "dynamic-dimensions",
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
        g.reject(
            f"extent/overflow/{name}",
            "The size wraps in 64 bits to exactly that of the buffer.",
            twin.becomes(edit, elements(tensor)),
            "shape.size-overflow",
            "size-overflow",
        )
