"""`Pack`: a set of your own cases, in the form that `hurray-conformance run --vectors` reads."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import asking, pack
from .arrays import from_array
from .asking import Subject
from .case import ID_PATTERN, Case
from .container import sealed
from .values import Stored
from .wire import Scalar, Wire, describe_edit, edit

InvalidGrade = Literal["reject", "either"]


class Pack:
    """Cases whose ids start with `name`. A mistake raises ValueError, and adds nothing."""

    def __init__(self, name: str) -> None:
        if not re.fullmatch(ID_PATTERN, name) or name.partition("/")[0].startswith("manifest"):
            raise ValueError(f"{name!r} is not lower-case words joined by /, or is reserved")
        self.name = name
        self._cases: dict[str, Case] = {}
        self._wires: dict[str, Wire] = {}
        self._requests: dict[object, str] = {}

    @property
    def cases(self) -> list[Case]:
        return list(self._cases.values())

    def __len__(self) -> int:
        return len(self._cases)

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
        case, wire = asking.ask(subject, operation, sequence_lengths)
        words = description or f"A valid input to {operation}."
        case = self.include(replace(case, id=f"{self.name}/{name}", description=words))
        self._wires[case.id] = wire
        return case

    def fields(self, case: Case) -> Wire:
        """The named fields of a valid case's input, which `edit` can change."""
        if case.id not in self._wires:
            raise ValueError(f"{case.id} is not a case that this pack's add() made")
        return self._wires[case.id]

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
        return self._invalid(name, replace(twin, input=request), change, clause, grade, description)

    def cut(
        self, name: str, twin: Case, length: int, *, clause: str, description: str | None = None
    ) -> Case:
        """Adds the invalid case whose bytes are the first `length` of `twin`'s."""
        whole = twin.input.get("bytes")
        if not isinstance(whole, Stored) or not 0 <= length < len(self.fields(twin).encode()):
            raise ValueError(f"{twin.id} cannot be cut to {length} bytes")
        short = replace(twin, input={**twin.input, "bytes": whole.slice(0, length)})
        return self._invalid(name, short, f"cut to {length} bytes", clause, "reject", description)

    def include(self, case: Case) -> Case:
        """Adds a case that was made by other means, as it is."""
        request = pack.request_of(case)
        if case.id in self._cases:
            raise ValueError(f"two cases have the id {case.id}")
        if request in self._requests:
            raise RepeatedRequest(f"{self._requests[request]} and {case.id} make the same request")
        self._cases[case.id], self._requests[request] = case, case.id
        return case

    def write(self, directory: str | os.PathLike[str]) -> None:
        """Writes the pack, over an earlier pack of the same name and beside any other file."""
        pack.write(pack.render({self.name.partition("/")[0]: self.cases}), Path(directory))

    def _invalid(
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
        return self.include(
            Case(
                id=f"{self.name}/{name}",
                description=description or f"A valid input, but for one edit: {change}.",
                operation=changed.operation,
                input=changed.input,
                grade=grade,
                clauses=(clause,),
                features=changed.features,
                reference="reject" if grade == "either" else None,
                twin=changed.id,
                edit=change,
            )
        )


class RepeatedRequest(ValueError):
    """Two cases of a pack would put the same request."""
