"""Every scan that a reader must make of a buffer, with its one fault far into a long one.

A fault at entry 2^16 is past any shorter scan, and first in a chunk of any size.
"""

from dataclasses import replace
from math import prod

from ... import element_types as t, layouts
from ...authoring import Pack
from ...descriptor import Descriptor
from ...fresh.dice import Dice
from ...layouts import BlockPaged, Coo, Csc, Csf, Csr, Layout, Strided, Tiled
from ...numeric import Array, codec, composite, dense, paged, question, sparse
from ...numeric.array import Index
from ...numeric.read import Lengths
from ...recipes import PERIOD
from ...schemes import Mxfp, PerChannel
from ...sizing import describe
from ...tensor import Tensor
from ..ranges.common import MANY, QUESTIONS, TWIN, Fault
from .common import COUNT, RULING, filled, pattern
from .tensors import MOST_OF_256, pool, scaled, stored

_FAR = 2**16
# One line or sequence in this many has an entry, which keeps their pointers short as recipes.
_RARE = 4099
_RESERVED = "value.e8m0-reserved"


def add(g: Pack) -> None:
    for topic in (
        _indices,
        _pointers,
        _unsorted,
        _pages,
        _parameters,
        _exponents,
        _paged_exponents,
    ):
        topic(g.under("large/scan"))


def _scan(
    g: Pack,
    name: str,
    tensor: Tensor,
    faults: list[Fault],
    operations: str = "elements values",
    lengths: Lengths = None,
) -> None:
    for operation in operations.split():
        request = QUESTIONS[operation](tensor, lengths)
        twin = g.accept(f"{name}/{operation}/valid", TWIN, request, "", RULING)
        for fault in faults:
            label = f"{name}/{operation}/{fault.buffer}-{fault.at}-{fault.clause.partition('.')[2]}"
            fault.add(g, label, twin, lengths=lengths)


def _level(tensor: Tensor, buffer: int, extent: int) -> list[Fault]:
    """An index repeats the one before it, and the last is out of bounds."""
    entries, name = sparse.index_arrays(tensor)[buffer - 1], tensor.descriptor.layout.name
    order = "index-unique" if name == "coo" else "index-order"
    return [
        Fault(buffer, _FAR, t.UINT64, entries[_FAR - 1], f"{name}.{order}"),
        Fault(buffer, len(entries) - 1, t.UINT64, extent, f"{name}.index-bounds"),
    ]


def _falling(tensor: Tensor, buffer: int, each: t.ElementType, name: str) -> Fault:
    before = codec.unpack_all(each, tensor.data[buffer])[_FAR - 1]
    return Fault(buffer, _FAR, each, int(before) - 1, f"{name}.pointer-monotonic")


def _indices(g: Pack) -> None:
    subjects: dict[str, tuple[Index, Layout, int, int]] = {
        "coo": ((67072,), Coo(0), 1, 67072),
        "csr": ((262, 256), Csr(0), 1, 256),
        "csf": ((2, 131, 256), Csf(0, (0, 1, 2)), 6, 256),
    }
    for name, (shape, layout, buffer, extent) in subjects.items():
        tensor = stored(shape, MOST_OF_256, layout, t.INT8)
        _scan(g, name, tensor, _level(tensor, buffer, extent))
    # The reply runs across the columns, and repeats only if they are full and alike.
    columns = sparse.csc(Array(t.INT8, (PERIOD, 262), (7,) * (PERIOD * 262)))
    _scan(g, "csc", columns, _level(columns, 1, PERIOD))


