"""What a writer of streams or files does with tensors that it need not take."""

import struct
from collections.abc import Collection
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...layouts import GROUP, PARTITION, BlockPaged
from ...schemes import Nf4, PerBlock
from ...sections import Buffer, ExtensionType
from ...sizing import describe
from ...tensor import Tensor
from .both import holding, unwritten, written
from .composites import LEFT, RIGHT, box, head
from .samples import COO, CSR, MATRIX, PAGED, PER_CHANNEL, SCALAR, filled

_RULING = "writer-duties"
# A true byte_size is a duty of Level 2, and only a ruling of ours counts a tensor's tokens.
_DUTIES = {"view.buffer-extent": "writer", "paged.token-counts": None}


def add(g: Pack, framing: str) -> None:
    """`framing` is the clause that places the tensors in this kind of container."""
    _passed_on(g, framing)
    _refused(g, framing)
    _refused_by_all(g, framing)
    _refused_alone(g, framing)
    _slots(g, framing)


def _with_data(tensor: Tensor, index: int, code: str, *items: float) -> Tensor:
    data = struct.pack(f"<{len(items)}{code}", *items)
    return replace(tensor, data=(*tensor.data[:index], data, *tensor.data[index + 1 :]))


def _paged(tokens: int) -> Tensor:
    """The sample's two sequences have room for 12 tokens; the table has an entry to spare."""
    pool, table, pointers = PAGED.data
    return Tensor.holding(
        replace(PAGED.descriptor, shape=(tokens, 2, 3)), pool, table + bytes(4), pointers
    )


def _passed_on(g: Pack, framing: str) -> None:
    plain = MATRIX.descriptor
    dynamic = filled(replace(plain, shape=(DYNAMIC, 4)))
    private = replace(describe(t.private_type(0xF1, 24), (5,)), extension_type=ExtensionType(24))
    for name, description, tensors, ruling in [
        ("dynamic", "A dynamic shape is copied.", [dynamic], "dynamic-dimensions"),
        (
            "group-of-dynamic",
            "A member's dynamic shape is copied.",
            [head(GROUP, 2), SCALAR, dynamic],
            "dynamic-dimensions",
        ),
        ("private-type", "A private type is copied.", [filled(private)], "unknown-and-private"),
        ("part-filled-pages", "Token counts are not needed.", [_paged(10)], "paged-tokens"),
        (
            "alignment-8192",
            "A handle declares more alignment than a file's least.",
            [filled(replace(plain, buffers=(Buffer(48, 8192),)))],
            "file-bounds",
        ),
    ]:
        written(g, name, description, holding(g, tensors), framing, ruling)
    waiting, synced = (
        holding(
            g, [replace(MATRIX, descriptor=replace(plain, buffers=(Buffer(48, 4096, 1, mode),)))]
        )
        for mode in (1, 0)
    )
    description = "Bytes that have been written wait on no event."
    written(g, "sync-mode", description, waiting, framing, "handle-bytes", becomes=synced)


def _refused(g: Pack, framing: str) -> None:
    tensors = [MATRIX, head(GROUP, 2), COO, CSR, PER_CHANNEL, PAGED]
    tensors += [head(PARTITION, 2), LEFT, RIGHT]
    description = "Tensors that are valid down to their data, for the cases beside this one."
    twin = written(g, "valid", description, holding(g, tensors), framing, _RULING)
    short = filled(replace(MATRIX.descriptor, buffers=(Buffer(47),)))
    for name, position, tensor, change, clause in [
        ("short-buffer", 0, short, "lacks a byte", "view.buffer-extent"),
        (
            "falsely-sorted",
            2,
            _with_data(COO, 1, "Q", 2, 0, 0, 1, 3, 3),
            "is flagged as sorted, and is not",
            "coo.index-order",
        ),
        (
            "member-index",
            3,
            _with_data(CSR, 1, "Q", 0, 3, 2, 1, 5),
            "has a column out of bounds",
            "csr.index-bounds",
        ),
        (
            "zero-scale",
            4,
            _with_data(PER_CHANNEL, 1, "f", 0.5, 0.25, 0),
            "has a scale of 0",
            "per-channel.scale-values",
        ),
        (
            "zero-point",
            4,
            _with_data(PER_CHANNEL, 2, "i", -3, 0, 128),
            "has a zero point of 128",
            "per-channel.zero-point-values",
        ),
        ("page-id", 5, _with_data(PAGED, 1, "I", 2, 0, 3), "names no page", "paged.page-bounds"),
        ("tokens", 5, _paged(13), "has more tokens than slots", "paged.token-counts"),
        ("gap", 8, box((4, 3), (0, 2)), "leaves a column out", "partition.gap"),
    ]:
        edited = holding(g, [*tensors[:position], tensor, *tensors[position + 1 :]])
        duty = _DUTIES.get(clause, "writer.checks")
        unwritten(g, name, f"tensor {position} {change}", twin, edited, clause, _RULING, duty)


