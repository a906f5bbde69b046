"""Write fresh random conformance cases, or export cases as plain files.

The same seed gives the same bytes. Run them with: hurray-conformance run --vectors DIR
"""

import argparse
import importlib
import secrets
from collections import Counter
from pathlib import Path

from ._terminal import printable

_FILTERS = {
    "case": "an id, a group of ids or a glob",
    "clause": "a clause's id or a glob",
    "feature": "a feature or a glob",
    "operation": "an operation or a glob",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, metavar="N", help="default: a new one, which is printed"
    )
    parser.add_argument("--count", type=int, metavar="M", help="default: 1000")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="earlier random cases there are replaced; other files are left alone",
    )
    parser.set_defaults(usage_error=parser.error)
    actions = parser.add_subparsers(dest="action", metavar="[export]")
    summary = "Write a pack's cases as plain files or as a C header, for your own unit tests."
    _add_export_arguments(actions.add_parser("export", help=summary, description=summary))


def _add_export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pack", type=Path, nargs="?", metavar="PACK", help="default: the built-in vectors"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=argparse.SUPPRESS,
        metavar="DIR",
        help="an earlier export of the pack there is replaced; other files are left alone",
    )
    parser.add_argument("--c-header", type=Path, metavar="FILE", help="the same, as C arrays")
    for name, what in _FILTERS.items():
        parser.add_argument(
            f"--{name}", action="append", default=[], metavar="GLOB", help=f"{what}; repeatable"
        )
    parser.set_defaults(usage_error=parser.error)


def run(options: argparse.Namespace) -> int:
    return _export(options) if options.action else _random(options)


def _random(options: argparse.Namespace) -> int:
    if options.output is None:
        options.usage_error("the following arguments are required: -o/--output")
    seed = secrets.randbits(32) if options.seed is None else options.seed
    count = 1000 if options.count is None else options.count
    pack = importlib.import_module("hurray.vectors").random_pack(seed, count)
    pack.write(options.output)
    grades = Counter(case.grade for case in pack.cases)
    invalid = grades["reject"]
    print(
        f"{options.output}: {len(pack)} cases from seed {seed}, "
        f"{len(pack) - invalid} valid and {invalid} invalid"
    )
    return 0


def _export(options: argparse.Namespace) -> int:
    targets = [path for path in (options.output, options.c_header) if path is not None]
    if not targets:
        options.usage_error("give -o DIR, --c-header FILE, or both")
    if options.seed is not None or options.count is not None:
        options.usage_error("--seed and --count write a pack, which a second command exports")
    count = importlib.import_module("hurray.vectors").export(
        options.pack,
        options.output,
        c_header=options.c_header,
        **{f"{name}s": getattr(options, name) for name in _FILTERS},
    )
    print(printable(f"{', '.join(map(str, targets))}: {count} case{'s' * (count != 1)}"))
    return 0
