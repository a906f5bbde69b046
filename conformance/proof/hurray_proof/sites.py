"""Every place where the library rejects for a clause, and how to switch it off."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tree_sitter import Node

from .changes import Edit, Insertion
from .mutations import short_path
from .syntax import ProofError, Source, ancestors, arguments, descendants, one_line

# The device layer is left out: its checks need a driver, and no vector reaches them.
DIRECTORIES = (
    *(f"reference/{part}" for part in ("include", "spec", "os", "fast", "faults", "net")),
    "capi/src",
)
LEFT_OUT = ("capi/src/ext_device.cpp",)

# The position of the condition; the clause follows it.
_MACROS = {"HURRAY_REQUIRE": 0, "HURRAY_REQUIRE_AT": 1}

# Functions that only make an error, each call of which is a check, and the clause that it cites.
_ERROR_MAKERS = {
    "cut_short": '"stream.truncated"_clause',
    "past_limit": '"limits.resource"_clause',
    "fail_overrun": "overrun_.clause",
    "fail_reserved": "clause",
}


def _before(path: str, statement: str, clause: str, instead: str) -> Edit:
    return Edit(path, statement, f"if (@OFF(({clause}).id)) {instead} {statement}")


# Errors that no `if` of their own guards, by the function that makes them.
_UNGUARDED = {
    "read_quantization": _before(
        "reference/spec/quant/quantization.cpp",
        "return Error(ErrorKind::InvalidQuantization,",
        'is_invalid(scheme) ? "quant.invalid-scheme"_clause : "quant.unknown-scheme"_clause',
        "return {};",
    ),
    "scheme_for": _before(
        "reference/spec/tensor/quantize.cpp",
        'return Error(ErrorKind::InvalidQuantization, "quant.unknown-scheme"',
        '"quant.unknown-scheme"_clause',
        "return PerTensorAffine{};",
    ),
    "find_overlaps": Edit(
        "reference/spec/file/tensor_region.cpp",
        "overlap != overlaps.end()",
        'overlap != overlaps.end() && !@OFF("file.overlap")',
    ),
    "Endpoint::unexpected": Edit(
        "reference/net/endpoint.cpp",
        "unexpected(header_.type, header_.stream)",
        '@OFF("transfer.descriptor-first") ? Status{} : unexpected(header_.type, header_.stream)',
    ),
    "Endpoint::cannot_write": _before(
        "reference/net/endpoint_rdma.cpp",
        "return {ErrorKind::Refused,",
        '"rdma.gpudirect-failure"_clause',
        "return cause;",
    ),
    "Inbound::torn": _before(
        "reference/net/inbound.cpp",
        "return {ErrorKind::StreamTruncated,",
        '"transfer.order"_clause',
        'return {ErrorKind::Io, "the connection ended"};',
    ),
}


@dataclass(frozen=True)
class Site:
    """One check. In `insertions`, `@OFF(clause)` is true while it is switched off."""

    source: Source
    function: str
    condition: str
    insertions: list[Insertion]

    @property
    def key(self) -> str:
        return f"{short_path(self.source.path)}\t{self.function}\t{self.condition}"

    @property
    def place(self) -> str:
        line = self.source.line(self.insertions[0].offset)
        return f"{self.source.path}:{line} ({self.condition})"

    def switch(self, number: int) -> list[Insertion]:
        call = f"::hurray_proof::is_off({number}, "
        return [replace(i, text=i.text.replace("@OFF(", call)) for i in self.insertions]


class Sources(dict[str, Source]):
    """Each file is parsed once."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def __missing__(self, path: str) -> Source:
        return self.setdefault(path, Source.load(self.root, path))


def all_sites(sources: Sources) -> list[Site]:
    root = sources.root
    files = sorted(file for name in DIRECTORIES for file in (root / name).rglob("*.[ch]pp"))
    found = []
    seen: Counter[str] = Counter()
    for path in (file.relative_to(root).as_posix() for file in files):
        for site in () if path.startswith(LEFT_OUT) else sites(sources[path], sources):
            seen[site.key] += 1
            suffix = f" #{seen[site.key]}" if seen[site.key] > 1 else ""
            found.append(replace(site, condition=site.condition + suffix))
    return found


def sites(source: Source, sources: Sources) -> Iterator[Site]:
    macros = 0
    for node in descendants(source.root):
        if (position := _MACROS.get(source.callee(node))) is not None:
            macros += 1
            condition, clause = arguments(node)[position : position + 2]
            yield _around(source, condition, "||", source.text(clause))
        elif cited := _cited_clause(source, node):
            yield _direct(source, node, cited, sources)
    written = len(re.findall(rb"HURRAY_REQUIRE(?:_AT)?\(", _without_directives(source.data)))
    if macros != written:
        raise ProofError(f"{source.path} has {written} checks, but only {macros} can be parsed")


def _without_directives(data: bytes) -> bytes:
    return re.sub(rb"(?m)^#(?:.*\\\n)*.*$|//.*$", b"", data)


def _around(source: Source, condition: Node, joint: str, clause: str) -> Site:
    after = f") {joint} @OFF(({one_line(clause)}).id)"
    insertions = [Insertion(condition.start_byte, 3, "("), Insertion(condition.end_byte, 0, after)]
    shown = one_line(source.text(condition))[:60].rstrip()
    return Site(source, source.function(condition), shown, insertions)


def _cited_clause(source: Source, node: Node) -> str | None:
    """The clause, if `node` is the argument list of an Error that cites one, or a call for one."""
    if node.type not in ("argument_list", "initializer_list") or node.named_child_count < 3:
        return _ERROR_MAKERS.get(source.callee(node))
    kind, *rest = map(source.text, node.named_children)
    if not re.fullmatch(r"ErrorKind::\w+|(\w+\.)?kind(\(\))?", kind):
        return None
    if source.function(node).split("::")[-1] in ("", "Error", *_ERROR_MAKERS):
        return None
    # One that takes another error's `clause()` only passes that error on.
    return next((text for text in rest if re.search(r"clause\b(?!\()", text, re.IGNORECASE)), None)


def _condition(statement: Node | None) -> Node | None:
    if statement is None or statement.type != "if_statement":
        return None
    guard = statement.child_by_field_name("condition")
    return guard.child_by_field_name("value") if guard else None


def _direct(source: Source, error: Node, clause: str, sources: Sources) -> Site:
    """The error is inside an `if` that finds the fault, or just after one that finds none."""
    function = source.function(error)
    if edit := _UNGUARDED.get(function):
        edited = sources[edit.path]
        return Site(edited, function, edit.old[:60], edit.applied(edited))
    for node in ancestors(error):
        if node.type in ("lambda_expression", "else_clause"):
            break
        if condition := _condition(node):
            return _around(source, condition, "&& !", clause)
    statement = source.statement(error.start_byte, error.end_byte)
    if statement and (condition := _condition(statement.prev_named_sibling)):
        return _around(source, condition, "||", clause)
    raise ProofError(
        f"{source.path}:{source.line(error.start_byte)} cites a clause with no way to switch it "
        f"off: use HURRAY_REQUIRE, or add {function} to {Path(__file__).name}"
    )
