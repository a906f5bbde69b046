"""Grades realistic wrong implementations as a third party's would be, and reads the reports."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .changes import Edit
from .packs import Json, in_growing_groups, is_fault
from .suite import Suite

# About as many as a reader looks at before going to the code.
FAILURES_READ = 5


@dataclass(frozen=True)
class Wrong:
    """A mistake that people make, and a pattern for words that would lead its author to it."""

    name: str
    words: str
    edit: Edit


def told(result: Json, case: Json) -> str:
    """What a report says of a failure, less its bytes."""
    parts = [result.get(key, "") for key in ("id", "message", "testee_message")]
    return " | ".join(filter(None, [*parts, " ".join(case["clauses"]), case.get("hint", "")]))


def first_failures(suite: Suite, number: int) -> list[str]:
    cases = {case["id"]: case for case in suite.reaching(number)}
    failures: list[str] = []
    for group in in_growing_groups(list(cases.values()), 32):
        results = suite.run(group, number)
        failures += [told(result, cases[result["id"]]) for result in filter(is_fault, results)]
        if len(failures) >= FAILURES_READ:
            break
    return failures[:FAILURES_READ]


def judge(suite: Suite, wrongs: dict[int, Wrong]) -> tuple[list[Json], list[str]]:
    entries, problems = [], []
    for number, wrong in wrongs.items():
        failures = first_failures(suite, number)
        lead = next((f for f in failures if re.search(wrong.words, f, re.IGNORECASE)), None)
        entries.append({"name": wrong.name, "failures": failures, "leads_to_cause": bool(lead)})
        if not failures:
            problems.append(f"no vector catches {wrong.name}")
        elif not lead:
            problems.append(f"nothing says /{wrong.words}/ of {wrong.name}, only: {failures[0]}")
    return entries, problems
