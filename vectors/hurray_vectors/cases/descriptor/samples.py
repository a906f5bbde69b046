"""Descriptors with other buffer tables than `describe` gives."""

from dataclasses import replace

from ...descriptor import Descriptor
from ...sections import Buffer


def sized(descriptor: Descriptor, *sizes: int) -> Descriptor:
    """`descriptor` with CPU buffers of these sizes."""
    return replace(descriptor, buffers=tuple(Buffer(size) for size in sizes))


def sizes_of(descriptor: Descriptor) -> list[int]:
    return [buffer.byte_size for buffer in descriptor.buffers]


def resized(descriptor: Descriptor, index: int, by: int) -> Descriptor:
    """`descriptor` with one buffer larger or smaller."""
    sizes = sizes_of(descriptor)
    sizes[index] += by
    return sized(descriptor, *sizes)


def with_handles(descriptor: Descriptor, **fields: int) -> Descriptor:
    """`descriptor` with the same fields changed in every buffer handle."""
    return replace(descriptor, buffers=tuple(replace(b, **fields) for b in descriptor.buffers))
