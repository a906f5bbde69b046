"""Hurray tensors in Python: files, streams, and zero-copy exchange with NumPy, PyTorch and SciPy.

    hurray.save("model.hrry", {"weight": array})
    weight = hurray.load("model.hrry")["weight"].to_numpy()

The API is that of the specification's python-bindings.md and of its authors' package, pyhurray,
with `open`, `quantize`, `dequantize`, `to_layout` and `validate` added.

The element types of Tier 1 are here as well as in `hurray.dtype`: `bool`, `int8`, `int16`, `int32`,
`int64`, `uint8`, `uint16`, `uint32`, `uint64`, `float16`, `bfloat16`, `float32` and `float64`.
`MIN_BUFFER_ALIGNMENT` is the 64 bytes to which the format requires a buffer to be aligned, and
`PAGE_ALIGNMENT` the 4096 that it asks of one that is mapped or shared.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
    from ._api import __version__ as __version__
else:
    # The API is imported on first use, so that hurray.vectors and hurray.testee, which must stay
    # independent of the library, never load its extension module.
    _INDEPENDENT = ("vectors", "testee")

    def _load_api():
        from importlib import import_module

        api = vars(import_module("._api", __name__))
        public = {name: value for name, value in api.items() if not name.startswith("_")}
        # `from hurray import *` must not hide the built-in open.
        listed = sorted(public.keys() - {"open"})
        globals().update(public, __all__=listed, __version__=api["__version__"])

    def __getattr__(name):
        from importlib import import_module
        from importlib.util import find_spec

        if name in (*_INDEPENDENT, "dtype", "device"):
            return import_module(f".{name}", __name__)
        # `from hurray import cli` asks here before it looks for a submodule.
        special = name.startswith("_") and name not in ("__all__", "__version__")
        if name.isidentifier() and not special and find_spec(f".{name}", __name__) is None:
            _load_api()
            if name in globals():
                return globals()[name]
        raise AttributeError(f"module 'hurray' has no attribute {name!r}")

    def __dir__():
        _load_api()
        return sorted(name for name in globals() if name != "TYPE_CHECKING")
