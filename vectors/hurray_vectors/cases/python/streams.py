"""Streams, files and their errors (python-bindings.md:544)."""

from dataclasses import replace

from ... import element_types as t, layouts
from ...authoring import Pack
from ...container import File, sealed
from ...descriptor import Descriptor
from ...request import Request
from ...tensor import Tensor, stream_wire
from ...values import Stored
from ...wire import U64_MAX, Scalar, edit
from ..tensor.samples import laid_out
from .check import (
    FILE_ERROR,
    INVALID_DESCRIPTOR,
    REWRITTEN,
    STREAM_ERROR,
    UNSUPPORTED,
    checking,
    observe,
    raises,
    returns,
    rewritten,
    stream_of,
    written,
)
from .samples import CSF, CSR, LAYOUTS, MATRIX, OFFSET, SCALAR, SECTIONS, VARIED, VECTOR

_SEVERAL = (VECTOR, CSR, SCALAR, CSF)
_HANGS = "If this times out, the call holds the GIL while it waits."


def add(g: Pack) -> None:
    for group in (_reading, _writing, _waiting, _transports, _stream_errors, _files):
        group(g)


def _reading(g: Pack) -> None:
    for source in ("bytes", "path", "file", "pipe", "socket"):
        observe(
            g,
            f"reader/{source}",
            f"A StreamReader of a {source} source is its own iterator, and stops at the end.",
            checking("read", *_SEVERAL, source=source),
            "python.reader-iterator",
            returns(iter_is_itself=1, item_count=4, ranks="1 2 0 3", are_tensors=1),
        )
    for by, words in {"with": "its with block", "close": "close()"}.items():
        observe(
            g,
            f"reader/closed-by-{by}",
            f"After {words}, a reader with tensors left is exhausted, and does not raise.",
            checking("close_reader", *_SEVERAL, by=by),
            "python.reader-close",
            returns(items_afterwards=0),
        )
    head = Tensor(Descriptor(t.FLOAT32, (2, 3), layouts.Composite(layouts.GROUP, 2)))
    observe(
        g,
        "reader/composite",
        "A composite between two tensors raises UnsupportedError that names it, or is one item.",
        checking("read", VECTOR, head, MATRIX, MATRIX, SCALAR, source="bytes", words="composite"),
        "python.reader-items python.reader-composite-error",
        raises(UNSUPPORTED, message_has_a_word=1),
        returns(item_count=3, ranks="1 _ 0"),
        ruling="python-drift",
    )


def _writing(g: Pack) -> None:
    for destination, clause in [
        ("memory", "python.writer-memory"),
        ("path", "python.writer-buffers"),
        ("file", "python.writer-buffers"),
    ]:
        observe(
            g,
            f"writer/{destination}",
            f"A StreamWriter to a {destination} gives each descriptor and then all its buffers.",
            checking("write", *_SEVERAL, destination=destination),
            clause,
            written(*_SEVERAL),
        )
    for name, tensor in (LAYOUTS | SECTIONS | {"byte-offset": OFFSET}).items():
        observe(
            g,
            f"round-trip/{name}",
            f"A {name} tensor that is read and written again has the same bytes.",
            checking("write", tensor, destination="memory"),
            "python.golden-corpus",
            *rewritten(tensor),
        )
    for by, words in {"with": "its with block", "finish": "finish()"}.items():
        for then, result, clause, answer in [
            ("finish", "finish() changes nothing", "python.writer-finish", written(CSR)),
            ("write", "write() raises StreamError", "python.writer-finished", raises(STREAM_ERROR)),
        ]:
            request = checking("finish_writer", CSR, by=by, then=then)
            description = f"After a writer is finished by {words}, {result}."
            clauses = f"{clause} python.writer-finish" if by == "with" else clause
            observe(g, f"writer/{then}-after-{by}", description, request, clauses, answer)
    observe(
        g,
        "writer/getvalue-with-destination",
        "getvalue() raises StreamError for a writer that has a destination.",
        checking("finish_writer", CSR, by="finish", then="getvalue"),
        "python.writer-memory",
        raises(STREAM_ERROR),
    )


