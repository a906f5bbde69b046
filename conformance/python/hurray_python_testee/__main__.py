"""usage: python __main__.py MODULE"""

import faulthandler
import importlib
import os
import sys
import traceback
from pathlib import Path
from typing import BinaryIO, TextIO


def _refuse(reason: str, requests: TextIO, replies: BinaryIO) -> None:
    """Answers `hello` for a package that cannot be imported."""
    while requests.readline().strip():
        pass
    replies.write(f"reject {' '.join(reason.split())}\n".encode(errors="backslashreplace"))


def main() -> None:
    if len(sys.argv) != 2 or sys.version_info[:2] < (3, 10):
        sys.exit(f"{__doc__}, with Python 3.10 or later")
    # The protocol moves to descriptors of its own, so that the package may print and read freely.
    with open(os.dup(0), encoding="utf-8") as requests, open(os.dup(1), "wb") as replies:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        faulthandler.enable()

        # MODULE is found as `python -c` would find it, and never among the testee's own modules.
        here = Path(__file__).resolve().parent
        usual = [entry for entry in sys.path if Path(entry).resolve() != here]
        sys.path[:] = [str(here.parent), *usual]
        importlib.import_module(here.name)
        sys.path[:] = ["", *usual]
        try:
            protocol = importlib.import_module(f"{here.name}.protocol")
        except Exception as error:
            traceback.print_exc()
            _refuse(f"{type(error).__name__}: {error}", requests, replies)
        else:
            protocol.serve(requests, replies)


if __name__ == "__main__":
    main()
