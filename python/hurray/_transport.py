"""The files, pipes and sockets that streams run over."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import select
import warnings
from collections.abc import Iterator
from typing import Any

from ._atomic import AtomicFile, as_file_error
from ._errors import FileError, StreamError

_PLAIN_FILES = (
    io.RawIOBase,
    io.BufferedReader,
    io.BufferedWriter,
    io.BufferedRandom,
    io.TextIOWrapper,
)
_MOST_PARTS = 1024  # IOV_MAX.
_LARGE_READ = 1 << 20  # More than a file's buffer holds, so it is read in place.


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
    if not hasattr(file, "reconfigure"):  # A TextIOWrapper, or tempfile's wrapper of one.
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

    def finish(self, is_torn: bool) -> None:
        """Ends a stream. `is_torn` says that a write has failed partway."""
        self.close()

    def abandon(self) -> None:
        """Ends a stream that its producer could not complete."""
        self.close()


class _NewFile(Sink):
    """There is nothing to lose, so others may read each tensor as soon as it is written."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._path, self._process = os.path.realpath(path), os.getpid()

    def abandon(self) -> None:
        # What has been written would pass for the whole stream.
        with contextlib.suppress(OSError):
            is_ours = os.path.samestat(os.stat(self._path), os.fstat(self._file.fileno()))
            if is_ours and self._process == os.getpid():  # A forked child may leave the block too.
                os.unlink(self._path)
        self.close()


class _Replacement(Sink):
    """The old file stays until the stream is finished."""

    _atomic: AtomicFile | None = None

    def __init__(self, path: str | os.PathLike[str]) -> None:
        atomic = AtomicFile(path)
        super().__init__(atomic.file)
        self._atomic, self._name, self._process = atomic, os.fsdecode(path), os.getpid()

    def finish(self, is_torn: bool) -> None:
        try:
            if is_torn:
                raise FileError(f"{self._name} has not been replaced, since a write failed")
            if self._atomic is not None:
                self._atomic.commit()
        finally:
            self.abandon()

    def abandon(self) -> None:
        atomic, self._atomic = self._atomic, None
        if atomic is not None:
            atomic.discard()
        self.close()

    def __del__(self) -> None:
        if self._atomic is not None and self._process == os.getpid():
            message = f"{self._name} has not been replaced: its StreamWriter was never finished"
            warnings.warn(message, RuntimeWarning, stacklevel=2)


def open_sink(destination: Any) -> Sink:
    if isinstance(destination, str | os.PathLike):
        if os.path.isfile(destination):
            return _Replacement(destination)
        if not os.path.exists(destination):
            return _NewFile(destination)
    return Sink(destination)
