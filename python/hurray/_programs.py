"""The native programs that ship inside the package, and the commands that start them."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def path(name: str) -> Path:
    """Where "hurray-inspect" or "hurray-conformance" is."""
    return Path(__file__).parent / "_native" / "bin" / name


def _become(name: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(path(name), [str(path(name)), *sys.argv[1:]])
    except OSError as error:
        print(f"{name}: cannot run {path(name)}: {error.strerror}", file=sys.stderr)
        sys.exit(2)


def inspect() -> NoReturn:
    _become("hurray-inspect")


def conformance() -> NoReturn:
    _become("hurray-conformance")
