"""`Pack`: a set of your own cases, in the form that `hurray-conformance run --vectors` reads."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import asking, pack
from .arrays import from_array
from .asking import Subject
from .case import Case
from .container import sealed
from .request import Request
from .values import Stored
from .variants import Valid
from .vocabulary import Vocabulary
from .wire import Scalar, Wire, describe_edit, edit

InvalidGrade = Literal["reject", "either"]


class Pack(Vocabulary):
    """Cases whose ids start with `name`. A mistake raises ValueError, and adds nothing.

    `add`, `edit` and `cut` choose among the verbs of `Vocabulary`, which can be called directly.
    """

    def add(
        self,
        name: str,
        subject: Subject | NDArray[Any],
        operation: str | None = None,
        *,
        description: str | None = None,
        sequence_lengths: Sequence[int] | None = None,
    ) -> Case:
        """Adds a valid case, with the answer that this package works out.

        `operation` is by default `decode` for a descriptor, `read_stream` for a `Stream`,
        `read_file` for a `File`, and `values` for an array, a tensor or a composite's list. The
        grade is `accept`, or `either` where the rulings let a reader refuse.
        """
        if isinstance(subject, np.ndarray):
            subject = from_array(subject)
        operation = operation or asking.default_operation(subject)
        asked = asking.ask(subject, operation, sequence_lengths)
        words = description or f"A valid input to {operation}."
        if asked.rulings:
            ours = asked.request.reply(asked.ungraded)
            valid = self.tolerated(
                name, words, asked.request, asked.clauses, asked.rulings, agreed=False, ours=ours
            )
        else:
            valid = self.accept(name, words, asked.request, asked.clauses, ungraded=asked.ungraded)
        self.wires[valid.id] = asked.wire
        return self._cases[valid.id]

    def fields(self, case: Case) -> Wire:
        """The named fields of a valid case's input, which `edit` can change."""
        if case.id not in self.wires:
            raise ValueError(f"{case.id} is not a case that this pack's add() made")
        return self.wires[case.id]

    def edit(
        self,
        name: str,
        twin: Case,
        field: str,
        value: Scalar,
        *,
        clause: str,
        grade: InvalidGrade = "reject",
        description: str | None = None,
    ) -> Case:
        """Adds the invalid case that differs from `twin` in one field, and breaks `clause`.

        Use the grade `either` for a rule that binds only writers. A file's checksum stays right,
        unless it is the field.
        """
        wire = self.fields(twin)
        if field not in wire:
            raise ValueError(f"no field is named {field}; there are: {', '.join(wire.spans())}")
        edited = edit(wire, field, value)
        if twin.operation == "read_file" and field not in ("index_crc32c", "file_flags"):
            edited = sealed(edited)
        request = {
            key: replace(old, content=edited.encode()) if isinstance(old, Stored) else old
            for key, old in twin.input.items()
        }
        change = describe_edit(field, value)
        return self._faulty(name, replace(twin, input=request), change, clause, grade, description)

    def cut(
        self, name: str, twin: Case, length: int, *, clause: str, description: str | None = None
    ) -> Case:
        """Adds the invalid case whose bytes are the first `length` of `twin`'s."""
        whole = twin.input.get("bytes")
        if not isinstance(whole, Stored) or not 0 <= length < len(self.fields(twin).encode()):
            raise ValueError(f"{twin.id} cannot be cut to {length} bytes")
        short = replace(twin, input={**twin.input, "bytes": whole.slice(0, length)})
        return self._faulty(name, short, f"cut to {length} bytes", clause, "reject", description)

    def write(self, directory: str | os.PathLike[str]) -> None:
        """Writes the pack, over an earlier pack of the same name and beside any other file."""
        pack.write(pack.render({self.name.partition("/")[0]: self.cases}), Path(directory))

    def _faulty(
        self,
        name: str,
        changed: Case,
        change: str,
        clause: str,
        grade: InvalidGrade,
        description: str | None,
    ) -> Case:
        if changed.operation.startswith(("encode", "write")):
            raise ValueError(f"the input of {changed.operation} is not bytes, and cannot be edited")
        if grade not in ("reject", "either"):
            raise ValueError(f"an invalid case is graded reject or either, not {grade}")
        words = description or f"A valid input, but for one edit: {change}."
        request = Request(changed.input, changed.features, changed.operation)
        verb = self.reject if grade == "reject" else self.refused
        verb(name, words, Valid(changed.id).becomes(change, request), clause)
        return self._cases[f"{self.name}/{name}"]
