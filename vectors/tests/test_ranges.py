"""Range coverage: no hole is left, a hole would be found, and a recipe gives back its bytes."""

import json
from dataclasses import replace

import pytest

import hurray_vectors as hv
from hurray_vectors import element_types as t, manifest, recipes
from hurray_vectors.cases.large.common import COUNT, filled, pattern
from hurray_vectors.ranges import pairs, quantities, report, table
from hurray_vectors.values import Stored


def test_the_committed_cases_leave_no_hole(data):
    # test_corpus.py holds this file to a fresh measurement.
    summary = (data / "ranges.md").read_text()
    assert [line for line in summary.splitlines() if line.startswith(("- For", "- No case"))] == []
    assert "Nothing falls short of the table." in summary


def holes(*subjects, operation="decode"):
    pack = hv.Pack("mine")
    for i, subject in enumerate(subjects):
        pack.add(str(i), subject, operation)
    return set(report.Coverage.of(pack.cases).holes())


def test_a_value_must_go_far_enough_for_each_side_and_on_a_late_axis():
    readers, writers = (
        f"For {side}, shape does not reach 2^53." for side in ("readers", "writers")
    )
    early, late, near = (
        hv.describe(t.INT8, s) for s in [(2**53,), (1,) * 8 + (2**53,), (2**53 - 1,)]
    )
    assert {readers, writers} <= holes(early) & holes(late) & holes(near, late)
    assert {readers, writers} & holes(early, late) == {writers}
    assert {readers, writers} & holes(early, late, operation="encode") == {readers}


def test_two_features_must_meet_in_one_case_that_is_graded():
    hole = "No case has both layout column_major and bits 16."
    column = hv.layouts.ColumnMajor()
    assert hole in holes(hv.describe(t.INT8, (2, 3), column), hv.describe(t.INT16, (2, 3)))
    assert hole not in holes(hv.describe(t.INT16, (2, 3), column))
    assert hole in holes(hv.describe(t.INT16, (), column))  # A reader may refuse this one.


def test_a_pair_is_left_out_only_if_every_mix_of_it_is_excluded():
    due = {pair for mix in pairs.covering() for pair in pairs.pairs_of(mix)}
    assert (("layout", "morton"), ("scheme", "mxfp")) in due
    assert (("layout", "csr"), ("axis", "last")) not in due
    assert all(
        pairs.allowed(mix) and mix.keys() == pairs.FACTORS.keys() for mix in pairs.covering()
    )


def test_a_fault_must_lie_late_and_in_each_place():
    pack = hv.Pack("mine")
    twin = pack.add("group", hv.numeric.composite.group(t.UINT8, (1,), *TINY[:5]), "read_file")
    pack.edit("member-type", twin, "tensor[5].type_tag", 0xFF, grade="reject")
    pack.edit("type", pack.add("alone", TINY[0].descriptor), "type_tag", 0xFF, grade="reject")
    coverage = report.Coverage.of(pack.cases)
    assert coverage.largest["type.invalid-tag (read_file)", "readers", False] == 5
    assert [hole for hole in coverage.holes() if "type.invalid-tag" in hole] == [
        "For readers, type.invalid-tag (read_file) does not reach 2^12.",
        "No case has read_file reject type.invalid-tag at the top.",
        "No case has read_stream reject type.invalid-tag at the top.",
        "No case has read_stream reject type.invalid-tag in a member.",
    ]


def test_the_table_has_every_field_of_over_eight_bits():
    cases = [case for case in hv.random_pack(1, 600).cases if case.grade == "accept"]
    fields = {name for case in cases if case.wire for name, _, _ in quantities.fields_of(case.wire)}
    assert len(fields) > 40
    assert fields - {name for row in table.ROWS for name in row.names} == set()
    assert all(row.limit or (row.readers, row.writers) in ((53, 53), (53, 0)) for row in table.ROWS)


def plain(case):
    """Each value's text, as a testee meets it."""
    suite = manifest.Manifest.of("mine", [case])
    whole = recipes.expanded(suite.cases[0], suite.bytes_of)
    return {
        (side, name): {"hex": suite.bytes_of(value).hex()} if "file" in value else value
        for side in ("input", "expect")
        for name, value in whole[side].items()
    }


LONG = filled(hv.describe(t.INT16, (COUNT,)), b"long")
FLOATS = hv.from_array(hv.numeric.Array.of(t.FLOAT32, (COUNT,), pattern(COUNT)))
TINY = [hv.Tensor(hv.describe(t.UINT8, (1,)), (bytes([i]),)) for i in pattern(300)]


@pytest.mark.parametrize(
    ("subject", "operation"),
    [
        ([LONG], "elements"),
        ([LONG], "values"),
        ([FLOATS], "values"),
        ([LONG, replace(LONG, name=b"again")], "read_file"),
        (TINY, "write_stream"),
    ],
)
def test_a_condensed_case_is_short_and_expands_to_what_it_was(subject, operation):
    case = hv.Pack("mine").add("long", subject, operation)
    short = recipes.condensed(case)
    files = hv.pack.render({"mine": [short]})
    assert sum(len(data) for path, data in files.items() if path.startswith("mine")) < 30_000
    assert plain(short) == plain(case)


@pytest.mark.parametrize("at", [0, 60, 61, 4096, 2 * COUNT + 52, None])
def test_an_invalid_case_is_made_of_its_twins_files(at):
    pack = hv.Pack("mine")
    twin = pack.add("long", [LONG], "read_stream")
    data = bytearray(twin.input["bytes"].data)
    if at is None:
        del data[70_001:]
    else:
        data[at] ^= 0xFF
    edited = replace(twin, id="mine/edited", input={"bytes": Stored(bytes(data), ".hrrs")})
    short = recipes.condensed(edited, twin)
    assert plain(short) == plain(edited)
    alone, together = (
        hv.pack.render({"mine": [recipes.condensed(twin), *others]}) for others in ([], [short])
    )
    assert together.keys() == alone.keys()


def test_a_recipe_is_exported_in_full_and_only_when_it_is_chosen(tmp_path):
    assert hv.export(None, tmp_path, cases="large/dense/uint16") == 1
    folder = tmp_path / "large/dense/uint16"
    assert json.loads((folder / "case.json").read_text())["input"]["tensor_count"] == 1
    data = (folder / "buffer0.bin").read_bytes()
    assert len(data) == 2 * (COUNT + 7)
    assert (folder / "expected_elements.bin").read_bytes() == data
    with pytest.raises(ValueError, match="never exported"):
        hv.export(None, tmp_path, features="large")
