"""`Pack`: a set of cases, which the runner reads or which is exported as plain files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from . import arguments, asking, exporting, foreign, judging, neighbours, pack, precedents
from .arguments import PathLike, WrongKind
from .case import Case, Values
from .manifest import Manifest
from .request import Request
from .subjects import subject_of
from .tensor import Tensor, stream_wire
from .values import Hex, Stored, Value
from .variants import Valid, Variant
from .vocabulary import RepeatedRequest, Vocabulary, require_known
from .wire import Scalar, Wire

InvalidGrade = Literal["reject", "either"]
Twin = Case | Valid


class Pack(Vocabulary):
    """Cases whose ids start with `name`. A mistake raises ValueError, and adds nothing.

    `add`, `edit`, `cut` and `neighbours` choose among the verbs of `Vocabulary`, which can be
    called directly too.
    """

    def add(
        self,
        name: str,
        subject: Any,
        operation: str | None = None,
        *,
        description: str | None = None,
        tensor: str | int | None = None,
        sequence_lengths: Sequence[int] | None = None,
        **options: Any,
    ) -> Case:
        """Adds a valid case, with the answer that this package works out.

        `operation` is by default `decode` for a descriptor, `read_stream` for a `Stream`,
        `read_file` for a `File`, and `values` for an array, a tensor or a composite's list. The
        grade is `accept`, or `either` where the rulings let a reader refuse. `tensor` picks one of
        a file whose path is given, and `options` go with an array to `from_array`.
        """
        self.id_of(name)
        if tensor is not None or isinstance(subject, str | os.PathLike | bytes):
            subject = foreign.load(subject, tensor)
        first = subject[0] if isinstance(subject, list | tuple) and subject else subject
        is_array = hasattr(first, "dtype") and not hasattr(first, "descriptor")
        if sequence_lengths is not None and (options or is_array):
            options["sequence_lengths"] = sequence_lengths
        asked = asking.ask(subject_of(subject, options), operation, sequence_lengths)
        words = description or f"A valid input to {asked.request.operation}."
        if asked.rulings:
            ours = asked.request.reply(asked.ungraded)
            request = replace(asked.request, answer=None)
            valid = self.tolerated(name, words, request, asked.clauses, asked.rulings, ours=ours)
        else:
            valid = self.accept(name, words, asked.request, asked.clauses, ungraded=asked.ungraded)
        self._subjects[valid.id] = asked.subject
        return self._cases[valid.id]

    def fields(self, case: Twin) -> Wire:
        """The named fields of a valid case's input, which `edit` can change."""
        return self._twin(case)[1].encodable.wire()

    def edit(
        self,
        name: str,
        twin: Twin,
        field: str,
        value: Scalar,
        *,
        clause: str | None = None,
        grade: InvalidGrade | None = None,
        description: str | None = None,
    ) -> Case:
        """Adds the invalid case that differs from `twin` in one field.

        `clause` is by default the one that the edit breaks, and `grade` the one that the suite's
        own cases give that fault. A file's checksum stays right, unless it is the field.
        """
        case, valid = self._twin(twin)
        wire = valid.encodable.wire()
        if isinstance(field, str) and field not in wire and "tensor[1].magic" not in wire:
            # The only tensor's fields need no prefix.
            field = f"tensor[0].{field}" if f"tensor[0].{field}" in wire else field
        variant = valid.edits({field: value}, seal=field != "index_crc32c")
        return self._faulty(name, case, _put_to(case, variant), clause, grade, description)

    def cut(
        self,
        name: str,
        twin: Twin,
        length: int,
        *,
        clause: str | None = None,
        grade: InvalidGrade | None = None,
        description: str | None = None,
    ) -> Case:
        """Adds the invalid case whose bytes are the first `length` of `twin`'s."""
        case, valid = self._twin(twin)
        whole = case.input.get("bytes")
        if not isinstance(whole, Stored):
            raise ValueError(
                f"the input of {case.operation} is not one run of bytes to cut: "
                "add the twin for decode, read_stream or read_file"
            )
        if not 0 <= arguments.integer("length", length) < len(whole.data):
            raise ValueError(
                f"{case.id} has {len(whole.data)} bytes, and cannot be cut to {length}"
            )
        return self._faulty(
            name, case, _put_to(case, valid.cut(length)), clause, grade, description
        )

    def neighbours(self, twin: Twin) -> list[Case]:
        """Adds the invalid cases that are one edit away from `twin`, and returns them.

        There is one for each field or buffer and each clause that it can break alone, as far as
        the suite has cases of that clause.
        """
        case, valid = self._twin(twin)
        group, added = case.id.removeprefix(f"{self.name}/") + "-invalid", []
        for what, variant, clause in _neighbours(case, valid):
            if precedents.verdict(case.operation, clause, "", case.grade):
                with suppress(RepeatedRequest):
                    name = f"{group}/{neighbours.slug(what)}/{clause}"
                    added.append(self._faulty(name, case, variant, clause, None, None))
        return added

    def write(self, directory: PathLike) -> None:
        """Writes the pack, over an earlier pack of the same name and beside any other file."""
        pack.write(pack.render({self._part: self.cases}), arguments.path("directory", directory))

    def export(
        self, directory: PathLike | None = None, *, c_header: PathLike | None = None
    ) -> None:
        """Writes each case as a folder of plain files, or all as one C header, or both."""
        exporting.write(Manifest.of(self._part, self.cases), directory, c_header)

    @property
    def _part(self) -> str:
        return self.name.partition("/")[0]

    def _twin(self, twin: Twin) -> tuple[Case, Valid]:
        if not isinstance(twin, Case | Valid):
            raise WrongKind("the twin", "a case that this pack's add() returned", twin)
        case = self._cases.get(twin.id)
        if case is None or not case.reference_accepts or twin.id not in self._subjects:
            raise ValueError(f"{twin.id} is not a valid case that this pack's add() made")
        return case, Valid(case.id, self._subjects[case.id])

    def _faulty(
        self,
        name: str,
        twin: Case,
        variant: Variant,
        clause: str | None,
        grade: InvalidGrade | None,
        description: str | None,
    ) -> Case:
        if grade not in ("reject", "either", None):
            raise ValueError(f"an invalid case is graded reject or either, not {grade}")
        found = judging.faults(twin.operation, variant.request.input)
        clause = _clause(variant, found) if clause is None else require_known(clause)
        usual = precedents.Verdict(grade or "either")
        if grade is None:
            fault = (found or {}).get(clause, "")
            usual = precedents.verdict(twin.operation, clause, fault, twin.grade) or usual
        words = description or f"A valid input, but for one edit: {variant.edit}."
        if usual.grade == "reject":
            self.reject(name, words, variant, clause, usual.rulings, interop=usual.interop)
        else:
            self.refused(name, words, variant, clause, usual.rulings)
        return self._cases[self.id_of(name)]


