"""Faults that a writer is given in the data, in a late member, or in a name or a key."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import cycle, product

from ... import element_types as t, kv
from ...authoring import Pack
from ...container import File, Stream
from ...descriptor import DYNAMIC
from ...layouts import BlockPaged, Strided
from ...numeric import codec, composite, dense, quant
from ...numeric.array import Index, index_array
from ...request import writing
from ...schemes import Mxfp, Nf4, PerBlock, PerChannel
from ...sizing import describe
from ...tensor import Tensor
from ...variants import Valid
from .._containers.utf8 import ASCII, BAD_UTF8
from ..large.common import COUNT, filled
from ..large.tensors import pool, scaled
from .common import forbidden, poked, swapped, to_write

_NAN, _INF = float("nan"), float("inf")
# At these ranks, the two descriptors are equally long, so that a recipe can list them.
(_HEAD,), _VECTOR = composite.group(t.INT8, (1, 1)), filled(describe(t.INT8, (3,)))
_SHORT = Tensor.holding(_VECTOR.descriptor, _VECTOR.data[0][:2])


def add(g: Pack) -> None:
    for topic in (
        _scales,
        _slots,
        _exponents,
        _part_filled,
        _late_tensors,
        _late_names,
        _late_keys,
        _texts,
    ):
        topic(g.under("ranges/given"))


def _scale(g: Pack, name: str, twin: Valid, tensor: Tensor, at: int, value: float) -> None:
    scheme = tensor.descriptor.quantization
    assert isinstance(scheme, quant.Buffered)
    each = quant.scale_type(scheme)
    code = int(value) if isinstance(scheme, Mxfp) else codec.encode(each, value)
    stream = Stream((poked(tensor, scheme.scale_buffer, at, each, code),))
    variant = twin.becomes(f"scale {at} has the bits {code:#x}", writing(stream))
    forbidden(g, f"{name}/{code:x}", variant, f"{scheme.name.replace('_', '-')}.scale-values")


def _scales(g: Pack) -> None:
    """Each kind of bad scale in a short array. Where no reader must look, one in a long array."""
    affine = (0.0, -0.0, _INF, -_INF, _NAN)
    subjects: list[tuple[quant.Buffered, int, Sequence[float]]] = [
        (PerChannel(0), 6, affine),
        *((PerBlock(1, 2, scale_type=each), 6, affine) for each in (t.FLOAT16, t.BFLOAT16)),
        (PerBlock(1, 2, 1, 2), 6, affine),
        (Nf4(1, 8), 6, (-0.5, -(2.0**-149), _INF, _NAN)),
        (Mxfp(1, 16), 6, (0xFF,)),
        (PerBlock(1, 2, scale_type=t.FLOAT16), COUNT, (0.0,)),
        (Nf4(1, 8), COUNT, (-0.5,)),
    ]
    for scheme, count, values in subjects:
        name = f"scales/{scheme.name}-{quant.scale_type(scheme).name}-{count}"
        shape = (count, getattr(scheme, "block_size", 1))
        tensor = scaled(filled(describe(scheme.storage_types[0], shape)), scheme)
        twin = to_write(g, name, Stream((tensor,)))
        for at, value in zip(cycle((count - 1, 0, count // 2)), values):
            _scale(g, name, twin, tensor, at, value)


def _slots(g: Pack) -> None:
    """The bad scale is in the last slot, which is late in one way alone."""
    for name, size, pages, starts in (
        ("slot", 512, 1, [0, 1]),
        ("page", 2, 300, [0, 300]),
        ("sequence", 2, 300, list(range(301))),
    ):
        codes = pool(BlockPaged(size, pages, len(starts) - 1), list(range(pages)), starts)
        tensor = scaled(codes, PerBlock(0, size, 3, scale_type=t.FLOAT16))
        twin = to_write(g, f"late-{name}", Stream((tensor,)))
        _scale(g, f"late-{name}", twin, tensor, size * pages - 1, 0.0)


def _reserved(g: Pack, name: str, tensor: Tensor, places: Iterable[int]) -> None:
    twin = to_write(g, name, Stream((tensor,)))
    for at in places:
        request = writing(Stream((poked(tensor, 0, at, t.UINT8, 0xFF),)))
        variant = twin.becomes(f"byte {at} is 0xFF", request)
        forbidden(g, f"{name}/at-{at}", variant, "value.e8m0-reserved")


def _exponents(g: Pack) -> None:
    """A reader meets a reserved code as it reads the element. A writer must search for it."""
    subjects: dict[str, tuple[Index, Index]] = {
        "equal": ((3, 2), (2, 2)),
        "interleaved": ((3, 3), (2, 3)),
        "negative": ((3, 2), (-2, 2)),
        "broadcast": ((3, 2), (0, 3)),
        "near-and-far": ((2, 2, 2), (1, 1, 8)),
        "nine-axes": ((2, 1, 1, 1, 2, 1, 1, 2, 2), (1,) * 9),
        "long": ((COUNT,), (1,)),
        "long-aliasing": ((2, COUNT), (1, 1)),
        "long-broadcast": ((1100, 2), (1, 0)),
    }
    for name, (shape, strides) in subjects.items():
        layout = Strided(strides)
        start = -dense.span(layout, shape).start
        tensor = filled(describe(t.FLOAT8_E8M0, shape, layout, byte_offset=start))
        used = sorted({*(start + dense.offsets(layout, shape, index_array(shape))).tolist()})
        _reserved(g, f"exponents/{name}", tensor, used if len(used) < 10 else used[-1:])


def _part_filled(g: Pack) -> None:
    """The fault is in the last slot of a sequence or a page that is certain to hold a token."""
    for name, table, starts, slots in (
        ("apart", [0, 1, 2, 3], [0, 2, 4], (4, 12)),
        ("shared-full-first", [0, 1, 0], [0, 2, 3], (3,)),
        ("shared-full-last", [0, 0, 1], [0, 1, 3], (3,)),
    ):
        full = pool(BlockPaged(4, 4, 2), table, starts)
        d = replace(full.descriptor, shape=(4 * len(table) - 3, 1, 1))
        codes = replace(full, descriptor=replace(d, element_type=t.FLOAT8_E8M0))
        _reserved(g, f"part-filled/{name}/exponents", codes, slots)
        tensor = scaled(replace(full, descriptor=d), PerBlock(0, 4, 3))
        twin = to_write(g, f"part-filled/{name}/scales", Stream((tensor,)))
        for slot in slots:
            _scale(g, f"part-filled/{name}/scale-{slot}", twin, tensor, slot, 0.0)


def _container(kind: str, listed: Sequence[Tensor]) -> Stream | File:
    if kind == "stream":
        return Stream(tuple(listed))
    return File(tuple(replace(each, name=b"%03d" % i) for i, each in enumerate(listed)))


def _late_tensors(g: Pack) -> None:
    """The last tensor's buffer lacks a byte."""
    dynamic = replace(_VECTOR, descriptor=replace(_VECTOR.descriptor, shape=(DYNAMIC,)))
    places = {
        "nested": composite.group(t.INT8, (1,), _HEAD, composite.group(t.INT8, (1,), _VECTOR))
    }
    for count in (5, 257):
        places[f"top-{count}"] = [*[_HEAD] * count, _VECTOR]
        places[f"member-{count}"] = composite.group(t.INT8, (1, 1), *[_HEAD] * count, _VECTOR)
    for kind in ("stream", "file"):
        for place, listed in places.items():
            name = f"{kind}/{place}"
            twin = to_write(g, name, _container(kind, listed))
            faulty = {"short": [*listed[:-1], _SHORT]}
            if place == "member-5":
                faulty["short-after-dynamic"] = swapped(faulty["short"], 1, dynamic)
            for label, others in faulty.items():
                request = writing(_container(kind, others))
                variant = twin.becomes(f"the last tensor is {label.replace('-', ' ')}", request)
                forbidden(g, f"{name}/{label}", variant, "view.buffer-extent")


