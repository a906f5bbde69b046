"""The same script under this package and under the authors' pyhurray 0.1.0."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

THEIR_PYTHON = os.environ.get("PYHURRAY_PYTHON")
pytestmark = pytest.mark.skipif(not THEIR_PYTHON, reason="needs pyhurray: see `make test-pyhurray`")


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    def observe(*python):
        command = [*python, Path(__file__).with_name("observe.py")]
        return json.loads(subprocess.check_output(command, cwd=tmp_path_factory.mktemp("observed")))

    return observe(sys.executable), observe(THEIR_PYTHON, "-I")


def test_every_name_is_here(observed):
    ours, theirs = (each["surface"] for each in observed)
    assert len(theirs) > 250
    assert theirs.keys() - ours.keys() <= {"__version__"}


def test_every_call_fits(observed):
    ours, theirs = (each["surface"] for each in observed)
    for name, expected in theirs.items():
        if not expected or name not in ours:
            continue
        found = {parameter: rest for parameter, *rest in ours[name]}
        for position, (parameter, kind, default) in enumerate(expected):
            our_kind, our_default = found.pop(parameter)
            assert our_default == default, (name, parameter)
            if kind != "KEYWORD_ONLY":
                assert (ours[name][position][0], our_kind) == (parameter, kind), name
        assert all(default != "required" for _, default in found.values()), name


def test_behaviour(observed):
    ours, theirs = (each["behaviour"] for each in observed)
    different = {line: (ours[line], theirs[line]) for line in theirs if ours[line] != theirs[line]}
    assert {line: both for line, both in different.items() if not line.startswith("differs ")} == {}
    assert [line for line in theirs if line.startswith("differs ")] == list(different)
    assert not [line for line in ours if ours[line] == "raises NameError"]
