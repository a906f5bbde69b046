"""The cases of limits.json: a reader's caps, with input at each and just past it.

The specification sets no cap, so input that is past one is `either`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import doubts, element_types as t, kv
from ..authoring import Pack
from ..case import Case
from ..container import File, sealed
from ..contents import file_contents, stream_contents
from ..layouts import GROUP
from ..request import Request
from ..tensor import Tensor, features_of, stream_wire
from ..values import Stored
from ..variants import Valid
from ..wire import edit
from ._containers.composites import head
from ._containers.samples import CSR, EMPTY, MATRIX, SCALAR, VECTOR, dense
from .file.structure import named

_SMALL = dense(t.UINT8, 3)
_STREAMS: dict[str, Sequence[Tensor]] = {
    "one": [MATRIX],
    "largest-first": [CSR, VECTOR, SCALAR],
    "largest-between": [SCALAR, CSR, VECTOR],
    "largest-last": [VECTOR, SCALAR, CSR],
    "repeated": [MATRIX, MATRIX, MATRIX],
    "group": [head(GROUP, 3), VECTOR, CSR, _SMALL],
    "nested": [head(GROUP, 3), _SMALL, head(GROUP, 2), VECTOR, CSR, SCALAR],
    "nested-last": [head(GROUP, 2), VECTOR, head(GROUP, 1), head(GROUP, 0)],
    "equal-groups": [head(GROUP, 2), VECTOR, _SMALL, SCALAR, head(GROUP, 2), _SMALL, VECTOR],
    "larger-group-last": [head(GROUP, 1), VECTOR, head(GROUP, 2), VECTOR, SCALAR],
}
_ENTRIES = (kv.Entry(b"name", kv.STRING, b"limits"), kv.Entry(b"flag", kv.BOOL, 1))
_FILES = {
    "one": File(named(a=MATRIX)),
    "longest-first": File(named(a=MATRIX, b=VECTOR, c=SCALAR), _ENTRIES),
    "longest-last": File(named(a=SCALAR, b=head(GROUP, 1, shape=()), c=EMPTY), _ENTRIES[:1]),
}


def cases() -> Iterator[Case]:
    for groups in (_streams(), _files()):
        for group in groups:
            yield from group.cases


def _longest(tensors: Sequence[Tensor]) -> int:
    return max(len(tensor.descriptor.encode()) for tensor in tensors)


def _streams() -> Iterator[Pack]:
    for position, (name, tensors) in enumerate(_STREAMS.items()):
        stream = Stored(stream_wire(tensors).encode(), ".hrrs")
        items = [tree.flat() for tree in doubts.trees(tensors)]
        needs = {
            "max_descriptor_length": _longest(tensors),
            "max_buffer_bytes": max(sum(len(d) for x in item for d in x.data) for item in items),
        }
        count = max(map(len, items))
        g = Pack(f"limits/stream/{name}", "read_stream.limits", "stream-framing")
        chunks = ("65536", "1", "7 64")[position % 3]
        request = Request({"bytes": stream, "chunks": chunks}, features_of(tensors))
        caps = needs | {"max_tensor_count": count}
        twin = g.accept(
            "at-every-cap",
            "Each cap is just what the stream needs.",
            _capped(request, caps),
            "stream.framing",
            expect=stream_contents(tensors, stream),
        )
        # A tensor on its own is no composite, so no count is too low for it.
        _past(g, twin, request, caps if count > 1 else needs)
        yield g
    g = Pack("limits/stream", "read_stream.limits", "stream-framing")
    stream = Stored(stream_wire([EMPTY]).encode(), ".hrrs")
    request = Request({"bytes": stream, "chunks": "65536", "max_buffer_bytes": "0"})
    description = "An empty tensor is within a cap of no bytes."
    g.accept(
        "empty", description, request, "stream.framing", expect=stream_contents([EMPTY], stream)
    )
    wire = stream_wire([CSR])
    for j in (0, 1):
        wire = edit(wire, f"tensor[0].buffer[{j}].byte_size", 2**63)
    request = Request({"bytes": Stored(wire.encode(), ".hrrs"), "chunks": "65536"})
    g.reject(
        "sum-wraps",
        None,
        Valid("limits/stream/largest-first/at-every-cap").becomes(
            "two buffers declare 2^63 bytes each, and the sum wraps to within the cap",
            _capped(request, {"max_buffer_bytes": 1024}),
        ),
        "limits.resource",
    )
    yield g


def _files() -> Iterator[Pack]:
    for name, file in _FILES.items():
        wire = file.wire()
        stored = Stored(wire.encode())
        caps = {
            "max_descriptor_length": _longest(file.tensors),
            "max_tensor_count": len(file.tensors),
            "max_index_length": wire.integer("index_length"),
            "max_kv_length": wire.integer("kv_length"),
        }
        g = Pack(f"limits/file/{name}", "read_file.limits", "stream-framing")
        request = Request({"bytes": stored}, features_of(file.tensors))
        twin = g.accept(
            "at-every-cap",
            "Each cap is just what the file needs.",
            _capped(request, caps),
            "file.structure",
            expect=file_contents(file.tensors, file.kv or (), stored),
        )
        _past(g, twin, request, {cap: need for cap, need in caps.items() if need})
        count = len(file.tensors)
        more = Stored(sealed(edit(wire, "index_entry_count", count + 1)).encode())
        request = _capped(replace(request, input={"bytes": more}), {"max_tensor_count": count})
        change = (
            f"index_entry_count = {count + 1}, which neither the index nor the cap has room for"
        )
        g.reject("count-one-more", None, twin.becomes(change, request), "index.truncated")
        yield g


def _capped(request: Request, caps: dict[str, int]) -> Request:
    return replace(request, input={**request.input, **{cap: str(n) for cap, n in caps.items()}})


def _past(g: Pack, twin: Valid, request: Request, caps: dict[str, int]) -> None:
    for cap, need in caps.items():
        change = f"the only cap is a {cap} of {need - 1}, where {need} is needed"
        name = cap.replace("max_", "past_").replace("_", "-")
        g.refused(
            name, None, twin.becomes(change, _capped(request, {cap: need - 1})), "limits.resource"
        )
