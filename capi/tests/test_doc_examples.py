"""The check of the documentation's examples fails for each way in which one can be wrong."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).resolve().parents[2] / "examples/checks/doc_examples.py"
PRINTS = '```c\n#include <stdio.h>\nint main(void) { puts("a"); }\n```\n'


@pytest.mark.parametrize(
    ("page", "status"),
    [
        (PRINTS + "\n<!-- output -->\n```text\na\n```\n", 0),
        (PRINTS + "\n<!-- output -->\n```text\nb\n```\n", 1),
        ("```c\nint main(void) { return 1; }\n```\n", 1),
        (PRINTS + "```c\nnot C\n```\n", 1),
        ("<!-- excerpt: source.c -->\n```c\none;\n...\nthree;\n```\n", 0),
        ("<!-- excerpt: source.c -->\n```c\none;\nthree;\n```\n", 1),
        ("No examples.\n", 1),
    ],
)
def test_status(tmp_path, page, status):
    (tmp_path / "README.md").write_text(page)
    (tmp_path / "source.c").write_text("  one;\n  two;\n  three;\n")
    library = tmp_path / "empty.a"
    library.write_bytes(b"!<arch>\n")
    command = [sys.executable, CHECK, tmp_path, library, library]
    assert subprocess.run(command, capture_output=True, check=False).returncode == status
