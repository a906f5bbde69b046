"""Exports as plain files and as a C header, and the examples that consume them."""

import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import hurray_vectors as hv

EXAMPLES = Path(__file__).parents[1] / "examples"
MATRIX = np.arange(12, dtype=np.float32).reshape(3, 4)


def contents(directory):
    return {
        str(p.relative_to(directory)): p.read_bytes() for p in directory.rglob("*") if p.is_file()
    }


def described(folder):
    return json.loads((folder / "case.json").read_text(), parse_constant=pytest.fail)


def run(*command, cwd):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, cwd=cwd, capture_output=True, timeout=300)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")
    return done.stdout


def pack_of(*names):
    pack = hv.Pack("mine")
    for i, name in enumerate(names):
        pack.add(name, MATRIX + i)
    return pack


def test_a_folder_has_the_input_each_buffer_and_the_values(tmp_path):
    pack, codes = hv.Pack("mine"), np.array([[1, -2], [3, 4]], np.int8)
    pack.add("q", codes, quantization="per_channel", scales=[0.5, 2], zero_points=[1, 0])
    pack.export(tmp_path)
    folder = tmp_path / "mine" / "q"
    files, case = contents(folder), described(folder)
    assert files["buffer0.bin"] == codes.tobytes()
    assert files["buffer1.bin"] == files["scales.bin"] == struct.pack("<2f", 0.5, 2)
    assert files["buffer2.bin"] == files["zero_points.bin"] == struct.pack("<2i", 1, 0)
    parts = ("descriptor", "buffer0", "buffer1", "buffer2")
    assert files["input.bin"] == b"".join(files[f"{part}.bin"] for part in parts)
    assert files["expected_values.bin"] == struct.pack("<4f", 0, -1.5, 6, 8)
    assert np.load(folder / "expected_values.npy").tolist() == [[0, -1.5], [6, 8]]
    within = np.load(folder / case["expect"]["values"]["within"]["npy"])
    assert within.shape == (2, 2) and 0 < within.max() < 1e-5
    (tensor,) = case["input"]["tensor"]
    assert (tensor["shape"], tensor["axis"], tensor["scheme"]) == ([2, 2], 0, "per_channel")


@pytest.mark.parametrize(
    "array",
    [
        np.array(-7, np.int8),
        np.array([5], np.int16),
        np.zeros((2, 0), np.float32),
        np.array([2**64 - 1, 0], np.uint64),
        np.array([np.nan, -np.inf, -0.0, 1e-320]),
        np.array([1.5, -3e38], ml_dtypes.bfloat16),
        np.array([[True, False]]),
    ],
    ids=str,
)
def test_values_come_back_in_their_shape(tmp_path, array):
    pack = hv.Pack("mine")
    pack.add("a", array)
    pack.export(tmp_path)
    found = np.load(tmp_path / "mine/a/expected_values.npy")
    assert found.shape == array.shape
    assert repr(found.tolist()) == repr(array.astype(found.dtype).tolist())
    assert described(tmp_path / "mine/a")["input"]["tensor"][0]["shape"] == list(array.shape)


def test_slots_that_may_be_dead_are_masked(tmp_path):
    pack = hv.Pack("mine")
    pack.add("kv", np.ones((5, 1, 1), np.float32), page_size=4, sequence_lengths=[3, 2])
    pack.export(tmp_path)
    assert np.load(tmp_path / "mine/kv/expected_values_graded.npy").ravel().tolist() == [
        1,
        0,
        0,
        1,
        0,
    ]
    assert described(tmp_path / "mine/kv")["input"]["sequence_lengths"] == [3, 2]


def test_every_kind_of_built_in_case_is_exported_with_all_its_keys(tmp_path, committed):
    kinds = {}
    for case in committed.values():
        if "large" in case.get("features", ()):
            continue
        forms = {
            key
            for value in case.get("expect", {}).values()
            if isinstance(value, dict)
            for key in value
        }
        kinds.setdefault((case["operation"], *case, *sorted(forms)), case)
    assert hv.export(None, tmp_path, cases=[case["id"] for case in kinds.values()]) >= len(kinds)
    for case in kinds.values():
        found = described(tmp_path / case["id"])
        assert found.keys() == case.keys()
        for key in case.keys() - {"input", "expect", "alternatives", "reference"}:
            assert found[key] == case[key]
    listed = json.loads((tmp_path / "index.json").read_text())["files"]
    assert {*listed, "index.json"} == contents(tmp_path).keys()


def test_a_wildcard_does_not_choose_the_large_cases(tmp_path):
    with pytest.raises(ValueError, match="only large cases match, such as large/dense/uint16"):
        hv.export(None, tmp_path, cases="*e/dense/uint16")
    hv.export(None, tmp_path, cases=["*/uint16", "large/withheld/one"])
    exported = json.loads((tmp_path / "index.json").read_text())["cases"]
    assert [id for id in exported if id.startswith("large/")] == ["large/withheld/one"]


def test_a_header_keeps_the_sign_of_zero(tmp_path):
    pack = hv.Pack("mine")
    pack.add("a", np.array([0.0, -0.0, 0.5, 0.0], np.float32))
    pack.export(c_header=tmp_path / "v.h")
    assert "{\n  0.0f, -0.0f, 0.5f, 0.0f}" in (tmp_path / "v.h").read_text()


def test_a_written_pack_exports_as_the_pack_itself(tmp_path):
    pack = hv.random_pack(5, 40)
    pack.write(tmp_path / "pack")
    pack.export(tmp_path / "direct")
    assert hv.export(tmp_path / "pack", tmp_path / "later") == 40
    assert contents(tmp_path / "direct") == contents(tmp_path / "later")


