"""What a server may offer: transcoding, shards, composites and puts."""

from collections.abc import Iterator

from ... import messages as m
from ...case import Case
from ...messages import Code
from ...sections import Buffer
from .._containers.composites import LEFT
from .._containers.samples import CSR, EMPTY, MATRIX, VECTOR
from .faults import BAD_TRANSFERS, placed
from .fixture import COLUMNS, HALVES, LARGE, NESTED, sent
from .script import Await, HangUp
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

    for bad in BAD_TRANSFERS:
        steps = [m.put(key("refused"), bad.tensor.descriptor, bad.total), *bad.body]
        case = session(f"put/{bad.name}", f"In a put, {bad.edit}.", *steps, ACKED)
        yield case.caused_by(bad.cause).refused(bad.clause, valid["matrix"], bad.edit)
    edit, unfinished = "the client hangs up before the end", m.push(key("refused"), MATRIX)[:-1]
    yield session("put/unfinished", f"In a put, {edit}.", *unfinished, HangUp(), ACKED).refused(
        "transfer.order", valid["matrix"], edit
    )
    yield (
        session(
            "put/absent-device",
            "A tensor is put on a device that the server did not advertise.",
            *m.push(key("refused"), placed(Buffer(48, device_tag=HEXAGON))),
            ACKED,
        )
        .demanding("", Code.DEVICE_UNAVAILABLE)
        .refused("put.device", valid["matrix"], f"device_tag = {HEXAGON}")
    )
    # These are the fixture's own bytes, so a server that takes them serves the same afterwards.
    edit = "the key is one of the fixture's"
    yield session("put/existing-key", f"In a put, {edit}.", *m.push(b"sparse", CSR), ACKED).refused(
        "put.refusal", valid["several-buffers"], edit
    )
    twice = [
        message for tensor in (HALVES[0], LEFT, LEFT) for message in m.push(key("refused"), tensor)
    ]
    yield session("put/bad-member", "The members of a partition overlap.", *twice, ACKED).refused(
        "transfer.composite-error", valid["composite"], "the first member comes twice"
    )
