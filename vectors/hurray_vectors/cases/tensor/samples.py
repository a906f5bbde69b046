"""Contents for the cases' tensors, and the edits that make invalid ones."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ... import element_types as t
from ...element_types import ElementType
from ...layouts import Layout
from ...numeric import Array, Seeded, codec, dense, quant
from ...numeric.array import Index
from ...schemes import Mxfp, Scheme
from ...tensor import Tensor


def sample(element_type: ElementType, shape: tuple[int, ...], first: int = 1) -> Array:
    """Counts up from `first` where the type can, so that a wrong value shows where it came from."""
    numbers = range(first, first + math.prod(shape))
    if element_type.category == "complex":
        return Array.of(element_type, shape, (complex(n, -n - 0.5) for n in numbers))
    if element_type.bits > 8 or _counts(element_type, numbers):
        return Array.of(element_type, shape, numbers)
    return noise(element_type, shape, first)


def _counts(element_type: ElementType, numbers: range) -> bool:
    return element_type in (t.INT8, t.UINT8) and numbers.stop <= element_type.integer_range.stop


def noise(element_type: ElementType, shape: tuple[int, ...], seed: int = 0) -> Array:
    """Codes of finite values, drawn at random. For types of up to 64 bits."""
    random, codes = Seeded(f"{element_type.name} {shape} {seed}"), list[int]()
    while len(codes) < math.prod(shape):
        code = random.within(range(2**element_type.bits))
        reserved = element_type == t.FLOAT8_E8M0 and code in codec.E8M0_RESERVED
        if not reserved and math.isfinite(abs(codec.decode(element_type, code))):
            codes.append(code)
    return Array(element_type, shape, tuple(codes))


def junk(element_type: ElementType) -> int:
    """A code for places that no reader should return."""
    return int("55" * 16, 16) % (1 << element_type.bits)


def laid_out(
    element_type: ElementType,
    shape: tuple[int, ...],
    layout: Layout | None = None,
    first: int = 1,
    lead: int = 0,
) -> Tensor:
    """A sample in a dense layout, after `lead` bytes of junk."""
    array = sample(element_type, shape, first)
    return dense.build(array, layout, lead=b"\x55" * lead, fill=junk(element_type))


def vector_of(element_type: ElementType, *numbers: float) -> Tensor:
    return dense.build(Array.of(element_type, (len(numbers),), numbers))


def scattered(element_type: ElementType, shape: tuple[int, ...], stored: Iterable[Index]) -> Array:
    """A sample that is zero outside the indices `stored`, and nowhere else."""
    kept = set(stored)
    codes = ((code or 1) * (index in kept) for index, code in sample(element_type, shape).items())
    return Array(element_type, shape, tuple(codes))


def quantized(tensor: Tensor, scheme: Scheme) -> Tensor:
    """Attaches positive scales that use their whole mantissa, and zero points that fit."""
    if not isinstance(scheme, quant.Buffered):
        return quant.attach(tensor, scheme)
    d = tensor.descriptor
    random, count = Seeded(f"{scheme.name} {d.shape}"), quant.parameter_count(d, scheme)
    if isinstance(scheme, Mxfp):
        exponents = random.shuffled(range(-count // 2, count // 2))
        return quant.attach(tensor, scheme, [2.0 ** (e % 61 - 30) for e in exponents])
    scales = [random.within(range(2**18, 2**24)) / 2**23 for _ in range(count)]
    zero_points = [random.within(code_range(d.element_type)) for _ in range(count)]
    return quant.attach(tensor, scheme, scales, zero_points)


def code_range(element_type: ElementType) -> range:
    """Integers whose differences are exact in float32. The 32-bit ones themselves are not."""
    return range(2**30, 2**30 + 2**20) if element_type.bits == 32 else element_type.integer_range


def changed(tensor: Tensor, **fields: Any) -> Tensor:
    """`tensor` with other descriptor fields."""
    return replace(tensor, descriptor=replace(tensor.descriptor, **fields))


def with_buffer(tensor: Tensor, index: int, data: bytes) -> Tensor:
    return Tensor.holding(tensor.descriptor, *tensor.data[:index], data, *tensor.data[index + 1 :])


def resized(tensor: Tensor, index: int, change: int) -> Tensor:
    """`tensor` with one buffer cut, or grown by zero bytes."""
    size = len(tensor.data[index]) + change
    return with_buffer(tensor, index, tensor.data[index][:size].ljust(size, b"\0"))


def poked(tensor: Tensor, index: int, element_type: ElementType, codes: dict[int, int]) -> Tensor:
    """`tensor` with other codes at some positions of one buffer."""
    old = codec.unpack(element_type, tensor.data[index])
    new = (codes.get(position, code) for position, code in enumerate(old))
    return with_buffer(tensor, index, codec.pack(element_type, new))


def packing_clauses(element_type: ElementType) -> tuple[str, ...]:
    packed = {
        1: ("packing.bool", "address.sub-byte"),
        2: ("packing.two-bit", "address.sub-byte"),
        4: ("packing.four-bit", "address.sub-byte"),
        6: ("packing.six-bit", "address.six-bit"),
    }
    return packed.get(element_type.bits, ("address.whole-byte",))
