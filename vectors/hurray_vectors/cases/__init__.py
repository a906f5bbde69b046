"""The suite's own cases. Each public module or package here is a part, made by its `cases()`."""

import importlib
import pkgutil
from dataclasses import replace

from ..case import Case
from ..recipes import condensed
from ..values import Hex, Stored, Value
from ._regraded import regraded

__all__ = ["parts", "regraded"]

# Reports follow the manifest, so the parts that others build on come first.
_FIRST = ("descriptor", "tensor", "stream", "file", "c_abi", "network", "ranges", "large")
_ORDER = {name: i for i, name in enumerate(_FIRST)}
# A case of these parts whose input takes so many bytes is kept in `large`, which has the recipes.
_BULKY = {"descriptor": 2**17, "file": 6 * 2**12, "ranges": 2**12, "large": 0, "permissive": 2**17}


def parts() -> dict[str, list[Case]]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    names.sort(key=lambda name: (_ORDER.get(name, len(_ORDER)), name))
    modules = {name: importlib.import_module(f".{name}", __name__) for name in names}
    found = {name.replace("_", "-"): list(module.cases()) for name, module in modules.items()}
    bulky = {
        case.id: case
        for name, least in _BULKY.items()
        for case in found[name]
        if _stored_size(case) >= least
    }
    found |= {name: [case for case in found[name] if case.id not in bulky] for name in _BULKY}
    found["large"] = [condensed(case, bulky.get(case.twin or "")) for case in bulky.values()]
    found["ranges"] = [_inlined(case) for case in found["ranges"]]
    return found


def _inlined(case: Case) -> Case:
    """A short buffer takes less room in hex than the name of its file does."""

    def short(name: str, value: Value) -> Value:
        if ".data[" in name and isinstance(value, Stored) and len(value.data) <= 32:
            return Hex.of(value.data)
        return value

    return replace(case, input={name: short(name, value) for name, value in case.input.items()})


def _stored_size(case: Case) -> int:
    values = case.input.values()
    stored = [len(value.content) for value in values if isinstance(value, Stored)]
    inline = [len(value.text) // 2 for value in values if isinstance(value, Hex)]
    return max((*stored, *inline), default=0)
