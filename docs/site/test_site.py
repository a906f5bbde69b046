"""Builds the site of a tiny project, sound and then with one fault of each kind."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOUND = {
    "README.md": "# Front\n\n[a](docs/page.md#part) [b](capi/include/c.h) [c](capi)\n",
    "docs/page.md": "# Page\n\n## Part\n\n[a](#part)\n",
    "docs/site/names.rst": "Names\n=====\n\n.. headers:: .hpp\n.. headers:: .h\n"
    ".. automodule:: tiny\n",
    "reference/include/cpp.hpp": "// A file.\n#pragma once\n/// A type.\n"
    "struct Sound {\n  Sound(const Sound& other);\n  ~Sound();\n};\n",
    "capi/include/c.h": "/* A file. */\n\n/** A function. */\nvoid sound(void);\n",
    "conformance/adapters/include/adapter.h": "/* A file. */\n",
    "tiny.py": '"""Has `SOUND`."""\nSOUND = 1\nclass Sound:\n    """Has `size`."""\n'
    "    size: int\n",
}

# The file, the line that is added to it, and the complaint.
FAULTS = [
    ("README.md", "[a](docs/lost.md)", "docs/lost"),
    ("README.md", "[a](docs/page.md#lost-there)", "lost-there"),
    ("docs/page.md", "[a](#lost-here)", "lost-here"),
    ("docs/page.md", "[a](../capi/lost.c)", "capi/lost.c"),
    ("docs/page.md", "[a](../lost-folder)", "lost-folder"),
    ("docs/page.md", "![a](lost.svg)", "lost.svg"),
    ("reference/include/cpp.hpp", "namespace n { void bare(); }", "n::bare is not"),
    ("reference/include/cpp.hpp", "struct Bare {};", "Bare is not"),
    ("reference/include/cpp.hpp", "/// A type.\nstruct S { int field; };", "S::field is not"),
    ("reference/include/cpp.hpp", "/// A type.\nstruct T { T(int); };", "T::T is not"),
    ("capi/include/c.h", "void bare_c(void);", "bare_c is not"),
    ("conformance/adapters/include/adapter.h", "#define BARE_MACRO 1", "BARE_MACRO is not"),
    ("tiny.py", "    field: int", "tiny.Sound.field is not"),
    ("tiny.py", "    def method(self): ...", "tiny.Sound.method is not"),
    ("tiny.py", "def function(): ...", "tiny.function is not"),
    ("tiny.py", "import dataclasses\n@dataclasses.dataclass\nclass Bare: ...", "tiny.Bare is not"),
    ("tiny.py", "CONSTANT = 1", "tiny.CONSTANT is not"),
]


def build(root, faults):
    unwanted = shutil.ignore_patterns("*.rst")
    shutil.copytree(Path(__file__).parent, root / "docs/site", ignore=unwanted)
    for name, text in SOUND.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        added = "".join(f"\n{line}\n" for file, line, _ in faults if file == name)
        (root / name).write_text(text + added)
    command = [
        "-m",
        "sphinx",
        "-M",
        "html",
        ".",
        "build",
        "-c",
        "docs/site",
        "--quiet",
        "--fail-on-warning",
    ]
    environment = {**os.environ, "PYTHONPATH": str(root)}
    return subprocess.run(
        [sys.executable, *command], cwd=root, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    return build(tmp_path_factory.mktemp("faulty"), FAULTS)


def test_a_sound_project_builds(tmp_path):
    result = build(tmp_path, [])
    assert (result.returncode, result.stderr) == (0, "")
    assert (tmp_path / "build/html/index.html").exists()


@pytest.mark.parametrize("complaint", [complaint for _, _, complaint in FAULTS])
def test_a_fault_fails_the_build(faulty, complaint):
    assert faulty.returncode != 0
    assert complaint in faulty.stderr
