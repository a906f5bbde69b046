"""The mutation score of one subject: what counts, what is left out, and the report."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from .packs import Json
from .syntax import ProofError
from .tables import read_table
from .workshop import PROOF, ROOT, tree_files

# What decides an outcome, besides the subject's own code.
SUITE = ("vectors/data/", "conformance/runner/src/")

# The verdicts of a subject's table. All but the last take a mutant out of the score.
_EXCUSES = ("equivalent", "unreachable", "breaks no rule")
_VERDICTS = (*_EXCUSES, "beyond operations")


class Mutant(Protocol):
    @property
    def key(self) -> str:
        """Its file, function and change, between tabs, as in the table of verdicts."""

    def described(self) -> Json:
        """Its `file`, `line`, `function`, `operator` and `change`."""


M = TypeVar("M", bound=Mutant)


def drawn(population: Iterable[M], seed: int, count: int) -> list[M]:
    """A uniform sample. A change to the code keeps the draw in the parts that it leaves alone."""
    return sorted(population, key=lambda m: hashlib.sha256(f"{seed}\t{m.key}".encode()).digest())[
        :count
    ]


def fingerprint(*directories: str) -> str:
    digest = hashlib.sha256()
    for path in tree_files():
        if path.startswith(directories):
            digest.update(path.encode() + hashlib.sha256((ROOT / path).read_bytes()).digest())
    return digest.hexdigest()


class Journal:
    """Each mutant's outcome, kept on disk for as long as the fingerprint stays the same."""

    def __init__(self, path: Path, inputs: str) -> None:
        self._path = path
        lines = path.read_text("utf-8").split("\n")[:-1] if path.is_file() else []
        if lines[:1] != [inputs]:
            lines = [inputs]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        self.outcomes: dict[str, Json] = dict(map(json.loads, lines[1:]))

    def record(self, key: str, outcome: Json) -> None:
        self.outcomes[key] = outcome
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([key, outcome]) + "\n")


@dataclass(frozen=True)
class Goal:
    """What a subject's score must reach. `table` says why no vector can kill some mutants."""

    table: str
    least_mutants: int
    least_score: float

    def verdicts(self) -> dict[str, Json]:
        path = PROOF / self.table
        rows = read_table(path, "file", "function", "change", "verdict", "reason")
        if unknown := {row[3] for row in rows} - set(_VERDICTS):
            raise ProofError(f"{path} has an unknown verdict: {', '.join(sorted(unknown))}")
        return {"\t".join(row[:3]): {"verdict": row[3], "reason": row[4]} for row in rows}

    def shortfalls(self, report: Json) -> list[str]:
        problems = [
            f"{entry['file']}:{entry['line']} is in {self.table}, but {entry['case']} kills it"
            for entry in report["mutants"]
            if entry["outcome"] == "killed" and "reason" in entry
        ]
        if report["killed"] + report["survived"] < self.least_mutants:
            problems.append(f"a score needs at least {self.least_mutants} mutants that count")
        if report["score"] < self.least_score:
            problems.append(
                f"the score is under {self.least_score:.0%}: give each survivor a vector, "
                f"or its reason in {self.table} if no vector can kill it"
            )
        return problems

    def judge(
        self, path: Path, seed: int, mutants: Sequence[Mutant], outcomes: Mapping[str, Json]
    ) -> list[str]:
        """Writes the report to `path`, and gives the shortfalls."""
        report = summary(seed, mutants, outcomes, self.verdicts())
        path.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n", "utf-8")
        for entry in report["mutants"]:
            if entry["outcome"] == "survived" and "verdict" not in entry:
                print(f"survived: {entry['file']}:{entry['line']}: {entry['change']}")
        print(
            f"Seed {seed}: {report['killed']} killed, {report['survived']} survived, "
            f"{report['equivalent']} left out. The score is {report['score']:.1%}.\n"
            f"Report: {path}"
        )
        return self.shortfalls(report)


def summary(
    seed: int, mutants: Sequence[Mutant], outcomes: Mapping[str, Json], listed: Mapping[str, Json]
) -> Json:
    entries = []
    for mutant in mutants:
        entry = mutant.described() | outcomes[mutant.key]
        if entry["outcome"] in ("killed", "survived"):
            entry |= listed.get(mutant.key, {})
        if entry["outcome"] == "survived" and entry.get("verdict") in _EXCUSES:
            entry["outcome"] = "equivalent"
        entries.append(entry)
    counts = Counter(entry["outcome"] for entry in entries)
    judged = counts["killed"] + counts["survived"]
    beyond = sum(entry["outcome"] == "survived" and "verdict" in entry for entry in entries)
    names = ("killed", "survived", "equivalent", "not_compiled", "not_linked")
    return {
        "seed": seed,
        **{name: counts[name] for name in names},
        "beyond_operations": beyond,
        "score": counts["killed"] / max(judged, 1),
        "score_within_operations": counts["killed"] / max(judged - beyond, 1),
        "mutants": sorted(entries, key=lambda entry: (entry["file"], entry["line"])),
    }
