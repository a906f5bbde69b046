"""One case of the suite, with the keys that docs/vectors.md defines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from .container import File, Stream
from .descriptor import Descriptor
from .values import Value
from .wire import Wire

Grade = Literal["accept", "reject", "either"]
Status = Literal["accept", "reject"]
Values = Mapping[str, Value]
Encodable = Descriptor | Stream | File

_WORD = r"[a-z0-9]+(?:[-_.][a-z0-9]+)*"
ID_PATTERN = f"^{_WORD}(?:/{_WORD})*$"

# The features that an operation needs, whatever its input.
OPERATIONS: dict[str, frozenset[str]] = {
    "decode": frozenset(),
    "encode": frozenset({"writer"}),
    "sizes": frozenset({"sizes"}),
    "offsets": frozenset({"offsets"}),
    "elements": frozenset({"elements"}),
    "values": frozenset({"values"}),
    "read_stream": frozenset({"stream"}),
    "write_stream": frozenset({"stream", "writer"}),
    "read_file": frozenset({"file"}),
    "write_file": frozenset({"file", "writer"}),
    "c_abi": frozenset({"c_abi"}),
    "python": frozenset({"python"}),
    "serve": frozenset({"network.server"}),
    "client_get": frozenset({"network.client"}),
    "client_put": frozenset({"network.client", "network.client.put"}),
    "decode_message": frozenset({"network.messages"}),
    "encode_message": frozenset({"network.messages", "writer"}),
    "handoff": frozenset(),
    "write_file.shared": frozenset({"file", "writer", "handoff.shared_memory"}),
    "pack": frozenset({"pack"}),
    "relay.permissive": frozenset({"permissive", "stream", "writer"}),
}
# An operation named X.Y needs the feature Y, and whatever X needs.
OPERATIONS |= {
    f"{base}.{feature}": OPERATIONS[base] | {feature}
    for feature, bases in {
        "permissive": "decode elements values",
        "guards": "encode offsets elements values write_stream write_file",
        "limits": "read_stream read_file",
        "by_name": "read_file",
        "large": "read_file",
        "incremental": "read_stream",
        "unseekable": "write_file",
    }.items()
    for base in bases.split()
}


@dataclass(frozen=True, kw_only=True)
class Case:
    """`features` are those of the input; the operation's own are added when the case is written.

    An `either` case says in `reference` what the reference library does, and may hold it to more
    values than other testees in `reference_expect`. Without `cited`, the reference refuses the case
    and names no clause, since the fault is in its caller's arguments. A writer that claims the
    feature `valid_output` must refuse the request or write something valid. A case that
    `needs_seek` is not put to a reader that goes through a file in order. Any testee that breaks a
    clause of `grades` fails the case, though the case is `either` or cites a narrower clause.

    `subject` is what the input stands for, and `wire` the fields that a reader is given. Neither is
    written to a pack: range coverage is measured on them.

    The other fields are the manifest's keys, which docs/vectors.md defines: `id` and `description`;
    the request, in `operation` and `input`; the answers that pass, in `expect` and `alternatives`;
    `grade`, `interop_grade`, and the `clauses` and `rulings` behind them; an invalid case's `twin`
    and `edit`; and the `hint` that is shown with a failure.
    """

    id: str
    description: str
    operation: str
    input: Values
    grade: Grade
    clauses: tuple[str, ...]
    grades: tuple[str, ...] = ()
    features: frozenset[str] = frozenset()
    rulings: tuple[str, ...] = ()
    expect: Values | None = None
    alternatives: tuple[Values, ...] = ()
    reference: Status | None = None
    reference_expect: Values | None = None
    twin: str | None = None
    edit: str | None = None
    interop_grade: Grade | None = None
    hint: str | None = None
    cited: bool = True
    valid_output: str | None = None
    needs_seek: bool = False
    subject: Encodable | None = field(default=None, compare=False, repr=False)
    wire: Wire | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        refused = not self.reference_accepts
        silent = self.operation == "c_abi" and self.expect is not None  # Its status may say all.
        rules = {
            "the id is not lower-case words joined by /": re.fullmatch(ID_PATTERN, self.id),
            f"{self.operation} is not an operation": self.operation in OPERATIONS,
            "it names no clause": self.clauses,
            "an accept case needs expect": self.grade != "accept" or self.expect or silent,
            "a reject case has no expect": self.grade != "reject" or self.expect is None,
            "either cases, and no others, have reference": (
                (self.grade == "either") == (self.reference is not None)
            ),
            "reference_expect needs a reference that accepts": (
                self.reference_expect is None or self.reference == "accept"
            ),
            "an invalid case names exactly one clause": not refused or len(self.clauses) == 1,
            "an invalid case needs a twin": not refused or self.twin,
            "only a refusal can go uncited": self.cited or refused,
            "twin and edit go together": (self.twin is None) == (self.edit is None),
        }
        for complaint, holds in rules.items():
            if not holds:
                raise ValueError(f"case {self.id}: {complaint}")

    @property
    def reference_accepts(self) -> bool:
        """Whether our library takes the input: by the grade, or for `either` by `reference`."""
        return (self.reference or self.grade) == "accept"
