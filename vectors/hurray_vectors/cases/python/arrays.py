"""NumPy, SciPy and PyTorch (python-bindings.md:356 to 409)."""

import struct

from ... import element_types as t, layouts
from ...authoring import Pack
from ...element_types import ElementType
from ...numeric import Array, dense, sparse
from ...request import Plain, Request
from ...tensor import Tensor
from ...values import integers
from ..tensor.samples import laid_out
from .check import UNSUPPORTED, checking, elements_of, numbered, observe, raises, returns
from .samples import (
    BOOLS,
    CSC,
    CSR,
    CURVED,
    INDEXED,
    INT4,
    NUMPY_TYPES,
    OFFSET,
    PER_CHANNEL,
    PER_TENSOR,
    REVERSED,
    SCALAR,
    SCATTERED,
    STRIDED,
)

_NUMPY, _SCIPY, _TORCH = "python.numpy", "python.scipy", "python.torch"
_ROWS = "[[1, 2, 3], [4, 5, 6]]"
_STORED = "`stored` is the data that StreamWriter gives for the tensor. Either call may refuse."


def add(g: Pack) -> None:
    for group in (_to_numpy, _no_dtype, _from_numpy, _converted, _scipy, _torch, _dense_only):
        group(g)


def _holding(tensor: Tensor, **more: int | str) -> Plain:
    d = tensor.descriptor
    shape, elements = integers(d.shape), elements_of(tensor)
    return returns(dtype=d.element_type.name, shape=shape, elements=elements, **more)


def _numbers(element: ElementType, shape: tuple[int, ...], *numbers: int) -> Tensor:
    return dense.build(Array.of(element, shape, numbers))


def _as_array(tensor: Tensor) -> Request:
    return checking("to_numpy", tensor).needing(_NUMPY)


def _to_numpy(g: Pack) -> None:
    row_major = {each.name: laid_out(each, (2, 3)) for each in NUMPY_TYPES}
    for name, tensor in (row_major | {"scalar": SCALAR, "byte-offset": OFFSET}).items():
        observe(
            g,
            f"numpy/to/{name}",
            f"__array__ of a row-major {name} tensor is an ndarray over the tensor's own buffer.",
            _as_array(tensor),
            "python.to-numpy",
            _holding(tensor, is_ndarray=1, shared=1),
        )
    strided = {name: STRIDED[name] for name in ("col_major", "strided")} | {"reversed": REVERSED}
    for name, tensor in strided.items():
        observe(
            g,
            f"numpy/to/{name}",
            f"__array__ of a {name} tensor has its elements, in a view or a copy.",
            _as_array(tensor),
            "python.to-numpy",
            _holding(tensor, is_ndarray=1),
        )
    awkward = CURVED | {"bool": BOOLS, "bfloat16": laid_out(t.BFLOAT16, (2, 3))}
    for name, tensor in awkward.items():
        observe(
            g,
            f"numpy/to/{name}",
            f"NumPy cannot view a {name} tensor by itself. An array for one has its elements.",
            _as_array(tensor),
            "python.to-numpy",
            _holding(tensor, is_ndarray=1),
            raises(),
            ruling="python-bool" if tensor is BOOLS else "python-arrays",
        )


def _no_dtype(g: Pack) -> None:
    for name, tensor in {"per-tensor": PER_TENSOR, "per-channel": PER_CHANNEL}.items():
        observe(
            g,
            f"numpy/to/{name}",
            "__array__ of a quantized tensor raises UnsupportedError, and does not give its codes.",
            _as_array(tensor),
            "python.numpy-unsupported",
            raises(UNSUPPORTED),
        )
    float8 = laid_out(t.FLOAT8_E4M3, (2, 3))
    for tensor, dtype in ((INT4, "int4"), (float8, "float8_e4m3fn")):
        name = tensor.descriptor.element_type.name
        observe(
            g,
            f"numpy/to/{name}",
            f"__array__ of {name} raises UnsupportedError, unless it gives ml_dtypes' own {dtype}.",
            _as_array(tensor),
            "python.numpy-unsupported python.numpy-tier-2",
            raises(UNSUPPORTED),
            {**_holding(tensor), "dtype": dtype},
            ruling="python-tier-2",
        )


def _from_numpy(g: Pack) -> None:
    def array(dtype: str = "int32", skew: int = 0, **view: str | int) -> Request:
        return checking("from_numpy", values=_ROWS, dtype=dtype, skew=skew, **view).needing(_NUMPY)

    for element in NUMPY_TYPES:
        observe(
            g,
            f"numpy/from/{element.name}",
            f"from_numpy shares an aligned, C-contiguous array of {element.name}.",
            array(element.name),
            "python.from-numpy",
            _holding(_numbers(element, (2, 3), 1, 2, 3, 4, 5, 6), shared=1),
        )
    for name, request, shape, numbers in [
        ("misaligned", array(skew=4), (2, 3), (1, 2, 3, 4, 5, 6)),
        ("transposed", array(transposed=1), (3, 2), (1, 4, 2, 5, 3, 6)),
        ("stepped", array(steps="1 2"), (2, 2), (1, 3, 4, 6)),
        ("reversed", array(steps="-1 1"), (2, 3), (4, 5, 6, 1, 2, 3)),
    ]:
        observe(
            g,
            f"numpy/from/{name}",
            f"from_numpy refuses a {name} array, or gives its elements in their order.",
            request,
            "python.from-numpy",
            _holding(_numbers(t.INT32, shape, *numbers)),
            raises(),
            ruling="python-alignment" if name == "misaligned" else "python-arrays",
        )