def _clause(variant: Variant, found: dict[str, str] | None) -> str:
    if found is None:
        raise ValueError(f"with {variant.edit}, the descriptors no longer describe what is given")
    if len(found) != 1:
        outcome = f"breaks {', '.join(found)}: name the clause" if found else "is still valid"
        raise ValueError(f"with {variant.edit}, the input {outcome}")
    return next(iter(found))


def _put_to(twin: Case, variant: Variant) -> Variant:
    """`variant` as a request of the twin's operation, and not just one that reads its bytes."""
    if twin.operation not in (*judging.PARSERS, *judging.OF_TENSORS):
        raise ValueError(f"the input of {twin.operation} is not bytes, and cannot be edited")
    request = variant.request
    if request.operation == twin.operation:
        return variant
    given: Values = {"bytes": request.input["bytes"]}
    if twin.operation in judging.OF_TENSORS and variant.wire:
        given = _listed(variant.wire)
    request = Request({**twin.input, **given}, twin.features, twin.operation)
    return Valid(twin.id).becomes(str(variant.edit), request)


def _listed(wire: Wire) -> Values:
    """The descriptors and buffers of a stream's fields, as a tensor list has them."""
    whole = Stored(wire.encode(), ".hrrs")
    ends: dict[str, tuple[int, int]] = {}
    for name, span in wire.spans().items():
        key = name if ".data[" in name else f"{name.partition('.')[0]}.descriptor"
        ends[key] = ends.get(key, (span.start,))[0], span.stop
    values: dict[str, Value] = {}
    for key, (start, stop) in ends.items():
        values[key] = whole.slice(start, stop - start) if stop > start else Hex("")
    return values


def _neighbours(twin: Case, valid: Valid) -> Iterator[tuple[str, Variant, str]]:
    """What is edited, the edited input, and the clause that it breaks."""
    wire = valid.encodable.wire()
    _put_to(twin, valid.rewired("", wire))  # A writer's case is refused before the search.
    tensors: Sequence[Tensor] = ()
    counts = twin.input.get("sequence_lengths")
    lengths = [int(word) for word in counts.split()] if isinstance(counts, str) else None
    if twin.operation in judging.OF_TENSORS:
        tensors = valid.container.tensors
        edits = neighbours.edits(wire, neighbours.judge_tensors(tensors, lengths))
    else:
        edits = neighbours.edits(wire, neighbours.judge_bytes(twin.operation))
        for length, clause in neighbours.cuts(wire, twin.operation):
            yield "cut", _put_to(twin, valid.cut(length)), clause
    for each in edits:
        variant = valid.edits({each.field: each.value}, seal=each.field != "index_crc32c")
        yield each.field, _put_to(twin, variant), each.clause
    for what, words, edited, clause in neighbours.changes(tensors, lengths):
        yield what, _put_to(twin, valid.rewired(words, stream_wire(edited))), clause
