"""A case with real numbers, lists and arrays in place of the manifest's text."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from .. import parsing, recipes
from ..descriptor import Descriptor, decoded_fields
from ..manifest import Json, Manifest
from ..numeric import quant
from ..tensor import Tensor
from ..values import UNGRADED, Hex, Numbers

_NAME = re.compile(r"[a-z_][a-z0-9_]*(\[\d{1,5}\])?(\.[a-z_][a-z0-9_]*(\[\d{1,5}\])?)*")
# By the last word of a value's name. A list of one item looks like a number in the manifest.
_LISTS = {"chunks", "members", "on_device", "sequence_lengths", "shape", "order"}
_LISTS |= {"devices", "memory_classes", "indices", "values"}
_FILES = {"bytes", "descriptor", "data", "fixture", "elements"}
_ARRAYS = {"values", "elements", "offsets"}
_MOST_AXES = 32  # Of an array in NumPy 1.


@dataclass(frozen=True, eq=False)
class Table:
    """An array. `rule` says how an expected one is compared, and may hold further arrays."""

    array: NDArray[Any]
    rule: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Label:
    """Short bytes, such as a name, which need no file."""

    data: bytes


Scalar = int | float | str | None
Item = Scalar | list[Any] | bytes | Label | Table
Items = dict[str, Item]


@dataclass(frozen=True)
class PlainCase:
    """`about` has every key of the case that holds no values. `sides` are by their file prefix."""

    id: str
    about: Json
    sides: dict[str, Items]

    @staticmethod
    def of(case: Json, source: Manifest) -> "PlainCase":
        try:
            short = recipes.used_by(case)
            return _plain(recipes.expanded(case, source.bytes_of) if short else case, source)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise ValueError(f"case {case['id']} cannot be exported: {error}") from error

    def stems(self) -> Iterator[tuple[str, str, str]]:
        """Each item's side and name, and its stem: the name of its file and of its C array."""
        for side, items in self.sides.items():
            alone = items.get("tensor_count") == 1
            for name in items:
                short = name.removeprefix("tensor[0].") if alone else name
                stem = re.sub(r"[\[\]]", "", short.replace("data[", "buffer[")).replace(".", "_")
                if side == "input":
                    yield side, name, "input" if name == "bytes" else stem
                else:
                    yield side, name, f"{side}_{stem}"


def _plain(case: Json, source: Manifest) -> PlainCase:
    given = _items(case["input"], source)
    shape = _describe(given, case["operation"])
    replies = {"expected": case.get("expect"), "reference": case.get("reference", {}).get("expect")}
    replies |= {f"alternative{i}": other for i, other in enumerate(case.get("alternatives", ()))}
    sides = {"input": _with_lists(given)}
    for side, reply in replies.items():
        if reply is not None:
            sides[side] = _with_lists(_items(reply, source, shape, is_reply=True))
    about = {k: v for k, v in case.items() if k not in ("input", "expect", "alternatives")}
    if "reference" in about:
        about["reference"] = {"status": case["reference"]["status"]}
    return PlainCase(case["id"], about, sides)


def _describe(given: Items, operation: str) -> tuple[int, ...] | None:
    """Adds the fields and parameters of each valid tensor, and a tensor list as one stream.

    Returns the shape of the first tensor.
    """
    encoded = {name: item for name, item in given.items() if isinstance(item, bytes)}
    listed = [item for name, item in encoded.items() if name.startswith("tensor[")]
    prefixes = {name: name.removesuffix("descriptor") for name in encoded if ".descriptor" in name}
    if operation.partition(".")[0] in ("sizes", "offsets", "pack"):
        prefixes["bytes"] = ""
    if listed:
        given["bytes"] = b"".join(listed)
    shapes = {}
    for name, prefix in prefixes.items():
        with suppress(ValueError):
            d = parsing.strictly(parsing.descriptors.descriptor, encoded[name], name)
            given.update({prefix + key: item for key, item in _fields(d).items()})
            shapes[name] = d.shape
            if prefix and isinstance(d.quantization, quant.Buffered):
                data = tuple(v for k, v in encoded.items() if k.startswith(f"{prefix}data["))
                given.update(_parameters(prefix, Tensor(d, data), d.quantization))
    return shapes.get("tensor[0].descriptor")


def _parameters(prefix: str, tensor: Tensor, scheme: quant.Buffered) -> Items:
    scales, points = quant.parameters(tensor, scheme)
    items: Items = {f"{prefix}scales": Table(np.array(scales, np.float32))}
    if quant.zero_point_buffer(scheme) is not None:
        items[f"{prefix}zero_points"] = Table(np.array(points, np.int32))
    return items


