"""One folder for each case: `case.json`, and the files that it names."""

import io
import json
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..manifest import Json
from .plain import Item, Label, PlainCase, Table


def render(cases: Sequence[PlainCase]) -> dict[str, bytes]:
    """Every file, by its path."""
    files = {}
    for case in cases:
        folder = _Folder()
        text = json.dumps(folder.describe(case), indent=1, allow_nan=False) + "\n"
        if f"{case.id}/case.json" in files:
            raise ValueError(f"two cases have the id {case.id}")
        files[f"{case.id}/case.json"] = text.encode()
        files |= {f"{case.id}/{name}": data for name, data in folder.files.items()}
    for case in cases:
        for path in map(str, (case.id, *PurePosixPath(case.id).parents)):
            if path in files or path == "index.json":
                raise ValueError(
                    f"the folder of {case.id} would be the file {path}: rename the case"
                )
    return files


class _Folder:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}

    def describe(self, case: PlainCase) -> Json:
        sides: dict[str, Json] = {side: {} for side in case.sides}
        for side, name, stem in case.stems():
            _put(sides[side], name, self._value(stem, case.sides[side][name]))
        found = {**case.about, "input": sides.pop("input")}
        if "expected" in sides:
            found["expect"] = sides.pop("expected")
        if "reference" in sides:
            found["reference"] = {**found["reference"], "expect": sides.pop("reference")}
        return found | ({"alternatives": list(sides.values())} if sides else {})

    def _value(self, stem: str, item: Item | NDArray[Any]) -> Any:
        match item:
            case bytes():
                return {"file": self._store(f"{stem}.bin", item), "size": len(item)}
            case Label(data):
                label = {"hex": data.hex()}
                with suppress(UnicodeDecodeError):
                    label["text"] = data.decode()
                return label
            case Table(array, rule):
                more = {key: self._value(f"{stem}_{key}", part) for key, part in rule.items()}
                return self._value(stem, array) | more
            case np.ndarray():
                return self._array(stem, item)
            case list():
                return [self._value(stem, each) for each in item]
            case float() if not math.isfinite(item):
                return repr(item)  # JSON has no such number.
        return item

    def _array(self, stem: str, array: NDArray[Any]) -> Json:
        little, npy = array.astype(array.dtype.newbyteorder("<")), io.BytesIO()
        np.save(npy, little)
        return {
            "file": self._store(f"{stem}.bin", little.tobytes()),
            "npy": self._store(f"{stem}.npy", npy.getvalue()),
            "dtype": array.dtype.name,
            "shape": list(array.shape),
        }

    def _store(self, name: str, data: bytes) -> str:
        if self.files.setdefault(name, data) != data:
            raise ValueError(f"two values of a case would be the file {name}")
        return name


def _put(tree: Any, name: str, value: object) -> None:
    """`a[1].b.c` becomes `tree["a"][1]["b.c"]`: only an index starts a deeper level."""
    key, bracket, rest = name.partition("[")
    if not bracket:
        tree[key] = value
        return
    number, _, rest = rest.partition("]")
    listed, index = tree.setdefault(key, []), int(number)
    if not isinstance(listed, list):
        raise ValueError(f"{key} is both a value and a list")
    listed += [None] * (index + 1 - len(listed))
    if not rest:
        listed[index] = value
        return
    listed[index] = listed[index] if isinstance(listed[index], dict) else {}
    _put(listed[index], rest.removeprefix("."), value)
