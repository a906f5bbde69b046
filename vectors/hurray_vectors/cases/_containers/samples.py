"""Small tensors that are valid down to their last byte."""

import hashlib
import struct
from dataclasses import replace

from ... import element_types as t, layouts, schemes
from ...descriptor import Descriptor
from ...sections import Shard, Statistics
from ...sizing import describe
from ...tensor import Tensor


def noise(size: int, seed: bytes) -> bytes:
    """Bytes with no pattern that a misplaced read could match, the same on every platform."""
    return hashlib.shake_128(seed).digest(size)


def filled(descriptor: Descriptor, *others: bytes) -> Tensor:
    """Noise in buffer 0, which suits any type that has no padding bits, and then `others`."""
    values = noise(descriptor.buffers[0].byte_size, descriptor.encode())
    return Tensor(descriptor, (values, *others))


def dense(element: t.ElementType, *shape: int) -> Tensor:
    return filled(describe(element, shape))


def page_aligned(tensor: Tensor, **handle: int) -> Tensor:
    """With the alignment that a writer declares for a device, another process or RDMA."""
    handles = (replace(each, alignment=4096, **handle) for each in tensor.descriptor.buffers)
    return replace(tensor, descriptor=replace(tensor.descriptor, buffers=tuple(handles)))


def _packed(code: str, *items: float) -> bytes:
    return struct.pack(f"<{len(items)}{code}", *items)


MATRIX = dense(t.FLOAT32, 3, 4)
VECTOR = dense(t.INT16, 7)
SCALAR = dense(t.UINT8)
EMPTY = dense(t.FLOAT32, 3, 0, 5)
BOOLS = Tensor(describe(t.BOOL, (11,)), (b"\x4d\x05",))

COO = filled(describe(t.FLOAT32, (4, 4), layouts.Coo(3)), _packed("Q", 0, 1, 2, 0, 3, 3))
CSR = filled(
    describe(t.FLOAT32, (4, 5), layouts.Csr(5)),
    _packed("Q", 0, 3, 2, 1, 4),
    _packed("Q", 0, 2, 3, 5, 5),
)
CSC = filled(describe(t.INT8, (4, 2), layouts.Csc(3)), _packed("Q", 1, 0, 3), _packed("Q", 0, 1, 3))
CSF = Tensor.holding(
    Descriptor(t.FLOAT32, (2, 3, 4), layouts.Csf(4, (0, 1, 2))),
    _packed("f", 1, 2, 3, 4),
    *(_packed("Q", *a) for a in ((0, 2), (0, 1), (0, 2, 3), (0, 2, 1), (0, 1, 2, 4), (1, 3, 0, 2))),
)
EMPTY_CSR = filled(describe(t.FLOAT32, (4, 5), layouts.Csr(0)), b"", bytes(40))
EMPTY_CSF = filled(
    describe(t.FLOAT32, (2, 3, 4), layouts.Csf(0, (0, 1, 2))),
    *(bytes(size) for size in (16, 0, 8, 0, 8, 0)),
)
PAGED = filled(
    describe(t.FLOAT16, (12, 2, 3), layouts.BlockPaged(4, 3, 2, layer_index=3)),
    _packed("I", 2, 0, 1),
    _packed("I", 0, 2, 3),
)
PER_CHANNEL = filled(
    describe(t.INT8, (3, 5), quantization=schemes.PerChannel(0, 1, 2)),
    _packed("f", 0.5, 0.25, 3),
    _packed("i", -3, 0, 7),
)

# Signalling and payload-carrying NaNs, a subnormal and minus zero.
_FRAGILE = Tensor(describe(t.FLOAT32, (4,)), (_packed("I", 0x7F800001, 0xFFC12345, 1, 2**31),))
# Its data looks like the next descriptor, and then like the end of a file.
_DECOY = Tensor(describe(t.UINT8, (65,)), (MATRIX.descriptor.encode() + b"HRRY",))

# Name: description, tensors, clauses.
CONTENTS: dict[str, tuple[str, tuple[Tensor, ...], str]] = {
    "tier-1-types": (
        "One tensor of each Tier 1 type.",
        (*(dense(e, 3 + i % 2) for i, e in enumerate(t.TIER_1) if e is not t.BOOL), BOOLS),
        "type.tier-1",
    ),
    "fragile-floats": (
        "NaN payloads, a subnormal and minus zero keep their bits.",
        (_FRAGILE,),
        "type.bit-preservation",
    ),
    "int4": ("Packed 4-bit elements.", (dense(t.INT4, 2, 3), SCALAR), "type.bit-preservation"),
    "dense-layouts": (
        "A column-major, a reversed, a tiled and a Morton tensor.",
        (
            filled(describe(t.INT32, (2, 3), layouts.ColumnMajor())),
            filled(describe(t.INT32, (2, 3), layouts.Strided((-3, 1)), byte_offset=12)),
            filled(describe(t.INT32, (3, 3), layouts.Tiled((2, 2)))),
            filled(describe(t.INT32, (3, 2), layouts.Morton((2, 1)))),
        ),
        "compliance.layouts",
    ),
    "sparse-layouts": (
        "COO, CSR, CSC and CSF tensors, with two to seven buffers each.",
        (COO, CSR, CSC, CSF),
        "compliance.layouts",
    ),
    "block-paged": ("A page pool, its table and its pointers.", (PAGED,), "paged.encoding"),
    "quantized": ("Codes, scales and zero points.", (PER_CHANNEL, SCALAR), "quant.encoding"),
    "shard": (
        "A shard keeps its place in its parent.",
        (filled(replace(MATRIX.descriptor, shard=Shard((9, 6), (5, 1)))),),
        "shard.encoding",
    ),
    "statistics": (
        "Statistics travel with their tensor.",
        (replace(BOOLS, descriptor=replace(BOOLS.descriptor, statistics=Statistics(1, nnz=6))),),
        "statistics.encoding",
    ),
    "empty-tensors": (
        "Empty tensors come first, between others, and last.",
        (EMPTY, VECTOR, dense(t.INT8, 0), SCALAR, dense(t.BOOL, 0, 2)),
        "shape.empty",
    ),
    "empty-buffers": (
        "Sparse tensors with no entries have empty buffers before and after full ones.",
        (EMPTY_CSR, EMPTY_CSF, VECTOR),
        "shape.empty",
    ),
    "data-like-framing": (
        "Data that looks like a descriptor is still data.",
        (_DECOY, VECTOR),
        "header.length-advance",
    ),
}
