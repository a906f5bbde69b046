"""What an implementer may have overlooked in a tensor, for the hint of any case that reads it."""

from collections.abc import Iterator

from ..descriptor import Descriptor
from ..layouts import BlockPaged
from ..schemes import PerChannel


def about(d: Descriptor) -> Iterator[str]:
    if d.byte_offset:
        yield f"byte_offset is {d.byte_offset}: index 0 lies at that byte of buffer 0."
    if isinstance(d.layout, BlockPaged):
        yield "Each token's page is looked up in the block table."
    if isinstance(d.quantization, PerChannel) and d.quantization.axis:
        yield f"The axis is {d.quantization.axis}: were the scales taken along another axis?"
