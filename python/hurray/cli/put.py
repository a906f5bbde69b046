"""Send the tensors of a Hurray file to a server, each under its name."""

import argparse
from pathlib import Path

from ._options import seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("address", metavar="HOST:PORT", help="or unix:PATH")
    add("file", type=Path, metavar="FILE")
    add("names", nargs="*", metavar="NAME", help="only these tensors")
    add("--timeout", type=seconds, default=60, metavar="SECONDS", help="for a stalled server")


def run(options: argparse.Namespace) -> int:
    from .._reading import load
    from ..net import Client

    tensors = load(options.file, names=options.names or None, access="map")
    with Client(options.address, timeout=options.timeout) as client:
        for name, tensor in tensors.items():
            client.put(name, tensor)
    return 0
