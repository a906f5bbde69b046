"""What a server may offer: transcoding, shards, composites and puts."""

from ... import messages as m
from ...authoring import Pack
from ...messages import Code
from ...sections import Buffer
from .._containers.composites import LEFT
from .._containers.samples import CSR, EMPTY, MATRIX, VECTOR
from .faults import BAD_TRANSFERS, placed
from .fixture import COLUMNS, HALVES, LARGE, NESTED, sent
from .script import Await, HangUp
from .server import GET, HEXAGON, TENSOR, VERSION_1, session

ACKED = Await("ack", 1)


def add(g: Pack) -> None:
    for section in (_transcoding, _parallel, _composites, _puts):
        section(g)
    g.tolerated(
        "rdma-offered",
        "A server that has no RDMA sends frames to a client that has.",
        session(*GET, flags=m.RDMA_DATA_PLANE | m.RDMA_GPUDIRECT),
        "transfer.has-frames",
        expect=sent(MATRIX),
    )


def _transcoding(g: Pack) -> None:
    feature = "network.server.transcoding"
    # Nobody outside knows a server's memory limit, so the stored layout is always a right answer.
    for name, key, tensor, wanted in (
        ("to-columns", b"matrix", MATRIX, 2),
        ("to-rows", b"columns", COLUMNS, 1),
    ):
        g.accept(
            f"transcode/{name}",
            "The layout is the preferred or the stored one, and the elements are the same.",
            session(m.request(key, [wanted], flags=m.ALLOW_TRANSCODE), TENSOR).needing(feature),
            "transcode.preserves-elements negotiation.layout-reported",
            expect=sent(tensor, layout=wanted),
            alternatives=[sent(tensor)],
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
        g.tolerated(
            f"transcode/{name}",
            description,
            session(asked, TENSOR).needing(feature),
            clause,
            expect=sent(tensor, layout=0),
            ours={"sent.tensor[0].layout_tag": str(ours)},
        )


def _parallel(g: Pack) -> None:
    feature, rules = (
        "network.server.parallel",
        "parallel.shard-fields parallel.consistent parallel.cover",
    )
    g.accept(
        "parallel/not-allowed",
        "Without PARALLEL_OK a tensor comes whole, whatever the hellos say.",
        session(m.request(b"large"), TENSOR, flags=m.PARALLEL_STREAMS).needing(feature),
        "transfer.encoding",
        expect=sent(LARGE),
    )
    for key, tensor, shards in (("large", LARGE, 4), ("matrix", MATRIX, 3)):
        g.tolerated(
            f"parallel/{key}",
            "Shards, on any streams, agree and tile the tensor.",
            session(m.request(key.encode(), flags=m.PARALLEL_OK), TENSOR, flags=m.PARALLEL_STREAMS)
            .needing(feature)
            .binding(rules),
            rules,
            expect=sent(tensor),
            ours={"sent.total_shards": str(shards)},
            grades=rules,
        )


def _composites(g: Pack) -> None:
    for key, tensors in (("partition", HALVES), ("nested", NESTED)):
        g.accept(
            f"composite/{key}",
            "A head with no frames comes first, and then its members in pre-order.",
            session(m.request(key.encode()), TENSOR).needing("network.server.composite"),
            "transfer.composite-order transfer.empty-no-frames",
            expect=sent(*tensors),
        )


def _puts(g: Pack) -> None:
    def key(name: str) -> bytes:
        return f"conformance/{name}".encode()

    g.accept(
        "put/answered",
        "A put is acknowledged or refused with ERROR; no server has to take it.",
        session(*m.push(key("answered"), VECTOR), Await("ack error")),
        "put.refusal put.encoding",
        expect=VERSION_1,
    )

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
        valid[name] = g.tolerated(
            f"put/{name}",
            f"A tensor is put {description}.",
            session(*pushed, ACKED),
            f"put.encoding {clause}",
        )

    for bad in BAD_TRANSFERS:
        steps = [m.put(key("refused"), bad.tensor.descriptor, bad.total), *bad.body]
        case = session(*steps, ACKED)
        (g.reject if bad.cause else g.refused)(
            f"put/{bad.name}",
            f"In a put, {bad.edit}.",
            valid["matrix"].becomes(bad.edit, case.caused_by(bad.cause)),
            bad.clause,
        )
    edit, unfinished = "the client hangs up before the end", m.push(key("refused"), MATRIX)[:-1]
    g.refused(
        "put/unfinished",
        f"In a put, {edit}.",
        valid["matrix"].becomes(edit, session(*unfinished, HangUp(), ACKED)),
        "transfer.order",
    )
    g.refused(
        "put/absent-device",
        "A tensor is put on a device that the server did not advertise.",
        valid["matrix"].becomes(
            f"device_tag = {HEXAGON}",
            session(
                *m.push(key("refused"), placed(Buffer(48, device_tag=HEXAGON))), ACKED
            ).demanding("", Code.DEVICE_UNAVAILABLE),
        ),
        "put.device",
    )
    # These are the fixture's own bytes, so a server that takes them serves the same afterwards.
    edit = "the key is one of the fixture's"
    g.refused(
        "put/existing-key",
        f"In a put, {edit}.",
        valid["several-buffers"].becomes(edit, session(*m.push(b"sparse", CSR), ACKED)),
        "put.refusal",
    )
    twice = [
        message for tensor in (HALVES[0], LEFT, LEFT) for message in m.push(key("refused"), tensor)
    ]
    g.refused(
        "put/bad-member",
        "The members of a partition overlap.",
        valid["composite"].becomes("the first member comes twice", session(*twice, ACKED)),
        "transfer.composite-error",
    )
