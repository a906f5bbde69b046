"""Usage: branches.py LLVM_COV PROGRAM PROFILE. Fails if too few of the parsers' branches ran."""

import json
import subprocess
import sys
from pathlib import Path

LEAST_PERCENT = 90
ROOT = Path(__file__).resolve().parent.parent

# The parsing code: the files that read untrusted bytes or decide whether they are valid. Each
# counts whole, with any writing and any handling of the system's errors that it also holds.
PARSERS = {
    "descriptor": [
        "reference/include/hurray/core/wire.hpp",
        "reference/spec/core/wire.cpp",
        "reference/spec/descriptor/buffer_handle.cpp",
        "reference/spec/descriptor/decode.cpp",
        "reference/spec/descriptor/sections.cpp",
        "reference/spec/descriptor/sizes.cpp",
        "reference/spec/descriptor/validate.cpp",
    ],
    "layouts": ["reference/spec/layout/*.cpp"],
    "quantization": ["reference/spec/quant/*.cpp"],
    "tensor": [
        "reference/spec/tensor/*source*.cpp",
        "reference/spec/tensor/boxes.cpp",
        "reference/spec/tensor/composite.cpp",
        "reference/spec/tensor/paged_view.cpp",
        "reference/spec/tensor/parameters.cpp",
        "reference/spec/tensor/stored_data.cpp",
        "reference/spec/tensor/strides.cpp",
        "reference/spec/tensor/validate.cpp",
        "reference/spec/tensor/view.cpp",
    ],
    "stream": [
        "reference/spec/stream/parser.cpp",
        "reference/spec/stream/read_ahead.cpp",
        "reference/spec/stream/reader.cpp",
    ],
    "file": [
        "reference/spec/file/annotate.cpp",
        "reference/spec/file/footer.cpp",
        "reference/spec/file/kv.cpp",
        "reference/spec/file/placement.cpp",
        "reference/spec/file/reader.cpp",
        "reference/spec/file/records.cpp",
        "reference/spec/file/sequential_reader.cpp",
        "reference/spec/file/tensor_region.cpp",
    ],
    "protocol": [
        "reference/net/client_session.cpp",
        "reference/net/endpoint.cpp",
        "reference/net/inbound.cpp",
        "reference/net/messages.cpp",
        "reference/net/negotiation.cpp",
        "reference/net/order.cpp",
        "reference/net/server_session.cpp",
        "reference/net/shards.cpp",
    ],
    "C ABI": ["capi/src/ext_descriptor.cpp", "capi/src/ext_kv.cpp", "capi/src/ext_layout.cpp"],
    "inspector": [
        "inspect/src/annotate.cpp",
        "inspect/src/survey/*",
        "inspect/src/input/hex_*",
        "inspect/src/input/input.cpp",
    ],
    "reply": ["conformance/runner/src/testee/protocol.cpp"],
}


def files_of(patterns: list[str]) -> list[Path]:
    found = {pattern: sorted(ROOT.glob(pattern)) for pattern in patterns}
    for pattern, paths in found.items():
        if not paths:
            sys.exit(f"error: no file is called {pattern}; correct the list in {__file__}")
    return [path for paths in found.values() for path in paths]


def row(name: str, counts: list[tuple[int, int]]) -> float:
    covered, total = (sum(column) for column in zip(*counts, strict=True))
    percent = 100 * covered / total if total else 100.0
    print(f"{name:52}{covered:6} of {total:5}  {percent:5.1f}%")
    return float(percent)


def main(llvm_cov: str, program: str, profile: str) -> None:
    command = [llvm_cov, "export", "-summary-only", f"-instr-profile={profile}", program]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    branches = {
        Path(file["filename"]).resolve(): file["summary"]["branches"]
        for file in report["data"][0]["files"]
    }
    everything: list[tuple[int, int]] = []
    for area, patterns in PARSERS.items():
        counts = {}
        for path in files_of(patterns):
            if path in branches:
                counts[path] = (branches[path]["covered"], branches[path]["count"])
            elif path.suffix == ".cpp":
                sys.exit(f"error: {path} is not part of {program}")
        row(area, list(counts.values()))
        for path, count in counts.items():
            row(f"  {path.relative_to(ROOT)}", [count])
        everything += counts.values()
    if row("all the parsing code", everything) < LEAST_PERCENT:
        sys.exit(f"error: under {LEAST_PERCENT}%; `make fuzz fuzz-merge` adds inputs")


if __name__ == "__main__":
    main(*sys.argv[1:])
