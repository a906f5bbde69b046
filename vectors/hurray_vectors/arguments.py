"""From what a user passes to the generator's own objects, or to an error that names the mistake.

Objects of the `hurray` package are known by their public attributes, and it is never imported.
"""

import dataclasses
import difflib
import math
import os
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import element_types as t, layouts, parsing, schemes
from .descriptor import DYNAMIC, Descriptor
from .numeric.array import DTYPE_NAMES
from .sections import Buffer, ExtensionType, Shard, Statistics

PathLike = str | os.PathLike[str]
_Part = TypeVar("_Part")

SCHEMES = {
    kind.name: kind
    for kind in (schemes.PerTensor, schemes.PerChannel, schemes.PerBlock, schemes.Nf4, schemes.Mxfp)
}
_TYPES = t.BY_NAME | {name: each for each, name in DTYPE_NAMES.items()}


class WrongKind(TypeError, ValueError):
    """An argument is not the kind of thing that it must be."""

    def __init__(self, argument: str, wanted: str, given: object) -> None:
        kind = f"the class {given.__name__}" if isinstance(given, type) else type(given).__name__
        super().__init__(f"{argument} must be {wanted}, not {kind}")


def unknown(what: str, name: str, known: Collection[str]) -> ValueError:
    return ValueError(f"no {what} is named {name}; {offer(name, known)}")


def offer(name: str, known: Collection[str]) -> str:
    """What may have been meant: all that is known, or the nearest if that is much."""
    if len(known) <= 30:
        return f"there are: {', '.join(known)}"
    return f"the nearest are: {', '.join(difflib.get_close_matches(name, known, n=3, cutoff=0))}"


def of_kind(argument: str, given: object, kind: type[_Part], wanted: str) -> _Part:
    if not isinstance(given, kind):
        raise WrongKind(argument, wanted, given)
    return given


