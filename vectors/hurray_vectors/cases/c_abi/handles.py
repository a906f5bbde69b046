"""The version, descriptors, lists and tensor contexts, and handles in great numbers."""

from collections.abc import Iterator
from dataclasses import replace

from ...case import Case
from ...values import integers
from ..descriptor.examples import EXAMPLE
from .check import (
    BUFFER_TOO_SMALL,
    INDEX_OUT_OF_BOUNDS,
    INVALID_MAGIC,
    OK,
    VERSION_MISMATCH,
    Check,
    Plain,
)

DESCRIPTOR = EXAMPLE.descriptor.encode()
_DESTROYED = {
    "early_release_calls": 0,
    "destroy_status": OK,
    "nulled": 1,
    "second_destroy_status": OK,
}
_ROUNDS: dict[str, Plain] = {
    "buffer": {"handle": "buffer"},
    "list": {"handle": "list"},
    "context": {"handle": "context", "bytes": DESCRIPTOR},
    "descriptor": {"handle": "descriptor", "bytes": DESCRIPTOR},
    # The last byte is reserved, so a library has done most of its work by the time it refuses.
    "rejection": {"handle": "descriptor", "bytes": DESCRIPTOR[:-1] + b"\x01"},
}


def cases() -> Iterator[Case]:
    version = Check("version", "The library reports ABI version 4.", "version")
    yield version.demands("abi.version abi.linkage", {"abi_version": 4})
    for group in (_descriptors, _lists, _contexts, _many):
        yield from group()


def _descriptors() -> Iterator[Case]:
    def check(name: str, description: str, **given: int | bytes) -> Check:
        return Check(f"descriptor/{name}", description, "descriptor", {"bytes": DESCRIPTOR} | given)

    shape = EXAMPLE.descriptor.shape
    read: Plain = {"status": OK, "shape": integers(shape), "overrun": 0, "destroy_status": OK}
    yield check(
        "other-thread", "A descriptor is read and destroyed on another thread.", other_thread=1
    ).demands("abi.thread-handoff", read)
    yield check(
        "exact-capacity", "The caller's array has just room for the shape.", capacity=len(shape)
    ).demands("abi.status", read)
    yield check(
        "short-capacity", "The caller's array is one extent short.", capacity=len(shape) - 1
    ).tolerated(
        "abi.status", {"overrun": 0}, {"shape_status": BUFFER_TOO_SMALL, "rank": len(shape)}
    )
    yield check(
        "input-reused", "The caller overwrites the bytes once they are decoded.", overwrite_input=1
    ).tolerated("abi.opaque-handles", {}, read)
    # The text lists the codes, and never says which fault gives which.
    for name, data, code in (
        ("magic", b"BAAD" + DESCRIPTOR[4:], INVALID_MAGIC),
        ("version", DESCRIPTOR[:4] + b"\x02" + DESCRIPTOR[5:], VERSION_MISMATCH),
    ):
        refusal = check(f"status-{name}", f"A bad {name} has a status of its own.", bytes=data)
        yield refusal.tolerated("abi.status", {}, {"status": code})


def _lists() -> Iterator[Case]:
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
        check = Check(f"list/{name}", description, "list", {"count": count} | given)
        yield check.demands(clauses, expected(count))
    yield Check(
        "list/capacity-maximum",
        "A capacity that nobody can allocate is ignored, or refused with a status.",
        "list",
        {"count": 2, "capacity": 2**64 - 1},
    ).tolerated("abi.no-unwinding", expected(2))
    yield Check(
        "list/reentry",
        "Each release callback destroys the list again, which the released header forbids.",
        "list_reentry",
        {"count": 3},
    ).tolerated("abi.list-reentry", {})


def _contexts() -> Iterator[Case]:
    def check(name: str, description: str, data: bytes, **given: int) -> Check:
        return Check(f"context/{name}", description, "context", {"bytes": data} | given)

    life = "abi.context-lifetime"
    common = _DESTROYED | {"same_abi_version": 1, "release_calls": 1}
    held: Plain = {**common, "length": len(DESCRIPTOR), "bytes": DESCRIPTOR}
    empty = common | {"length": 0, "null_bytes": 1}
    yield check(
        "plain", "A context copies the descriptor, and releases its owner once.", DESCRIPTOR
    ).demands(life, held)
    yield check(
        "other-thread",
        "A context is read and destroyed on another thread.",
        DESCRIPTOR,
        other_thread=1,
    ).demands(f"abi.thread-handoff {life}", held)
    yield check("empty", "No descriptor is a null pointer and a length of 0.", b"").demands(
        life, empty
    )
    yield check(
        "empty-null", "No descriptor, given as a null pointer.", b"", null_data=1
    ).tolerated(life, {}, empty)
    yield check("no-callback", "The owner needs no release.", DESCRIPTOR, null_release=1).tolerated(
        life, {**held, "release_calls": 0}
    )
    yield check(
        "other-version",
        "A context records a version that is not the library's.",
        DESCRIPTOR,
        abi_version=99,
    ).tolerated("abi.context-version", {}, held)


def _many() -> Iterator[Case]:
    released = {"unreleased": 0}
    for handle in ("buffer", "list", "context"):
        yield Check(
            f"threads/{handle}",
            f"Four threads at once make and destroy {handle}s of their own.",
            "concurrency",
            _ROUNDS[handle],
        ).demands("abi.thread-handoff abi.release-once", released)

    # A debug build may keep every dead handle for ever, to notice its reuse (abi.debug-detection).
    # So only a leak far larger than a handle fails anybody.
    large = replace(EXAMPLE.descriptor, version_minor=1, trailing=bytes(8192 - len(DESCRIPTOR)))
    yield Check(
        "leak/context-copy",
        "The copy of a descriptor of 8 KiB goes when its context does.",
        "repetition",
        {"handle": "context", "bytes": large.encode(), "allowance": 4096},
    ).demands("abi.destroy abi.context-lifetime", released)
    for name, given in _ROUNDS.items():
        check = Check(
            f"leak/{name}", f"Repeated {name}s leave the heap as it was.", "repetition", given
        )
        yield check.tolerated("abi.destroy", released)
