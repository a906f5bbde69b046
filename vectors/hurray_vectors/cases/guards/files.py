"""`write_file.guards`: names, keys, strings, the count hint and the alignment."""

from collections.abc import Iterator
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...case import Values
from ...container import UNKNOWN_COUNT, File
from ...contents import kv_values
from ...kv import BYTES, STRING, Entry
from ...numeric import composite
from ...request import Request, writing
from ...values import Hex, Stored, Value
from ...variants import Valid
from .._containers.utf8 import ASCII, BAD_UTF8, PLACED
from .._further.given import given, listed
from .._further.opaque import PLAIN
from .fields import RULING

_TENSORS = (PLAIN, *composite.group(t.INT8, (), PLAIN, PLAIN), PLAIN)
_NAMES = (b"d", b"b", b"e", b"a", b"c")
_KEYS = (b"k", b"m", b"l")
_LONG = Stored(b"n" * 2**16, ".hrrs")

# The first and the last sequence of each length, and those on either side of the surrogates.
_GOOD_UTF8 = "\x01\x7f\x80\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff".encode()


def _file(names: tuple[bytes, ...] = _NAMES, entries: tuple[Entry, ...] | None = None) -> File:
    tensors = _TENSORS if len(names) > 1 else (PLAIN,)
    return File(tuple(replace(x, name=n) for x, n in zip(tensors, names, strict=True)), entries)


def _keyed(*keys: bytes) -> File:
    return _file((b"a",), tuple(Entry(key, STRING, b"text") for key in keys))


def _valued(*entries: tuple[int, bytes | tuple[bytes, ...]]) -> File:
    return _file((b"a",), tuple(Entry(k, *entry) for k, entry in zip(_KEYS, entries, strict=False)))


