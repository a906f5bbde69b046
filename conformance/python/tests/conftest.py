import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hurray import _programs

HERE = Path(__file__).parent
DATA = HERE.parents[2] / "vectors" / "data"


class Run:
    """One run of `hurray-conformance run --python`."""

    def __init__(self, done, report):
        self.status, self.output = done.returncode, done.stdout + done.stderr
        self.report = json.loads(report.read_text()) if report.exists() else None

    def outcomes(self, feature="python"):
        return {case["outcome"] for case in self.report["cases"] if feature in case["features"]}


@pytest.fixture
def run(tmp_path):
    def run(module, *options, interpreter=sys.executable, directory=HERE, **environment):
        report = tmp_path / "report.json"
        command = [_programs.path("hurray-conformance"), "run", "--json", report, *options]
        command += ["--python", module, "--interpreter", interpreter]
        done = subprocess.run(
            command, cwd=directory, env=os.environ | environment, capture_output=True, text=True
        )
        return Run(done, report)

    return run


@pytest.fixture(scope="session")
def python_cases(tmp_path_factory):
    """The options that name a pack of these cases alone, which loads in a fraction of the time."""
    pack = tmp_path_factory.mktemp("pack")
    manifest = json.loads((DATA / "manifest.json").read_text())
    kept = {key: manifest[key] for key in ("format", "suite_version", "specification")}
    (pack / "manifest.json").write_text(json.dumps(kept | {"parts": ["python.json"]}))
    shutil.copy(DATA / "python.json", pack)
    shutil.copytree(DATA / "python", pack / "python")
    return "--vectors", pack
