"""A model's folder: which of its files are the weights, and what lies beside them."""

import contextlib
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from . import _index, _safetensors
from ._model import ConvertError, naming
from ._output import Output
from ._source import Source, SourceFile, numbered_parts

_READABLE = (".gguf", ".hrry", ".hurray", ".npz")
_WEIGHTS = (
    *(".safetensors", ".index.json", *_READABLE),
    *(".bin", ".pt", ".pth", ".ckpt", ".h5", ".msgpack", ".ot", ".tflite", ".mlmodel"),
    *(".onnx", ".onnx_data"),
)
# A file may lie among anything, so beside one only these names count as its model's.
_WELL_KNOWN = (
    *("config.json", "*_config.json", "tokenizer*", "vocab.*", "merges.txt", "*.model"),
    *("*.tiktoken", "special_tokens_map.json", "added_tokens.json", "chat_template.*"),
)
_COPY_STEP = 2**22


def weights_in(folder: Path) -> Path:
    """The file, the index or a part of the one model in `folder`."""
    files = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    singles = [path for path in files if path.suffix == ".safetensors"]
    indexes = [path for path in files if _is_safetensors_index(path)]
    if len(indexes) == 1:
        found = [*indexes, *_rivals(indexes[0], singles)]
    else:
        found = indexes or _models(singles) or _models([p for p in files if p.suffix in _READABLE])
    if not found:
        raise ConvertError("the folder holds no safetensors, GGUF, Hurray or .npz file")
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise ConvertError(f"the folder is ambiguous: it holds {names}; name the one to convert")
    return found[0]


def _is_safetensors_index(path: Path) -> bool:
    if not path.name.endswith(".index.json"):
        return False
    named = path.name.endswith(".safetensors.index.json")
    return named or any(shard.suffix == ".safetensors" for shard in _index.shards_of(path))


def _models(files: list[Path]) -> list[Path]:
    """One file of each model: the parts of one count once."""
    models: dict[Path, Path] = {}
    for path in files:
        models.setdefault(next(iter(numbered_parts(path)), path), path)
    return list(models.values())


def _rivals(index: Path, files: list[Path]) -> list[Path]:
    """The single files that may be another version of the index's model.

    An adapter, or a copy under another framework's names, has no tensor's name in common with it.
    """
    listed = _index.shards_of(index)
    others = [path for path in files if path not in listed and not numbered_parts(path)]
    if not others or not listed:
        return others
    names = _index.parse(index.read_bytes())["weight_map"].keys()
    return [path for path in others if path == _single_for(index) or names & _tensor_names(path)]


def _single_for(index: Path) -> Path:
    stem = index.name.removesuffix(".index.json").removesuffix(".safetensors")
    return index.with_name(f"{stem}.safetensors")


def _tensor_names(path: Path) -> set[str]:
    with contextlib.suppress(ConvertError, OSError), Source() as source, naming(path.name):
        return set(_safetensors.header_of(source.open(path))[0])
    return set()


def beside(given: Path, weights: list[Path], target: Path) -> tuple[list[Path], list[Path]]:
    """The files that go with the weights, and other weights, relative to their folder."""
    if not given.is_dir():
        found = (path for path in sorted(given.parent.glob("*")) if path.is_file())
        known = [p for p in found if any(fnmatchcase(p.name, glob) for glob in _WELL_KNOWN)]
        return [Path(path.name) for path in known if path not in (given, target)], []
    companions: list[Path] = []
    others: list[Path] = []
    converted = {*weights, target}
    for path in _walk(given, target):
        if path not in converted:
            # In a folder below, safetensors files are other parts of the model, such as a head.
            is_part = path.parent != given and ".safetensors" in path.suffixes
            is_other = path.name.endswith(_WEIGHTS) and not is_part
            (others if is_other else companions).append(path.relative_to(given))
    return sorted(companions), sorted(others)


def _walk(folder: Path, target: Path) -> Iterator[Path]:
    for root, folders, names in os.walk(folder):
        shown = (name for name in folders if not name.startswith("."))
        folders[:] = [name for name in shown if Path(root, name).resolve() != target.resolve()]
        paths = (Path(root, name) for name in names if not name.startswith("."))
        yield from (path for path in paths if path.is_file())


def copy(file: SourceFile, path: Path, output: Output) -> None:
    output.make_folder(path.parent)
    with output.writing(path, replace_link=True) as written:
        written.writelines(chunk.data for chunk in file.chunks(0, file.size, _COPY_STEP))


def rival_of(path: Path) -> Path | None:
    """The single file beside an index, or the index beside a single file, if it exists."""
    is_index = path.name.endswith(".index.json")
    other = _single_for(path) if is_index else path.with_name(f"{path.name}.index.json")
    return other if other.is_file() and path not in _index.shards_of(other) else None
