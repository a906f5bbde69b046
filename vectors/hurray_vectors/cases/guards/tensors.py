"""Tensor lists whose buffers or members are not what their descriptors say, read and written."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ... import element_types as t
from ...authoring import Pack
from ...container import File, Stream
from ...descriptor import DYNAMIC
from ...layouts import PrivateLayout
from ...numeric import composite, question, sparse
from ...request import Request, writing
from ...schemes import PerChannel
from ...tensor import Tensor
from ...values import Hex
from ...variants import Valid
from .._further.given import Given, altered, given, listed
from .._further.opaque import OPAQUE, PLAIN
from ..tensor.samples import changed, laid_out, poked, quantized, sample
from .fields import RULING

_CSR = sparse.csr(sample(t.INT8, (2, 2)))
_CHANNELS = quantized(PLAIN, PerChannel(0, 1, 2))
_DYNAMIC = changed(PLAIN, shape=(DYNAMIC, 3))
_PRIVATE = changed(PLAIN, layout=PrivateLayout(7, b"abc"))
_HALVES = composite.partition(t.INT8, (4, 3), ((0, 0), PLAIN), ((2, 0), PLAIN))
_NESTED = composite.group(t.INT8, (), PLAIN, composite.group(t.INT8, (), PLAIN, _CSR), PLAIN)


class _Lists(Pack):
    def __init__(self, operation: str) -> None:
        super().__init__(f"guards/{operation.replace('_', '-')}", f"{operation}.guards", RULING)
        self.writes = operation.startswith("write")

    def request(self, tensors: Sequence[Given]) -> Request:
        if not self.operation.startswith("write_file"):
            return listed(tensors)
        return listed(tensors).adding(
            kv_count="0", **{f"tensor[{i}].name": Hex.of(b"t%d" % i) for i in range(len(tensors))}
        )

    def valid(
        self, name: str, tensors: Sequence[Tensor], as_given: Sequence[Given] | None = None
    ) -> Valid:
        """`as_given` is an odd way to give `tensors`, which a testee may refuse."""
        if self.operation.startswith("write_file"):
            names = tuple(replace(each, name=b"t%d" % i) for i, each in enumerate(tensors))
            expect, clauses = writing(File(names)).reply(), "file.structure"
        elif self.writes:
            expect, clauses = writing(Stream(tuple(tensors))).reply(), "stream.framing"
        else:
            ask = question.values if self.operation.startswith("values") else question.elements
            asked = ask(tensors)
            expect, clauses = asked.reply(), " ".join(asked.clauses)
        request = self.request(as_given or given(tensors))
        description = "Tensors that are what their descriptors say."
        if as_given or _DYNAMIC in tensors or _PRIVATE in tensors:
            return self.tolerated(name, description, request, clauses, expect=expect)
        return self.accept(name, description, request, clauses, expect=expect)

    def fault(
        self,
        name: str,
        twin: Valid,
        change: str,
        tensors: Sequence[Given],
        clause: str,
        *,
        cited: bool = True,
    ) -> None:
        self.refused(name, None, twin.becomes(change, self.request(tensors)), clause, cited=cited)


def groups() -> Iterator[Pack]:
    for operation in ("elements", "values", "write_stream", "write_file"):
        g = _Lists(operation)
        plain = _buffers(g, "plain", [PLAIN], 0)
        _buffers(g, "csr", [_CSR], 0)
        _buffers(g, "quantized", [_CHANNELS], 0)
        nested = _buffers(g, "nested", _NESTED, 4)
        _members(g, plain, nested)
        _opaque(g, plain, nested)
        empty = laid_out(t.INT8, (0, 3))
        g.valid("empty-on-device", [empty], altered(given([empty]), 0, on_device=(0,)))
        if g.writes:
            _for_writers(g)
        yield g


def _buffers(g: _Lists, name: str, tensors: Sequence[Tensor], position: int) -> Valid:
    twin, whole, data = g.valid(f"{name}/valid", tensors), given(tensors), tensors[position].data
    for j, buffer in enumerate(data):
        which = f"buffer {j} of tensor {position}"
        for how, other in (("short", buffer[:-1]), ("long", buffer + b"\0")):
            resized = altered(whole, position, data=(*data[:j], other, *data[j + 1 :]))
            change = f"{which} is a byte too {how} for its handle"
            g.fault(
                f"{name}/{how}-{j}",
                twin,
                change,
                resized,
                "view.buffer-extent",
                cited=how == "short",
            )
        remote, change = altered(whole, position, on_device=(j,)), f"{which} is on a device"
        g.fault(f"{name}/on-device-{j}", twin, change, remote, "device.no-host-access", cited=False)
    for how, others in (("few", data[:-1]), ("many", (*data, b"\0"))):
        change = f"tensor {position} has one buffer too {how}"
        counted = altered(whole, position, data=others)
        g.fault(f"{name}/too-{how}", twin, change, counted, "buffers.encoding", cited=False)
    return twin


def _members(g: _Lists, plain: Valid, nested: Valid) -> None:
    halves, tree = given(_HALVES), given(_NESTED)
    twin = g.valid("members/valid", _HALVES)
    clause = "composite.binding"
    pair = altered(given([PLAIN, PLAIN]), 0, members=(1,))
    g.fault("members/of-no-head", plain, "a tensor that is no head has a member", pair, clause)
    for name, base, change, tensors, cites in [
        ("none", twin, "the head has no members", altered(halves[:1], 0, members=()), "torn"),
        ("too-few", twin, "a member is missing", altered(halves[:2], 0, members=(1,)), "torn"),
        (
            "too-many",
            nested,
            "the outer head has a fourth member",
            altered([*tree, tree[1]], 0, members=(1, 2, 5, 6)),
            "binding",
        ),
        (
            "nested-too-few",
            nested,
            "the inner head lacks a member",
            altered(altered([*tree[:4], tree[5]], 2, members=(3,)), 0, members=(1, 2, 4)),
            "torn",
        ),
        (
            "of-a-member",
            nested,
            "the last member, which is no head, has a member",
            altered([*tree, tree[1]], 5, members=(6,)),
            "binding",
        ),
    ]:
        g.fault(f"members/{name}", base, change, tensors, f"composite.{cites}")
    holding = altered(halves, 0, data=(b"\0",))
    g.fault(
        "members/head-with-buffer",
        twin,
        "the head has a buffer",
        holding,
        "buffers.encoding",
        cited=False,
    )
    same = [*halves[:2], halves[1]]
    g.fault("members/overlap", twin, "both members have one box", same, "partition.overlap")


def _opaque(g: _Lists, plain: Valid, nested: Valid) -> None:
    for each in OPAQUE:
        if g.writes and each.name == "private-layout":
            continue
        member = [*given(_NESTED)[:5], each.tensor]
        for name, twin, change, tensors in [
            (each.name, plain, each.change, [each.tensor]),
            (f"{each.name}-member", nested, f"in the last member, {each.change}", member),
        ]:
            g.fault(f"opaque/{name}", twin, change, tensors, each.strict)


def _for_writers(g: _Lists) -> None:
    """A dynamic shape or a private layout is copied unviewed, which excuses nothing else."""
    _buffers(g, "private-layout", [_PRIVATE], 0)
    g.valid("private-layout/member", composite.group(t.INT8, (), PLAIN, _PRIVATE))
    _buffers(g, "dynamic", [_DYNAMIC], 0)
    _buffers(g, "second", [PLAIN, _CHANNELS], 1)
    faults = {
        "index": (_CSR, poked(_CSR, 1, t.UINT64, {3: 2}), "csr.index-bounds"),
        "scale": (_CHANNELS, poked(_CHANNELS, 1, t.UINT32, {1: 0}), "per-channel.scale-values"),
        "shape": (PLAIN, changed(PLAIN, shape=(7,)), "view.buffer-extent"),
    }
    for name, (sound, broken, clause) in faults.items():
        for where, valid in _beside_dynamic(sound).items():
            faulty = _beside_dynamic(broken)[where]
            twin = g.valid(f"beside-dynamic/{name}-{where}-valid", valid)
            change = f"the {name} of a member beside a dynamic one is not legal"
            g.fault(f"beside-dynamic/{name}-{where}", twin, change, given(faulty), clause)


def _beside_dynamic(tensor: Tensor) -> dict[str, list[Tensor]]:
    after = composite.group(t.INT8, (), _DYNAMIC, tensor)
    return {
        "before": composite.group(t.INT8, (), tensor, _DYNAMIC),
        "after": after,
        "nested": composite.group(t.INT8, (), PLAIN, after),
    }
