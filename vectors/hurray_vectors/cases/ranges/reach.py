"""Elements that lie outside their buffer, although a narrow or wrapped sum would put them in it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from ... import element_types as t, judging, parsing
from ...authoring import Pack
from ...descriptor import Descriptor
from ...fresh import mixed, tensors
from ...fresh.dice import Dice
from ...layouts import ColumnMajor, Strided, Tiled
from ...numeric import dense, question, sparse
from ...numeric.array import indices
from ...ranges import pairs
from ...tensor import Tensor
from ...variants import Valid
from ...wire import edit
from .common import NARROW, TWIN

_SHORT, _RULING = "view.buffer-extent", "buffer-extent"
# Times an extent, a tile's volume or an element's eight bytes, the largest of these become 0.
_STEPS = (2**16, 2**32, 2**61, 2**62, -(2**32), -(2**61), -(2**62), -(2**63))
# An adapter may list the indices before it looks at the buffer, unless their count overflows.
_MORE_ELEMENTS = (2**8, 2**16, 2**63)


def add(g: Pack) -> None:
    for topic in (_ends, _wraps, _sums):
        topic(g.under("ranges/reach"))


def _twin(g: Pack, name: str, tensor: Tensor) -> Valid:
    return g.accept(f"{name}/valid", TWIN, question.elements(tensor))


def _outside(g: Pack, name: str, twin: Valid, change: str, tensor: Tensor) -> None:
    request = question.elements(tensor)
    clause = "shape.size-overflow" if judging.unsized(tensor.descriptor) else _SHORT
    variant = twin.becomes(change, replace(request, broken=request.broken and {clause}))
    g.reject(name, None, variant, clause, _RULING, hint=NARROW)


def _ends(g: Pack) -> None:
    """With a `byte_offset`, the last element's byte is missing, or the first's."""
    for layout, each in product(pairs.DENSE.split()[1:-1], (t.BOOL, t.INT32)):
        name = f"{layout}-{each.name}"
        dice = Dice(name)
        tensor = mixed.in_layout(dice, layout, tensors.array(dice, each, (3, 2, 4)), True)
        d = tensor.descriptor
        last = max(dense.offset(d.layout, d.shape, index) for index in indices(d.shape))
        end = d.byte_offset + each.byte_size(int(last) + 1)
        short = Tensor.holding(d, tensor.data[0][: end - 1])
        _outside(g, f"{name}/end", _twin(g, name, tensor), "the buffer ends a byte early", short)
    for name, order in (
        ("strides", Strided((-1, -3, 12))),
        ("tiles", Tiled((1, 2, 2), Strided((1, -3, 6)))),
    ):
        tensor = dense.build(tensors.array(Dice(name), t.UINT8, (3, 4, 2)), order)
        d = tensor.descriptor
        early = replace(tensor, descriptor=replace(d, byte_offset=d.byte_offset - 1))
        _outside(g, f"{name}/start", _twin(g, name, tensor), "byte_offset is one less", early)


def _subjects() -> Iterator[tuple[str, Tensor, Mapping[str, Sequence[int]]]]:
    """Each tensor, and what is added to each of its fields."""
    contents = tensors.array(Dice("wraps"), t.INT64, (2, 4))
    longer = dict.fromkeys(("shape[0]", "shape[1]"), _MORE_ELEMENTS)
    yield "row-major", dense.build(contents), longer
    yield "column-major", dense.build(contents, ColumnMajor()), longer
    yield "strided", dense.build(contents, Strided((1, 2))), {"strides[0]": _STEPS}
    tiles = dense.build(contents, Tiled((2, 2), Strided((1, 1))))
    yield (
        "tiled",
        tiles,
        {"outer_strides[1]": _STEPS, "tile_shape[1]": (2**16, 2**32, 2**61, 2**63)},
    )
    entries = {"nnz": (2**8, 2**16, 2**32, 2**61, 2**63)}
    yield "coo", sparse.coo(contents), entries
    yield "csr", sparse.csr(contents), {"shape[0]": _MORE_ELEMENTS}
    yield "csc", sparse.csc(contents), {"shape[1]": _MORE_ELEMENTS}


def _wraps(g: Pack) -> None:
    for kind, tensor, steps in _subjects():
        twin, wire = _twin(g, kind, tensor), tensor.descriptor.wire()
        for field, step in [(name, step) for name, own in steps.items() for step in own]:
            value = wire.integer(field) + step
            d = parsing.strictly(
                parsing.descriptors.descriptor, edit(wire, field, value).encode(), ""
            )
            label = f"{'plus' if step > 0 else 'minus'}-2-{step.bit_length() - 1}"
            name = f"{kind}/{field.replace('[', '-').rstrip(']')}-{label}"
            _outside(g, name, twin, f"{field} = {value}", replace(tensor, descriptor=d))


def _sums(g: Pack) -> None:
    """Each stride's own reach fits in 63 bits."""
    big, shape = 2**62, (2, 2, 2, 2)
    tensor = Tensor.holding(Descriptor(t.UINT8, shape, Strided((0,) * 4)), b"\x07")
    twin = _twin(g, "sums", tensor)
    for name, strides in (
        ("forwards", (big,) * 4),
        ("backwards", (-big,) * 4),
        ("both-ways", (big, -big, big, -big)),
    ):
        d = replace(tensor.descriptor, layout=Strided(strides))
        _outside(g, f"sums/{name}", twin, f"the strides are {strides}", Tensor(d, tensor.data))
