"""The source as one snapshot: each file is opened once, and must not change while it is read."""

import contextlib
import difflib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .. import _core
from .._arguments import borrow
from ._chunks import aligned
from ._model import Bytes, ConvertError, naming

_NUMBERED = re.compile(r"(.*)-(\d{5})-of-(\d{5})(\.\w+)", re.DOTALL)
# What may stand before the brace of a JSON text in UTF-8, UTF-16 or UTF-32.
_BEFORE_JSON = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"


def numbered_parts(path: Path) -> list[Path]:
    """Every part of the model that has a part called NAME-00002-of-00003.SUFFIX, or else none."""
    found = _NUMBERED.fullmatch(path.name)
    if not found or not 1 <= int(found[2]) <= int(found[3]):
        return []
    stem, _, count, suffix = found.groups()
    return [path.with_name(f"{stem}-{n:05}-of-{count}{suffix}") for n in range(1, int(count) + 1)]


class SourceFile:
    """An open file. `format` is the library's name for what it is, or "json"."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise ConvertError("the source must be a regular file")
        self.path = path
        self.stream = path.open("rb")
        self._opened = os.fstat(self.stream.fileno())
        self.size = self._opened.st_size
        start = self.stream.read(4096)
        self.format, self.description = _core.detect_format(borrow(start))
        if self.format != "unknown":
            return
        if start[4:8] == bytes(4) and start[8:].lstrip().startswith(b"{"):
            self.format = "safetensors"  # With white space before its header.
        elif path.suffix == ".json" or start.lstrip(_BEFORE_JSON).startswith(b"{"):
            self.format, self.description = "json", "JSON text"

    def require(self, expected: str) -> None:
        if self.format != expected:
            raise ConvertError(f"expected a {expected} file; this one is {self.description}")

    def read(self, offset: int, size: int) -> Bytes:
        data = aligned(size)
        self.stream.seek(offset)
        if self.stream.readinto(data.data) < size:
            raise self._changed()
        return data

    def chunks(self, offset: int, size: int, step: int) -> Iterator[Bytes]:
        for start in range(0, size, step):
            yield self.read(offset + start, min(step, size - start))

    def verify(self, may_be_replaced: bool) -> None:
        """Fails if the file has been written to since it was opened."""
        then, now = self._opened, os.fstat(self.stream.fileno())
        in_place = self.path.exists() and os.path.samestat(self.path.stat(), now)
        written = (now.st_size, now.st_mtime_ns) != (then.st_size, then.st_mtime_ns)
        # A writer can set mtime back. It cannot set ctime, but losing a name changes that too.
        touched = in_place and now.st_ctime_ns != then.st_ctime_ns
        if written or touched or not (in_place or may_be_replaced):
            raise self._changed()

    def _changed(self) -> ConvertError:
        return ConvertError(f"{self.path} changed while it was being converted")


class Source(contextlib.ExitStack):
    """The files that have been opened, and which of their tensors are asked for.

    Readers look at no tensor that is not asked for, so that a fault in one does not matter.
    `faults` has the parts that could not be read and held none of those tensors.
    The last two arguments are for working out the values of a tensor that is not row-major.
    """

    def __init__(
        self,
        wanted: Iterable[str] | None = None,
        sequence_lengths: Sequence[int] | None = None,
        size_limit: int | None = None,
    ) -> None:
        super().__init__()
        self.sequence_lengths, self.size_limit = sequence_lengths, size_limit
        self.files: list[SourceFile] = []
        self.wanted = None if wanted is None else dict.fromkeys(wanted)
        self._seen: set[str] = set()
        self.faults: list[ConvertError] = []

    def open(self, path: Path) -> SourceFile:
        file = SourceFile(path)
        self.callback(file.stream.close)
        self.files.append(file)
        return file

    def wants(self, name: str) -> bool:
        self._seen.add(name)
        return self.wanted is None or name in self.wanted

    @contextlib.contextmanager
    def part(self, label: str, needed: bool = False) -> Iterator[None]:
        """Around the reading of one part, which may fail if the tensors asked for are elsewhere."""
        try:
            with naming(label):
                try:
                    yield
                except FileNotFoundError:
                    raise ConvertError("this part of the model is missing") from None
        except ConvertError as error:
            if needed or self.wanted is None:
                raise
            self.faults.append(error)

    def require_wanted(self, found: set[str]) -> None:
        for name in self.wanted or ():
            if name in found:
                continue
            if self.faults:
                fault = max(self.faults, key=lambda fault: repr(name) in str(fault))
                raise ConvertError(f"tensor {name!r} is not in what can be read: {fault}")
            close = "".join(
                f"; is it {n!r}?" for n in difflib.get_close_matches(name, self._seen, 1)
            )
            raise ConvertError(f"no tensor is named {name!r}{close}")

    def verify(self) -> None:
        """Fails unless all that was read belongs to one version of the model.

        One file that is replaced stays whole for us. Of several, some may have been replaced
        before we opened them.
        """
        for file in self.files:
            file.verify(may_be_replaced=len(self.files) == 1)