def _converted(g: Pack) -> None:
    bools = [True, False, True, True, False, False, False, False, False, True]
    for name, dtype, values, stored, clause in [
        ("bool", "bool", bools, b"\x0d\x02", "packing.bool"),
        ("big-endian", ">i4", [1, 2], struct.pack("<2i", 1, 2), "type.little-endian"),
    ]:
        request = checking("stored_numpy", values=repr(values), dtype=dtype, length=len(stored))
        observe(
            g,
            f"numpy/from/{name}",
            f"A {name} array is converted to the format's form, or refused.",
            request.needing(_NUMPY),
            clause,
            returns(stored=stored),
            raises(),
            ruling="python-bool" if name == "bool" else "python-arrays",
            hint=_STORED,
        )


def _matrix(check: str, name: str, tensor: Tensor, **given: str | int) -> Request:
    indices, pointers = sparse.index_arrays(tensor)
    data = map(int, struct.unpack(f"<{len(indices)}f", tensor.data[0]))
    arrays = {"data": integers(data), "indices": integers(indices), "indptr": integers(pointers)}
    shape = integers(tensor.descriptor.shape)
    return checking(check, **{"format": name, "shape": shape, **arrays, **given}).needing(_SCIPY)


def _scipy(g: Pack) -> None:
    filled_in = elements_of(dense.build(SCATTERED))
    for name, tensor in {"csr": CSR, "csc": CSC}.items():
        observe(
            g,
            f"scipy/to/{name}",
            f"to_scipy gives an equal {name} matrix, which shares the tensor's values.",
            checking("to_scipy", tensor).needing(_SCIPY),
            "python.to-scipy",
            returns(format=name, shape="3 4", elements=filled_in, values_shared=1),
        )
        observe(
            g,
            f"scipy/from/{name}",
            f"from_scipy shares the three aligned arrays of a {name} matrix with 64-bit indices.",
            _matrix("from_scipy", name, tensor),
            "python.from-scipy",
            returns(layout=name, shape="3 4", **numbered(tensor.data), shared=1),
            ruling="python-arrays",
        )
    stored = b"".join(CSR.data)
    # The first row's two entries change places.
    unsorted: dict[str, str | int] = {"data": "4 2 9 12", "indices": "3 1 0 3"}
    for name, index_type, arrays, clause in [
        ("int32", "int32", {}, "python.from-scipy"),
        ("unsorted-int32", "int32", unsorted, "csr.index-order"),
        ("unsorted", "uint64", unsorted, "csr.index-order"),
    ]:
        observe(
            g,
            f"scipy/from/{name}",
            "A CSR matrix is stored with uint64 indices that rise within each row, or refused.",
            _matrix(
                "stored_scipy", "csr", CSR, index_type=index_type, length=len(stored), **arrays
            ),
            clause,
            returns(stored=stored),
            returns(layout_tag=layouts.Coo(0).tag),  # That layout may be unsorted.
            raises(),
            ruling="python-arrays",
            hint=_STORED,
        )


def _torch(g: Pack) -> None:
    for element in (t.FLOAT32, t.FLOAT16, t.BFLOAT16, t.INT64, t.UINT8, t.COMPLEX64):
        tensor = _numbers(element, (2, 3), 1, 2, 3, 4, 5, 6)
        observe(
            g,
            f"torch/from/{element.name}",
            f"from_torch shares a contiguous CPU tensor of {element.name}.",
            checking("from_torch", values=_ROWS, dtype=element.name).needing(_TORCH),
            "python.from-torch",
            _holding(tensor, shared=1),
        )
        observe(
            g,
            f"torch/to/{element.name}",
            f"to_torch shares a {element.name} tensor, if that may be written to.",
            checking("to_torch", tensor).needing(_TORCH),
            "python.to-torch",
            _holding(tensor, is_torch_tensor=1, shared=1),
            _holding(tensor, is_torch_tensor=1, read_only=1),
            ruling="python-arrays",
        )
    observe(
        g,
        "torch/from/transposed",
        "from_torch refuses a transposed tensor, or gives its elements in their order.",
        checking("from_torch", values=_ROWS, dtype="int32", transposed=1).needing(_TORCH),
        "python.from-torch",
        _holding(_numbers(t.INT32, (3, 2), 1, 4, 2, 5, 3, 6)),
        raises(),
        ruling="python-arrays",
    )


def _dense_only(g: Pack) -> None:
    methods = {"__dlpack__": (), "__array__": (_NUMPY,), "to_torch": (_TORCH,)}
    for name, tensor in INDEXED.items():
        for method, features in methods.items():
            observe(
                g,
                f"dense-only/{method.strip('_')}/{name}",
                f"{method} refuses a {name} tensor, with a message that says {name}.",
                checking("dense_export", tensor, method=method.strip("_"), words=name).needing(
                    *features
                ),
                "python.dense-only",
                raises(message_has_a_word=1),
            )
    observe(
        g,
        "dense-only/array_interface/csr",
        "A csr tensor has no __array_interface__.",
        checking("dense_export", CSR, method="array_interface"),
        "python.dense-only",
        raises(),
    )
