"""The `hurray` command.

Each public module here is the subcommand of its name. Its docstring is the help, and it defines
`add_arguments(parser)` and `run(options) -> int`. It imports what it needs inside `run`, so that
one subcommand's missing library does not stop the others.
"""

import argparse
import importlib
import io
import pkgutil
import signal
import sys
import threading
from collections.abc import Sequence
from importlib import metadata

from .._errors import Error
from ._terminal import printable


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 on success and 1 on failure; exits with 2 on a wrong command line."""
    options = _parser().parse_args(arguments)
    if arguments is None and threading.current_thread() is threading.main_thread():
        _set_up_process()
    try:
        return int(options.run(options))
    except (Error, OSError, ValueError, ImportError, MemoryError) as error:
        reason = printable(str(error) or type(error).__name__)
        print(f"hurray {options.command}: error: {reason}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _set_up_process() -> None:
    # Unwinding, unlike the default action, removes temporary files.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As nohup leaves it.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    # A name that the terminal cannot show must not fail a command that has done its work.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hurray", description="Tools for Hurray tensor files.")
    parser.add_argument("--version", action="version", version=f"hurray {_version()}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        if not found.name.startswith("_"):
            module = importlib.import_module(f".{found.name}", __name__)
            text = module.__doc__ or ""
            command = commands.add_parser(
                found.name, help=text.partition("\n")[0], description=text
            )
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _version() -> str:
    try:
        return metadata.version("hurray-cpp")
    except metadata.PackageNotFoundError:
        return "(not installed)"
