"""hurray.testee and hurray.vectors, through the real runner."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import hurray
from hurray import _programs, vectors
from hurray.vectors import kv, layouts, schemes

FLOATS = np.array([[1.5, -0.0, np.inf], [np.nan, 1e-40, 3]], np.float32)


def run(directory, *arguments, **options):
    report = directory.with_name("report.json")
    command = [_programs.path("hurray-conformance"), "run", "--vectors", directory, *arguments]
    done = subprocess.run([*command, "--json", report], capture_output=True, text=True, **options)
    assert done.returncode in (0, 1), done.stderr
    return {case["id"]: case["outcome"] for case in json.loads(report.read_text())["cases"]}, done


def test_the_reference_passes_fresh_random_cases(tmp_path):
    vectors.random_pack(20, 1000).write(tmp_path / "pack")
    outcomes, done = run(tmp_path / "pack")
    assert len(outcomes) == 1000
    assert set(outcomes.values()) == {"pass"}, done.stdout


def test_the_reference_passes_cases_made_from_arrays(tmp_path):
    pack, rng = vectors.Pack("mine"), np.random.default_rng(0)
    cube = rng.normal(size=(4, 4, 4)).astype(ml_dtypes.bfloat16)
    tensors = [
        vectors.from_array(cube[0] if name in ("csr", "csc") else cube, name, scheme)
        for name in ("column_major", "tiled", "morton", "hilbert", "coo", "csr", "csc", "csf")
        for scheme in (None, schemes.PerChannel(1, 1, 2), schemes.PerBlock(0, 2))
    ]
    tensors += [
        vectors.from_array(cube, "block_paged", schemes.PerBlock(0, 2)),
        vectors.from_array(cube, layouts.Strided((-1, 4, 20)), schemes.PerTensor(0.1, -3)),
        vectors.from_array(rng.normal(size=(2, 20)), None, schemes.Nf4(1, 8)),
        vectors.from_array(
            rng.normal(size=(32,)), None, schemes.Mxfp(0, 16), storage="float4_e2m1"
        ),
    ]
    for i, tensor in enumerate(tensors):
        for operation in ("decode", "encode", "sizes", "elements", "read_file", "values"):
            valid = pack.add(f"{i}/{operation}", tensor, operation)
    pack.edit("bad", valid, "tensor[0].data[1]", b"\xff\x7f", clause="mxfp.scale-values")
    pack.write(tmp_path / "pack")
    outcomes, done = run(tmp_path / "pack")
    assert len(outcomes) == len(pack)
    assert done.returncode == 0, done.stdout


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    pack, floats = vectors.Pack("mine"), vectors.from_array(FLOATS)
    words = vectors.from_array(np.array([2**64 - 1, 0], np.uint64))
    for operation in ("encode", "sizes", "offsets", "elements", "values", "decode"):
        valid = pack.add(operation, floats, operation)
    pack.add("words", words)
    pack.add("scalar", vectors.from_array(np.array(7, np.int32)), "encode")
    pack.add("tiled", vectors.from_array(FLOATS, "tiled"), "decode")
    pack.edit("magic", valid, "magic", b"BAAD", clause="header.magic")
    pack.cut("cut", valid, 33, clause="header.truncated")
    group = vectors.numeric.composite.group(vectors.element_types.FLOAT32, (1,), floats, words)
    named = (replace(t, name=n.encode()) for t, n in zip(group, ("m", "权重", "a"), strict=True))
    entries = (
        kv.Entry(b"text", kv.STRING, "é".encode()),
        kv.Entry(b"floats", kv.FLOAT64, (0.1, -2.0)),
        kv.Entry(b"bytes", kv.BYTES, b"\xff"),
        kv.Entry(b"int", kv.INT64, -3),
    )
    file = vectors.File(tuple(named), entries)
    for operation in ("read_stream", "write_stream", "read_file", "write_file"):
        pack.add(operation, file, operation)
    directory = tmp_path_factory.mktemp("testee") / "pack"
    pack.write(directory)
    return directory


@pytest.fixture
def grade(pack, tmp_path):
    """Runs `source` as the module `mine`, with the standard library and hurray's Python alone."""
    (tmp_path / "hurray").mkdir()
    for name in ("__init__.py", "testee.py"):
        shutil.copy(Path(hurray.__file__).with_name(name), tmp_path / "hurray")
    shutil.copy(Path(__file__).with_name("tiny_implementation.py"), tmp_path)

    def grade(source, how="-m hurray.testee mine:Mine"):
        imports = "import os, sys\nfrom tiny_implementation import *\nfrom hurray.testee import *\n"
        (tmp_path / "mine.py").write_text(imports + source)
        command = f"{shlex.quote(sys.executable)} -S -E {how}"
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"}
        outcomes, _ = run(pack, "--command", command, cwd=tmp_path, env=environment)
        return {id.removeprefix("mine/"): o for id, o in outcomes.items() if o != "pass"}

    return grade


def test_every_operation_reaches_a_standard_library_implementation(grade):
    assert grade("class Mine(Tiny): pass") == {"tiled": "skip"}


NOISY = """
class Mine(Tiny):
    def __init__(self):
        print("accept", flush=True)
    def decode(self, data):
        print("reject no", flush=True)
        os.write(1, b"accept\\n")
        os.system("echo accept; cat")
        return super().decode(data)
"""


def test_prints_do_not_corrupt_the_protocol(grade):
    assert grade(f"print('loading', flush=True)\n{NOISY}") == {"tiled": "skip"}
    assert grade(f"print('loading')\n{NOISY}\nMine.main()", "mine.py") == {"tiled": "skip"}


@pytest.mark.parametrize(
    "body", ["raise ValueError('a\\nb')", "assert False", "sys.exit(0)", "return 5"]
)
def test_an_unexpected_exception_is_a_crash_and_never_a_rejection(grade, body):
    failed = grade(f"class Mine(Testee):\n    def decode(self, data):\n        {body}")
    assert {failed[name] for name in ("decode", "magic", "cut", "tiled")} == {"crash"}
    assert failed["values"] == failed["encode"] == "skip"


def test_a_reply_that_cannot_be_written_is_no_rejection(grade):
    source = (
        "class Mine(Testee):\n    rejections = (Exception,)\n    def decode(self, data): return 5"
    )
    assert grade(source)["magic"] == "crash"


def test_wrong_answers_fail(grade):
    source = """
class Mine(Tiny):
    def values(self, tensors, lengths):
        return [value + 0 for value in super().values(tensors, lengths)]
    def offsets(self, descriptor, indices):
        raise Reject("no")
"""
    # Adding zero loses the sign of -0.0.
    assert grade(source) == {
        "tiled": "skip",
        "values": "fail",
        "elements": "fail",
        "offsets": "fail",
    }
