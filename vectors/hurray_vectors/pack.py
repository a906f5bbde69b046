"""Turns cases into a pack: the manifest, its parts and the files that they refer to."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .case import OPERATIONS, Case, Values
from .schema import SCHEMA
from .values import Hex, Numbers, Stored, Value

FORMAT = 1
SUITE_VERSION = "0.1.0"
SPECIFICATION = {"version": "0.1.0-draft", "commit": "2a2db9615b8e287f715b05885ae5ded56718e0cb"}

Parts = Mapping[str, Sequence[Case]]


def render(parts: Parts) -> dict[str, bytes]:
    """Every file of the pack, by its path relative to the manifest."""
    _check_together([case for cases in parts.values() for case in cases])
    manifest = {
        "format": FORMAT,
        "suite_version": SUITE_VERSION,
        "specification": SPECIFICATION,
        "parts": [f"{name}.json" for name in parts],
    }
    files = {
        "manifest.json": (json.dumps(manifest, indent=2) + "\n").encode(),
        "manifest.schema.json": (json.dumps(SCHEMA, indent=2) + "\n").encode(),
    }
    for name, cases in parts.items():
        part = _Part(files)
        lines = ",\n".join(json.dumps(part.case(case), separators=(",", ":")) for case in cases)
        files[f"{name}.json"] = f'{{"cases":[\n{lines}\n]}}\n'.encode()
    return files


def write(files: Mapping[str, bytes], directory: Path) -> None:
    """Makes `directory` hold the pack, and deletes what an earlier pack left there."""
    if directory.exists() and any(directory.iterdir()) and not _is_pack(directory):
        raise ValueError(f"{directory} is neither empty nor a pack of vectors")
    for path in _stale(files, directory):
        (directory / path).unlink()
        for parent in Path(path).parents[:-1]:
            if not any((directory / parent).iterdir()):
                (directory / parent).rmdir()
    for path, content in files.items():
        if not _holds(directory / path, content):
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(content)


def differences(files: Mapping[str, bytes], directory: Path) -> list[str]:
    """How `directory` differs from the pack, one line a file."""
    return [
        f"{path} {'differs' if (directory / path).exists() else 'is missing'}"
        for path, content in files.items()
        if not _holds(directory / path, content)
    ] + [f"{path} is stale" for path in _stale(files, directory)]


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _is_pack(directory: Path) -> bool:
    # manifest.json alone is too common a name to justify deleting anything.
    schema = directory / "manifest.schema.json"
    return schema.is_file() and json.dumps(SCHEMA["title"]).encode() in schema.read_bytes()


def _stale(files: Mapping[str, bytes], directory: Path) -> list[str]:
    found = [*directory.glob("*.json"), *directory.rglob("*.hrr[ys]")]
    paths = {path.relative_to(directory).as_posix() for path in found if path.is_file()}
    return sorted(paths - files.keys())


def _check_together(cases: Iterable[Case]) -> None:
    by_id: dict[str, Case] = {}
    by_request: dict[object, str] = {}
    for case in cases:
        if by_id.setdefault(case.id, case) is not case:
            raise ValueError(f"two cases have the id {case.id}")
        request = case.operation, frozenset((k, _as_sent(v)) for k, v in case.input.items())
        if request in by_request:
            raise ValueError(f"{by_request[request]} and {case.id} make the same request")
        by_request[request] = case.id
    for case in by_id.values():
        if case.twin and not (case.twin in by_id and by_id[case.twin].reference_accepts):
            raise ValueError(f"case {case.id}: its twin {case.twin} is not an accepted case")


def _as_sent(value: Value) -> str:
    if isinstance(value, Stored):
        return value.data.hex()
    return value if isinstance(value, str) else value.text


class _Part:
    """Writes the JSON of one part. Parts share no files, so one can change without the others."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files = files
        self._paths: dict[tuple[bytes, str], str] = {}

    def case(self, case: Case) -> dict[str, object]:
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
            "features": sorted(case.features | OPERATIONS[case.operation]),
            "rulings": list(case.rulings),
            "twin": case.twin,
            "edit": case.edit,
            "hint": case.hint,
            "reference": reference,
            "input": request,
            "expect": values(case.expect or {}),
            "alternatives": [values(other) for other in case.alternatives],
        }
        return {key: value for key, value in keys.items() if value}

    def _value(self, value: Value, case_id: str) -> object:
        match value:
            case Hex(text):
                return {"hex": text}
            case Numbers(text, type, ulp):
                return {"numbers": text, "type": type} | ({"ulp": ulp} if ulp else {})
            case Stored(content, suffix, offset, length):
                stored: dict[str, object] = {"file": self._store(content, suffix, case_id)}
                if offset:
                    stored["offset"] = offset
                if length is not None and offset + length != len(content):
                    stored["length"] = length
                return stored
        return value

    def _store(self, content: bytes, suffix: str, case_id: str) -> str:
        if (content, suffix) not in self._paths:
            path, copy = case_id + suffix, 1
            while path in self._files:
                copy += 1
                path = f"{case_id}.{copy}{suffix}"
            self._paths[content, suffix] = path
            self._files[path] = content
        return self._paths[content, suffix]
