"""Buffers in host memory: their alignment, who may write to them, and when they are released."""

from ... import element_types as t
from ...authoring import Pack
from ...container import Stream
from ...numeric import question
from ...request import Plain, Request, reading
from ...tensor import Tensor
from .._containers.samples import CSR, EMPTY, MATRIX, PER_CHANNEL, page_aligned
from ..tensor.samples import laid_out
from .requests import DEVICE_TAGS, checking, checking_bytes, distinct, given, released

_PRODUCED = "buffer.base-alignment buffer.declared-alignment buffer.immutable buffer.stable-address"
_CONSUMED = "buffer.release-once buffer.use-after-release"
_PASSED = "buffer.no-copy buffer.release-once"


def add(g: Pack) -> None:
    for name, topic in (
        ("produce", _produce),
        ("consume", _consume),
        ("pass-on", _pass_on),
        ("capsule", _capsules),
    ):
        topic(g.under(f"{g.name}/{name}"))


def _produce(g: Pack) -> None:
    alike = [distinct(48, seed) for seed in "abcd"]
    odd = [distinct(size, "odd") for size in (1, 3, 17, 65)]
    for name, description, tensors, more in [
        ("one-size", "Four tensors could all use one scratch buffer.", alike, ""),
        ("odd-sizes", "Small tensors could be packed one after another.", odd, ""),
        ("page", "Two tensors declare the alignment of a page.", [*map(page_aligned, odd[2:])], ""),
        ("sparse", "A tensor has three buffers.", [CSR, MATRIX], ""),
        (
            "quantized",
            "Scales and zero points stay as they were given.",
            [PER_CHANNEL, MATRIX],
            "buffer.parameters-immutable",
        ),
    ]:
        read = checking_bytes("produce", tensors, reading(Stream(tuple(tensors))))
        for prefix, request in (
            ("", checking("produce", tensors)),
            ("stream/", read.needing("stream")),
        ):
            g.accept(
                prefix + name, description, request, f"{_PRODUCED} {more}", expect=given(tensors)
            )
    g.accept(
        "other-thread",
        "The buffers are released on another thread than made them.",
        checking("produce", alike, threads=1),
        "buffer.release-any-thread",
        expect=given(alike),
    )


def _reading(check: str, tensor: Tensor, **more: int) -> tuple[Request, Plain]:
    """The request, and the answer of a consumer that reads the tensor and then releases it."""
    asked = (question.values if tensor.descriptor.quantization else question.elements)(tensor)
    request = checking(check, [tensor], ask=asked.operation, **more).needing(asked.operation)
    return request, {**asked.reply(), **released(tensor)}


def _consume(g: Pack) -> None:
    for name, description, tensor in [
        ("matrix", "A buffer is read, and then released once.", MATRIX),
        ("sparse", "Each of three buffers is released once.", CSR),
        ("empty", "An empty buffer is released too.", EMPTY),
    ]:
        request, answer = _reading("consume", tensor)
        g.accept(name, description, request, _CONSUMED, expect=answer)
    # The text lets a consumer, as the owner, write to the data. The parameters are read-only.
    request, answer = _reading("consume", PER_CHANNEL)
    g.accept(
        "quantized",
        "Dequantizing writes to neither the scales nor the zero points.",
        request,
        f"buffer.parameters-immutable {_CONSUMED}",
        expect={**answer, "changed[1]": 0, "changed[2]": 0},
    )
    for device in ("cuda", "rocm"):
        tag = DEVICE_TAGS[device]
        tensor = page_aligned(MATRIX, device_tag=tag)
        request, _ = _reading("consume", tensor, alignment=4096, device_tag=tag, may_refuse=1)
        g.accept(
            f"{device}-on-host",
            f"The host is asked for elements that are in {device} memory.",
            request,
            "device.no-host-access buffer.release-once",
            expect={"refused": 1, **released(tensor)},
            # The buffer is the producer's until the consumer retains it.
            alternatives=[{"refused": 1, "release_calls": 0}],
        )


def _pass_on(g: Pack) -> None:
    def passed(tensor: Tensor) -> Plain:
        return {"same_addresses": 1, "early_release_calls": 0, **released(tensor)}

    for name, description, tensor in [
        ("matrix", "A buffer is handed on with no copy, and kept while it is held.", MATRIX),
        ("sparse", "So is each of three.", CSR),
    ]:
        g.accept(name, description, checking("pass_on", [tensor]), _PASSED, expect=passed(tensor))
    for name, description, request, clauses in [
        (
            "three-consumers",
            "A buffer is released when the last of three consumers lets go.",
            checking("pass_on", [MATRIX], consumers=3),
            "buffer.shared-count",
        ),
        (
            "racing-consumers",
            "Two threads release 4096 handles of one buffer at once.",
            checking("pass_on", [MATRIX], consumers=4096, threads=2, rounds=16),
            "abi.atomic-counts buffer.shared-count buffer.release-any-thread",
        ),
    ]:
        shared = request.needing("handoff.shared_count")
        g.accept(name, description, shared, clauses, expect=passed(MATRIX))


def _capsules(g: Pack) -> None:
    careful = {"asked_context_version": 1, "destroyed_borrowed": 0, "wrong_handles": 0}
    clauses = "abi.context-version abi.context-borrow abi.list-borrow abi.opaque-handles"
    for name, description, tensor in [
        ("matrix", "A caller checks the context, borrows, and destroys what it owns.", MATRIX),
        ("sparse", "The list has three buffers.", CSR),
    ]:
        request, answer = _reading("consume_capsule", tensor)
        expect = {**answer, **careful, "undestroyed": 0}
        g.accept(name, description, request, f"{clauses} abi.destroy", expect=expect)
    request, _ = _reading("consume_capsule", MATRIX, context_version=5, may_refuse=1)
    description = "A caller looks at a newer context's version, whatever it then does."
    g.accept("newer-context", description, request, "abi.context-version", expect=careful)
    request, answer = _reading("consume_capsule", laid_out(t.INT16, (2, 3)))
    g.tolerated(
        "library-version",
        "A caller asks for the library's version before anything else.",
        request,
        "abi.version-check",
        expect=answer,
        ours={"asked_abi_version": 1},
    )
