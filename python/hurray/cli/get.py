"""Fetch a tensor from a server into a Hurray file.

FILE is replaced only once the whole tensor has come and is valid.
"""

import argparse
from pathlib import Path

from ._options import seconds, size
from ._rdma import add_rdma, note_frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("address", metavar="HOST:PORT", help="or unix:PATH")
    add("name", metavar="NAME", help="the tensor's key, and its name in FILE")
    add("-o", "--output", type=Path, required=True, metavar="FILE")
    add("--layout", action="append", default=[], help="a preference, such as csr; may be repeated")
    add("--parallel", action="store_true", help="let the server send it as shards")
    add("--timeout", type=seconds, default=60, metavar="SECONDS", help="for a stalled server")
    add("--memory-limit", type=size, metavar="SIZE", help="the most to receive")
    add_rdma(parser)


def run(options: argparse.Namespace) -> int:
    from .._writing import save
    from ..net import Client

    client = Client(
        options.address,
        timeout=options.timeout,
        memory_limit=options.memory_limit,
        rdma=options.rdma,
    )
    with client:
        tensor = client.get(options.name, layouts=options.layout, parallel=options.parallel)
        note_frames("get", client.rdma_report().fallback)
    save(options.output, {options.name: tensor})
    return 0
