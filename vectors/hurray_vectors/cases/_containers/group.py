"""The words in which stream and file cases are written: those of the descriptor cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...case import Case, Grade, Values
from ...container import File, sealed
from ...contents import file_contents, kv_values, stream_contents
from ...tensor import Tensor, features_of, stream_wire, tensor_list
from ...values import Hex, Stored, Value
from ...wire import Scalar, Wire, describe_edit, edit

ONE_READ = "65536"


@dataclass(frozen=True)
class Stream:
    tensors: tuple[Tensor, ...]
    chunks: str = ONE_READ

    def wire(self) -> Wire:
        return stream_wire(self.tensors)


@dataclass(frozen=True)
class Variant:
    """Bytes made from a valid container by one change. `length` cuts them short.

    `container` gives the features, and the contents if the bytes are read all the same.
    """

    container: Stream | File
    wire: Wire
    twin: str | None = None
    edit: str | None = None
    length: int | None = None

    @property
    def stored(self) -> Stored:
        if isinstance(self.container, File):
            return Stored(self.wire.encode(), ".hrry", length=self.length)
        return Stored(self.wire.encode(), ".hrrs", length=self.length)


@dataclass(frozen=True)
class Valid:
    """A container that the reference accepts, and the id of the case that shows it."""

    id: str
    container: Stream | File

    def edit(self, name: str, value: Scalar) -> Variant:
        return self.edits({name: value})

    def edits(self, changes: dict[str, Scalar], *, seal: bool = True) -> Variant:
        """Fields that say the same thing change together. A file's checksum stays right."""
        wire = self.container.wire()
        for name, value in changes.items():
            wire = edit(wire, name, value)
        if seal and isinstance(self.container, File):
            wire = sealed(wire)
        words = ", ".join(describe_edit(name, value) for name, value in changes.items())
        return Variant(self.container, wire, self.id, words)

    def dirty(self, name: str, index: int = -1) -> Variant:
        """One reserved or padding byte is not zero."""
        value = bytearray(self.container.wire()[name].encode())
        value[index] = 1
        words = f"byte {index % len(value)} of {name} = 1"
        return replace(self.edit(name, bytes(value)), edit=words)

    def becomes(self, change: str, container: Stream | File) -> Variant:
        return Variant(container, container.wire(), self.id, change)

    def cut(self, length: int) -> Variant:
        wire = self.container.wire()
        return Variant(self.container, wire, self.id, f"cut to {length} bytes", length)


