"""python.load and python.save: a 1 GiB model, beside safetensors and the authors' pyhurray.

Each library has a process of its own, since two of them import as `hurray`, and they take turns.
A save makes a new file and ends when that is on the disk. A load finds the file in the page cache,
gives NumPy arrays, and ends when every byte has been read. Each figure is a median.
python.load uses each library's defaults. python.load.mapped is ours with access="map", beside the
same loads of the others.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 3
TARGETS = {"save": 1, "load": 1.5, "load.mapped": 5}
Worker = subprocess.Popen[str]


def answer(library: str, worker: Worker) -> tuple[float, int]:
    assert worker.stdout is not None
    words = worker.stdout.readline().split()
    if not words:
        sys.exit(f"the process for {library} has failed")
    return float(words[0]), int(words[1])


def measure(command: str, workers: dict[str, Worker], checksum: int) -> dict[str, float]:
    times: dict[str, list[float]] = {library: [] for library in workers}
    order = list(workers)
    for _ in range(ROUNDS):
        for library in order:
            print(command, file=workers[library].stdin, flush=True)
            seconds, found = answer(library, workers[library])
            if found != checksum:
                sys.exit(
                    f"python.{command}: {library} has another model than the one that we saved"
                )
            times[library].append(seconds)
        order.append(order.pop(0))
    return {library: statistics.median(seconds) for library, seconds in times.items()}


def row(command: str, seconds: dict[str, float]) -> dict[str, object]:
    fastest = min(seconds.keys() - {"ours"}, key=seconds.__getitem__)
    ratio = seconds[fastest] / seconds["ours"]
    figures = ", ".join(f"{library} {value:.3f} s" for library, value in seconds.items())
    print(f"python.{command}: {figures}; ratio {ratio:.2f}")
    return {
        "name": f"python.{command}",
        "ours": seconds["ours"],
        "baseline": seconds[fastest],
        "baseline_name": fastest,
        "unit": "s",
        "ratio": ratio,
        "target": TARGETS[command],
    }


def add_rows(path: Path, rows: list[dict[str, object]]) -> None:
    names = {new["name"] for new in rows}
    before = json.loads(path.read_text()) if path.exists() else []
    kept = [old for old in before if old["name"] not in names]
    path.write_text(json.dumps(kept + rows, indent=1) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyhurray", required=True, help="a Python that has pyhurray")
    parser.add_argument("--json", required=True, type=Path, help="the results to add the rows to")
    arguments = parser.parse_args()
    pythons = {
        "ours": sys.executable,
        "safetensors": sys.executable,
        "pyhurray": arguments.pyhurray,
    }
    script = Path(__file__).with_name("model_worker.py")

    with contextlib.ExitStack() as stack:
        # Beside the results, since the system's temporary directory may be in memory.
        directory = stack.enter_context(tempfile.TemporaryDirectory(dir=arguments.json.parent))
        workers = {}
        for library, python in pythons.items():
            # -E, or a PYTHONPATH could give pyhurray's process our package.
            flags = ["-E"] if library == "pyhurray" else []
            command = [python, *flags, script, library, Path(directory, library)]
            workers[library] = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
        checksums = {library: answer(library, worker)[1] for library, worker in workers.items()}
        rows = [row(name, measure(name, workers, checksums["ours"])) for name in TARGETS]
    add_rows(arguments.json, rows)


if __name__ == "__main__":
    main()
