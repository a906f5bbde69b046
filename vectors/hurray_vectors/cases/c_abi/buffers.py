"""One buffer: what goes in comes out, it is released once, and its handoff is checked."""

from collections.abc import Callable, Mapping

from ...authoring import Pack
from ...request import Plain, Request
from ...variants import Valid
from ..descriptor.buffers import CLASSES, DEVICES
from .check import INVALID_SYNC_MODE, NULL_POINTER, OK, SYNC_MODE_MISMATCH, changed, checking

_DEFAULTS = {"byte_size": 64, "alignment": 64, "device_tag": 0, "sync_mode": 0, "memory_class": 0}
_CUDA = {"device_tag": 1, "alignment": 4096}
_RELEASED_ONCE = {"release_calls": 1, "same_release_arguments": 1, "same_release_thread": 1}
_ORDER = (
    "If same_release_arguments is 0, check the order: the callback takes the buffer's"
    " pointer first, then the context."
)
_LIFE = "abi.release-once buffer.release-once buffer.no-copy"

# By sync mode: its name in ids, the payload that suits it, and the clause on that payload.
_MODES = (
    ("producer-synced", "none", "abi.synced-payload"),
    ("event", "event", "abi.event-payload"),
    ("consumer-stream", "stream", "abi.stream-payload"),
)


def add(g: Pack) -> None:
    for group in (_lifetimes, _alignments, _devices, _handoffs):
        group(g)


def _buffer(given: Plain) -> Request:
    return checking("buffer", given)


def _round_trip(given: Mapping[str, int]) -> Plain:
    fields = {name: given.get(name, default) for name, default in _DEFAULTS.items()}
    released = {"release_calls": 0} if given.get("null_release") else _RELEASED_ONCE
    return fields | {"same_pointer": 1, "early_release_calls": 0, "destroy_status": OK} | released


def _works(
    verb: Callable[..., Valid], name: str, description: str, clauses: str, **given: int
) -> Valid:
    return verb(
        f"buffer/{name}",
        description,
        _buffer(given),
        clauses,
        expect=_round_trip(given),
        hint=None if given.get("null_release") else _ORDER,
    )


def _lifetimes(g: Pack) -> None:
    _works(
        g.accept,
        "plain",
        "A buffer comes out as it went in, and is released once, when its handle is destroyed.",
        f"{_LIFE} abi.release-thread abi.status buffer.use-after-release buffer.stable-address",
    )
    _works(g.accept, "one-byte", "The smallest buffer is not copied.", _LIFE, byte_size=1)
    _works(g.accept, "large", "A buffer of 1 MiB and one byte.", _LIFE, byte_size=2**20 + 1)
    _works(
        g.accept,
        "other-thread",
        "A handle made on one thread is read and destroyed on another.",
        "abi.thread-handoff abi.release-thread abi.release-once",
        other_thread=1,
    )
    _works(
        g.accept,
        "empty",
        "An empty buffer points at memory that cannot be read.",
        "buffer.empty-untouched buffer.empty-pointer abi.release-once",
        byte_size=0,
    )
    _works(
        g.accept,
        "empty-null",
        "An empty buffer has a null pointer, as the text allows and the released header forbids.",
        "buffer.empty-null",
        byte_size=0,
        null_data=1,
    )
    _works(g.tolerated, "no-callback", "A buffer has no release callback.", _LIFE, null_release=1)


def _alignments(g: Pack) -> None:
    _works(
        g.accept,
        "alignment/exactly-64",
        "The address is a multiple of 64, as declared, and of nothing larger.",
        "buffer.assumed-alignment buffer.no-copy",
        page_offset=64,
    )
    _works(g.accept, "alignment/page", "A buffer starts on a page.", _LIFE, alignment=4096)
    _works(
        g.accept,
        "alignment/empty-1",
        "An empty buffer declares an alignment of 1.",
        "handle.empty-alignment",
        byte_size=0,
        alignment=1,
    )
    for name, given, clause, edit in (
        ("0", {"alignment": 0}, "handle.alignment-power-of-two", "the alignment is 0"),
        ("96", {"alignment": 96}, "handle.alignment-power-of-two", "the alignment is 96"),
        ("32", {"alignment": 32}, "handle.alignment-minimum", "the alignment is 32"),
        ("odd-address", {"page_offset": 1}, "buffer.base-alignment", "the address is odd"),
        ("address-32", {"page_offset": 32}, "buffer.base-alignment", "the address is 32 off"),
        (
            "overstated",
            {"alignment": 4096, "page_offset": 64},
            "buffer.declared-alignment",
            "an address that is a multiple of only 64 is declared as one of 4096",
        ),
    ):
        check = _buffer(given)
        g.refused(
            f"buffer/alignment/{name}",
            f"In a new buffer, {edit}.",
            Valid("c-abi/buffer/plain").becomes(edit, check),
            clause,
        )


