"""What serve, get and put share for the RDMA data plane."""

import argparse
import sys


def add_rdma(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rdma",
        choices=["shm", "trusted-network"],
        help="write large tensors with UCX, if the other end says the same; trusted-network "
        "opens this process's memory to whoever can reach its interface",
    )


def note_frames(command: str, reason: str | None) -> None:
    if reason is not None:
        print(f"hurray {command}: warning: frames in place of RDMA: {reason}", file=sys.stderr)
