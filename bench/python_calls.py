"""python.*: the package's everyday calls, each beside what a user would otherwise call.

Conversions take 4 million elements and one thread. The two sides take turns, each figure is a
median, and a row fails unless their results agree. A row with variants gives its worst.
"""

from __future__ import annotations

import argparse
import functools
import itertools
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors.numpy
import scipy.sparse  # type: ignore[import-untyped]
from model_files import add_rows
from model_worker import make_durable

import hurray

SIDE = 2048
ROUNDS = 7
SHORTEST_TURN = 0.01  # Seconds. A quicker call is repeated until it has taken this long.
MATRIX = np.random.default_rng(1).normal(size=(SIDE, SIDE)).astype(np.float32)


def same_arrays(ours: Any, theirs: Any) -> bool:
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    return bool(ours.dtype == theirs.dtype and np.array_equal(ours, theirs))


@dataclass(frozen=True)
class Case:
    name: str
    """The row's, and after a slash the variant's."""
    ours: Callable[[], Any]
    baseline_name: str
    baseline: Callable[[], Any]
    target: float
    agree: Callable[[Any, Any], bool] = same_arrays


def casts() -> Iterator[Case]:
    types: dict[str, Any] = {
        "bfloat16": ml_dtypes.bfloat16,
        "float16": np.float16,
        "float8_e4m3": ml_dtypes.float8_e4m3fn,
        "float8_e5m2": ml_dtypes.float8_e5m2,
    }
    for name, narrow in types.items():
        directions = {"to": (MATRIX, narrow), "from": (MATRIX.astype(narrow), np.float32)}
        for direction, (source, wanted) in directions.items():
            ours = functools.partial(hurray.asarray, source, dtype=wanted)
            theirs = functools.partial(source.astype, wanted)
            yield Case(f"cast/{direction}.{name}", ours, "NumPy with ml_dtypes", theirs, 1.5)


def int4(array: Any, layout: Any = None) -> hurray.Tensor:
    return hurray.quantize(array, "per_block", dtype=hurray.dtype.int4, layout=layout)


def same_bytes(ours: Any, theirs: Any) -> bool:
    return hurray.dumps({"t": ours}) == hurray.dumps({"t": theirs})


def quantization() -> Iterator[Case]:
    row_major = functools.partial(hurray.dequantize, int4(MATRIX))
    for name, layout in {
        "column-major": "col_major",
        "tiled": hurray.TiledLayout([32, 32]),
    }.items():
        ours = functools.partial(hurray.dequantize, int4(MATRIX, layout))
        yield Case(f"dequantize.layout/{name}", ours, "our row-major", row_major, 0.25)

    doubles = MATRIX.astype(np.float64)
    yield Case(
        "quantize.input/transposed",
        lambda: int4(MATRIX.T),
        "copying or casting first",
        lambda: int4(np.ascontiguousarray(MATRIX.T)),
        1,
        same_bytes,
    )
    yield Case(
        "quantize.input/float64",
        lambda: int4(doubles),
        "copying or casting first",
        lambda: int4(doubles.astype(np.float32)),
        1,
        same_bytes,
    )


def same_matrix(ours: hurray.Tensor, theirs: Any) -> bool:
    mine = ours.to_scipy()
    return bool(mine.format == theirs.format and (mine != theirs).nnz == 0)


def sparse() -> Iterator[Case]:
    dense = np.where(abs(MATRIX) > 1.645, MATRIX, 0)  # A tenth is stored.
    theirs = scipy.sparse.csr_array(dense)
    ours = hurray.from_scipy(theirs)
    yield Case(
        "sparse.from_dense",
        lambda: hurray.to_layout(dense, "csr"),
        "SciPy",
        lambda: scipy.sparse.csr_array(dense),
        1.5,
        same_matrix,
    )
    yield Case(
        "sparse.to_dense", lambda: hurray.to_layout(ours, "row_major"), "SciPy", theirs.toarray, 1
    )
    yield Case(
        "sparse.csr_to_csc",
        lambda: hurray.to_layout(ours, "csc"),
        "SciPy",
        theirs.tocsc,
        1,
        same_matrix,
    )


def numpy_statistics() -> dict[str, float]:
    lowest, highest = MATRIX.min(), MATRIX.max()
    return {
        "nnz": np.count_nonzero(MATRIX),
        "value_min": lowest,
        "value_max": highest,
        "value_abs_max": max(-lowest, highest),
        "value_mean": MATRIX.mean(dtype=np.float64),
        "value_stddev": MATRIX.std(dtype=np.float64),
        "has_nan": bool(np.isnan(MATRIX).any()),
        "has_inf": bool(np.isinf(MATRIX).any()),
    }


def scans() -> Iterator[Case]:
    yield Case(
        "statistics",
        lambda: hurray.compute_statistics(MATRIX),
        "NumPy",
        numpy_statistics,
        2,
        lambda ours, theirs: all(
            np.isclose(getattr(ours, k), v, 1e-9, 1e-9) for k, v in theirs.items()
        ),
    )
    flags = MATRIX > 0
    yield Case(
        "pack_bools",
        lambda: hurray.from_numpy(flags),
        "np.packbits",
        lambda: np.packbits(flags, bitorder="little"),
        0.8,
        lambda ours, theirs: same_arrays(ours.buffer(0), theirs),
    )


