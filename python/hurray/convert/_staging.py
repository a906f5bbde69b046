"""Output that appears whole or not at all."""

import contextlib
import errno
import os
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ._model import ConvertError


@contextlib.contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write in place of `target`, in a new directory beside it.

    On success every file in that directory moves out, `target` last: an index follows its shards.
    """
    target = Path(os.path.realpath(target))
    _require_replaceable(target)
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(target.parent))
    with tempfile.TemporaryDirectory(prefix=".hurray-convert-", dir=target.parent) as directory:
        path = Path(directory, target.name)
        path.touch()
        usual_mode = path.stat().st_mode
        yield path
        files = sorted(path.parent.iterdir(), key=lambda file: file == path)
        for file in files:
            final = target.with_name(file.name)
            _require_replaceable(final)
            with file.open("rb") as written:
                os.fsync(written.fileno())
            file.chmod(stat.S_IMODE(final.stat().st_mode if final.exists() else usual_mode))
        for file in files:
            file.replace(target.with_name(file.name))


def _require_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise ConvertError(f"{path} exists and is not a regular file")
