"""Convert between Hurray, safetensors, GGUF and NumPy files.

Metadata is kept. What OUT cannot hold is an error, and then OUT is left as it was.
"""

import argparse
import contextlib
import sys

from ._options import count, positive_size
from ._terminal import ProgressLine, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="IN", help="a model's file, any of its parts, its index or its folder")
    add(
        "target",
        metavar="OUT",
        help="ends in .hrry, .safetensors, .safetensors.index.json, .gguf, .npy or .npz, or is a "
        "folder, which also gets the configuration and the tokenizer; may be IN",
    )
    add(
        "--to",
        metavar="FORMAT",
        help="whatever OUT's name: hurray, safetensors, safetensors-index, gguf, npy or npz",
    )
    add("--tensor", action="append", metavar="NAME", help="only this tensor; may be repeated")
    add("--dequantize", action="store_true", help="turn quantized tensors into float32")
    add(
        "--dequantize-as-needed",
        action="store_const",
        const="as-needed",
        dest="dequantize",
        help="the same, but only those that OUT cannot hold",
    )
    add("--densify", action="store_true", help="turn sparse, paged and composite tensors dense")
    add(
        "--sequence-lengths",
        type=_lengths,
        metavar="N,N,...",
        help="with --densify: the token counts of a paged tensor whose last pages are not full",
    )
    add("--drop-metadata", action="store_true", help="leave out metadata and shard positions")
    add(
        "--quantize",
        action="append",
        metavar="[GLOB=]SCHEME",
        help="quantize the layers' weights, or the matrices that GLOB names: per_tensor, "
        "per_channel, per_block, nf4, mxfp, or GGUF's forms q8_0, q4_0 and mxfp4; may be repeated",
    )
    add("--keep", action="append", metavar="GLOB", help="do not quantize these; may be repeated")
    add("--storage", metavar="TYPE", help="with --quantize: the type of the codes, such as int4")
    add("--block-size", type=int, metavar="N", help="with --quantize: the elements in a block")
    add(
        "--max-shard-size",
        type=positive_size,
        default="5GB",
        metavar="SIZE",
        help="for a safetensors index, such as 500MB or 2GiB; default: 5GB",
    )
    add(
        "--size-limit",
        type=positive_size,
        metavar="SIZE",
        help="the most that the tensors' values may take; default: 1GiB plus 1024 times IN's size",
    )
    add(
        "--threads",
        type=count,
        metavar="N",
        help="the most for each tensor; default: HURRAY_NUM_THREADS, or else every processor",
    )
    add("-q", "--quiet", action="store_true", help="print only notes and failures")


def run(options: argparse.Namespace) -> int:
    from .._threads import set_num_threads
    from ..convert import convert

    if options.threads is not None:
        set_num_threads(options.threads)
    _allow_many_open_files()
    with ProgressLine(wanted=not options.quiet) as progress:
        report = convert(
            options.source,
            options.target,
            to=options.to,
            tensors=options.tensor,
            dequantize=options.dequantize,
            densify=options.densify,
            sequence_lengths=options.sequence_lengths,
            drop_metadata=options.drop_metadata,
            quantize=options.quantize,
            keep=options.keep,
            storage=options.storage,
            block_size=options.block_size,
            max_shard_size=options.max_shard_size,
            size_limit=options.size_limit,
            progress=progress,
        )
    for note in report.notes:
        print(f"hurray convert: note: {printable(note)}", file=sys.stderr)
    if not options.quiet:
        for name, error in report.errors.items():
            print(f"{printable(name)}: error {error:.2%}")
        quantized = f" ({report.quantized} quantized)" if options.quantize else ""
        print(
            f"{printable(options.target)}: {_count(report.tensors, 'tensor')}{quantized}, "
            f"{_count(report.metadata_keys, 'metadata key')}, {report.size} bytes"
        )
    return 0


def _lengths(text: str) -> list[int]:
    counts = text.split(",")
    if not all(count.strip().isdecimal() for count in counts):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of counts such as 5,12")
    return [int(count) for count in counts]


def _allow_many_open_files() -> None:
    """Every shard of IN and of OUT stays open until the end."""
    if sys.platform != "win32":
        import resource

        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
