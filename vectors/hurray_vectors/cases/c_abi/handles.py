"""The version, descriptors, lists and tensor contexts, and handles in great numbers."""

from dataclasses import replace

from ...authoring import Pack
from ...request import Plain, Request
from ...values import integers
from ..descriptor.examples import EXAMPLE
from .check import (
    BUFFER_TOO_SMALL,
    INDEX_OUT_OF_BOUNDS,
    INVALID_MAGIC,
    OK,
    VERSION_MISMATCH,
    checking,
)

DESCRIPTOR = EXAMPLE.descriptor.encode()
_DESTROYED = {
    "early_release_calls": 0,
    "destroy_status": OK,
    "nulled": 1,
    "second_destroy_status": OK,
}
ROUNDS: dict[str, Plain] = {
    "buffer": {"handle": "buffer"},
    "list": {"handle": "list"},
    "context": {"handle": "context", "bytes": DESCRIPTOR},
    "descriptor": {"handle": "descriptor", "bytes": DESCRIPTOR},
    # The last byte is reserved, so a library has done most of its work by the time it refuses.
    "rejection": {"handle": "descriptor", "bytes": DESCRIPTOR[:-1] + b"\x01"},
}


def add(g: Pack) -> None:
    version = checking("version")
    g.accept(
        "version",
        "The library reports ABI version 4.",
        version,
        "abi.version abi.linkage",
        expect={"abi_version": 4},
    )
    for group in (_descriptors, _lists, _contexts, _many):
        group(g)


def _descriptors(g: Pack) -> None:
    def check(**given: int | bytes) -> Request:
        return checking("descriptor", {"bytes": DESCRIPTOR} | given)

    shape = EXAMPLE.descriptor.shape
    read: Plain = {"status": OK, "shape": integers(shape), "overrun": 0, "destroy_status": OK}
    g.accept(
        "descriptor/other-thread",
        "A descriptor is read and destroyed on another thread.",
        check(other_thread=1),
        "abi.thread-handoff",
        expect=read,
    )
    g.accept(
        "descriptor/exact-capacity",
        "The caller's array has just room for the shape.",
        check(capacity=len(shape)),
        "abi.status",
        expect=read,
    )
    g.tolerated(
        "descriptor/short-capacity",
        "The caller's array is one extent short.",
        check(capacity=len(shape) - 1),
        "abi.status",
        expect={"overrun": 0},
        ours={**{"overrun": 0}, **{"shape_status": BUFFER_TOO_SMALL, "rank": len(shape)}},
    )
    g.tolerated(
        "descriptor/input-reused",
        "The caller overwrites the bytes once they are decoded.",
        check(overwrite_input=1),
        "abi.opaque-handles",
        ours=read,
    )
    # The text lists the codes, and never says which fault gives which.
    for name, data, code in (
        ("magic", b"BAAD" + DESCRIPTOR[4:], INVALID_MAGIC),
        ("version", DESCRIPTOR[:4] + b"\x02" + DESCRIPTOR[5:], VERSION_MISMATCH),
    ):
        refusal = check(bytes=data)
        g.tolerated(
            f"descriptor/status-{name}",
            f"A bad {name} has a status of its own.",
            refusal,
            "abi.status",
            ours={"status": code},
        )


