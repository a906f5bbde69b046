"""The suite's mutation score on our own library, which is graded as a third party is."""

from __future__ import annotations

from collections import defaultdict

from .changes import Insertion, switched, woven
from .mutations import Mutation, all_mutations
from .packs import FORMAT_OPERATIONS, Json
from .score import SUITE, Goal, Journal, drawn, fingerprint
from .suite import Suite, in_parallel
from .syntax import Source
from .workshop import ROOT, Settings, Workshop

GOAL = Goal("survivors.tsv", least_mutants=300, least_score=0.97)

_CODE = ("reference/spec/", "reference/include/", "conformance/adapters/reference/")


def run(settings: Settings, seed: int, count: int) -> list[str]:
    workshop = Workshop(settings, "mutants", sanitized=False)
    journal = Journal(workshop.directory / f"seed-{seed}.jsonl", fingerprint(*_CODE, *SUITE))
    mutations = drawn(all_mutations(ROOT), seed, count)
    if any(mutation.key not in journal.outcomes for mutation in mutations):
        _judge(workshop, {mutation.number: mutation for mutation in mutations}, journal)
    return GOAL.judge(settings.build / "mutants.json", seed, mutations, journal.outcomes)


def _build(workshop: Workshop, mutations: dict[int, Mutation]) -> set[str]:
    """Builds those that compile, and gives the keys of the others."""
    refused = Journal(workshop.directory / "not-compiled.jsonl", fingerprint(*_CODE))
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
