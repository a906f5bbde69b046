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
from ._errors import Error, FileError, MissingFileError

_PLAIN_FILES = (
    io.RawIOBase,
    io.BufferedReader,
    io.BufferedWriter,
    io.BufferedRandom,
    io.TextIOWrapper,
)
_MOST_PARTS = 1024  # IOV_MAX.


@contextlib.contextmanager
def _as_file_error(what: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except OSError as error:
        kind = MissingFileError if error.errno == errno.ENOENT else FileError
        raise kind(error.errno, f"{what}: {error.strerror or error}") from error


def _descriptor_of(endpoint: Any) -> int:
    kind = type(endpoint).__name__
    try:
        descriptor = int(endpoint.fileno())
    except (AttributeError, io.UnsupportedOperation):
        raise TypeError(
            f"expected a path or an object with a file descriptor, and {kind} has no fileno(). "
            "In memory, read from its getvalue(), and write with StreamWriter().getvalue()"
        ) from None
    # These have the descriptor of what lies below their compression or encryption.
    wraps = isinstance(endpoint, io.IOBase) and not isinstance(endpoint, _PLAIN_FILES)
    if wraps or hasattr(endpoint, "getpeercert"):
        raise TypeError(f"a stream on the fileno() of a {kind} would bypass it: pass bytes instead")
    return descriptor


class Transport:
    """A file descriptor of our own: that of a path, or a duplicate of the caller's."""

    def __init__(self, endpoint: Any, *, writing: bool) -> None:
        self.is_path = isinstance(endpoint, str | os.PathLike)
        self._name = os.fsdecode(endpoint) if self.is_path else "the stream's transport"
        self._timeout = endpoint.gettimeout() if hasattr(endpoint, "gettimeout") else None
        mode = "w" if writing else "r"
        with _as_file_error(self._name):
            if self.is_path:
                if writing and os.path.isfile(endpoint):
                    # Truncating it in place would pull the pages from under any loaded tensors.
                    _core.replace_with_empty(path_bytes(endpoint))
                self._file = io.FileIO(endpoint, mode)
                return
            descriptor = _descriptor_of(endpoint)
            if isinstance(endpoint, io.IOBase):
                # Go on from where the caller is, not from where its buffering has got to.
                if writing:
                    endpoint.flush()
                elif endpoint.seekable():
                    os.lseek(descriptor, endpoint.tell(), os.SEEK_SET)
            self._file = io.FileIO(os.dup(descriptor), mode)

    def _wait(self, event: int) -> None:
        poll = select.poll()
        poll.register(self._file, event)
        if not poll.poll(self._timeout * 1000 if self._timeout else None):
            raise FileError(errno.ETIMEDOUT, f"{self._name}: timed out after {self._timeout} s")

    def read_into(self, target: memoryview) -> int:
        with _as_file_error(self._name):
            while (count := self._file.readinto(target)) is None:
                self._wait(select.POLLIN)
            return count

    def write(self, parts: list[memoryview]) -> None:
        pending = list(parts)
        with _as_file_error(self._name):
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

    def close(self) -> None:
        with _as_file_error(self._name):
            self._file.close()
