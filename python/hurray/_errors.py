"""The exceptions, and which of them each error of the library becomes."""

import builtins
import errno


class Error(Exception):
    """The base of this package's exceptions. The attributes are None where they do not apply."""

    kind: str | None = None
    """The library's name for the fault, such as "InvalidMagic"."""
    clause: str | None = None
    """The id of the clause that was broken, such as "header.magic"."""
    offset: int | None = None
    """Where the faulty field starts in the input."""


class InvalidDescriptorError(Error, ValueError):
    """A descriptor, or the data that it describes, breaks a rule of the format."""


class BufferError(Error, ValueError):
    """A buffer or a capsule is too small, missing or used. It is not the built-in BufferError."""


class CopyRequiredError(Error, ValueError, builtins.BufferError):
    """`copy=False` was given where only a copy will do. NumPy and DLPack each find theirs in it."""


class UnsupportedError(Error, NotImplementedError):
    """The input may be valid, but this cannot be done with it."""


class FileError(Error, OSError):
    """A file or a transport cannot be read or written, or a file is corrupt."""


class StreamError(Error, OSError):
    """A stream is cut short, malformed, over a limit, or finished."""


class DeviceError(Error, RuntimeError):
    """A device's driver reported a failure."""


class InternalError(Error, RuntimeError):
    """A bug in this package."""


class MissingFileError(FileError, FileNotFoundError):
    """There is no such file."""


class MissingTensorError(FileError, KeyError):
    """The file has no tensor of that name."""


for _public in (Error, *Error.__subclasses__()):
    _public.__module__ = "hurray"

_FILE, _STREAM, _DEVICE = 1, 2, 3  # Doing, in src/binding.hpp.
_BUFFER_KINDS = ("BufferTooSmall", "BufferMismatch")
_CONTAINER_AREAS = ("file.", "index.", "kv.")
_FRAMING_KINDS = ("StreamTruncated", "LimitExceeded", "InvalidMagic", "DescriptorTooShort")


def _class_for(kind: str, clause: str, doing: int) -> type[Error]:
    if doing == _DEVICE and kind == "Io":
        return DeviceError
    if kind == "NotFound":
        return MissingFileError
    if kind in ("Io", "InvalidFile") or clause.startswith(_CONTAINER_AREAS):
        return FileError
    if doing == _FILE and kind in ("LimitExceeded", "InvalidArgument", "StreamTruncated"):
        return FileError
    if doing == _STREAM and (kind in _FRAMING_KINDS or clause == "composite.torn"):
        return StreamError
    # Too few handles for a layout is the descriptor's fault (python-bindings.md, Authoring).
    if kind in _BUFFER_KINDS and clause != "buffers.layout-count":
        return BufferError
    if kind == "Unsupported":
        return UnsupportedError
    return InvalidDescriptorError


def translate(kind: str, message: str, clause: str, offset: int | None, doing: int) -> Exception:
    """The exception for an error of the library. The extension module calls this."""
    if kind == "OutOfMemory" or (kind == "LimitExceeded" and doing not in (_FILE, _STREAM)):
        return MemoryError(message)
    error = _class_for(kind, clause, doing)(message)
    error.kind, error.clause, error.offset = kind, clause or None, offset
    if isinstance(error, MissingFileError):
        error.errno = errno.ENOENT
    return error
