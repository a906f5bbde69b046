"""The RDMA data plane: its handshake for anybody, and the write itself under our profile.

A sender may always use frames, and a receiver may always decline. A peer that keeps out of the
handshake in this way has no fault.
"""

from collections.abc import Callable

from ... import messages as m
from ...authoring import Pack
from ...tensor import Tensor
from ...variants import Valid
from .._containers.samples import CSR, MATRIX, page_aligned
from . import client, client_options, server
from .fixture import HALVES, LARGE, sent
from .script import REFUSAL, Await, HangUp, Offer, Step, Transcript
from .server_options import ACKED

_PROFILE = "network-profile"
_FLAGS = m.RDMA_DATA_PLANE | m.RDMA_GPUDIRECT
_SERVER, _CLIENT = "network.server.rdma", "network.client.rdma"
# What a sender owes whether or not an ERROR in place of RDMA_READY closes the stream.
_OFFERING = "rdma.register-order rdma.length rdma.setup-failure rdma.completion"
_ANSWERING = "rdma.length rdma.destination-order"


def add(g: Pack) -> None:
    _server_sends(g.under("network/server/rdma/get"))
    _server_receives(g.under("network/server/rdma/put"))
    _client_sends(g.under("network/client/rdma/put"))
    _client_receives(g.under("network/client/rdma/get"))


def _of_server(*steps: Step) -> Transcript:
    return server.session(*steps, flags=_FLAGS).needing(_SERVER)


def _of_client(case: Transcript) -> Transcript:
    return case.giving({"rdma": "1"}).needing(_CLIENT)


def _server_sends(g: Pack) -> None:
    def asking(*steps: Step) -> Transcript:
        return _of_server(m.request(b"large"), *steps)

    g.accept(
        "offer",
        "An offer follows the descriptor, on its stream, and has the tensor's length.",
        asking(Await("offer tensor")).answering("none"),
        "rdma.register-order rdma.length handle.page-alignment",
        expect=server.VERSION_1,
    )
    _sends(g, _SERVER, asking(server.TENSOR), asking(REFUSAL))


def _client_sends(g: Pack) -> None:
    tensors = [page_aligned(LARGE)]
    whole = _of_client(client_options.put(tensors, m.ACK, flags=_FLAGS))
    _sends(g, _CLIENT, whole, whole)


def _sends(g: Pack, feature: str, whole: Transcript, refusing: Transcript) -> None:
    """The peer has `LARGE` to send, and the runner answers its offer."""
    # Silence is charged to the first clause, and is what a peer that closes the stream gives.
    declined = g.tolerated(
        "declined",
        "An offer is answered with ERROR. The sender falls back to frames, or closes the stream.",
        whole.answering("decline").binding(_OFFERING),
        f"net.error-closes {_OFFERING}",
        expect=sent(LARGE),
        grades="rdma.register-order rdma.length rdma.setup-failure",
    )
    change = "the receiver registers a destination with an empty key"
    g.reject(
        "unusable",
        "A sender that cannot write to the destination says so with ERROR.",
        declined.becomes(change, refusing.answering("unusable").demanding("error")),
        "rdma.gpudirect-failure",
    )

    profile = f"{feature}.profile"
    written = g.accept(
        "written",
        "Every byte is in the destination by the time of the end message.",
        whole.answering("accept").needing(profile),
        "rdma.completion",
        _PROFILE,
        expect=sent(LARGE),
    )
    g.accept(
        "no-destination",
        "With nowhere to write, the sender uses frames.",
        whole.answering("no-destination").needing(profile),
        "rdma.no-destination",
        _PROFILE,
        expect=sent(LARGE),
    )
    change = "the destination is one byte too long"
    case = whole.answering("long").needing(profile)
    g.refused("long", f"In the handshake, {change}.", written.becomes(change, case), "rdma.length")


def _server_receives(g: Pack) -> None:
    def putting(manner: str, *then: Step) -> Transcript:
        tensor = page_aligned(MATRIX)
        announced = m.push(b"conformance/rdma", tensor)[0]
        return _of_server(announced, Offer(tensor, manner, 1), *then, ACKED)

    # No server has to take a put, so every case here is `either`.
    rules = f"rdma.setup-failure {_ANSWERING}"
    g.tolerated(
        "foreign",
        "An offer with a key of no library is answered with RDMA_READY or ERROR.",
        putting("foreign").binding(rules),
        f"put.encoding {rules}",
        grades=rules,
    )
    profile, rules = f"{_SERVER}.profile", f"rdma.read-after-end {_ANSWERING}"
    written = g.tolerated(
        "written",
        "A put is acknowledged only after the end message.",
        putting("write").needing(profile).binding(rules),
        f"put.encoding {rules}",
        grades=rules,
    )
    _spoilt(g, written, lambda *how: putting(*how).needing(profile), g.refused)


def _client_receives(g: Pack) -> None:
    def getting(*steps: Step) -> Transcript:
        return _of_client(client.get(*steps, flags=_FLAGS))

    def offered(tensor: Tensor, manner: str) -> list[Step]:
        return [m.transfer(tensor)[0], Offer(tensor, manner, 0) if tensor.data else m.END]

    matrix = page_aligned(MATRIX)
    g.accept(
        "frames",
        "A server that advertises RDMA sends frames all the same.",
        getting(*client.ANSWER),
        "rdma.either-path",
        expect=client.contents(MATRIX),
    )
    rules = f"rdma.either-path {_ANSWERING}"
    g.tolerated(
        "foreign",
        "An offer with a key of no library is answered with RDMA_READY or ERROR.",
        getting(*offered(matrix, "foreign")).binding(rules),
        f"rdma.setup-failure {rules}",
        expect=client.contents(matrix),
        grades=rules,
    )

    def writing(tensors: list[Tensor], manner: str, *then: Step) -> Transcript:
        steps = [step for tensor in tensors for step in offered(tensor, manner)]
        features = (feature for tensor in tensors for feature in tensor.descriptor.features)
        return getting(*steps, *then).needing(f"{_CLIENT}.profile", *features)

    for name, description, tensors in [
        ("several-buffers", "The destination holds the buffers end to end.", [page_aligned(CSR)]),
        ("composite", "Each member has a handshake of its own.", [*map(page_aligned, HALVES)]),
        ("written", "The destination has wrong bytes until just before the end.", [matrix]),
    ]:
        written = g.accept(
            name,
            description,
            writing(tensors, "write"),
            f"rdma.read-after-end {_ANSWERING}",
            _PROFILE,
            expect=client.contents(*tensors),
        )
    _spoilt(g, written, lambda *how: writing([matrix], *how), g.reject)


def _spoilt(
    g: Pack, written: Valid, case: Callable[..., Transcript], unfinished: Callable[..., None]
) -> None:
    """Writes that go wrong. `case` takes the offer's manner, and the steps that follow it."""
    for verb, manner, then, change, clause in [
        (unfinished, "abandon", [HangUp()], "the sender hangs up half way", "transfer.order"),
        (g.refused, "unwritten", [], "the end comes with nothing written", "rdma.completion"),
        (g.refused, "long", [], "the offer is one byte too long", "rdma.length"),
    ]:
        variant = written.becomes(change, case(manner, *then))
        verb(manner, f"In a write, {change}.", variant, clause)
