"""The requests of the operation `python`, and their answers."""

from collections.abc import Sequence
from dataclasses import replace

from ...authoring import Pack
from ...descriptor import Descriptor
from ...numeric import dense
from ...request import Plain, Request, values_of, writing
from ...tensor import Tensor, stream_wire
from ...values import Hex, Stored, Value, integers
from ...wire import Wire

UNSUPPORTED = "hurray.UnsupportedError"
INVALID_DESCRIPTOR = "hurray.InvalidDescriptorError"
BAD_BUFFER = "hurray.BufferError"
FILE_ERROR = "hurray.FileError"
STREAM_ERROR = "hurray.StreamError"

_NOTHING = "nothing"
REWRITTEN = "`stream` lists the bytes that StreamWriter gives for the resulting tensor."


def stream_of(*tensors: Tensor) -> Stored:
    return Stored(stream_wire(tensors).encode(), ".hrrs")


def checking(check: str, *tensors: Tensor, **given: Value | int | bytes) -> Request:
    """The tensors travel as a stream, which is the one way in that the text specifies in full."""
    stream = {"bytes": stream_of(*tensors)} if tensors else {}
    return Request(values_of({"check": check, **stream, **given}), operation="python")


def returns(**observed: Value | int | bytes) -> Plain:
    return {"raised": _NOTHING, **observed}


def raises(error: str = "Exception", **observed: int) -> Plain:
    """A subclass of `error` will do."""
    return {"raised": error, **observed}


def observe(
    g: Pack,
    name: str,
    description: str,
    request: Request,
    clauses: str,
    *answers: Plain,
    ruling: str = "",
    hint: str | None = None,
    optional: bool = False,
) -> None:
    """Any of the `answers` passes. If the case is `optional`, so does not getting that far."""
    errors = [str(answer["raised"]) for answer in answers if answer["raised"] != _NOTHING]
    request = request.adding(errors=" ".join(errors)) if errors else request
    request = replace(request, alternatives=tuple(map(values_of, answers[1:]))).expecting(
        answers[0]
    )
    if optional:
        rulings = f"{ruling} python-signatures"
        g.tolerated(name, description, request, clauses, rulings, hint=hint, grades=clauses)
    else:
        g.accept(name, description, request, clauses, ruling, hint=hint)


def elements_of(tensor: Tensor) -> Hex:
    """Of a dense tensor, in row-major order, with a whole byte for each narrower element."""
    size = max(tensor.descriptor.element_type.bits // 8, 1)
    return Hex.of(*(code.to_bytes(size, "little") for code in dense.codes(tensor)))


def _byte_list(data: bytes, wire: Wire) -> str:
    """A writer may promise another alignment, so those bytes of `wire` are not graded."""
    free = {i for name, span in wire.spans().items() if name.endswith(".alignment") for i in span}
    return integers(None if i in free else byte for i, byte in enumerate(data))


def encodings(descriptor: Descriptor, data: Sequence[bytes] = ()) -> list[str]:
    """The descriptor and then `data`, with each padding that a quantization payload may have."""
    padded = [other["bytes"] for other in writing(descriptor).alternatives]
    forms = [descriptor.encode(), *(each.data for each in padded if isinstance(each, Stored))]
    return [_byte_list(form + b"".join(data), descriptor.wire()) for form in forms]


def numbered(buffers: Sequence[bytes]) -> dict[str, bytes]:
    return {f"data[{i}]": data for i, data in enumerate(buffers)}


def rewritten(tensor: Tensor, **observed: Value | int) -> list[Plain]:
    """The answers in which `stream` is this tensor."""
    return [returns(**observed, stream=each) for each in encodings(tensor.descriptor, tensor.data)]


def written(*tensors: Tensor) -> Plain:
    """The answer in which `stream` is these tensors, none of them quantized."""
    wire = stream_wire(tensors)
    return returns(stream=_byte_list(wire.encode(), wire))
