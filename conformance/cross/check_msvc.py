"""Fails if code that is built for Windows uses, outside any #if, what MinGW has and MSVC lacks."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ["reference", "capi", "inspect", "conformance/host", "conformance/adapters/reference"]
# Not built for Windows: tests, and what is for POSIX or for UCX alone.
ELSEWHERE = {"tests", "posix", "ucx"}

POSIX_HEADER = (
    r"<(?:sys/(?!stat|types)\w+|unistd|dirent|dlfcn|pthread|sched|strings|getopt|cpuid)\.h>"
)
EXTENSION = (
    r"\b(?:__builtin_\w+|__attribute__|__int128|__restrict__|__typeof__|_Float16|asm|ssize_t)\b"
    r"|\bgnu::|#\s*pragma GCC"
)


def unguarded_lines(path: Path) -> Iterator[tuple[int, str]]:
    guards: list[bool] = []
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        if line.startswith("#if"):
            guards.append(not line.endswith("_H"))  # A header's own guard excludes nothing.
        elif line.startswith("#endif"):
            guards.pop()
        elif not any(guards):
            yield number, line.partition("//")[0]


def faults() -> Iterator[str]:
    for folder in FOLDERS:
        for path in sorted((ROOT / folder).rglob("*")):
            name = path.relative_to(ROOT)
            if path.suffix not in (".h", ".hpp", ".cpp") or ELSEWHERE & {*name.parts, name.stem}:
                continue
            for number, line in unguarded_lines(path):
                if found := re.search(f"{POSIX_HEADER}|{EXTENSION}", line):
                    yield f"{name}:{number}: MSVC has no {found[0]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
