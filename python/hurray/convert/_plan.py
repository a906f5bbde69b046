"""The options' effect on each tensor, decided before any data is read."""

import difflib
from dataclasses import dataclass, replace
from typing import Any

import hurray

from . import _blocks
from ._chunks import aligned
from ._model import ConvertError, Item, Model, Plain, Special, naming

_FLOATS = ("float16", "bfloat16", "float32", "float64")


def select(model: Model, names: list[str]) -> Model:
    known = [item.name for item in model.items]
    for name in names:
        if name not in known:
            close = "".join(f"; is it {n!r}?" for n in difflib.get_close_matches(name, known, 1))
            raise ConvertError(f"no tensor is named {name!r}{close}")
    return replace(model, items=[item for item in model.items if item.name in names])


def expand(item: Item, dequantize: bool, densify: bool, drop_metadata: bool) -> Item:
    """`item` as plain values, if that was asked for and loses nothing else."""
    flags = {"dequantize": dequantize, "densify": densify, "drop-metadata": drop_metadata}
    given = {flag for flag, wanted in flags.items() if wanted}
    if isinstance(item, Plain) or not item.needs & given:
        return item
    if item.plain is None or item.needs - given:
        more = " ".join(f"--{flag}" for flag in sorted(item.needs - given))
        problem = f"it needs {more} as well" if item.plain else "its values cannot be worked out"
        raise ConvertError(f"tensor {item.name!r} is {item.what}: {problem}")
    return item.plain


@dataclass(frozen=True)
class Scheme:
    """Symmetric quantization: blocks run along the last axis, and channels along the first."""

    name: str
    storage: str
    block_size: int | None = None
    scale_type: str = "float32"
    whole_blocks: bool = False

    def apply(self, item: Item) -> tuple[Item, str | None]:
        """The tensor to write, and why a matrix of floats stays as it is, if one does."""
        source = item if isinstance(item, Plain) else None if item.needs else item.plain
        if source is None:
            assert isinstance(item, Special)
            return item, f"tensor {item.name!r} is not quantized here: it is {item.what}"
        if source.dtype not in _FLOATS or len(source.shape) < 2 or 0 in source.shape:
            return item, None
        row, size = source.shape[-1], self.block_size
        if size and (row < size or (self.whole_blocks and row % size)):
            return item, f"tensor {item.name!r} is not quantized: {row} is no multiple of {size}"
        block_type = None
        if size and row % size == 0:
            block_type = _blocks.type_of(self.name, self.storage, size, self.scale_type)
        what = f"quantized ({self.name}, {self.storage})"
        quantized = Special(
            item.name,
            item.shape,
            what,
            frozenset(),
            lambda: self.quantize(source),
            None,
            block_type,
        )
        return quantized, None

    def quantize(self, item: Plain) -> Any:
        data, start = aligned(item.nbytes), 0
        for chunk in item.chunks():
            data[start : start + len(chunk)] = chunk
            start += len(chunk)
        return self.of(hurray.Tensor(data, hurray.Dtype.from_name(item.dtype), list(item.shape)))

    def of(self, tensor: Any) -> Any:
        options: dict[str, Any] = {"dtype": hurray.Dtype.from_name(self.storage)}
        if self.name == "per_channel":
            options["axis"] = 0
        elif self.block_size:
            options |= {"axis": tensor.ndim - 1, "block_size": self.block_size}
        if self.name == "per_block":
            options["scale_type"] = hurray.Dtype.from_name(self.scale_type)
        name: Any = self.name
        return hurray.quantize(tensor, name, **options)


_SCHEMES = {
    "per_tensor": Scheme("per_tensor", "int8"),
    "per_channel": Scheme("per_channel", "int8"),
    "per_block": Scheme("per_block", "int8", 32),
    "nf4": Scheme("nf4", "uint4", 64),
    "mxfp": Scheme("mxfp", "float8_e4m3", 32, whole_blocks=True),
    "q8_0": Scheme("per_block", "int8", 32, "float16", whole_blocks=True),
    "q4_0": Scheme("per_block", "int4", 32, "float16", whole_blocks=True),
    "mxfp4": Scheme("mxfp", "float4_e2m1", 32, whole_blocks=True),
}


def scheme(name: str | None, storage: str | None, block_size: int | None) -> Scheme | None:
    if name is None:
        if storage is not None or block_size is not None:
            raise ConvertError("--storage and --block-size need --quantize")
        return None
    found = _SCHEMES.get(name.lower().replace("-", "_"))
    if found is None:
        raise ConvertError(f"no scheme is named {name!r}; there are {', '.join(_SCHEMES)}")
    if block_size is not None and (found.block_size is None or not 0 < block_size <= 2**24):
        raise ConvertError(f"--quantize {name} cannot have blocks of {block_size}")
    found = replace(found, storage=storage or found.storage)
    found = replace(found, block_size=block_size or found.block_size)
    with naming(f"--quantize {name}"):
        # The library knows which storage types and block sizes a scheme allows.
        found.of(hurray.zeros([1, found.block_size or 1], dtype=hurray.float32))
    return found
