"""hurray.validate."""

from __future__ import annotations

import os
from collections.abc import Callable

from . import _core
from ._arguments import borrow, choice, options, path_bytes
from ._descriptor import Descriptor
from ._errors import FileError
from ._operands import as_operand

_Check = Callable[[_core.Tensor], None]


def _validate_file(reader: _core.FileReader, check: _Check) -> None:
    reader.kv()
    for name in reader.names():
        position = reader.find(name)
        assert position is not None
        tensor = reader.read(position)
        try:
            check(tensor)
        except (ValueError, MemoryError) as error:
            error.args = (f"tensor {name!r}: {error}",)
            raise


def _validate_input(source: _core.Input, path: bytes, check: _Check, permissive: bool) -> None:
    strictness = options(permissive)
    kind, description = source.format(path)
    if kind == "file":
        _validate_file(_core.FileReader.over(source, strictness), check)
    elif kind == "descriptor":
        Descriptor.decode(bytes(source.read()), permissive=permissive)
    elif kind == "stream":
        stream = _core.StreamReader.over(source, _core.StreamOptions(strictness, None, None))
        while (item := stream.next()) is not None:
            check(item)
    else:
        raise FileError(f"expected a Hurray file, stream or descriptor; the input is {description}")


def validate(
    obj: object, depth: str = "full", *, permissive: bool = False, work_limit: int | None = None
) -> None:
    """Raises the first fault in a tensor, or in the path or bytes of a file, stream or descriptor.

    "parse" checks descriptors; "view" also that every element lies inside its buffer; "full" also
    scans indices, page tables and scales. The exception's `clause` names the rule. A path that ends
    in ".hrrs" is a stream, even if it holds only a descriptor. `work_limit` is as for to_layout.
    """
    choice(_core.DEPTHS, depth, "depth")

    def check(tensor: _core.Tensor) -> None:
        _core.check(tensor, depth, options(permissive), work_limit)

    if isinstance(obj, str | os.PathLike):
        path = path_bytes(obj)
        _validate_input(_core.Input.open(path), path, check, permissive)
    elif isinstance(obj, bytes | bytearray | memoryview):
        _validate_input(_core.Input(borrow(obj)), b"", check, permissive)
    elif isinstance(obj, Descriptor):
        obj._fields.encode(options(permissive))
    else:
        check(as_operand(obj))
