"""Draws the pictures of docs/layouts.md from the generator's own layout code.

Each element's code is its number, so a picture shows whatever bytes the builders produced.
"""

import math
import string
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hurray_vectors import Tensor, element_types as t, layouts
from hurray_vectors.numeric import Array, codec, composite, dense, paged, read, sparse
from hurray_vectors.numeric.array import Index, indices

IMAGES = Path(__file__).resolve().parent.parent / "docs" / "images"

CELL, LEFT = 26, 104
# Cells bring their own background, and this grey has a contrast above 4 on white and on black.
GREY, INK = "#777f89", "#1b1f24"
FILLS = ("#a9d1f5", "#fbd38d", "#b3e3b5", "#e9bfe9")
INDEX_FILL = "#dde1e6"


class Picture:
    """Rows of cells, from the top down. Element n is the n-th letter; 0 is an empty cell."""

    def __init__(self, title: str, colours: Mapping[int, int]) -> None:
        self._title, self._colours = title, colours
        self._parts: list[str] = []
        self._width, self._top = 0, 6

    def _text(self, x: int, y: int, text: object, style: str) -> None:
        self._parts.append(f'<text x="{x}" y="{y}" class="{style}">{text}</text>')

    def _box(self, x: int, y: int, fill: str | None) -> None:
        look = f'fill="{fill}"' if fill else 'class="empty"'
        self._parts.append(f'<rect x="{x + 1}" y="{y + 1}" width="24" height="24" rx="3" {look}/>')
        self._width = max(self._width, x + CELL + 6)

    def _element(self, x: int, y: int, code: int) -> None:
        self._box(x, y, FILLS[self._colours[code]] if code else None)
        if code:
            self._text(x + CELL // 2, y + 18, string.ascii_lowercase[code - 1], "cell")

    def grid(self, name: str, rows: Sequence[Sequence[int]], order: Iterable[Index] = ()) -> None:
        """With `order`, a second grid joins the elements in the order of their offsets."""
        self._text(LEFT - 8, self._top + 18, name, "name")
        for i, row in enumerate(rows):
            for j, code in enumerate(row):
                self._element(LEFT + j * CELL, self._top + i * CELL, code)
        if path := list(order):
            left = LEFT + (len(rows[0]) + 3) * CELL
            self._text(left - 8, self._top + 18, "order", "name")
            for i, j in path:
                self._box(left + j * CELL, self._top + i * CELL, FILLS[self._colours[rows[i][j]]])
            centres = [(left + j * CELL + 13, self._top + i * CELL + 13) for i, j in path]
            points = " ".join(f"{x},{y}" for x, y in centres)
            self._parts.append(f'<polyline points="{points}"/>')
            self._parts.append(f'<circle cx="{centres[0][0]}" cy="{centres[0][1]}" r="4"/>')
        self._top += len(rows) * CELL + 12

    def buffer(self, name: str, data: bytes, ticks: Iterable[object] | None = None) -> None:
        self._text(LEFT - 8, self._top + 18, name, "name")
        for place, (code, tick) in enumerate(zip(data, ticks or range(len(data)), strict=True)):
            self._element(LEFT + place * CELL, self._top, code)
            self._text(LEFT + place * CELL + CELL // 2, self._top + CELL + 11, tick, "tick")
        self._top += CELL + 20

    def numbers(self, name: str, numbers: Iterable[int]) -> None:
        self._text(LEFT - 8, self._top + 18, name, "name")
        for place, number in enumerate(numbers):
            self._box(LEFT + place * CELL, self._top, INDEX_FILL)
            self._text(LEFT + place * CELL + CELL // 2, self._top + 18, number, "cell")
        self._top += CELL + 4

    def svg(self) -> str:
        size = f'width="{self._width}" height="{self._top}" viewBox="0 0 {self._width} {self._top}"'
        style = (
            f"text{{font:13px sans-serif;text-anchor:middle;fill:{GREY}}}"
            f".cell{{font-size:14px;fill:{INK}}}.name{{text-anchor:end}}.tick{{font-size:10px}}"
            f".empty{{fill:none;stroke:{GREY};stroke-dasharray:2 3}}circle{{fill:{INK}}}"
            "polyline{fill:none;stroke:#4b5563;stroke-width:2;stroke-linejoin:round}"
        )
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size}>',
            f"<title>{self._title}</title>",
        ]
        return "\n".join([*lines, f"<style>{style}</style>", *self._parts, "</svg>\n"])


def _numbered(shape: tuple[int, ...], stored: Sequence[Index] | None = None) -> Array:
    numbers = {index: n for n, index in enumerate(stored or list(indices(shape)), 1)}
    return Array.of(t.UINT8, shape, (numbers.get(index, 0) for index in indices(shape)))


def _rows(tensors: composite.Tensors, width: int) -> list[list[int]]:
    codes = [bits[0] for bits in read.elements(tensors)]
    return [codes[start : start + width] for start in range(0, len(codes), width)]


def _by_first_index(array: Array) -> dict[int, int]:
    return {code: index[0] for index, code in array.items()}


def _dense(shape: tuple[int, int], layout: layouts.Layout) -> Picture:
    array = _numbered(shape)
    tensor = dense.build(array, layout)
    picture = Picture(layout.name, _by_first_index(array))
    order = sorted(indices(shape), key=lambda index: dense.offset(layout, shape, index))
    picture.grid("tensor", _rows(tensor, shape[1]), order)
    first = -tensor.descriptor.byte_offset
    picture.buffer("buffer", tensor.data[0], range(first, first + len(tensor.data[0])))
    return picture


def _sparse(array: Array, tensor: Tensor, *names: str) -> Picture:
    picture = Picture(tensor.descriptor.layout.name, _by_first_index(array))
    rows, height = _rows(tensor, array.shape[-1]), array.shape[-2]
    for plane in range(math.prod(array.shape[:-2])):
        name = f"tensor[{plane}]" if len(array.shape) > 2 else "tensor"
        picture.grid(name, rows[plane * height : (plane + 1) * height])
    picture.buffer("values", tensor.data[0])
    for name, numbers in zip(names, sparse.index_arrays(tensor), strict=True):
        picture.numbers(name, numbers)
    return picture


def _paged() -> Picture:
    sequences = [[1, 2, 3, 4, 5, 6, 7], [1, 2, 3, 8, 9]]
    array = Array.of(t.UINT8, (12, 1, 1), sequences[0] + sequences[1])
    layout = layouts.BlockPaged(page_size=3, num_pages=4, num_seqs=2)
    tensor = paged.build(array, layout, [7, 5], [[2, 0, 3], [2, 1]])
    pool = tensor.data[0]
    picture = Picture(layout.name, {code: slot // 3 for slot, code in enumerate(pool)})
    for number, tokens in enumerate(sequences):
        picture.grid(f"sequence {number}", [tokens])
    picture.buffer("page_pool", pool, [f"page {s // 3}" * (s % 3 == 1) for s in range(len(pool))])
    for name, data in zip(("block_table", "seq_ptr"), tensor.data[1:], strict=True):
        picture.numbers(name, codec.unpack(t.UINT32, data))
    return picture


def _composite() -> Picture:
    array = _numbered((3, 5))
    head, *members = tensors = composite.partition(
        t.UINT8,
        array.shape,
        ((0, 0), dense.build(array.box((0, 0), (3, 2)))),
        ((0, 2), dense.build(array.box((0, 2), (2, 3)), layouts.ColumnMajor())),
        ((2, 2), dense.build(array.box((2, 2), (1, 3)))),
    )
    colours = {code: number for number, member in enumerate(members) for code in member.data[0]}
    picture = Picture(head.descriptor.layout.name, colours)
    picture.grid("head", _rows(tensors, 5))
    for number, member in enumerate(members):
        picture.buffer(f"member {number}", member.data[0])
    return picture


def pictures() -> dict[str, str]:
    """The text of each picture, by its file name."""
    matrix = _numbered((4, 5), [(0, 0), (0, 3), (1, 2), (2, 1), (2, 4)])
    cube = _numbered((2, 3, 4), [(0, 0, 1), (0, 2, 3), (1, 1, 0), (1, 1, 2)])
    levels = [f"{array}_{level}" for level in range(3) for array in ("pos", "crd")]
    drawn = {
        "row-major": _dense((3, 4), layouts.RowMajor()),
        "column-major": _dense((3, 4), layouts.ColumnMajor()),
        "strided": _dense((3, 4), layouts.Strided((-5, 1))),
        "tiled": _dense((3, 5), layouts.Tiled((2, 3))),
        "morton": _dense((4, 4), layouts.Morton((2, 2))),
        "hilbert": _dense((4, 4), layouts.Hilbert(2, 2)),
        "coo": _sparse(matrix, sparse.coo(matrix), "indices"),
        "csr": _sparse(matrix, sparse.csr(matrix), "col_indices", "row_ptr"),
        "csc": _sparse(matrix, sparse.csc(matrix), "row_indices", "col_ptr"),
        "csf": _sparse(cube, sparse.csf(cube), *levels),
        "block-paged": _paged(),
        "composite": _composite(),
    }
    return {f"layout-{name}.svg": picture.svg() for name, picture in drawn.items()}


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    for file_name, text in pictures().items():
        (IMAGES / file_name).write_bytes(text.encode())
