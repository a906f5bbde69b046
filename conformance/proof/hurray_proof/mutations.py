"""Every place where a mutant can be made: the files, the operators and what is left out."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tree_sitter import Node

from .syntax import Source, ancestors, arguments, descendants, one_line

FILES = {
    "core": "bytes checked device element_type float_format number packing shape tag wire",
    "descriptor": "*",
    "layout": "*",
    "quant": "*",
    "tensor": "boxes composite composite_source layout_sources stored_data tensor validate view",
    "io": "*",
}

LEFT_OUT_FILES = (
    # Calls to the operating system, and their error paths.
    *("io/atomic_file", "io/posix", "io/shared_memory", "io/transfer"),
    # Fast paths, which their own tests hold to the plain ones.
    *("descriptor/fast_read", "descriptor/fast_write", "io/fast_index", "io/fast_stream"),
    "io/buffer_pool",
    # Names other formats for an error's message.
    "io/input",
    # No operation calls these: the builder, the inspector's and the runner's own readings, and
    # the sequential file reader, which is ungraded (ruling file-sequential).
    *("descriptor/builder", "io/annotate", "io/faults", "io/sequential_reader"),
)

_LEFT_OUT_FUNCTIONS = (
    # Fast paths, and the functions that only choose them.
    *("crc32c", "crc32c_by_instruction", "product"),
    *("FromMemory::next_if_common", "StreamReader::next", "StreamWriter::write"),
    # No operation calls the quantizers, though they share a table with the dequantizers.
    *(f"{q}::{f}" for q in ("Affine", "Nf4", "Mxfp") for f in ("choose", "quantize", "zero_code")),
    *("usable_codes", "finite_scale", "round_scale_up", "largest_value", "ValueRange::magnitude"),
)

# Functions, and the arguments of calls, that only word a message or find the offset that it gives.
_WORDING_FUNCTIONS = re.compile(
    r"(.*::)?(show_\w+|name|names_of|unassigned|in_quotes|in_tensor|about|labelled|located"
    r"|with_format|suggest_cut|cut_short|fields_offset|to_string)|FieldFinder::.*"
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

    def rank(self, seed: int) -> bytes:
        return hashlib.sha256(f"{seed}\t{self.key}".encode()).digest()


def short_path(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def mutated_files(root: Path) -> list[str]:
    paths = []
    for area, stems in FILES.items():
        for directory in (f"reference/spec/{area}", f"reference/include/hurray/{area}"):
            for file in sorted((root / directory).glob("*.[ch]pp")):
                listed = any(fnmatch(file.stem, stem) for stem in stems.split())
                if listed and f"{area}/{file.stem}" not in LEFT_OUT_FILES:
                    paths.append(f"{directory}/{file.name}")
    return paths


def mutations(source: Source) -> list[Mutation]:
    found = []
    seen: Counter[tuple[str, str]] = Counter()
    for node in descendants(source.root):
        for target, new, operator in _replacements(source, node):
            statement = source.statement(target.start_byte, target.end_byte)
            if statement is None or _is_left_out(source, target):
                continue
            function, change = source.function(target), _shown(source, statement, target, new)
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


def drawn(population: list[Mutation], seed: int, count: int) -> list[Mutation]:
    """A uniform sample. A change to the code keeps the draw in the parts that it leaves alone."""
    return sorted(population, key=lambda mutation: mutation.rank(seed))[:count]


def _replacements(source: Source, node: Node) -> Iterator[tuple[Node, str, str]]:
    kind = node.type
    operator = node.child_by_field_name("operator")
    if kind in ("binary_expression", "assignment_expression", "update_expression"):
        if operator and (new := _OPERATORS.get(source.text(operator).strip())):
            yield operator, new, "operator"
    elif kind == "unary_expression" and operator and operator.type in ("!", "~", "-"):
        yield operator, "", "operator"
    elif kind in ("true", "false", "identifier") and source.text(node) in _WORDS:
        yield node, _WORDS[source.text(node)], "constant" if kind != "identifier" else "operator"
    elif kind == "number_literal" or (kind == "identifier" and _is_constant(source, node)):
        for new in _neighbours(source.text(node)):
            yield node, new, "off by one"
    elif kind in ("expression_statement", "break_statement", "continue_statement"):
        if not source.declares(node) and source.text(node) != ";":
            yield node, ";", "dropped statement"
    elif kind == "if_statement" and node.child_by_field_name("alternative") is None:
        yield node, ";", "dropped statement"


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
    if not function or function in _LEFT_OUT_FUNCTIONS or _WORDING_FUNCTIONS.fullmatch(function):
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


def _shown(source: Source, statement: Node, target: Node, new: str) -> str:
    if new == ";":
        return f"drop {one_line(source.text(target))[: 3 * _CONTEXT].rstrip()}"
    before = one_line(source.data[statement.start_byte : target.start_byte].decode())[-_CONTEXT:]
    after = one_line(source.data[target.end_byte : statement.end_byte].decode())[:_CONTEXT]
    return one_line(f"{before} «{source.text(target)} to {new or 'nothing'}» {after}")
