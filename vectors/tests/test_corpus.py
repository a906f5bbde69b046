"""The committed vectors, read as any user would read them."""

import fnmatch
import json
import re
from pathlib import Path

import jsonschema
import pytest

from hurray_vectors import element_types, recipes
from hurray_vectors.__main__ import main
from hurray_vectors.cases import _regraded

DOCS = Path(__file__).resolve().parents[2] / "docs"

# No request can show these: they are about timing, future versions,
# what a library computes for its caller, or a SHOULD that only draws a warning.
BEYOND_VECTORS = {
    "version.trailing-field",
    "stream.incremental-write",
    "file.crc-written",
    "file.single-tensor",
    "nf4.usual-block-size",
    "statistics.sparse-ratio",
}


def reference_accepts(case):
    return case.get("reference", {"status": case["grade"]})["status"] == "accept"


def read(data, value):
    return (data / value["file"]).read_bytes()[value.get("offset", 0) :][: value.get("length")]


@pytest.fixture(scope="module")
def validator(data):
    schema = json.loads((data / "manifest.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_committed_data_equals_a_fresh_run(data):
    assert main(["--check", str(data)]) == 0


def test_corpus_stays_under_27_mb(data):
    assert sum(path.stat().st_size for path in data.rglob("*") if path.is_file()) < 27e6


def test_manifest_and_cases_match_the_schema(data, committed, validator):
    validator.validate(json.loads((data / "manifest.json").read_text()))
    # Most values recur in many cases, and the validator is slow: it sees each one once.
    seen = set()

    def unseen(values):
        fresh = {k: v for k, v in values.items() if str(v) not in seen}
        seen.update(map(str, fresh.values()))
        return fresh

    cases = [
        case | {key: unseen(case[key]) for key in ("input", "expect") if key in case}
        for case in committed.values()
    ]
    validator.validate({"cases": cases})


@pytest.mark.parametrize(
    "change",
    [
        {"grade": "maybe"},
        {"grade": "either"},
        {"grade": "accept"},
        {"id": "Upper/case"},
        {"clauses": ["header.magic", "flags.reserved"]},
        {"input": {"bytes": {"file": "/absolute.hrry"}}},
        {"input": {"rank": 2}},
        {"unknown": 1},
    ],
)
def test_schema_refuses_a_malformed_case(committed, validator, change):
    case = committed["descriptor/header/bad-magic"]
    assert validator.is_valid({"cases": [case]})
    assert not validator.is_valid({"cases": [case | change]})


def test_every_invalid_case_has_an_accepted_twin_and_one_clause(committed):
    invalid = [case for case in committed.values() if not reference_accepts(case)]
    assert invalid
    for case in invalid:
        twin = committed[case["twin"]]
        assert reference_accepts(twin), case["id"]
        assert twin["operation"] == case["operation"], case["id"]
        assert len(case["clauses"]) == 1, case["id"]


def test_a_field_edit_leaves_the_rest_of_its_twin_alone(data, committed):
    checked = 0
    for case in committed.values():
        one_field = re.fullmatch(r"[\w.\[\]]+ = -?\d+", case.get("edit", ""))
        contained = case["operation"] in ("read_stream", "read_file")
        if one_field and contained and not recipes.used_by(case):
            ours, twins = (read(data, c["input"]["bytes"]) for c in (case, committed[case["twin"]]))
            changed = sum(a != b for a, b in zip(ours, twins, strict=True))
            assert 0 < changed <= 8 + 4, case["id"]  # The field, and a file's checksum.
            checked += 1
    assert checked


def test_every_slice_lies_inside_its_file(data, committed):
    for case in committed.values():
        values = [*case["input"].values(), *case.get("expect", {}).values()]
        forms = (value for value in values if isinstance(value, dict))
        for value in (piece for form in forms for piece in form.get("recipe", [form])):
            if "file" in value:
                end = value.get("offset", 0) + value.get("length", 0)
                assert end <= (data / value["file"]).stat().st_size, case["id"]


def test_clauses_rulings_and_features_exist(committed, registry):
    def named(key):
        return {name for case in committed.values() for name in case.get(key, ())}

    assert (named("clauses") | named("grades")) - registry.keys() == set()
    rulings = re.findall(r"^### (\S+)$", (DOCS / "rulings.md").read_text("utf-8"), re.MULTILINE)
    assert named("rulings") - set(rulings) == set()
    features = set(re.findall(r"`([\w.]+)`", (DOCS / "operations.md").read_text("utf-8")))
    features |= {f"type.{element.name}" for element in element_types.TIER_2}
    assert named("features") - features == set()


def test_every_wire_clause_has_a_case(committed, registry):
    named = {c for case in committed.values() for c in case["clauses"] + case.get("grades", [])}
    due = {
        clause
        for clause, row in registry.items()
        if row["scope"] in ("descriptor", "stream", "file") and not row["exemption"]
    }
    assert due - named - BEYOND_VECTORS == set()


def test_no_reader_is_failed_for_a_rule_that_binds_only_writers(committed, registry):
    cited = {
        case["clauses"][0]
        for case in committed.values()
        if case["grade"] == "reject" and case["operation"] in ("decode", "read_stream", "read_file")
    }
    assert {clause for clause in cited if registry[clause]["binds"] == "writer"} == set()


def test_a_must_that_readers_may_let_pass_is_given_to_a_writer(committed, registry):
    passed = {
        case["clauses"][0]
        for case in committed.values()
        if case["operation"] == "decode" and case.get("reference") == {"status": "reject"}
    }
    given = {case["clauses"][0] for case in committed.values() if "valid_output" in case}
    due = {c for c in passed if (registry[c]["level"], registry[c]["binds"]) == ("MUST", "writer")}
    assert due
    # The field's own description makes this one a SHOULD.
    assert due - given == {"per-block.symmetric-index"}


def test_every_pattern_of_regraded_cases_matches_one(committed):
    assert [each for each in _regraded.PATTERNS if not fnmatch.filter(committed, each)] == []
