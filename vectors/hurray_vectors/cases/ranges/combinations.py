"""Features that meet: every pair of them, and every mix of those that share a formula."""

from dataclasses import replace
from itertools import combinations, product

from ... import element_types as t, layouts
from ...asking import encoding_clauses
from ...authoring import Pack
from ...fresh import mixed, tensors
from ...fresh.dice import Dice
from ...numeric import dense, question
from ...numeric.array import probes
from ...ranges import pairs
from ...request import reading, writing
from ...schemes import Mxfp, Nf4, PerBlock
from ...sections import CORRECTION, ExtensionType, Shard, Statistics
from ...sizing import describe
from .common import binding

_AXES = ("first", "middle", "last")


def add(g: Pack) -> None:
    for topic in (_pairs, _tile_orders, _schemes, _high_ranks, _sections, _members, _long_blocks):
        topic(g)


def _mixed(g: Pack, name: str, words: str, mix: pairs.Mix, rank: int | None = None) -> None:
    listed, operation = mixed.build(Dice(name), mix, rank), mix["operation"]
    binding(g, name, words, listed if len(listed) > 1 else listed[0], operation)


def _stored_bits(scheme: str) -> str:
    return "4" if scheme == "nf4" else "8"


def _pairs(g: Pack) -> None:
    for mix in pairs.covering():
        present = {factor: mix[factor] for factor in pairs.FACTORS if mix[factor] != pairs.NONE}
        operation, *rest = present.values()
        words = ", ".join(v if f == v else f"{f} {v}" for f, v in list(present.items())[1:])
        _mixed(g, f"pairs/{operation}/{'-'.join(rest)}", f"These meet: {words}.", mix)


def _tile_orders(g: Pack) -> None:
    """Every level has several tiles on each axis, and the last ones overhang."""
    shape = (7, 5, 13)
    for depth in (1, 2):
        for orders in product(mixed.ORDERS, repeat=depth + 1):
            name = f"tiles/{'-'.join(orders)}"
            dice, words = Dice(name), f"From the outside in, the orders are {', '.join(orders)}."
            tiles = [(4, 4, 6), (2, 2, 3)][:depth]
            layout = mixed.tiling(dice, shape, tiles, orders)
            tensor = dense.build(tensors.array(dice, t.UINT8, shape), layout)
            for operation in ("decode", "encode", "sizes", "elements"):
                binding(g, f"{name}/{operation}", words, tensor, operation)
            wanted = [index for _ in range(4) for index in probes(dice, shape)]
            g.accept(f"{name}/offsets", words, question.offsets(tensor.descriptor, wanted))


def _schemes(g: Pack) -> None:
    for scheme, layout, axis in product(pairs.AXIAL.split(), pairs.DENSE.split(), _AXES):
        # Hilbert blocks of these lengths take thousands of elements at rank 3.
        if (layout, axis, scheme) != ("hilbert", "middle", "mxfp"):
            mix = {"operation": "values", "layout": layout, "scheme": scheme, "axis": axis}
            words = f"The scheme {scheme} along the {axis} axis of a {layout} tensor."
            _mixed(
                g, f"schemes/{scheme}/{layout}/{axis}", words, mix | {"bits": _stored_bits(scheme)}
            )


def _high_ranks(g: Pack) -> None:
    for rank in (4, 9, 64):
        words = f"The last two of {rank} axes matter, and so do the first and the middle one."
        for layout, operation in product(
            ("row_major", "column_major", "strided", "tiled", "nested_tiles", "coo", "csf"),
            ("decode", "encode", "sizes", "offsets", "elements", "read_stream", "write_stream"),
        ):
            mix = {"operation": operation, "layout": layout, "bits": "16"}
            mix |= {"shard": "shard"} if layout == "row_major" else {}
            if pairs.allowed(mix) and (rank == 64 or not operation.endswith("stream")):
                _mixed(g, f"rank-{rank}/{layout}/{operation}", words, mix, rank)
        for scheme, axis, operation in product(pairs.AXIAL.split(), _AXES, ("sizes", "values")):
            if rank != 9 and scheme not in ("per_channel", "per_block"):
                mix = {"operation": operation, "layout": "row_major", "scheme": scheme}
                mix |= {"axis": axis, "bits": _stored_bits(scheme)}
                _mixed(g, f"rank-{rank}/{scheme}/{axis}/{operation}", words, mix, rank)
        for rule in ("partition", "overlay"):
            mix = {"operation": "elements", "layout": "column_major", "bits": "16", "member": rule}
            _mixed(g, f"rank-{rank}/{rule}", words, mix, rank)


def _sections(g: Pack) -> None:
    """Each set of three sections or more, after a layout that has fields of its own."""
    shape, layout = (2, 3, 4, 1, 8), layouts.Strided((1, 2, 6, 0, 24))
    names = ("quantization", "shard", "statistics", "extension", "member")
    for chosen in (c for count in range(2, 5) for c in combinations(names, count)):
        # No scheme stores a private type, and a member has a shard section.
        if {"quantization", "extension"} <= {*chosen} or ("member" in chosen) > ("shard" in chosen):
            continue
        private = "extension" in chosen
        scheme = PerBlock(4, 4, 1, 2) if "quantization" in chosen else None
        d = replace(
            describe(t.private_type(0xF3, 16) if private else t.INT8, shape, layout, scheme),
            shard=Shard((9, 8, 7, 6, 20), (1, 2, 3, 4, 5)) if "shard" in chosen else None,
            statistics=Statistics(0b11, 48, 0.75) if "statistics" in chosen else None,
            extension_type=ExtensionType(16, 1, 1, 0, 1, 6, 9, 31, 1) if private else None,
            member_role=CORRECTION if "member" in chosen else None,
        )
        words, clauses = (
            f"The sections {', '.join(chosen)}.",
            f"encoding.section-order {encoding_clauses(d)}",
        )
        for request in (reading(d), writing(d)):
            g.accept(f"sections/{'-'.join(chosen)}/{request.operation}", words, request, clauses)


def _members(g: Pack) -> None:
    for scheme, rule in product(pairs.FACTORS["scheme"][1:], ("partition", "overlay")):
        name = f"members/{scheme}/{rule}"
        mix = {"layout": "column_major", "scheme": scheme, "bits": _stored_bits(scheme)}
        listed = mixed.build(Dice(name), mix | {"axis": "middle", "member": rule})
        words = f"A member of a float32 {rule} has the scheme {scheme}."
        g.accept(name, words, question.values(listed, ulp=1), "", "member-type")


def _long_blocks(g: Pack) -> None:
    for scheme in (PerBlock(1, 512, 1, 2), Nf4(1, 512), Mxfp(1, 512)):
        name, each = f"long-blocks/{scheme.name}", scheme.storage_types[0]
        dice = Dice(name)
        tensor = dense.build(tensors.array(dice, each, (1, 1024)))
        scaled = tensors.with_parameters(dice, tensor, scheme)
        binding(g, name, "Two blocks of 512.", scaled, "values")
