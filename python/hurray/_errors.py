"""The exceptions. src/errors.cpp says which of them each error of the library becomes."""

import builtins


class Error(Exception):
    """The base of this package's exceptions.

    `kind`, `clause` and `offset` are None where they do not apply.
    """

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


class NetworkError(Error, OSError):
    """The peer cannot be reached, refused, broke the protocol or went away."""


class NetworkTimeoutError(NetworkError, TimeoutError):
    """The peer made no progress in time."""


for _public in (Error, *Error.__subclasses__()):
    _public.__module__ = "hurray"
for _network in (NetworkError, NetworkTimeoutError):
    _network.__module__ = "hurray.net"
