import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed: see `make test-torch`")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tensors.hrry"


@pytest.fixture
def fresh_python(tmp_path):
    """Runs a program in a new interpreter, which must exit with 0, and gives what it printed."""

    def run(program):
        command = [sys.executable, "-c", textwrap.dedent(program)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
