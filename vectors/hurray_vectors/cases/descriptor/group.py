"""The words in which descriptor cases are written.

A case is made by one of four verbs: `accept` and `reject` bind every reader, while `tolerated`
and `refused` are graded `either` and say what the reference does. Clauses and rulings are given
as one string, separated by spaces.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ...case import Case, Grade, Values
from ...descriptor import Descriptor, decoded_fields, fields_to_encode
from ...layouts import Coo, Csc, Csf, Csr, Tiled
from ...schemes import PerBlock
from ...sections import Buffer
from ...values import Stored
from ...wire import Scalar, Wire, describe_edit, edit, size_of


@dataclass(frozen=True)
class Variant:
    """An invalid descriptor, and how it was made. `length` cuts the input short."""

    wire: Wire
    features: frozenset[str]
    twin: str
    edit: str
    length: int | None = None


@dataclass(frozen=True)
class Valid:
    """A descriptor that the reference accepts, and the id of the case that shows it."""

    id: str
    descriptor: Descriptor

    def edit(self, name: str, value: Scalar) -> Variant:
        """One field changes, and every other byte stays."""
        return self.rewired(describe_edit(name, value), edit(self.descriptor.wire(), name, value))

    def dirty(self, name: str, index: int = -1) -> Variant:
        """One byte of a reserved field is not zero."""
        value = bytearray(self.descriptor.wire()[name].encode())
        value[index] = 1
        return self.edit(name, bytes(value))

    def becomes(self, change: str, descriptor: Descriptor) -> Variant:
        """One property changes, and the lengths, counts and sizes that depend on it follow."""
        features = self.descriptor.features | descriptor.features
        return Variant(descriptor.wire(), features, self.id, change)

    def rewired(self, change: str, wire: Wire) -> Variant:
        return Variant(wire, self.descriptor.features, self.id, change)


class Group:
    """The cases under one prefix of ids. `wires` has the input of each `decode` case, by id."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.cases: list[Case] = []
        self.wires: dict[str, Wire] = {}

    def accept(
        self,
        name: str,
        description: str,
        descriptor: Descriptor,
        clauses: str,
        rulings: str = "",
        *,
        encode: bool = False,
    ) -> Valid:
        """With `encode`, a writer is asked for the same bytes too."""
        return self._valid("accept", name, description, descriptor, clauses, rulings, encode)

    def tolerated(
        self,
        name: str,
        description: str,
        descriptor: Descriptor,
        clauses: str,
        rulings: str,
        *,
        encode: bool = False,
        ungraded: Iterable[str] = (),
    ) -> Valid:
        """A reader may normalise the `ungraded` fields; the reference must not."""
        return self._valid(
            "either", name, description, descriptor, clauses, rulings, encode, frozenset(ungraded)
        )

    def reject(
        self, name: str, description: str, variant: Variant, clause: str, rulings: str = ""
    ) -> None:
        self.cases.append(self._invalid(name, description, variant, clause, rulings))

    def refused(
        self,
        name: str,
        description: str,
        variant: Variant,
        clause: str,
        rulings: str = "writer-only-rules",
    ) -> None:
        # What a lax reader makes of the broken part is its own affair.
        core = ("type_tag", "layout_tag", "rank", "shape[")
        fields = decoded_fields(variant.wire)
        expect = {key: value for key, value in fields.items() if key.startswith(core)}
        case = self._invalid(name, description, variant, clause, rulings)
        self.cases.append(replace(case, grade="either", reference="reject", expect=expect))

    def writer_rejects(
        self, name: str, description: str, twin: Valid, change: str, request: Values, clause: str
    ) -> None:
        """`twin` is a case that was made with `encode`."""
        self.cases.append(
            Case(
                id=_encode_id(f"descriptor/{self._name}/{name}"),
                description=description,
                operation="encode",
                input=request,
                grade="reject",
                clauses=(clause,),
                twin=_encode_id(twin.id),
                edit=change,
            )
        )

    def writer_refuses(
        self, name: str, description: str, twin: Valid, change: str, request: Values, clause: str
    ) -> None:
        """As `writer_rejects`, for a rule that a writer may leave to its caller."""
        self.writer_rejects(name, description, twin, change, request, clause)
        self.cases[-1] = replace(
            self.cases[-1],
            grade="either",
            reference="reject",
            features=twin.descriptor.features,
            rulings=("writer-only-rules",),
        )

    def _valid(
        self,
        grade: Grade,
        name: str,
        description: str,
        descriptor: Descriptor,
        clauses: str,
        rulings: str,
        encode: bool,
        ungraded: frozenset[str] = frozenset(),
    ) -> Valid:
        wire = descriptor.wire()
        fields = decoded_fields(wire)
        case = Case(
            id=f"descriptor/{self._name}/{name}",
            description=description,
            operation="decode",
            input={"bytes": Stored(wire.encode())},
            grade=grade,
            clauses=tuple(clauses.split()),
            features=descriptor.features,
            rulings=tuple(rulings.split()),
            expect={key: value for key, value in fields.items() if key not in ungraded},
            reference="accept" if grade == "either" else None,
            reference_expect=fields if ungraded else None,
        )
        self.cases.append(case)
        self.wires[case.id] = wire
        if encode:
            self.cases.append(
                replace(
                    case,
                    id=_encode_id(case.id),
                    operation="encode",
                    clauses=(*case.clauses, *_writer_clauses(descriptor)),
                    input=fields_to_encode(wire),
                    expect=case.input,
                    alternatives=_padded_payloads(descriptor),
                )
            )
        return Valid(case.id, descriptor)

    def _invalid(
        self, name: str, description: str, variant: Variant, clause: str, rulings: str
    ) -> Case:
        self.wires[f"descriptor/{self._name}/{name}"] = variant.wire
        return Case(
            id=f"descriptor/{self._name}/{name}",
            description=description,
            operation="decode",
            input={"bytes": Stored(variant.wire.encode(), length=variant.length)},
            grade="reject",
            clauses=(clause,),
            features=variant.features,
            rulings=tuple(rulings.split()),
            twin=variant.twin,
            edit=variant.edit,
        )


def _encode_id(decode_id: str) -> str:
    return decode_id.replace("descriptor/", "descriptor/encode/", 1)


def _writer_clauses(descriptor: Descriptor) -> list[str]:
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
    return clauses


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


def sized(descriptor: Descriptor, *sizes: int) -> Descriptor:
    """`descriptor` with CPU buffers of these sizes."""
    return replace(descriptor, buffers=tuple(Buffer(size) for size in sizes))


def sizes_of(descriptor: Descriptor) -> list[int]:
    return [buffer.byte_size for buffer in descriptor.buffers]


def resized(descriptor: Descriptor, index: int, by: int) -> Descriptor:
    """`descriptor` with one buffer larger or smaller."""
    sizes = sizes_of(descriptor)
    sizes[index] += by
    return sized(descriptor, *sizes)


def with_handles(descriptor: Descriptor, **fields: int) -> Descriptor:
    """`descriptor` with the same fields changed in every buffer handle."""
    return replace(descriptor, buffers=tuple(replace(b, **fields) for b in descriptor.buffers))
