"""The paths, pipes and sockets that streams run over."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import select
from collections.abc import Iterator
from typing import Any

from . import _core
from ._arguments import path_bytes
from ._errors import Error, FileError, MissingFileError, StreamError

_PLAIN_FILES = (
    io.RawIOBase,
    io.BufferedReader,
    io.BufferedWriter,
    io.BufferedRandom,
    io.TextIOWrapper,
)
_MOST_PARTS = 1024  # IOV_MAX.
_LARGE_READ = 1 << 20  # More than a file's buffer holds, so it is read in place.


@contextlib.contextmanager
def as_file_error(what: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except OSError as error:
        kind = MissingFileError if error.errno == errno.ENOENT else FileError
        raise kind(error.errno, f"{what}: {error.strerror or error}") from error


def _layers(endpoint: Any) -> Iterator[Any]:
    """A file object, and those below it down to the raw file or the socket."""
    yield endpoint
    for below in ("buffer", "raw", "_sock"):
        endpoint = getattr(endpoint, below, endpoint)
        yield endpoint


def _transforms(layer: Any) -> bool:
    """Whether its descriptor is that of what lies below its compression or encryption."""
    is_plain = isinstance(layer, _PLAIN_FILES) or not isinstance(layer, io.IOBase)
    return not is_plain or hasattr(layer, "getpeercert")


def _descriptor_of(endpoint: Any) -> int:
    kind = type(endpoint).__name__
    try:
        descriptor = int(endpoint.fileno())
    except (AttributeError, io.UnsupportedOperation):
        raise TypeError(
            f"expected a path or an object with a file descriptor, and {kind} has no fileno(). "
            "In memory, read from its getvalue(), and write with StreamWriter().getvalue()"
        ) from None
    if any(map(_transforms, _layers(endpoint))):
        raise TypeError(f"a stream on the fileno() of a {kind} would bypass it: pass bytes instead")
    return descriptor


def _binary_layer(file: Any) -> Any:
    """The bytes below a text file, as long as it has decoded none of them."""
    if not isinstance(file, io.TextIOWrapper):
        return file
    try:
        file.reconfigure(encoding=file.encoding, errors=file.errors)  # Refused after a read.
    except io.UnsupportedOperation:
        raise StreamError(
            "text has been read from the file, which may have taken bytes of the stream: "
            "read both from its binary buffer"
        ) from None
    return file.buffer


class Transport:
    """A file descriptor of our own: that of a path, or a duplicate of the caller's."""

    def __init__(self, endpoint: Any, mode: str) -> None:
        is_path = isinstance(endpoint, str | os.PathLike)
        self._name = os.fsdecode(endpoint) if is_path else "the stream's transport"
        self._timeout = endpoint.gettimeout() if hasattr(endpoint, "gettimeout") else None
        self._buffered: Any = None  # The caller's file, if it has a buffer.
        with as_file_error(self._name):
            self._file = io.FileIO(endpoint if is_path else os.dup(_descriptor_of(endpoint)), mode)

    def _wait(self, event: int) -> None:
        poll = select.poll()
        poll.register(self._file, event)
        if not poll.poll(self._timeout * 1000 if self._timeout else None):
            raise FileError(errno.ETIMEDOUT, f"{self._name}: timed out after {self._timeout} s")

    def close(self) -> None:
        self._buffered = None
        with as_file_error(self._name):
            self._file.close()


class Source(Transport):
    """Goes on from where the caller is, and not from where its file's buffer has got to."""

    def __init__(self, endpoint: Any) -> None:
        endpoint = _binary_layer(endpoint)
        super().__init__(endpoint, "r")
        self._buffered = endpoint if hasattr(endpoint, "peek") else None
        self._is_seekable = self._file.seekable()
        if self._buffered is not None and self._is_seekable:
            # Empties its buffer, so that the caller may close it.
            position = endpoint.tell()
            endpoint.seek(0, os.SEEK_END)
            endpoint.seek(position)

    def _read_buffered(self, target: memoryview) -> int:
        """0 if there is no such file, or it has nothing now."""
        if self._buffered is None or (self._buffered.closed and self._is_seekable):
            return 0
        if self._buffered.closed:
            raise StreamError("the file has been closed, and what it had buffered is lost")
        if len(target) > _LARGE_READ:
            return int(self._buffered.readinto1(target) or 0)
        data = self._buffered.read1(len(target))  # Unlike readinto1, it never reads ahead.
        target[: len(data)] = data
        return len(data)

    def read_into(self, target: memoryview) -> int:
        with as_file_error(self._name):
            if count := self._read_buffered(target):
                return count
            while (direct := self._file.readinto(target)) is None:
                self._wait(select.POLLIN)
            return direct


class Sink(Transport):
    """Writes after whatever the caller has written to its own file."""

    def __init__(self, endpoint: Any) -> None:
        if isinstance(endpoint, str | os.PathLike) and os.path.isfile(endpoint):
            _core.replace_with_empty(path_bytes(endpoint))
        super().__init__(endpoint, "w")
        self._buffered = endpoint if hasattr(endpoint, "flush") else None

    def write(self, parts: list[memoryview]) -> None:
        pending = list(parts)
        with as_file_error(self._name):
            if self._buffered is not None and not self._buffered.closed:
                self._buffered.flush()
            while pending:
                try:
                    count = os.writev(self._file.fileno(), pending[:_MOST_PARTS])
                except BlockingIOError:
                    self._wait(select.POLLOUT)
                    continue
                while pending and count >= len(pending[0]):
                    count -= len(pending.pop(0))
                if count:
                    # The library releases every view in `parts` before it frees their memory.
                    pending[0] = pending[0][count:]
                    parts.append(pending[0])
