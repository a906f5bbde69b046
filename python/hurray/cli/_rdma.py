"""What serve, get and put share for the RDMA data plane."""

import argparse
import sys


def add_rdma(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rdma",
        choices=["shm", "network"],
        help="write large tensors straight into the receiver's memory, if the other end says the "
        "same: shm within one machine, or network with UCX",
    )


def note_frames(command: str, reason: str | None) -> None:
    if reason is not None:
        print(f"hurray {command}: warning: frames in place of RDMA: {reason}", file=sys.stderr)
