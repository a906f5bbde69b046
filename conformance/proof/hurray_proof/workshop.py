"""A changed copy of the tree, and its build."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .syntax import ProofError

ROOT = Path(__file__).resolve().parents[3]
PROOF = ROOT / "conformance/proof"

_SANITIZERS = "-fsanitize=address,bounds,shift,signed-integer-overflow,integer-divide-by-zero"

# Only the libraries are sanitized, which halves the time that the tests take to compile.
_SANITIZE_LIBRARIES = f"""
foreach(target hurray_spec_objects hurray_reference hurray_net hurray_capi_objects
               hurray_operations)
  if(TARGET ${{target}})
    target_compile_options(${{target}} PRIVATE {_SANITIZERS} -fno-sanitize-recover=all
                           -fsanitize-address-outline-instrumentation -mllvm=-asan-globals=0)
  endif()
endforeach()
"""


@dataclass(frozen=True)
class Settings:
    """What the command line gives every part of the proof."""

    build: Path
    cmake_flags: Sequence[str]

    @property
    def runner(self) -> Path:
        return self.build / "bin/hurray-conformance"


def tree_files() -> list[str]:
    listed = subprocess.run(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    if listed.returncode != 0:
        raise ProofError(f"cannot list the files of {ROOT}: {listed.stderr.strip()}")
    return sorted({path for path in listed.stdout.split("\0") if (ROOT / path).is_file()})


def environment(chosen: int | str = 0, trace: Path | None = None) -> dict[str, str]:
    """The variables that turn one change on in a program of the copy."""
    return {
        **os.environ,
        "ASAN_OPTIONS": "detect_leaks=0:symbolize=0:allocator_may_return_null=1"
        ":quarantine_size_mb=8:malloc_context_size=0:hard_rss_limit_mb=2048",
        "HURRAY_PROOF": str(chosen),
        **({"HURRAY_PROOF_TRACE": str(trace)} if trace else {}),
    }


def failed_changes(output: str) -> set[int]:
    """The changes that a compiler's errors blame: for each, the innermost that it names."""
    errors = re.split(r"(?m)^(?=\S+: (?:fatal )?error: )", output)[1:]
    found = (re.search(r"(?m)^change-(\d+):", error) for error in errors)
    return {int(match[1]) for match in found if match}


class Workshop:
    """`<build>/proof/<name>`, under the sanitizers or optimized. The working tree is only read."""

    def __init__(self, settings: Settings, name: str, *, sanitized: bool) -> None:
        self.settings = settings
        self._sanitized = sanitized
        self.directory = settings.build.resolve() / "proof" / name
        self.tree = self.directory / "tree"
        self.build = self.directory / "build"
        self.runner = self.build / "bin/hurray-conformance"
        self.adapter = self.build / "libexec/hurray/reference-adapter.so"
        self.spec_adapter = self.build / "tests/spec-adapter.so"

    def copy(self, changed: Mapping[str, bytes]) -> None:
        """Brings the copy up to date, and leaves alone the files that are."""
        paths = tree_files()
        for path in paths:
            data = changed.get(path) or (ROOT / path).read_bytes()
            if path == "CMakeLists.txt" and self._sanitized:
                data += _SANITIZE_LIBRARIES.encode()
            target = self.tree / path
            if not target.is_file() or target.read_bytes() != data:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)
        wanted = {self.tree / path for path in paths}
        for target in self.tree.rglob("*"):
            if target.is_file() and target not in wanted:
                target.unlink()

    def compile(self, targets: Sequence[str]) -> set[int]:
        """Builds `targets`, or gives the numbers of the changes that do not compile."""
        if not self.settings.runner.is_file():
            raise ProofError(f"there is no {self.settings.runner}: run `make tools` first")
        if not (self.build / "build.ninja").is_file():
            self._configure()
        jobs = str(os.cpu_count() or 1)
        built = _run(["cmake", "--build", self.build, "-j", jobs, "-t", *targets, "--", "-k", "0"])
        if built.returncode != 0:
            if blamed := failed_changes(built.stdout):
                return blamed
            raise ProofError(f"the copy in {self.tree} does not build:\n{built.stdout[-4000:]}")
        # The unchanged runner takes the programs beside it for the reference.
        self.runner.parent.mkdir(exist_ok=True)
        shutil.copy(self.settings.runner, self.runner)
        return set()

    def linked_changes(self) -> set[int]:
        """The changes in code that the adapter of hurray::spec can call."""
        symbols = _run(["nm", self.spec_adapter]).stdout
        return {int(n) for n in re.findall(r" _ZN12hurray_proof7reachedILi(\d+)EEEbv", symbols)}

    def _configure(self) -> None:
        switch = self.tree / "conformance/proof/switch.hpp"
        exports = self.directory / "exports.map"
        exports.write_text("{ global: hurray_adapter; local: *; };\n")
        options = {
            "CMAKE_BUILD_TYPE": "None",
            "CMAKE_C_COMPILER": "clang-19",
            "CMAKE_CXX_COMPILER": "clang++-19",
            "CMAKE_CXX_FLAGS": f"-w -ferror-limit=0 -ffunction-sections -fdata-sections "
            f'-O{0 if self._sanitized else 1} -D_GLIBCXX_ASSERTIONS -include "{switch}"',
            "CMAKE_EXE_LINKER_FLAGS": _SANITIZERS if self._sanitized else "",
            "CMAKE_MODULE_LINKER_FLAGS": f'-Wl,--gc-sections,--version-script="{exports}"',
            "HURRAY_HIGHWAY": "OFF",
            "HURRAY_UNITY_BUILD": "ON",
        }
        flags = [*(f"-D{n}={value}" for n, value in options.items()), *self.settings.cmake_flags]
        done = _run(["cmake", "-S", self.tree, "-B", self.build, "-G", "Ninja", *flags])
        if done.returncode != 0:
            raise ProofError(f"cannot configure {self.tree}:\n{done.stdout[-4000:]}")


def _run(command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
