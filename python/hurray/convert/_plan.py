"""The effect of --dequantize, --densify and --drop-metadata on each tensor, and the size limit."""

from collections.abc import Callable
from functools import partial

from ._chunks import floats
from ._model import ConvertError, Item, Plain, is_narrow_float

# Gives a tensor as a format will write it, or raises ConvertError.
Held = Callable[[Item], Item]

_ALWAYS_ALLOWED, _GROWTH = 2**30, 1024


def expand(item: Item, given: set[str], held: Held, only_as_needed: bool) -> Item:
    """`item` as plain values, if the options in `given` ask for that and it loses nothing else."""
    if isinstance(item, Plain):
        if "dequantize" in given and is_narrow_float(item) and not _holds(held, item):
            return Plain(item.name, "float32", item.shape, partial(floats, item))
        return item
    if only_as_needed and _holds(held, item):
        given = given - {"dequantize"}
    if not item.needs & given:
        return item
    if item.plain is None or item.needs - given:
        more = " ".join(f"--{flag}" for flag in sorted(item.needs - given))
        problem = f"it needs {more} as well" if item.plain else "its values cannot be worked out"
        raise ConvertError(f"tensor {item.name!r} is {item.what}: {problem}")
    return item.plain


def _holds(held: Held, item: Item) -> bool:
    try:
        held(item)
    except ConvertError:
        return False
    return True


def require_within_limit(values: list[Plain], source_size: int, limit: int | None) -> None:
    """Broadcasting and sparse layouts let a few bytes describe more than any disk holds."""
    if limit is None:
        limit = _ALWAYS_ALLOWED + _GROWTH * source_size
    if (size := sum(item.nbytes for item in values)) > limit:
        largest = max(values, key=lambda item: item.nbytes)
        raise ConvertError(
            f"the values would take {size} bytes, {largest.nbytes} of them for tensor "
            f"{largest.name!r}; the limit is {limit}, and --size-limit changes it"
        )
