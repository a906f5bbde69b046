"""The four verbs in which every case is written, the suite's and a user's alike.

|                        | binds every testee | graded `either` |
| the reference accepts  | `accept`           | `tolerated`     |
| the reference rejects  | `reject`           | `refused`       |

Each takes a name, a description, what is asked, the clauses, and then the rulings. `grades` names
the clauses that a testee cannot break and still pass, where the grade and `clauses` do not say so.
"""

import copy
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from . import arguments, judging, manifest
from .case import ID_PATTERN, Case, Encodable, Grade, Values
from .pack import request_of
from .request import Plain, Request, values_of, writing
from .variants import Valid, Variant
from .wire import Wire

# Ids of clauses or of rulings: a list, or one string with spaces between them.
Ids = str | Iterable[str]
# Positions in a reply's list, and parts of its names: `kv` covers `kv_count` and `kv[0].key`.
Ungraded = Collection[int | str]
Asked = Encodable | Request | Variant
_Self = TypeVar("_Self", bound="Vocabulary")


class RepeatedRequest(ValueError):
    """Two cases of a pack would put the same request."""


class Vocabulary:
    """Cases whose ids start with `name`.

    With `operation`, every request is put to that operation. `ruling` decides the `either` cases
    that name none. `wires` has the fields of each input that is read, by the id of its case.
    """

    def __init__(self, name: str, operation: str = "", ruling: str = "") -> None:
        arguments.of_kind("a pack's name", name, str, "text")
        if not re.fullmatch(ID_PATTERN, name) or name.partition("/")[0].startswith("manifest"):
            raise ValueError(f"{name!r} is not lower-case words joined by /, or is reserved")
        self.name, self.operation, self._ruling = name, operation, ruling
        self.wires: dict[str, Wire] = {}
        self._subjects: dict[str, Encodable] = {}
        self._cases: dict[str, Case] = {}
        self._requests: dict[object, str] = {}

    @property
    def cases(self) -> list[Case]:
        """Every case so far, in the order in which it was added."""
        return list(self._cases.values())

    def __len__(self) -> int:
        return len(self._cases)

    def id_of(self, name: str) -> str:
        """The id that a case of this name gets. Raises ValueError if it would be malformed."""
        id = f"{self.name}/{arguments.of_kind('a name', name, str, 'text')}"
        if not re.fullmatch(ID_PATTERN, id):
            raise ValueError(f"case {id}: the id is not lower-case words joined by /")
        return id

    def under(self: _Self, name: str) -> _Self:
        """The same cases, to which others are added whose ids start with `name`."""
        other = copy.copy(self)
        other.name = name
        return other

    def accept(
        self,
        name: str,
        description: str,
        asked: Asked,
        clauses: Ids = "",
        rulings: Ids = "",
        *,
        expect: Plain | None = None,
        alternatives: Sequence[Plain] = (),
        ungraded: Ungraded = (),
        hint: str | None = None,
        write: bool | Ids = False,
    ) -> Valid:
        """Every testee must accept, and give the answer or one of the `alternatives`.

        `expect` is the answer, where the request does not know it. With `write`, a writer is asked
        for the same subject too; it may name further clauses that the writer is held to.
        """
        variant = _variant(asked)
        request = _answered(variant.request, expect)
        case = Case(
            **self._valid(name, description, variant, request, clauses, hint),
            grade="accept",
            rulings=_ids(rulings),
            expect=_graded(request, ungraded),
            alternatives=(*request.alternatives, *map(values_of, alternatives)),
        )
        return self._keep(case, variant, write)

    def tolerated(
        self,
        name: str,
        description: str,
        asked: Asked,
        clauses: Ids = "",
        rulings: Ids = "",
        *,
        expect: Plain | None = None,
        agreed: bool = True,
        ungraded: Ungraded = (),
        ours: Plain | None = None,
        interop: Grade | None = None,
        grades: Ids = "",
        hint: str | None = None,
        write: bool | Ids = False,
    ) -> Valid:
        """A testee may refuse. One that accepts must give the answer, if that is `agreed`.

        The reference must accept and give the whole answer, or `ours`. `interop` is the grade
        when only interoperation is asked about.
        """
        variant = _variant(asked)
        request = _answered(variant.request, expect)
        whole = request.reply()
        shared = {} if not agreed else _graded(request, ungraded) if ungraded else whole
        case = Case(
            **self._valid(name, description, variant, request, clauses, hint),
            grade="either",
            rulings=_ids(rulings or self._ruling),
            expect=shared or None,
            alternatives=request.alternatives if shared else (),
            grades=_ids(grades),
            reference="accept",
            reference_expect=values_of(ours) if ours else None if shared == whole else whole,
            interop_grade=interop,
        )
        return self._keep(case, variant, write)

    def reject(
        self,
        name: str,
        description: str | None,
        variant: Variant,
        clause: str,
        rulings: Ids = "",
        *,
        interop: Grade | None = None,
        grades: Ids = "",
        hint: str | None = None,
    ) -> None:
        """Every testee must reject. With no `description`, one is made from the variant's edit."""
        case = Case(
            **self._invalid(name, description, variant, _edited(variant), clause),
            grade="reject",
            grades=_ids(grades),
            rulings=_ids(rulings),
            interop_grade=interop,
            hint=hint,
        )
        self._keep(case, variant)

    def refused(
        self,
        name: str,
        description: str | None,
        variant: Variant,
        clause: str,
        rulings: Ids = "",
        *,
        expect: Plain | None = None,
        agreed: bool = False,
        ungraded: Ungraded = (),
        cited: bool = True,
        grades: Ids = "",
        valid_output: str | None = None,
    ) -> None:
        """A testee may accept, and must then show `expect`, or the answer if that is `agreed`.

        The reference must reject. Without `cited` it names no clause, and `clause` is the nearest.
        A writer that claims the feature `valid_output` must refuse, or write something valid.
        """
        request = _answered(_edited(variant), expect)
        case = Case(
            **self._invalid(name, description, variant, request, clause),
            grade="either",
            rulings=_ids(rulings or self._ruling),
            expect=_graded(request, ungraded) if agreed or expect else request.lax,
            grades=_ids(clause if valid_output else grades),
            reference="reject",
            cited=cited,
            valid_output=valid_output,
        )
        self._keep(case, variant)

    def include(self, case: Case) -> Case:
        """Adds a case that was made by other means, as it is."""
        request = request_of(arguments.of_kind("case", case, Case, "a Case"))
        for clause in (*case.clauses, *case.grades):
            require_known(clause)
        if request in self._requests:
            raise RepeatedRequest(f"{self._requests[request]} and {case.id} make the same request")
        if case.id in self._cases:
            raise ValueError(f"two cases have the id {case.id}")
        self._cases[case.id], self._requests[request] = case, case.id
        return case

    def _broken(self, request: Request) -> list[str] | None:
        """The clauses that the input breaks, or None where that cannot be told."""
        found = request.broken
        if found is None:
            faults = judging.faults(self.operation or request.operation, request.input)
            return None if faults is None else list(faults)
        return sorted(found)

    def _common(self, name: str, variant: Variant, request: Request) -> dict[str, Any]:
        operation = self.operation or request.operation
        return {
            "id": self.id_of(name),
            "operation": operation,
            "needs_seek": operation == "read_file" and not request.sequential,
            "input": request.input,
            "features": request.features,
            "twin": variant.twin,
            "edit": variant.edit,
            "subject": request.subject,
            "wire": request.wire,
        }

    def _valid(
        self,
        name: str,
        description: str,
        variant: Variant,
        request: Request,
        clauses: Ids,
        hint: str | None,
    ) -> dict[str, Any]:
        if broken := self._broken(request):
            raise ValueError(f"case {self.id_of(name)}: it breaks {', '.join(broken)}")
        return self._common(name, variant, request) | {
            "description": arguments.of_kind("description", description, str, "text"),
            "clauses": _ids([*_ids(clauses), *request.clauses]),
            "hint": " ".join(filter(None, (*request.hints, hint))) or None,
        }

    def _invalid(
        self, name: str, description: str | None, variant: Variant, request: Request, clause: str
    ) -> dict[str, Any]:
        broken, id = self._broken(request), self.id_of(name)
        require_known(clause)
        if broken == []:
            raise ValueError(f"case {id}: with {variant.edit}, the input is still valid")
        # The rules on data are all independent, so such a case can keep to one of them.
        if broken and (clause not in broken or (request.broken and len(broken) > 1)):
            only = "just " * (clause in broken)
            raise ValueError(f"case {id}: it breaks {', '.join(broken)}, not {only}{clause}")
        return self._common(name, variant, request) | {
            "description": description or f"A valid request, except that {variant.edit}.",
            "clauses": (clause,),
        }

    def _keep(self, case: Case, variant: Variant, write: bool | Ids = False) -> Valid:
        self.include(case)
        valid = Valid(case.id, variant.subject)
        if not isinstance(variant.subject, Request):
            if variant.wire is None:
                self._subjects[case.id] = variant.subject
            self.wires[case.id] = variant.wire or variant.subject.wire()
        if write:
            self.include(_for_writer(case, valid, () if write is True else _ids(write)))
        return valid


