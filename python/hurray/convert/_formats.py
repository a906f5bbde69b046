"""Which format a path means: a source's by its first bytes, a target's by its name."""

from collections import Counter
from pathlib import Path

from . import _gguf, _hurray, _numpy, _safetensors
from ._model import ConvertError, Model, Progress

_SUFFIXES = {
    "hurray": (".hrry", ".hurray"),
    "safetensors": (".safetensors",),
    "safetensors-index": (".index.json",),
    "gguf": (".gguf",),
    "npy": (".npy",),
    "npz": (".npz",),
}
_MAGICS = {
    b"HRRYFILE": _hurray.read,
    b"GGUF": _gguf.read,
    b"\x93NUMPY": _numpy.read_npy,
    b"PK\x03\x04": _numpy.read_npz,
    b"PK\x05\x06": _numpy.read_npz,
}


def of_target(path: Path, wanted: str | None) -> str:
    for kind, suffixes in _SUFFIXES.items():
        if kind == wanted or (wanted is None and path.name.lower().endswith(suffixes)):
            return kind
    known = ", ".join(f"{kind} ({suffixes[0]})" for kind, suffixes in _SUFFIXES.items())
    problem = f"no format is named {wanted!r}" if wanted else f"{path} names no format"
    raise ConvertError(f"{problem}; the suffix or --to chooses among {known}")


def read(path: Path) -> Model:
    model = _read(_in_folder(path) if path.is_dir() else path)
    for name, count in Counter(item.name for item in model.items).items():
        if count > 1:
            raise ConvertError(f"{count} tensors are named {name!r}")
    return model


def write(kind: str, model: Model, path: Path, progress: Progress, max_shard_size: int) -> None:
    if kind == "safetensors-index":
        _safetensors.write_index(model, path, progress, max_shard_size)
        return
    writers = {
        "hurray": _hurray.write,
        "safetensors": _safetensors.write,
        "gguf": _gguf.write,
        "npy": _numpy.write_npy,
        "npz": _numpy.write_npz,
    }
    writers[kind](model, path, progress)


def _in_folder(folder: Path) -> Path:
    found = [*folder.glob("*.safetensors.index.json")] or [*folder.glob("*.safetensors")]
    if len(found) != 1:
        raise ConvertError("a folder must hold one safetensors index, or one safetensors file")
    return found[0]


def _read(path: Path) -> Model:
    if path.exists() and not path.is_file():
        raise ConvertError("the source must be a regular file")
    with path.open("rb") as file:
        start = file.read(64)
    for magic, reader in _MAGICS.items():
        if start.startswith(magic):
            return reader(path)
    # safetensors has no magic, but the high bytes of its header's length are zero.
    if start[4:8] == bytes(4) and start[8:].lstrip().startswith(b"{"):
        return _safetensors.read(path)
    if start.lstrip().startswith(b"{"):
        return _safetensors.read_index(path)
    if start.startswith(b"HRRY"):
        raise ConvertError("this is a Hurray stream or descriptor, not a Hurray file")
    raise ConvertError("this is not a Hurray, safetensors, GGUF, .npy or .npz file")
