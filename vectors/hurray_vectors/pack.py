"""Turns cases into a pack: the manifest, its parts and the files that they refer to.

Every manifest states its `FORMAT`, the `SUITE_VERSION` and the `SPECIFICATION` that it follows.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .case import OPERATIONS, Case, Values
from .schema import SCHEMA
from .values import Cycle, Hex, Numbers, Piece, Recipe, Stored, Value

FORMAT = 1
SUITE_VERSION = "0.1.0"
SPECIFICATION = {"version": "0.1.0-draft", "commit": "2a2db9615b8e287f715b05885ae5ded56718e0cb"}

Parts = Mapping[str, Sequence[Case]]
"""The cases of each JSON file of a pack, by that file's name."""

_RANGES = "ranges.md"
_FILE_VALUE = re.compile(r'"file":\s*"([^"]+\.hrr[ys])"')


def render(parts: Parts, regraded: Sequence[str] = (), ranges: str = "") -> dict[str, bytes]:
    """Every file of the pack, by its path relative to the manifest.

    `ranges` is the summary of its range coverage, in Markdown.
    """
    _check_together([case for cases in parts.values() for case in cases])
    manifest = {
        "format": FORMAT,
        "suite_version": SUITE_VERSION,
        "specification": SPECIFICATION,
        "parts": [f"{name}.json" for name in parts],
    } | ({"regraded": list(regraded)} if regraded else {})
    manifest |= {"ranges": _RANGES} if ranges else {}
    files = {
        "manifest.json": (json.dumps(manifest, indent=2) + "\n").encode(),
        "manifest.schema.json": (json.dumps(SCHEMA, indent=2) + "\n").encode(),
    }
    files |= {_RANGES: ranges.encode()} if ranges else {}
    for name, cases in parts.items():
        part = Part(files)
        lines = ",\n".join(json.dumps(part.case(case), separators=(",", ":")) for case in cases)
        files[f"{name}.json"] = f'{{"cases":[\n{lines}\n]}}\n'.encode()
    return files


def write(files: Mapping[str, bytes], directory: Path) -> None:
    """Makes `directory` hold the pack, in place of an earlier version of it.

    Only files that the earlier manifest leads to are replaced or deleted. If any other file is in
    the way, ValueError is raised and nothing is written.
    """
    replace(files, directory, _earlier_version(files, directory))


def replace(files: Mapping[str, bytes], directory: Path, earlier: set[str]) -> None:
    """Writes `files` in place of the `earlier` ones, unless some other file is in the way."""
    if directory.is_file():
        raise ValueError(f"{directory} is a file, and not a directory")
    for path, content in files.items():
        target = directory / path
        taken = target.exists() and path not in earlier and not _holds(target, content)
        blockers = [target] if taken or target.is_symlink() else []
        folders = (directory / parent for parent in Path(path).parents[:-1])
        blockers += [folder for folder in folders if folder.is_symlink() or folder.is_file()]
        if blockers:
            raise ValueError(f"{blockers[0]} is in the way, and is no part of this pack")
    for path in sorted(earlier - files.keys()):
        (directory / path).unlink()
        for parent in Path(path).parents[:-1]:
            if not any((directory / parent).iterdir()):
                (directory / parent).rmdir()
    # The JSON goes first, so that a run cut short leaves no file that the next run cannot claim.
    for path in sorted(files, key=lambda path: not path.endswith(".json")):
        if not _holds(directory / path, files[path]):
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(files[path])


def differences(files: Mapping[str, bytes], directory: Path) -> list[str]:
    """How `directory` differs from the pack, one line a file."""
    return [
        f"{path} {'differs' if (directory / path).exists() else 'is missing'}"
        for path, content in files.items()
        if not _holds(directory / path, content)
    ] + [f"{path} is stale" for path in _stale(files, directory)]


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _earlier_version(files: Mapping[str, bytes], directory: Path) -> set[str]:
    """The files of the pack in `directory`, if it has a part of the same name as one of ours."""
    try:
        manifest = json.loads((directory / "manifest.json").read_bytes())
        parts = set(manifest["parts"])
        if "suite_version" not in manifest or not parts & files.keys():
            return set()
    except (OSError, ValueError, KeyError, TypeError):
        return set()

    named = {"manifest.json", "manifest.schema.json", *parts}
    named |= {_RANGES} if "ranges" in manifest else set()
    for part in existing(parts, directory):
        # Not parsed: a part may hold the marks of a merge conflict, or be cut short.
        named.update(_FILE_VALUE.findall((directory / part).read_text("utf-8", "replace")))
    return existing(named, directory)


