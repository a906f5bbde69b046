"""Serve the tensors of Hurray files, by name, until SIGTERM or Ctrl-C.

It prints its address. The protocol has no authentication and no encryption.
"""

import argparse
import signal
import sys
import time
from pathlib import Path

from ._options import seconds, size
from ._rdma import add_rdma, note_frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="no two may have the same name in them")
    add("--port", type=int, default=0, metavar="N", help="default: any free one")
    add("--host", default="127.0.0.1", help="where to listen; default: 127.0.0.1")
    add("--unix", metavar="PATH", help="listen on a Unix socket instead")
    add("--allow-put", action="store_true", help="keep clients' tensors, in memory")
    add("--device", action="append", help="cuda, opencl or cpu, to offer; default: those present")
    add("--timeout", type=seconds, default=60, metavar="SECONDS", help="for a stalled client")
    add("--memory-limit", type=size, metavar="SIZE", help="for all transfers under way")
    add("--transcode-limit", type=size, metavar="SIZE", help="for one transcoding; 0 for none")
    add("--work-limit", type=size, metavar="N", help="elements visited beyond those stored")
    add("--put-limit", type=size, metavar="SIZE", help="for all the puts that are kept")
    add_rdma(parser)


def run(options: argparse.Namespace) -> int:
    from ..net import Server, rdma_problem

    if not options.files and not options.allow_put:
        raise ValueError("there is nothing to serve: name a FILE, or pass --allow-put")
    server = Server(
        address=f"unix:{options.unix}" if options.unix else f"{options.host}:{options.port}",
        files=options.files,
        allow_put=options.allow_put,
        timeout=options.timeout,
        memory_limit=options.memory_limit,
        transcode_limit=options.transcode_limit,
        work_limit=options.work_limit,
        put_limit=options.put_limit,
        devices=options.device,
        rdma=options.rdma,
    )
    with server:
        if not server.address.startswith(("127.", "[::1]", "unix:")):
            print("hurray serve: warning: whoever can reach it can use it", file=sys.stderr)
        if options.rdma:
            note_frames("serve", rdma_problem(options.rdma))
        _wait_for_signal(server.address)
    return 0


def _wait_for_signal(address: str) -> None:
    stopped = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopped.append(True))
    print(address, flush=True)
    # A signal that lands on one of the server's threads does not wake this one.
    while not stopped:
        time.sleep(0.1)
