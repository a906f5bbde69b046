"""The one build that holds every check's switch and every wrong implementation."""

from __future__ import annotations

import json
from collections import Counter, defaultdict

from . import checks, wrong
from .changes import Insertion, switched, woven
from .packs import FORMAT_OPERATIONS, Json
from .sites import Sources, all_sites
from .suite import Suite
from .syntax import ProofError, Source
from .workshop import ROOT, Settings, Workshop
from .wrong_implementations import WRONG_IMPLEMENTATIONS

_PROGRAMS = ("hurray-host", "hurray_reference_adapter", "reference-server", "hurray_shared")
_FIRST_WRONG = 10_001


class SwitchedTree:
    """The checks and the wrong implementations by number, and the files that hold them."""

    def __init__(self) -> None:
        sources = Sources(ROOT)
        self.sites = dict(enumerate(all_sites(sources), 1))
        self.wrongs = dict(enumerate(WRONG_IMPLEMENTATIONS, _FIRST_WRONG))
        insertions: dict[Source, list[Insertion]] = defaultdict(list)
        for number, site in self.sites.items():
            insertions[site.source] += site.switch(number)
        for number, mistake in self.wrongs.items():
            source = sources[mistake.edit.path]
            insertions[source] += switched(
                source, *mistake.edit.span(source), mistake.edit.new, number
            )
        self.files = {source.path: woven(source, added) for source, added in insertions.items()}

    def build(self, settings: Settings, test_programs: set[str]) -> Workshop:
        print("Building a copy in which each check can be switched off", flush=True)
        workshop = Workshop(settings, "checks", sanitized=True)
        workshop.copy(self.files)
        if failed := workshop.compile([*_PROGRAMS, *sorted(test_programs)]):
            names = ", ".join(self.wrongs[number].name for number in sorted(failed))
            raise ProofError(f"these wrong implementations do not compile: {names}")
        return workshop


def run_checks(settings: Settings) -> list[str]:
    tree = SwitchedTree()
    suite = Suite(tree.build(settings, {test.program for test in checks.unit_tests().values()}))
    suite.trace()
    entries, problems = checks.judge_sites(suite, tree.sites)
    clauses, more = checks.judge_clauses(suite)
    counts = Counter(entry["noticed_by"] for entry in entries)
    print(
        f"Of {len(entries)} checks, vectors notice {counts['vector']} and listed tests "
        f"{counts['test']}. Of {clauses['invalid_vectors']} invalid vectors, "
        f"{sum(clauses['faults'].values())} stop being rejected for their clause without it."
    )
    _save(settings, "checks", {"noticed_by": counts, **clauses, "checks": entries})
    return problems + more


def run_wrong(settings: Settings) -> list[str]:
    tree = SwitchedTree()
    workshop = tree.build(settings, set())
    suite = Suite(workshop, workshop.adapter, (*FORMAT_OPERATIONS, "c_abi"))
    suite.trace()
    entries, problems = wrong.judge(suite, tree.wrongs)
    print(
        f"Of {len(entries)} wrong implementations, {sum(bool(e['failures']) for e in entries)} are "
        f"caught, {sum(e['leads_to_cause'] for e in entries)} with words that lead to the cause."
    )
    _save(settings, "wrong", {"implementations": entries})
    return problems


def _save(settings: Settings, name: str, report: Json) -> None:
    path = settings.build / f"{name}.json"
    path.write_text(json.dumps(report, indent=1) + "\n")
    print(f"Report: {path}")