def test_an_export_replaces_its_own_files_and_no_others(tmp_path):
    pack_of("old", "kept").export(tmp_path / "used", c_header=tmp_path / "used" / "v.h")
    mine = {"notes.txt": b"a", "mine/old/notes.txt": b"b"}
    for name, data in mine.items():
        (tmp_path / "used" / name).write_bytes(data)
    for name in ("used", "new"):
        pack_of("kept").export(tmp_path / name, c_header=tmp_path / name / "v.h")
    assert contents(tmp_path / "used") == contents(tmp_path / "new") | mine


@pytest.mark.parametrize("name", ["index.json", "mine", "mine/a/buffer0.bin", "v.h"])
def test_a_file_in_the_way_stops_the_export(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(ValueError, match=f"{name} is in the way"):
        pack_of("a").export(tmp_path, c_header=tmp_path / "v.h")
    assert contents(tmp_path) == {name: b'{"mine": 1}'}


def test_another_packs_export_is_not_replaced(tmp_path):
    pack_of("a").export(tmp_path)
    with pytest.raises(ValueError, match="in the way"):
        hv.random_pack(1, 3).export(tmp_path)


def test_an_earlier_index_cannot_lead_outside_its_directory(tmp_path):
    model, index = tmp_path / "model.hrry", tmp_path / "out" / "index.json"
    model.write_bytes(b"precious")
    pack_of("a").export(tmp_path / "out")
    listing = json.loads(index.read_text())
    listing["files"] += ["../model.hrry", str(model)]
    index.write_text(json.dumps(listing))
    pack_of("b").export(tmp_path / "out")
    assert model.read_bytes() == b"precious"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"id":"mine/a"', '"id":"../a"', "not lower-case words"),
        ('"tensor_count"', '"../count"', "not the name of a value"),
        ('"mine/a.hrrs"', '"../secret.hrrs"', "outside the pack"),
        ('"cases"', '"others"', "not what a pack holds"),
    ],
)
def test_a_damaged_pack_is_refused(tmp_path, old, new, message):
    pack_of("a").write(tmp_path / "pack")
    part = tmp_path / "pack" / "mine.json"
    part.write_text(part.read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        hv.export(tmp_path / "pack", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_case_cannot_take_the_name_of_anothers_file(tmp_path):
    with pytest.raises(ValueError, match="rename the case"):
        pack_of("a", "a/case.json").export(tmp_path)


@pytest.mark.parametrize(("compiler", "standard"), [("cc", "c11"), ("c++", "c++11")])
def test_a_header_compiles_and_keeps_text_as_text(tmp_path, compiler, standard):
    text = '*/ "quoted" \\ ??/ %s é\n#error no'
    pack = hv.Pack("3d")
    pack.add("a-b", np.array([np.nan, -np.inf, 0.1], np.float32), description=text)
    pack.add("a_b", np.array([-(2**63), 1]))
    pack.add("empty", np.zeros(0, np.uint8))
    pack.add("file", hv.File({text: MATRIX}, {text: text}))
    pack.export(c_header=tmp_path / "my vectors.h")
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "my vectors.h"
        int main(void) {
          const hurray_golden_item* name =
              hurray_golden_find(&my_vectors_cases[3], "expected_name");
          fputs(my_vectors_cases[0].description, stdout);
          fwrite(name->data, 1, name->size, stdout);
          return !(my_vectors_cases_size == 4 && v3d_a_b_expected_values[2] == 0.1f &&
                   isnan(v3d_a_b_expected_values[0]) && v3d_empty_buffer0_size == 0 &&
                   v3d_a_b_2_expected_values[0] == INT64_MIN &&
                   (uintptr_t)v3d_a_b_buffer0 % 64 == 0);
        }""")
    flags = ("-x", standard.rstrip("1"), f"-std={standard}", "-Wall", "-Wextra", "-pedantic")
    run(compiler, *flags, "-Werror", "main.c", cwd=tmp_path)
    assert run(str(tmp_path / "a.out"), cwd=tmp_path).decode() == 2 * text


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """The examples beside what their script exports, with the package as the tree has it."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    script = (EXAMPLES / "make_vectors.py").read_text()
    monkeypatch.chdir(tmp_path)
    exec(script.replace("from hurray import", "import hurray_vectors as"), {})
    return tmp_path


def test_the_manual_shows_the_examples():
    manual = (EXAMPLES.parents[1] / "docs" / "golden-vectors.md").read_text()
    shown = manual.split("```python\n")[1].split("```")[0]
    assert shown.split() == (EXAMPLES / "make_vectors.py").read_text().split()


def test_the_pytest_example(examples):
    assert b"1 passed" in run(sys.executable, "-m", "pytest", "dequantize_test.py", cwd=examples)


def test_the_googletest_example(examples):
    probe = ["c++", "-E", "-xc++", "-include", "gtest/gtest.h", os.devnull]
    if not shutil.which("c++") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("GoogleTest is not installed")
    run("c++", "dequantize_test.cpp", "-lgtest_main", "-lgtest", "-pthread", cwd=examples)
    assert b"[  PASSED  ] 1 test" in run(str(examples / "a.out"), cwd=examples)


def test_the_go_example(examples):
    printed = run("go", "test", "-vet=off", "-v", "dequantize_test.go", cwd=examples)
    assert b"--- PASS: TestDequantize" in printed
