"""Block-paged tensors: pages, tables and per-slot parameters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ... import element_types as t
from ...authoring import Pack
from ...element_types import ElementType
from ...layouts import BlockPaged
from ...numeric import Array, codec, paged
from ...numeric.question import elements, values
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor
from ...tensor import Tensor
from .extents import EXTENT, SHORT
from .samples import junk, packing_clauses, poked, quantized, resized, sample, with_buffer

_TOKENS = "paged-tokens"
_SCALES = "paged-scales"
_TABLE = "sparse-data"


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


def add(g: Pack) -> None:
    _valid(g)
    _broken(g)
    _quantized(g)
    _part_filled(g)


def _valid(g: Pack) -> None:
    odd = _Batch(3, 4, (3, 6), ([2], [3, 1]), (1, 3))
    for each in (t.BOOL, t.INT2, t.UINT4, t.FLOAT6_E3M2, t.FLOAT8_E4M3, t.BFLOAT16):
        g.accept(
            f"paged/{each.name}",
            f"Full pages of nine {each.name} elements.",
            elements(odd.tensor(each), odd.lengths),
            packing_clauses(each),
            _TOKENS,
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
        g.accept(
            f"paged/{name}",
            description,
            elements(tensor, batch.lengths),
            "paged.token-bounds" if name in ("one-sequence", "ragged") else "",
            _TOKENS,
            hint="seq_ptr counts pages, not tokens, and each sequence starts a new page.",
            ungraded=batch.uncertain(tensor),
        )
    g.accept(
        "paged/values",
        "The values run over the sequences' tokens in order.",
        values(_FULL.tensor(t.FLOAT32), _FULL.lengths),
        rulings=_TOKENS,
    )
    tensor = _EXAMPLE.tensor(t.FLOAT16)
    g.tolerated(
        "paged/lengths-decide",
        "Only the caller's token counts say how much of each last page is live.",
        values(tensor, _EXAMPLE.lengths),
        "paged.token-counts",
        _TOKENS,
        ungraded=_EXAMPLE.uncertain(tensor),
    )


def _broken(g: Pack) -> None:
    batch = _Batch(2, 5, (4, 0, 2), ([3, 0], [], [4]))
    tensor, lengths = batch.tensor(t.INT16), batch.lengths
    twin = g.accept(
        "paged/table-holds",
        "The table reaches the last page, and every buffer is exact.",
        elements(tensor, lengths),
    )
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
        g.reject(
            f"paged/{name}",
            "A bad page table.",
            twin.becomes(edit, elements(edited, lengths)),
            f"paged.{clause}",
            _TABLE,
        )
    for name, wrong in {"too-few": (4, 0, 1), "past-pages": (5, 0, 1)}.items():
        g.refused(
            f"paged/lengths-{name}",
            "The token counts do not match the tensor.",
            twin.becomes(f"sequence_lengths = {list(wrong)}", elements(tensor, wrong)),
            "paged.token-counts",
            _TOKENS,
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
        g.reject(
            f"paged/{name}",
            "Bytes that a live token needs are missing.",
            twin.becomes(edit, elements(edited, lengths)),
            clause,
            EXTENT if clause == SHORT else ("buffer-count",),
        )
    g.tolerated(
        "paged/pool-oversized",
        "The pool has room for a page more than num_pages.",
        elements(resized(tensor, 0, 24), lengths),
        "paged.size",
        EXTENT,
    )
    wide = _Batch(2, 3, (4,), ([2, 1],), index_type=1)
    tensor = wide.tensor(t.INT16)
    twin = g.accept(
        "paged/uint64-table-holds",
        "A 64-bit table reaches the last page.",
        elements(tensor, wide.lengths),
    )
    g.reject(
        "paged/page-wraps",
        "A page id whose offset wraps to that of a real page.",
        twin.becomes(
            "block_table[0] = 2^63 + 2",
            elements(poked(tensor, 1, t.UINT64, {0: 2**63 + 2}), wide.lengths),
        ),
        "paged.page-bounds",
        _TABLE,
    )


def _quantized(g: Pack) -> None:
    lengths, codes = _FULL.lengths, _FULL.tensor(t.UINT8)
    g.accept(
        "paged/per-tensor",
        "One inline scale serves the whole cache.",
        values(quantized(codes, PerTensor(0.0371, 30)), lengths),
        rulings=_SCALES,
    )
    for axis in (1, 2):
        g.tolerated(
            f"paged/per-channel-axis-{axis}",
            "Per-channel parameters go by channel, though another passage gives one to each slot.",
            values(quantized(codes, PerChannel(axis, 3, 4)), lengths),
            rulings=_SCALES,
            agreed=False,
        )
    hint = "There is one scale for each slot of the pool, found through the block table."
    per_slot = {
        "asymmetric": quantized(codes, PerBlock(0, 2, 3, 4)),
        "int4": quantized(_FULL.tensor(t.INT4), PerBlock(0, 2, 3, None, t.FLOAT16)),
    }
    twins = {
        name: g.accept(
            f"paged/per-slot-{name}",
            "Per-block parameters belong to slots, so a shared page keeps its values.",
            values(tensor, lengths),
            "paged.slot-scales",
            _SCALES,
            hint=hint,
        )
        for name, tensor in per_slot.items()
    }
    g.reject(
        "paged/scale-per-page",
        "There is a scale for each page where each slot needs one.",
        twins["asymmetric"].becomes(
            "the scale buffer is cut to num_pages entries",
            values(resized(per_slot["asymmetric"], 3, -20), lengths),
        ),
        "quant.parameter-extent",
        "paged-scales quant-validation",
        hint=hint,
    )
    _slot_scales(g)
    long = _Batch(16, 2, (16,), ([1],), (1, 2))
    for scheme, each in ((Nf4(0, 16, 3), t.UINT4), (Mxfp(0, 16, 3), t.INT8)):
        twin = g.accept(
            f"paged/per-slot-{each.name}-page-16",
            "Sixteen slots a page, each with its own scale.",
            values(quantized(long.tensor(each), PerBlock(0, 16, 3)), long.lengths),
            "paged.slot-scales",
            _SCALES,
        )
        g.refused(
            f"paged/{scheme.name}",
            "Nothing says how this scheme's blocks meet pages.",
            twin.becomes(
                f"the scheme becomes {scheme.name}",
                values(quantized(long.tensor(each), scheme), long.lengths),
            ),
            "paged.scheme",
            _SCALES,
        )


def _slot_scales(g: Pack) -> None:
    # The tokens are in slots 8 to 11, and 0 to 2.
    batch = _Batch(4, 3, (7,), ([2, 0],), (1, 2))
    tensor, lengths = quantized(batch.tensor(t.INT8), PerBlock(0, 4, 3)), batch.lengths
    twin = g.accept(
        "paged/per-slot-part-filled",
        "One page is unused, and one slot of another.",
        values(tensor, lengths),
        rulings=_SCALES,
    )
    nan = codec.encode(t.FLOAT32, math.nan)
    for slot, code, scale in ((8, 0, "0"), (11, nan, "NaN"), (0, nan, "NaN"), (2, 0, "0")):
        g.refused(
            f"paged/bad-scale-in-slot-{slot}",
            f"A token's scale is {scale}.",
            twin.becomes(
                f"scale[{slot}] = {scale}",
                values(poked(tensor, 3, t.FLOAT32, {slot: code}), lengths),
            ),
            "per-block.scale-values",
            "zero-scale",
        )
    g.tolerated(
        "paged/bad-scales-unused",
        "Slots that hold no token have scales of 0 and NaN.",
        values(poked(tensor, 3, t.FLOAT32, {3: 0, 4: nan, 7: 0}), lengths),
        "paged.token-bounds",
        _SCALES,
    )


def _part_filled(g: Pack) -> None:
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
            twin = g.tolerated(
                prefix,
                f"The {name} of slots that hold no token are not legal.",
                ask(tensor, lengths),
                "paged.token-bounds",
                ruling,
                ungraded=batch.uncertain(tensor),
            )
            decoded = name == "exponents" and ask is values
            for slot in (12, 15, 0, 8):
                (g.reject if decoded else g.refused)(
                    f"{prefix}-slot-{slot}",
                    f"The {name} of a slot that must hold a token are not legal.",
                    twin.becomes(
                        f"slot {slot} of buffer {buffer} has the bits 0x{code:X}",
                        ask(poked(tensor, buffer, kind, {slot: code}), lengths),
                    ),
                    clause,
                    ruling,
                )