def existing(paths: Iterable[str], directory: Path) -> set[str]:
    """Those of `paths` that name a plain file inside `directory`, through no link."""
    root = directory.resolve()
    inside = (p for p in paths if not Path(p).is_absolute() and (root / p).is_file())
    return {p for p in inside if root / p == (root / p).resolve()}


def _stale(files: Mapping[str, bytes], directory: Path) -> list[str]:
    found = [*directory.glob("*.json"), *directory.rglob("*.hrr[ys]")]
    paths = {path.relative_to(directory).as_posix() for path in found if path.is_file()}
    return sorted(paths - files.keys())


def request_of(case: Case) -> object:
    """Equal for two cases exactly when a testee cannot tell them apart."""
    return case.operation, frozenset((name, _as_sent(value)) for name, value in case.input.items())


def _check_together(cases: Iterable[Case]) -> None:
    by_id: dict[str, Case] = {}
    by_request: dict[object, str] = {}
    for case in cases:
        if by_id.setdefault(case.id, case) is not case:
            raise ValueError(f"two cases have the id {case.id}")
        request = request_of(case)
        if request in by_request:
            raise ValueError(f"{by_request[request]} and {case.id} make the same request")
        by_request[request] = case.id
    for case in by_id.values():
        if case.twin and not (case.twin in by_id and by_id[case.twin].reference_accepts):
            raise ValueError(f"case {case.id}: its twin {case.twin} is not an accepted case")


def _as_sent(value: Value) -> bytes:
    """A digest, so that a pack does not hold each large input twice."""
    if isinstance(value, Recipe):
        value = str([(_as_sent(piece.source), piece.fill) for piece in value.pieces])
    text = value.data.hex() if isinstance(value, Stored) else getattr(value, "text", value)
    return hashlib.sha256(str(text).encode()).digest()


class Part:
    """Writes the JSON of one part. Parts share no files, so one can change without the others."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        self._paths: dict[tuple[bytes, str], str] = {}

    def case(self, case: Case) -> dict[str, object]:
        """The case as its JSON object. The bytes that it stores are added to `files`."""

        def values(named: Values) -> dict[str, object]:
            return {name: self._value(value, case.id) for name, value in named.items()}

        request = values(case.input)
        reference: dict[str, object] = {"status": case.reference} if case.reference else {}
        if case.reference_expect:
            reference["expect"] = values(case.reference_expect)
        keys = {
            "id": case.id,
            "description": case.description,
            "operation": case.operation,
            "grade": case.grade,
            "interop_grade": case.interop_grade,
            "clauses": list(case.clauses),
            "grades": list(case.grades),
            "features": sorted(case.features | OPERATIONS[case.operation]),
            "rulings": list(case.rulings),
            "twin": case.twin,
            "edit": case.edit,
            "hint": case.hint,
            "valid_output": case.valid_output,
            "needs_seek": case.needs_seek,
            "reference": reference,
            "reference_clause": None if case.cited else "none",
            "input": request,
            "expect": values(case.expect or {}),
            "alternatives": [values(other) for other in case.alternatives],
        }
        required = ["expect"] if case.grade == "accept" else []
        return {key: value for key, value in keys.items() if value or key in required}

    def _value(self, value: Value, case_id: str) -> object:
        match value:
            case Hex(text):
                return {"hex": text}
            case Numbers(text, type, ulp, within):
                slack = {"ulp": ulp, "within": within}
                return {"numbers": text, "type": type} | {k: v for k, v in slack.items() if v}
            case Stored(content, suffix, offset, length):
                stored: dict[str, object] = {"file": self._store(content, suffix, case_id)}
                if offset:
                    stored["offset"] = offset
                if length is not None and offset + length != len(content):
                    stored["length"] = length
                return stored
            case Recipe(pieces, split):
                listed = [self._piece(piece, case_id) for piece in pieces]
                return {"recipe": listed} | ({"split": split} if split else {})
            case Cycle(items, count):
                return {"cycle": self._value(items, case_id), "count": count}
        return value

    def _piece(self, piece: Piece, case_id: str) -> object:
        source = self._value(piece.source, case_id)
        assert isinstance(source, dict)
        return source if piece.fill is None else source | {"fill": piece.fill}

    def _store(self, content: bytes, suffix: str, case_id: str) -> str:
        if (content, suffix) not in self._paths:
            path, copy = case_id + suffix, 1
            while path in self.files:
                copy += 1
                path = f"{case_id}.{copy}{suffix}"
            self._paths[content, suffix] = path
            self.files[path] = content
        return self._paths[content, suffix]
