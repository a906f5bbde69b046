"""Tensors whose elements, offsets, entries, channels, blocks or pages are past 2^16."""

from math import prod

import numpy as np

from ... import element_types as t, layouts
from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import BlockPaged, ColumnMajor, Coo, Csc, Csf, Csr, Layout, Strided, Tiled
from ...numeric import codec, composite, quant, question
from ...numeric.array import Index, index_array
from ...numeric.composite import Tensors
from ...numeric.sparse import Entries
from ...recipes import PERIOD
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel, PerTensor, Scheme
from ...sizing import describe
from ...tensor import Tensor
from ...variants import Valid
from ..ranges.common import NARROW, poked
from .common import COUNT, RULING, filled, pattern

_LATE = (1,) * 7
# PERIOD of every 256 places, and so more than 2^16 of these.
MOST_OF_256 = [i for i in range(2**16 + 1536) if i % 256 % 51 != 7]


def add(g: Pack) -> None:
    for topic in (_dense, _each_type, _far_offsets, _sparse, _quantized, _paged, _composites):
        topic(g)


def _elements(g: Pack, name: str, words: str, tensors: Tensors) -> Valid:
    return g.accept(name, words, question.elements(tensors), "", RULING, hint=NARROW)


def _values(g: Pack, name: str, words: str, tensors: Tensors) -> Valid:
    return g.accept(name, words, question.values(tensors), "", RULING, hint=NARROW)


def _dense(g: Pack) -> None:
    # Whole bytes, so that no spare bit has to be zero.
    for each in (t.BOOL, t.UINT2, t.INT4, t.FLOAT6_E2M3, t.UINT16):
        tensor = filled(describe(each, (1, COUNT + 7)))
        _elements(g, f"dense/{each.name}", f"A row of {COUNT + 7:,} elements.", tensor)
    for each in (t.INT8, t.FLOAT32):
        codes = codec.encode_all(each, [byte - 126 for byte in pattern(COUNT)])
        tensor = Tensor.holding(Descriptor(each, (COUNT,)), codec.pack(each, codes))
        _values(g, f"dense/{each.name}-values", f"{COUNT:,} values.", tensor)
    subjects: dict[str, tuple[Index, Layout, int]] = {
        "column-major": ((257, 259), ColumnMajor(), 0),
        "strided": ((259, 257), Strided((-259, 1)), 258 * 259),
        "tiled": ((257, 259), Tiled((16, 8), ColumnMajor()), 0),
        "large-tile": ((3, 300), Tiled((2, 2**16), inner=ColumnMajor()), 0),
        "nested-tiles": ((5, 300), Tiled((512, 256), inner=Tiled((2, 8), ColumnMajor())), 0),
        "morton": ((300, 7), layouts.Morton((9, 9)), 0),
        "far-strides": ((3, *_LATE, 5), Strided((1, *_LATE, COUNT)), 0),
        "byte-offset": ((3, 5), ColumnMajor(), COUNT),
    }
    for name, (shape, layout, byte_offset) in subjects.items():
        tensor = filled(describe(t.UINT8, shape, layout, byte_offset=byte_offset))
        _elements(g, f"dense/{name}", "Elements lie past byte 2^16 of their buffer.", tensor)


def _each_type(g: Pack) -> None:
    """Each may have a conversion of its own, which works in chunks and then has a tail."""
    count = 2**12 + 8
    for each in (each for each in t.TYPES if each.bits <= 64 and each not in (t.INT8, t.FLOAT32)):
        codes = [byte % 2**each.bits for byte in pattern(count)]
        if each.bits > 8:
            codes = codec.encode_all(each, [*pattern(count)]).tolist()
        elif each in (t.FLOAT8_E4M3, t.FLOAT8_E5M2, t.FLOAT8_E8M0):
            # Values that take few digits.
            codes = codec.encode_all(each, [2 ** (code % 7) for code in codes]).tolist()
        tensor = Tensor.holding(Descriptor(each, (count,)), codec.pack(each, codes))
        _values(g, f"dense/{each.name}-values", f"{count:,} values.", tensor)


