"""The shard, statistics, extension type and composite member sections, alone and together."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from math import inf, nan, prod

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC, Descriptor
from ...schemes import PerChannel
from ...sections import BASE, CORRECTION, STATISTICS_BY_BIT, ExtensionType, Shard, Statistics
from ...sizing import describe
from ...variants import Valid
from ...wire import U64_MAX
from .examples import EXAMPLE
from .matrix import SPARSE, sample

_STATISTICS = Statistics(0b111111, 9, 0.625, -7.0, 3.0, 7.0, -0.125, 1.75, nm_n=2, nm_m=4)
_FLOAT24 = ExtensionType(24, 1, 1, 0, 1, 7, 16, exponent_bias=63, has_nan=1)
_SECTIONS = ("quantization", "shard", "statistics", "extension", "member")


def having(*sections: str) -> Valid:
    """A tensor of shape [3, 8] with these sections, named in wire order."""
    private = "extension" in sections
    descriptor = replace(
        describe(
            t.private_type(0xF2, 24) if private else t.INT8,
            (3, 8),
            quantization=PerChannel(0, 1, 2) if "quantization" in sections else None,
        ),
        shard=Shard((10, 13), (7, 5)) if "shard" in sections else None,
        statistics=_STATISTICS if "statistics" in sections else None,
        extension_type=_FLOAT24 if private else None,
        member_role=CORRECTION if "member" in sections else None,
    )
    return Valid("descriptor/sections/" + "-".join(sections), descriptor)


def groups() -> Iterator[Pack]:
    yield from (_combinations(), _shard(), _statistics(), _extension(), _member())


def _combinations() -> Pack:
    g = Pack("descriptor/sections")
    for count in range(1, len(_SECTIONS)):
        for sections in combinations(_SECTIONS, count):
            if {"quantization", "extension"} <= set(sections):
                continue  # No scheme stores a private type.
            name, descriptor = "-".join(sections), having(*sections).descriptor
            description = f"The optional sections are: {', '.join(sections)}."
            clauses = "flags.sections encoding.section-order " + " ".join(
                f"{section.replace('quantization', 'quant')}.encoding" for section in sections
            )
            encode = count in (1, 4) or sections == _SECTIONS[:3]
            if "member" in sections and "shard" not in sections:  # No overlay has such a member.
                g.tolerated(name, description, descriptor, clauses, "composite-edges", write=encode)
            else:
                g.accept(name, description, descriptor, clauses, write=encode)
    g.refused(
        "without-flag",
        "A shard section is there, and its flag is clear.",
        having("shard").edit("flags", 0),
        "header.length-exact",
        "version-and-length",
    )
    return g


def _shard() -> Pack:
    g = Pack("descriptor/shard")
    valid = {
        name: g.accept(
            name,
            description,
            replace(describe(t.UINT8, shape), shard=Shard(parent, offset)),
            "shard.encoding shard.bounds",
            write=name == "above-2-53",
        )
        for name, description, shape, parent, offset in [
            ("whole", "A shard is all of its parent.", (3, 4), (3, 4), (0, 0)),
            ("inside", "A shard touches no edge.", (2, 3, 4), (9, 11, 17), (1, 5, 7)),
            ("empty-at-end", "An empty shard starts at its parent's end.", (0,), (9,), (9,)),
            ("scalar", "A scalar's shard section has no bytes.", (), (), ()),
            ("above-2-53", "The shard fits no double.", (2,), (2**53 + 3,), (2**53 + 1,)),
            ("largest", "A shard ends the largest parent.", (3,), (U64_MAX - 1,), (U64_MAX - 4,)),
        ]
    }
    corner = having("shard")
    for name, description, twin, field, value in [
        ("first-past-end", "Dimension 0 ends one past the parent.", corner, "shard_offset[0]", 8),
        ("last-past-end", "Dimension 1 ends one past the parent.", corner, "shard_offset[1]", 6),
        ("parent-smaller", "The parent is the smaller.", valid["whole"], "parent_shape[1]", 3),
        (
            "empty-past-end",
            "An empty shard is outside.",
            valid["empty-at-end"],
            "shard_offset[0]",
            10,
        ),
        ("wraps-32-bits", "The offset is 0 in 32 bits.", corner, "shard_offset[0]", 2**32),
        ("sum-wraps", "Offset plus extent wraps to 1.", corner, "shard_offset[0]", U64_MAX - 1),
        (
            "rounds-inside",
            "Only doubles fit it in.",
            valid["above-2-53"],
            "shard_offset[0]",
            2**53 + 2,
        ),
    ]:
        g.reject(name, description, twin.edit(field, value), "shard.bounds")
    clause, ruling = "shard.dynamic", "dynamic-dimensions"
    whole = valid["whole"]
    variant = whole.edit("parent_shape[0]", DYNAMIC)
    g.refused("dynamic-parent", "The parent has a dynamic extent.", variant, clause, ruling)
    both = replace(whole.descriptor, shape=(DYNAMIC, 4), shard=Shard((DYNAMIC, 4), (0, 0)))
    variant = whole.becomes("dimension 0 is dynamic in shard and parent", both)
    g.refused("dynamic", "The shard has a dynamic extent.", variant, clause, ruling)
    return g


def _with(statistics: Statistics, shape: tuple[int, ...] = (3, 8)) -> Descriptor:
    return replace(describe(t.FLOAT64, shape), statistics=statistics)


def _statistics() -> Pack:
    g = Pack("descriptor/statistics")
    for bit, names in enumerate(STATISTICS_BY_BIT):
        known = replace(_STATISTICS, has_inf=1)
        g.accept(
            f"only-bit-{bit}",
            f"Only {', '.join(names)} can be trusted.",
            _with(Statistics(1 << bit, **{name: getattr(known, name) for name in names})),
            "statistics.encoding",
            write="statistics.unknown-omitted",
        )
    for name, description, statistics in [
        ("none-valid", "The mask is 0.", replace(_STATISTICS, computed_mask=0)),
        ("nan-found", "has_nan without has_inf.", Statistics(0b100000, has_nan=1)),
        ("stddev-0", "Constant elements.", Statistics(0b1000, value_mean=0.1)),
        ("n-equals-m", "A 4:4 pattern.", Statistics(0b10000, nm_n=4, nm_m=4)),
        ("all-zero", "A sparsity of 1.", Statistics(0b11, 0, 1.0)),
        ("none-zero", "A sparsity of 0.", Statistics(0b11, 24, 0.0)),
        (
            "infinite-range",
            "The range runs from minus infinity to minus zero.",
            Statistics(0b100100, 0, 0.0, -inf, -0.0, inf, has_inf=1),
        ),
        (
            "float64-range",
            "The range fits no float32.",
            Statistics(0b100, 0, 0.0, 5e-324, 1.7976931348623157e308, 1.7976931348623157e308),
        ),
    ]:
        g.accept(name, description, _with(statistics), "statistics.encoding")
    many = _with(Statistics(1, nnz=2**53 + 1), (2**54,))
    g.accept("nnz-above-2-53", "nnz fits no double.", many, "statistics.encoding")
    _odd_statistics(g)
    valid = having("statistics")
    for bit in (6, 8, 31):
        variant = valid.edit("stats.computed_mask", 0b111111 | 1 << bit)
        description = f"Reserved bit {bit} of the mask is set."
        g.reject(f"mask-bit-{bit}", description, variant, "statistics.mask-reserved")
    variant = valid.edit("stats.computed_mask", 1 << 6)
    description = "The lowest reserved bit is the mask's only one."
    g.reject("mask-bit-6-alone", description, variant, "statistics.mask-reserved")
    for name in ("reserved", "reserved2"):
        variant = valid.dirty(f"stats._{name}")
        g.refused(
            name,
            "A reserved byte is not zero.",
            variant,
            "statistics.reserved",
            "writer-only-rules",
        )
    for field in ("has_nan", "has_inf"):
        variant = valid.edit(f"stats.{field}", 2)
        g.refused(
            f"{field}-2",
            f"{field} is neither 0 nor 1.",
            variant,
            "statistics.boolean",
            "writer-only-rules",
        )
    return g


def _odd_statistics(g: Pack) -> None:
    odd = Statistics(0, 99, 1.5, 2.0, 1.0, -3.0, nan, -1.0, nm_n=4, nm_m=2)
    description = "Fields that are not valid hold nonsense."
    g.accept("odd-unknown", description, _with(odd), "statistics.mask-validity")
    description = "Booleans that are not valid are neither 0 nor 1."
    unknown = _with(Statistics(1, nnz=9, has_nan=2, has_inf=255))
    g.accept("odd-unknown-booleans", description, unknown, "statistics.mask-validity")
    for name, description, statistics, clause in [
        ("sparsity-above-1", "A sparsity of 1.5.", replace(odd, computed_mask=2), "sparsity-range"),
        ("stddev-negative", "A deviation of -1.", Statistics(8, value_stddev=-1.0), "stddev"),
        ("stddev-nan", "NaN moments.", Statistics(8, value_mean=nan, value_stddev=nan), "stddev"),
        ("n-above-m", "A 4:2 pattern.", Statistics(16, nm_n=4, nm_m=2), "nm-order"),
    ]:
        clause = f"statistics.{clause}"
        g.tolerated(name, description, _with(statistics), clause, "writer-only-rules")
    for layout in SPARSE:
        sparse = sample(layout).descriptor
        nnz = sparse.wire().integer("nnz")
        ratio = 1.0 - nnz / prod(sparse.shape)
        g.accept(
            f"{layout}-agrees",
            f"The statistics repeat the nnz of the {layout} layout.",
            replace(sparse, statistics=Statistics(0b11, nnz, ratio)),
            "statistics.encoding",
        )
        g.tolerated(
            f"{layout}-disagrees",
            f"The statistics give another nnz than the {layout} layout.",
            replace(sparse, statistics=Statistics(0b1, nnz + 1)),
            "statistics.sparse-nnz",
            "sparse-data",
        )


def _private(extension: ExtensionType, tag: int = 0xF0) -> Descriptor:
    element = t.private_type(tag, extension.bit_width)
    return replace(describe(element, (5, 3)), extension_type=extension)


def _extension() -> Pack:
    g = Pack("descriptor/extension")
    ruling = "unknown-and-private"
    widths = {
        width: g.accept(
            f"width-{width}",
            f"A private integer of {width} bits.",
            _private(ExtensionType(width, max(1, 8 // width), is_signed=int(width == 4)), tag),
            "extension.encoding extension.packing-factor flags.extension-type",
            ruling,
            write="extension.reserved" if width == 4 else False,
        )
        for width, tag in ((1, 0xF0), (2, 0xF1), (4, 0xF7), (8, 0xFD), (512, 0xFE))
    }
    for width in (0, 3, 5, 6, 7):
        other = _private(ExtensionType(width, 8 // width if width else 1))
        g.reject(
            f"width-{width}",
            f"A width below 8 is 1, 2 or 4, and never {width}.",
            widths[8].becomes(f"bit_width = {width}, with the nearest packing", other),
            "extension.sub-byte-width" if width else "extension.bit-width",
        )
    for width, factor in ((1, 1), (2, 8), (4, 1), (4, 0), (8, 0), (8, 2), (512, 64)):
        g.reject(
            f"width-{width}-packing-{factor}",
            f"{width}-bit elements are not packed {factor} to a byte.",
            widths[width].edit("ext_type.packing_factor", factor),
            "extension.packing-factor",
            ruling,
        )
    description = "The least width above a byte."
    nine = g.tolerated(
        "width-9", description, _private(ExtensionType(9)), "extension.whole-bytes", ruling
    )
    for factor in (0, 2):
        description = f"9-bit elements are not packed {factor} to a byte."
        variant = nine.edit("ext_type.packing_factor", factor)
        g.reject(
            f"width-9-packing-{factor}", description, variant, "extension.packing-factor", ruling
        )
    g.tolerated(
        "width-12",
        "A width that is no whole number of bytes.",
        _private(ExtensionType(12)),
        "extension.whole-bytes",
        ruling,
    )
    for field, odd, clause in [
        ("is_signed", replace(_FLOAT24, is_signed=1), "float-unsigned"),
        ("sign_bits", replace(_FLOAT24, sign_bits=2, mantissa_bits=15), "sign-bits"),
        ("exponent_bits", ExtensionType(16, exponent_bits=5), "integer-fields"),
        ("exponent_bias", ExtensionType(16, exponent_bias=2**31 + 1), "integer-fields"),
    ]:
        g.tolerated(
            f"odd-{field}",
            f"{field} has a value that this kind of number cannot have.",
            _private(odd),
            f"extension.{clause}",
            "writer-only-rules",
            ungraded=[f"ext_type.{field}"],
        )
    valid = having("extension")
    for field in ("is_float", "is_signed", "has_nan", "has_inf"):
        variant = (widths[4] if field == "is_signed" else valid).edit(f"ext_type.{field}", 2)
        g.refused(
            f"{field}-2",
            f"{field} is neither 0 nor 1.",
            variant,
            "extension.boolean",
            "writer-only-rules",
        )
    for name in ("reserved", "reserved2"):
        variant = valid.dirty(f"ext_type._{name}")
        g.refused(
            name, "A reserved byte is not zero.", variant, "extension.reserved", "writer-only-rules"
        )
    clause = "flags.extension-type"
    variant = widths[8].edit("type_tag", t.UINT8.tag)
    g.refused(
        "public-type",
        "A public type has an extension type section.",
        variant,
        clause,
        "writer-only-rules",
    )
    variant = EXAMPLE.edit("type_tag", 0xF0)
    description = "A private type has no extension type section, so no reader can recognise it."
    g.reject("no-section", description, variant, clause, ruling)
    return g


def _member() -> Pack:
    g = Pack("descriptor/member")
    base = g.accept(
        "base",
        "The base of an overlay, on its own.",
        replace(describe(t.INT32, (3, 8)), shard=Shard((3, 8), (0, 0)), member_role=BASE),
        "member.encoding member.role",
        "composite-edges",
        write=True,
    )
    for role in (2, 255):
        variant = base.edit("member_role", role)
        g.reject(f"role-{role}", f"Member role {role} is reserved.", variant, "member.role")
    for which, index in (("first", 0), ("last", -1)):
        description = f"The {which} reserved byte is not zero."
        variant = base.dirty("member._reserved", index)
        g.reject(f"reserved-{which}", description, variant, "member.reserved")
    return g
