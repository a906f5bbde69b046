"""Writing shards and their index, so that the index leads to one whole model at every moment."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._atomic import AtomicFile
from . import _index, _safetensors
from ._metadata import Value
from ._model import ConvertError, Item, Model, Progress
from ._output import Output, entry_of
from ._source import numbered_parts

# An old shard has this second name while its own is given to a new one.
_ASIDE = ".hurray-old-"


def split(items: list[Item], max_shard_size: int) -> list[list[Item]]:
    shards: list[list[Item]] = [[]]
    filled = 0
    for item in items:
        size = _safetensors.size_of(item)
        if shards[-1] and filled + size > max_shard_size:
            shards.append([])
            filled = 0
        shards[-1].append(item)
        filled += size
    return shards


def write(
    model: Model, path: Path, output: Output, progress: Progress, max_shard_size: int
) -> None:
    metadata = dict(model.metadata)
    extra = json.loads(metadata.pop(_index.INDEX_METADATA, Value("string", "{}")).data)
    if metadata and not model.items:
        raise ConvertError("an index with no tensor leads to no shard that could hold the metadata")
    groups = split(model.items, max_shard_size) if model.items else []
    stem = path.name.removesuffix(".index.json").removesuffix(".safetensors")
    shards = {
        path.with_name(f"{stem}-{number:05}-of-{len(groups):05}.safetensors"): items
        for number, items in enumerate(groups, 1)
    }
    owners = _owners(path, output)
    for shard in shards:
        if owner := owners.get(entry_of(shard)):
            raise ConvertError(
                f"the shard {shard.name} belongs to {owner}; choose another name or folder"
            )
    # The output ends these in the reverse order: set aside, the shards, the index, clear up.
    old = _index.shards_of(path)
    ours = {shard for shard in old if shard.parent == path.parent and numbered_parts(shard)}
    ours |= {shard for shard in shards if not os.path.lexists(shard)} | set(map(_aside, shards))
    output.callback(_clear_unlisted, path, {each for each in ours if entry_of(each) not in owners})
    weight_map = {item.name: shard.name for shard, items in shards.items() for item in items}
    total = sum(map(_safetensors.size_of, model.items))
    index = {"metadata": extra | {"total_size": total}, "weight_map": weight_map}
    with output.writing(path, replace_link=True) as file:
        file.write(_encode(index))
    for shard, items in shards.items():
        with output.writing(shard, replace_link=True) as file:
            _safetensors.write(Model(items, metadata), file, progress)
    output.enter_context(_setting_aside(path, {s for s in old & set(shards) if s.exists()}))


def _encode(index: dict[str, Any]) -> bytes:
    return (json.dumps(index, indent=2, sort_keys=True) + "\n").encode()


def _aside(shard: Path) -> Path:
    return shard.with_name(_ASIDE + shard.name)


def _owners(index: Path, output: Output) -> dict[Path, str]:
    """The files that must stay as they are, and what each belongs to."""
    owners = dict.fromkeys(output.parts, "the source")
    for other in index.parent.glob("*index*.json*"):
        if entry_of(index) not in (entry_of(other), other.resolve()):
            for shard in _index.shards_of(other):
                owners |= dict.fromkeys((entry_of(shard), shard.resolve()), other.name)
    return owners


@contextlib.contextmanager
def _setting_aside(path: Path, replaced: set[Path]) -> Iterator[None]:
    """On success, points the old index at second names of the shards that will be replaced.

    Otherwise a kill between two renames would leave it leading to shards of two models.
    """
    yield
    if not replaced:
        return
    for shard in replaced:
        _aside(shard).unlink(missing_ok=True)
        try:
            os.link(shard, _aside(shard), follow_symlinks=False)
        except OSError:  # Not every file system has hard links.
            shutil.copy(shard, _aside(shard))
    index = _index.parse(path.read_bytes())
    for name, holder in index["weight_map"].items():
        if path.parent / holder in replaced:
            index["weight_map"][name] = _aside(path.parent / holder).name
    with AtomicFile(path, replace_link=True) as interim:
        interim.file.write(_encode(index))


def _clear_unlisted(index: Path, ours: set[Path]) -> None:
    listed = _index.shards_of(index)
    if not listed and index.exists():
        return  # It could not be read, so any of them may be in use.
    for shard in ours - listed:
        if os.access(shard, os.W_OK):
            shard.unlink()
