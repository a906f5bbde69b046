"""The library's atomic save, for Python code that writes a file."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Iterator

from . import _core
from ._arguments import Path, path_bytes
from ._errors import Error, FileError, MissingFileError


@contextlib.contextmanager
def as_file_error(what: str) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except OSError as error:
        kind = MissingFileError if error.errno == errno.ENOENT else FileError
        raise kind(error.errno, f"{what}: {error.strerror or error}") from error


class AtomicFile:
    """New contents for `path`, written to `file`. Only commit() changes `path`, and then whole.

    A `with` block commits unless it raises. `replace_link` replaces a symbolic link itself, and not
    the file that it leads to.
    """

    def __init__(self, path: Path, *, replace_link: bool = False) -> None:
        self._name = os.fsdecode(path)
        pending = _core.AtomicFile.create(path_bytes(path), replace_link)
        self._pending: _core.AtomicFile | None = pending
        self.file = os.fdopen(os.dup(pending.fd()), "wb")

    def sync(self) -> None:
        """Does the part of commit() that a full disk can fail. No more can be written."""
        with as_file_error(self._name):
            self.file.close()
        if self._pending is not None:
            self._pending.sync()

    def commit(self) -> None:
        """Puts the contents in place. After that, or after discard(), it does nothing."""
        try:
            with as_file_error(self._name):
                self.file.close()
            if self._pending is not None:
                self._pending.commit()
        finally:
            self.discard()

    def discard(self) -> None:
        with contextlib.suppress(OSError):
            self.file.close()
        self._pending = None

    def __enter__(self) -> AtomicFile:
        return self

    def __exit__(self, exception_type: object, *_args: object) -> None:
        if exception_type is None:
            self.commit()
        else:
            self.discard()
