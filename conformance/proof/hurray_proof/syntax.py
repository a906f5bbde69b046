"""A C++ file's syntax tree, and the few questions that the proof asks of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

_PARSER = Parser(Language(tree_sitter_cpp.language()))
_BLOCKS = ("compound_statement", "case_statement")

# What the grammar cannot read: a declaration as a macro's argument, and a macro as a specifier.
_ASSIGNED = re.compile(rb"(?<=HURRAY_ASSIGN\()\s*[\w:]+(?:[ &*]+[\w:]+|<[^;]*?>+(?= ))+(?=,)")
_SPECIFIER = re.compile(rb"(?m)^ *HURRAY_[A-Z_]+ (?=[\w\[])")


class ProofError(Exception):
    """The proof could not be carried out, which says nothing about the suite."""


def _filled(match: re.Match[bytes], filler: bytes) -> bytes:
    text = match[0]
    indent = len(text) - len(text.lstrip())
    return text[:indent] + filler * (len(text) - indent)


class Source:
    """One file. Offsets count bytes."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        readable = _ASSIGNED.sub(lambda match: _filled(match, b"x"), data)
        readable = _SPECIFIER.sub(lambda match: _filled(match, b" "), readable)
        readable = readable.replace(b" < ", b" <=")  # Or it may be taken for a template's.
        self.root = _PARSER.parse(readable).root_node

    @classmethod
    def load(cls, root: Path, path: str) -> Source:
        return cls(path, (root / path).read_bytes())

    def text(self, node: Node | None) -> str:
        return self.data[node.start_byte : node.end_byte].decode() if node else ""

    def line(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + 1

    def callee(self, node: Node) -> str:
        """The last name of what `node` calls, or nothing if it is no call."""
        if node.type != "call_expression":
            return ""
        function = re.sub(r"<[^()]*>$", "", self.text(node.child_by_field_name("function")))
        return re.split(r"\W", function)[-1]

    def function(self, node: Node) -> str:
        """The name of the function around `node`, after that of the class that defines it."""
        names = []
        for outer in ancestors(node):
            if outer.type == "function_definition":
                declarator = self.text(outer.child_by_field_name("declarator"))
                names.append(declarator.split("(")[0].strip("&* \n"))
            elif outer.type in ("class_specifier", "struct_specifier"):
                names.append(self.text(outer.child_by_field_name("name")))
        return "::".join(reversed(names))

    def statement(self, start: int, end: int) -> Node | None:
        """The statement, directly in a block, where the bytes from `start` to `end` begin."""
        inner = self.root.descendant_for_byte_range(start, start + 1)
        for node in [inner, *ancestors(inner)] if inner else []:
            block = node.parent
            if (
                block is not None
                and block.type in _BLOCKS
                and end <= block_end(block)
                and (node.type == "declaration" or node.type.endswith(("_statement", "_loop")))
                and node.type != "case_statement"
            ):
                return node
        return None

    def deducing_lambda(self, node: Node) -> Node | None:
        """The nearest lambda around `node`, if it declares no return type."""
        outer = next((n for n in ancestors(node) if n.type == "lambda_expression"), None)
        head = self.text(outer.child_by_field_name("declarator")) if outer else ""
        return None if "->" in head else outer

    def declares(self, statement: Node) -> bool:
        return statement.type == "declaration" or self.text(statement).startswith(
            ("HURRAY_ASSIGN", "HURRAY_OPEN")
        )


def block_end(block: Node) -> int:
    """Where the last statement of a block or of a `case` may end."""
    return block.end_byte - (block.type == "compound_statement")


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        node = node.parent
        yield node


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in node.children:
        yield from descendants(child)


def arguments(call: Node) -> list[Node]:
    given = call.child_by_field_name("arguments")
    return [node for node in given.named_children if node.type != "comment"] if given else []


def one_line(text: str) -> str:
    return " ".join(text.split())
