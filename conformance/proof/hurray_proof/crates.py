"""The suite's mutation score on the authors' released crates, which come from their registry.

cargo-mutants lists the changes. Each is built into the Rust adapter of `make peers`, and is killed
by a fault in a case that the unchanged crates do not fail.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .packs import FORMAT_OPERATIONS, Json, Packs, in_growing_groups, is_fault
from .score import SUITE, Goal, Journal, drawn, fingerprint
from .syntax import ProofError
from .workshop import ROOT, Settings

GOAL = Goal("crate-survivors.tsv", least_mutants=100, least_score=0.95)

_ADAPTER = "conformance/adapters/peers/rust/"
_CRATES = ("hurray-core", "hurray-io")
_CARGO_MUTANTS = "27.1.0"
_WORDING = r"::fmt\b"  # Implementations of Display and Debug only word messages.


@dataclass(frozen=True)
class CrateMutant:
    """One entry of `cargo mutants --list --json`."""

    crate: str
    listed: Json

    @property
    def path(self) -> str:
        return f"{self.crate}/{self.listed['file']}"

    @property
    def key(self) -> str:
        described = self.described()
        return "\t".join(described[name] for name in ("file", "function", "change"))

    def described(self) -> Json:
        return {
            "file": self.path,
            "line": self.listed["span"]["start"]["line"],
            "function": (self.listed["function"] or {}).get("function_name", "-"),
            "operator": self.listed["genre"],
            "change": self.listed["name"].removeprefix(f"{self.listed['file']}:"),
        }

    def applied(self, text: str) -> str:
        """Later lines keep their numbers, which are compiled into the messages of panics."""
        lines = text.split("\n")
        start, end = (
            sum(len(line) + 1 for line in lines[: place["line"] - 1]) + place["column"] - 1
            for place in (self.listed["span"]["start"], self.listed["span"]["end"])
        )
        replacement: str = self.listed["replacement"]
        return text[:start] + replacement + "\n" * text.count("\n", start, end) + text[end:]


class Workspace:
    """A copy of the adapter that is built against copies of the crates."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._manifest = f"--manifest-path={directory / 'adapter/Cargo.toml'}"
        shutil.copytree(ROOT / _ADAPTER, directory / "adapter", dirs_exist_ok=True)
        found = _cargo("metadata", "--locked", "--format-version=1", self._manifest)
        for package in json.loads(found)["packages"]:
            if package["name"] in _CRATES:
                source = Path(package["manifest_path"]).parent
                # With new dates, so that cargo forgets what an interrupted run had changed.
                shutil.copytree(
                    source, directory / package["name"], dirs_exist_ok=True,
                    copy_function=shutil.copy,
                )  # fmt: skip
        self.unchanged = self.built()

    def mutants(self) -> Iterator[CrateMutant]:
        tools = self._directory / "tools"
        install = ("install", "--locked", "--debug", f"cargo-mutants@{_CARGO_MUTANTS}")
        _cargo(*install, f"--root={tools}")
        for crate in _CRATES:
            listed = _output(
                tools / "bin/cargo-mutants", "mutants", "--list", "--json",
                f"--dir={self._directory / crate}", f"--exclude-re={_WORDING}",
            )  # fmt: skip
            yield from (CrateMutant(crate, entry) for entry in json.loads(listed))

    def built(self) -> bytes:
        """The adapter's shared library, with no symbols and no code that it cannot call."""
        patches = (
            f"--config=patch.crates-io.{crate}.path={json.dumps(str(self._directory / crate))}"
            for crate in _CRATES
        )
        _cargo(
            "build", "--release", "--package=peer-adapter", self._manifest, *patches,
            f"--target-dir={self._directory / 'target'}",
            "--config=profile.release.incremental=true", "--config=profile.release.strip=true",
        )  # fmt: skip
        return (self._directory / "target/release/libpeer_adapter.so").read_bytes()

    def built_with(self, mutant: CrateMutant) -> bytes | None:
        """None if it does not compile."""
        path = self._directory / mutant.path
        text = path.read_text("utf-8")
        path.write_text(mutant.applied(text), "utf-8")
        try:
            return self.built()
        except ProofError as error:
            if "could not compile" not in str(error):
                raise
            return None
        finally:
            path.write_text(text, "utf-8")


class Grader:
    """The cases that the unchanged crates answer with no fault."""

    def __init__(self, packs: Packs, unchanged: Path) -> None:
        self._packs = packs
        cases = [case for part in packs.parts(FORMAT_OPERATIONS) for case in part]
        results = self._run(cases, unchanged, "--give-up-after=0")
        sound = {result["id"] for result in results if result["outcome"] in ("pass", "either")}
        self._cases = {case["id"]: case for case in cases if case["id"] in sound}
        # Neighbouring cases are alike, so they are taken in a scattered order.
        self._order = sorted(self._cases, key=lambda name: hashlib.sha256(name.encode()).digest())
        self._killers: dict[str, set[str]] = defaultdict(set)

    def outcome(self, adapter: Path, file: str) -> Json:
        """The cases that caught other mutants of `file` go first."""
        known = sorted(self._killers[file])
        for names in filter(None, [known, *in_growing_groups(self._order, 100)]):
            results = self._run([self._cases[name] for name in names], adapter, "--fail-fast")
            if fault := next(filter(is_fault, results), None):
                self._killers[file].add(fault["id"])
                return {"outcome": "killed", "case": fault["id"], "fault": fault["fault"]}
        return {"outcome": "survived"}

    def _run(self, cases: list[Json], adapter: Path, option: str) -> list[Json]:
        env = {**os.environ, "RUST_BACKTRACE": "0"}
        return self._packs.run(cases, env, [f"--adapter={adapter}", option])


def run(settings: Settings, seed: int, count: int) -> list[str]:
    directory = settings.build.resolve() / "proof/crates"
    print("Building the authors' crates, and cargo-mutants", flush=True)
    workspace = Workspace(directory)
    mutants = drawn(workspace.mutants(), seed, count)
    journal = Journal(directory / "outcomes.jsonl", fingerprint(_ADAPTER, *SUITE))
    if left := [mutant for mutant in mutants if mutant.key not in journal.outcomes]:
        shutil.copytree(ROOT / "vectors/data", directory / "data", dirs_exist_ok=True)
        adapter = directory / "adapter.so"
        adapter.write_bytes(workspace.unchanged)
        grader = Grader(Packs(settings.runner, directory / "data"), adapter)
        for done, mutant in enumerate(left, 1):
            library = workspace.built_with(mutant)
            if library is None:
                outcome = {"outcome": "not_compiled"}
            elif library == workspace.unchanged:
                outcome = {"outcome": "not_linked"}
            else:
                adapter.write_bytes(library)
                outcome = grader.outcome(adapter, mutant.path)
            journal.record(mutant.key, outcome)
            if done % 20 == 0:
                print(f"{done} of {len(left)}", flush=True)
    return GOAL.judge(settings.build / "crate-mutants.json", seed, mutants, journal.outcomes)


def _cargo(*arguments: str) -> str:
    return _output(os.environ.get("CARGO", "cargo"), *arguments)


def _output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise ProofError(f"`{command[0]} {command[1]}` failed:\n{done.stderr[-4000:]}")
    return done.stdout
