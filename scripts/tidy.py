"""Usage: tidy.py CLANG_TIDY BUILD. Runs clang-tidy over every tracked C and C++ source."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# For the fuzzers, the examples and what else this build does not compile.
INCLUDES = ["-Ireference", "-Ireference/include", "-Icapi/include"]
FUZZ_FLAGS = [
    *("-Ifuzz/src", "-Iinspect/src", "-Iinspect/include", "-Iconformance/runner/src"),
    '-DHURRAY_NETWORK_FIXTURE=""',
]

# It defines the functions of cuda.h, which may be absent, under parameter names of its own.
STAND_IN = ":!reference/tests/device/stand_in"
# It includes a header that only its test generates.
GOLDEN_EXAMPLE = ":!vectors/examples"
# They need the headers of Windows.
WINDOWS = [":!*/windows/*", ":!*/windows.cpp"]


def units(build: Path) -> list[list[str]]:
    """clang-tidy's arguments for each of the build's units, then for each source outside it."""
    patterns = ["*.c", "*.cpp", STAND_IN, GOLDEN_EXAMPLE, *WINDOWS]
    listed = subprocess.check_output(["git", "ls-files", "-z", *patterns], text=True)
    sources = {Path(name).resolve() for name in listed.split("\0") if name}
    arguments = []
    for command in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(command["file"])
        parts = re.findall(r'include "(.*)"', unit.read_text()) if "Unity" in unit.parts else [unit]
        if covered := {Path(part).resolve() for part in parts} & sources:
            arguments.append(["-p", str(build), str(unit)])
            sources -= covered
    fuzzers = {source for source in sources if source.is_relative_to(Path("fuzz").resolve())}
    unit = build / "fuzz_unit.cpp"
    unit.write_text("".join(f'#include "{source}"\n' for source in sorted(fuzzers)))
    unpacked = f"-isystem{build}/deps/usr/include"
    arguments.append([str(unit), "--", "-std=c++20", *INCLUDES, *FUZZ_FLAGS, unpacked])
    for source in sorted(sources - fuzzers):
        standard = "-std=c99" if source.suffix == ".c" else "-std=c++20"
        arguments.append([str(source), "--", standard, *INCLUDES])
    return arguments


def main() -> int:
    program, build = sys.argv[1:]

    def is_clean(unit: list[str]) -> bool:
        command = [program, "--quiet", "--config-file=.clang-tidy", "--extra-arg=-w", *unit]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = list(pool.map(is_clean, units(Path(build))))
    print(f"clang-tidy: {sum(clean)} of {len(clean)} units are clean")
    return 0 if all(clean) else 1


if __name__ == "__main__":
    sys.exit(main())
