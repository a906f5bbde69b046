"""Conversion between Hurray, safetensors, GGUF and NumPy files. docs/convert.md is the manual."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from . import _formats, _gguf, _plan, _zero_scales
from ._destination import Destination
from ._folders import weights_in
from ._model import ConvertError, Model, Plain, naming, values_of
from ._quantize import Quantizer
from ._source import Source

__all__ = ["ConvertError", "Report", "convert"]


@dataclass(frozen=True)
class Report:
    """What was written. `notes` says what a user may not expect, such as a matrix not quantized.

    `errors` has, for each tensor that was quantized, the norm of its error over that of its values.

    `tensors`, `quantized` and `metadata_keys` are counts, and `size` is in bytes.
    """

    tensors: int
    quantized: int
    metadata_keys: int
    size: int
    notes: tuple[str, ...]
    errors: Mapping[str, float] = field(default_factory=dict, hash=False)


def convert(
    source: str | os.PathLike[str],
    target: str | os.PathLike[str],
    *,
    to: str | None = None,
    tensors: Iterable[str] | None = None,
    dequantize: bool | Literal["as-needed"] = False,
    densify: bool = False,
    sequence_lengths: Sequence[int] | None = None,
    drop_metadata: bool = False,
    quantize: str | Iterable[str] | Mapping[str, str] | None = None,
    keep: Iterable[str] | None = None,
    storage: str | None = None,
    block_size: int | None = None,
    max_shard_size: int = 5 * 10**9,
    size_limit: int | None = None,
    progress: Callable[[float, str], object] | None = None,
) -> Report:
    """Converts `source` to `target`, which may be the same file, as `hurray convert` does.

    `progress` is called with the fraction done and a tensor's name. Raises ConvertError for what
    cannot be read or held, and then leaves `target` as it was.
    """
    if isinstance(dequantize, str) and dequantize != "as-needed":
        raise ConvertError(f"dequantize is {dequantize!r}, expected True, False or 'as-needed'")
    quantizer = Quantizer(_listed(quantize), _listed(keep), storage, block_size)
    destination = Destination(target, to, bool(quantizer), max_shard_size)
    held, to_hurray = _formats.TARGETS[destination.kind].held, destination.kind == "hurray"
    flags = {"dequantize": dequantize, "densify": densify, "drop-metadata": drop_metadata}
    given = {flag for flag, is_set in flags.items() if is_set}
    path = Path(source)
    wanted = None if tensors is None else _listed(tensors)
    with Source(wanted, sequence_lengths, size_limit) as opened:
        with naming(str(path)):
            old = _formats.read(opened, weights_in(path) if path.is_dir() else path)
        items = [_plan.expand(item, given, held, dequantize == "as-needed") for item in old.items]
        # From Hurray to Hurray a tensor keeps its layout, and its values are not worked out.
        needed = (i for i in items if quantizer or not to_hurray or isinstance(i, Plain))
        values = list(filter(None, map(values_of, needed)))
        _plan.require_within_limit(values, sum(file.size for file in opened.files), size_limit)
        model = Model(items, {} if drop_metadata else old.metadata)
        if to_hurray:
            model = _zero_scales.for_hurray(model)
        model = Model([held(item) for item in quantizer.apply(model.items)], model.metadata)
        model = Model(model.items, _gguf.described(old.items, model, destination.kind == "gguf"))
        size, notes = destination.write(model, opened, path, progress)
    unread = [f"passed over, with any metadata that it holds: {fault}" for fault in opened.faults]
    errors, notes = quantizer.errors, [*unread, *quantizer.notes, *notes]
    return Report(len(model.items), len(errors), len(model.metadata), size, tuple(notes), errors)


def _listed(names: str | Iterable[str] | None) -> list[str]:
    if isinstance(names, Mapping):
        return [f"{glob}={scheme}" for glob, scheme in names.items()]
    return [names] if isinstance(names, str) else list(names or ())