def _far_offsets(g: Pack) -> None:
    """A float does not hold these. Bools reach them in an eighth of the bytes."""
    words = "Elements lie past offset 2^24."
    _elements(g, "far/strided", words, filled(describe(t.BOOL, (2, 64), Strided((2**24 + 8, 1)))))
    for each in (t.BOOL, t.UINT2, t.INT4, t.FLOAT6_E3M2, t.INT16):
        # Whole bytes, so that no spare bit has to be zero.
        stride = 8 * (2**16 // each.bits + 1)
        for name, step, start in (
            ("after", stride, 0),
            ("before", -stride, each.byte_size(stride)),
        ):
            tensor = filled(describe(each, (2, 8), Strided((step, 1)), byte_offset=start))
            far = f"Elements lie over 2^16 bytes {name} the first."
            _elements(g, f"far/{each.name}-{name}", far, tensor)
    pages = pool(BlockPaged(16, COUNT, 1), [COUNT - 2, 3], [0, 2], (1, 17), t.BOOL)
    g.accept("far/paged", words, question.elements(pages, [32]), "", RULING, hint=NARROW)


def stored(
    shape: Index, places: list[int], layout: Layout, each: t.ElementType = t.UINT8
) -> Tensor:
    """Stores the elements at `places` of row-major order; for CSC, of column-major order."""
    index = index_array(shape[::-1])[::-1] if isinstance(layout, Csc) else index_array(shape)
    codes = np.frombuffer(pattern(len(places)), np.uint8)
    return Entries(each, shape, index[:, places], codes).tensor(layout)


def _sparse(g: Pack) -> None:
    few = [3, 257, 2**15 + 1, 2**16, COUNT - 1]
    subjects: dict[str, tuple[Index, Layout]] = {
        "coo": ((1, COUNT), Coo(0)),
        "csr-wide": ((1, COUNT), Csr(0)),
        "csr-tall": ((COUNT, 1), Csr(0)),
        "csc-wide": ((1, COUNT), Csc(0)),
        "csc-tall": ((COUNT, 1), Csc(0)),
        "csf": ((1, COUNT, 1), Csf(0, (2, 1, 0))),
    }
    for name, (shape, layout) in subjects.items():
        _elements(g, f"sparse/far/{name}", "Coordinates pass 2^16.", stored(shape, few, layout))
    # The lines are so short that a scan of one costs nothing.
    subjects = {
        "coo": ((2**16 + 1536,), Coo(0)),
        "csr": ((4192, 16), Csr(0)),
        "csc": ((16, 4192), Csc(0)),
        "csf": ((131, 32, 16), Csf(0, (0, 1, 2))),
    }
    for name, (shape, layout) in subjects.items():
        tensor = stored(shape, MOST_OF_256, layout)
        twin = _elements(g, f"sparse/many/{name}", "More than 2^16 entries are stored.", tensor)
        if name != "coo":
            buffer = len(tensor.data) - 1 if name == "csf" else 1
            last = len(tensor.data[0]) - 1
            request = question.elements(poked(tensor, buffer, last, t.UINT64, 16))
            variant = twin.becomes("the last index is its axis's extent", request)
            g.reject(f"sparse/many/{name}-last-at-extent", None, variant, f"{name}.index-bounds")


def scaled(tensor: Tensor, scheme: Scheme) -> Tensor:
    """Each parameter and each product is exact, so every order of evaluation agrees."""
    if not isinstance(scheme, quant.Buffered):
        return quant.attach(tensor, scheme)
    seeds = pattern(quant.parameter_count(tensor.descriptor, scheme), "parameters")
    scales = [2.0 ** (seed % 13) if isinstance(scheme, Mxfp) else seed / 8 for seed in seeds]
    return quant.attach(tensor, scheme, scales, [seed % 101 for seed in seeds])


def _quantized(g: Pack) -> None:
    subjects: dict[str, tuple[str, Index, Scheme]] = {
        "per-tensor": ("values", (COUNT,), PerTensor(0.25, 3)),
        "per-channel": ("channels", (1, COUNT), PerChannel(1, 1, 2)),
        "per-block": ("blocks", (1, 2 * COUNT), PerBlock(1, 2, 1, 2, t.FLOAT16)),
        "per-channel-rows": ("channels", (COUNT, 1), PerChannel(0)),
        "per-block-rows": ("blocks", (COUNT, 2), PerBlock(1, 2)),
        "nf4-rows": ("values", (8200, 8), Nf4(1, 8)),
        "mxfp-rows": ("values", (4100, 16), Mxfp(1, 16)),
        "nf4": ("values", (2, 2**15 + 64), Nf4(1, 8)),
        "mxfp": ("values", (2, 2**15 + 64), Mxfp(1, 16)),
    }
    for name, (what, shape, scheme) in subjects.items():
        tensor = scaled(filled(describe(scheme.storage_types[0], shape)), scheme)
        twin = _values(g, f"quant/{name}", f"There are more than 2^16 {what}.", tensor)
        if name == "per-channel":
            request = question.values(poked(tensor, 1, COUNT - 1, t.FLOAT32, 0))
            variant = twin.becomes("the last scale is 0", request)
            g.reject(f"quant/{name}-last-zero", None, variant, "per-channel.scale-values")


def pool(
    layout: BlockPaged,
    table: list[int],
    starts: list[int],
    token: Index = (1, 1),
    each: t.ElementType = t.INT8,
) -> Tensor:
    """Every page that a sequence has is full."""
    d = Descriptor(each, (len(table) * layout.page_size, *token), layout)
    pages = pattern(each.byte_size(layout.num_pages * layout.page_size * prod(token)))
    return Tensor.holding(d, pages, codec.pack(t.UINT32, table), codec.pack(t.UINT32, starts))


def _paged(g: Pack) -> None:
    far = pool(BlockPaged(2, COUNT, 2), [COUNT - 1, 2**8 + 1, 2**15 + 1, 2**16], [0, 3, 4], (1, 3))
    wide = pool(BlockPaged(1, 2, 1), [1], [0, 1], (257, 259))
    shared = pool(
        BlockPaged(1, PERIOD, 2), [b - 1 for b in pattern(COUNT, "pages")], [0, COUNT - 3, COUNT]
    )
    for name, words, tensor, lengths in (
        ("wide-tokens", "A token has 257 heads of 259.", wide, [1]),
        ("far-pages", "Page ids pass 2^16.", far, [6, 2]),
        (
            "far-scales",
            "The scales of pages past 2^16.",
            scaled(far, PerBlock(0, 2, 3, 4)),
            [6, 2],
        ),
        ("long-table", "The block table has more than 2^16 entries.", shared, [COUNT - 3, 3]),
        (
            "long-page",
            "A page has more than 2^16 slots.",
            pool(BlockPaged(COUNT, 2, 1), [1], [0, 1]),
            [COUNT],
        ),
    ):
        ask = question.values if tensor.descriptor.quantization else question.elements
        g.accept(f"paged/{name}", words, ask(tensor, lengths), "", RULING, hint=NARROW)


def _composites(g: Pack) -> None:
    long, short = (filled(describe(t.UINT8, (n,)), b"%d" % n) for n in (COUNT, 9))
    listed = composite.partition(t.UINT8, (COUNT + 9,), ((COUNT,), short), ((0,), long))
    _elements(g, "composite/partition", "A member begins past 2^16.", listed)
    listed = composite.overlay(t.UINT8, layouts.REPLACE, long, ((COUNT - 20,), short))
    _elements(g, "composite/overlay", "A correction begins past 2^16.", listed)
    # The second member's values go on where the first one's stop, so that the reply repeats.
    members = (filled(describe(t.UINT8, (n,))) for n in (262 * PERIOD, 9))
    listed = composite.group(t.UINT8, (1,), *members)
    _values(g, "composite/group-values", "A member's values begin past 2^16.", listed)
    base = stored((2**16 + 1536,), MOST_OF_256, Coo(0))
    listed = composite.overlay(t.UINT8, layouts.REPLACE, base, ((2**16 + 3,), short))
    _elements(g, "composite/sparse-base", "A base stores more than 2^16 entries.", listed)
    terms = (codec.pack(t.UINT8, [b // 2 for b in pattern(COUNT, name)]) for name in "ab")
    base, step = (Tensor.holding(long.descriptor, data) for data in terms)
    listed = composite.overlay(t.UINT8, layouts.ADD, base, ((0,), step))
    _values(g, "composite/sums", "There are more than 2^16 sums.", listed)
