"""Transcripts, and the four ways to grade one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ...case import Case, Grade, Status, Values
from ...messages import Code, Message, Type
from ...values import Hex, Value


@dataclass(frozen=True)
class Await:
    """Wait for one of `kinds`. `refusal` never comes: the wait ends with ERROR or a hang-up."""

    kinds: str
    stream: int | None = None


@dataclass(frozen=True)
class Oversize:
    """A message of zeros, one byte above the limit in the peer's hello."""

    type: Type
    stream: int


@dataclass(frozen=True)
class HangUp:
    pass


Step = Message | Await | Oversize | HangUp
REFUSAL = Await("refusal")


def _script(steps: Iterable[Step]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for i, step in enumerate(steps):
        match step:
            case Message():
                values[f"script[{i}].send"] = Hex.of(step.encode())
            case Oversize(type, stream):
                values[f"script[{i}].oversize"] = Hex.of(Message(type, stream=stream).encode())
            case Await(kinds, stream):
                values[f"script[{i}].await"] = kinds
                if stream is not None:
                    values[f"script[{i}].stream"] = str(stream)
            case HangUp():
                values[f"script[{i}].hang_up"] = "1"
    return values


@dataclass(frozen=True)
class Transcript:
    id: str
    description: str
    operation: str
    steps: Sequence[Step]
    given: Values = field(default_factory=dict)
    features: frozenset[str] = frozenset()

    def needing(self, *features: str) -> "Transcript":
        return replace(self, features=self.features | set(features))

    def bytewise(self) -> "Transcript":
        return self._with(piece="1")

    def demanding(self, demands: str, code: Code | None = None) -> "Transcript":
        """What the text asks of a refusal. Unless it asks for `code`, that binds only us."""
        return self._with(demands=demands, code=str(int(code)) if code else "")

    def binding(self, clauses: str) -> "Transcript":
        """A peer that breaks one of these fails, although the case is `either`."""
        return self._with(binding=clauses)

    def caused_by(self, clause: str) -> "Transcript":
        """The sender's breach, which the reference may cite in place of the receiver's duty."""
        return self._with(cause=clause)

    def accept(self, clauses: str, expect: Values, *others: Values) -> Case:
        return replace(self._case("accept", clauses, expect), alternatives=others)

    def tolerated(self, clauses: str, agreed: Values | None, ours: Values | None = None) -> Case:
        """The reference goes through with it, and shows `ours` too."""
        return replace(self._case("either", clauses, agreed, "accept"), reference_expect=ours)

    def refused(self, clause: str, twin: Case, edit: str, agreed: Values | None = None) -> Case:
        """The reference refuses. A peer that does not must show `agreed`."""
        return self._case("either", clause, agreed, "reject", twin.id, edit)

    def reject(self, clause: str, twin: Case, edit: str) -> Case:
        return self._case("reject", clause, None, None, twin.id, edit)

    def _with(self, **named: str) -> "Transcript":
        more = {f"script.{name}": value for name, value in named.items() if value}
        return replace(self, given={**self.given, **more})

    def _case(
        self,
        grade: Grade,
        clauses: str,
        expect: Values | None,
        reference: Status | None = None,
        twin: str | None = None,
        edit: str | None = None,
    ) -> Case:
        return Case(
            id=self.id,
            description=self.description,
            operation=self.operation,
            input={**self.given, **_script(self.steps)},
            grade=grade,
            clauses=tuple(clauses.split()),
            features=self.features,
            rulings=("network-profile",) if grade == "either" else (),
            expect=expect,
            reference=reference,
            twin=twin,
            edit=edit,
        )
