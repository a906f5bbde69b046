"""Tensors that only permissive mode reads. Each is a valid one with one change."""

from dataclasses import dataclass, replace

from ... import element_types as t
from ...layouts import PrivateLayout
from ...schemes import PerChannel, PerTensor
from ...tensor import Tensor
from ...wire import Scalar, describe_edit, edit
from ..tensor.samples import changed, laid_out, quantized
from .given import Given, given

PLAIN = laid_out(t.INT8, (2, 3))
_SCALED = quantized(PLAIN, PerTensor(0.5, 1))
_CHANNELS = quantized(PLAIN, PerChannel(0, 1, 2))


@dataclass(frozen=True)
class Opaque:
    """`strict` is the clause that a strict reader cites, `unread` the one that guards the data."""

    name: str
    change: str
    tensor: Given
    strict: str
    unread: str | None


def _edited(name: str, tensor: Tensor, field: str, value: Scalar, clauses: str) -> Opaque:
    (whole,) = given([tensor])
    other = replace(whole, descriptor=edit(whole.descriptor, field, value))
    strict, unread = clauses.split()
    return Opaque(name, describe_edit(field, value), other, strict, unread)


# A payload that does not validate is kept as raw bytes, and so is of no known scheme.
_RAW = "quant.unknown-scheme quant.opaque-data"

OPAQUE = (
    _edited("unknown-type", PLAIN, "type_tag", 0x47, "type.unknown-tag type.opaque-data"),
    _edited("unknown-layout", PLAIN, "layout_tag", 0x0C, "layout.unknown-tag layout.opaque-data"),
    Opaque(
        "private-layout",
        "the layout is private",
        given([changed(PLAIN, layout=PrivateLayout(0x0102030405060708, b"abc", 0xF3))])[0],
        "layout.private-unknown",
        "layout.opaque-data",
    ),
    _edited("unknown-scheme", _SCALED, "scheme_tag", 6, _RAW),
    _edited("private-scheme", _CHANNELS, "scheme_tag", 0xF0, _RAW),
    _edited("newer-scheme", _SCALED, "scheme_version", 2, _RAW),
    _edited("bad-axis", _CHANNELS, "axis", 2, _RAW),
    Opaque(
        "trailing",
        "3 bytes follow a version 1.0 descriptor's last section",
        given([changed(PLAIN, trailing=b"\x01\x02\x03")])[0],
        "header.length-exact",
        None,
    ),
)
