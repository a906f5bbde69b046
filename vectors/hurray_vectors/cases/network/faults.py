"""Transfers of the matrix that break a sender's rule, in an answer or in a put alike."""

from dataclasses import dataclass, replace

from ... import messages as m
from ...messages import Message
from ...sections import Buffer
from ...tensor import Tensor
from .._containers.samples import EMPTY, MATRIX

(_DATA,) = MATRIX.data
_CONTIGUOUS, _TOTAL = "transfer.frames-contiguous", "transfer.frames-total"


def placed(buffer: Buffer) -> Tensor:
    return replace(MATRIX, descriptor=replace(MATRIX.descriptor, buffers=(buffer,)))


@dataclass(frozen=True)
class BadTransfer:
    """`body` follows the message that announces `tensor` and `total`.

    `cause` is the sender's breach, where `clause` is a duty of the receiver. Only then must every
    receiver refuse.
    """

    name: str
    edit: str
    clause: str
    body: list[Message]
    total: int = len(_DATA)
    tensor: Tensor = MATRIX
    cause: str = ""


def _frames(*pieces: tuple[int, bytes]) -> list[Message]:
    return [*(m.frame(*piece) for piece in pieces), m.END]


BAD_TRANSFERS = [
    BadTransfer(
        "gap", "a frame skips 8 bytes", _CONTIGUOUS, _frames((0, _DATA[:8]), (16, _DATA[16:]))
    ),
    BadTransfer(
        "overlap",
        "a frame goes back 8 bytes",
        _CONTIGUOUS,
        _frames((0, _DATA[:24]), (16, _DATA[16:40])),
    ),
    BadTransfer("far-offset", "a frame is at 2^64-8", _CONTIGUOUS, _frames((2**64 - 8, _DATA))),
    BadTransfer("too-few", "the frames stop short", _TOTAL, _frames((0, _DATA[:40]))),
    BadTransfer("too-many", "the frames run over", _TOTAL, _frames((0, _DATA + b"more"))),
    BadTransfer("huge-total", "the total is 2^62", _TOTAL, m.body(MATRIX), total=2**62),
    BadTransfer(
        "small-total",
        "the total and the frames are short of the buffer",
        _TOTAL,
        _frames((0, _DATA[:40])),
        total=40,
    ),
    BadTransfer(
        "large-total",
        "the total and the frames pass the buffer",
        _TOTAL,
        _frames((0, _DATA + b"more")),
        total=52,
    ),
    BadTransfer(
        "short-frame",
        "a frame ends inside its offset",
        "transfer.encoding",
        [m.frame(0, b"").shortened(1), *m.body(MATRIX)],
    ),
    BadTransfer(
        "empty-frame",
        "an empty tensor has a frame of no bytes",
        "transfer.empty-no-frames",
        _frames((0, b"")),
        total=0,
        tensor=EMPTY,
    ),
    # TCP is the network transport, whichever machine the peer is on.
    BadTransfer(
        "sync-mode",
        "the buffer waits on an event",
        "net.sync-mode-refused",
        m.body(MATRIX),
        tensor=placed(Buffer(48, device_tag=1, sync_mode=1)),
        cause="net.sync-mode",
    ),
    # A receiver with no GPU might refuse the last for its device alone.
    BadTransfer(
        "sync-mode-cpu",
        "a CPU buffer is ordered on the consumer's stream",
        "net.sync-mode-refused",
        m.body(MATRIX),
        tensor=placed(Buffer(48, sync_mode=2)),
        cause="handle.cpu-sync-mode",
    ),
]
