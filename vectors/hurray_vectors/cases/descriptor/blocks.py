"""Block sizes and partial blocks in the per-block, NF4 and MXFP schemes."""

from collections.abc import Iterator

from ...authoring import Pack
from ...descriptor import Descriptor
from ...layouts import Layout, Strided
from ...schemes import Mxfp, Nf4, PerBlock
from ...sizing import describe
from .quantization import RULING, clause_of
from .samples import resized


def groups() -> Iterator[Pack]:
    yield from (_padded_scheme(PerBlock, 2), _padded_scheme(Nf4, 8), _mxfp())


def _blocked(
    kind: type[PerBlock | Nf4 | Mxfp],
    shape: tuple[int, ...],
    block: int,
    axis: int = -1,
    layout: Layout | None = None,
) -> Descriptor:
    return describe(kind.storage_types[0], shape, layout, kind(axis % len(shape), block))


def _padded_scheme(kind: type[PerBlock | Nf4], least: int) -> Pack:
    g, encoding = Pack(f"descriptor/{kind.name}"), clause_of(kind.name, "encoding")
    size, extent = clause_of(kind.name, "block-size"), clause_of(kind.name, "block-extent")

    def filled(descriptor: Descriptor, elements: int) -> Descriptor:
        """With room for this many more elements, which complete the last block."""
        return resized(descriptor, 0, descriptor.element_type.byte_size(elements))

    smallest = g.accept(
        "block-least", f"Blocks of {least}.", _blocked(kind, (3, 48), least), encoding
    )
    for block in (least // 2, 24):
        variant = smallest.becomes(f"block_size = {block}", _blocked(kind, (3, 48), block))
        description = f"{block} is not a power of two from {least} up."
        g.refused(f"block-{block}", description, variant, size, RULING)
    variant = smallest.edit("block_size", 0)
    g.refused("block-0", "A block size of 0 must not be divided by.", variant, size, RULING)
    single = g.accept(
        "one-block",
        "One block is the whole axis.",
        _blocked(kind, (128,), 128),
        f"{extent} quant.partial-block",
    )
    variant = single.edit("shape[0]", 127)
    g.reject("block-above-extent", "A block is one longer than its axis.", variant, extent, RULING)
    g.accept(
        "block-largest", "Blocks of 2^31.", _blocked(kind, (2**32,), 2**31), f"{encoding} {extent}"
    )
    g.accept(
        "empty-axis", "An empty axis takes any block.", _blocked(kind, (3, 0), 64), extent, RULING
    )
    other = g.accept("empty-other-axis", "There are no rows.", _blocked(kind, (0, 64), 64), extent)
    g.reject(
        "empty-other-axis-block-above-extent",
        "Only an empty quantized axis waives the limit, and here another is empty.",
        other.edit("block_size", 128),
        extent,
        RULING,
    )
    g.accept(
        "middle-axis",
        "Blocks run along the middle of three axes.",
        _blocked(kind, (3, 16, 5), 8, axis=1),
        encoding,
        "scale-order",
    )
    clause, ruling = "quant.partial-block", "partial-block"
    for name, descriptor in [
        ("vector", filled(_blocked(kind, (12,), 8), 4)),
        ("axis-0", filled(_blocked(kind, (12, 2), 8, axis=0), 8)),
        ("strided", filled(_blocked(kind, (2, 12), 8, layout=Strided((16, 1))), 4)),
    ]:
        description = f"The last block has 4 of 8 elements, and room for all ({name})."
        g.accept(f"partial-{name}", description, descriptor, clause, ruling)
    description = "Each row ends in a partial block, for which row-major leaves no room."
    g.tolerated("partial-row_major", description, _blocked(kind, (2, 12), 8), clause, ruling)
    return g


def _mxfp() -> Pack:
    g = Pack("descriptor/mxfp")
    size, multiple = "mxfp.block-size", "mxfp.block-multiple"

    least = g.accept("block-16", "The smallest block.", _blocked(Mxfp, (3, 48), 16), size)
    most = g.accept("block-2048", "The largest block.", _blocked(Mxfp, (4096,), 2048), size)
    for twin, block in ((least, 8), (least, 24), (most, 4096)):
        other = _blocked(Mxfp, twin.descriptor.shape, block)
        description = f"{block} is not a power of two from 16 to 2048."
        g.reject(f"block-{block}", description, twin.becomes(f"block_size = {block}", other), size)
    variant = least.edit("block_size", 0)
    g.reject("block-0", "A block size of 0 must not be divided by.", variant, size)
    single = g.accept("one-block", "One block a row.", _blocked(Mxfp, (3, 32), 32), multiple)
    for extent in (0, 16, 33, 48):
        description = f"An extent of {extent} is no positive multiple of 32."
        variant = single.becomes(f"shape[1] = {extent}", _blocked(Mxfp, (3, extent), 32))
        g.reject(f"extent-{extent}", description, variant, multiple, RULING)
    g.accept("empty-other-axis", "There are no rows.", _blocked(Mxfp, (0, 32), 32), multiple)
    g.accept(
        "axis-0", "Blocks run down the columns.", _blocked(Mxfp, (64, 3), 32, 0), "mxfp.encoding"
    )
    return g