def _fields(d: Descriptor) -> Items:
    items: Items = {"element_type": d.element_type.name, "layout": d.layout.name}
    if d.quantization:
        items["scheme"] = d.quantization.name
    for name, value in decoded_fields(d.wire()).items():
        items[name] = _number(value.text if isinstance(value, Hex | Numbers) else str(value))
    return items


def _items(
    values: Json, source: Manifest, shape: tuple[int, ...] | None = None, *, is_reply: bool = False
) -> Items:
    items: Items = {}
    for name, value in values.items():
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a value")
        word = name.rpartition(".")[2].partition("[")[0]
        if is_reply and name in _ARRAYS:
            items[name] = _table(value, None if word == "offsets" else shape)
        elif isinstance(value, str) or "numbers" in value:
            items[name] = _text(value if isinstance(value, str) else value["numbers"], word)
        else:
            data = source.bytes_of(value)
            items[name] = data if word in _FILES else Label(data)
    return items


def _number(word: str) -> Scalar:
    if word == UNGRADED:
        return None
    return int(word) if word.removeprefix("-").isdigit() else float(word)


def _text(text: str, word: str) -> Item:
    try:
        numbers = [_number(each) for each in text.split()]
    except ValueError:
        return text
    return numbers[0] if len(numbers) == 1 and word not in _LISTS else numbers


def _with_lists(items: Items) -> Items:
    """The numbers `shape[0]`, `shape[1]`, ... become the list `shape`, with None in any gap."""
    gathered: Items = {}
    for name, item in items.items():
        if name.endswith("]") and isinstance(item, int | float | None):
            base, _, index = name[:-1].rpartition("[")
            listed: Any = gathered.setdefault(base, [])
            listed += [None] * (int(index) + 1 - len(listed))
            listed[int(index)] = item
        else:
            gathered[name] = item
    for name in [name for name, item in gathered.items() if name.endswith("rank") and item == 0]:
        if name.rpartition(".")[2] == "rank":
            gathered.setdefault(name.removesuffix("rank") + "shape", [])
    return gathered


def _table(value: Json | str, shape: tuple[int, ...] | None) -> Table:
    text = value if isinstance(value, str) else value["hex" if "hex" in value else "numbers"]
    words, rule = text.split(), dict[str, Any]()
    if UNGRADED in text:
        rule["graded"] = np.array([word != UNGRADED for word in words], np.uint8)
    if isinstance(value, str):
        array = _integers([0 if word == UNGRADED else int(word) for word in words])
    elif "hex" in value:
        array = _elements(words)
    else:
        array = _floats(text.replace(UNGRADED, "0").split() if rule else words, value["type"])
        rule |= {"compare_as": value["type"], "ulp": value.get("ulp", 0)}
        if "within" in value:
            rule["within"] = np.zeros(len(words)) + np.array(value["within"].split(), float)
    form = _form(len(words), shape)
    rule = {k: v.reshape(form) if isinstance(v, np.ndarray) else v for k, v in rule.items()}
    return Table(
        array.reshape(*form, *array.shape[1:]) if form else array.reshape(array.shape[1:]), rule
    )


def _form(count: int, shape: tuple[int, ...] | None) -> tuple[int, ...]:
    """The tensor's own shape, with a last axis of 2 for complex numbers; or else flat."""
    for form in () if shape is None else (shape, (*shape, 2)):
        room = math.prod(extent or 1 for extent in form) < 2**48
        if math.prod(form) == count and len(form) < _MOST_AXES and room:
            return form
    return (count,)


def _integers(numbers: list[int]) -> NDArray[Any]:
    return np.array(numbers, np.uint64 if max(numbers, default=0) >= 2**63 else np.int64)


def _floats(words: list[str], kind: str) -> NDArray[Any]:
    """A 16-bit type is widened to float32, which every language has."""
    with np.errstate(over="ignore"):
        rounded = np.array(words, float).astype(getattr(ml_dtypes, kind, kind))
    return np.asarray(rounded, np.float64 if kind == "float64" else np.float32)


def _elements(words: list[str]) -> NDArray[Any]:
    """Unsigned integers, or rows of bytes if none is that wide. Narrower ones are zero-filled."""
    width = max(map(len, words), default=2) // 2 or 1
    data = "".join(word.replace(UNGRADED, "").ljust(2 * width, "0") for word in words)
    if width in (1, 2, 4, 8):
        return np.frombuffer(bytes.fromhex(data), f"<u{width}")
    return np.frombuffer(bytes.fromhex(data), np.uint8).reshape(-1, width)
