"""The mutation score of the conformance suite, for a testee that is graded as a third party is."""

from __future__ import annotations

import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path

from .changes import Insertion, switched, woven
from .mutations import Mutation, all_mutations, drawn
from .suite import FORMAT_OPERATIONS, Json, Suite, in_parallel
from .syntax import ProofError, Source
from .tables import read_table
from .workshop import PROOF, ROOT, Settings, Workshop, tree_files

LEAST_MUTANTS = 300
LEAST_SCORE = 0.97

_CODE = ("reference/spec/", "reference/include/", "conformance/adapters/reference/")
_SUITE = ("vectors/data/", "conformance/runner/src/")

# The verdicts of survivors.tsv. All but the last take a mutant out of the score.
_EXCUSES = ("equivalent", "unreachable", "breaks no rule")
_VERDICTS = (*_EXCUSES, "beyond operations")


class Journal:
    """Each mutant's outcome, kept on disk for as long as the code and the vectors stay the same."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path = path
        lines = path.read_text("utf-8").split("\n")[:-1] if path.is_file() else []
        if lines[:1] != [fingerprint]:
            lines = [fingerprint]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
        self.outcomes: dict[str, Json] = dict(map(json.loads, lines[1:]))

    def record(self, key: str, outcome: Json) -> None:
        self.outcomes[key] = outcome
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps([key, outcome]) + "\n")


def verdicts() -> dict[str, Json]:
    """By its key, why no vector can kill a mutant."""
    path = PROOF / "survivors.tsv"
    rows = read_table(path, "file", "function", "change", "verdict", "reason")
    if unknown := {row[3] for row in rows} - set(_VERDICTS):
        raise ProofError(f"{path} has an unknown verdict: {', '.join(sorted(unknown))}")
    return {"\t".join(row[:3]): {"verdict": row[3], "reason": row[4]} for row in rows}


def summary(seed: int, mutations: list[Mutation], outcomes: dict[str, Json]) -> Json:
    listed = verdicts()
    entries = []
    for mutation in mutations:
        entry = {
            "file": mutation.source.path,
            "line": mutation.source.line(mutation.start),
            "function": mutation.function,
            "operator": mutation.operator,
            "change": mutation.change,
            **outcomes[mutation.key],
        }
        if entry["outcome"] in ("killed", "survived"):
            entry |= listed.get(mutation.key, {})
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


def shortfalls(report: Json) -> list[str]:
    problems = [
        f"{entry['file']}:{entry['line']} is in survivors.tsv, but {entry['case']} kills it"
        for entry in report["mutants"]
        if entry["outcome"] == "killed" and "reason" in entry
    ]
    if report["killed"] + report["survived"] < LEAST_MUTANTS:
        problems.append(f"a score needs at least {LEAST_MUTANTS} mutants that count")
    if report["score"] < LEAST_SCORE:
        problems.append(
            f"the score is under {LEAST_SCORE:.0%}: give each survivor a vector, "
            "or its reason in survivors.tsv if no vector can kill it"
        )
    return problems


def run(settings: Settings, seed: int, count: int) -> list[str]:
    workshop = Workshop(settings, "mutants", sanitized=False)
    journal = Journal(workshop.directory / f"seed-{seed}.jsonl", _fingerprint(*_CODE, *_SUITE))
    mutations = drawn(all_mutations(ROOT), seed, count)
    if any(mutation.key not in journal.outcomes for mutation in mutations):
        _judge(workshop, {mutation.number: mutation for mutation in mutations}, journal)
    report = summary(seed, mutations, journal.outcomes)
    path = settings.build / "mutants.json"
    path.write_text(json.dumps(report, indent=1, ensure_ascii=False) + "\n", "utf-8")
    for entry in report["mutants"]:
        if entry["outcome"] == "survived" and "verdict" not in entry:
            print(f"survived: {entry['file']}:{entry['line']}: {entry['change']}")
    print(
        f"Seed {seed}: {report['killed']} killed, {report['survived']} survived, "
        f"{report['equivalent']} left out. The score is {report['score']:.1%}.\n"
        f"Report: {path}"
    )
    return shortfalls(report)


def _fingerprint(*directories: str) -> str:
    digest = hashlib.sha256()
    for path in tree_files():
        if path.startswith(directories):
            digest.update(path.encode() + hashlib.sha256((ROOT / path).read_bytes()).digest())
    return digest.hexdigest()


def _build(workshop: Workshop, mutations: dict[int, Mutation]) -> set[str]:
    """Builds those that compile, and gives the keys of the others."""
    refused = Journal(workshop.directory / "not-compiled.jsonl", _fingerprint(*_CODE))
    while True:
        insertions: dict[Source, list[Insertion]] = defaultdict(list)
        for number, m in mutations.items():
            if m.key not in refused.outcomes:
                insertions[m.source] += switched(m.source, m.start, m.end, m.new, number)
        workshop.copy({source.path: woven(source, added) for source, added in insertions.items()})
        failed = workshop.compile(["hurray-host", "hurray_spec_adapter"])
        if not failed:
            return set(refused.outcomes)
        print(f"{len(failed)} do not compile; building again without them", flush=True)
        for number in failed:
            refused.record(mutations[number].key, {})


def _judge(workshop: Workshop, mutations: dict[int, Mutation], journal: Journal) -> None:
    print(f"Building {len(mutations)} mutants into one adapter", flush=True)
    refused = _build(workshop, mutations)
    linked = workshop.linked_changes()
    suite = Suite(workshop, workshop.spec_adapter, FORMAT_OPERATIONS)
    suite.trace()

    def outcome(number: int) -> Json:
        mutation = mutations[number]
        if mutation.key in refused:
            return {"outcome": "not_compiled"}
        if number not in linked:
            return {"outcome": "not_linked"}
        if fault := suite.first_fault(number, f"{mutation.source.path} {mutation.function}"):
            return {"outcome": "killed", "case": fault["id"], "fault": fault["fault"]}
        return {"outcome": "survived", "reached": suite.reaches(number)}

    left = [number for number in mutations if mutations[number].key not in journal.outcomes]
    for done, (number, found) in enumerate(zip(left, in_parallel(outcome, left), strict=True), 1):
        journal.record(mutations[number].key, found)
        if done % 50 == 0:
            print(f"{done} of {len(left)}", flush=True)