def _bad_names(earlier: Sequence[bytes], rules: str) -> dict[str, tuple[bytes, str]]:
    return {
        "empty": (b"", f"{rules}-empty"),
        "first-again": (earlier[0], f"{rules}-unique"),
        "late-again": (earlier[-1], f"{rules}-unique"),
        "too-long": (b"n" * (2**16 + 3), f"{rules.partition('.')[0]}.encoding"),
    }


def _late_names(g: Pack) -> None:
    """The first name is that of a tensor outside the composite."""
    for count in (6, 258):
        file = _container("file", [_HEAD, *composite.group(t.INT8, (1, 1), *[_HEAD] * count)])
        *others, last = file.tensors
        twin = to_write(g, f"names-{count}", file)
        for label, (name, clause) in _bad_names([x.name for x in others], "index.name").items():
            # No recipe makes a long name short among so many others.
            if count < 256 or len(name) <= len(last.name):
                request = writing(File((*others, replace(last, name=name))))
                variant = twin.becomes(f"the last name is {label.replace('-', ' ')}", request)
                forbidden(g, f"names-{count}/{label}", variant, clause)


def _keyed(*keys: bytes) -> File:
    return File((replace(_VECTOR, name=b"v"),), tuple(kv.Entry(key, kv.BOOL, 1) for key in keys))


def _late_keys(g: Pack) -> None:
    *keys, last = (b"%03d" % i for i in range(259))
    twin = to_write(g, "keys", _keyed(*keys, last))
    for label, (key, clause) in _bad_names(keys, "kv.key").items():
        if len(key) <= len(last):
            request = writing(_keyed(*keys, key))
            variant = twin.becomes(f"the last key is {label.replace('-', ' ')}", request)
            forbidden(g, f"keys/{label}", variant, clause)


def _texts(g: Pack) -> None:
    """Only of keys does the text say that they MUST be UTF-8."""
    twin = to_write(g, "text", _keyed(ASCII))
    for (fault, text), at in product(BAD_UTF8.items(), (0, 16, len(ASCII))):
        request = writing(_keyed(ASCII[:at] + text + ASCII[at:]))
        variant = twin.becomes(f"the key has {text.hex(' ')} (hex) at byte {at}", request)
        forbidden(g, f"text/{fault}-at-{at}", variant, "kv.key-utf8")
