"""The words in which the cases of the further operations are written."""

from dataclasses import dataclass, replace

from ...case import Case, Values
from ...values import Value


@dataclass(frozen=True)
class Request:
    input: Values
    features: frozenset[str] = frozenset()

    def adding(self, **values: Value) -> "Request":
        return replace(self, input={**self.input, **values})


class Group:
    """The cases of one operation under one prefix of ids. `ruling` decides its `either` cases.

    The verbs are those of the descriptor cases. A valid case returns its id, to be a twin.
    """

    def __init__(self, prefix: str, operation: str, ruling: str) -> None:
        self.prefix, self.operation, self._ruling = prefix, operation, ruling
        self.cases: list[Case] = []

    def accept(
        self, name: str, description: str, request: Request, expect: Values, clauses: str
    ) -> str:
        case = Case(
            id=f"{self.prefix}/{name}",
            description=description,
            operation=self.operation,
            input=request.input,
            grade="accept",
            clauses=tuple(dict.fromkeys(clauses.split())),
            features=request.features,
            expect=expect,
        )
        self.cases.append(case)
        return case.id

    def tolerated(
        self,
        name: str,
        description: str,
        request: Request,
        expect: Values,
        clauses: str,
        *,
        agreed: bool = False,
    ) -> str:
        """`expect` binds the reference, and with `agreed` every testee that accepts."""
        self.accept(name, description, request, expect, clauses)
        self.cases[-1] = replace(
            self.cases[-1],
            grade="either",
            rulings=(self._ruling,),
            reference="accept",
            expect=expect if agreed else None,
            reference_expect=None if agreed else expect,
        )
        return self.cases[-1].id

    def reject(self, name: str, twin: str, change: str, request: Request, clause: str) -> None:
        """`change` says how the request differs from its twin's, as a clause of a sentence."""
        self.cases.append(
            Case(
                id=f"{self.prefix}/{name}",
                description=f"A valid request, except that {change}.",
                operation=self.operation,
                input=request.input,
                grade="reject",
                clauses=(clause,),
                features=request.features,
                twin=twin,
                edit=change,
            )
        )

    def refused(
        self,
        name: str,
        twin: str,
        change: str,
        request: Request,
        clause: str,
        *,
        cited: bool = True,
    ) -> None:
        """Without `cited` the reference names no clause, and `clause` is the nearest."""
        self.reject(name, twin, change, request, clause)
        self.cases[-1] = replace(
            self.cases[-1],
            grade="either",
            rulings=(self._ruling,),
            reference="reject",
            cited=cited,
        )

    def adopt(self, name: str, case: Case, twin: str | None = None) -> str:
        """Puts a case of the plain operation to this one."""
        id = f"{self.prefix}/{name}"
        edit = case.edit if twin else None
        self.cases.append(replace(case, id=id, operation=self.operation, twin=twin, edit=edit))
        return id
