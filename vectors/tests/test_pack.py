"""The pack writer and its command line."""

import json
from dataclasses import replace

import pytest

from hurray_vectors import Case, Hex, Stored, pack
from hurray_vectors.__main__ import main

VALID = Case(
    id="mine/valid",
    description="Valid.",
    operation="decode",
    input={"bytes": Stored(b"abcd")},
    grade="accept",
    clauses=("header.magic",),
    expect={"rank": "0"},
)
INVALID = replace(
    VALID,
    id="mine/cut/short",
    input={"bytes": Stored(b"abcd", length=3)},
    grade="reject",
    expect=None,
    twin=VALID.id,
    edit="cut",
)


def render(*cases):
    return pack.render({"mine": cases})


def test_equal_contents_share_a_file():
    files = render(VALID, INVALID)
    assert [path for path in files if path.endswith(".hrry")] == ["mine/valid.hrry"]
    short = json.loads(files["mine.json"])["cases"][1]
    assert short["input"] == {"bytes": {"file": "mine/valid.hrry", "length": 3}}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (replace(VALID, input={"bytes": Hex("00")}), "two cases have the id mine/valid"),
        (replace(VALID, id="other", input={"bytes": Hex.of(b"abcd")}), "the same request"),
        (replace(INVALID, twin="nowhere"), "twin nowhere is not an accepted case"),
        (replace(INVALID, twin=INVALID.id), "is not an accepted case"),
    ],
)
def test_conflicting_cases_are_refused(other, message):
    with pytest.raises(ValueError, match=message):
        render(VALID, other)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "../outside"}, "the id is not"),
        ({"clauses": ("a.b", "c.d")}, "exactly one clause"),
        ({"twin": None, "edit": None}, "needs a twin"),
        ({"grade": "either"}, "have reference"),
        ({"operation": "parse"}, "not an operation"),
    ],
)
def test_a_malformed_case_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        replace(INVALID, **change)


def test_writing_deletes_what_an_earlier_pack_left(tmp_path):
    pack.write(render(VALID, replace(INVALID, input={"bytes": Stored(b"x")})), tmp_path)
    (tmp_path / "notes.txt").write_text("not a vector")
    files = render(VALID)
    assert pack.differences(files, tmp_path) == [
        "mine.json differs",
        "mine/cut/short.hrry is stale",
    ]
    pack.write(files, tmp_path)
    assert pack.differences(files, tmp_path) == []
    assert not (tmp_path / "mine" / "cut").exists()
    assert (tmp_path / "notes.txt").exists()


def test_a_directory_that_is_no_pack_is_left_alone(tmp_path):
    (tmp_path / "model.hrry").write_bytes(b"precious")
    (tmp_path / "manifest.json").write_text("{}")
    with pytest.raises(ValueError, match="is in the way"):
        pack.write(render(VALID), tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["manifest.json", "model.hrry"]


def test_exit_statuses(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("hurray_vectors.__main__.parts", lambda: {"mine": [VALID]})
    assert main(["-o", str(tmp_path)]) == 0
    assert main(["--check", str(tmp_path)]) == 0
    (tmp_path / "mine" / "valid.hrry").unlink()
    assert main(["--check", str(tmp_path)]) == 1
    assert "mine/valid.hrry is missing" in capsys.readouterr().err
    assert main(["-o", str(tmp_path / "mine.json")]) == 2
