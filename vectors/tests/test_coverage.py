"""A clause counts only where a case or a test would fail were it broken (docs/clauses.md)."""

import csv
from collections import defaultdict
from itertools import product
from pathlib import Path

import pytest

from hurray_vectors import element_types

CLAUSES = Path(__file__).resolve().parents[2] / "conformance" / "clauses"
# `sizes` is the sum that a writer does before it declares a buffer.
WRITING = ("encode", "write_stream", "write_file", "sizes", "pack")
SIDES = {"serve": "server", "client_get": "client", "client_put": "client"}


def can_show(case, clause):
    """A valid input shows neither that a reader refuses anything nor what a writer would write.

    Nor does a request to one side of a connection show what the other side would send.
    """
    if case["operation"] in SIDES and clause["binds"] in set(SIDES.values()):
        return clause["binds"] == SIDES[case["operation"]]
    if case.get("reference", {"status": case["grade"]})["status"] == "reject":
        return True
    if "refuses" in clause["text"]:
        return case["operation"] == "python"  # There, a refusal is a value of the reply.
    return clause["binds"] != "writer" or case["operation"].partition(".")[0] in WRITING


@pytest.fixture(scope="module")
def cases_of(committed, registry):
    named = defaultdict(list)
    for case in committed.values():
        for clause in case["clauses"]:
            if not registry[clause]["exemption"]:
                named[clause].append(case)
    return named


@pytest.fixture(scope="module")
def tested():
    found = set()
    for path in (CLAUSES / "tests").glob("*.tsv"):
        with path.open(encoding="utf-8") as rows:
            found |= {row["clause"] for row in csv.DictReader(rows, delimiter="\t")}
    return found


def test_a_graded_clause_has_a_graded_case_that_can_show_it(committed, cases_of, registry):
    declared = {clause for case in committed.values() for clause in case.get("grades", ())}
    empty = []
    for clause, cases in cases_of.items():
        graded = [case for case in cases if case["grade"] != "either"]
        if (
            graded
            and clause not in declared
            and not any(can_show(c, registry[clause]) for c in graded)
        ):
            empty.append(clause)
    assert empty == []


def can_fail(case, clause):
    """Whether a third party that breaks `clause` has a way to fail the case."""
    if case["grade"] != "either":
        return True
    if "valid_output" in case:
        return case["clauses"] == [clause]
    binds = clause in case["input"].get("script.binding", "").split()
    return binds or "expect" in case


def test_a_case_can_fail_a_third_party_for_each_clause_that_it_grades(committed):
    idle = [
        (case["id"], clause)
        for case in committed.values()
        for clause in case.get("grades", ())
        if not can_fail(case, clause)
    ]
    assert idle == []


def test_no_writer_is_failed_for_what_is_not_a_must(committed, registry):
    bound = {case["clauses"][0] for case in committed.values() if "valid_output" in case}
    # Level 2 asks for a correct byte_size, and a name's length has to fit its field.
    assert {c for c in bound if registry[c]["level"] != "MUST"} == {
        "view.buffer-extent",
        "quant.parameter-extent",
        "index.encoding",
        "kv.encoding",
    }


def test_a_writers_should_draws_only_a_warning_and_so_is_not_graded(committed, registry):
    graded = {
        clause
        for case in committed.values()
        for clause in case.get("grades", []) + case["clauses"] * (case["grade"] != "either")
    }
    advice = {
        c for c, row in registry.items() if (row["level"], row["binds"]) == ("SHOULD", "writer")
    }
    assert advice & graded == set()


def test_any_other_clause_of_a_case_has_a_case_or_a_test_that_can(cases_of, registry, tested):
    empty = [
        clause
        for clause, cases in cases_of.items()
        if clause not in tested and not any(can_show(case, registry[clause]) for case in cases)
    ]
    assert empty == []


def test_the_suite_has_all_that_compliance_md_lists(committed):
    def having(grade, operation):
        cases = committed.values()
        return [c for c in cases if c["grade"] == grade and c["operation"] in operation.split()]

    def clauses(cases):
        return {clause for case in cases for clause in case["clauses"]}

    types = {str(each.tag) for each in element_types.TIER_1}
    layouts = set(map(str, range(0x01, 0x0C)))
    read = {
        (c["expect"]["type_tag"], c["expect"]["layout_tag"]) for c in having("accept", "decode")
    }
    assert {(each, layout) for each in types for layout in layouts} <= read
    assert layouts <= {case["input"]["layout_tag"] for case in having("accept", "encode")}
    rejections = "header.magic header.major-version flags.reserved offset.within-buffer"
    rejections += " shard.bounds shape.rank-limit csf.mode-order"
    assert set(rejections.split()) <= clauses(having("reject", "decode"))

    sized = "row-major column-major strided tiled morton coo csr csc csf paged"
    assert {f"{name}.size" for name in sized.split()} <= clauses(having("accept", "sizes"))
    for each in element_types.TIER_1:
        assert committed[f"tensor/sizes/type/{each.name}"]["grade"] == "accept"
    assert "type.bit-preservation" in clauses(having("accept", "write_stream"))
    invariants = {"coo.index-bounds", "coo.index-unique"} | {
        f"{layout}.{rule}"
        for layout in ("csr", "csc", "csf")
        for rule in (
            "pointer-start",
            "pointer-end",
            "pointer-monotonic",
            "index-order",
            "index-bounds",
        )
    }
    assert invariants <= clauses(having("reject", "elements"))

    # A testee that fails in any of these topics has failed a case that names the clause.
    topics = {
        (case["operation"], case["grade"])
        for case in committed.values()
        if "compliance.test-suite" in case["clauses"] + case.get("grades", [])
    }
    accepted = {(operation, "accept") for operation in ("decode", "encode", "sizes", "elements")}
    assert topics >= accepted | {("decode", "reject"), ("elements", "reject")}


def test_level_1_has_the_data_of_every_tier_1_type_and_layout(committed):
    dense, sparse = (
        ["row_major", "column_major", "strided", "tiled", "morton"],
        ["coo", "csr", "csc", "csf"],
    )
    for operation, layouts in (
        ("sizes", dense + sparse),
        ("elements", dense + sparse),
        ("offsets", dense),
    ):
        for element, layout in product(element_types.TIER_1, layouts):
            case = committed[f"tensor/tier-1/{element.name}/{layout}/{operation}"]
            assert (case["grade"], case["features"]) == ("accept", [operation])


def test_every_feature_has_a_case_that_must_be_accepted(committed):
    def features(cases):
        return {feature for case in cases for feature in case.get("features", ())}

    accepted = (case for case in committed.values() if case["grade"] == "accept")
    assert features(committed.values()) == features(accepted)


def test_every_open_case_names_the_ruling_that_says_why(committed):
    open_ones = (case for case in committed.values() if case["grade"] == "either")
    assert [case["id"] for case in open_ones if not case.get("rulings")] == []
