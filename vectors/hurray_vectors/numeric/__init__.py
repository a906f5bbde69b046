"""What the bytes mean: element values, addressing, dequantization and composites.

To make a case from an array, lay it out, ask a question about it and grade the answer:

    tensor = dense.build(Array.from_numpy(array), layouts.Tiled((2, 4)))
    pack.accept("tiled", "A tiled weight.", question.values(tensor))

Elements are held as codes, the unsigned integers of their stored bits, so none is ever altered.
"""

from . import codec, composite, dense, paged, quant, question, read, rules, sparse
from .array import Array
from .seeded import Seeded

__all__ = [
    "Array",
    "Seeded",
    "codec",
    "composite",
    "dense",
    "paged",
    "quant",
    "question",
    "read",
    "rules",
    "sparse",
]