def _lists(g: Pack) -> None:
    def expected(count: int) -> Plain:
        return _DESTROYED | {
            "length": count,
            "order": integers(range(count)),
            "get_status": INDEX_OUT_OF_BOUNDS,
            "release_calls": integers([1] * count),
        }

    whole = "abi.list-order abi.list-bounds abi.list-destroy-once abi.list-destroy-nulls"
    for name, description, clauses, count, given in (
        ("empty", "An empty list has no index 0.", "abi.list-bounds abi.list-destroy-nulls", 0, {}),
        ("three", "A list keeps its order and owns its buffers.", whole, 3, {"capacity": 3}),
        ("grows", "255 buffers go in a list with a capacity of 1.", whole, 255, {"capacity": 1}),
        ("no-capacity", "A capacity of 0 is only a hint.", whole, 2, {"capacity": 0}),
        ("spare-capacity", "The length is not the capacity.", whole, 2, {"capacity": 8}),
        ("index-wraps-32-bits", "Index 2^32 is not 0.", "abi.list-bounds", 1, {"index": 2**32}),
        ("index-maximum", "Index 2^64-1 is not -1.", "abi.list-bounds", 1, {"index": 2**64 - 1}),
        (
            "other-thread",
            "A list filled on one thread is read and destroyed on another.",
            "abi.thread-handoff abi.list-destroy-once",
            3,
            {"other_thread": 1},
        ),
    ):
        check = checking("list", {"count": count} | given)
        g.accept(f"list/{name}", description, check, clauses, expect=expected(count))
    g.tolerated(
        "list/capacity-maximum",
        "A capacity that nobody can allocate is ignored, or refused with a status.",
        checking("list", {"count": 2, "capacity": 2**64 - 1}),
        "abi.no-unwinding",
        expect=expected(2),
    )
    g.accept(
        "list/reentry",
        "Each release callback destroys the list again, which the released header forbids.",
        checking("list_reentry", {"count": 3}),
        "abi.list-reentry",
    )


def _contexts(g: Pack) -> None:
    def check(data: bytes, **given: int) -> Request:
        return checking("context", {"bytes": data} | given)

    life = "abi.context-lifetime"
    common = _DESTROYED | {"same_abi_version": 1, "release_calls": 1}
    held: Plain = {**common, "length": len(DESCRIPTOR), "bytes": DESCRIPTOR}
    empty = common | {"length": 0, "null_bytes": 1}
    g.accept(
        "context/plain",
        "A context copies the descriptor, and releases its owner once.",
        check(DESCRIPTOR),
        life,
        expect=held,
    )
    g.accept(
        "context/other-thread",
        "A context is read and destroyed on another thread.",
        check(DESCRIPTOR, other_thread=1),
        f"abi.thread-handoff {life}",
        expect=held,
    )
    g.accept(
        "context/empty",
        "No descriptor is a null pointer and a length of 0.",
        check(b""),
        life,
        expect=empty,
    )
    g.tolerated(
        "context/empty-null",
        "No descriptor, given as a null pointer.",
        check(b"", null_data=1),
        life,
        ours=empty,
    )
    g.tolerated(
        "context/no-callback",
        "The owner needs no release.",
        check(DESCRIPTOR, null_release=1),
        life,
        expect={**held, "release_calls": 0},
    )
    g.tolerated(
        "context/other-version",
        "A context records a version that is not the library's.",
        check(DESCRIPTOR, abi_version=99),
        "abi.context-version",
        ours=held,
    )


def _many(g: Pack) -> None:
    released = {"unreleased": 0}
    for handle in ("buffer", "list", "context"):
        g.accept(
            f"threads/{handle}",
            f"Four threads at once make and destroy {handle}s of their own.",
            checking("concurrency", ROUNDS[handle]),
            "abi.thread-handoff abi.release-once",
            expect=released,
        )

    # A debug build may keep every dead handle for ever, to notice its reuse (abi.debug-detection).
    # So only a leak far larger than a handle fails anybody.
    large = replace(EXAMPLE.descriptor, version_minor=1, trailing=bytes(8192 - len(DESCRIPTOR)))
    g.accept(
        "leak/context-copy",
        "The copy of a descriptor of 8 KiB goes when its context does.",
        checking("repetition", {"handle": "context", "bytes": large.encode(), "allowance": 4096}),
        "abi.destroy abi.context-lifetime",
        expect=released,
    )
    for name, given in ROUNDS.items():
        check = checking("repetition", given)
        g.tolerated(
            f"leak/{name}",
            f"Repeated {name}s leave the heap as it was.",
            check,
            "abi.destroy",
            expect=released,
        )
