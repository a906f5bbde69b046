"""Convert between Hurray, safetensors, GGUF and NumPy files.

Metadata is kept. What OUT cannot hold is an error, and then OUT is left as it was.
"""

import argparse
import sys
from pathlib import Path

from ._options import positive_size
from ._terminal import ProgressLine, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="IN", help="a file, a safetensors index or a model's folder")
    add(
        "target",
        type=Path,
        metavar="OUT",
        help="ends in .hrry, .safetensors, .safetensors.index.json, .gguf, .npy or .npz; may be IN",
    )
    add(
        "--to",
        metavar="FORMAT",
        help="whatever OUT's name: hurray, safetensors, safetensors-index, gguf, npy or npz",
    )
    add("--tensor", action="append", metavar="NAME", help="only this tensor; may be repeated")
    add("--dequantize", action="store_true", help="turn quantized tensors into float32")
    add("--densify", action="store_true", help="turn sparse, paged and composite tensors dense")
    add("--drop-metadata", action="store_true", help="leave out metadata and shard positions")
    add(
        "--quantize",
        metavar="SCHEME",
        help="quantize float tensors of rank 2 or more: per_tensor, per_channel, per_block, nf4, "
        "mxfp, or GGUF's forms q8_0, q4_0 and mxfp4",
    )
    add("--storage", metavar="TYPE", help="with --quantize: the type of the codes, such as int4")
    add("--block-size", type=int, metavar="N", help="with --quantize: the elements in a block")
    add(
        "--max-shard-size",
        type=positive_size,
        default="5GB",
        metavar="SIZE",
        help="for a safetensors index, such as 500MB or 2GiB; default: 5GB",
    )
    add("-q", "--quiet", action="store_true", help="no progress and no summary")


def run(options: argparse.Namespace) -> int:
    from ..convert import convert

    with ProgressLine(wanted=not options.quiet) as progress:
        report = convert(
            options.source,
            options.target,
            to=options.to,
            tensors=options.tensor,
            dequantize=options.dequantize,
            densify=options.densify,
            drop_metadata=options.drop_metadata,
            quantize=options.quantize,
            storage=options.storage,
            block_size=options.block_size,
            max_shard_size=options.max_shard_size,
            progress=progress,
        )
    for note in report.notes:
        print(f"hurray convert: note: {printable(note)}", file=sys.stderr)
    if not options.quiet:
        quantized = f" ({report.quantized} quantized)" if options.quantize else ""
        print(
            f"{printable(str(options.target))}: {_count(report.tensors, 'tensor')}{quantized}, "
            f"{_count(report.metadata_keys, 'metadata key')}, {report.size} bytes"
        )
    return 0


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
