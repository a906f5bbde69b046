"""MX checkpoints give a block of zeros the float8_e8m0 scale 0x00, which Hurray forbids.

Any scale will do for such a block, so it gets 0x01 in a Hurray file (ruling e8m0-zero), and 0x00
again on the way back. The blocks are in another tensor, which is found by its name and shape.
"""

import bisect
import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from . import _metadata
from ._chunks import CHUNK_ELEMENTS, floats, recut
from ._metadata import Value
from ._model import Bytes, ConvertError, Item, Model, Plain

# The tensors in which every 0x01 was 0x00.
ZERO_SCALES = "hurray.convert.zero_scales"


def for_hurray(model: Model) -> Model:
    by_name = {item.name: item for item in model.items}
    names, table = sorted(by_name), {}
    for scales in filter(None, map(_as_scales, model.items)):
        codes = np.concatenate([np.empty(0, np.uint8), *scales.chunks()])
        if codes.all():
            continue
        partners = [by_name[name] for name in _names_near(scales.name, names)]
        fitting = [item for item in partners if isinstance(item, Plain) and _fits(item, scales)]
        if not fitting or not all(_are_zero(item, codes == 0) for item in fitting):
            raise ConvertError(
                f"tensor {scales.name!r} has the scale byte 0x00, which Hurray cannot hold, and no "
                "tensor beside it shows that those blocks are all zero"
            )
        by_name[scales.name] = _with_byte(scales, 0, 1)
        if not (codes == 1).any():
            table[scales.name] = "0x00"
    key = {ZERO_SCALES: Value("string", json.dumps(table, ensure_ascii=False))} if table else {}
    return Model(list(by_name.values()), model.metadata | key)


def restored(model: Model) -> Model:
    metadata = dict(model.metadata)
    table = _metadata.take_table(metadata, ZERO_SCALES)
    items = [
        _with_byte(scales, 1, 0) if (scales := _as_scales(item)) and item.name in table else item
        for item in model.items
    ]
    return Model(items, metadata)


def _as_scales(item: Item) -> Plain | None:
    return item if isinstance(item, Plain) and item.dtype == "float8_e8m0" else None


def _with_byte(item: Plain, old: int, new: int) -> Plain:
    def chunks() -> Iterator[Bytes]:
        return (np.where(chunk == old, np.uint8(new), chunk) for chunk in item.chunks())

    return replace(item, chunks=chunks)


def _names_near(scales: str, names: list[str]) -> list[str]:
    """For `up.weight_scale` or `up.scales`, the sorted names such as `up.weight` or `up_blocks`."""
    stem = re.sub(r"(?i)[._]?(scales?(_inv)?|[^._]*)$", "", scales, count=1)
    if not stem:
        return names
    found = names[bisect.bisect_left(names, stem) : bisect.bisect_right(names, f"{stem}`")]
    return [name for name in found if name[len(stem) :][:1] in ("", ".", "_")]


def _fits(blocks: Plain, scales: Plain) -> bool:
    """Whether each scale can belong to a run of the elements of a row."""
    size, rest = divmod(math.prod(blocks.shape), math.prod(scales.shape))
    rows = scales.shape[:-1]
    return size > 1 and not rest and blocks.shape[: len(rows)] == rows and not _as_scales(blocks)


def _are_zero(item: Plain, which: Any) -> bool:
    size, start = math.prod(item.shape) // len(which), 0
    for piece in recut(floats(item), 4 * size * max(CHUNK_ELEMENTS // size, 1)):
        blocks = piece.view(np.float32).reshape(-1, size)
        if blocks[which[start : start + len(blocks)]].any():
            return False
        start += len(blocks)
    return True
