"""Conversion between Hurray, safetensors, GGUF and NumPy files. docs/convert.md is the manual."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from . import _formats, _plan
from ._model import ConvertError, Model, Progress, naming
from ._staging import staged

__all__ = ["ConvertError", "Report", "convert"]


@dataclass(frozen=True)
class Report:
    """What was written. `notes` says what a user may not expect, such as a matrix not quantized."""

    tensors: int
    quantized: int
    metadata_keys: int
    size: int
    notes: tuple[str, ...]


def convert(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    to: str | None = None,
    tensors: Iterable[str] | None = None,
    dequantize: bool = False,
    densify: bool = False,
    drop_metadata: bool = False,
    quantize: str | None = None,
    storage: str | None = None,
    block_size: int | None = None,
    max_shard_size: int = 5 * 10**9,
    progress: Callable[[float, str], object] | None = None,
) -> Report:
    """Converts `source` to `target`, which may be the same file, as `hurray convert` does.

    `progress` is called with the fraction done and a tensor's name. Raises ConvertError for what
    cannot be read or held, and then leaves `target` as it was.
    """
    source, target = Path(source), Path(target)
    kind = _formats.of_target(target, to)
    scheme = _plan.scheme(quantize, storage, block_size)
    with naming(str(source)):
        model = _formats.read(source)
    if tensors is not None:
        model = _plan.select(model, [tensors] if isinstance(tensors, str) else list(tensors))
    items = [_plan.expand(item, dequantize, densify, drop_metadata) for item in model.items]
    planned = [scheme.apply(item) if scheme else (item, None) for item in items]
    quantized = sum(new is not old for (new, _), old in zip(planned, items, strict=True))
    names = {item.name for item in items}
    notes = [note for name, note in model.notes if name in names]
    notes += [note for _, note in planned if note]
    model = Model([item for item, _ in planned], {} if drop_metadata else model.metadata)
    with staged(target) as path, naming(str(target)):
        _formats.write(kind, model, path, Progress(model, progress), max_shard_size)
        size = sum(file.stat().st_size for file in path.parent.iterdir())
    return Report(len(model.items), quantized, len(model.metadata), size, tuple(notes))
