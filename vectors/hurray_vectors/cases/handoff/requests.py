"""The requests of the operation `handoff`, and the parts of their answers."""

from collections.abc import Sequence
from dataclasses import replace

from ... import element_types as t
from ...request import Plain, Request, values_of
from ...sizing import describe
from ...tensor import Tensor, features_of, tensor_list
from ...values import integers
from .._containers.samples import noise

ALIGNED: Plain = {"below_64": 0, "below_declared": 0}
DEVICE_TAGS = {"cuda": 0x01, "rocm": 0x02, "opencl": 0x08}

_ROLES = {
    "consume": ("handoff.consume",),
    "produce": ("handoff.produce",),
    "pass_on": ("handoff.consume", "handoff.produce"),
    "receive_segment": ("handoff.shared_memory", "file"),
    "consume_capsule": ("handoff.c_abi",),
}


def checking(check: str, tensors: Sequence[Tensor], **given: int | str) -> Request:
    values = values_of({"check": check, **given, **tensor_list(tensors)})
    return Request(values, features_of(tensors).union(_ROLES[check]), "handoff")


def checking_bytes(check: str, tensors: Sequence[Tensor], source: Request) -> Request:
    """The same, for tensors that come as the stream or the file that `source` reads."""
    request = checking(check, tensors)
    return replace(request, input={"check": check, "bytes": source.input["bytes"]})


def distinct(size: int, seed: str) -> Tensor:
    """Bytes that no other tensor has, so that memory which is used twice shows it."""
    return Tensor(describe(t.UINT8, (size,)), (noise(size, seed.encode()),))


def released(tensor: Tensor) -> Plain:
    return {"release_calls": integers([1] * len(tensor.data)), "same_release_arguments": 1}


def given(tensors: Sequence[Tensor]) -> Plain:
    """Every buffer of `tensors` was handed over, aligned, and then left as it was."""
    buffers = [data for tensor in tensors for data in tensor.data]
    reply = {**ALIGNED, "buffer_count": len(buffers)}
    for i, data in enumerate(buffers):
        reply |= {f"data[{i}]": data, f"changed[{i}]": 0}
    return reply
