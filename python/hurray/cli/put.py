"""Send the tensors of a Hurray file to a server, each under its name."""

import argparse
from pathlib import Path

from ._options import seconds
from ._rdma import add_rdma, note_frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("address", metavar="HOST:PORT", help="or unix:PATH")
    add("file", type=Path, metavar="FILE")
    add("names", nargs="*", metavar="NAME", help="only these tensors")
    add("--timeout", type=seconds, default=60, metavar="SECONDS", help="for a stalled server")
    add_rdma(parser)


def run(options: argparse.Namespace) -> int:
    from .._reading import open as open_file
    from ..net import Client

    with open_file(options.file) as file:
        names = dict.fromkeys(options.names or file.keys())
        for name in names:
            file.descriptor(name)  # A wrong name is found before anything is sent.
        with Client(options.address, timeout=options.timeout, rdma=options.rdma) as client:
            for name in names:
                client.put(name, file[name])
            note_frames("put", client.rdma_report().fallback)
    return 0
