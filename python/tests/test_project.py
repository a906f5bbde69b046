"""What python-bindings.md asks of the project around the package."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from samples import versioned

import hurray

ROOT = Path(__file__).parents[2]


def test_the_benchmarks_run_and_report(tmp_path):
    report = tmp_path / "report.json"
    briefly = ["--benchmark-max-time=0", "--benchmark-min-rounds=2", f"--benchmark-json={report}"]
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", ROOT / "python/benchmarks", *briefly],
        env={**os.environ, "HURRAY_BENCH_ELEMENTS": "1024"},
        check=True,
    )
    results = {entry["name"]: entry for entry in json.loads(report.read_text())["benchmarks"]}
    categories = {"dlpack", "numpy", "native", "construction", "memory", "serialization", "sparse"}
    assert categories <= {re.split(r"[_\[]", name)[1] for name in results}
    assert {"mean", "stddev", "min"} <= results["test_serialization_load"]["stats"].keys()
    assert "GiB/s" in results["test_serialization_load"]["extra_info"]


def test_the_compatibility_matrix_has_this_release():
    series = ".".join(hurray.__version__.split(".")[:2])
    oldest = re.search(r'requires-python = ">=(.*)"', (ROOT / "pyproject.toml").read_text())[1]
    written = hurray.zeros([1]).descriptor.encode()
    page = (ROOT / "docs/python-compatibility.md").read_text()
    file = hurray.dumps({})
    capsule = versioned(hurray.zeros([1]).__dlpack__(max_version=(1, 99)))
    row = next(line for line in page.splitlines() if line.startswith(f"| {series} |"))
    _, python, descriptors, files, _, dlpack = row.strip("| ").split(" | ")
    assert python.startswith(f"{oldest} and later")
    assert descriptors.startswith(f"writes {written[4]}.{written[5]},")
    assert files.startswith(f"writes {file[8]}.{file[9]},")
    assert dlpack.startswith(f"{capsule.major}.{capsule.minor},")


def test_every_public_name_is_used_by_a_test():
    tests = [path for path in (ROOT / "python/tests").iterdir() if path.is_file()]
    words = set(re.findall(r"\w+", "".join(path.read_text() for path in tests)))
    assert sorted(set(hurray.__all__) - words) == []
