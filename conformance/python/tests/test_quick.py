"""`hurray-conformance run --python`, on our own package and on what is no package."""

import csv
import json
import venv
from pathlib import Path

import pytest
from faulty_hurray import FAULTS

ROOT = Path(__file__).parents[3]


def test_our_package_passes(run):
    done = run("hurray", "--exclude", "large", "--exclude", "ranges")
    assert done.status == 0, done.output
    for feature in ("python.numpy", "python.scipy", "python.c_abi"):
        assert done.outcomes(feature) == {"pass"}, feature
    unanswered = [case for case in done.report["cases"] if case.get("status") != "accept"]
    assert all("python.torch" in c["features"] for c in unanswered if c["operation"] == "python")


@pytest.mark.torch
def test_our_package_passes_with_torch(run, python_cases):
    pytest.importorskip("torch")
    done = run("hurray", *python_cases, "--feature", "python.torch")
    assert done.outcomes() == {"pass"}, done.output


def test_every_clause_that_the_cases_grade_has_a_fault():
    with (ROOT / "conformance" / "clauses" / "python-bindings.tsv").open() as file:
        due = {row["id"] for row in csv.DictReader(file, delimiter="\t") if not row["exemption"]}
    cases = json.loads((ROOT / "vectors" / "data" / "python.json").read_text())["cases"]
    graded = due & {clause for case in cases for clause in case["clauses"]}
    assert graded - {clause for _, clause, _, _ in FAULTS.values()} == set()


def test_a_bare_environment_skips_what_needs_a_library(run, python_cases, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    # The testee has a module of this name too.
    (tmp_path / "checks.py").write_text("class Tensor: pass")
    interpreter = tmp_path / "bare" / "bin" / "python"
    done = run("checks", *python_cases, interpreter=interpreter, directory=tmp_path, PYTHONPATH="")
    assert done.status == 1
    for library in ("numpy", "scipy", "torch", "c_abi"):
        assert done.outcomes(f"python.{library}") == {"skip"}


@pytest.mark.parametrize(
    ("module", "reason"),
    [("no_such_module", "No module named 'no_such_module'"), ("json", "it has no Tensor")],
)
def test_a_module_that_is_no_package_ends_the_run(run, python_cases, module, reason):
    done = run(module, *python_cases)
    assert done.status == 2
    assert reason in done.output