class Group:
    """The cases under one prefix of ids, which starts with `stream` or `file`."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self.cases: list[Case] = []

    def holding(self, tensors: Sequence[Tensor]) -> Stream | File:
        """This group's kind of container. In a file the tensors are named a, b, c, ..."""
        if self._prefix.startswith("stream"):
            return Stream(tuple(tensors))
        return File(tuple(replace(t, name=bytes([ord("a") + i])) for i, t in enumerate(tensors)))

    def accept(
        self,
        name: str,
        description: str,
        container: Stream | File,
        clauses: str,
        rulings: str = "",
        *,
        write: bool = False,
    ) -> Valid:
        """With `write`, a writer is asked for the same contents too."""
        variant = Variant(container, container.wire())
        case = self._read(name, description, variant, clauses, rulings, "accept", readable=True)
        self.cases.append(case)
        if write:
            self.cases.append(_write_case(case, container))
        return Valid(case.id, container)

    def tolerated(
        self,
        name: str,
        description: str,
        subject: Stream | File | Variant,
        clauses: str,
        rulings: str,
        *,
        interop: Grade | None = None,
        ungraded: str | None = None,
    ) -> Valid:
        """Readers may differ on the values whose names contain `ungraded`; the reference not."""
        variant = subject if isinstance(subject, Variant) else Variant(subject, subject.wire())
        case = self._read(name, description, variant, clauses, rulings, "either", readable=True)
        if ungraded and case.expect:
            agreed = {key: value for key, value in case.expect.items() if ungraded not in key}
            case = replace(case, expect=agreed, reference_expect=case.expect)
        self.cases.append(replace(case, interop_grade=interop))
        return Valid(case.id, variant.container)

    def reject(
        self, name: str, description: str, variant: Variant, clause: str, rulings: str = ""
    ) -> None:
        case = self._read(name, description, variant, clause, rulings, "reject", readable=False)
        self.cases.append(case)

    def refused(
        self, name: str, description: str, variant: Variant, clause: str, rulings: str
    ) -> None:
        case = self._read(name, description, variant, clause, rulings, "either", readable=False)
        self.cases.append(case)

    def written(
        self,
        name: str,
        description: str,
        container: Stream | File,
        clauses: str,
        rulings: str,
        *,
        becomes: Stream | File | None = None,
    ) -> Valid:
        """A writer may refuse. The reference writes the contents, or those of `becomes`."""
        variant = Variant(container, container.wire())
        read = self._read(name, description, variant, clauses, rulings, "either", readable=True)
        ours = _write_case(read, becomes or container).expect
        case = _write_case(read, container)
        self.cases.append(replace(case, clauses=read.clauses, expect=None, reference_expect=ours))
        return Valid(case.id, container)

    def unwritten(
        self,
        name: str,
        change: str,
        twin: Valid,
        container: Stream | File,
        clause: str,
        rulings: str,
    ) -> None:
        """A writer need not refuse, though its output is checked. The twin is from `written`."""
        self.cases.append(
            Case(
                id=_write_id(f"{self._prefix}/{name}"),
                description=f"In what a writer is given, {change}.",
                operation="write_stream" if isinstance(container, Stream) else "write_file",
                input=_write_request(container),
                grade="either",
                reference="reject",
                clauses=(clause,),
                features=features_of(container.tensors),
                rulings=tuple(rulings.split()),
                twin=twin.id,
                edit=change,
            )
        )

    def _read(
        self,
        name: str,
        description: str,
        variant: Variant,
        clauses: str,
        rulings: str,
        grade: Grade,
        *,
        readable: bool,
    ) -> Case:
        container, stored = variant.container, variant.stored
        request: dict[str, Value] = {"bytes": stored}
        if isinstance(container, Stream):
            request["chunks"] = container.chunks
        return Case(
            id=f"{self._prefix}/{name}",
            description=description,
            operation="read_stream" if isinstance(container, Stream) else "read_file",
            input=request,
            grade=grade,
            clauses=tuple(clauses.split()),
            features=features_of(container.tensors),
            rulings=tuple(rulings.split()),
            expect=_contents(container, stored) if readable else None,
            reference=None if grade != "either" else "accept" if readable else "reject",
            twin=variant.twin,
            edit=variant.edit,
        )


def _contents(container: Stream | File, source: Stored) -> Values:
    if isinstance(container, Stream):
        return stream_contents(container.tensors, source)
    indexed = [container.tensors[i] for i in sorted(container.indexed)]
    return file_contents(indexed, container.kv or (), source)


def _write_id(read_id: str) -> str:
    return read_id.replace("/", "/write/", 1)


def _write_request(container: Stream | File) -> Values:
    request = tensor_list(container.tensors)
    if isinstance(container, File):
        request |= {f"tensor[{i}].name": Hex.of(t.name) for i, t in enumerate(container.tensors)}
        source = Stored(stream_wire(container.tensors).encode(), ".hrrs")
        request |= kv_values(container.kv or (), source)
    return request


def written_contents(container: Stream | File) -> Values:
    """What reading a writer's output must give."""
    contents = _contents(container, Stored(stream_wire(container.tensors).encode(), ".hrrs"))
    # A writer may promise more alignment, and may pad a quantization payload.
    free = (".alignment", ".descriptor_length")
    return {name: value for name, value in contents.items() if not name.endswith(free)}


def _write_case(read: Case, container: Stream | File) -> Case:
    if isinstance(container, File):
        clauses = ("file.written-version", "file.crc-written", "file.count-hint", "file.kv-flag")
        hint = (
            "Each buffer starts at the header's alignment, and each descriptor at a multiple of 8."
        )
    else:
        clauses = (
            "version.written",
            "stream.framing",
            "header.length-exact",
            "type.bit-preservation",
        )
        hint = "Nothing is padded in a stream: buffers and items follow one another directly."
    return replace(
        read,
        id=_write_id(read.id),
        operation=read.operation.replace("read", "write"),
        input=_write_request(container),
        clauses=tuple(dict.fromkeys(read.clauses + clauses)),
        expect=written_contents(container),
        hint=hint,
    )
