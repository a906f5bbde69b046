"""OUT: one file, an index with its shards, or a folder that gets the whole model."""

import os
from collections.abc import Callable
from pathlib import Path

from . import _folders, _formats, _shards
from ._model import Model, Progress, naming
from ._output import Output
from ._source import Source

_SINGLE, _INDEX = "safetensors", "safetensors-index"


class Destination:
    def __init__(
        self, target: str | os.PathLike[str], to: str | None, quantizing: bool, max_shard_size: int
    ) -> None:
        self._target, self._max_shard_size = Path(target), max_shard_size
        self._is_folder = os.fspath(target).endswith(("/", os.sep)) or self._target.is_dir()
        if self._is_folder and to is None:
            to = "hurray" if quantizing else _SINGLE
        self.kind = _formats.of_target(self._target, to)

    def write(
        self,
        model: Model,
        source: Source,
        given: Path,
        report: Callable[[float, str], object] | None,
    ) -> tuple[int, list[str]]:
        """Writes what was read from the path `given`. Gives the bytes written, and notes."""
        kind, path = self._file_for(model)
        home, weights = given if given.is_dir() else given.parent, list(source.files)
        companions, others = _folders.beside(given, [f.path for f in weights], self._target)
        at_home = path.parent.resolve() == home.resolve()
        copied = companions if self._is_folder and not at_home else []
        with Output(weights, path) as output, naming(str(path)):
            if self._is_folder:
                output.make_folder(self._target)
            for name in copied:
                _folders.copy(source.open(home / name), self._target / name, output)
            _formats.write(
                kind,
                model,
                path,
                output,
                Progress(model, report),
                max_shard_size=self._max_shard_size,
                replace_link=self._is_folder,
            )
            source.verify()
        notes = self._settle_rival(path) if kind in (_SINGLE, _INDEX) else []
        if companions and not self._is_folder and not (at_home and kind in (_SINGLE, _INDEX)):
            notes.append(f"not copied, since OUT is no folder: {_some(companions)}")
        if others:
            notes.append(f"other weights in the folder are not converted: {_some(others)}")
        return sum(each.stat().st_size for each in output.paths), notes

    def _file_for(self, model: Model) -> tuple[str, Path]:
        if not self._is_folder:
            return self.kind, self._target
        kind = self.kind
        if kind == _SINGLE:
            too_large = len(_shards.split(model.items, self._max_shard_size)) > 1
            kind = _INDEX if too_large or self._in_folder(_INDEX).exists() else kind
        return kind, self._in_folder(kind)

    def _in_folder(self, kind: str) -> Path:
        return self._target / f"model{_formats.TARGETS[kind].suffixes[0]}"

    def _settle_rival(self, path: Path) -> list[str]:
        """Programs that find both a single file and an index take one of them without a word."""
        rival = _folders.rival_of(path)
        if rival and self._is_folder and os.access(rival, os.W_OK):
            rival.unlink()  # It is the model that the folder held, which OUT replaces.
        elif rival:
            return [f"the folder is now ambiguous: it also holds {rival.name}"]
        return []


def _some(paths: list[Path], shown: int = 20) -> str:
    more = f", and {len(paths) - shown} more" if len(paths) > shown else ""
    return ", ".join(map(str, paths[:shown])) + more
