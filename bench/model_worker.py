"""One library's side of python.load and python.save. model_files.py starts one for each library.

Usage: model_worker.py LIBRARY PATH. Reads "save", "load" or "load.mapped" from each line of its
input, and answers with the seconds that it took and a checksum of the model.
"""

from __future__ import annotations

import importlib
import os
import sys
import time
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

Model = Mapping[str, Any]
Save = Callable[[], None]
Load = Callable[[str], Model]
"""It is told our `access`. The other libraries have one way to load NumPy arrays."""

ACCESS = {"load": "read", "load.mapped": "map"}

LAYERS = 16
WIDTH = 1024
# 64 MiB of float32 for each layer, and its two small vectors.
SHAPES = {
    **{f"attention.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value", "output")},
    **{f"mlp.{part}": (4 * WIDTH, WIDTH) for part in ("gate", "up", "down")},
    **{f"{part}.norm": (WIDTH,) for part in ("attention", "mlp")},
}


def make_model() -> Model:
    """1 GiB of random bits, the same in every process."""
    bits = np.random.PCG64(1)
    return {
        f"layers.{layer}.{name}": bits.random_raw(np.prod(shape) // 2)
        .view(np.float32)
        .reshape(shape)
        for layer in range(LAYERS)
        for name, shape in SHAPES.items()
    }


def checksum(model: Model) -> int:
    """Reads every byte, at the speed of memory."""
    return sum(
        int(array.reshape(-1).view(np.uint64).sum()) * zlib.crc32(f"{name} {array.shape}".encode())
        for name, array in model.items()
    )


def make_durable(path: Path) -> None:
    """What hurray.save does itself, and the others leave to their caller."""
    for name in (path, path.parent):
        descriptor = os.open(name, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def warm_memory() -> None:
    """A virtual machine gives idle memory back to its host, and whoever uses it next would pay."""
    np.ones(5 << 28, np.uint8)


def ours(model: Model, path: Path) -> tuple[Save, Load]:
    hurray = importlib.import_module("hurray")

    def load(access: str) -> Model:
        return dict(hurray.load(path, framework="np", access=access))

    return lambda: hurray.save(path, model), load


def safetensors(model: Model, path: Path) -> tuple[Save, Load]:
    library = importlib.import_module("safetensors.numpy")

    def save() -> None:
        library.save_file(model, path)
        make_durable(path)

    return save, lambda _: library.load_file(path)


def pyhurray(model: Model, path: Path) -> tuple[Save, Load]:
    hurray = importlib.import_module("hurray")
    # It saves only its own tensors. Making them is left out of its time.
    tensors = {name: hurray.from_numpy(array) for name, array in model.items()}

    def save() -> None:
        hurray.save(str(path), tensors)
        make_durable(path)

    return save, lambda _: {name: np.from_dlpack(t) for name, t in hurray.load(str(path)).items()}


def main(library: str, path: Path) -> None:
    model = make_model()
    expected = checksum(model)
    libraries = {"ours": ours, "safetensors": safetensors, "pyhurray": pyhurray}
    save, load = libraries[library](model, path)
    print(0, expected, flush=True)
    for command in map(str.strip, sys.stdin):
        if command == "save":
            path.unlink(missing_ok=True)
            make_durable(path.parent)
            warm_memory()
            start = time.perf_counter()
            save()
            print(time.perf_counter() - start, expected, flush=True)
        else:
            warm_memory()
            start = time.perf_counter()
            loaded = load(ACCESS[command])
            found = checksum(loaded)
            seconds = time.perf_counter() - start
            del loaded
            print(seconds, found, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
