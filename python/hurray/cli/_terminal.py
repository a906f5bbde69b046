"""What subcommands show on a terminal."""

import shutil
import sys
import time


def printable(text: str) -> str:
    """`text` with control characters escaped, so that a name in a file cannot drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class ProgressLine:
    """One line on standard error that is redrawn in place. Silent unless that is a terminal."""

    def __init__(self, wanted: bool = True) -> None:
        self._shown = wanted and sys.stderr.isatty()
        self._drawn_at: float | None = None

    def __enter__(self) -> "ProgressLine":
        return self

    def __exit__(self, *error: object) -> None:
        if self._drawn_at is not None:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def __call__(self, fraction: float, label: str) -> None:
        now = time.monotonic()
        if self._shown and (self._drawn_at is None or now - self._drawn_at > 0.1):
            self._drawn_at = now
            line = f"{fraction:4.0%} [{'#' * round(20 * fraction):<20}] {printable(label)}"
            width = shutil.get_terminal_size().columns - 1
            print(f"\r{line[:width]}\x1b[K", end="", file=sys.stderr, flush=True)
