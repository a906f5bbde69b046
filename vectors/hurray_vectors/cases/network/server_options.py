"""What a server may offer: transcoding, shards, composites and puts."""

from collections.abc import Iterator
from dataclasses import replace

from ... import messages as m
from ...case import Case
from ...messages import Code
from ...sections import Buffer
from .._containers.composites import LEFT
from .._containers.samples import CSR, EMPTY, MATRIX, VECTOR
from .fixture import COLUMNS, HALVES, LARGE, NESTED, sent
from .script import Await, HangUp, Step
from .server import GET, HEXAGON, TENSOR, VERSION_1, session

ACKED = Await("ack", 1)


def cases() -> Iterator[Case]:
    for section in (_transcoding, _parallel, _composites, _puts):
        yield from section()
    yield session(
        "rdma-offered",
        "A server that has no RDMA sends frames to a client that has.",
        *GET,
        flags=m.RDMA_DATA_PLANE | m.RDMA_GPUDIRECT,
    ).tolerated("transfer.has-frames", sent(MATRIX))


def _transcoding() -> Iterator[Case]:
    feature = "network.server.transcoding"
    # Nobody outside knows a server's memory limit, so the stored layout is always a right answer.
    for name, key, tensor, wanted in (
        ("to-columns", b"matrix", MATRIX, 2),
        ("to-rows", b"columns", COLUMNS, 1),
    ):
        yield (
            session(
                f"transcode/{name}",
                "The layout is the preferred or the stored one, and the elements are the same.",
                m.request(key, [wanted], flags=m.ALLOW_TRANSCODE),
                TENSOR,
            )
            .needing(feature)
            .accept(
                "transcode.preserves-elements negotiation.layout-reported",
                sent(tensor, layout=wanted),
                sent(tensor),
            )
        )
    for name, description, key, tensor, ours, clause in [
        (
            "first",
            "The first layout that can be made wins.",
            b"matrix",
            MATRIX,
            2,
            "negotiation.first-layout",
        ),
        (
            "over-limit",
            "Above the limit, the next preference wins.",
            b"large",
            LARGE,
            1,
            "transcode.memory-limit",
        ),
    ]:
        asked = m.request(key, [(0xF7, b""), 2, 1], flags=m.ALLOW_TRANSCODE)
        yield (
            session(f"transcode/{name}", description, asked, TENSOR)
            .needing(feature)
            .tolerated(clause, sent(tensor, layout=0), {"sent.tensor[0].layout_tag": str(ours)})
        )


def _parallel() -> Iterator[Case]:
    feature, rules = (
        "network.server.parallel",
        "parallel.shard-fields parallel.consistent parallel.cover",
    )
    yield (
        session(
            "parallel/not-allowed",
            "Without PARALLEL_OK a tensor comes whole, whatever the hellos say.",
            m.request(b"large"),
            TENSOR,
            flags=m.PARALLEL_STREAMS,
        )
        .needing(feature)
        .accept("transfer.encoding", sent(LARGE))
    )
    for key, tensor, shards in (("large", LARGE, 4), ("matrix", MATRIX, 3)):
        yield (
            session(
                f"parallel/{key}",
                "Shards, on any streams, agree and tile the tensor.",
                m.request(key.encode(), flags=m.PARALLEL_OK),
                TENSOR,
                flags=m.PARALLEL_STREAMS,
            )
            .needing(feature)
            .binding(rules)
            .tolerated(rules, sent(tensor), {"sent.total_shards": str(shards)})
        )


def _composites() -> Iterator[Case]:
    for key, tensors in (("partition", HALVES), ("nested", NESTED)):
        yield (
            session(
                f"composite/{key}",
                "A head with no frames comes first, and then its members in pre-order.",
                m.request(key.encode()),
                TENSOR,
            )
            .needing("network.server.composite")
            .accept("transfer.composite-order transfer.empty-no-frames", sent(*tensors))
        )


def _puts() -> Iterator[Case]:
    def key(name: str) -> bytes:
        return f"conformance/{name}".encode()

    yield session(
        "put/answered",
        "A put is acknowledged or refused with ERROR; no server has to take it.",
        *m.push(key("answered"), VECTOR),
        Await("ack error"),
    ).accept("put.refusal put.encoding", VERSION_1)

    valid = {}
    for name, description, tensors, size, clause in [
        ("matrix", "in frames of 7 bytes", [MATRIX], 7, "transfer.frames-contiguous"),
        ("empty", "with no frame", [EMPTY], 1, "transfer.empty-accepted"),
        ("several-buffers", "in frames that span its buffers", [CSR], 24, "transfer.frames-total"),
        (
            "composite",
            "as a head and members, with one acknowledgement",
            list(HALVES),
            99,
            "transfer.composite-order",
        ),
    ]:
        pushed = [message for tensor in tensors for message in m.push(key(name), tensor, size)]
        valid[name] = session(
            f"put/{name}", f"A tensor is put {description}.", *pushed, ACKED
        ).tolerated(f"put.encoding {clause}", None)
        yield valid[name]

    (data,) = MATRIX.data
    start = m.put(key("refused"), MATRIX.descriptor, len(data))

    def placed(buffer: Buffer) -> list[Step]:
        moved = replace(MATRIX, descriptor=replace(MATRIX.descriptor, buffers=(buffer,)))
        return [*m.push(key("refused"), moved)]

    faults: list[tuple[str, str, list[Step], str]] = [
        (
            "gap",
            "a frame skips 8 bytes",
            [start, m.frame(0, data[:8]), m.frame(16, data[16:]), m.END],
            "transfer.frames-contiguous",
        ),
        (
            "overlap",
            "a frame goes back 8 bytes",
            [start, m.frame(0, data[:24]), m.frame(16, data[16:40]), m.END],
            "transfer.frames-contiguous",
        ),
        (
            "too-few",
            "the frames stop short",
            [start, m.frame(0, data[:40]), m.END],
            "transfer.frames-total",
        ),
        (
            "too-many",
            "the frames run over",
            [start, m.frame(0, data + b"more"), m.END],
            "transfer.frames-total",
        ),
        (
            "huge-total",
            "the total is 2^62",
            [m.put(key("refused"), MATRIX.descriptor, 2**62), *m.body(MATRIX)],
            "transfer.frames-total",
        ),
        (
            "unfinished",
            "the client hangs up before the end",
            [start, m.frame(0, data), HangUp()],
            "transfer.order",
        ),
        (
            "sync-mode",
            "the buffer waits on an event",
            placed(Buffer(48, device_tag=1, sync_mode=1)),
            "net.sync-mode",
        ),
    ]
    for name, edit, steps, clause in faults:
        yield session(f"put/{name}", f"In a put, {edit}.", *steps, ACKED).refused(
            clause, valid["matrix"], edit
        )
    yield (
        session(
            "put/absent-device",
            "A tensor is put on a device that the server did not advertise.",
            *placed(Buffer(48, device_tag=HEXAGON)),
            ACKED,
        )
        .demanding("", Code.DEVICE_UNAVAILABLE)
        .refused("put.device", valid["matrix"], f"device_tag = {HEXAGON}")
    )
    twice = [
        message for tensor in (HALVES[0], LEFT, LEFT) for message in m.push(key("refused"), tensor)
    ]
    yield session("put/bad-member", "The members of a partition overlap.", *twice, ACKED).refused(
        "transfer.composite-error", valid["composite"], "the first member comes twice"
    )
