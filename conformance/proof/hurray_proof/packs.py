"""Runs any chosen cases of the suite, as a pack of their own."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from threading import current_thread
from typing import Any, TypeVar

from .syntax import ProofError

Json = dict[str, Any]
T = TypeVar("T")

# Those that a level or a feature of the format needs, and three of them again with a vast file, a
# paused sender and a pipe. The other further operations are not among them.
FORMAT_OPERATIONS = (
    *("decode", "encode", "sizes", "offsets", "elements", "values"),
    *("read_stream", "write_stream", "read_file", "write_file"),
    *("read_file.large", "read_stream.incremental", "write_file.unseekable"),
)


def is_fault(result: Json) -> bool:
    return result["outcome"] in ("fail", "crash", "timeout")


class Packs:
    """`data` is a copy of the vectors, into which each pack is written."""

    def __init__(self, runner: Path, data: Path) -> None:
        self._runner = runner
        self._data = data
        self._manifest = json.loads((data / "manifest.json").read_text("utf-8"))

    def parts(self, operations: Sequence[str] = ()) -> list[list[Json]]:
        """From each part of the manifest, the cases of `operations`, or all."""
        return [
            [
                case
                for case in json.loads((self._data / part).read_text("utf-8"))["cases"]
                if not operations or case["operation"] in operations
            ]
            for part in self._manifest["parts"]
        ]

    # A pack of a few cases loads in a hundredth of the time that the whole suite takes.
    def run(
        self, cases: Sequence[Json], env: Mapping[str, str], options: Sequence[str]
    ) -> list[Json]:
        name = f"chosen-{current_thread().name}"
        manifest, report = self._data / f"{name}-manifest.json", self._data / f"{name}-report.json"
        (self._data / f"{name}.json").write_text(json.dumps({"cases": cases}))
        manifest.write_text(json.dumps({**self._manifest, "parts": [f"{name}.json"]}))
        done = subprocess.run(
            [self._runner, "run", "--vectors", manifest, "--json", report, *options],
            env=env,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if "none of the chosen cases applies" in done.stderr:
            return [{"id": case["id"], "outcome": "skip"} for case in cases]
        if done.returncode not in (0, 1):
            raise ProofError(f"the runner failed on {cases[0]['id']} or after it: {done.stderr}")
        results: list[Json] = json.loads(report.read_text("utf-8"))["cases"]
        return results


def in_growing_groups(items: list[T], size: int) -> Iterator[list[T]]:
    while items:
        yield items[:size]
        items, size = items[size:], size * 4
