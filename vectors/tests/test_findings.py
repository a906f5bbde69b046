"""docs/findings.md and the known-failure lists name real cases and clauses, and agree."""

import re
from fnmatch import filter as matching
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FINDINGS = (ROOT / "docs" / "findings.md").read_text(encoding="utf-8")
TESTEES = {"hurray-ffi": "C", "hurray-rust": "Rust", "pyhurray": "Python"}
CASE = re.compile(r"`((?:descriptor|tensor|stream|file|c-abi|python)/[^`]+)`")


def findings():
    return dict(re.findall(r"(?ms)^### ([^\n]+)\n\n(.*?)(?=^#)", FINDINGS))


def entries(testee):
    """Each entry of the testee's list, with the finding that it is under, if any."""
    path = ROOT / "conformance" / "known-failures" / f"{testee}.txt"
    for group in path.read_text(encoding="utf-8").split("\n\n"):
        lines = group.splitlines()
        title = lines[0][3:] if lines[0].startswith("## ") else None
        yield from ((title, line.lstrip("?")) for line in lines if not line.startswith("#"))


def test_every_case_in_the_findings_exists(committed):
    named = set(CASE.findall(FINDINGS))
    assert named
    assert named - committed.keys() == set()


def test_every_clause_links_to_one_of_its_lines(registry):
    used = set(re.findall(r"\[([\w-]+\.[\w-]+)\](?![(:])", FINDINGS))
    links = re.findall(r"(?m)^\[(\S+)\]: \S+?/docs/(\S+)\?plain=1#L(\d+)$", FINDINGS)
    assert used
    assert used == {clause for clause, _, _ in links}
    for clause, path, line in links:
        sources = re.findall(r"([^#:;]+)(?:#[^;]*)?:([\d,]+)", registry[clause]["sources"])
        assert any(path == file and line in lines.split(",") for file, lines in sources), clause


@pytest.mark.parametrize("testee", TESTEES)
def test_every_entry_matches_a_case(testee, committed):
    assert [entry for _, entry in entries(testee) if not matching(committed, entry)] == []


@pytest.mark.parametrize(("testee", "name"), TESTEES.items())
def test_a_list_has_the_findings_that_name_its_testee(testee, name):
    documented = {
        title
        for title, text in findings().items()
        if name in text.partition(".")[0].split(", ") and CASE.search(text)
    }
    assert {title for title, _ in entries(testee)} - {None} == documented


def test_each_example_is_listed_under_its_finding():
    listed = [entry for testee in TESTEES for entry in entries(testee)]
    for title, text in findings().items():
        for case in CASE.findall(text):
            assert any(title == under and matching([case], entry) for under, entry in listed), case
