"""A pack as its JSON has it, and the suite's own vectors and clauses beside this package."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from . import pack
from .case import ID_PATTERN, Case

Json = dict[str, Any]


@dataclass(frozen=True)
class Manifest:
    """`read` gives the content of a file that a value names."""

    parts: list[str]
    cases: list[Json]
    read: Callable[[str], bytes]

    @staticmethod
    def of(name: str, cases: Iterable[Case]) -> "Manifest":
        part = pack.Part({})
        return Manifest([f"{name}.json"], [*map(part.case, cases)], part.files.__getitem__)

    @staticmethod
    def open(directory: Path) -> "Manifest":
        """Every file that the pack names must lie inside `directory`."""
        root = (directory.parent if directory.name == "manifest.json" else directory).resolve()
        if not (root / "manifest.json").is_file():
            raise ValueError(f"{directory} is no pack: it has no manifest.json")

        @cache
        def read(name: str) -> bytes:
            path = (root / name).resolve()
            if not path.is_relative_to(root):
                raise ValueError(f"{name} lies outside the pack {directory}")
            return path.read_bytes()

        name = "manifest.json"
        try:
            manifest = json.loads(read(name))
            if manifest["format"] != pack.FORMAT:
                raise ValueError(f"{directory} has format {manifest['format']}, not {pack.FORMAT}")
            cases: list[Json] = []
            for name in manifest["parts"]:
                cases += map(_checked, json.loads(read(name))["cases"])
        except (KeyError, TypeError, json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ValueError(f"{directory / name} is not what a pack holds: {error!r}") from error
        return Manifest(manifest["parts"], cases, read)

    def bytes_of(self, value: Json) -> bytes:
        """Of a value in the form `hex` or `file`."""
        if "hex" in value:
            return bytes.fromhex(value["hex"])
        content, start = self.read(value["file"]), value.get("offset", 0)
        stop = start + value["length"] if "length" in value else len(content)
        if not 0 <= start <= stop <= len(content):
            raise ValueError(f"{value['file']} has no bytes from {start} to {stop}")
        return content[start:stop]


def _checked(case: Json) -> Json:
    if not re.fullmatch(ID_PATTERN, case["id"]):
        raise ValueError(f"the id {case['id']!r} is not lower-case words joined by /")
    for key, kind in {"operation": str, "grade": str, "clauses": list, "input": dict}.items():
        if not isinstance(case[key], kind):
            raise TypeError(f"the {key} of {case['id']}")
    return case


def _beside(installed: str, in_tree: str) -> Path:
    """This package is `hurray/vectors` in an install, and `vectors/hurray_vectors` in the tree."""
    parent = Path(__file__).parents[1]
    shipped = parent / "_native" / "share" / "hurray" / installed
    return shipped if shipped.is_dir() else parent / in_tree


@cache
def built_in() -> Manifest:
    return Manifest.open(_beside("vectors", "data"))


@cache
def clauses() -> frozenset[str]:
    """The ids of the registry. A copy of `vectors/` alone has none."""
    chapters = _beside("clauses", "../conformance/clauses").glob("*.tsv")
    rows = (row for path in chapters for row in path.read_text("utf-8").splitlines()[1:])
    return frozenset(row.partition("\t")[0] for row in rows)
