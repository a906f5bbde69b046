"""What a client may claim: composites, shards and puts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from ... import element_types as t, messages as m
from ...authoring import Pack
from ...case import Values
from ...layouts import GROUP, ColumnMajor
from ...sections import Buffer, Shard
from ...sizing import describe
from ...tensor import Tensor, features_of, tensor_list
from ...values import Hex, integers
from ...variants import Valid
from ...wire import U32_MAX
from .._containers.composites import head
from .._containers.samples import CSR, EMPTY, MATRIX, VECTOR
from .client import ANSWER, arrives, get, hello, raw
from .faults import placed
from .fixture import HALVES, LARGE, NESTED, sent
from .script import REFUSAL, Await, HangUp, Step, Transcript

_PROFILE = "network-profile"
_CELLS = [MATRIX.data[0][at : at + 4] for at in range(0, 48, 4)]
_WHOLE: Values = {"shape": integers(MATRIX.descriptor.shape), "elements": Hex.of(*_CELLS)}


def add(g: Pack) -> None:
    for section in (_composites, _parallel, _puts):
        section(g)


def _changed(tensor: Tensor, **changes: Any) -> Tensor:
    return replace(tensor, descriptor=replace(tensor.descriptor, **changes))


def _composites(g: Pack) -> None:
    clauses = "transfer.composite-order transfer.empty-accepted composite.binding"
    whole = arrives(
        g, "composite/partition", "A head binds the next two tensors.", clauses, *HALVES
    )
    arrives(g, "composite/nested", "A nested head binds its own members first.", clauses, *NESTED)
    first, left = (m.transfer(tensor) for tensor in HALVES[:2])
    g.reject(
        "composite/torn",
        "The server hangs up between members.",
        whole.becomes(
            "the last member never comes", get(*first, *left, HangUp()).needing("layout.composite")
        ),
        "composite.torn",
    )
    right = m.transfer(HALVES[2])
    for name, extra, what, clause in [
        ("stray-frame", m.frame(0, b"x"), "a frame", "transfer.descriptor-first"),
        ("second-end", m.END, "a second end", "transfer.order"),
    ]:
        edit = f"{what} comes between the head and its first member"
        case = get(*first, extra, *left, *right, HangUp())
        g.refused(
            f"composite/{name}",
            f"In the answer, {edit}.",
            whole.becomes(edit, case.needing("layout.composite")),
            clause,
        )
    stray = m.transfer(_changed(HALVES[2], shard=None))
    g.reject(
        "composite/bad-member",
        "A member has no shard section.",
        whole.becomes(
            "the last member has no shard section",
            get(*first, *left, *stray, REFUSAL)
            .needing("layout.composite")
            .demanding("error")
            .caused_by("composite.member-shard"),
        ),
        "transfer.composite-error",
    )


def _shard(rows: range, columns: range) -> Tensor:
    box = Shard(MATRIX.descriptor.shape, (rows.start, columns.start))
    described = replace(describe(t.FLOAT32, (len(rows), len(columns))), shard=box)
    return Tensor(described, (b"".join(_CELLS[4 * i + j] for i in rows for j in columns),))


def _sharded(*steps: Step) -> Transcript:
    case = get(*steps, flags=m.PARALLEL_STREAMS)
    return case.giving({"parallel": "1"}).needing("network.client.parallel")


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


def _parallel(g: Pack) -> None:
    g.accept(
        "parallel/whole",
        "A server need not shard.",
        _sharded(*ANSWER),
        "request.encoding",
        expect={"sent.parallel": "1", **_WHOLE},
    )
    rules, across = "parallel.shard-fields parallel.cover", range(4)
    top, bottom = _shard(range(1), across), _shard(range(1, 3), across)
    rows = _sharded(*_interleaved([top, bottom]))
    twin = g.accept(
        "parallel/rows", "Two shards of rows are interleaved.", rows, rules, _PROFILE, expect=_WHOLE
    )
    boxes = [
        _shard(range(3), range(3, 4)),
        _shard(range(2), range(3)),
        _shard(range(2, 3), range(3)),
    ]
    g.accept(
        "parallel/boxes",
        "Three shards are cut both ways.",
        _sharded(*_interleaved(boxes)),
        rules,
        _PROFILE,
        expect=_WHOLE,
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
        g.reject(
            f"parallel/{name}",
            f"The second shard {edit}.",
            twin.becomes(f"the second shard {edit}", _sharded(*_interleaved([top, second]))),
            "parallel.validation",
        )
    # Either shard may be the one whose parent a client keeps.
    edit, larger = "the first shard has a larger parent", _changed(top, shard=Shard((4, 4), (0, 0)))
    g.reject(
        "parallel/first-other-parent",
        f"Of two shards, {edit}.",
        twin.becomes(
            edit, _sharded(*_interleaved([larger, bottom])).caused_by("parallel.consistent")
        ),
        "parallel.validation",
    )
    _shard_fields(g, top, bottom, twin)


def _shard_fields(g: Pack, top: Tensor, bottom: Tensor, twin: Valid) -> None:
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
        g.refused(
            f"parallel/{name}",
            f"In the answer, {edit}.",
            twin.becomes(edit, _sharded(*steps)),
            clause,
        )
    edit = "the client has not set PARALLEL_OK"
    case = get(*_interleaved(both), flags=m.PARALLEL_STREAMS)
    g.refused(
        "parallel/unasked",
        f"Two good shards come, though {edit}.",
        twin.becomes(edit, case),
        clause,
    )


def put(tensors: Sequence[Tensor], *steps: Step, **fields: Any) -> Transcript:
    case = raw(hello(**fields), Await("tensor"), *steps, key=b"pushed")
    return replace(case.giving(tensor_list(tensors)), operation="client_put").needing(
        *features_of(tensors)
    )


def _puts(g: Pack) -> None:
    frames = "transfer.frames-contiguous transfer.frames-total"
    key = {"sent.key": Hex.of(b"pushed")}
    twin = g.accept(
        "put/matrix",
        "A put's frames follow each other and add up.",
        put([MATRIX], m.ACK),
        f"put.encoding {frames}",
        _PROFILE,
        expect=key | sent(MATRIX),
    )
    g.accept(
        "put/small-messages",
        "The server takes 4096 bytes a message.",
        put([LARGE], m.ACK, limit=4096),
        "net.message-size",
        _PROFILE,
        expect=sent(LARGE),
    )
    for name, description, tensors in [
        ("empty", "An empty tensor is put with no frame.", (EMPTY,)),
        ("several-buffers", "A tensor's buffers are put end to end.", (CSR,)),
        ("composite", "A head and its members are put on one stream.", HALVES),
    ]:
        g.tolerated(
            f"put/{name}", description, put(tensors, m.ACK), "put.encoding", ours=sent(*tensors)
        )
    clause, waiting = "net.sync-mode", placed(Buffer(48, 4096, device_tag=1, sync_mode=1))
    g.tolerated(
        "put/sync-mode",
        "A tensor whose handle waits on an event is put as producer-synced, or not at all.",
        put([waiting], m.ACK, devices=(0, 1)).binding(clause),
        clause,
        ours=sent(waiting),
        grades=clause,
    )
    g.reject(
        "put/refused",
        "The server refuses a put.",
        twin.becomes(
            "ERROR replaces the acknowledgement", put([VECTOR], m.error(0xF0, "read only"))
        ),
        "put.refusal",
    )
    g.reject(
        "put/unacknowledged",
        "The server hangs up on a put.",
        twin.becomes("the acknowledgement never comes", put([VECTOR], HangUp())),
        "put.encoding",
    )
