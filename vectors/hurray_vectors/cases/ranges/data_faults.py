"""Faults in the data that lie far into a buffer, far apart, or in an entry's high bits."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ... import element_types as t
from ...authoring import Pack
from ...container import Stream
from ...descriptor import Descriptor
from ...element_types import ElementType
from ...fresh import mixed, tensors
from ...fresh.dice import Dice
from ...layouts import BlockPaged, ColumnMajor, Coo, Hilbert, Layout, Morton, Strided, Tiled
from ...numeric import Array, codec, dense, paged, quant, question, rules, sparse
from ...numeric.array import indices
from ...schemes import Mxfp, PerChannel
from ...tensor import Tensor
from ...variants import Valid
from .._containers.both import unwritten
from .common import LATE_RANK, MANY, NARROW, TWIN, Fault, binding, poked, to_write

# A name, a buffer, a position in it, and the new entry.
_Edit = tuple[str, int, int, int]
_WIDTHS = (8, 16, 32)


def add(g: Pack) -> None:
    g = g.under("ranges/data")
    for name, tensor in _sparse_tensors().items():
        twin = binding(g, f"{name}/valid", TWIN, tensor, "elements")
        edits = _high_bits(tensor) if name.startswith("few") else _late_entries(tensor)
        faults = _break(g, name, twin, tensor, t.UINT64, list(edits))
        if name.startswith(("many", "long-row", "sorted", f"rank-{LATE_RANK}", "rank-64-coo")):
            _give(g, name, tensor, faults)
    for name, tensor in _hollow_tensors().items():
        twin = binding(g, f"{name}/valid", TWIN, tensor, "elements")
        _break(g, name, twin, tensor, t.UINT64, list(_every_entry(tensor)))
    for topic in (_page_tables, _parameters, _reach, _late_axis, _aliased_exponents):
        topic(g)


def _lengths(tensor: Tensor) -> list[int] | None:
    is_paged = isinstance(tensor.descriptor.layout, BlockPaged)
    return paged.deduced_lengths(tensor) if is_paged else None


def _fault_of(edited: Tensor, valid: Tensor) -> set[str]:
    """The one broken invariant that binds readers, or nothing."""
    broken = rules.broken(edited, _lengths(valid)) - {"paged.token-counts"}
    # What lies between wrong pointers means nothing, so they are the fault.
    for rule in ("pointer-start", "pointer-monotonic"):
        broken = {clause for clause in broken if clause.endswith(rule)} or broken
    return broken - {"coo.index-order", "view.buffer-extent"} if len(broken) == 1 else set()


def _break(
    g: Pack, name: str, twin: Valid, tensor: Tensor, each: ElementType, edits: list[_Edit]
) -> list[Fault]:
    faults = []
    for (buffer, at, entry), label in {edit[1:]: edit[0] for edit in edits}.items():
        edited = poked(tensor, buffer, at, each, entry)
        if broken := _fault_of(edited, tensor):
            request = replace(question.elements(edited, _lengths(tensor)), broken=broken)
            variant = twin.becomes(f"data[{buffer}][{at}] = {entry}", request)
            g.reject(f"{name}/{buffer}-{label}", None, variant, min(broken), "sparse-data")
            faults.append(Fault(buffer, at, each, entry, min(broken)))
    return faults


def _give(g: Pack, name: str, tensor: Tensor, faults: list[Fault]) -> None:
    """A writer is given the latest fault of each kind, since it has scans of its own."""
    twin = to_write(g, f"{name}/given", Stream((tensor,)))
    latest = {each.clause: each for each in sorted(faults, key=lambda f: (f.buffer, f.at))}
    for clause, fault in latest.items():
        fault.give(g, f"{name}/given/{clause}", twin)


def _sparse_tensors() -> dict[str, Tensor]:
    dice, found = Dice("sparse"), {}
    for size, lines in (("few", 4), ("many", MANY)):
        # Each line stores its last element, and the four at either end store another.
        ends = [(i, i % 2) for i in range(lines) if not 4 <= i < lines - 4]
        stored = [*ends, *((i, 2) for i in range(lines))]
        rows, columns = (tensors.array(dice, t.UINT8, s) for s in ((lines, 3), (3, lines)))
        found[f"{size}-coo"] = sparse.coo(rows, dice.shuffled(stored))
        found[f"{size}-csr"] = sparse.csr(rows, stored)
        found[f"{size}-csc"] = sparse.csc(columns, [(j, i) for i, j in stored])
        cube = tensors.array(dice, t.UINT8, (3, 1, lines))
        found[f"{size}-csf"] = sparse.csf(cube, [(j, 0, i) for i, j in stored], (1, 2, 0))
    line = tensors.array(dice, t.UINT8, (1, MANY))
    found["long-row"] = sparse.csr(line, list(indices(line.shape))[1:])
    found["long-column"] = sparse.csc(
        replace(line, shape=(MANY, 1)), [(i, 0) for i in range(1, MANY)]
    )
    found["sorted-coo"] = sparse.coo(line, list(indices(line.shape))[1:])
    for rank in (LATE_RANK, 64):
        deep = tensors.array(dice, t.UINT8, mixed.spread(dice, rank, 2, 2))
        last = list(indices(deep.shape))[-6:]
        found[f"rank-{rank}-coo"] = sparse.coo(deep, last[::-1])
        found[f"rank-{rank}-csf"] = sparse.csf(deep, last)
    return found


def _hollow_tensors() -> dict[str, Tensor]:
    """Empty lines come first, in the middle and last. No two extents are equal."""
    dice, stored = Dice("hollow"), [(1, 0), (1, 2), (3, 1), (4, 0), (4, 1), (4, 2)]
    tall, wide = (tensors.array(dice, t.UINT8, shape) for shape in ((6, 3), (3, 6)))
    turned = [index[::-1] for index in stored]
    deep = tensors.array(dice, t.UINT8, (2, 3, 4, 3, 2))
    leaves = [(0, 0, 1, 0, 1), (0, 0, 1, 2, 1), (0, 2, 1, 0, 0), (1, 0, 1, 1, 0), (1, 1, 3, 1, 1)]
    layout, lengths, pages = (
        BlockPaged(2, 5, 5, index_type=1),
        [0, 4, 0, 2, 0],
        [[], [4, 1], [], [1], []],
    )
    pool = Array(t.UINT8, (6, 1, 1), (1, 2, 3, 4, 3, 4))
    return {
        "hollow-csr": sparse.csr(tall, stored),
        "hollow-csc": sparse.csc(wide, turned),
        "wide-csr": sparse.csr(wide, turned),
        "tall-csc": sparse.csc(tall, stored),
        "hollow-coo": sparse.coo(tall, stored[2::-1]),
        "hollow-csf": sparse.csf(deep, leaves, (2, 0, 4, 1, 3)),
        "hollow-pages": paged.build(pool, layout, lengths, pages),
        "bare-csr": sparse.csr(replace(tall, shape=(2, 9)), []),
        "bare-csc": sparse.csc(replace(tall, shape=(9, 2)), []),
    }


def _every_entry(tensor: Tensor) -> Iterator[_Edit]:
    """For each entry and each rule that it can break, the nearest value that does."""
    for buffer, data in enumerate(tensor.data[1:], 1):
        for at, old in enumerate(codec.unpack(t.UINT64, data)):
            seen = set[str]()
            for entry in sorted(range(8), key=lambda entry: abs(entry - old))[1:]:
                broken = _fault_of(poked(tensor, buffer, at, t.UINT64, entry), tensor)
                if broken - seen:
                    seen |= broken
                    yield f"{at}-is-{entry}", buffer, at, entry


def _high_bits(tensor: Tensor) -> Iterator[_Edit]:
    for (buffer, entries, final), width in product(_index_buffers(tensor), (*_WIDTHS, 63)):
        for label, at in (("last", final), ("first", 0), ("inner", len(entries) // 2)):
            yield f"{label}-plus-2-{width}", buffer, at, entries[at] + 2**width


def _late_entries(tensor: Tensor) -> Iterator[_Edit]:
    d = tensor.descriptor
    for buffer, entries, final in _index_buffers(tensor):
        yield "last-plus-1", buffer, final, entries[final] + 1
        if final > 1:
            yield "last-repeats", buffer, final, entries[final - 1]
            yield "late-falls", buffer, final - 1, max(entries[final - 2] - 1, 0)
        if isinstance(d.layout, Coo):
            for axis in (d.rank // 2, d.rank - 1):
                yield f"axis-{axis}-at-extent", buffer, final + 1 - d.rank + axis, d.shape[axis]
            yield from _duplicates(d, entries)
        elif d.rank > 3:
            yield "first-plus-1", buffer, 0, entries[0] + 1


def _index_buffers(tensor: Tensor) -> Iterator[tuple[int, list[int], int]]:
    """The last three, which leaves out where an inner level of CSF ends (ruling buffer-extent)."""
    arrays = sparse.index_arrays(tensor)
    for buffer, entries in list(enumerate(arrays, 1))[-3:]:
        yield buffer, entries, len(entries) - 1


def _duplicates(d: Descriptor, flat: list[int]) -> Iterator[_Edit]:
    """Makes an entry equal to the furthest one that differs from it in one coordinate."""
    stored = [flat[start : start + d.rank] for start in range(0, len(flat), d.rank)]
    for label, i in (("first", 0), ("last", len(stored) - 1)):
        for j in sorted(range(len(stored)), key=lambda j: -abs(i - j)):
            axes = [k for k in range(d.rank) if stored[i][k] != stored[j][k]]
            if len(axes) == 1:
                yield f"{label}-duplicates", 1, i * d.rank + axes[0], stored[j][axes[0]]
                break


def _page_tables(g: Pack) -> None:
    for count, index_type in ((3, 0), (3, 1), (MANY, 0)):
        name = f"pages-{count}-uint{32 << index_type}"
        dice, layout = Dice(name), BlockPaged(1, count, count, index_type=index_type)
        pages = [[page] for page in dice.shuffled(range(count))]
        tensor = paged.build(
            tensors.array(dice, t.UINT8, (count, 1, 2)), layout, [1] * count, pages
        )
        twin = binding(g, f"{name}/valid", f"{count} sequences of one page.", tensor, "elements")
        edits: list[_Edit] = [
            ("last-at-count", 1, count - 1, count),
            ("falls", 2, count - 1, count - 3),
        ]
        for width in ((8, 16, 31), (*_WIDTHS, 63))[index_type] if count < MANY else ():
            edits.append((f"last-plus-2-{width}", 1, count - 1, pages[-1][0] + 2**width))
            edits.append((f"last-plus-2-{width}", 2, count, count + 2**width))
            edits.append((f"first-plus-2-{width}", 2, 0, 2**width))
        faults = _break(g, name, twin, tensor, paged.index_type(layout), edits)
        if count == MANY:
            _give(g, name, tensor, faults)


def _parameters(g: Pack) -> None:
    dice, last = Dice("parameters"), MANY - 1
    codes = dense.build(tensors.array(dice, t.UINT8, (1, MANY)))
    channels = tensors.with_parameters(dice, codes, PerChannel(1, 1, 2))
    codes = dense.build(tensors.array(dice, t.INT8, (MANY, 16)))
    blocks = quant.attach(codes, Mxfp(1, 16), [2.0 ** (i % 7) for i in range(MANY)])
    exponents = dense.build(tensors.array(dice, t.FLOAT8_E8M0, (MANY,)))
    faults: dict[str, tuple[Tensor, list[tuple[str, int, ElementType, int, str]]]] = {
        "channels": (
            channels,
            [
                ("scale-zero", 1, t.FLOAT32, 0, "per-channel.scale-values"),
                ("scale-infinite", 1, t.FLOAT32, 0x7F800000, "per-channel.scale-values"),
                ("scale-nan", 1, t.FLOAT32, 0x7FC00000, "per-channel.scale-values"),
                ("point-2-8", 2, t.INT32, 2**8 + 1, "per-channel.zero-point-values"),
                ("point-2-16", 2, t.INT32, 2**16 + 1, "per-channel.zero-point-values"),
            ],
        ),
        "mxfp": (blocks, [("scale-ff", 1, t.UINT8, 0xFF, "mxfp.scale-values")]),
        "e8m0": (exponents, [("code-ff", 0, t.UINT8, 0xFF, "value.e8m0-reserved")]),
    }
    for name, (tensor, edits) in faults.items():
        twin = binding(g, f"{name}/valid", TWIN, tensor, "values")
        for label, buffer, each, code, clause in edits:
            request = question.values(poked(tensor, buffer, last, each, code))
            variant = twin.becomes(f"the last entry of buffer {buffer} is {code:#x}", request)
            g.reject(f"{name}/last-{label}", None, variant, clause)
        _give(g, name, tensor, [Fault(b, last, each, code, c) for _, b, each, code, c in edits])


def _reach(g: Pack) -> None:
    """The last axis leaves the buffer: by one element, or by what a narrow stride would lose."""
    for rank in (2, LATE_RANK, 64):
        dice = Dice(rank)
        contents = tensors.array(dice, t.UINT8, (2, *[1] * (rank - 2), 3))
        strides = (3, *[0] * (rank - 2))
        tensor = dense.build(contents, Strided((*strides, 1)))
        twin = binding(g, f"reach-{rank}/valid", "The view fills its buffer.", tensor, "elements")
        d = tensor.descriptor
        changes = {"longer": replace(d, shape=(*d.shape[:-1], 4))}
        steps = {"backwards": -1, "back-2-16": -(2**16)} | {
            f"plus-2-{w}": 2**w + 1 for w in _WIDTHS
        }
        for label, stride in (steps | {"minus-2-32": 1 - 2**32}).items():
            changes[label] = replace(d, layout=Strided((*strides, stride)))
        for label, changed in changes.items():
            request = question.elements(replace(tensor, descriptor=changed))
            variant = twin.becomes("the last axis reaches outside the buffer", request)
            g.reject(f"reach-{rank}/{label}", None, variant, "view.buffer-extent", hint=NARROW)


def _late_axis(g: Pack) -> None:
    """The buffer would be long enough without the last axis."""
    subjects: list[tuple[tuple[int, ...], Layout]] = [
        ((2,) * 5, Morton((1,) * 5)),
        ((1, 1, 1, 1, 2), Morton((1,) * 5)),
        ((2, *[1] * (LATE_RANK - 2), 2), Morton((1,) * LATE_RANK)),
        ((2,) * 5, Hilbert(1, 5)),
        ((2,) * 5, Tiled((2, 2, 2, 2, 1))),
        ((2,) * 5, ColumnMajor()),
    ]
    for shape, layout in subjects:
        name = f"late-axis/{layout.name}-{'x'.join(map(str, shape))}"
        tensor = dense.build(tensors.array(Dice(name), t.UINT8, shape), layout)
        twin = binding(g, f"{name}/valid", TWIN, tensor, "elements")
        (data,) = tensor.data
        short = Tensor.holding(tensor.descriptor, data[: len(data) // 2])
        variant = twin.becomes("the buffer loses its second half", question.elements(short))
        g.reject(f"{name}/half", None, variant, "view.buffer-extent", "buffer-extent")


def _aliased_exponents(g: Pack) -> None:
    """A writer is given one reserved code, at an offset that some index reaches."""
    ruling = "e8m0-zero"
    for shape, strides in (((4, 4), (1, 1)), ((2, 2, 2), (1, 2, 2)), ((2, 2), (2**16, 2**16))):
        name, layout = f"aliased-{'x'.join(map(str, shape))}", Strided(strides)
        used = sorted({dense.offset(layout, shape, index) for index in indices(shape)})
        tensor = Tensor.holding(Descriptor(t.FLOAT8_E8M0, shape, layout), b"\x7f" * (used[-1] + 1))
        twin = binding(g.under("ranges/write/data"), f"{name}/valid", TWIN, tensor, "write_stream")
        for at in (used[0], used[len(used) // 2], used[-1]):
            stream, change = Stream((poked(tensor, 0, at, t.UINT8, 0xFF),)), f"byte {at} is 0xFF"
            unwritten(g, f"{name}/at-{at}", change, twin, stream, "value.e8m0-reserved", ruling)
