"""Shared memory between processes, under our profile of it: the segment holds a file image."""

from dataclasses import replace

from ...authoring import Pack
from ...container import File
from ...request import Plain, Request, reading, values_of, writing
from ...tensor import Tensor, tensor_list
from .._containers.samples import CSR, MATRIX, VECTOR, page_aligned
from .devices import CONSUMER_STREAM, lent
from .requests import checking_bytes, given

_PROFILE = "network-profile"
_LOAN = "buffer.segment-lifetime buffer.segment-release"
_KEPT: Plain = {"sealed": 1, "changed": 0, "returned_early": 0}
# A file's own alignment goes no higher.
_PAGES = [2**bits for bits in range(12, 22)]


def add(g: Pack) -> None:
    _send(g.under(f"{g.name}/segment/send"))
    _receive(g.under(f"{g.name}/segment/receive"))


def _file(*tensors: Tensor) -> File:
    return File(tuple(replace(x, name=bytes([ord("a") + i])) for i, x in enumerate(tensors)))


def _sending(*tensors: Tensor) -> Request:
    request = writing(_file(*tensors))
    return replace(request, operation="write_file.shared", clauses=(), hints=(), subject=None)


def _send(g: Pack) -> None:
    request = _sending(page_aligned(MATRIX), page_aligned(VECTOR))
    description = "A segment stays whole and unchanged until its consumer has let go."
    g.accept("two", description, request, _LOAN, _PROFILE, expect={**request.reply(), **_KEPT})

    declared = [{"tensor[0].buffer[0].alignment": size} for size in _PAGES]
    g.accept(
        "page",
        "A buffer that goes to another process declares the alignment of a page or more.",
        _sending(MATRIX),
        "handle.page-alignment",
        _PROFILE,
        expect=declared[0],
        alternatives=declared[1:],
    )

    values: Plain = {"device": "opencl", "sync_mode": CONSUMER_STREAM}
    listed = tensor_list([lent("opencl", CONSUMER_STREAM)])
    request = Request(values_of({**values, **listed}), operation="write_file.shared")
    g.tolerated(
        "opencl",
        "A device that exports no stream is waited for, and its bytes go as producer-synced.",
        request.needing("handoff.consume", "handoff.opencl"),
        "sync.ipc-fallback",
        f"{_PROFILE} handle-bytes",
        expect={
            "tensor[0].data[0]": listed["tensor[0].data[0]"],
            "tensor[0].buffer[0].sync_mode": 0,
        },
        grades="sync.ipc-fallback",
    )


def _receive(g: Pack) -> None:
    tensors = [page_aligned(MATRIX), page_aligned(CSR)]
    request = checking_bytes("receive_segment", tensors, reading(_file(*tensors)))
    expect = {**given(tensors), "copied": 0, "signalled_early": 0, "signalled": 1}
    for name, description, asked in [
        ("two", "A segment is mapped, and its release signalled after the last buffer's.", request),
        (
            "other-thread",
            "The buffers are released on another thread.",
            request.adding(threads="1"),
        ),
    ]:
        clauses = "buffer.segment-release buffer.no-copy"
        g.accept(name, description, asked, clauses, _PROFILE, expect=expect)
