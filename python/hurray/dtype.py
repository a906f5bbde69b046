"""The element types, by name, as in `hurray.dtype.int4`. Those of Tier 1 are also in `hurray`."""

import typing as _typing

from . import _types

globals().update(_types.BY_NAME)

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _types.Dtype: ...
