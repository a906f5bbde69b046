"""Which format a path means: a source's by its first bytes, a target's by its name."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from . import _gguf, _hurray, _index, _numpy, _safetensors, _shards
from ._model import ConvertError, Model, Progress
from ._output import Output
from ._plan import Held
from ._source import Source, numbered_parts


@dataclass(frozen=True)
class Target:
    """`stream` writes to an open file. The other formats make their own files."""

    suffixes: tuple[str, ...]
    held: Held
    stream: Callable[[Model, BinaryIO, Progress], None] | None = None


TARGETS = {
    "hurray": Target((".hrry", ".hurray"), _hurray.held),
    "safetensors": Target((".safetensors",), _safetensors.held, _safetensors.write),
    "safetensors-index": Target((".safetensors.index.json", ".index.json"), _safetensors.held),
    "gguf": Target((".gguf",), _gguf.held, _gguf.write),
    "npy": Target((".npy",), _numpy.held, _numpy.write_npy),
    "npz": Target((".npz",), _numpy.held, _numpy.write_npz),
}
# By the names that the library gives formats.
_READERS = {
    "file": _hurray.read,
    "safetensors": _safetensors.read,
    "json": _index.read,
    "gguf": _gguf.read,
    "numpy": _numpy.read_npy,
    "zip": _numpy.read_npz,
}


def of_target(path: Path, wanted: str | None) -> str:
    for kind, target in TARGETS.items():
        if kind == wanted or (wanted is None and path.name.lower().endswith(target.suffixes)):
            return kind
    known = ", ".join(f"{kind} ({target.suffixes[0]})" for kind, target in TARGETS.items())
    problem = f"no format is named {wanted!r}"
    if not wanted:
        problem = f"{path} names no format, and no folder as {path}/ would"
    raise ConvertError(f"{problem}; the suffix or --to chooses among {known}")


def read(source: Source, path: Path) -> Model:
    """The whole model of which `path` is the file, the index or a part."""
    model = _read(source, path)
    counts = Counter(item.name for item in model.items)
    for name, count in counts.items():
        if count > 1:
            raise ConvertError(f"{count} tensors are named {name!r}")
    source.require_wanted(set(counts))
    return model


def _read(source: Source, path: Path) -> Model:
    if path.suffix == ".safetensors" and numbered_parts(path) and path.exists():
        indexes = _index.listing(path)
        if len(indexes) > 1:
            names = " and ".join(index.name for index in indexes)
            raise ConvertError(f"this shard is ambiguous: {names} list it; name one of them")
        if not indexes:
            return _index.read_numbered(source, path)
        path = indexes[0]
    file = source.open(path)
    if file.format not in _READERS:
        raise ConvertError(
            "expected a Hurray, safetensors, GGUF, .npy or .npz file, or a safetensors index; "
            f"this file is {file.description}"
        )
    return _READERS[file.format](source, file)


def write(
    kind: str,
    model: Model,
    path: Path,
    output: Output,
    progress: Progress,
    *,
    max_shard_size: int,
    replace_link: bool,
) -> None:
    if stream := TARGETS[kind].stream:
        with output.writing(path, replace_link) as file:
            stream(model, file, progress)
    elif kind == "hurray":
        _hurray.write(model, path, output, progress)
    else:
        _shards.write(model, path, output, progress, max_shard_size)
