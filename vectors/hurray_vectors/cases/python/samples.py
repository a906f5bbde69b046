"""A tensor of each kind that python-bindings.md speaks of."""

from ... import element_types as t, layouts, schemes
from ...numeric import quant, sparse
from ...sections import Shard, Statistics
from .._containers import samples as contained
from ..tensor.samples import changed, laid_out, scattered

# The table of python-bindings.md:101, but for bool and bfloat16, which NumPy holds otherwise.
NUMPY_TYPES = [
    *(each for each in t.TIER_1 if each not in (t.BOOL, t.BFLOAT16)),
    t.COMPLEX64,
    t.COMPLEX128,
]

CSF, PAGED, PER_CHANNEL = contained.CSF, contained.PAGED, contained.PER_CHANNEL
MATRIX = laid_out(t.FLOAT32, (2, 3))
VECTOR = laid_out(t.INT16, (5,))
SCALAR = laid_out(t.FLOAT64, ())
BOOLS = laid_out(t.BOOL, (11,))
INT4 = laid_out(t.INT4, (2, 3))
OFFSET = laid_out(t.INT32, (2, 3), lead=64)
REVERSED = laid_out(t.INT32, (2, 3), layouts.Strided((-3, 1)))
PER_TENSOR = quant.attach(laid_out(t.INT8, (2, 3)), schemes.PerTensor(0.5, 1))
SHARD = changed(MATRIX, shard=Shard((9, 6), (5, 1)))
STATISTICS = changed(MATRIX, statistics=Statistics(1, nnz=6))

SCATTERED = scattered(t.FLOAT32, (3, 4), [(0, 1), (0, 3), (2, 0), (2, 3)])
COO, CSR, CSC = sparse.coo(SCATTERED), sparse.csr(SCATTERED), sparse.csc(SCATTERED)

# By the names of python-bindings.md:461.
STRIDED = {
    "row_major": MATRIX,
    "col_major": laid_out(t.FLOAT32, (2, 3), layouts.ColumnMajor()),
    "strided": laid_out(t.FLOAT32, (2, 3), layouts.Strided((8, 2))),
}
CURVED = {
    "tiled": laid_out(t.FLOAT32, (4, 4), layouts.Tiled((2, 2), inner=layouts.ColumnMajor())),
    "morton": laid_out(t.FLOAT32, (4, 4), layouts.Morton((2, 2))),
    "hilbert": laid_out(t.FLOAT32, (4, 4), layouts.Hilbert(2, 2)),
}
INDEXED = {"coo": COO, "csr": CSR, "csc": CSC, "csf": CSF, "block_paged": PAGED}
LAYOUTS = STRIDED | CURVED | INDEXED

SECTIONS = {"per-channel": PER_CHANNEL, "shard": SHARD, "statistics": STATISTICS}
# Between them, these have every kind of buffer table and section.
VARIED = {"dense": MATRIX, "int4": INT4, "csr": CSR, "csf": CSF, "block_paged": PAGED} | SECTIONS
