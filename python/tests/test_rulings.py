"""What docs/rulings.md says of us. `make peers` checks what it says of the others."""

import json
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).parents[2]
DATA = ROOT / "vectors" / "data"
script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts" / "rulings.py")))
PAGE = script.PAGE.read_text(encoding="utf-8")


def test_every_ruling_has_an_example():
    rulings = dict(re.findall(r"(?ms)^### (\S+)\n(.*?)(?=^#|\Z)", PAGE))
    bare = {
        n for n, text in rulings.items() if not script.case_rows(text) | script.python_rows(text)
    }
    # These are not about what a program does with an input.
    assert bare == {"large-inputs", "python-distribution", "departures", "unobservable"}


def test_each_case_exists_with_the_stated_grade_and_outcome():
    parts = json.loads((DATA / "manifest.json").read_text())["parts"]
    cases = {c["id"]: c for part in parts for c in json.loads((DATA / part).read_text())["cases"]}
    for line in PAGE.splitlines():
        for name, row in script.case_rows(line).items():
            case = cases[name]
            status = case.get("reference", {"status": case["grade"]})["status"]
            assert row[2:4] == [case["grade"], script.verb(case["operation"], status)], name


def test_each_expression_gives_the_stated_result():
    rows = script.python_rows(PAGE)
    assert script.evaluate(sys.executable, list(rows)) == [row[1] for row in rows.values()]
