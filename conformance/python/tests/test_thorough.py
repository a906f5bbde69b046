"""Correct packages earn the verdict, and faulty ones fail. `make test-python-suite` runs these."""

import pytest
from faulty_hurray import FAULTS


@pytest.mark.parametrize("module", ["hurray", "literal_hurray"])
def test_a_correct_package_earns_the_verdict(run, module):
    done = run(module)
    assert (done.status, done.report["verdict"]) == (0, "Python API"), done.output
    passed = {case["operation"] for case in done.report["cases"] if case["outcome"] == "pass"}
    assert passed >= {
        "elements",
        "values",
        "read_stream",
        "write_stream",
        "read_file",
        "write_file",
    }


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_a_case_of_its_clause(run, python_cases, name):
    _, clause, value, needs_torch = FAULTS[name]
    if needs_torch:
        pytest.importorskip("torch")
    options = "--clause", clause, *(() if value else ("--timeout", "1"))
    done = run("faulty_hurray", *python_cases, *options, HURRAY_FAULT=name)
    assert done.status == 1, done.output
    if value:
        differences = [case["difference"] for case in done.report["cases"] if "difference" in case]
        assert value in {difference["field"] for difference in differences}, done.output
    else:
        assert done.outcomes() & {"crash", "timeout"}, done.output
