"""Writes the suite's vectors, or checks that a directory holds exactly them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from . import pack
from .cases import parts, regraded
from .ranges import report


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="write, deleting stale files"
    )
    mode.add_argument("--check", type=Path, metavar="DIR", help="exit 1 if DIR differs")
    options = parser.parse_args(arguments)
    try:
        cases = parts()
        listed = [case for part in cases.values() for case in part]
        files = pack.render(cases, regraded(case.id for case in listed), report.summary(listed))
        if options.output:
            pack.write(files, options.output)
        elif differences := pack.differences(files, options.check):
            print("\n".join(differences), file=sys.stderr)
            print(f"error: regenerate with {parser.prog} -o {options.check}", file=sys.stderr)
            return 1
    except (OSError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    for name, part in cases.items():
        print(f"{name}.json: {len(part)} cases")
    return 0


if __name__ == "__main__":
    sys.exit(main())
