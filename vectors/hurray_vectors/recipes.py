"""Long values in short forms: finding what repeats in a case, and writing it out again.

A large case is made and checked whole, like any other, and is condensed last. What is found is
whatever repeats after a page, or after PERIOD items of up to eight bytes, and runs of one item
or of one level of tiles.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import cycle, islice
from typing import Any

import numpy as np

from .case import Case, Values
from .values import Cycle, Hex, Numbers, Piece, Recipe, Stored, Value

# A prime, so data that is moved or repeated by any power of two no longer matches.
PERIOD = 251
LONGEST = 2**28

_LONG, _MANY, _INLINE = 2048, 256, 64
# The distances at which bytes may repeat, each with the fewest repeated bytes that make a run.
_STRIDES = ((4096, 4096), (8 * PERIOD, 8 * PERIOD), (8, 256), (12, 4096))
_Json = dict[str, Any]


def condensed(case: Case, twin: Case | None = None) -> Case:
    """An input that differs from its `twin`'s in a few bytes is made from the twin's pieces."""
    given = shortened(case.input, twin.input if twin else {})
    return replace(case, input=given, expect=case.expect and shortened(case.expect, {}))


def shortened(values: Values, model: Values) -> Values:
    """In short forms. A value that is nearly that of `model` is made from that one's pieces."""
    return {name: _short(value, model.get(name)) for name, value in _folded(values).items()}


@lru_cache(maxsize=16)
def pieces(data: bytes) -> tuple[Piece, ...]:
    """All but the shortest are slices of one file."""
    found, kept = [], bytearray()
    for block, fill in _runs(data, _STRIDES):
        found.append((len(kept), block, fill))
        kept += block if len(block) > _INLINE else b""
    file = Stored(bytes(kept), ".hrrs")
    return tuple(
        Piece(file.slice(at, len(block)) if len(block) > _INLINE else Hex.of(block), fill)
        for at, block, fill in found
    )


def _runs(data: bytes, strides: Sequence[tuple[int, int]]) -> Iterator[tuple[bytes, int | None]]:
    if not strides:
        yield from [(data, None)] if data else []
        return
    (stride, fewest), *others = strides
    octets, done = np.frombuffer(data, np.uint8), 0
    repeats = octets[stride:] == octets[:-stride]
    edges = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2)
    for start, stop in edges[edges[:, 1] - edges[:, 0] >= fewest].tolist():
        start, stop = max(start, done), stop + stride
        yield from _runs(data[done:start], others)
        block = data[start : start + stride]
        yield block[: (block + block).find(block, 1)], stop - start
        done = stop
    yield from _runs(data[done:], others)


def _patched(data: bytes, like: bytes) -> tuple[Piece, ...]:
    """Where `data` is `like` cut short or with a few bytes changed, it shares its pieces."""
    if len(data) > len(like):
        return pieces(data)
    changed = np.flatnonzero(
        np.frombuffer(data, np.uint8) != np.frombuffer(like, np.uint8, len(data))
    )
    if len(changed) > _INLINE:
        return pieces(data)
    found, done = list[Piece](), 0
    for run in filter(len, np.split(changed, np.flatnonzero(np.diff(changed) > 8) + 1)):
        start, stop = int(run[0]), int(run[-1]) + 1
        found += [*_within(pieces(like), done, start), Piece(Hex.of(data[start:stop]))]
        done = stop
    return (*found, *_within(pieces(like), done, len(data)))


def _within(whole: Sequence[Piece], start: int, stop: int) -> Iterator[Piece]:
    """The pieces that make the bytes from `start` to `stop` of `whole`."""
    for piece in whole:
        source = piece.source
        block = source.data if isinstance(source, Stored) else bytes.fromhex(source.text)
        size = piece.fill or len(block)
        first, last = max(start, 0), min(stop, size)
        start, stop = start - size, stop - size
        # Up to the end of the block in which they begin, the bytes are a part of the source.
        skipped = first % len(block)
        if first < last and (skipped or not piece.fill):
            part = block[skipped : skipped + last - first]
            stored = isinstance(source, Stored) and source.slice(skipped, len(part))
            yield Piece(stored if stored and len(part) > _INLINE else Hex.of(part))
            first += len(part)
        if first < last:
            yield Piece(source, last - first)


