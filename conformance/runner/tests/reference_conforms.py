"""Grades the reference, and fails if it leaves out anything that this build and machine can do.

The runner's exit status is not enough: it is 0 for a testee that stops claiming a feature, and for
a host that no longer finds a device. So the drivers are asked here, apart from the host.

Arguments: the runner, the profile, and the definitions with which the device back ends were built.
"""

import ctypes
import json
import subprocess
import sys
import tempfile
from ctypes.util import find_library
from pathlib import Path


def has_opencl() -> bool:
    name = find_library("OpenCL")
    if name is None:
        return False
    loader = ctypes.CDLL(name)
    platforms = (ctypes.c_void_p * 16)()
    loader.clGetPlatformIDs(len(platforms), platforms, None)
    any_type, device = ctypes.c_uint64(0xFFFFFFFF), ctypes.c_void_p()
    return any(
        loader.clGetDeviceIDs(ctypes.c_void_p(each), any_type, 1, ctypes.byref(device), None) == 0
        for each in platforms
        if each
    )


def has_cuda() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def lacking_features(definitions: list[str]) -> set[str]:
    is_there = {
        "handoff.opencl": "HURRAY_HAS_OPENCL" in definitions and has_opencl(),
        "handoff.cuda": "HURRAY_HAS_CUDA" in definitions and has_cuda(),
        "handoff.shared_memory": sys.platform == "linux",
    }
    return {feature for feature in is_there if not is_there[feature]}


def complaints(report_path: Path, lacking: set[str]) -> list[str]:
    report = json.loads(report_path.read_text(encoding="utf-8"))
    found = [f"There is a note: {note}" for note in report["notes"]]
    if report["verdict"] != "Level 3":
        found.append(f"The verdict is {report['verdict']}.")
    found += [
        f"{feature['name']} is not earned."
        for feature in report["features"]
        if not feature["earned"] and feature["name"] not in lacking
    ]
    found += [
        f"{case['id']} was skipped: {case.get('message')}"
        for case in report["cases"]
        if case["outcome"] == "skip" and lacking.isdisjoint(case["features"])
    ]
    return found


def main(runner: str, profile: str, *definitions: str) -> str | None:
    with tempfile.TemporaryDirectory() as directory:
        report = Path(directory) / "report.json"
        subprocess.run([runner, "run", "--profile", profile, "--json", report], check=True)
        return "\n".join(complaints(report, lacking_features(list(definitions)))) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