def _waiting(g: Pack) -> None:
    observe(
        g,
        "reader/incremental",
        "A reader of a pipe yields a tensor that has arrived, while the pipe is still open.",
        checking("read_before_end", CSR),
        "python.stream-incremental",
        returns(yielded_before_end=1),
    )
    observe(
        g,
        "writer/incremental",
        "A tensor has reached the pipe when write() returns, before the writer is finished.",
        checking("write_before_end", CSR),
        "python.stream-incremental",
        returns(emitted_before_finish=1),
        hint="A writer that buffers its output must flush it after each tensor.",
    )
    observe(
        g,
        "reader/releases-gil",
        "While a reader waits on an empty pipe, another thread runs and feeds it.",
        checking("blocked_reader", VECTOR, SCALAR),
        "python.stream-gil",
        returns(item_count=2),
        hint=_HANGS,
    )
    observe(
        g,
        "writer/releases-gil",
        "While a writer waits on a full pipe, another thread runs and drains it.",
        checking("blocked_writer", laid_out(t.INT32, (2048,)), count=256),
        "python.stream-gil",
        returns(),
        hint=_HANGS,
    )


def _transports(g: Pack) -> None:
    for name, kind, without in [
        ("reader", "StreamReader", checking("read", VECTOR, source="bytes_io")),
        ("writer", "StreamWriter", checking("write", VECTOR, destination="bytes_io")),
    ]:
        observe(
            g,
            f"{name}/callers-descriptor",
            f"The end of a {kind} leaves its caller's file descriptor open.",
            checking("callers_descriptor", VECTOR, **{"class": kind}),
            "python.file-descriptors",
            returns(still_open=1),
        )
        observe(
            g,
            f"{name}/bytes-io",
            f"{kind} of an io.BytesIO raises a TypeError that says what is missing or what to do.",
            without.adding(words="fileno descriptor getvalue"),
            "python.no-fileno",
            raises("TypeError", message_has_a_word=1),
        )


def _stream_errors(g: Pack) -> None:
    def read(data: bytes) -> Request:
        return checking("read", bytes=Stored(data, ".hrrs"), source="bytes")

    def edited(field: str, value: Scalar) -> Request:
        return read(edit(stream_wire([MATRIX]), f"tensor[0].{field}", value).encode())

    whole, missing = stream_of(VECTOR, MATRIX).data, checking("read", VECTOR, source="missing_path")
    for name, what, request, errors in [
        ("cut-descriptor", "that ends in a descriptor", read(whole[:-40]), [STREAM_ERROR]),
        ("cut-data", "that ends in a buffer", read(whole[:-1]), [STREAM_ERROR]),
        ("flags", "with a reserved flag", edited("flags", 1 << 31), [INVALID_DESCRIPTOR]),
        ("magic", "with a bad magic", edited("magic", b"BAAD"), [STREAM_ERROR, INVALID_DESCRIPTOR]),
        ("missing", "at a path that does not exist", missing, [FILE_ERROR]),
    ]:
        description = f"Reading a stream {what} raises {' or '.join(errors)}."
        answers = map(raises, errors)
        observe(g, f"error/stream/{name}", description, request, "python.exceptions", *answers)


def _file_of(tensor: Tensor) -> File:
    return File((replace(tensor, name=b"t"),))


def _files(g: Pack) -> None:
    def load(data: bytes) -> Request:
        return checking("load", file=Stored(data))

    for name in ("dense", "per-channel", "csr", "csf"):
        tensor = VARIED[name]
        for check, words, request in [
            ("load", "load", load(_file_of(tensor).wire().encode())),
            ("save", "save and then load", checking("save", tensor)),
        ]:
            description = f"{words} gives a {name} tensor with every buffer."
            answers = rewritten(tensor)
            observe(
                g,
                f"{check}/{name}",
                description,
                request,
                "python.save-load",
                *answers,
                hint=REWRITTEN,
            )
    observe(
        g,
        "load/too-few-buffers",
        "load refuses a CSR tensor that has two buffers.",
        load(_file_of(Tensor.holding(CSR.descriptor, *CSR.data[:2])).wire().encode()),
        "python.save-load",
        raises(),
        ruling="buffer-count",
    )
    wire = _file_of(MATRIX).wire()
    for name, what, request in [
        ("missing", "load of a path that does not exist", checking("load")),
        ("cut", "load of a file that is cut short", load(wire.encode()[:-1])),
        (
            "magic",
            "load of a file with a bad magic",
            load(edit(wire, "magic", b"BAADFILE").encode()),
        ),
        (
            "no-directory",
            "save into a missing directory",
            checking("save", MATRIX, missing_directory=1),
        ),
    ]:
        description = f"{what} raises FileError."
        observe(
            g, f"error/file/{name}", description, request, "python.exceptions", raises(FILE_ERROR)
        )
    observe(
        g,
        "error/internal",
        "A count that no allocator can serve raises an Exception, and does not panic or abort.",
        load(sealed(edit(wire, "index_entry_count", U64_MAX)).encode()),
        "python.internal-error",
        raises(),
        hint="PyO3's PanicException is no Exception: a panic must become hurray.InternalError.",
    )
