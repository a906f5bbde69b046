"""Sparse tensors with a dynamic extent, whose entries a reader could go through regardless."""

from dataclasses import replace

from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...layouts import Csc, Csr
from ...numeric import question
from .._containers.samples import COO, CSC, CSF, CSR
from .common import TWIN

_CLAUSE, _RULING = "shape.dynamic-unresolved", "dynamic-dimensions"


def add(g: Pack) -> None:
    g = g.under("ranges/dynamic")
    for tensor in (COO, CSR, CSC, CSF):
        d, name = tensor.descriptor, tensor.descriptor.layout.name
        sized = g.accept(f"{name}/sizes/valid", TWIN, question.sizes(d))
        read = g.accept(f"{name}/elements/valid", TWIN, question.elements(tensor))
        for axis in (0, d.rank - 1):
            shape = tuple(DYNAMIC if k == axis else n for k, n in enumerate(d.shape))
            other, change = replace(d, shape=shape), f"shape[{axis}] = 2^64-1"
            variant = sized.becomes(change, question.sizes(other))
            g.refused(f"{name}/sizes/axis-{axis}", None, variant, _CLAUSE, _RULING)
            # The length of the pointers gives the count of lines, and nothing gives another extent.
            lines = isinstance(d.layout, Csc if axis else Csr)
            variant = read.becomes(change, question.elements(replace(tensor, descriptor=other)))
            verb = g.refused if lines else g.reject
            verb(f"{name}/elements/axis-{axis}", None, variant, _CLAUSE, _RULING)
