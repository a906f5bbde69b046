"""The command line. Exits with 0, with 1 if it found a shortfall, or with 2 if it could not run."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from . import crates, mutants, switched_build
from .syntax import ProofError
from .workshop import ROOT, Settings


def main() -> int:
    parser = argparse.ArgumentParser(prog="hurray_proof", description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="holds bin/ and reports")
    parser.add_argument(
        "-D", action="append", default=[], metavar="NAME=VALUE", help="for the copy's CMake"
    )
    commands = parser.add_subparsers(dest="command", required=True)
    score = commands.add_parser("mutants", help="score the suite on mechanical changes")
    score.add_argument("--seed", type=int, required=True)
    score.add_argument("--count", type=int, default=0, help="how many to draw from our library")
    score.add_argument("--crate-count", type=int, default=0, help="and from the authors' crates")
    commands.add_parser("checks", help="switch off each check, and each clause, in turn")
    commands.add_parser("wrong", help="grade realistic wrong implementations")
    options = parser.parse_args()

    settings = Settings(options.build, [f"-D{flag}" for flag in options.D])
    try:
        if options.command == "mutants":
            problems = []
            for run, count in ((mutants.run, options.count), (crates.run, options.crate_count)):
                problems += run(settings, options.seed, count) if count else []
        elif options.command == "checks":
            problems = switched_build.run_checks(settings)
        else:
            problems = switched_build.run_wrong(settings)
    except (ProofError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
