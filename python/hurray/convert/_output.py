"""The files that are written. None appears until all are complete; then the last comes first."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from .._atomic import AtomicFile
from ._model import ConvertError
from ._source import SourceFile


def entry_of(path: Path) -> Path:
    """The one name of a folder's entry, which may itself be a symbolic link."""
    return path.parent.resolve() / path.name


class Output(contextlib.ExitStack):
    """Leaving it commits every file or, after an exception, discards them all.

    `weights` are the source's files, the index first. `parts` names those that must stay as they
    are: OUT may be IN, but one part of a model is not the model.
    """

    def __init__(self, weights: list[SourceFile], target: Path) -> None:
        super().__init__()
        self.paths: list[Path] = []
        first = weights[0]
        in_place = target.resolve() == first.path.resolve()
        if in_place and (len(weights) == 1 or first.format == "json"):
            weights = []
        self.parts = {name for f in weights for name in (entry_of(f.path), f.path.resolve())}

    def claim(self, path: Path, replace_link: bool = False) -> Path:
        """Checks that `path` may be written."""
        if (entry_of(path) if replace_link else path.resolve()) in self.parts:
            raise ConvertError(
                f"writing {path.name} would replace a part of the source; choose another name"
            )
        if path.exists() and not path.is_file():
            raise ConvertError(f"{path} exists and is not a regular file")
        self.paths.append(path)
        return path

    @contextlib.contextmanager
    def writing(self, path: Path, replace_link: bool) -> Iterator[BinaryIO]:
        """New contents for `path`, which are on the disk after the block and not yet in place."""
        pending = AtomicFile(self.claim(path, replace_link), replace_link=replace_link)
        yield self.enter_context(pending).file
        pending.sync()

    def make_folder(self, folder: Path) -> None:
        for each in reversed([folder, *folder.parents]):
            if not each.is_dir():
                self.enter_context(_new_folder(each))


@contextlib.contextmanager
def _new_folder(folder: Path) -> Iterator[None]:
    folder.mkdir()
    try:
        yield
    except BaseException:
        with contextlib.suppress(OSError):
            folder.rmdir()
        raise
