"""`StreamReader`, `StreamWriter`, `save` and `load`."""

import io
import os
import select
import socket
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from .. import access
from ..package import Reply, Request, as_in_cookbook, hurray
from .common import call, check, given, rewritten

# How long a package may take over what it should do at once. Only a faulty one waits this out.
_PATIENCE = 3.0
# How long another thread waits, so that the package is blocked by then.
_HEAD_START = 0.1


@contextmanager
def _scratch_path() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory, "scratch")


@contextmanager
def _pipe() -> Iterator[tuple[io.FileIO, io.FileIO]]:
    source, sink = os.pipe()
    with io.FileIO(source) as reading, io.FileIO(sink, "w") as writing:
        yield reading, writing


@contextmanager
def _later(seconds: float, function: Callable[[], object]) -> Iterator[None]:
    """Another thread calls `function`, unless the block has ended by then."""
    timer = threading.Timer(seconds, function)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _arrived(pipe: io.FileIO, length: int) -> bytes:
    data = b""
    while len(data) < length and select.select([pipe], [], [], _PATIENCE)[0]:
        if not (more := pipe.read(length - len(data))):
            break
        data += more
    return data


def _source(kind: str, data: bytes, stack: ExitStack) -> Any:
    """One of the transports of python-bindings.md:592, which holds `data` and then ends."""
    if kind == "bytes":
        return data
    if kind == "bytes_io":
        return io.BytesIO(data)
    if kind == "socket":
        near, far = map(stack.enter_context, socket.socketpair())
        far.sendall(data)
        far.close()
        return near
    if kind == "pipe":
        reading, writing = stack.enter_context(_pipe())
        writing.write(data)
        writing.close()
        return reading
    path = stack.enter_context(_scratch_path())
    if kind != "missing_path":
        path.write_bytes(data)
    return stack.enter_context(path.open("rb")) if kind == "file" else str(path)


@check
def read(request: Request) -> Reply:
    with ExitStack() as stack:
        source = _source(request["source"], bytes.fromhex(request["bytes"]), stack)
        reader = call(lambda: hurray.StreamReader(source))
        items = call(lambda: list(reader))
        return {
            "iter_is_itself": iter(reader) is reader,
            "item_count": len(items),
            "ranks": [item.ndim for item in items],
            "are_tensors": all(isinstance(item, hurray.Tensor) for item in items),
        }


@check
def close_reader(request: Request) -> Reply:
    reader = hurray.StreamReader(bytes.fromhex(request["bytes"]))
    if request["by"] == "with":
        with reader as entered:
            next(entered)
    else:
        next(reader)
        reader.close()
    return {"items_afterwards": len(call(lambda: list(reader)))}


@check
def read_before_end(request: Request) -> Reply:
    with _pipe() as (reading, writing):
        writing.write(bytes.fromhex(request["bytes"]))
        with _later(_PATIENCE, writing.close):
            call(lambda: next(hurray.StreamReader(reading)))
            return {"yielded_before_end": not writing.closed}


@check
def write_before_end(request: Request) -> Reply:
    tensor = given(request)
    with _pipe() as (reading, writing), hurray.StreamWriter(writing) as writer:
        call(lambda: writer.write(tensor))
        length = len(access.written([tensor]))
        return {"emitted_before_finish": len(_arrived(reading, length)) == length}


@check
def blocked_reader(request: Request) -> Reply:
    """A reader that holds the GIL waits for ever, since only another thread can feed it."""
    with _pipe() as (reading, writing):

        def feed() -> None:
            writing.write(bytes.fromhex(request["bytes"]))
            writing.close()

        with _later(_HEAD_START, feed):
            return {"item_count": len(call(lambda: list(hurray.StreamReader(reading))))}


@check
def blocked_writer(request: Request) -> Reply:
    """The tensors are more than a pipe holds, and only another thread drains it."""
    tensor, count = given(request), int(request["count"])
    length = count * len(access.written([tensor]))

    def write(pipe: io.FileIO) -> None:
        with hurray.StreamWriter(pipe) as writer:
            for _ in range(count):
                writer.write(tensor)

    with _pipe() as (reading, writing):
        drain = threading.Timer(_HEAD_START, _arrived, (reading, length))
        drain.start()
        try:
            call(lambda: write(writing))
        finally:
            drain.join()
    return {}


@check
def write(request: Request) -> Reply:
    tensors = list(hurray.StreamReader(bytes.fromhex(request["bytes"])))
    with _scratch_path() as path, ExitStack() as stack:
        match request["destination"]:
            case "memory":
                return {"stream": list(call(lambda: access.written(tensors)))}
            case "bytes_io":
                destination: Any = io.BytesIO()
            case "file":
                destination = stack.enter_context(path.open("wb"))
            case _:
                destination = str(path)
        with call(lambda: hurray.StreamWriter(destination)) as writer:
            for tensor in tensors:
                writer.write(tensor)
        return {"stream": list(path.read_bytes())}


@check
def finish_writer(request: Request) -> Reply:
    """The writer is finished `by` its block or by a call, and `then` is called."""
    tensor = given(request)
    with _scratch_path() as path:
        writer = hurray.StreamWriter(str(path))
        if request["by"] == "with":
            with writer as entered:
                entered.write(tensor)
        else:
            writer.write(tensor)
            writer.finish()
        arguments = [tensor] if request["then"] == "write" else []
        call(lambda: getattr(writer, request["then"])(*arguments))
        return {"stream": list(path.read_bytes())}


@check
def callers_descriptor(request: Request) -> Reply:
    tensor = given(request)
    with _scratch_path() as path, suppress(OSError):
        path.write_bytes(bytes.fromhex(request["bytes"]))
        with path.open("r+b", buffering=0) as file:
            number, before = file.fileno(), os.fstat(file.fileno())
            call(lambda: _use(request["class"], file, tensor))
            return {"still_open": os.path.samestat(os.fstat(number), before)}
    return {"still_open": False}


def _use(kind: str, file: Any, tensor: Any) -> None:
    with getattr(hurray, kind)(file) as stream:
        if kind == "StreamReader":
            next(stream)
        else:
            stream.write(tensor)


@check
def load(request: Request) -> Reply:
    with _scratch_path() as path:
        if "file" in request:
            path.write_bytes(bytes.fromhex(request["file"]))
        tensors = call(lambda: hurray.load(str(path)))
        return {} if "errors" in request else rewritten(access.by_name(tensors)["t"])


@check
def save(request: Request) -> Reply:
    tensors = {"t": given(request)}
    with _scratch_path() as path:
        as_in_cookbook(hurray.save, str(path), tensors)
        if "missing_directory" in request:
            call(lambda: hurray.save(str(path.with_name("missing") / "scratch"), tensors))
        return rewritten(access.by_name(call(lambda: hurray.load(str(path))))["t"])