def _short(value: Value, like: Value | None) -> Value:
    if isinstance(value, Stored):
        if len(value.content) < _LONG:
            return value
        data = value.data
        if len(data) <= _INLINE:
            return Hex.of(data)
        return Recipe(_patched(data, like.data) if isinstance(like, Stored) else pieces(data))
    if isinstance(value, Recipe | Cycle) or len(text := _text(value)) < _LONG:
        return value
    items = text.split()
    alike = len(items) > 1 and len({*items}) == 1
    if isinstance(value, Hex) and len({*map(len, items)}) == 1 and not alike:
        return Recipe(pieces(bytes.fromhex(text)), len(items[0]) // 2 if len(items) > 1 else 0)
    again = text.find(" " + text[: len(text) // 2])
    period = text[:again].count(" ") + 1
    if again < 0 or items[period:] != items[:-period]:
        return value
    if isinstance(value, Numbers):
        value = replace(value, within=max(value.within.split(), key=float, default=""))
    return Cycle(_with_text(value, text[:again]), len(items))


def _text(value: str | Hex | Numbers) -> str:
    return value if isinstance(value, str) else value.text


def _with_text(value: str | Hex | Numbers, text: str) -> str | Hex | Numbers:
    return text if isinstance(value, str) else replace(value, text=text)


def _folded(values: Values) -> Values:
    """Many names that differ in their first index alone become one name with `[*]`."""
    families: dict[str, list[str]] = defaultdict(list)
    for name in values:
        families[re.sub(r"\[\d+\]", "[*]", name, count=1)].append(name)
    folded: dict[str, Value] = {}
    for pattern, names in families.items():
        listed = _listed(pattern, names, values) if len(names) >= _MANY else None
        folded |= {pattern: listed} if listed else {name: values[name] for name in names}
    return folded


def _listed(pattern: str, names: list[str], values: Values) -> Value | None:
    """None unless the indices count from 0, and the values are single items of one kind."""
    before, _, after = pattern.partition("*")
    items = []
    for i in range(len(names)):
        value = values.get(f"{before}{i}{after}")
        value = Hex.of(value.data) if isinstance(value, Stored) else value
        if not isinstance(value, str | Hex | Numbers) or len(_text(value).split()) != 1:
            return None
        items.append(value)
    if len({(type(item), getattr(item, "type", None)) for item in items}) > 1:
        return None
    return _with_text(items[0], " ".join(map(_text, items)))


def used_by(case: _Json) -> bool:
    """Whether a case, as a pack has it, has any of the short forms."""
    named = [item for key in ("input", "expect") for item in case.get(key, {}).items()]
    return any("[*]" in name or _is_short(value) for name, value in named)


def _is_short(value: _Json | str) -> bool:
    return isinstance(value, dict) and ("recipe" in value or "cycle" in value)


def expanded(case: _Json, bytes_of: Callable[[_Json], bytes]) -> _Json:
    """A case, as a pack has it, in the plain forms."""
    return case | {key: _plain(case[key], bytes_of) for key in ("input", "expect") if key in case}


def _plain(values: _Json, bytes_of: Callable[[_Json], bytes]) -> _Json:
    found: _Json = {}
    for name, value in values.items():
        long = _expanded(value, bytes_of) if _is_short(value) else value
        if "[*]" not in name:
            found[name] = long
            continue
        for i, item in enumerate(_items(long)):
            found[name.replace("*", str(i))] = _holding(long, item)
    return dict(sorted(found.items(), key=lambda item: _tensor_of(item[0])))


def _tensor_of(name: str) -> int:
    """Sorted by this, a tensor list's values are in the order of a stream again."""
    return int(match[1]) if (match := re.match(r"tensor\[(\d+)", name)) else -1


def _expanded(value: _Json, bytes_of: Callable[[_Json], bytes]) -> _Json | str:
    if value.get("count", 0) + sum(p.get("fill", 0) for p in value.get("recipe", ())) > LONGEST:
        raise ValueError(f"a recipe has over {LONGEST} bytes or items")
    if "cycle" in value:
        items = islice(cycle(_items(value["cycle"])), value["count"])
        return _holding(value["cycle"], " ".join(items))
    data = bytearray()
    for piece in value["recipe"]:
        block = bytes_of(piece)
        size = piece.get("fill", len(block))
        data += (block * -(-size // max(len(block), 1)))[:size]
    return {"hex": data.hex(" ", -value["split"]) if "split" in value else data.hex()}


def _items(value: _Json | str) -> list[str]:
    return (value if isinstance(value, str) else value[_key(value)]).split()


def _holding(value: _Json | str, text: str) -> _Json | str:
    return text if isinstance(value, str) else value | {_key(value): text}


def _key(value: _Json) -> str:
    return "hex" if "hex" in value else "numbers"
