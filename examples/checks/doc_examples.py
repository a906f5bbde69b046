"""Build and run each C and C++ block of README.md and docs/*.md.

A block is a whole program, which must exit with 0. If the next block is under a line
`<!-- output -->`, the program must print exactly that. A block under `<!-- excerpt: PATH -->` is
instead looked for in that file, where a line that is only an ellipsis skips ahead.
"""

from __future__ import annotations

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(
    r"(?:^ *<!-- (?P<mark>[^\n]*) -->\s*)?^ *```(?P<language>\S*)[^\n]*\n(?P<text>.*?)^ *```",
    re.M | re.S,
)
LANGUAGES = {"c": "c", "cpp": "cpp", "c++": "cpp", "cxx": "cpp"}
ELLIPSES = {"...", "/* ... */", "// ..."}
INCLUDES = ["capi/include", "reference/include", "conformance/adapters/include"]


@dataclass
class Example:
    place: str
    language: str
    text: str
    excerpt_of: str | None
    output: str | None


def examples_in(root: Path) -> Iterator[Example]:
    for page in sorted([*root.glob("README.md"), *root.glob("docs/*.md")]):
        content = page.read_text(encoding="utf-8")
        blocks = list(FENCE.finditer(content))
        for block, after in zip(blocks, [*blocks[1:], None], strict=False):
            if language := LANGUAGES.get(block["language"].lower()):
                line = content.count("\n", 0, block.start("text"))
                excerpt = re.fullmatch(r"excerpt: (\S+)", block["mark"] or "")
                yield Example(
                    place=f"{page.relative_to(root)}:{line}",
                    language=language,
                    text=textwrap.dedent(block["text"]),
                    excerpt_of=excerpt[1] if excerpt else None,
                    output=after["text"] if after and after["mark"] == "output" else None,
                )


def check_excerpt(text: str, source: Path) -> str | None:
    """The problem with an excerpt, if it has one."""
    if not source.is_file():
        return f"there is no {source}"
    pattern = "\n"
    for line in filter(None, map(str.strip, text.splitlines())):
        pattern += r"(?:.*\n)*?" if line in ELLIPSES else re.escape(line) + "\n"
    lines = filter(None, map(str.strip, source.read_text(encoding="utf-8").splitlines()))
    found = re.search(pattern, "\n" + "\n".join(lines) + "\n")
    return None if found else f"these lines are not in {source}"


def check_program(example: Example, root: Path, c_library: Path, cpp_library: Path) -> str | None:
    """The problem with a program, if it has one."""
    is_c = example.language == "c"
    command = shlex.split(os.environ.get("CC", "cc") if is_c else os.environ.get("CXX", "c++"))
    command += shlex.split(os.environ.get("CFLAGS" if is_c else "CXXFLAGS", ""))
    command += ["-std=c99" if is_c else "-std=c++20", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    command += [f"-I{root / include}" for include in INCLUDES]
    command += ["-o", "example", f"example.{example.language}"]
    command += [str(c_library if is_c else cpp_library), f"-Wl,-rpath,{c_library.parent}"]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, f"example.{example.language}").write_text(example.text, encoding="utf-8")
        for step in (command, ["./example"]):
            result = subprocess.run(
                step, cwd=directory, stdin=subprocess.DEVNULL, capture_output=True, text=True
            )
            if result.returncode != 0:
                return f"{step[0]} exited with {result.returncode}:\n{result.stderr}"
    if example.output is not None and result.stdout != textwrap.dedent(example.output):
        return f"it printed:\n{result.stdout}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("root", "c_library", "cpp_library"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    given = parser.parse_args()

    problems = []
    for example in examples_in(given.root):
        if example.excerpt_of:
            problem = check_excerpt(example.text, given.root / example.excerpt_of)
        else:
            problem = check_program(example, given.root, given.c_library, given.cpp_library)
        print(f"{example.place}: {problem or 'ok'}")
        problems.append(problem)
    return 0 if problems and not any(problems) else 1


if __name__ == "__main__":
    sys.exit(main())
