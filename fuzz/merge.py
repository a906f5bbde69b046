"""Usage: merge.py LLVM_OBJCOPY LLVM_SYMBOLIZER PROGRAM TRACES.

Adds to the corpus each input that a run found and that reaches an edge of the parsing code which
no target's seeds or corpus do. libFuzzer's own merge would also keep those that reach new edges in
the standard library or a writer. TRACES holds its control files, from the target fuzz_trace.
"""

import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from branches import PARSERS, ROOT, files_of


def first_reached(control: Path) -> Iterator[tuple[Path, set[int]]]:
    """Each input, with the edges that no smaller one reaches."""
    lines = control.read_text().splitlines() if control.exists() else []
    for line in lines:
        if line.startswith("COV "):
            index, *edges = map(int, line.split()[1:])
            yield Path(lines[2 + index]), set(edges)


def in_parsers(edges: list[int], objcopy: str, symbolizer: str, program: str) -> set[int]:
    section = [objcopy, "-O", "binary", "--only-section=__sancov_pcs", program, "-"]
    addresses = [pair[0] for pair in struct.iter_unpack("PP", subprocess.check_output(section))]
    places = subprocess.check_output(
        [symbolizer, "--functions=none", "--no-inlines", "--output-style=GNU", f"--obj={program}"],
        input="".join(f"{addresses[edge]:#x}\n" for edge in edges),
        text=True,
    ).splitlines()
    parsers = {path for patterns in PARSERS.values() for path in files_of(patterns)}
    files = (Path(place.rpartition(":")[0]).resolve() for place in places)
    return {edge for edge, file in zip(edges, files, strict=True) if file in parsers}


def main(objcopy: str, symbolizer: str, program: str, traces: str) -> None:
    targets = sorted(Path(traces).iterdir())
    known = {e for target in targets for _, edges in first_reached(target / "known") for e in edges}
    found = [(t.name, path, edges) for t in targets for path, edges in first_reached(t / "found")]
    new = {edge for _, _, edges in found for edge in edges} - known
    wanted = in_parsers(sorted(new), objcopy, symbolizer, program)
    added = 0
    for target, path, edges in sorted(found, key=lambda entry: -len(entry[2] & wanted)):
        if edges & wanted:
            wanted -= edges
            shutil.copyfile(path, ROOT / "fuzz" / "corpus" / target / path.name[:12])
            added += 1
    print(f"added {added} inputs to fuzz/corpus")


if __name__ == "__main__":
    main(*sys.argv[1:])