def _pointers(g: Pack) -> None:
    def holding(shape: Index, layout: Layout, *arrays: list[int]) -> Tensor:
        data = (codec.pack(t.UINT64, array) for array in arrays)
        return Tensor.holding(Descriptor(t.UINT8, shape, layout), b"\x07" * count, *data)

    starts = [-(-i // _RARE) for i in range(COUNT + 1)]
    count = starts[-1]
    for shape, layout in (((COUNT, 1), Csr(count)), ((1, COUNT), Csc(count))):
        tensor = holding(shape, layout, [0] * count, starts)
        _scan(g, f"{layout.name}-lines", tensor, [_falling(tensor, 2, t.UINT64, layout.name)])
    # Most of the roots have no children.
    roots, zeros = MOST_OF_256, [0] * 17
    starts = [-(-i // (16 * PERIOD)) for i in range(len(roots) + 1)]
    count, levels = starts[-1], ([0, len(roots)], roots, starts, zeros, list(range(18)), zeros)
    tensor = holding((67072, 1, 1), Csf(count, (0, 1, 2)), *levels)
    _scan(g, "csf-roots", tensor, [*_level(tensor, 2, 67072), _falling(tensor, 3, t.UINT64, "csf")])


def _unsorted(g: Pack) -> None:
    """The positions are distinct, but not in fewer bits, nor if a row is taken to be shorter."""
    far = [1 + 2**width for width in (16, 8, 15, 10, 12)]
    places = [COUNT + far[0], *far, COUNT + 1, 1, COUNT, 2**16, 2**10, 2**8, 0]
    tensor = stored((2, COUNT), places, Coo(0))
    again = Fault(1, 2 * len(places) - 1, t.UINT64, far[0], "coo.index-unique")
    _scan(g, "coo-far", tensor, [again], "elements")
    patch = filled(describe(t.UINT8, (1, 2)))
    listed = composite.overlay(
        t.UINT8, layouts.REPLACE, tensor, ((1, 2**16), patch), ((0, 3), patch)
    )
    words = "Small corrections to a long, unsorted COO base."
    g.accept("coo-far/corrected", words, question.elements(listed), "", RULING)

    places = Dice("unsorted").shuffled(range(1200))[:1100]
    faults = [
        Fault(1, 1099, t.UINT64, places[0], "coo.index-unique"),
        Fault(1, 1024, t.UINT64, places[1098], "coo.index-unique"),
        Fault(1, 1024, t.UINT64, 1200, "coo.index-bounds"),
    ]
    _scan(g, "coo-unsorted", stored((1200,), places, Coo(0)), faults)


def _sequences() -> tuple[Tensor, list[int]]:
    """More than 2^16 sequences, of which nearly all are empty. The last one is not."""
    lengths = [int(i % _RARE == _RARE - 1) for i in range(17 * _RARE)]
    layout = BlockPaged(1, 17, len(lengths))
    return pool(layout, list(range(17))[::-1], sparse.pointers(lengths)), lengths


def _pages(g: Pack) -> None:
    table = [byte - 1 for byte in pattern(COUNT, "pages")]
    fault = Fault(1, _FAR, t.UINT32, PERIOD, "paged.page-bounds")
    _scan(g, "table", pool(BlockPaged(1, PERIOD, 1), table, [0, COUNT]), [fault], lengths=[COUNT])
    tensor, lengths = _sequences()
    faults = [
        _falling(tensor, 2, t.UINT32, "paged"),
        Fault(1, 16, t.UINT32, 17, "paged.page-bounds"),
    ]
    _scan(g, "sequences", tensor, faults, lengths=lengths)


def _parameters(g: Pack) -> None:
    channels = scaled(filled(describe(t.INT8, (COUNT,))), PerChannel(0, 1, 2))
    faults = [
        Fault(1, _FAR, t.UINT32, 0x7F800000, "per-channel.scale-values"),
        Fault(2, _FAR, t.UINT32, 128, "per-channel.zero-point-values"),
    ]
    _scan(g, "channels", channels, faults, "values")
    blocks = scaled(filled(describe(t.INT8, (4100 * 16,))), Mxfp(0, 16))
    faults = [
        Fault(1, at, t.UINT8, code, "mxfp.scale-values") for at, code in ((4096, 0xFF), (4099, 0))
    ]
    _scan(g, "blocks", blocks, faults, "values")


def _exponents(g: Pack) -> None:
    """Only the last elements lie at the reserved code."""
    row = 262 * PERIOD + 1
    subjects: dict[str, tuple[Index, Layout]] = {
        "row-major": ((COUNT,), layouts.RowMajor()),
        "tiled": ((COUNT,), Tiled((COUNT,))),
        "aliasing": ((262, PERIOD + 1), Strided((1, 1))),
        "long-aliasing": ((2, row), Strided((1, 1))),
        "broadcast": ((1100, 2), Strided((1, 0))),
        "first-broadcast": ((2, 1100), Strided((0, 1))),
        "first-aliasing": ((1100, 1, 2), Strided((1, 0, 1))),
        "nine-axes": ((6, 1, 1, 1, 2, 1, 1, 2, 6), Strided((1,) * 9)),
    }
    for name, (shape, layout) in subjects.items():
        tensor = filled(describe(t.FLOAT8_E8M0, shape, layout))
        fault = Fault(0, dense.span(layout, shape).stop - 1, t.UINT8, 0xFF, _RESERVED)
        _scan(g, f"exponents/{name}", tensor, [fault], "values")


def _paged_exponents(g: Pack) -> None:
    """The reserved code is in the last element of the last token, or of a token before it."""
    long = [0] * _FAR + [1]
    ragged = [5 * (1 + i % 2) for i in range(MANY)]
    pages = sparse.pointers(length // 5 for length in ragged)
    subjects = {
        "sequences": _sequences(),
        "table": (pool(BlockPaged(1, 2, 1), long, [0, len(long)]), [len(long)]),
        "slots": (pool(BlockPaged(MANY, 6, 1), [5, 1, 0, 3, 4, 2], [0, 6]), [6 * MANY]),
        "tokens": (
            pool(BlockPaged(5, pages[-1], MANY), [*range(pages[-1])], pages, (2, 3)),
            ragged,
        ),
    }
    for name, (tensor, lengths) in subjects.items():
        d = replace(tensor.descriptor, element_type=t.FLOAT8_E8M0)
        # Equal codes make the valid reply short.
        tensor = Tensor(d, (b"\x80" * len(tensor.data[0]), *tensor.data[1:]))
        slots, width = paged.slots(tensor, lengths), prod(d.shape[1:])
        # The tokens that end the fifth page or sequence, and the page before the last.
        tokens = {"slots": (5 * MANY - 1, -1), "tokens": (34, -6, -1)}.get(name, (-1,))
        faults = [Fault(0, (slots[i] + 1) * width - 1, t.UINT8, 0xFF, _RESERVED) for i in tokens]
        _scan(g, f"exponents/{name}", tensor, faults, "values", lengths)
