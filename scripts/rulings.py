"""Keeps the outcomes in the tables of docs/rulings.md equal to the measured ones.

usage: rulings.py check|write RUNNER PYHURRAY_PYTHON -- RUST... -- C... -- PYTHON...

After each `--` come the runner's options that name one of the authors' implementations.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "rulings.md"
_CASE_ROW = re.compile(r"\| [^|]+ \| `([a-z-]+/[^`]+)` \|")
_PYTHON_ROW = re.compile(r"\| `([^`]*hurray\.[^`]*)` \|")
_EVALUATE = """
import sys, hurray, numpy as np
for expression in sys.argv[1:]:
    try:
        print(f"`{eval(expression)!r}`")
    except Exception as error:
        print(f"raises `{type(error).__name__}`")
"""

Record = dict[str, Any]


def cells(row: str) -> list[str]:
    return row.removeprefix("| ").removesuffix(" |").split(" | ")


def _rows(pattern: re.Pattern[str], page: str) -> dict[str, list[str]]:
    found = ((pattern.match(line), line) for line in page.splitlines())
    return {match[1]: cells(line) for match, line in found if match}


def case_rows(page: str) -> dict[str, list[str]]:
    """By case id: the example, the id, the grade, and the four outcomes."""
    return _rows(_CASE_ROW, page)


def python_rows(page: str) -> dict[str, list[str]]:
    """By expression: itself, our result, and pyhurray's."""
    return _rows(_PYTHON_ROW, page)


def evaluate(python: str, expressions: list[str]) -> list[str]:
    command = [python, "-c", _EVALUATE, *expressions]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.splitlines()


def verb(operation: str, status: str) -> str:
    if operation.startswith(("write", "encode")):
        return "writes" if status == "accept" else "refuses"
    return f"{status}s"


def outcome(case: str, result: Record | None) -> str:
    if result is None:  # The runner leaves out the roles that a testee does not take.
        return "not applicable" if case.startswith("c-abi/") else "not implemented"
    status = result.get("status")
    if status is None:  # Not claimed. Every testee decodes, but not all show every section.
        return "not observable" if result["operation"] == "decode" else "not implemented"
    if status == "unsupported":
        return "not observable"
    if status == "crash":
        return "crashes"
    if result.get("fault") == "wrong_field":
        return f"differs in `{result['difference']['field']}`"
    if result.get("fault") == "invalid_output":
        return f"breaks `{result['broken_rules'][0]['clause']}`"
    return verb(result["operation"], status)


def measure(runner: str, testee: list[str], cases: list[str]) -> dict[str, str]:
    """As the reference, so that the values of an `either` case are compared with ours too."""
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory, "report.json")
        command = [runner, "run", *testee, "--as-reference", "--json", str(report)]
        command += [word for case in cases for word in ("--case", case)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            sys.exit(done.stderr)
        results = {result["id"]: result for result in json.loads(report.read_text())["cases"]}
    return {case: outcome(case, results.get(case)) for case in cases}


def measured_lines(page: str, runner: str, python: str, testees: list[list[str]]) -> Iterator[str]:
    expressions = list(python_rows(page))
    results = dict(zip(expressions, evaluate(python, expressions), strict=True))
    outcomes = [measure(runner, testee, list(case_rows(page))) for testee in testees]
    for line in page.splitlines():
        if match := _CASE_ROW.match(line):
            row = [*cells(line)[:4], *(each[match[1]] for each in outcomes)]
        elif match := _PYTHON_ROW.match(line):
            row = [*cells(line)[:2], results[match[1]]]
        else:
            yield line
            continue
        yield f"| {' | '.join(row)} |"


def main(arguments: list[str]) -> int:
    groups: list[list[str]] = [[]]
    for argument in arguments:
        if argument == "--":
            groups.append([])
        else:
            groups[-1].append(argument)
    if len(groups) != 4 or len(groups[0]) != 3 or groups[0][0] not in ("check", "write"):
        sys.exit(__doc__)
    (mode, runner, python), *testees = groups
    page = PAGE.read_text(encoding="utf-8")
    lines = list(measured_lines(page, runner, python, testees))
    if mode == "write":
        PAGE.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return 0
    stale = [(old, new) for old, new in zip(page.splitlines(), lines, strict=True) if old != new]
    for old, new in stale:
        print(f"docs/rulings.md says {old}\n   and we measured {new}", file=sys.stderr)
    if stale:
        print("error: `make rulings` writes what was measured", file=sys.stderr)
    return int(bool(stale))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
