"""What the cases of this part share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ...authoring import Pack
from ...case import Encodable, Grade
from ...container import File, Stream
from ...element_types import ElementType
from ...numeric import codec, question
from ...numeric.composite import Tensors
from ...numeric.read import Lengths
from ...request import Request, writing
from ...tensor import Tensor
from ...variants import Valid, Variant

NARROW = "Is the value held in too few bits, or passed through a floating-point number?"
# Past the first eight axes, and past the first 256 items.
LATE_RANK, MANY = 9, 300
TWIN = "The valid twin of the cases beside it."
QUESTIONS: dict[str, Callable[[Tensors, Lengths], Request]]
QUESTIONS = {"elements": question.elements, "values": question.values}
# The narrower widths, and the bit that a signed type takes for its sign.
_WIDTHS = {"u16": (8, 15), "u32": (8, 16, 31), "i32": (8, 16), "u64": (8, 16, 32, 63)}
_RULINGS = {"value": "e8m0-zero", "mxfp": "e8m0-zero", "per-channel": "quant-validation"}


def binding(
    g: Pack, name: str, description: str, subject: Encodable | Tensors, operation: str
) -> Valid:
    """Adds a case that `Pack.add` must find no ruling to doubt."""
    case = g.add(name, subject, operation, description=description)
    if case.grade != "accept":
        raise ValueError(f"case {case.id}: it falls under {', '.join(case.rulings)}")
    return Valid(case.id, case.subject)


def wrapped(twin: Valid, field: str) -> Iterator[tuple[int, Variant]]:
    """Each narrower width, and the edit of `field` that a reader of that width would not see."""
    wire = twin.encodable.wire()
    for width in _WIDTHS[wire[field].kind]:
        yield width, twin.edit(field, wire.integer(field) + 2**width)


def forbidden(
    g: Pack, name: str, variant: Variant, clause: str, duty: str = "writer.checks"
) -> None:
    """Only a writer that claims `duty` is asked. It must not write this fault."""
    variant = replace(variant, subject=variant.request.needing(duty))
    words = f"In what a writer is given, {variant.edit}."
    g.refused(name, words, variant, clause, "writer-duties", valid_output=duty)


def to_write(g: Pack, name: str, container: Stream | File) -> Valid:
    """The twin of `forbidden` cases. What a writer makes of it is graded in full elsewhere."""
    expect = {"tensor_count": len(container.tensors)}
    request = writing(container).needing("writer.checks")
    return g.accept(f"{name}/valid", TWIN, request, expect=expect)


def poked(tensor: Tensor, buffer: int, at: int, each: ElementType, code: int) -> Tensor:
    """`tensor` with another entry at position `at` of a buffer of `each`."""
    data, size = list(tensor.data), each.bits // 8
    data[buffer] = (
        data[buffer][: at * size] + codec.pack(each, [code]) + data[buffer][(at + 1) * size :]
    )
    return replace(tensor, data=tuple(data))


def swapped(listed: Sequence[Tensor], i: int, tensor: Tensor) -> list[Tensor]:
    return [*listed[:i], tensor, *listed[i + 1 :]]


@dataclass(frozen=True)
class Fault:
    """`entry`, at position `at` of a buffer of `each`, breaks `clause`."""

    buffer: int
    at: int
    each: ElementType
    entry: int
    clause: str

    def give(self, g: Pack, name: str, twin: Valid) -> None:
        """Puts the fault into the only tensor of a twin that `to_write` made."""
        asked = twin.subject
        assert isinstance(asked, Request) and isinstance(asked.subject, Stream | File)
        edited = poked(asked.subject.tensors[0], self.buffer, self.at, self.each, self.entry)
        request = writing(replace(asked.subject, tensors=(edited,)))
        change = f"data[{self.buffer}][{self.at}] = {self.entry}"
        forbidden(g, name, twin.becomes(change, request), self.clause)

    def add(self, g: Pack, name: str, twin: Valid, i: int = 0, lengths: Lengths = None) -> None:
        """Puts the fault into tensor `i` of a twin that asks for elements or values."""
        asked = twin.subject
        assert isinstance(asked, Request) and isinstance(asked.subject, Stream)
        listed = asked.subject.tensors
        edited = poked(listed[i], self.buffer, self.at, self.each, self.entry)
        request = QUESTIONS[asked.operation](swapped(listed, i, edited), lengths)
        # What follows from the fault, such as disorder between wrong pointers, is no other fault.
        request = replace(request, broken=(request.broken or set()) & {self.clause})
        change = f"tensor[{i}].data[{self.buffer}][{self.at}] = {self.entry}"
        ruling = _RULINGS.get(self.clause.partition(".")[0], "sparse-data")
        interop: Grade | None = "either" if ruling == "e8m0-zero" and not self.entry else None
        g.reject(name, None, twin.becomes(change, request), self.clause, ruling, interop=interop)
