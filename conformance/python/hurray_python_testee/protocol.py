"""The request loop of docs/operations.md."""

import traceback
from collections.abc import Callable
from typing import BinaryIO, TextIO

from . import checks, encode, fields, package, tensors
from .package import CannotAsk, Reply, Request, hurray

# The classes that the package's own derive from (python-bindings.md:623), and two with which
# Python refuses a size. Which of them it raises is graded by the operation `python`.
_REFUSALS = (ValueError, OSError, NotImplementedError, OverflowError, MemoryError)


def _hello(_: Request) -> Reply:
    return {"protocol": 1, **package.identity(), "features": package.features()}


_OPERATIONS: dict[str, Callable[[Request], Reply]] = {
    "hello": _hello,
    "decode": fields.decode,
    "encode": encode.encode,
    "elements": tensors.elements,
    "values": tensors.values,
    "read_stream": tensors.read_stream,
    "write_stream": tensors.write_stream,
    "read_file": tensors.read_file,
    "write_file": tensors.write_file,
}


def _answer(operation: str, request: Request) -> tuple[Reply, str]:
    try:
        if operation == "python":
            return checks.answer(request)
        if operation not in _OPERATIONS:
            raise CannotAsk("the Python API has no such operation")
        return _OPERATIONS[operation](request), "accept"
    except CannotAsk as error:
        return {}, f"unsupported {error}"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A Rust panic arrives as a BaseException.
        internal = isinstance(error, getattr(hurray, "InternalError", ()))
        if isinstance(error, _REFUSALS) and not internal:
            return {}, f"reject {error}"
        traceback.print_exc()
        return {}, f"crash {type(error).__name__}: {error}"


def _text(value: object) -> str:
    match value:
        case bytes():
            return value.hex()
        case list():
            return " ".join(map(_text, value))
        case bool():
            return str(int(value))
    return " ".join(str(value).splitlines())


def serve(requests: TextIO, replies: BinaryIO) -> None:
    """Answers each request in turn, until there are no more."""
    lines = (line.rstrip("\n") for line in requests)
    for operation in lines:
        request = dict(line.split("=", 1) for line in iter(lambda: next(lines, ""), ""))
        reply, status = _answer(operation, request)
        for line in (*(f"{name}={_text(value)}" for name, value in reply.items()), _text(status)):
            replies.write(line.encode(errors="backslashreplace") + b"\n")
        replies.flush()
