"""Time loading a model's file onto the GPU as PyTorch tensors, against safetensors.

Both files are in the page cache. The two take turns, and each figure is the median of five loads
after one to warm up. Exits 77 if something is missing; a missed target is printed, and no failure.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hurray

SKIPPED = 77


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--layers", type=int, default=24, help="each has 80 MiB in four tensors")
    options = parser.parse_args()
    try:
        import safetensors.torch
        import torch

        hurray.zeros([1], device=options.device)
        torch.zeros(1, device=options.device)
    except (ImportError, AssertionError, RuntimeError) as error:
        print(f"skipped: {error}")
        return SKIPPED

    shapes = {"attention": (4096, 2048), "up": (8192, 2048), "down": (2048, 8192), "norm": (2048,)}
    model = {
        f"layers.{layer}.{name}": torch.randn(shape, dtype=torch.bfloat16)
        for layer in range(options.layers)
        for name, shape in shapes.items()
    }
    size = sum(tensor.nbytes for tensor in model.values())

    def seconds(load: Callable[[], dict[str, Any]], check: bool) -> float:
        start = time.perf_counter()
        loaded = load()
        if options.device != "cpu":
            torch.cuda.synchronize()
        taken = time.perf_counter() - start
        if check and not all(torch.equal(loaded[name].cpu(), model[name]) for name in model):
            sys.exit("FAILED: a tensor came back changed")
        return taken

    with tempfile.TemporaryDirectory() as directory:
        ours, theirs = Path(directory, "model.hrry"), Path(directory, "model.safetensors")
        hurray.save(ours, model)
        safetensors.torch.save_file(model, theirs)
        loaders: dict[str, Callable[[], dict[str, Any]]] = {
            "hurray": lambda: hurray.load(ours, framework="pt", device=options.device),
            "safetensors": lambda: safetensors.torch.load_file(theirs, device=options.device),
        }
        rounds = [[seconds(load, turn == 0) for load in loaders.values()] for turn in range(6)]

    speeds = [size / statistics.median(times[1:]) for times in zip(*rounds, strict=True)]
    for name, speed in zip(loaders, speeds, strict=True):
        print(f"{name:12} {speed / 1e9:7.2f} GB/s for {size / 1e9:.2f} GB")
    ratio = speeds[0] / speeds[1]
    verdict = "met" if ratio >= 1 else "MISSED"
    print(f"ratio of loading to safetensors: {ratio:.2f} (the target of 1 is {verdict})")
    return 0


if __name__ == "__main__":
    sys.exit(main())
