"""The package under test, and what it and its environment offer."""

import importlib
import importlib.metadata
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import capsules, words

Request = dict[str, str]
Reply = dict[str, object]

MODULE = sys.argv[1]


class CannotAsk(Exception):
    """The package's API cannot express the request, or cannot show the answer."""


hurray: Any = importlib.import_module(MODULE)
if not hasattr(hurray, "Tensor"):
    raise ImportError(f"{hurray!r} is not a Hurray package: it has no Tensor")


def library(name: str) -> Any:
    """NumPy, SciPy or PyTorch."""
    try:
        return importlib.import_module(name)
    except (ImportError, OSError) as error:
        raise CannotAsk(f"{name} cannot be imported: {error}") from error


def offered(owner: Any, name: str) -> Any:
    """An attribute that python-bindings.md does not name, so that a package may lack it."""
    if not hasattr(owner, name):
        raise CannotAsk(f"the package has no {name}, which python-bindings.md does not demand")
    return getattr(owner, name)


def as_in_cookbook(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """A call whose signature is given only by the specification's cookbook."""
    try:
        return function(*arguments, **keywords)
    except TypeError as error:
        raise CannotAsk(f"{function.__name__} has another signature than the cookbook's") from error


def type_names(dtype: object) -> list[str]:
    """The names in `hurray.dtype` of the objects that equal `dtype`. There should be one."""
    present = (name for name in words.TYPE_TAGS if hasattr(hurray.dtype, name))
    return [name for name in present if getattr(hurray.dtype, name) == dtype]


def identity() -> Reply:
    """By its distribution where there is one, since several import as `hurray`."""
    path = getattr(hurray, "__file__", None) or ""
    for distribution in importlib.metadata.distributions():
        entry = path.removeprefix(f"{distribution.locate_file('')}/")
        if f"\n{entry}," in f"\n{distribution.read_text('RECORD')}":
            return {"name": distribution.metadata["Name"], "version": distribution.version}
    return {"name": MODULE, "version": getattr(hurray, "__version__", "unknown")}


def features() -> list[str]:
    """What python-bindings.md demands of every package, and the optional parts that this one has.

    The API has no addressing, so nothing claims `sizes` or `offsets`.
    """
    claimed = ["python", "writer", "stream", "file", "statistics", "quantization"]
    claimed += ["layout.block_paged", "layout.hilbert"]
    types = getattr(hurray, "dtype", None)
    claimed += [f"type.{name}" for name in words.TIER_2 if hasattr(types, name)]
    claimed += [feature for name, feature in words.OPTIONAL.items() if hasattr(hurray, name)]
    if capsules.c_abi():
        claimed.append("python.c_abi")
    # They are imported here, since PyTorch may take longer over that than a case is allowed.
    for name in ("numpy", "scipy", "torch"):
        with suppress(CannotAsk):
            library(name)
            claimed.append(f"python.{name}")
    return claimed + (["elements", "values"] if "python.numpy" in claimed else [])
