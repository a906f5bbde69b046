"""What a client may claim: composites, shards and puts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ... import element_types as t
from ... import messages as m
from ...case import Case, Values
from ...layouts import GROUP, ColumnMajor
from ...sections import Shard
from ...sizing import describe
from ...tensor import Tensor, features_of, tensor_list
from ...values import Hex, integers
from ...wire import U32_MAX
from .._containers.composites import head
from .._containers.samples import CSR, EMPTY, MATRIX, VECTOR
from .client import ANSWER, arrives, get, hello, raw
from .fixture import HALVES, LARGE, NESTED, sent
from .script import REFUSAL, Await, HangUp, Step, Transcript

_CELLS = [MATRIX.data[0][at : at + 4] for at in range(0, 48, 4)]
_WHOLE: Values = {"shape": integers(MATRIX.descriptor.shape), "elements": Hex.of(*_CELLS)}


def cases() -> Iterator[Case]:
    for section in (_composites, _parallel, _puts):
        yield from section()


def _changed(tensor: Tensor, **changes: Any) -> Tensor:
    return replace(tensor, descriptor=replace(tensor.descriptor, **changes))


def _composites() -> Iterator[Case]:
    clauses = "transfer.composite-order transfer.empty-accepted composite.binding"
    whole = arrives("composite/partition", "A head binds the next two tensors.", clauses, *HALVES)
    yield whole
    yield arrives(
        "composite/nested", "A nested head binds its own members first.", clauses, *NESTED
    )
    first, left = (m.transfer(tensor) for tensor in HALVES[:2])
    yield (
        get("composite/torn", "The server hangs up between members.", *first, *left, HangUp())
        .needing("layout.composite")
        .reject("composite.torn", whole, "the last member never comes")
    )
    right = m.transfer(HALVES[2])
    for name, extra, what, clause in [
        ("stray-frame", m.frame(0, b"x"), "a frame", "transfer.descriptor-first"),
        ("second-end", m.END, "a second end", "transfer.order"),
    ]:
        edit = f"{what} comes between the head and its first member"
        case = get(
            f"composite/{name}", f"In the answer, {edit}.", *first, extra, *left, *right, HangUp()
        )
        yield case.needing("layout.composite").refused(clause, whole, edit)
    stray = m.transfer(_changed(HALVES[2], shard=None))
    yield (
        get(
            "composite/bad-member", "A member has no shard section.", *first, *left, *stray, REFUSAL
        )
        .needing("layout.composite")
        .demanding("error")
        .caused_by("composite.member-shard")
        .reject("transfer.composite-error", whole, "the last member has no shard section")
    )


def _shard(rows: range, columns: range) -> Tensor:
    box = Shard(MATRIX.descriptor.shape, (rows.start, columns.start))
    described = replace(describe(t.FLOAT32, (len(rows), len(columns))), shard=box)
    return Tensor(described, (b"".join(_CELLS[4 * i + j] for i in rows for j in columns),))


def _sharded(name: str, description: str, *steps: Step) -> Transcript:
    case = get(f"parallel/{name}", description, *steps, flags=m.PARALLEL_STREAMS)
    return replace(case, given={**case.given, "parallel": "1"}).needing("network.client.parallel")


def _interleaved(shards: Sequence[Tensor], numbers: Sequence[tuple[int, int]] = ()) -> list[Step]:
    """Shard k is on the request's stream plus k (ruling network-profile); the last goes first.

    `numbers` replace each shard's true index and count.
    """
    numbers = numbers or [(k, len(shards)) for k in range(len(shards))]
    streams = [
        [message.on(1 + k) for message in m.transfer(shard, 8, *numbers[k])]
        for k, shard in enumerate(shards)
    ]
    turns = zip_longest(*reversed(streams))
    return [*(message for turn in turns for message in turn if message), HangUp()]


def _parallel() -> Iterator[Case]:
    yield _sharded("whole", "A server need not shard.", *ANSWER).accept(
        "request.encoding", {"sent.parallel": "1", **_WHOLE}
    )
    rules, across = "parallel.shard-fields parallel.cover", range(4)
    top, bottom = _shard(range(1), across), _shard(range(1, 3), across)
    rows = _sharded("rows", "Two shards of rows are interleaved.", *_interleaved([top, bottom]))
    twin = rows.tolerated(rules, _WHOLE)
    yield twin
    boxes = [
        _shard(range(3), range(3, 4)),
        _shard(range(2), range(3)),
        _shard(range(2, 3), range(3)),
    ]
    yield _sharded("boxes", "Three shards are cut both ways.", *_interleaved(boxes)).tolerated(
        rules, _WHOLE
    )
    # Whichever streams a client expects its shards on, it cannot make a tensor of these.
    for name, edit, second in [
        ("gap", "leaves a row out", _shard(range(2, 3), across)),
        ("overlap", "covers the first", _shard(range(3), across)),
        ("overlap-same-volume", "moves up a row", _shard(range(2), across)),
        ("other-type", "has another element type", _changed(bottom, element_type=t.INT32)),
        ("other-layout", "has another layout", _changed(bottom, layout=ColumnMajor())),
        ("other-parent", "has another parent", _changed(bottom, shard=Shard((3, 5), (1, 0)))),
    ]:
        yield _sharded(name, f"The second shard {edit}.", *_interleaved([top, second])).reject(
            "parallel.validation", twin, f"the second shard {edit}"
        )
    # Either shard may be the one whose parent a client keeps.
    edit, larger = "the first shard has a larger parent", _changed(top, shard=Shard((4, 4), (0, 0)))
    yield (
        _sharded("first-other-parent", f"Of two shards, {edit}.", *_interleaved([larger, bottom]))
        .caused_by("parallel.consistent")
        .reject("parallel.validation", twin, edit)
    )
    yield from _shard_fields(top, bottom, twin)


def _shard_fields(top: Tensor, bottom: Tensor, twin: Case) -> Iterator[Case]:
    clause, both = "parallel.shard-fields", [top, bottom]
    empty_group = _changed(head(GROUP, 0, shape=(2, 4)), shard=bottom.descriptor.shard)
    for name, edit, steps in [
        (
            "no-section",
            "a shard has no shard section",
            _interleaved([top, _changed(bottom, shard=None)]),
        ),
        ("head", "a shard is a composite head", _interleaved([top, empty_group])),
        ("index-twice", "both shards have index 1", _interleaved(both, [(1, 2), (1, 2)])),
        ("counts-differ", "one shard counts 2 and one 3", _interleaved(both, [(0, 2), (1, 3)])),
        ("huge-count", "total_shards is 2^32-1", _interleaved(both, [(0, U32_MAX), (1, U32_MAX)])),
    ]:
        yield _sharded(name, f"In the answer, {edit}.", *steps).refused(clause, twin, edit)
    edit = "the client has not set PARALLEL_OK"
    case = get(
        "parallel/unasked",
        f"Two good shards come, though {edit}.",
        *_interleaved(both),
        flags=m.PARALLEL_STREAMS,
    )
    yield case.refused(clause, twin, edit)


def _put(
    name: str, description: str, tensors: Sequence[Tensor], *steps: Step, **fields: Any
) -> Transcript:
    case = raw(f"put/{name}", description, hello(**fields), Await("tensor"), *steps, key=b"pushed")
    given = {**case.given, **tensor_list(tensors)}
    return replace(case, operation="client_put", given=given, features=features_of(tensors))


def _puts() -> Iterator[Case]:
    frames = "transfer.frames-contiguous transfer.frames-total"
    key = {"sent.key": Hex.of(b"pushed")}
    twin = (
        _put("matrix", "A put's frames follow each other and add up.", [MATRIX], m.ACK)
        .binding(f"{frames} net.sync-mode")
        .tolerated(f"put.encoding {frames} net.sync-mode", None, key | sent(MATRIX))
    )
    yield twin
    yield (
        _put("small-messages", "The server takes 4096 bytes a message.", [LARGE], m.ACK, limit=4096)
        .binding(f"{frames} net.message-size")
        .tolerated("net.message-size", None, sent(LARGE))
    )
    for name, description, tensors in [
        ("empty", "An empty tensor is put with no frame.", (EMPTY,)),
        ("several-buffers", "A tensor's buffers are put end to end.", (CSR,)),
        ("composite", "A head and its members are put on one stream.", HALVES),
    ]:
        yield _put(name, description, tensors, m.ACK).tolerated(
            "put.encoding", None, sent(*tensors)
        )
    yield _put("refused", "The server refuses a put.", [VECTOR], m.error(0xF0, "read only")).reject(
        "put.refusal", twin, "ERROR replaces the acknowledgement"
    )
    yield _put("unacknowledged", "The server hangs up on a put.", [VECTOR], HangUp()).reject(
        "put.encoding", twin, "the acknowledgement never comes"
    )
