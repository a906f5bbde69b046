"""Reading a safetensors model that has several shards, with or without their index."""

import json
from pathlib import Path, PurePath
from typing import Any

from . import _metadata, _safetensors
from ._metadata import Metadata, Value
from ._model import ConvertError, Item, Model
from ._source import Source, SourceFile, numbered_parts

# What an index's own metadata holds besides total_size, as JSON.
INDEX_METADATA = "hurray.convert.index"


def parse(data: bytes) -> dict[str, Any]:
    index = _safetensors.parse_json(data)
    if not isinstance(index, dict) or not isinstance(index.get("weight_map"), dict):
        raise ConvertError("this JSON file is no safetensors index: it has no weight_map")
    if not isinstance(index.get("metadata") or {}, dict):
        raise ConvertError("the index's metadata is not a JSON object")
    for name, shard in index["weight_map"].items():
        if not isinstance(shard, str) or not shard:
            raise ConvertError(f"the shard of tensor {name!r} is {shard!r}, expected a file's name")
        if PurePath(shard).is_absolute() or ".." in PurePath(shard).parts:
            raise ConvertError(f"the shard {shard!r} lies outside the index's folder")
    return index


def shards_of(index: Path) -> set[Path]:
    """The files that `index` lists; none if it is no index."""
    try:
        data = index.read_bytes() if index.is_file() else b""
        return {index.parent / shard for shard in parse(data)["weight_map"].values()}
    except (ConvertError, OSError):
        return set()


def listing(shard: Path) -> list[Path]:
    """The indexes beside `shard` that list it."""
    return [path for path in sorted(shard.parent.glob("*.index.json")) if shard in shards_of(path)]


def read(source: Source, file: SourceFile) -> Model:
    index = parse(file.read(0, file.size).tobytes())
    holders = {name: file.path.parent / shard for name, shard in index["weight_map"].items()}
    items, metadata = _read_shards(source, sorted(set(holders.values())), holders)
    if extra := {k: v for k, v in (index.get("metadata") or {}).items() if k != "total_size"}:
        metadata[INDEX_METADATA] = Value("string", json.dumps(extra))
    return Model(items, _metadata.restored(metadata))


def read_numbered(source: Source, shard: Path) -> Model:
    items, metadata = _read_shards(source, numbered_parts(shard), {})
    return Model(items, _metadata.restored(metadata))


def _read_shards(
    source: Source, shards: list[Path], holders: dict[str, Path]
) -> tuple[list[Item], Metadata]:
    """A tensor that is in several shards is taken from the one that `holders` names."""
    listed: dict[Path, set[str]] = {shard: set() for shard in shards}
    for name in filter(source.wants, holders):
        listed[holders[name]].add(name)
    items, parts = [], {}
    for shard in shards:

        def wants(name: str, shard: Path = shard) -> bool:
            return source.wants(name) and holders.get(name, shard) == shard

        with source.part(shard.name, needed=bool(listed[shard])):
            found, parts[shard.name] = _safetensors.read_part(source, source.open(shard), wants)
            items += found
            if missing := listed[shard] - {item.name for item in found}:
                raise ConvertError(
                    f"tensor {min(missing)!r} is not in {shard.name}, as the index says"
                )
    return items, _metadata.merged(parts)
