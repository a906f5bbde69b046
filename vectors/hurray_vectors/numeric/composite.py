"""Composites, as flat lists of tensors (a head, then its members in pre-order) and as trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..descriptor import Descriptor
from ..element_types import ElementType
from ..layouts import GROUP, OVERLAY, PARTITION, Composite
from ..sections import BASE, CORRECTION, Shard
from ..tensor import Tensor
from .array import Index

Tensors = Tensor | Sequence[Tensor]
"""One tensor, or a head followed by its members."""
Placed = tuple[Index, Tensors]
"""A member, after the index in the head at which it starts."""


def flat(tensors: Tensors) -> list[Tensor]:
    """As a list, also of one. Raises ValueError if an item is not a Tensor."""
    listed: list[Any] = list(tensors) if isinstance(tensors, list | tuple) else [tensors]
    if not all(isinstance(each, Tensor) for each in listed):
        raise ValueError("a Tensor is needed here; from_array makes one from an array")
    return listed


def partition(element_type: ElementType, shape: tuple[int, ...], *members: Placed) -> list[Tensor]:
    """Each member comes with its offset in the head."""
    tensors = [Tensor(Descriptor(element_type, shape, Composite(PARTITION, len(members))))]
    for offset, member in members:
        tensors += _member(member, Shard(shape, offset), None)
    return tensors


def overlay(
    element_type: ElementType, combine_op: int, base: Tensor, *corrections: Placed
) -> list[Tensor]:
    """A head of the base's shape. Each correction comes with its offset. They apply in order."""
    shape = flat(base)[0].descriptor.shape
    layout = Composite(OVERLAY, 1 + len(corrections), combine_op)
    tensors = [Tensor(Descriptor(element_type, shape, layout))]
    tensors += _member(base, Shard(shape, (0,) * len(shape)), BASE)
    for offset, correction in corrections:
        tensors += _member(correction, Shard(shape, offset), CORRECTION)
    return tensors


def group(element_type: ElementType, shape: tuple[int, ...], *members: Tensors) -> list[Tensor]:
    """Unrelated members, under a head whose type and shape are only advisory."""
    head = Tensor(Descriptor(element_type, shape, Composite(GROUP, len(members))))
    return [head, *(tensor for member in members for tensor in flat(member))]


def _member(member: Tensors, shard: Shard, role: int | None) -> list[Tensor]:
    first, *rest = flat(member)
    descriptor = replace(first.descriptor, shard=shard, member_role=role)
    return [replace(first, descriptor=descriptor), *rest]


@dataclass(frozen=True)
class Tree:
    """A `tensor`, with the `members` that it binds if it is a head."""

    tensor: Tensor
    members: tuple["Tree", ...]

    @staticmethod
    def of(tensors: Tensors) -> "Tree":
        """The first tensor, with the members that it binds."""
        return Tree.of_next(iter(flat(tensors)))

    @staticmethod
    def of_next(tensors: Iterator[Tensor]) -> "Tree":
        """Takes one tensor and its members from `tensors`."""
        tensor = next(tensors, None)
        if tensor is None:
            raise ValueError("the list ends before its last member")
        layout = tensor.descriptor.layout
        count = layout.member_count if isinstance(layout, Composite) else 0
        return Tree(tensor, tuple([Tree.of_next(tensors) for _ in range(count)]))

    def flat(self) -> list[Tensor]:
        """In write order: each head, and then its members."""
        return [self.tensor, *(tensor for member in self.members for tensor in member.flat())]

    @property
    def descriptor(self) -> Descriptor:
        """That of the root, which for a composite is the head."""
        return self.tensor.descriptor

    @property
    def rule(self) -> int | None:
        """None for a tensor that is not a head."""
        layout = self.descriptor.layout
        return layout.rule if isinstance(layout, Composite) else None
