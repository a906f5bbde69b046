"""Runs chosen cases of the conformance suite on a workshop's build."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import current_thread
from typing import TypeVar

from .packs import Json, Packs, in_growing_groups, is_fault
from .syntax import ProofError
from .workshop import Workshop, environment

T = TypeVar("T")
R = TypeVar("R")

_BATCH_SIZE = 24


class Suite:
    """The cases of `operations`, or all, in batches, and which batches come to each change.

    An `adapter` is graded as a third party is: an `either` case may go either way, and no clause
    need be cited. With none, the reference is held to its clauses and its recorded outcomes.
    """

    def __init__(
        self, workshop: Workshop, adapter: Path | None = None, operations: Sequence[str] = ()
    ) -> None:
        self.workshop = workshop
        self._adapter = ["--adapter", str(adapter)] if adapter else []
        self._grading = [] if adapter else ["--as-reference"]
        self._packs = Packs(workshop.runner, workshop.tree / "vectors/data")
        parts = self._packs.parts(operations)
        self.cases: list[Json] = [case for part in parts for case in part]
        self._batches = [
            part[first : first + _BATCH_SIZE]
            for part in parts
            for first in range(0, len(part), _BATCH_SIZE)
        ]
        self._reaching: dict[int, list[int]] = defaultdict(list)
        self._killers: dict[str, list[int]] = defaultdict(list)

    def run(self, cases: Sequence[Json], chosen: int | str, *options: str) -> list[Json]:
        """The runner's results with change `chosen` on."""
        return self._run(cases, environment(chosen), *options)

    def trace(self) -> None:
        """Runs every case with no change on, and notes what each batch reaches. None may fail."""
        print(f"Finding which of {len(self.cases)} cases reach each change", flush=True)
        for position, numbers in enumerate(in_parallel(self._trace_batch, self._batches)):
            for number in numbers:
                self._reaching[number].append(position)

    def _trace_batch(self, batch: list[Json]) -> set[int]:
        log = self.workshop.directory / f"trace-{current_thread().name}.txt"
        log.write_text("")
        for result in self._run(batch, environment(trace=log)):
            if is_fault(result):
                raise ProofError(f"with no change, {result['id']} fails: {result}")
        return set(map(int, log.read_text().split()))

    def reaches(self, number: int) -> bool:
        return bool(self._reaching[number])

    def reaching(self, number: int) -> list[Json]:
        """In the suite's order, the cases that change `number` can affect."""
        return [case for position in self._reaching[number] for case in self._batches[position]]

    def first_fault(self, number: int, neighbourhood: str) -> Json | None:
        """A case that fails under change `number`. Those that caught its neighbours go first."""
        killers = self._killers[neighbourhood]
        for positions in in_growing_groups(self._in_likely_order(number, killers), 1):
            cases = [case for position in positions for case in self._batches[position]]
            results = self.run(cases, number, "--fail-fast")
            if fault := next(filter(is_fault, results), None):
                holders = (p for p in positions for c in self._batches[p] if c["id"] == fault["id"])
                killers.insert(0, next(holders))
                return fault
        return None

    def _in_likely_order(self, number: int, killers: list[int]) -> list[int]:
        # Neighbouring batches are alike, so the rest are spread out by reversing their bits.
        def rank(position: int) -> tuple[int, str]:
            known = killers.index(position) if position in killers else len(killers)
            return known, f"{position:016b}"[::-1]

        return sorted(self._reaching[number], key=rank)

    def _run(self, cases: Sequence[Json], env: dict[str, str], *options: str) -> list[Json]:
        library = ["--library", str(self.workshop.build / "lib/libhurray.so"), "--features", "all"]
        results = []
        for is_abi in (False, True):
            if pack := [case for case in cases if (case["operation"] == "c_abi") == is_abi]:
                testee = library if is_abi else self._adapter
                results += self._packs.run(pack, env, [*self._grading, *testee, *options])
        return results


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results in order, from a thread for each core."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