def _compact(values: Values) -> dict[str, Value]:
    """A very long name or key is a slice of one file."""
    return {
        name: _LONG.slice(0, len(value.text) // 2)
        if isinstance(value, Hex) and value.text.startswith("6e" * 256)
        else value
        for name, value in values.items()
    }


def _request(file: File, **options: int) -> Request:
    values: dict[str, Value] = {name: str(value) for name, value in options.items()}
    values |= {f"tensor[{i}].name": Hex.of(each.name) for i, each in enumerate(file.tensors)}
    values |= kv_values(file.kv or (), Stored(b""))
    return listed(given(file.tensors)).adding(**_compact(values))


def _put(items: tuple[bytes, ...], position: int, item: bytes) -> tuple[bytes, ...]:
    return (*items[:position], item, *items[position + 1 :])


def _accept(
    g: Pack, name: str, description: str, file: File, clauses: str, **options: int
) -> Valid:
    expect = _compact(writing(file).reply())
    return g.accept(name, description, _request(file, **options), clauses, expect=expect)


def groups() -> Iterator[Pack]:
    for name, add in (("names", _names), ("kv", _entries), ("utf8", _utf8), ("options", _options)):
        g = Pack(f"guards/write-file/{name}", "write_file.guards", RULING)
        add(g)
        yield g


def _names(g: Pack) -> None:
    clauses = "index.encoding file.count-hint"
    twin = _accept(g, "valid", "Five names, and no count in time.", _file(), clauses)
    for name, description, text in [
        ("one-byte", "A name has one byte.", b"z"),
        ("longest", "A name has 65535 bytes.", b"n" * 65535),
        ("utf8", "A name has the edges of UTF-8.", _GOOD_UTF8),
    ]:
        _accept(g, name, description, _file((text,)), "index.encoding")
    for position in (0, 1, 3, 4):
        for name, text, words, clause in [
            ("empty", b"", "is empty", "index.name-empty"),
            ("too-long", b"n" * 65536, "has 65536 bytes", "index.encoding"),
            ("not-utf8", b"a\xff", "is not UTF-8", "index.name-utf8"),
        ]:
            request = _request(_file(_put(_NAMES, position, text)))
            g.refused(
                f"{name}-{position}",
                None,
                twin.becomes(f"name {position} {words}", request),
                clause,
            )
    for first, second in ((0, 1), (0, 3), (0, 4), (1, 2), (2, 3), (3, 4)):
        request = _request(_file(_put(_NAMES, second, _NAMES[first])))
        change = f"tensors {first} and {second} have one name"
        g.refused(
            f"twice-{first}-{second}", None, twin.becomes(change, request), "index.name-unique"
        )
    for name, text in BAD_UTF8.items():
        change, request = f"the name is {text.hex(' ')} (hex)", _request(_file((text,)))
        g.refused(
            f"utf8-{name}",
            None,
            Valid(f"{g.name}/utf8").becomes(change, request),
            "index.name-utf8",
        )


def _entries(g: Pack) -> None:
    twin = _accept(g, "valid", "Three keys.", _keyed(*_KEYS), "kv.encoding")
    _accept(g, "key-longest", "A key has 65535 bytes.", _keyed(b"n" * 65535), "kv.encoding")
    for position in range(len(_KEYS)):
        for name, text, words, clause in [
            ("empty", b"", "is empty", "kv.key-empty"),
            ("too-long", b"n" * 65536, "has 65536 bytes", "kv.encoding"),
            ("not-utf8", b"a\xff", "is not UTF-8", "kv.key-utf8"),
            ("twice", _KEYS[position - 1], "repeats another", "kv.key-unique"),
        ]:
            request = _request(_keyed(*_put(_KEYS, position, text)))
            g.refused(
                f"key-{name}-{position}",
                None,
                twin.becomes(f"key {position} {words}", request),
                clause,
            )
    bad, texts = b"a\xff", (b"", _GOOD_UTF8, b"c")
    file = _valued((STRING, _GOOD_UTF8), (BYTES, bad), (STRING, texts))
    twin = _accept(
        g, "strings", "Strings are UTF-8, and bytes need not be.", file, "kv.value-types"
    )
    _accept(g, "byte-array", "Nor need an array's.", _valued((BYTES, (b"", bad))), "kv.value-types")
    files = {
        "first": _valued((STRING, bad), (BYTES, bad)),
        "last": _valued((BYTES, bad), (STRING, bad)),
        **{f"item-{j}": _valued((STRING, _put(texts, j, bad))) for j in range(len(texts))},
    }
    for name, other in files.items():
        change = f"a string is not UTF-8 ({name.replace('-', ' ')})"
        g.refused(
            f"string-not-utf8-{name}", None, twin.becomes(change, _request(other)), "kv.string-utf8"
        )


def _utf8(g: Pack) -> None:
    def file(what: str, text: bytes) -> File:
        return _keyed(text) if what == "key" else _file((text,))

    # The text says MUST of a key only, so no writer is failed for a name.
    for what, section, duty in (("name", "index", None), ("key", "kv", "writer.checks")):
        words = f"A {what} of {len(ASCII)} letters."
        twin = _accept(g, f"{what}/valid", words, file(what, ASCII), f"{section}.encoding")
        for name, text in PLACED.items():
            variant = twin.becomes(f"the {what} is not UTF-8", _request(file(what, text)))
            clause = f"{section}.{what}-utf8"
            g.refused(
                f"{what}/{name}",
                None,
                variant,
                clause,
                "writer-duties",
                valid_output=duty,
            )


def _options(g: Pack) -> None:
    file, count, clause = _file(), len(_NAMES), "file.count-hint"
    description = "The count is announced, and members count."
    twin = _accept(g, "hint-true", description, file, clause, tensor_count_hint=count)
    description = "The count is announced as unknown."
    _accept(g, "hint-unknown", description, file, clause, tensor_count_hint=UNKNOWN_COUNT)
    for hint in (0, 3, count - 1, count + 1):
        request = _request(file, tensor_count_hint=hint)
        g.refused(
            f"hint-{hint}", None, twin.becomes(f"tensor_count_hint = {hint}", request), clause
        )
    one, clauses = _file((b"a",)), "file.buffer-alignment"
    for alignment in (2**21, 8192, 4096):
        description = f"The buffers are aligned to {alignment}."
        name = f"alignment-{alignment}"
        subject = one if alignment > 8192 else file
        twin = _accept(g, name, description, subject, clauses, data_buffer_alignment=alignment)
    for alignment, rule in [
        (2048, "minimum"),
        (4097, "power-of-two"),
        (12288, "power-of-two"),
        (2**22, "maximum"),
    ]:
        request = _request(file, data_buffer_alignment=alignment)
        change = f"data_buffer_alignment = {alignment}"
        g.refused(
            f"alignment-{alignment}", None, twin.becomes(change, request), f"file.alignment-{rule}"
        )