def require_known(clause: str) -> str:
    known = manifest.clauses()
    if arguments.of_kind("clause", clause, str, "a clause's id") not in known and known:
        raise arguments.unknown("clause", clause, known)
    return clause


def _for_writer(read: Case, valid: Valid, clauses: tuple[str, ...]) -> Case:
    request = writing(valid.encodable)
    return replace(
        read,
        id=valid.written.id,
        operation=request.operation,
        input=request.input,
        clauses=_ids([*read.clauses, *request.clauses, *clauses]),
        expect=request.reply(),
        alternatives=request.alternatives,
        reference_expect=None,
        needs_seek=False,
        wire=None,
        hint=" ".join(request.hints) or None,
    )


def _ids(ids: Ids) -> tuple[str, ...]:
    listed = arguments.names("the ids", ids)
    return tuple(dict.fromkeys(ids.split() if isinstance(ids, str) else listed))


def _variant(asked: Asked) -> Variant:
    if not isinstance(asked, Asked):
        wanted = "a Descriptor, Stream, File or Request (Pack.add takes arrays and tensors)"
        raise arguments.WrongKind("what is asked", wanted, asked)
    return asked if isinstance(asked, Variant) else Variant(asked)


def _edited(variant: Variant) -> Request:
    wanted = "an edit of a valid case, such as valid.edit(field, value)"
    return arguments.of_kind("the variant", variant, Variant, wanted).request


def _answered(request: Request, expect: Plain | None) -> Request:
    return request if expect is None else request.expecting(expect)


def _graded(request: Request, ungraded: Ungraded) -> Values:
    names = [each for each in ungraded if isinstance(each, str)]
    reply = request.reply({each for each in ungraded if not isinstance(each, str)})
    return {key: value for key, value in reply.items() if not any(n in key for n in names)}
