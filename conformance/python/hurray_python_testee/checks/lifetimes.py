"""Whether memory lives as long as anything points at it, and no longer.

The memory is an array's, and a weak reference watches it. So freed memory is never read, and a
package may keep it alive through the tensor or by any equivalent means.
"""

import gc
import sys
import weakref
from collections.abc import Callable
from typing import Any

from .. import access
from ..capsules import DLPack, export
from ..package import CannotAsk, Reply, Request, as_in_cookbook, hurray
from .common import aligned_array, call, check


def settle() -> None:
    """Lets a binding drop the references that it has put off until its next call."""
    for _ in range(2):
        access.written([])
        gc.collect()


def _consumed(tensor: Any) -> DLPack:
    view = DLPack(export(tensor))
    view.consume()
    return view


_HOLDERS: dict[str, Callable[[Any], object]] = {
    "tensor": lambda tensor: tensor,
    "array": lambda tensor: tensor.__array__(),
    "buffer": lambda tensor: tensor.buffer(0),
    "values": lambda tensor: tensor.values,
    "array of values": lambda tensor: tensor.values.__array__(),
    "unused dlpack capsule": export,
    "consumed dlpack capsule": _consumed,
    "unused hurray capsule": lambda tensor: tensor.__hurray__(),
    "consumed hurray capsule": lambda tensor: hurray.from_hurray(tensor),
}


def _watched(holder: str) -> tuple[Any, Callable[[], object]]:
    """A tensor over memory that nothing else holds, and a weak reference to that memory."""
    array = aligned_array([1, 2], "float32")
    if "values" in holder:
        indices = aligned_array([[0, 0], [1, 1]], "uint64")
        tensor = as_in_cookbook(hurray.sparse_coo, array, indices, [2, 2])
    else:
        tensor = hurray.from_numpy(array)
    return tensor, weakref.ref(array.base)


def _drop(holders: list[object]) -> None:
    if isinstance(holder := holders.pop(), DLPack):
        holder.delete()


@check
def lifetime(request: Request) -> Reply:
    name = request["holder"]
    tensor, memory = _watched(name)
    tensors = [tensor]
    del tensor
    settle()
    if memory() is None and name != "tensor":
        raise CannotAsk("the tensor does not keep its array, so its memory cannot be watched")

    def hold() -> list[object]:
        return [call(lambda: _HOLDERS[name](tensors[0]))]

    def references_after_a_round() -> int:
        _drop(hold())
        settle()
        return sys.getrefcount(tensors[0])

    # The first round may leave a view that the tensor keeps for the next.
    references = references_after_a_round()
    reply: Reply = {"references_left_on_tensor": references_after_a_round() - references}
    holders = hold()
    tensors.clear()
    settle()
    if memory() is None:
        return reply | {"kept_while_held": False}
    _drop(holders)
    settle()
    return reply | {"kept_while_held": True, "freed_afterwards": memory() is None}
