"""Switches off each check, and each clause, and requires that something notices."""

from __future__ import annotations

import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

from .packs import Json, is_fault
from .sites import Site
from .suite import Suite
from .tables import read_table
from .workshop import PROOF, Workshop, environment

_TEST_SECONDS = 300


@dataclass(frozen=True)
class UnitTest:
    """What notices a check that no vector can, and why none can."""

    program: str
    name: str
    reason: str


@cache
def _passes(workshop: Workshop, program: str, name: str, chosen: int) -> bool:
    command = [str(workshop.build / "tests" / program), "--gtest_break_on_failure"]
    try:
        done = subprocess.run(
            [*command, f"--gtest_filter={name}"],
            env=environment(chosen),
            capture_output=True,
            timeout=_TEST_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def unit_tests() -> dict[str, UnitTest]:
    columns = ("file", "function", "condition", "program", "test", "reason")
    rows = read_table(PROOF / "beyond-vectors.tsv", *columns)
    return {"\t".join(row[:3]): UnitTest(*row[3:]) for row in rows}


def is_rejected_for_a_clause(case: Json) -> bool:
    """A peer on the network sees no clause, and nor does a caller of the standard C ABI."""
    is_invalid = "reject" in (case["grade"], case.get("reference", {}).get("status"))
    shows_clause = case["operation"] not in ("serve", "client_get", "client_put", "c_abi")
    return is_invalid and shows_clause and case.get("reference_clause") != "none"


def judge_sites(suite: Suite, sites: dict[int, Site]) -> tuple[list[Json], list[str]]:
    """Each check alone must be noticed: by a vector, or else by the test that is listed for it."""
    tests = unit_tests()
    entries, problems = [], []
    for number, site in sites.items():
        entry: Json = {"check": site.place, "noticed_by": "nothing"}
        test = tests.pop(site.key, None)
        if fault := suite.first_fault(number, site.source.path):
            entry |= {"noticed_by": "vector", "case": fault["id"], "fault": fault["fault"]}
            if test:
                problems.append(f"{site.place} is listed as beyond vectors; {fault['id']} is not")
        elif not test:
            why = "another check stands in for it" if suite.reaches(number) else "none trips it"
            problems.append(f"no vector notices {site.place}: {why}")
        elif not _passes(suite.workshop, test.program, test.name, 0):
            problems.append(f"{test.name} fails with every check on")
        elif _passes(suite.workshop, test.program, test.name, number):
            problems.append(f"{test.name} passes without {site.place}")
        else:
            entry |= {"noticed_by": "test", "test": test.name, "reason": test.reason}
        entries.append(entry)
    problems += [f"beyond-vectors.tsv lists a check that is gone: {key}" for key in tests]
    return entries, problems


def judge_clauses(suite: Suite) -> tuple[Json, list[str]]:
    """With all of a clause's checks off, none of its invalid vectors may be rejected for it."""
    invalid: dict[str, list[Json]] = defaultdict(list)
    for case in filter(is_rejected_for_a_clause, suite.cases):
        invalid[case["clauses"][0]].append(case)
    faults: Counter[str] = Counter()
    problems = []
    for clause, cases in sorted(invalid.items()):
        for result in suite.run(cases, clause, "--give-up-after", "0"):
            if is_fault(result):
                faults[result["fault"]] += 1
            else:
                problems.append(f"{result['id']} still passes without {clause}")
    vectors = sum(map(len, invalid.values()))
    return {"clauses": len(invalid), "invalid_vectors": vectors, "faults": faults}, problems