def _refused_by_all(g: Pack, framing: str) -> None:
    """Faults in tensors that need no feature, so that every writer of the container is asked."""
    description = "A matrix and a CSR tensor, for the cases beside this one."
    twin = written(g, "plain", description, holding(g, [MATRIX, CSR]), framing, _RULING)
    short = filled(replace(MATRIX.descriptor, buffers=(Buffer(47),)))
    container, change = holding(g, [short]), "a lone matrix lacks a byte"
    unwritten(g, "plain-short", change, twin, container, "view.buffer-extent", _RULING, "writer")
    for name, buffer, items, change, clause in [
        ("index-order", 1, (3, 0, 2, 1, 4), "a row's columns go down", "csr.index-order"),
        ("pointer-end", 2, (0, 2, 3, 4, 4), "the row pointers stop short", "csr.pointer-end"),
    ]:
        container = holding(g, [MATRIX, _with_data(CSR, buffer, "Q", *items)])
        unwritten(g, f"plain-{name}", change, twin, container, clause, _RULING)


def _refused_alone(g: Pack, framing: str) -> None:
    """Faults in one tensor, so that a writer is asked if it claims what that tensor needs."""
    nf4 = filled(describe(t.UINT4, (16,), None, Nf4(0, 8)), struct.pack("<2f", 1, 0))
    for name, valid, faulty, change, clause in [
        (
            "coo",
            COO,
            _with_data(COO, 1, "Q", 2, 0, 0, 1, 3, 3),
            "entries that are flagged as sorted are not",
            "coo.index-order",
        ),
        ("nf4", nf4, _with_data(nf4, 1, "f", 1, -1), "an NF4 scale is -1", "nf4.scale-values"),
    ]:
        description = "A valid tensor, for the case beside this one."
        twin = written(g, name, description, holding(g, [valid]), framing, _RULING)
        unwritten(g, f"{name}-invalid", change, twin, holding(g, [faulty]), clause, _RULING)


def _slots(g: Pack, framing: str) -> None:
    """With no token counts, only a whole page or a last page's first slot must hold a token."""
    certain, layout = (0, 1, 2, 3, 4, 8), BlockPaged(4, 3, 2)
    tables = struct.pack("<3I", 0, 1, 2), struct.pack("<3I", 0, 2, 3)

    def exponents(legal: Collection[int]) -> Tensor:
        pool = bytes(0x7F if slot in legal else 0xFF for slot in range(12))
        return Tensor(describe(t.FLOAT8_E8M0, (9, 1, 1), layout), (pool, *tables))

    def scales(legal: Collection[int]) -> Tensor:
        floats = struct.pack("<12f", *(slot in legal for slot in range(12)))
        return filled(describe(t.INT8, (9, 1, 1), layout, PerBlock(0, 4, 3)), *tables, floats)

    for name, build, clause, ruling in [
        ("exponent", exponents, "value.e8m0-reserved", "e8m0-zero"),
        ("scale", scales, "per-block.scale-values", "paged-scales"),
    ]:
        description = f"Each slot that might be empty has a bad {name}."
        twin = written(
            g, f"slot-{name}s", description, holding(g, [build(certain)]), framing, ruling
        )
        for slot in (0, 3, 4, 8):
            tensor = build(set(certain) - {slot})
            change = f"slot {slot} has a bad {name}"
            unwritten(g, f"slot-{name}-{slot}", change, twin, holding(g, [tensor]), clause, ruling)