def _devices(g: Pack) -> None:
    # The rules on tags bind readers, and whoever calls hurray_buffer_from_ptr is a producer.
    for tag, (device, allowed) in enumerate(DEVICES.items()):
        for number, memory in enumerate(CLASSES):
            if tag == number == 0:
                continue
            name, description = f"device/{device}/{memory}", f"A buffer is {memory} on {device}."
            given = {"device_tag": tag, "memory_class": number, "alignment": 4096}
            if number in allowed:
                clauses = "handle.device-class handle.class-preserved"
                _works(g.tolerated, name, description, clauses, **given)
            else:
                twin = f"buffer/device/{device}/standard" if tag else "buffer/alignment/page"
                check = _buffer(given)
                g.refused(
                    f"buffer/{name}",
                    description,
                    Valid(f"c-abi/{twin}").becomes(f"the class is {memory}", check),
                    "handle.device-class",
                )
    _works(
        g.tolerated,
        "device/above-4-gib",
        "A CUDA buffer, which the host cannot read, has a size that needs more than 32 bits.",
        "buffer.no-copy device.no-host-access",
        byte_size=2**32 + 64,
        **_CUDA,
    )
    for field, value, clause in (
        ("device_tag", 0x09, "handle.device-reserved"),
        ("device_tag", 0xFF, "handle.device-invalid"),
        ("memory_class", 0x04, "handle.class-reserved"),
        ("memory_class", 0xFF, "handle.class-reserved"),
        ("memory_class", 0xF0, "handle.device-class"),
        ("sync_mode", 1, "handle.cpu-sync-mode"),
        ("sync_mode", 2, "handle.cpu-sync-mode"),
    ):
        edit = f"{field} is 0x{value:02X}"
        name = f"device/{field}-{value:02x}"
        check = _buffer({field: value})
        g.refused(
            f"buffer/{name}",
            f"In what would be a plain CPU buffer, {edit}.",
            Valid("c-abi/buffer/plain").becomes(edit, check),
            clause,
        )


def _handoff(mode: int, payload: str, **more: int) -> Request:
    given: Plain = {**_CUDA, "sync_mode": mode, "payload": payload, **more}
    return checking("handoff", given)


def _handoffs(g: Pack) -> None:
    done, mismatch = ({"status": code, "release_calls": 1} for code in (OK, SYNC_MODE_MISMATCH))
    g.accept(
        "handoff/cpu",
        "A CPU buffer is handed off with no payload.",
        checking("handoff", {"payload": "none"}),
        "abi.synced-payload",
        expect=done,
    )

    for mode, (name, suitable, clause) in enumerate(_MODES):
        for _, payload, _ in _MODES:
            description = f"A {name} buffer is handed off with the payload `{payload}`."
            check = _handoff(mode, payload)
            if payload == suitable:
                g.accept(f"handoff/{name}/with-{payload}", description, check, clause, expect=done)
            else:
                g.accept(
                    f"handoff/{name}/with-{payload}",
                    description,
                    check,
                    f"abi.sync-mismatch {clause} abi.release-once",
                    expect=mismatch,
                )

    for mode, fault, change, lack in (
        (1, "null-event", {"null_handle": 1}, "no event"),
        (1, "null-release", {"null_event_release": 1}, "no function to release its event"),
        (1, "other-device", {"payload_device_tag": 2}, "an event of another device"),
        (1, "cpu-event", {"payload_device_tag": 0}, "an event tagged as the CPU's"),
        (2, "null-stream", {"null_handle": 1}, "no stream"),
        (2, "other-device", {"payload_device_tag": 2}, "a stream of another device"),
    ):
        name, payload, clause = _MODES[mode]
        check = _handoff(mode, payload, **change)
        # A null member is also "a required pointer argument that is NULL".
        also = [{"status": NULL_POINTER}] if fault.startswith("null") else []
        g.accept(
            f"handoff/{name}/{fault}",
            f"The payload has {lack}.",
            check,
            f"{clause} abi.sync-mismatch",
            expect=mismatch,
            alternatives=changed(mismatch, also),
        )

    g.tolerated(
        "handoff/event/not-released",
        "The handoff leaves the event for the consumer to release, after its own waits.",
        _handoff(1, "event", payload_device_tag=1),
        "sync.event-release",
        ours={"status": OK, "event_release_calls": 0},
    )

    for mode in (0x03, 0xFE, 0xFF):
        # The text does not say whether a creation that fails releases the buffer. Twice is wrong.
        g.accept(
            f"handoff/mode-{mode:02x}",
            f"There is no sync mode 0x{mode:02X}.",
            checking("handoff", {"sync_mode": mode, "payload": "none"}),
            "abi.sync-invalid abi.release-once",
            expect={"status": INVALID_SYNC_MODE, "release_calls": 0},
            alternatives=changed(
                {"status": INVALID_SYNC_MODE, "release_calls": 0}, [{"release_calls": 1}]
            ),
        )
    g.tolerated(
        "handoff/refusal-keeps-buffer",
        "A buffer that is refused stays with its caller.",
        _handoff(4, "none"),
        "abi.release-once",
        ours={"status": INVALID_SYNC_MODE, "release_calls": 0},
    )
