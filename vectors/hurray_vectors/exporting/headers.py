"""The cases as arrays in one header, for C11 and C++11."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..values import spelled
from .plain import Item, Label, PlainCase, Table

_FIRST_LINE = "/* Hurray golden vectors, exported. The next export replaces this file. */"
_PREAMBLE = """\
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef HURRAY_GOLDEN_ALIGNED
#ifdef __cplusplus
#define HURRAY_GOLDEN_ALIGNED alignas(64)
#else
#define HURRAY_GOLDEN_ALIGNED _Alignas(64)
#endif

/* `type` is the C type of the `size` entries at `data`. */
typedef struct {
  const char* name;
  const char* type;
  const void* data;
  size_t size;
} hurray_golden_item;

typedef struct {
  const char* id;
  const char* description;
  const char* operation;
  const char* grade;
  const char* clauses;
  const char* features;
  const hurray_golden_item* items;
  size_t item_count;
} hurray_golden_case;

/* The item of that name, or NULL. */
static inline const hurray_golden_item* hurray_golden_find(const hurray_golden_case* c,
                                                           const char* name) {
  for (size_t i = 0; i < c->item_count; ++i) {
    if (strcmp(c->items[i].name, name) == 0) return &c->items[i];
  }
  return NULL;
}
#endif
"""
_TYPES = {"float32": "float", "float64": "double"}
_PER_LINE = 16


@dataclass(frozen=True)
class _Constant:
    """One entry, or with `is_array` any number of them."""

    name: str
    type: str
    entries: Sequence[int | float]
    is_array: bool = True

    @property
    def suffixes(self) -> tuple[str, ...]:
        return (self.name, f"{self.name}_size") if self.is_array else (self.name,)


def require_replaceable(path: Path) -> None:
    """An empty file may be replaced too, as one that `mktemp` made."""
    if path.is_file() and not path.is_symlink():
        with path.open("rb") as file:
            if file.read(len(_FIRST_LINE)) in (_FIRST_LINE.encode(), b""):
                return
    if path.exists() or path.is_symlink():
        raise ValueError(f"{path} is in the way, and is no header that an export wrote")


def render(cases: Sequence[PlainCase], stem: str) -> str:
    table = f"{_identifier(stem)}_cases"
    guard, taken = f"HURRAY_GOLDEN_{table.upper()}", {table, f"{table}_size"}
    lines, rows = [f"{_FIRST_LINE}\n#ifndef {guard}\n#define {guard}\n", _PREAMBLE], []
    for case in cases:
        constants = [
            c for s, name, stem in case.stems() for c in _constants(stem, case.sides[s][name])
        ]
        prefix = _free_prefix(
            case.id, ["items", *(s for c in constants for s in c.suffixes)], taken
        )
        lines += [f"/* {case.id} */", *(_definition(prefix, each) for each in constants)]
        items = [_item(prefix, each) for each in constants] or ["{NULL, NULL, NULL, 0}"]
        lines.append(f"static const hurray_golden_item {prefix}_items[] = {_braced(items, 1)};\n")
        about = [case.about.get(key, "") for key in ("id", "description", "operation", "grade")]
        about += [" ".join(map(str, case.about.get(key, ()))) for key in ("clauses", "features")]
        rows.append(f"{{{', '.join(map(_string, about))}, {prefix}_items, {len(constants)}}}")
    rows = rows or ["{NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0}"]
    lines.append(f"static const hurray_golden_case {table}[] = {_braced(rows, 1)};")
    lines.append(f"static const size_t {table}_size = {len(cases)};\n\n#endif\n")
    return "\n".join(lines)


def _identifier(text: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
    return name if name[:1].isalpha() else f"v{name}"


def _free_prefix(id: str, suffixes: Sequence[str], taken: set[str]) -> str:
    """Ids that differ only in their punctuation are told apart by a number."""
    if len(set(suffixes)) < len(suffixes):
        raise ValueError(f"two values of {id} would have one name in C")
    prefix, copy = _identifier(id), 1
    while any(f"{prefix}_{suffix}" in taken for suffix in suffixes):
        copy += 1
        prefix = f"{_identifier(id)}_{copy}"
    taken.update(f"{prefix}_{suffix}" for suffix in suffixes)
    return prefix


def _constants(name: str, item: Item | np.ndarray[Any, Any]) -> Iterator[_Constant]:
    match item:
        case bytes(data) | Label(data):
            yield _Constant(name, "uint8_t", data)
        case str():
            yield _Constant(name, "char", item.encode(errors="replace"))
        case Table(array, rule):
            yield from _constants(name, array)
            for key, part in rule.items():
                yield from _constants(f"{name}_{key}", part)
        case np.ndarray():
            kind = _TYPES.get(item.dtype.name, f"{item.dtype.name}_t")
            yield _Constant(name, kind, item.ravel().tolist())
        case list() if None in item:
            for i, each in enumerate(item):
                yield from _constants(f"{name}{i}", each)
        case list():
            yield _Constant(name, _type_of(item), item)
        case int() | float():
            yield _Constant(name, _type_of([item]), [item], is_array=False)


def _type_of(numbers: Sequence[int | float]) -> str:
    if all(isinstance(number, int) for number in numbers):
        for kind, held in (("uint64_t", range(2**64)), ("int64_t", range(-(2**63), 2**63))):
            if all(number in held for number in numbers):
                return kind
    return "double"


def _definition(prefix: str, constant: _Constant) -> str:
    name, kind, entries = f"{prefix}_{constant.name}", constant.type, constant.entries
    if not constant.is_array:
        return f"static const {kind} {name} = {_literal(entries[0], kind)};"
    # C has no array of no entries.
    literals = _literals(entries, kind) or ["0"]
    body = _quoted(bytes(map(int, entries))) if kind == "char" else _braced(literals, _PER_LINE)
    aligned = "HURRAY_GOLDEN_ALIGNED " if kind == "uint8_t" else ""
    size = f"static const size_t {name}_size = {len(entries)};"
    return f"{aligned}static const {kind} {name}[] = {body};\n{size}"


def _item(prefix: str, constant: _Constant) -> str:
    address = f"{'' if constant.is_array else '&'}{prefix}_{constant.name}"
    return f'{{"{constant.name}", "{constant.type}", {address}, {len(constant.entries)}}}'


def _literals(entries: Sequence[int | float], kind: str) -> list[str]:
    """Each distinct entry is spelled once. Floats are told apart by their bits, for -0.0."""
    spell = partial(_literal, kind=kind)
    if kind in _TYPES.values():
        words: list[str] = spelled(np.array(entries, np.float64), spell).tolist()
        return words
    return list(map(cache(spell), entries))


def _literal(number: int | float, kind: str) -> str:
    if kind in _TYPES.values():
        if math.isnan(number) or math.isinf(number):
            return "NAN" if math.isnan(number) else "-INFINITY" if number < 0 else "INFINITY"
        return f"{float(number)!r}{'f' if kind == 'float' else ''}"
    if number == -(2**63):
        return "INT64_MIN"
    return f"{number}{'u' if number >= 2**63 else ''}"


def _braced(entries: Sequence[str], per_line: int) -> str:
    rows = (", ".join(entries[i : i + per_line]) for i in range(0, len(entries), per_line))
    return "{\n  " + ",\n  ".join(rows) + "}"


def _string(text: object) -> str:
    return _quoted(str(text).encode(errors="replace"))


def _quoted(data: bytes) -> str:
    """Octal escapes have a fixed length, and a `?` could begin a trigraph."""
    plain = (chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'
