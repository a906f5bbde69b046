"""The values that subcommands' options take."""

import argparse
import math
import re


def size(text: str) -> int:
    """A number of bytes, such as 4096, 500MB or 2GiB."""
    found = re.fullmatch(r"\+?(\d[\d_]*) ?(?:([KMGT])(I?))?B?", text.strip().upper())
    if found:
        power = "KMGT".index(found[2]) + 1 if found[2] else 0
        count = int(int(found[1]) * (1024 if found[3] else 1000) ** power)
        if count < 2**64:
            return count
    raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 4096, 500MB or 2GiB")


def positive_size(text: str) -> int:
    if count := size(text):
        return count
    raise argparse.ArgumentTypeError("the size cannot be 0")


def count(text: str) -> int:
    if not text.strip().isdecimal() or not 0 < int(text) < 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)


def seconds(text: str) -> float:
    value = float(text)
    if math.isnan(value) or value <= 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time above 0")
    return value
