"""Every place where a mutant can be made: the files, the operators and what is left out."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from .packs import Json
from .syntax import Source, ancestors, arguments, descendants, one_line

# The sources and headers of hurray::spec.
_AREAS = ("core", "descriptor", "layout", "quant", "tensor", "stream", "file", "io")
_ROOTS = ("reference/spec", "reference/include/hurray")

# Patterns for `area/file function`. The linker finds the rest of what no operation can call.
_LEFT_OUT = (
    # They hold no rule of the text: errors, containers, stopping and a caller's budget.
    *(f"core/{stem}.* *" for stem in ("error", "result", "function_ref", "small_vector")),
    *("core/stop.* *", "core/polling.* *", "stream/buffer_pool.* *", "tensor/budget.* *"),
    # It names other formats for an error's message.
    "stream/format.* *",
    # They are linked, but no request makes a view, asks for digests, reads a stream from memory or
    # quantizes.
    *("tensor/compacted.* *", "file/digests.* *", "stream/reader.* FromMemory::*"),
    *(f"quant/* *::{name}" for name in ("choose", "quantize", "zero_code")),
    *(f"quant/* {name}" for name in ("usable_codes", "finite_scale", "round_scale_up")),
    *("quant/* largest_value", "quant/* ValueRange::magnitude"),
)

# Functions, and the arguments of calls, that only word a message or find the offset that it gives.
_WORDING_FUNCTIONS = re.compile(
    r"(.*::)?(show_\w+|name|names_of|unassigned|in_quotes|in_tensor|about|labelled|located"
    r"|with_format|suggest_cut|cut_short|fields_offset|tensor_label|blame|past_limit|fail_\w+"
    r"|to_string|(to_)?hex\w*|decimal|shortest|join|indexed|printable|moves_the_cursor)"
    r"|(FieldFinder|Label|Text)::.*"
)
_WORDING_CALLS = ("Error", "within", "cat", "indexed", "with_format", "cut_short", "repeated")

# Of each check's arguments, those that decide anything. No clause governs a HURRAY_EXPECT.
_DECIDING = {
    "HURRAY_REQUIRE": (0, 1),
    "HURRAY_REQUIRE_AT": (1, 2),
    "HURRAY_EXPECT": (),
    "check_limit": (1, 2),
}

_OPERATORS = {
    "<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&",
    "+": "-", "-": "+", "*": "+", "/": "*", "%": "/", "<<": ">>", ">>": "<<",
    "&": "|", "|": "&", "^": "|", "++": "--", "--": "++",
    "+=": "-=", "-=": "+=", "*=": "+=", "/=": "*=", "|=": "&=", "&=": "|=", "^=": "|=",
    "<<=": ">>=", ">>=": "<<=",
}  # fmt: skip
_WORDS = {"true": "false", "false": "true", "min": "max", "max": "min"}
_CONSTANT = re.compile(r"k[A-Z]\w*|U?INT\d+_MAX")
_CONTEXT = 28

_NARROWER = {
    "std::uint64_t": ("std::uint32_t", "std::uint16_t"),
    "std::size_t": ("std::uint32_t", "std::uint16_t"),
    "std::int64_t": ("std::int32_t", "std::int16_t"),
    "std::uint32_t": ("std::uint16_t", "std::uint8_t"),
    "std::int32_t": ("std::int16_t", "std::int8_t"),
    "std::uint16_t": ("std::uint8_t",),
    "double": ("float",),
}
_TYPED_CALL = re.compile(r"(?:\w+\.read|load_le|load_entry|static_cast)<([\w:]+)>")

# After how many turns a loop is cut short: to miss the late axes, or all but the first items.
_TURNS = (4, 256)


class _Replacement(NamedTuple):
    """`shown` describes it where the text of `new` would not."""

    target: Node
    new: str
    operator: str
    shown: str = ""


@dataclass(frozen=True)
class Mutation:
    """`new` in place of the bytes from `start` to `end`. `key` outlives moves of the code."""

    source: Source
    start: int
    end: int
    new: str
    operator: str
    function: str
    change: str

    @property
    def key(self) -> str:
        return f"{short_path(self.source.path)}\t{self.function}\t{self.change}"

    @property
    def number(self) -> int:
        """Its switch. The same in every draw, so that a file whose draw stays is not rebuilt."""
        return int.from_bytes(hashlib.sha256(self.key.encode()).digest()[:4], "big") // 2 or 1

    def described(self) -> Json:
        return {
            "file": self.source.path,
            "line": self.source.line(self.start),
            "function": self.function,
            "operator": self.operator,
            "change": self.change,
        }


def short_path(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def mutated_files(root: Path) -> list[str]:
    directories = [root / top / area for top in _ROOTS for area in _AREAS]
    files = sorted(file for directory in directories for file in directory.glob("*.[ch]pp"))
    return [file.relative_to(root).as_posix() for file in files]


def mutations(source: Source) -> list[Mutation]:
    found = []
    seen: Counter[tuple[str, str]] = Counter()
    for node in descendants(source.root):
        for target, new, operator, shown in (*_slips(source, node), *_narrowings(source, node)):
            statement = source.statement(target.start_byte, target.end_byte)
            if statement is None or _is_left_out(source, target):
                continue
            function = source.function(target)
            change = shown or _in_context(source, statement, target, new)
            seen[function, change] += 1
            if seen[function, change] > 1:
                change += f" #{seen[function, change]}"
            found.append(
                Mutation(
                    source, target.start_byte, target.end_byte, new, operator, function, change
                )
            )
    return found


def all_mutations(root: Path) -> list[Mutation]:
    return [m for path in mutated_files(root) for m in mutations(Source.load(root, path))]


def _slips(source: Source, node: Node) -> Iterator[_Replacement]:
    kind = node.type
    operator = node.child_by_field_name("operator")
    if kind in ("binary_expression", "assignment_expression", "update_expression"):
        if operator and (new := _OPERATORS.get(source.text(operator).strip())):
            yield _Replacement(operator, new, "operator")
    elif kind == "unary_expression" and operator and operator.type in ("!", "~", "-"):
        yield _Replacement(operator, "", "operator")
    elif kind in ("true", "false", "identifier") and source.text(node) in _WORDS:
        name = "operator" if kind == "identifier" else "constant"
        yield _Replacement(node, _WORDS[source.text(node)], name)
    elif kind == "number_literal" or (kind == "identifier" and _is_constant(source, node)):
        for new in _neighbours(source.text(node)):
            yield _Replacement(node, new, "off by one")
    elif kind in ("expression_statement", "break_statement", "continue_statement"):
        if not source.declares(node) and source.text(node) != ";":
            yield _Replacement(node, ";", "dropped statement", f"drop {_start(source, node)}")
    elif kind == "if_statement" and node.child_by_field_name("alternative") is None:
        yield _Replacement(node, ";", "dropped statement", f"drop {_start(source, node)}")


def _narrowings(source: Source, node: Node) -> Iterator[_Replacement]:
    if node.type == "declaration" and (declared := node.child_by_field_name("type")):
        for narrow in _NARROWER.get(source.text(declared), ()):
            yield _Replacement(declared, narrow, "narrower type")
    elif node.type == "call_expression":
        yield from _narrower_values(source, node)
    elif node.type in ("for_statement", "for_range_loop", "while_statement"):
        body = source.text(node.child_by_field_name("body"))
        head = source.text(node).removesuffix(body)
        for turns in _TURNS:
            new = f"{{ int turn_ = 0; {head} {{ if (turn_++ == {turns}) break; {body} }} }}"
            shown = f"stop after {turns} turns of {_start(source, node)}"
            yield _Replacement(node, new, "loop cut short", shown)


def _narrower_values(source: Source, call: Node) -> Iterator[_Replacement]:
    """A value that is read, cast or written loses its high bits, and keeps its type."""
    function = source.text(call.child_by_field_name("function"))
    if typed := _TYPED_CALL.fullmatch(function):
        for narrow in _NARROWER.get(typed[1], ()):
            new = f"static_cast<{typed[1]}>(static_cast<{narrow}>({source.text(call)}))"
            shown = f"hold {_start(source, call)} in a {narrow}"
            yield _Replacement(call, new, "narrower type", shown)
    elif function == "out.write":
        value = arguments(call)[0]
        new = f"::hurray_proof::halved({source.text(value)})"
        shown = f"write half the bits of {_start(source, value)}"
        yield _Replacement(value, new, "narrower type", shown)


def _is_constant(source: Source, node: Node) -> bool:
    declared = node.parent is not None and node.parent.child_by_field_name("declarator") == node
    return not declared and _CONSTANT.fullmatch(source.text(node)) is not None


def _neighbours(text: str) -> list[str]:
    integer = re.fullmatch(r"(-?0x[\dA-F]+|-?\d+)([UL]*)", text)
    if integer is None:
        return [f"({text} + 1)", f"({text} - 1)"]
    value, show = int(integer[1], 0), hex if "x" in text else str
    return [show(near) + integer[2] for near in (value + 1, value - 1) if value != 0 or near > 0]


def _is_left_out(source: Source, node: Node) -> bool:
    function = source.function(node)
    if not function or _WORDING_FUNCTIONS.fullmatch(function):
        return True
    if any(fnmatch(f"{short_path(source.path)} {function}", pattern) for pattern in _LEFT_OUT):
        return True
    if source.text(node).startswith("HURRAY_EXPECT"):
        return True
    for call in ancestors(node):
        callee = source.callee(call)
        holding = [
            position
            for position, argument in enumerate(arguments(call) if callee else [])
            if argument.start_byte <= node.start_byte < argument.end_byte
        ]
        if not holding:
            continue
        if callee in _DECIDING and holding[0] not in _DECIDING[callee]:
            return True
        if callee in _WORDING_CALLS or (callee == "at" and "rror" in source.text(call)):
            return True
    return False


def _start(source: Source, node: Node) -> str:
    return one_line(source.text(node))[: 3 * _CONTEXT].rstrip()


def _in_context(source: Source, statement: Node, target: Node, new: str) -> str:
    before = one_line(source.data[statement.start_byte : target.start_byte].decode())[-_CONTEXT:]
    after = one_line(source.data[target.end_byte : statement.end_byte].decode())[:_CONTEXT]
    return one_line(f"{before} «{source.text(target)} to {new or 'nothing'}» {after}")
