"""Shapes at either extreme: with no element, with one, and with no axis that does not matter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from ... import element_types as t, layouts
from ...authoring import Pack
from ...container import File, Stream
from ...descriptor import Descriptor
from ...fresh import mixed, tensors
from ...fresh.dice import Dice
from ...layouts import ColumnMajor, Layout, RowMajor, Strided, Tiled
from ...numeric import composite, dense, paged, question, sparse
from ...numeric.array import Index
from ...request import reading, writing
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sections import Buffer, Statistics
from ...sizing import describe
from ...tensor import Tensor
from .._containers.samples import CSF, EMPTY_CSR, SCALAR, VECTOR, filled
from .common import LATE_RANK, binding

_DETAILS = ("version", "_length", "alignment", "device", "sync", "class")


def add(g: Pack) -> None:
    for topic in (_empty, _exponents, _single, _spare_bits, _every_axis, _successions):
        topic(g.under("ranges/shapes"))


def _carried(g: Pack, name: str, words: str, listed: Sequence[Tensor], clause: str) -> None:
    """In a stream and in a file, read and written."""
    named = tuple(replace(each, name=b"%02d" % (99 - i)) for i, each in enumerate(listed))
    for container in (Stream(named), File(named)):
        for request in (reading(container), writing(container)):
            g.accept(f"{name}/{request.operation}", words, request, clause, ungraded=_DETAILS)


def _empty_tensors(shape: Index) -> Iterator[tuple[str, Tensor]]:
    orders: list[Layout] = [ColumnMajor(), Strided((-3, 5)), Tiled((2, 4))]
    for layout in orders:
        yield layout.name, Tensor(describe(t.INT16, shape, layout), (b"",))
    nothing = tensors.array(Dice(0), t.INT16, shape)
    for build in (sparse.coo, sparse.csr, sparse.csc):
        yield build.__name__, build(nothing)
    yield "csf", sparse.csf(replace(nothing, shape=(*shape, 3)), None, (2, 0, 1))


def _empty(g: Pack) -> None:
    words = "An extent is 0, and the other is not."
    for place, shape in (("first", (0, 16)), ("last", (16, 0))):
        subjects, axis = dict(_empty_tensors(shape)), shape.index(16)
        schemes: list[Scheme] = [PerTensor(2.0), PerChannel(axis, 1, 2), PerBlock(axis, 4, 1, 2)]
        for scheme in (*schemes, Nf4(axis, 8), Mxfp(axis, 16)):
            codes = Tensor(describe(scheme.storage_types[0], shape), (b"",))
            subjects[scheme.name] = tensors.with_parameters(Dice(0), codes, scheme)
        for kind, tensor in subjects.items():
            read = "values" if tensor.descriptor.quantization else "elements"
            for operation in ("encode", "sizes", read):
                name = f"empty/{kind}-{place}/{operation}"
                g.add(name, tensor, operation, description=words)
    listed = [tensor for kind, tensor in _empty_tensors((16, 0)) if kind in ("csr", "csc", "coo")]
    _carried(g, "empty/sparse", words, listed, "shape.empty")
    (group,) = composite.group(t.INT8, (3,))
    nothing = Tensor(describe(t.INT8, (0,)), (b"",))
    listed = [group, *composite.group(t.INT8, (3,), nothing, group, VECTOR, nothing), group]
    words = "Empty groups and empty tensors come first, among members, and last."
    _carried(g, "empty/members", words, listed, "composite.binding")


def _exponents(g: Pack) -> None:
    """A reader scans this type's codes, perhaps by other code than that which finds elements."""
    each, shape = t.FLOAT8_E8M0, (0, 2, 2)
    orders: dict[str, Layout] = {"row_major": RowMajor(), "tiled": Tiled((2, 2, 1))}
    orders |= {"aliasing": Strided((1, 1, 1)), "broadcast": Strided((0, 0, -1))}
    for name, layout in orders.items():
        tensor = Tensor(describe(each, shape, layout), (b"",))
        g.add(f"exponents/empty-{name}", tensor, description="There is no code to scan.")
    contents, lengths = tensors.array(Dice("pages"), each, (9, 1, 2)), [5, 1, 3]
    tensor = paged.build(contents, layouts.BlockPaged(4, 4, 3), lengths, [[3, 0], [2], [1]], 0x7F)
    words = "Each sequence's last page is part filled, and every slot has a valid code."
    g.add("exponents/pages", tensor, description=words, sequence_lengths=lengths)