def path(argument: str, given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise WrongKind(argument, "a path", given)
    return Path(given)


def integer(argument: str, given: object) -> int:
    if not isinstance(given, Integral | np.bool_):
        raise WrongKind(argument, "an integer", given)
    return int(given)


def items(argument: str, given: Any, wanted: str) -> list[Any]:
    """Of a list, a tuple, or an array of NumPy or PyTorch."""
    listed = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(listed, str | bytes) or not isinstance(listed, Iterable):
        raise WrongKind(argument, wanted, given)
    return list(listed)


def integers(argument: str, given: object) -> tuple[int, ...]:
    listed = items(argument, given, "a list of integers")
    return tuple(integer(f"each item of {argument}", item) for item in listed)


def names(argument: str, given: object) -> list[str]:
    """Of one string, or of a list of them."""
    listed = [given] if isinstance(given, str) else items(argument, given, "text or a list of it")
    return [of_kind(f"each item of {argument}", item, str, "text") for item in listed]


def shape_of(given: object) -> tuple[int, ...]:
    """None stands for a dynamic extent."""
    extents = items("shape", given, "a list of integers")
    shape = integers("shape", [DYNAMIC if extent is None else extent for extent in extents])
    if min(shape, default=0) < 0:
        raise ValueError(f"the shape {shape} has a negative extent; None is a dynamic one")
    return shape


def element_type(argument: str, given: Any) -> t.ElementType:
    """Takes a name, or a dtype of NumPy, PyTorch or `hurray`."""
    if isinstance(given, t.ElementType):
        return given
    if isinstance(given, type):
        given = np.dtype(given)
    name = getattr(given, "name", given)
    if type(given).__module__ == "torch":
        name = str(given).removeprefix("torch.")
    if not isinstance(name, str):
        raise WrongKind(argument, "an element type, its name or a dtype", given)
    if name not in _TYPES:
        raise unknown("element type", name, t.BY_NAME)
    return _TYPES[name]


def layout(given: Any, shape: tuple[int, ...]) -> layouts.Layout:
    """A name stands for parameters that fit `shape`."""
    if given is None:
        return layouts.RowMajor()
    if isinstance(given, layouts.Layout):
        return tidy(given)
    if isinstance(given, schemes.Scheme) or (isinstance(given, str) and given in SCHEMES):
        raise ValueError(f"{given} is no layout but a scheme: pass it as quantization=")
    if isinstance(given, str):
        return _named_layout(given, shape)
    if isinstance(given, type) or not hasattr(given, "is_dense"):
        raise WrongKind("layout", "a layout object or a layout's name", given)
    return tidy(_package_layout(given))


def _named_layout(name: str, shape: tuple[int, ...]) -> layouts.Layout:
    rank, bits = len(shape), max([1, *((n - 1).bit_length() for n in shape)])
    known = (
        layouts.RowMajor(),
        layouts.ColumnMajor(),
        layouts.Strided(tuple(math.prod(shape[k + 1 :]) for k in range(rank))),
        layouts.Tiled((2,) * rank),
        layouts.Morton((bits,) * rank),
        layouts.Hilbert(bits, rank),
        layouts.Coo(0),
        layouts.Csr(0),
        layouts.Csc(0),
        layouts.Csf(0, tuple(range(rank))),
        layouts.BlockPaged(2, -(-math.prod(shape[:1]) // 2), num_seqs=1),
    )
    by_name = {each.name: each for each in known}
    name = "column_major" if name == "col_major" else name  # As the `hurray` package has it.
    if name not in by_name:
        raise unknown("layout", name, by_name)
    return by_name[name]


def _package_layout(given: Any) -> layouts.Layout:
    match given.tag:
        case 0x01 | 0x02:
            return _named_layout(given.name, ())
        case 0x03:
            return layouts.Strided(given.strides)
        case 0x04:
            outer = _order(given.outer_layout, given.outer_strides)
            inner = given.inner_tiled or _order(given.inner_layout, given.inner_strides)
            return layouts.Tiled(given.tile_shape, outer, inner)
        case 0x05:
            return layouts.Morton(given.morton_bits)
        case 0x06:
            return layouts.Coo(given.nnz, given.is_sorted)
        case 0x07 | 0x08:
            return (layouts.Csr if given.tag == 0x07 else layouts.Csc)(given.nnz)
        case 0x09:
            return layouts.Csf(given.nnz, given.mode_order)
        case 0x0A:
            role = ("key", "value", "fused").index(given.kv_role)
            layer = layouts.NO_LAYER if given.layer_index is None else given.layer_index
            wide = given.block_table_index_type == "uint64"
            pool = given.page_size, given.num_pages, given.num_seqs
            return layouts.BlockPaged(*pool, role, layer, wide, given.paged_axis)
        case 0x0B:
            rule = 1 + ("partition", "overlay", "group").index(given.composition_rule)
            combine_op = (None, "replace", "add").index(given.combine_op)
            return layouts.Composite(rule, given.member_count, combine_op)
        case 0x40:
            return layouts.Hilbert(given.hilbert_order, given.hilbert_rank)
    raise ValueError(f"the layout {given.tag:#04x} is not a public one")


def _order(name: str, strides: tuple[int, ...]) -> Any:
    return layouts.Strided(strides) if name == "strided" else _named_layout(name, ())


def scheme(given: Any, shape: tuple[int, ...], **options: Any) -> schemes.Scheme:
    """A name stands for the defaults of `hurray.quantize`, changed by `options`."""
    chosen = {name: value for name, value in options.items() if value is not None}
    if isinstance(given, str):
        return tidy(_named_scheme(given, shape, chosen))
    if chosen:
        raise ValueError(f"{next(iter(chosen))} goes with a scheme's name, not with an object")
    if isinstance(given, schemes.Scheme):
        return tidy(given)
    if isinstance(given, type) or not hasattr(given, "encode"):
        raise WrongKind("quantization", "a scheme object or a scheme's name", given)
    return parsing.strictly(parsing.descriptors.scheme, bytes(given.encode()), "the scheme")


def _named_scheme(name: str, shape: tuple[int, ...], options: dict[str, Any]) -> schemes.Scheme:
    if name not in SCHEMES:
        raise unknown("scheme", name, SCHEMES)
    fields: dict[str, Any] = {"scale": 1.0}
    if name != "per_tensor":
        axis = integer("axis", options.pop("axis", 0 if name == "per_channel" else -1))
        if not -len(shape) <= axis < len(shape):
            raise ValueError(f"there is no axis {axis} in the shape {shape}")
        fields = {"axis": axis % len(shape)}
    if name in ("per_block", "nf4", "mxfp"):
        usual, extent = 64 if name == "nf4" else 32, shape[fields["axis"]]
        # The usual size, or the largest power of two that a shorter axis has room for.
        fitting = min(usual, 1 << extent.bit_length() >> 1) or usual
        fields["block_size"] = options.pop("block_size", fitting)
    if name == "per_block":
        fields["scale_type"] = options.pop("scale_type", t.FLOAT32)
    if name.startswith("per_") and not options.pop("symmetric", True) and name != "per_tensor":
        fields["zero_point_buffer"] = 2
    if options:
        raise ValueError(f"{name} takes no {next(iter(options))}")
    return SCHEMES[name](**fields)


_SECTIONS = {"shard": Shard, "statistics": Statistics, "extension_type": ExtensionType}


def tidy(part: _Part) -> _Part:
    """A descriptor, or a part of one, with each field of the kind that its class declares."""
    own: Any = part
    changes: dict[str, Any] = {}
    for field in dataclasses.fields(own):
        value, argument = getattr(own, field.name), f"{type(own).__name__}'s {field.name}"
        if value is not None or field.default is not None:
            changes[field.name] = _tidy_field(field, value, argument, changes.get("shape", ()))
    return dataclasses.replace(own, **changes)  # type: ignore[no-any-return]


def _tidy_field(
    field: dataclasses.Field[Any], value: Any, argument: str, shape: tuple[int, ...]
) -> Any:
    if field.name in ("layout", "outer", "inner"):
        return layout(value, shape)
    if field.name == "quantization":
        return scheme(value, shape)
    if field.name == "shape":
        return shape_of(value)
    if field.name == "buffers":
        buffers = items(argument, value, "a list of sections.Buffer")
        return tuple(tidy(of_kind("a buffer", b, Buffer, "a sections.Buffer")) for b in buffers)
    if kind := _SECTIONS.get(field.name):
        return tidy(of_kind(argument, value, kind, f"a sections.{kind.__name__}"))
    if field.type is t.ElementType:
        return element_type(argument, value)
    if field.type is bytes:
        return of_kind(argument, value, bytes, "bytes")
    if field.type is float:
        if not isinstance(value, Real):
            raise WrongKind(argument, "a number", value)
        return float(value)
    return integers(argument, value) if field.type == tuple[int, ...] else integer(argument, value)


def descriptor(given: Any) -> Descriptor:
    """Takes one of the `hurray` package too, by its bytes."""
    if isinstance(given, Descriptor):
        return tidy(given)
    return parsing.strictly(parsing.descriptors.descriptor, bytes(given.encode()), "the descriptor")
