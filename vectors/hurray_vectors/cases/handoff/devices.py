"""The three sync modes, with a producer whose write is held back.

A consumer may refuse a mode other than 0, as metadata.md tells it to (ruling handle-bytes). So a
case that lends one is `either`, and binds whoever takes it.
"""

from ...authoring import Pack
from ...request import Plain, Request
from ...tensor import Tensor
from .._containers.samples import page_aligned
from .requests import ALIGNED, DEVICE_TAGS, checking, distinct, released

PRODUCER_SYNCED, EVENT, CONSUMER_STREAM = range(3)
_SIZE = 1024
_RULINGS = "hand-offs handle-bytes"
# A producer may answer in a mode of its own, and then shows that mode's clause instead.
_WANTED = (
    ("producer-synced", "abi.host-wait"),
    ("event", "abi.event-recorded"),
    ("consumer-stream", "abi.stream-dependency"),
)


def add(g: Pack) -> None:
    for device in ("opencl", "cuda"):
        for name, topic in (("consume", _consume), ("produce", _produce), ("pass-on", _pass_on)):
            topic(g.under(f"{g.name}/{device}/{name}"), device)


def lent(device: str, mode: int) -> Tensor:
    return page_aligned(distinct(_SIZE, "lent"), device_tag=DEVICE_TAGS[device], sync_mode=mode)


def _on(device: str, check: str, tensor: Tensor, **more: int) -> tuple[Request, Plain]:
    """The request, and the data that must come out of it."""
    request = checking(check, [tensor], device=device, **more).needing(f"handoff.{device}")
    return request, {"data[0]": request.input["tensor[0].data[0]"]}


def _consume(g: Pack, device: str) -> None:
    def consuming(mode: int, **more: int) -> tuple[Request, Plain]:
        tensor = lent(device, mode)
        request, data = _on(device, "consume", tensor, sync_mode=mode, **more)
        return request, {**data, **released(tensor), "event_release_calls": int(mode == EVENT)}

    request, answer = consuming(PRODUCER_SYNCED)
    description = "A buffer whose producer has waited is used at once, and released once."
    g.accept("producer-synced", description, request, "buffer.release-once", expect=answer)
    for name, description, (request, answer), own in [
        (
            "event",
            "The consumer's stream waits for the event, which is released once.",
            consuming(EVENT),
            "sync.consumer-inspects sync.event-wait sync.event-release",
        ),
        (
            "declared-stream",
            "The buffer is kept until the work on the declared stream is done.",
            consuming(CONSUMER_STREAM),
            "",
        ),
        (
            "other-stream",
            "A stream that was not declared waits for the one that was.",
            consuming(CONSUMER_STREAM, other_stream=1),
            "sync.consumer-inspects sync.consumer-stream",
        ),
    ]:
        clauses, expect = f"{own} sync.release-after-work", {**answer, "released_early": 0}
        g.tolerated(name, description, request, clauses, _RULINGS, expect=expect, grades=clauses)


def _produce(g: Pack, device: str) -> None:
    def producing(name: str, mode: int, **more: int) -> tuple[Request, Plain]:
        tensor = distinct(_SIZE, name)
        request, data = _on(device, "produce", tensor, wanted_sync_mode=mode, **more)
        return request, {**data, **ALIGNED, "has_payload": 1, "device_tag": DEVICE_TAGS[device]}

    for mode, (name, clause) in enumerate(_WANTED):
        request, answer = producing(name, mode)
        description = f"A new buffer is wanted in the mode {name}, and read as its handle says."
        clauses = f"sync.producer-ordering {clause} buffer.declared-alignment"
        g.accept(name, description, request, clauses, expect=answer)
    request, answer = producing("other-thread", EVENT, threads=1)
    description = "The event and the buffer are released on another thread."
    clauses = "abi.event-release-thread buffer.release-any-thread"
    g.accept("other-thread", description, request, clauses, expect=answer)
    request, answer = producing("page", PRODUCER_SYNCED)
    g.tolerated(
        "page",
        "A device's buffer starts on a page, and says so.",
        request,
        "buffer.page-aligned handle.page-alignment",
        expect=answer,
        ours={"off_page": 0, "declared_below_page": 0},
    )


def _pass_on(g: Pack, device: str) -> None:
    tensor = lent(device, CONSUMER_STREAM)
    for mode, (name, clause) in enumerate(_WANTED):
        modes = {"sync_mode": CONSUMER_STREAM, "wanted_sync_mode": mode}
        request, data = _on(device, "pass_on", tensor, **modes)
        clauses = f"sync.producer-ordering {clause}"
        g.tolerated(
            name,
            f"A buffer that is still being written is handed on, and the mode {name} is wanted.",
            request,
            f"{clauses} buffer.no-copy",
            _RULINGS,
            expect={**data, **released(tensor), "has_payload": 1, "same_addresses": 1},
            grades=clauses,
        )