def _spare_bits(g: Pack) -> None:
    """The buffer holds 2^bits elements, however few the extent needs."""
    d, ruling = describe(t.UINT8, (3,), layouts.Morton((62,))), "size-overflow"
    twin = g.tolerated(
        "morton-bits/62", "Three elements have 62 bits.", question.sizes(d), "", ruling
    )
    for bits in (63, 64):
        request = question.sizes(replace(d, layout=layouts.Morton((bits,))))
        variant = twin.becomes(f"morton_bits[0] = {bits}", request)
        g.refused(f"morton-bits/{bits}", None, variant, "shape.size-overflow", ruling, agreed=True)


def _single(g: Pack) -> None:
    for each in (t.BOOL, t.INT2, t.UINT4, t.FLOAT16, t.UINT64, t.COMPLEX128):
        tensor = dense.build(tensors.array(Dice(each.name), each, ()), lead=bytes(16))
        binding(g, f"scalar/{each.name}", "A scalar lies at a byte_offset.", tensor, "values")
    kinds = ("row_major", "column_major", "strided", "tiled", "coo", "csr", "csc")
    for layout, shape in product(kinds, ((7,), (1, 1), (1, 5), (5, 1))):
        if len(shape) == 2 or layout not in ("csr", "csc"):
            name = f"thin/{layout}-{'x'.join(map(str, shape))}"
            dice = Dice(name)
            tensor = mixed.in_layout(dice, layout, tensors.array(dice, t.INT16, shape), False)
            binding(g, name, "At most one extent is above 1.", tensor, "elements")


def _every_axis(g: Pack) -> None:
    """Elsewhere, most extents of a high rank are 1."""
    dice, subjects = Dice("every axis"), dict[str, tuple[Index, Layout]]()
    shape = tuple(2 + (axis % 5 == 0) for axis in range(40))
    for order in mixed.ORDERS:
        subjects[order] = shape, mixed.ordered(dice, order, shape)
    shape = tuple(dice.between(7, 17) for _ in range(LATE_RANK + 1))
    tiles = [tuple(dice.choice((2, 3)) for _ in shape)]
    tiles.insert(0, tuple(2 * n for n in tiles[0]))
    for orders in (*product(mixed.ORDERS, repeat=2), *product(mixed.ORDERS, repeat=3)):
        subjects["-".join(orders)] = (
            shape,
            mixed.tiling(dice, shape, tiles[: len(orders) - 1], orders),
        )
    for longer in (5, LATE_RANK + 1):
        bits = tuple(3 + (axis < longer) for axis in range(LATE_RANK + 2))
        subjects[f"morton-{longer}"] = tuple(2**n - 1 for n in bits), layouts.Morton(bits)
    words = "No extent is 1."
    for name, (shape, layout) in subjects.items():
        d = describe(t.INT16, shape, layout)
        wanted = [tuple(n - 1 for n in shape)]
        wanted += [tuple(dice.within(range(n)) for n in shape) for _ in range(5)]
        g.accept(f"every-axis/{name}/offsets", words, question.offsets(d, wanted))
        if len(set(name.split("-"))) == 1 or isinstance(layout, layouts.Morton):
            for operation in ("decode", "encode", "sizes"):
                binding(g, f"every-axis/{name}/{operation}", words, d, operation)
    contents = tensors.array(dice, t.UINT8, (2,) * LATE_RANK)
    for kind in ("column_major", "strided", "tiled", "morton", "hilbert"):
        layout = mixed.in_layout(dice, kind, contents, False).descriptor.layout
        layout = mixed.ordered(dice, kind, contents.shape) if kind == "strided" else layout
        binding(g, f"every-axis/{kind}/elements", words, dense.build(contents, layout), "elements")


def _successions(g: Pack) -> None:
    """A reader or a writer may use its last descriptor, or its last buffer, again."""
    mix = {"layout": "tiled", "scheme": "per_block_points", "bits": "8", "shard": "shard"}
    (rich,) = mixed.build(Dice("rich"), mix | {"offset": "offset"})
    rich = replace(rich, descriptor=replace(rich.descriptor, statistics=Statistics(0)))
    deep = filled(describe(t.INT8, (*[1] * 63, 2)))
    words = "Each tensor has fewer sections, axes or buffers than the one before it, or more."
    _carried(g, "succession/sections", words, [rich, SCALAR, rich], "header.length-advance")
    _carried(g, "succession/axes", words, [deep, SCALAR, CSF, VECTOR], "header.length-advance")
    roomy = filled(Descriptor(t.INT16, (3, 2), RowMajor(), (Buffer(4099),), 2))
    words = "A buffer is much longer than its elements need."
    _carried(g, "roomy", words, [roomy, EMPTY_CSR], "header.length-advance")
