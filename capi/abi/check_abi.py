"""Compare the C ABI with its baseline, or with another header, and check the library's symbols.

The ABI is taken from the preprocessed headers, one line for each function, type and constant.
Comments, spacing and parameter names are left out; member names, types and order are kept.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from pathlib import Path

TYPE_WORDS = re.compile(r"void|char|int|float|double|const|\w+_t|Hurray\w+")


def preprocess(compiler: str, header: Path) -> str:
    """The text that comes from `header`'s own directory, with its #defines and #pragmas."""
    command = [compiler, "-x", "c", "-E", "-dD", str(header.resolve())]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    kept, is_ours = [], False
    for line in output.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_ours = Path(marker[1]).parent == header.resolve().parent
        elif is_ours:
            kept.append(line)
    return "\n".join(kept)


def drop_parameter_name(match: re.Match[str]) -> str:
    return match[0] if TYPE_WORDS.fullmatch(match[0]) else ""


def normalise(declaration: str) -> str:
    text = re.sub(r"(?<!typedef )struct ", "", " ".join(declaration.split()))
    if text.endswith(")") and "{" not in text:
        head, _, parameters = text.rpartition("(")
        text = head + "(" + re.sub(r"\w+(?= ?[,)])", drop_parameter_name, parameters)
    text = re.sub(r" ?\* ?", "* ", text)
    return re.sub(r" (?=[*,)])|(?<=\() |(?<=\(\*) ", "", text)


def describe(compiler: str, header: Path) -> set[str]:
    text = preprocess(compiler, header)
    abi = set(re.findall(r"^#pragma.*", text, re.M))
    for name, value in re.findall(r"^#define (\w+) +(\S.*)", text, re.M):
        abi.add(f"#define {name} {value.strip('() ')}")
    code = re.sub(r"^#.*", "", text, flags=re.M)
    return abi | {normalise(item) for item in re.findall(r"((?:[^;{]|\{[^}]*\})+);", code)}


def symbols(library: Path, which: str) -> set[str]:
    command = ["nm", "-D", "--format=just-symbols", which, str(library)]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


def compare(expected: set[str], actual: set[str], lost: str, new: str) -> list[str]:
    return [f"{lost}: {line}" for line in sorted(expected - actual)] + [
        f"{new}: {line}" for line in sorted(actual - expected)
    ]


def library_problems(library: Path, functions: set[str]) -> list[str]:
    exported = symbols(library, "--defined-only")
    problems = compare(functions, exported, "not exported", "exported and not declared")
    return problems + [f"lacks the prefix: {s}" for s in exported if not s.startswith("hurray_")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("header", type=Path)
    parser.add_argument("--cc", default="cc", help="the C compiler")
    parser.add_argument("--baseline", type=Path, help="must list exactly this ABI")
    parser.add_argument("--update", action="store_true", help="add what is new to the baseline")
    parser.add_argument("--same-as", type=Path, help="a header that must declare the same ABI")
    parser.add_argument("--library", type=Path, help="must export the functions and nothing else")
    parser.add_argument("--used-in", type=Path, nargs="+", help="sources that name each function")
    arguments = parser.parse_args()

    abi = describe(arguments.cc, arguments.header)
    functions = set(re.findall(r"(\w+)\((?!\*)", "\n".join(abi)))
    problems = []
    if arguments.baseline:
        baseline = set(arguments.baseline.read_text().splitlines())
        if arguments.update:
            baseline |= abi
            arguments.baseline.write_text("".join(f"{line}\n" for line in sorted(baseline)))
        problems += compare(baseline, abi, "removed or changed", "not in the baseline (--update)")
    if arguments.same_as:
        problems += compare(describe(arguments.cc, arguments.same_as), abi, "theirs", "ours")
    if arguments.library:
        problems += library_problems(arguments.library, functions)
    if arguments.used_in:
        used = set(re.findall(r"\w+", "".join(map(Path.read_text, arguments.used_in))))
        problems += [f"not in {arguments.used_in[0].name}: {f}" for f in sorted(functions - used)]

    print(
        "\n".join(problems) or f"{len(functions)} functions, {len(abi)} declarations: as expected"
    )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
