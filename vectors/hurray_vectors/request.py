"""What a case asks of a testee, and the requests that read or write a subject's bytes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from .case import Encodable, Values
from .container import File, Stream
from .contents import file_contents, kv_values, stream_contents
from .descriptor import Descriptor, decoded_fields, fields_to_encode
from .layouts import Coo, Csc, Csf, Csr, Tiled
from .schemes import PerBlock
from .tensor import features_of, stream_wire, tensor_list
from .values import Hex, Stored, Value
from .wire import Wire, size_of

# Values in which an integer or bytes may stand for itself.
Plain = Mapping[str, Value | int | bytes]
# Positions in a reply's list, or buffers for `sizes`.
Positions = Collection[int]
_Self = TypeVar("_Self", bound="Request")
_PLACEMENT = "Each buffer starts at the header's alignment, and each descriptor at a multiple of 8."


def values_of(plain: Plain) -> Values:
    def value(item: Value | int | bytes) -> Value:
        if isinstance(item, bytes):
            return Hex.of(item)
        return str(item) if isinstance(item, int) else item

    return {name: value(item) for name, item in plain.items()}


@dataclass(frozen=True)
class Request:
    """The input of one operation, with what is known of the reply before the case is graded.

    `answer` gives the reply, less the positions that are left ungraded. `clauses` are those that
    any answer rests on, and `hints` what any answer may overlook. `broken` holds the clauses that
    the input breaks, or None where that is not worked out. `lax` is what a testee must show if it
    takes the input although it is invalid. A `sequential` file can be read without seeking.
    `subject` and `wire` are those of `Case`.

    `operation`, `input`, `features` and `alternatives` go into the case as they are.
    """

    input: Values
    features: frozenset[str] = frozenset()
    operation: str = ""
    answer: Callable[[Positions], Values] | None = None
    alternatives: tuple[Values, ...] = ()
    clauses: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    broken: set[str] | None = None
    lax: Values | None = None
    sequential: bool = False
    subject: Encodable | None = None
    wire: Wire | None = None

    def adding(self: _Self, **values: Value) -> _Self:
        """A copy with more values in its input, or with some replaced."""
        return replace(self, input={**self.input, **values})

    def needing(self: _Self, *features: str) -> _Self:
        """A copy that is put only to a testee which claims these features too."""
        return replace(self, features=self.features | set(features))

    def expecting(self: _Self, reply: Plain) -> _Self:
        """A copy whose answer is `reply`, in place of one that is worked out."""
        return replace(self, answer=lambda _: values_of(reply))

    def reply(self, ungraded: Positions = ()) -> Values:
        """What a testee must answer, but for the positions `ungraded`. Empty with no `answer`."""
        return self.answer(ungraded) if self.answer else {}


def reading(subject: Encodable, wire: Wire | None = None, length: int | None = None) -> Request:
    """`decode`, `read_stream` or `read_file`, of the first `length` bytes of `wire`.

    `subject` gives the features, and a container's contents.
    """
    fields = subject.wire() if wire is None else wire
    if isinstance(subject, Descriptor):
        # What a lax reader makes of the broken part is its own affair.
        core = ("type_tag", "layout_tag", "rank", "shape[")
        return Request(
            {"bytes": Stored(fields.encode(), length=length)},
            subject.features,
            "decode",
            lambda _: decoded_fields(fields),
            lax={field.name: str(field.value) for field in fields if field.name.startswith(core)},
            subject=subject,
            wire=fields,
        )
    if isinstance(subject, File):
        operation, stored = "read_file", Stored(fields.encode(), ".hrry", length=length)
        given: Values = {"bytes": stored}
    else:
        operation, stored = "read_stream", Stored(fields.encode(), ".hrrs", length=length)
        given = {"bytes": stored, "chunks": subject.chunks}
    return Request(
        given,
        features_of(subject.tensors),
        operation,
        lambda _: _held(subject, stored),
        sequential=isinstance(subject, File) and subject.sequential,
        subject=subject,
        wire=fields,
    )


def writing(subject: Encodable) -> Request:
    """`encode`, `write_stream` or `write_file`."""
    if isinstance(subject, Descriptor):
        wire = subject.wire()
        return Request(
            fields_to_encode(wire),
            subject.features,
            "encode",
            lambda _: {"bytes": Stored(wire.encode())},
            _padded_payloads(subject),
            _left_to_encoder(subject),
            subject=subject,
        )
    given, features = tensor_list(subject.tensors), features_of(subject.tensors)
    source = Stored(stream_wire(subject.tensors).encode(), ".hrrs")

    def answer(_: Positions) -> Values:
        # A writer may promise more alignment, and may pad a quantization payload.
        free = (".alignment", ".descriptor_length")
        return {k: value for k, value in _held(subject, source).items() if not k.endswith(free)}

    if isinstance(subject, Stream):
        operation = "write_stream"
        rules = "version.written stream.framing header.length-exact type.bit-preservation"
        hint = "Nothing is padded in a stream: buffers and items follow one another directly."
    else:
        operation = "write_file"
        given |= {f"tensor[{i}].name": Hex.of(each.name) for i, each in enumerate(subject.tensors)}
        given |= kv_values(subject.kv or (), source)
        rules = "file.written-version file.count-hint file.kv-flag"
        hint = _PLACEMENT
    clauses = tuple(rules.split())
    return Request(given, features, operation, answer, (), clauses, (hint,), subject=subject)


def _held(container: Stream | File, source: Stored) -> Values:
    if isinstance(container, Stream):
        return stream_contents(container.tensors, source)
    indexed = [container.tensors[i] for i in sorted(container.indexed)]
    return file_contents(indexed, container.kv or (), source)


def _left_to_encoder(descriptor: Descriptor) -> tuple[str, ...]:
    """The rules on what the request leaves to the writer, which the expected bytes then pin."""
    clauses = ["version.written", "compliance.round-trip"]
    if isinstance(descriptor.layout, Tiled | Coo | Csr | Csc | Csf):
        clauses.append(f"{descriptor.layout.name}.reserved")
    if descriptor.quantization:
        clauses.append("quant.scheme-version-zero")
    if isinstance(descriptor.quantization, PerBlock):
        clauses.append("per-block.reserved")
    if descriptor.statistics:
        clauses.append("statistics.reserved")
    return tuple(clauses)


def _padded_payloads(descriptor: Descriptor) -> tuple[Values, ...]:
    """A writer may pad a quantization payload: to align it, its section, or the descriptor."""
    if descriptor.quantization is None:
        return ()
    payload = size_of(descriptor.quantization.fields())
    start = descriptor.wire().spans()["scheme_tag"].start
    ends = (payload, payload + 4, start + payload, len(descriptor.encode()))
    paddings = sorted({-end % unit for end in ends for unit in (4, 8, 16)} - {0})
    padded = (replace(descriptor, quantization_padding=bytes(size)) for size in paddings)
    return tuple({"bytes": Stored(other.encode())} for other in padded)
