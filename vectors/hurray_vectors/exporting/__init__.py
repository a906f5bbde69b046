"""Writes cases as plain files and as a C header, for tests that have none of our code."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fnmatch import translate
from itertools import accumulate
from pathlib import Path

from .. import arguments, pack, recipes
from ..arguments import PathLike
from ..manifest import Json, Manifest, built_in
from . import folders, headers
from .plain import PlainCase

_INDEX, _FORMAT = "index.json", 1

Globs = str | Sequence[str]

# What each filter is matched against. The groups that an id lies in count as its names.
_NAMES: dict[str, Callable[[Json], list[str]]] = {
    "case": lambda case: [*accumulate(case["id"].split("/"), "{}/{}".format)],
    "clause": lambda case: case["clauses"],
    "feature": lambda case: case.get("features", []),
    "operation": lambda case: [case["operation"]],
}


def export(
    source: PathLike | None = None,
    directory: PathLike | None = None,
    *,
    c_header: PathLike | None = None,
    cases: Globs = (),
    clauses: Globs = (),
    features: Globs = (),
    operations: Globs = (),
) -> int:
    """Exports the pack in the directory `source`, or else the built-in vectors.

    The last four are the runner's filters: a case must match a name or a glob of each that is
    given. A case that has a recipe is written out in full, and so only if one of `cases` starts
    with its first group, as `large/dense/*` does. Returns the number of cases.
    """
    if not isinstance(source, str | os.PathLike | None):
        wanted = "a written pack's directory (a Pack has its own export method)"
        raise arguments.WrongKind("source", wanted, source)
    whole = built_in() if source is None else Manifest.open(Path(source))
    given = zip(_NAMES, (cases, clauses, features, operations), strict=True)
    filters = {kind: arguments.names(f"{kind}s", globs or ()) for kind, globs in given}
    chosen = _chosen(whole, filters)
    write(replace(whole, cases=chosen), directory, c_header)
    return len(chosen)


def _chosen(source: Manifest, filters: dict[str, list[str]]) -> list[Json]:
    wanted = [_matching(source, kind, globs) for kind, globs in filters.items() if globs]
    matching = [case for case in source.cases if all(case["id"] in ids for ids in wanted)]
    if source.cases and not matching:
        raise ValueError("no case matches all of the filters")
    groups = {case["id"].partition("/")[0] for case in matching}
    named = [glob for glob in filters["case"] if glob.partition("/")[0] in groups]
    asked_for = _matching(source, "case", named)
    # The feature `large` marks the sparse files of gigabytes.
    possible = [case for case in matching if "large" not in case.get("features", ())]
    chosen = [case for case in possible if case["id"] in asked_for or not recipes.used_by(case)]
    if possible and not chosen:
        raise ValueError(
            f"only large cases match, such as {possible[0]['id']}: choose one by its id"
        )
    if matching and not chosen:
        raise ValueError("only sparse files of gigabytes match, and they are never exported")
    return chosen


def _matching(source: Manifest, kind: str, globs: Sequence[str]) -> set[str]:
    """The ids of the cases that some glob matches. Each glob must match one."""
    ids = defaultdict(list)
    for case in source.cases if globs else ():
        for name in _NAMES[kind](case):
            ids[name].append(case["id"])
    found: set[str] = set()
    for glob in globs:
        names = list(filter(re.compile(translate(glob.removesuffix("/"))).match, ids))
        if not names:
            raise ValueError(f"no {kind} of the pack matches {glob}; {arguments.offer(glob, ids)}")
        found.update(id for name in names for id in ids[name])
    return found


def write(source: Manifest, to_directory: PathLike | None, to_header: PathLike | None) -> None:
    """Replaces an earlier export of the pack. If another file is in the way, writes nothing."""
    if to_directory is None and to_header is None:
        raise ValueError("an export needs a directory, a C header, or both")
    directory = None if to_directory is None else arguments.path("directory", to_directory)
    header = None if to_header is None else arguments.path("c_header", to_header)
    cases = [PlainCase.of(case, source) for case in source.cases]
    if header is not None:
        headers.require_replaceable(header)
        text = headers.render(cases, header.stem)
    if directory is not None:
        files = folders.render(cases)
        if header is not None and _is_among(header, [_INDEX, *files], directory):
            raise ValueError(f"{header} is one of the export's own files or folders")
        index = {"export": _FORMAT, "parts": source.parts, "cases": [case.id for case in cases]}
        listing = json.dumps(index | {"files": list(files)}, indent=1) + "\n"
        pack.replace({_INDEX: listing.encode()} | files, directory, _earlier(source, directory))
    if header is not None:
        header.parent.mkdir(parents=True, exist_ok=True)
        header.write_text(text, "ascii")


def _is_among(header: Path, files: Sequence[str], directory: Path) -> bool:
    root, target = directory.resolve(), header.resolve()
    if not target.is_relative_to(root):
        return root.is_relative_to(target)
    own = target.relative_to(root).as_posix()
    return own == "." or any(f"{name}/".startswith(f"{own}/") for name in files)


def _earlier(source: Manifest, directory: Path) -> set[str]:
    """The files of the export in `directory`, if that is of the same pack."""
    try:
        index = json.loads((directory / _INDEX).read_bytes())
        if index["export"] == _FORMAT and set(index["parts"]) & set(source.parts):
            return pack.existing([_INDEX, *index["files"]], directory)
    except (OSError, ValueError, KeyError, TypeError):
        pass
    return set()
