"""Block-paged tensors: pages, tables and per-slot parameters."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ... import element_types as t
from ...case import Case
from ...element_types import ElementType
from ...layouts import BlockPaged
from ...numeric import Array, codec, paged
from ...numeric.question import elements, values
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor
from ...tensor import Tensor
from .extents import EXTENT, SHORT
from .samples import junk, packing_clauses, poked, quantized, resized, sample, with_buffer

_TOKENS = ("paged-tokens",)
_SCALES = ("paged-scales",)
_TABLE = ("sparse-data",)


@dataclass(frozen=True)
class _Batch:
    """The sequences of a cache: their token counts, and the pages of each."""

    page_size: int
    num_pages: int
    lengths: Sequence[int]
    pages: Sequence[Sequence[int]]
    token_shape: tuple[int, int] = (2, 3)
    index_type: int = 0

    def tensor(self, element_type: ElementType) -> Tensor:
        """Tokens take their contents from their slots, so those that share a page agree."""
        size, width = self.page_size, math.prod(self.token_shape)
        pool = sample(element_type, (self.num_pages * size * width,)).codes
        slots = [
            own[token // size] * size + token % size
            for length, own in zip(self.lengths, self.pages, strict=True)
            for token in range(length)
        ]
        codes = tuple(code for slot in slots for code in pool[slot * width : (slot + 1) * width])
        array = Array(element_type, (len(slots), *self.token_shape), codes)
        layout = BlockPaged(size, self.num_pages, len(self.lengths), index_type=self.index_type)
        return paged.build(array, layout, self.lengths, self.pages, junk(element_type))

    def uncertain(self, tensor: Tensor) -> set[int]:
        width = math.prod(self.token_shape)
        tokens = paged.uncertain_tokens(tensor, self.lengths)
        return {token * width + i for token in tokens for i in range(width)}


_FULL = _Batch(2, 5, (4, 6), ([3, 1], [3, 4, 0]))
_EXAMPLE = _Batch(4, 5, (6, 3), ([0, 1], [0]), (2, 8))


def cases() -> Iterator[Case]:
    yield from _valid()
    yield from _broken()
    yield from _quantized()
    yield from _part_filled()


def _valid() -> Iterator[Case]:
    odd = _Batch(3, 4, (3, 6), ([2], [3, 1]), (1, 3))
    for each in (t.BOOL, t.INT2, t.UINT4, t.FLOAT6_E3M2, t.FLOAT8_E4M3, t.BFLOAT16):
        yield elements(odd.tensor(each), odd.lengths).accept(
            f"paged/{each.name}",
            f"Full pages of nine {each.name} elements.",
            *packing_clauses(each),
            rulings=_TOKENS,
            hint="Pages are not padded to bytes." if each.bits < 8 else None,
        )
    for name, batch, description in [
        ("example", _EXAMPLE, "The pages and sequences of the specification's example."),
        ("shared-prefix", _FULL, "Two sequences share their first page."),
        ("uint64-indices", _Batch(2, 5, (4, 2), ([4, 1], [2]), index_type=1), "64-bit tables."),
        ("one-sequence", _Batch(4, 3, (7,), ([2, 0],)), "The last page has an unused slot."),
        (
            "ragged",
            _Batch(4, 6, (5, 1, 9), ([5, 0], [2], [4, 1, 3])),
            "Each last page has one token.",
        ),
        ("empty-sequence", _Batch(2, 3, (2, 0, 2), ([2], [], [0])), "A sequence has no pages."),
        ("page-size-1", _Batch(1, 4, (1, 3), ([3], [1, 3, 0])), "Each token has its own page."),
        ("page-repeated", _Batch(2, 2, (6,), ([1, 0, 1],)), "There are more tokens than slots."),
        ("empty-batch", _Batch(4, 0, (), ()), "There are no sequences."),
    ]:
        tensor = batch.tensor(t.FLOAT16)
        yield elements(tensor, batch.lengths).accept(
            f"paged/{name}",
            description,
            *(["paged.token-bounds"] if name in ("one-sequence", "ragged") else []),
            rulings=_TOKENS,
            hint="seq_ptr counts pages, not tokens, and each sequence starts a new page.",
            ungraded=batch.uncertain(tensor),
        )
    yield values(_FULL.tensor(t.FLOAT32), _FULL.lengths).accept(
        "paged/values", "The values run over the sequences' tokens in order.", rulings=_TOKENS
    )
    tensor = _EXAMPLE.tensor(t.FLOAT16)
    yield values(tensor, _EXAMPLE.lengths).tolerate(
        "paged/lengths-decide",
        "Only the caller's token counts say how much of each last page is live.",
        "paged.token-counts",
        rulings=_TOKENS,
        ungraded=_EXAMPLE.uncertain(tensor),
    )


def _broken() -> Iterator[Case]:
    batch = _Batch(2, 5, (4, 0, 2), ([3, 0], [], [4]))
    tensor, lengths = batch.tensor(t.INT16), batch.lengths
    twin = elements(tensor, lengths).accept(
        "paged/table-holds",
        "The table reaches the last page, and every buffer is exact.",
    )
    yield twin
    shifted = with_buffer(tensor, 1, codec.pack(t.UINT32, [1]) + tensor.data[1])
    shifted = with_buffer(shifted, 2, codec.pack(t.UINT32, [1, 3, 3, 4]))
    for name, clause, edited, edit in [
        (
            "pointer-start",
            "pointer-start",
            shifted,
            "an entry that no sequence owns leads the table",
        ),
        ("pointer-end", "pointer-end", poked(tensor, 2, t.UINT32, {3: 4}), "seq_ptr[3] = 4"),
        (
            "pointer-falls",
            "pointer-monotonic",
            poked(tensor, 2, t.UINT32, {1: 3}),
            "seq_ptr[1] = 3",
        ),
        ("page-at-count", "page-bounds", poked(tensor, 1, t.UINT32, {2: 5}), "block_table[2] = 5"),
        (
            "page-negative",
            "page-bounds",
            poked(tensor, 1, t.UINT32, {1: 2**32 - 1}),
            "block_table[1] = 2^32-1",
        ),
    ]:
        yield elements(edited, lengths).refuse(
            f"paged/{name}", "A bad page table.", f"paged.{clause}", twin, edit, rulings=_TABLE
        )
    for name, wrong in {"too-few": (4, 0, 1), "past-pages": (5, 0, 1)}.items():
        yield elements(tensor, wrong).refuse(
            f"paged/lengths-{name}",
            "The token counts do not match the tensor.",
            "paged.token-counts",
            twin,
            f"sequence_lengths = {list(wrong)}",
            rulings=_TOKENS,
        )
    for name, clause, edited, edit in [
        ("pool-short", SHORT, resized(tensor, 0, -1), "the pool loses its last byte"),
        ("seq-ptr-short", SHORT, resized(tensor, 2, -8), "seq_ptr loses two entries"),
        (
            "buffer-missing",
            "buffers.layout-count",
            Tensor.holding(tensor.descriptor, *tensor.data[:2]),
            "seq_ptr is dropped",
        ),
    ]:
        yield elements(edited, lengths).reject(
            f"paged/{name}",
            "Bytes that a live token needs are missing.",
            clause,
            twin,
            edit,
            rulings=EXTENT if clause == SHORT else ("buffer-count",),
        )
    yield elements(resized(tensor, 0, 24), lengths).tolerate(
        "paged/pool-oversized",
        "The pool has room for a page more than num_pages.",
        "paged.size",
        rulings=EXTENT,
    )
    wide = _Batch(2, 3, (4,), ([2, 1],), index_type=1)
    tensor = wide.tensor(t.INT16)
    twin = elements(tensor, wide.lengths).accept(
        "paged/uint64-table-holds", "A 64-bit table reaches the last page."
    )
    yield twin
    yield elements(poked(tensor, 1, t.UINT64, {0: 2**63 + 2}), wide.lengths).refuse(
        "paged/page-wraps",
        "A page id whose offset wraps to that of a real page.",
        "paged.page-bounds",
        twin,
        "block_table[0] = 2^63 + 2",
        rulings=_TABLE,
    )


def _quantized() -> Iterator[Case]:
    lengths, codes = _FULL.lengths, _FULL.tensor(t.UINT8)
    yield values(quantized(codes, PerTensor(0.0371, 30)), lengths).accept(
        "paged/per-tensor", "One inline scale serves the whole cache.", rulings=_SCALES
    )
    for axis in (1, 2):
        yield values(quantized(codes, PerChannel(axis, 3, 4)), lengths).tolerate(
            f"paged/per-channel-axis-{axis}",
            "Per-channel parameters go by channel, though another passage gives one to each slot.",
            rulings=_SCALES,
            ungraded=None,
        )
    hint = "There is one scale for each slot of the pool, found through the block table."
    per_slot = {
        "asymmetric": quantized(codes, PerBlock(0, 2, 3, 4)),
        "int4": quantized(_FULL.tensor(t.INT4), PerBlock(0, 2, 3, None, t.FLOAT16)),
    }
    twins = {
        name: values(tensor, lengths).accept(
            f"paged/per-slot-{name}",
            "Per-block parameters belong to slots, so a shared page keeps its values.",
            "paged.slot-scales",
            rulings=_SCALES,
            hint=hint,
        )
        for name, tensor in per_slot.items()
    }
    yield from twins.values()
    yield values(resized(per_slot["asymmetric"], 3, -20), lengths).reject(
        "paged/scale-per-page",
        "There is a scale for each page where each slot needs one.",
        "quant.parameter-extent",
        twins["asymmetric"],
        "the scale buffer is cut to num_pages entries",
        rulings=("paged-scales", "quant-validation"),
        hint=hint,
    )
    yield from _slot_scales()
    long = _Batch(16, 2, (16,), ([1],), (1, 2))
    for scheme, each in ((Nf4(0, 16, 3), t.UINT4), (Mxfp(0, 16, 3), t.INT8)):
        twin = values(quantized(long.tensor(each), PerBlock(0, 16, 3)), long.lengths).accept(
            f"paged/per-slot-{each.name}-page-16",
            "Sixteen slots a page, each with its own scale.",
            "paged.slot-scales",
            rulings=_SCALES,
        )
        yield twin
        yield values(quantized(long.tensor(each), scheme), long.lengths).refuse(
            f"paged/{scheme.name}",
            "Nothing says how this scheme's blocks meet pages.",
            "paged.scheme",
            twin,
            f"the scheme becomes {scheme.name}",
            rulings=_SCALES,
        )


def _slot_scales() -> Iterator[Case]:
    # The tokens are in slots 8 to 11, and 0 to 2.
    batch = _Batch(4, 3, (7,), ([2, 0],), (1, 2))
    tensor, lengths = quantized(batch.tensor(t.INT8), PerBlock(0, 4, 3)), batch.lengths
    twin = values(tensor, lengths).accept(
        "paged/per-slot-part-filled",
        "One page is unused, and one slot of another.",
        rulings=_SCALES,
    )
    yield twin
    nan = codec.encode(t.FLOAT32, math.nan)
    for slot, code, scale in ((8, 0, "0"), (11, nan, "NaN"), (0, nan, "NaN"), (2, 0, "0")):
        yield values(poked(tensor, 3, t.FLOAT32, {slot: code}), lengths).refuse(
            f"paged/bad-scale-in-slot-{slot}",
            f"A token's scale is {scale}.",
            "per-block.scale-values",
            twin,
            f"scale[{slot}] = {scale}",
            rulings=("zero-scale",),
        )
    yield values(poked(tensor, 3, t.FLOAT32, {3: 0, 4: nan, 7: 0}), lengths).tolerate(
        "paged/bad-scales-unused",
        "Slots that hold no token have scales of 0 and NaN.",
        "paged.token-bounds",
        rulings=_SCALES,
    )


def _part_filled() -> Iterator[Case]:
    """Two sequences end inside a page, so only its first slot is certain to hold a token."""
    batch = _Batch(4, 4, (6, 3), ([3, 0], [2]), (1, 2))
    lengths, scales = batch.lengths, quantized(batch.tensor(t.INT8), PerBlock(0, 4, 3))
    exponents = batch.tensor(t.FLOAT8_E8M0)
    live = paged.slots(exponents, lengths)
    unused = [slot for slot in range(16) if slot not in live]
    exponents = poked(exponents, 0, t.UINT16, dict.fromkeys(unused, 0xFF00))
    scales = poked(scales, 3, t.FLOAT32, dict.fromkeys(unused, 0))
    for name, tensor, buffer, kind, code, clause, ruling in [
        ("exponents", exponents, 0, t.UINT16, 0xFF7F, "value.e8m0-reserved", "e8m0-zero"),
        ("scales", scales, 3, t.FLOAT32, 0, "per-block.scale-values", "paged-scales"),
    ]:
        for ask in (elements, values):
            prefix = f"paged/part-filled/{name}-{ask.__name__}"
            twin = ask(tensor, lengths).tolerate(
                prefix,
                f"The {name} of slots that hold no token are not legal.",
                "paged.token-bounds",
                rulings=(ruling,),
                ungraded=batch.uncertain(tensor),
            )
            yield twin
            for slot in (12, 15, 0, 8):
                yield ask(poked(tensor, buffer, kind, {slot: code}), lengths).refuse(
                    f"{prefix}-slot-{slot}",
                    f"The {name} of a slot that must hold a token are not legal.",
                    clause,
                    twin,
                    f"slot {slot} of buffer {buffer} has the bits 0x{code:X}",
                    rulings=(ruling,),
                )
