"""Fails unless reference/spec is ISO C++ and every area includes only what lies below it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

REFERENCE = Path(__file__).resolve().parents[2]
EXTENSIONS_HEADER = REFERENCE / "include/hurray/core/compiler.hpp"

# An area includes its own level and those before it. `io` is the public side of stream and file.
LEVELS = [
    {"core"},
    {"layout", "quant"},
    {"descriptor"},
    {"tensor"},
    {"stream", "file", "io"},
    {"os"},
    {"fast", "faults"},
    {"access"},
    {"net"},
    {"device"},
]
LEVEL = {area: level for level, areas in enumerate(LEVELS) for area in areas}

STANDARD_HEADER = re.compile(r"[a-z_]+")  # A system's or a library's has a dot or a slash.
THREAD_HEADER = re.compile(
    r"atomic|barrier|condition_variable|execution|future|latch|(shared_)?mutex|semaphore|thread"
)
EXTENSION = re.compile(r"\b__(?!VA_ARGS__|LINE__)\w+|\b(?:gnu|clang)::|#\s*pragma (?!once)|\basm\b")


def area_of(path: Path) -> str:
    parts = [p for p in path.relative_to(REFERENCE).parent.parts if p in LEVEL]
    return parts[0] if parts else "file"  # A file directly in spec/ may use all of it.


def included(path: Path, opening: str) -> list[str]:
    return re.findall(rf'^#\s*include {opening}([^">]+)', path.read_text("utf-8"), re.MULTILINE)


def own_includes(path: Path) -> Iterator[Path]:
    for name in included(path, '"'):
        places = [REFERENCE / root / name for root in ("include", "spec", ".")]
        yield next(place for place in places if place.exists())


def sources(directory: str) -> set[Path]:
    return {p for p in (REFERENCE / directory).rglob("*") if p.suffix in (".cpp", ".hpp")}


def wrong_directions() -> Iterator[str]:
    for path in sorted(sources(".") - sources("tests")):
        for header in own_includes(path):
            if LEVEL[area_of(header)] > LEVEL[area_of(path)]:
                yield f"{path}: includes {header}, which lies above it"


def unportable_parts() -> Iterator[str]:
    """Those of spec/, and of the public headers that it reaches."""
    pending = sources("spec")
    seen = set(pending)
    while pending:
        path = pending.pop()
        pending |= set(own_includes(path)) - seen
        seen |= pending
        for name in included(path, "<"):
            if not STANDARD_HEADER.fullmatch(name) or THREAD_HEADER.fullmatch(name):
                yield f"{path}: includes <{name}>"
        if path != EXTENSIONS_HEADER:
            for word in EXTENSION.findall(path.read_text("utf-8")):
                yield f"{path}: uses {word}, which belongs in {EXTENSIONS_HEADER.name}"


if __name__ == "__main__":
    sys.exit("\n".join([*wrong_directions(), *unportable_parts()]) or 0)
