"""Transcripts: the requests that play one side of a session."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...case import Values
from ...messages import Code, Message, Type
from ...request import Request
from ...tensor import Tensor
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


@dataclass(frozen=True)
class Offer:
    """A tensor's data by RDMA, from the source's registration to the end message."""

    tensor: Tensor
    manner: str
    stream: int


Step = Message | Await | Oversize | HangUp | Offer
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
            case Offer(tensor, manner, stream):
                values[f"script[{i}].offer"] = Hex.of(b"".join(tensor.data))
                values[f"script[{i}].stream"] = str(stream)
                values[f"script[{i}].manner"] = manner
    return values


class Transcript(Request):
    """A request whose last values are the steps of a script."""

    @staticmethod
    def of(operation: str, steps: Iterable[Step], given: Values) -> "Transcript":
        return Transcript({**given, **_script(steps)}, operation=operation)

    def giving(self, more: Values) -> "Transcript":
        steps = {name: value for name, value in self.input.items() if name.startswith("script[")}
        given = {name: value for name, value in self.input.items() if name not in steps}
        return replace(self, input={**given, **more, **steps})

    def bytewise(self) -> "Transcript":
        return self._with(piece="1")

    def demanding(self, demands: str, code: Code | None = None) -> "Transcript":
        """What the text asks of a refusal. Unless it asks for `code`, that binds only us."""
        return self._with(demands=demands, code=str(int(code)) if code else "")

    def answering(self, answer: str) -> "Transcript":
        """How the runner answers the peer's offer to use RDMA."""
        return self._with(answer=answer)

    def binding(self, clauses: str) -> "Transcript":
        """A peer that breaks one of these fails, although the case is `either`."""
        return self._with(binding=clauses)

    def caused_by(self, clause: str) -> "Transcript":
        """The sender's breach, which the reference may cite in place of the receiver's duty."""
        return self._with(cause=clause)

    def _with(self, **named: str) -> "Transcript":
        return self.giving({f"script.{name}": value for name, value in named.items() if value})
