"""Write fresh random conformance cases.

The same seed gives the same bytes. Run them with: hurray-conformance run --vectors DIR
"""

import argparse
import importlib
import secrets
from collections import Counter
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=int, metavar="N", help="default: a new one, which is printed"
    )
    parser.add_argument("--count", type=int, default=1000, metavar="M", help="default: 1000")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="DIR",
        help="earlier random cases there are replaced; other files are left alone",
    )


def run(options: argparse.Namespace) -> int:
    seed = secrets.randbits(32) if options.seed is None else options.seed
    pack = importlib.import_module("hurray.vectors").random_pack(seed, options.count)
    pack.write(options.output)
    grades = Counter(case.grade for case in pack.cases)
    invalid = grades["reject"]
    print(
        f"{options.output}: {len(pack)} cases from seed {seed}, "
        f"{len(pack) - invalid} valid and {invalid} invalid"
    )
    return 0
