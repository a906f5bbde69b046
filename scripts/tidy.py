"""Usage: tidy.py CLANG_TIDY BUILD. Runs clang-tidy over every tracked C and C++ source."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def units(build: Path) -> list[Path]:
    """The build's unity files, then the sources that none of them includes."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "*.c", "*.cpp"], text=True)
    sources = {Path(name).resolve() for name in listed.split("\0") if name}
    unity_files = []
    for command in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(command["file"])
        if unit.parent.name == "Unity":
            included = {Path(p).resolve() for p in re.findall(r'include "(.*)"', unit.read_text())}
            if included & sources:
                unity_files.append(unit)
                sources -= included
    return unity_files + sorted(sources)


def main() -> int:
    program, build = sys.argv[1:]

    def is_clean(unit: Path) -> bool:
        command = [program, "--quiet", "--config-file=.clang-tidy", "-p", build, str(unit)]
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
