"""How many threads a large conversion may use."""

from __future__ import annotations

import operator
import os

from . import _core


def _usual_count() -> int:
    given = os.environ.get("HURRAY_NUM_THREADS", "").strip()
    if given:
        if not given.isdecimal() or int(given) == 0:
            raise ValueError(f"HURRAY_NUM_THREADS is {given!r}, expected a number from 1 up")
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def get_num_threads() -> int:
    """The most threads that a large conversion uses, the caller's included."""
    return _core.thread_count()


def set_num_threads(count: int | None) -> None:
    """Limits the threads of every later conversion in this process. No result depends on it.

    None restores the default: HURRAY_NUM_THREADS, or else each processor that the process may use.
    """
    count = _usual_count() if count is None else operator.index(count)
    if count < 1:
        raise ValueError(f"the number of threads is {count}, expected 1 or more")
    _core.set_thread_count(count)


set_num_threads(None)
