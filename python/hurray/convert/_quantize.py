"""--quantize: which scheme each tensor gets, and quantizing it some rows at a time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import hurray

from . import _blocks
from ._chunks import CHUNK_ELEMENTS, buffer_of, dequantized, floats, recut
from ._model import ConvertError, Item, Plain, Special, naming, values_of
from ._roles import role_of

_FLOATS = ("float8_e4m3", "float8_e5m2", "float16", "bfloat16", "float32", "float64")


@dataclass(frozen=True)
class Scheme:
    """Symmetric quantization: blocks run along the last axis, and channels along the first."""

    name: str
    storage: str
    block_size: int | None = None
    scale_type: str = "float32"
    whole_blocks: bool = False

    def misfit(self, row: int) -> str | None:
        size = self.block_size
        if size and (row < size or (self.whole_blocks and row % size)):
            return f"{row} is no multiple of {size}"
        return None

    def block_type(self, row: int) -> str | None:
        if not self.block_size or row % self.block_size:
            return None
        return _blocks.type_of(self.name, self.storage, self.block_size, self.scale_type)

    def pieces(self, item: Plain) -> Iterator[tuple[NDArray[np.float32], Any]]:
        """Runs of the values, each with its quantized form. No scale serves two of them."""
        unit, ones = self._unit(item.shape), [1] * (len(item.shape) - 2)
        size = math.prod(unit)
        count = min(max(CHUNK_ELEMENTS // size, 1), math.prod(item.shape) // size)
        # Codes that share a byte stay in one piece.
        count += -count % (8 // math.gcd(8, size * self._dtype.bit_width))
        quantize = partial(self._with_range, _range(item)) if self.name == "per_tensor" else self.of
        for data in recut(floats(item), 4 * size * count):
            shape = [-1, *unit] if self.name == "per_channel" else [*ones, -1, size]
            values = data.view(np.float32).reshape(shape)
            if not np.isfinite(values).all():
                raise ConvertError("it holds NaN or infinity; --keep leaves it as it is")
            yield values, quantize(values)

    def of(self, values: NDArray[np.float32]) -> Any:
        options: dict[str, Any] = {"dtype": self._dtype, "block_size": self.block_size}
        if self.name == "per_block":
            options["scale_type"] = hurray.Dtype.from_name(self.scale_type)
        return hurray.quantize(values, self.name, **options)

    @property
    def _dtype(self) -> Any:
        return hurray.Dtype.from_name(self.storage)

    def _unit(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The shape of the least part that can be quantized alone."""
        if self.name == "per_channel":
            return shape[1:]
        if self.block_size and shape[-1] % self.block_size:
            return shape[-1:]
        return (self.block_size or 1,)

    def _with_range(self, extremes: NDArray[np.float32], values: NDArray[np.float32]) -> Any:
        """The library picks a scale from the extremes, so a piece is given the whole tensor's."""
        found = self.of(np.concatenate([extremes, values.reshape(-1)]))
        codes = buffer_of(found, 0)[len(extremes) * self._dtype.bit_width // 8 :]
        return hurray.Tensor(codes, found.dtype, values.shape, quantization=found.quantization)


def _range(item: Plain) -> NDArray[np.float32]:
    """The lowest and the highest finite value, and zeros to make eight: a whole byte of codes."""
    extremes = np.zeros(8, np.float32)
    for chunk in floats(item):
        values = chunk.view(np.float32)
        finite = np.isfinite(values)
        extremes[0] = values.min(initial=extremes[0], where=finite)
        extremes[1] = values.max(initial=extremes[1], where=finite)
    return extremes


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


def _scheme(name: str, storage: str | None = None, block_size: int | None = None) -> Scheme:
    found = _SCHEMES.get(name.lower().replace("-", "_"))
    if found is None:
        raise ConvertError(f"no scheme is named {name!r}; there are {', '.join(_SCHEMES)}")
    if block_size is not None and (found.block_size is None or not 0 < block_size <= 2**24):
        raise ConvertError(f"--quantize {name} cannot have blocks of {block_size}")
    found = replace(found, storage=storage or found.storage)
    found = replace(found, block_size=block_size or found.block_size)
    with naming(f"--quantize {name}"):
        # The library knows which storage types and block sizes a scheme allows.
        found.of(np.zeros((1, found.block_size or 1), np.float32))
    return found


def _matches(name: str, glob: str) -> bool:
    return name == glob or fnmatchcase(name, glob)


class Quantizer:
    """Each of `rules` is SCHEME or GLOB=SCHEME.

    `notes` names the matrices that are left alone. `errors` has each tensor once it is written.
    """

    def __init__(
        self, rules: Iterable[str], keep: Iterable[str], storage: str | None, block_size: int | None
    ) -> None:
        self._usual: Scheme | None = None
        self._named: list[tuple[str, Scheme]] = []
        self._keep = list(keep)
        for rule in rules:
            glob, named, name = rule.rpartition("=")
            if named:
                self._named.append((glob, _scheme(name)))
            else:
                self._usual = _scheme(name, storage, block_size)
        if not self._usual and (storage is not None or block_size is not None):
            raise ConvertError("--storage and --block-size need --quantize SCHEME")
        if self._keep and not self:
            raise ConvertError("--keep needs --quantize")
        self.notes: list[str] = []
        self.errors: dict[str, float] = {}

    def __bool__(self) -> bool:
        return bool(self._usual or self._named)

    def apply(self, items: list[Item]) -> list[Item]:
        for glob in (*self._keep, *(glob for glob, _ in self._named)):
            if not any(_matches(item.name, glob) for item in items):
                raise ConvertError(f"no tensor's name matches {glob!r}")
        planned = []
        for item in items:
            with naming(f"tensor {item.name!r}"):
                planned.append(self._planned(item))
        return planned

    def _planned(self, item: Item) -> Item:
        named = [scheme for glob, scheme in self._named if _matches(item.name, glob)]
        scheme, source = named[-1] if named else self._usual, values_of(item)
        if scheme is None:
            return item
        if source is None:
            assert isinstance(item, Special)
            return self._left(item, f"it is {item.what}")
        if "float" not in source.dtype or len(source.shape) < 2 or 0 in source.shape:
            return self._left(item, "it is no matrix of floats") if named else item
        if any(_matches(item.name, glob) for glob in self._keep):
            return self._left(item, "--keep names it")
        if source.dtype not in _FLOATS:
            return self._left(item, f"it is {source.dtype}")
        if misfit := scheme.misfit(source.shape[-1]):
            return self._left(item, misfit)
        if not named and (role := role_of(source)):
            return self._left(item, f"it looks like {role}")
        pieces, kind = partial(self._pieces, scheme, source), scheme.block_type(source.shape[-1])
        return Special(
            item.name,
            item.shape,
            f"quantized ({scheme.name}, {scheme.storage})",
            pieces=pieces,
            blocks=_blocks.from_pieces(kind, pieces) if kind else None,
        )

    def _left(self, item: Item, reason: str) -> Item:
        self.notes.append(f"tensor {item.name!r} is not quantized: {reason}")
        return item

    def _pieces(self, scheme: Scheme, item: Plain) -> Iterator[Any]:
        error = signal = 0.0
        for values, piece in scheme.pieces(item):
            difference = dequantized(piece).view(np.float32) - values.reshape(-1)
            error += float(np.square(difference, dtype=np.float64).sum())
            signal += float(np.square(values, dtype=np.float64).sum())
            yield piece
        self.errors[item.name] = math.sqrt(error / signal) if signal else 0.0