def one_row(directory: Path) -> Iterator[Case]:
    row, matrix = SIDE // 2, int4(MATRIX)
    hurray.save(directory / "rows.hrry", {"matrix": matrix, "row": int4(MATRIX[row : row + 1])})
    for access in ("read", "map"):
        file = hurray.open(directory / "rows.hrry", "np", access=access)
        ours = functools.partial(file.get_slice("matrix").__getitem__, row)
        alone = functools.partial(file.get_slice("row").__getitem__, 0)
        yield Case(f"row/{access}", ours, "a matrix of that row alone", alone, 0.8)
        yield Case(
            f"row.whole/{access}",
            ours,
            "dequantizing the whole matrix",
            lambda: hurray.dequantize(matrix).to_numpy()[row],
            0,
        )


def same_model(ours: dict[str, Any], theirs: dict[str, Any]) -> bool:
    return ours.keys() == theirs.keys() and all(same_arrays(ours[k], theirs[k]) for k in ours)


def small_tensors(directory: Path) -> Iterator[Case]:
    """5,000 of 1 KiB. Both saves end with fsync of the file and its directory."""
    parts = MATRIX.reshape(-1, 16, 16)
    model = {f"layers.{i}.weight": parts[i].copy() for i in range(5000)}
    our_path, their_path = directory / "small.hrry", directory / "small.safetensors"

    def their_save() -> None:
        safetensors.numpy.save_file(model, their_path)
        make_durable(their_path)

    our_save = functools.partial(hurray.save, our_path, model)
    our_load = functools.partial(hurray.load, our_path, framework="np")
    their_load = functools.partial(safetensors.numpy.load_file, their_path)
    our_save()
    their_save()
    yield Case("load.small", our_load, "safetensors", their_load, 1, same_model)
    yield Case(
        "save.small",
        our_save,
        "safetensors",
        their_save,
        1,
        lambda *_: same_model(our_load(), their_load()),
    )


def small_array() -> Iterator[Case]:
    with hurray.aligned_allocator():
        shared = MATRIX[:4, :4].copy()
        copied = np.arange(17, dtype=np.float32)[1:]
    tensor = hurray.from_numpy(shared)
    for name, array in {"aligned": shared, "unaligned": copied}.items():
        ours = functools.partial(hurray.from_numpy, array)
        theirs = functools.partial(np.from_dlpack, array)
        yield Case(f"from_numpy/{name}", ours, "np.from_dlpack", theirs, 0.25)
    of_tensor, of_array = (functools.partial(np.from_dlpack, each) for each in (tensor, shared))
    yield Case("dlpack", of_tensor, "np.from_dlpack of an array", of_array, 0.25)


def seconds_each(call: Callable[[], Any], count: int) -> float:
    start = time.perf_counter()
    for _ in itertools.repeat(None, count):
        call()
    return (time.perf_counter() - start) / count


def measure(case: Case) -> dict[str, Any]:
    if not case.agree(case.ours(), case.baseline()):
        sys.exit(f"python.{case.name}: our result differs from that of {case.baseline_name}")
    calls = (case.ours, case.baseline)
    counts = [1 + int(SHORTEST_TURN / seconds_each(call, 1)) for call in calls]
    rounds = [list(map(seconds_each, calls, counts)) for _ in range(ROUNDS)]
    ours, baseline = (statistics.median(side) * 1e6 for side in zip(*rounds, strict=True))
    print(f"python.{case.name}: {ours:.4g} us against {baseline:.4g}; ratio {baseline / ours:.2f}")
    return {
        "name": f"python.{case.name}",
        "ours": ours,
        "baseline": baseline,
        "baseline_name": case.baseline_name,
        "unit": "µs",
        "ratio": baseline / ours,
        "target": case.target,
    }


def rows_of(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    variants: dict[str, list[dict[str, Any]]] = {}
    for result in results:
        variants.setdefault(result["name"].partition("/")[0], []).append(result)
    return [
        {**min(each, key=lambda variant: variant["ratio"]), "name": name, "variants": each}
        for name, each in variants.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", required=True, type=Path, help="the results to add the rows to")
    parser.add_argument("--filter", default="", help="a pattern in the names of the rows to run")
    arguments = parser.parse_args()
    hurray.set_num_threads(1)
    # Beside the results, since the system's temporary directory may be in memory.
    with tempfile.TemporaryDirectory(dir=arguments.json.parent) as name:
        files = (one_row(Path(name)), small_tensors(Path(name)))
        cases = itertools.chain(casts(), quantization(), sparse(), scans(), *files, small_array())
        wanted = (case for case in cases if re.search(arguments.filter, f"python.{case.name}"))
        add_rows(arguments.json, rows_of([measure(case) for case in wanted]))


if __name__ == "__main__":
    main()
