"""The suite's own cases. Each public module or package here is a part, made by its `cases()`."""

import importlib
import pkgutil

from ..case import Case
from ._regraded import regraded

__all__ = ["parts", "regraded"]

# Reports follow the manifest, so the parts that others build on come first.
_FIRST = ("descriptor", "tensor", "stream", "file", "c_abi", "network", "ranges", "large")
_ORDER = {name: i for i, name in enumerate(_FIRST)}


def parts() -> dict[str, list[Case]]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    names.sort(key=lambda name: (_ORDER.get(name, len(_ORDER)), name))
    modules = {name: importlib.import_module(f".{name}", __name__) for name in names}
    return {name.replace("_", "-"): list(module.cases()) for name, module in modules.items()}
