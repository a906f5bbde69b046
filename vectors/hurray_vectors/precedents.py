"""The grade that the suite's own vectors give a fault. Nothing here decides one by itself."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from . import judging, manifest, recipes
from .case import Grade
from .manifest import Json

# Where an operation has no case of a clause, the first of these that has one speaks for it.
_KIN = {
    "values": ("elements", "read_stream"),
    "elements": ("values", "read_stream"),
    "read_file": ("read_stream",),
}


@dataclass(frozen=True)
class Verdict:
    grade: Grade
    rulings: tuple[str, ...] = ()
    interop: Grade | None = None


def verdict(operation: str, clause: str, words: str, twin_grade: str) -> Verdict | None:
    """`reject` only if every like case is, and None if the suite has no case of the clause.

    Where the cases of a clause differ in grade, those count whose fault the generator puts in the
    same `words`, and whose twin has the same grade.
    """
    cases = _cases(operation, clause)
    if not cases:
        return None
    like = cases
    if len({case["grade"] for case in cases}) > 1:
        like = [case for case in cases if _traits(case["id"]) == (words, twin_grade)]
    # A reader of the stored bits need not look at the scales, whatever a reader of values must.
    unread = operation == "elements" and (clause.startswith("quant.") or clause.endswith("-values"))
    unread = unread and all(case["operation"] == "values" for case in like)
    open_ones = [case for case in like if case["grade"] == "either"]
    if like and not open_ones and not unread:
        lenient = any(case.get("interop_grade") for case in like)
        return Verdict("reject", _rulings(like), "either" if lenient else None)
    return Verdict(
        "either", _rulings(open_ones or [c for c in cases if c["grade"] == "either"] or cases)
    )


def _rulings(cases: list[Json]) -> tuple[str, ...]:
    return tuple(cases[0].get("rulings", ()))


def _cases(operation: str, clause: str) -> list[Json]:
    invalid = _invalid()
    # Every operation starts by decoding, so what holds there holds for them all.
    own = [case for each in {operation: 0, "decode": 0} for case in invalid[each, clause]]
    return own or next(filter(None, (invalid[kin, clause] for kin in _KIN.get(operation, ()))), [])


@cache
def _by_id() -> dict[str, Json]:
    return {case["id"]: case for case in manifest.built_in().cases}


@cache
def _invalid() -> dict[tuple[str, str], list[Json]]:
    found = defaultdict(list)
    for case in _by_id().values():
        if recipes.used_by(case):
            continue  # A small case has the same fault.
        if case.get("reference", {"status": case["grade"]})["status"] == "reject":
            found[case["operation"], case["clauses"][0]].append(case)
    return found


@cache
def _traits(id: str) -> tuple[str | None, str]:
    case, suite = _by_id()[id], manifest.built_in()
    given = {k: v if isinstance(v, str) else suite.bytes_of(v) for k, v in case["input"].items()}
    found = judging.faults_of(case["operation"], given) or {}
    return found.get(case["clauses"][0]), _by_id()[case["twin"]]["grade"]
