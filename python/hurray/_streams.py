"""Streams: tensors one after another, each passed on as soon as it is whole."""

from __future__ import annotations

import io
import os
import threading
from collections.abc import Iterator
from typing import Any

from . import _core
from ._arguments import borrow, options, path_bytes
from ._errors import StreamError, UnsupportedError
from ._operands import as_operand
from ._tensor import Composite, Tensor
from ._transport import Sink, Source, open_sink


def _walk(item: Tensor | Composite, heads: int = 0) -> Iterator[tuple[Tensor | Composite, int]]:
    """`item` and all below it, each with the number of heads down to and including itself."""
    heads += isinstance(item, Composite)
    yield item, heads
    for member in item.members if isinstance(item, Composite) else ():
        yield from _walk(member, heads)


def _require_cross_machine(item: Tensor | Composite) -> None:
    for part, _ in _walk(item):
        for handle in part.descriptor.buffer_handles:
            if handle.sync_mode != "producer_synced":
                raise StreamError(f"sync_mode {handle.sync_mode!r} cannot cross between machines")


class StreamReader:
    """Iterates over the tensors and composites of a path, bytes, or an object with fileno().

    It blocks, with the GIL released. From a descriptor of the caller's, it takes no byte beyond
    the tensor that it has just given. The three limits raise StreamError.
    """

    def __init__(
        self,
        source: Any,
        *,
        max_descriptor_bytes: int | None = None,
        max_buffer_bytes: int | None = None,
        max_composite_depth: int | None = None,
        cross_machine: bool = False,
        permissive: bool = False,
    ) -> None:
        settings = _core.StreamOptions(options(permissive), max_descriptor_bytes, max_buffer_bytes)
        self._max_depth, self._cross_machine = max_composite_depth, cross_machine
        self._lock = threading.Lock()
        self._transport: Source | None = None
        self._reader: _core.StreamReader | None
        if isinstance(source, bytes | bytearray | memoryview):
            self._reader = _core.StreamReader.over(_core.Input(borrow(source)), settings)
        elif isinstance(source, str | os.PathLike):
            path = path_bytes(source)  # To the library, "-" is standard input.
            self._reader = _core.StreamReader.open(b"./-" if path == b"-" else path, settings)
        else:
            self._transport = Source(source)
            self._reader = _core.StreamReader.reading(self._transport.read_into, settings)

    def __iter__(self) -> StreamReader:
        return self

    def __next__(self) -> Tensor | Composite:
        with self._lock:
            reader = self._reader
            item = None if reader is None else reader.next()
        if item is None:
            self.close()
            raise StopIteration
        if self._max_depth is not None and max(n for _, n in _walk(item)) > self._max_depth:
            raise StreamError(f"composites are nested more than {self._max_depth} deep")
        if self._cross_machine:
            _require_cross_machine(item)
        return item

    def close(self) -> None:
        """Lets go of the transport. The reader is exhausted from then on."""
        self._reader = None
        if self._transport is not None:
            self._transport.close()

    def __enter__(self) -> StreamReader:
        return self

    def __exit__(self, *_args: object) -> None:
        self.close()


class StreamWriter:
    """Writes tensors to a path or an object with fileno(), or with neither, to getvalue().

    A file that is at the path already is replaced by finish(), as at the end of a `with` block. If
    the block raises, the path is left as it was.
    """

    def __init__(
        self, destination: Any = None, *, cross_machine: bool = False, permissive: bool = False
    ) -> None:
        self._output = io.BytesIO() if destination is None else open_sink(destination)
        write = self._output.write if isinstance(self._output, Sink) else self._output.writelines
        self._writer: _core.StreamWriter | None = _core.StreamWriter(write, options(permissive))
        self._cross_machine = cross_machine
        self._is_torn = False
        self._lock = threading.Lock()

    def write(self, item: object) -> None:
        """Sends a Tensor, a Composite or any library's array before it returns."""
        try:
            operand = as_operand(item, row_major=True)
        except UnsupportedError as error:
            if hasattr(item, "shape"):
                raise
            raise TypeError(str(error)) from None
        if self._cross_machine:
            _require_cross_machine(operand)
        with self._lock:
            if self._writer is None:
                raise StreamError("the stream has been finished")
            try:
                self._writer.write(operand)
            except BaseException as error:
                is_refusal = isinstance(error, ValueError | UnsupportedError | MemoryError)
                self._is_torn |= not is_refusal  # Of a tensor that is refused, nothing is written.
                raise

    def write_composite(self, composite: Composite) -> None:
        """As write, for a Composite only."""
        if not isinstance(composite, Composite):
            raise TypeError(f"expected a hurray.Composite, not {type(composite).__name__}")
        self.write(composite)

    def finish(self) -> None:
        """Ends the stream, and closes our duplicate of the descriptor. It may be called again."""
        with self._lock:
            writer, self._writer = self._writer, None
            if writer is not None and isinstance(self._output, Sink):
                self._output.finish(self._is_torn)

    def getvalue(self) -> bytes:
        """The stream so far, of a writer that has no destination."""
        if isinstance(self._output, Sink):
            raise StreamError("the stream went to its destination, so there is no value to get")
        return self._output.getvalue()

    def __enter__(self) -> StreamWriter:
        return self

    def __exit__(self, exception_type: object, *_args: object) -> None:
        if exception_type is None:
            self.finish()
            return
        with self._lock:
            writer, self._writer = self._writer, None
            if writer is not None and isinstance(self._output, Sink):
                self._output.abandon()
