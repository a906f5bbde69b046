"""The module, and what a tensor says of itself (python-bindings.md:72 and 383)."""

from math import prod

from ... import element_types as t
from ...authoring import Pack
from ...descriptor import DYNAMIC
from ...numeric import codec
from ...values import Hex, integers
from ..tensor.samples import changed, laid_out, resized
from .check import checking, elements_of, observe, raises, returns
from .samples import (
    COO,
    CSC,
    CSF,
    CSR,
    INT4,
    LAYOUTS,
    MATRIX,
    PAGED,
    PER_CHANNEL,
    PER_TENSOR,
    SCALAR,
    SHARD,
    STATISTICS,
    STRIDED,
    VECTOR,
)

_EXCEPTIONS = {
    "InvalidDescriptorError": "ValueError",
    "BufferError": "ValueError",
    "UnsupportedError": "NotImplementedError",
    "FileError": "OSError",
    "StreamError": "OSError",
    "InternalError": "RuntimeError",
}
# Each sparse layout's accessors, in the order of its buffers.
_COMPONENTS = {
    "coo": (COO, ("values", "indices")),
    "csr": (CSR, ("values", "col_indices", "row_ptr")),
    "csc": (CSC, ("values", "row_indices", "col_ptr")),
}
_INDEX_ACCESSORS = ("indices", "col_indices", "row_ptr", "row_indices", "col_ptr")


def add(g: Pack) -> None:
    for group in (_module, _descriptions, _sections, _transposes, _accessors, _buffers):
        group(g)


def _module(g: Pack) -> None:
    observe(
        g,
        "module/no-array-api",
        "A tensor has no __array_namespace__, and the module no __array_api_version__.",
        checking("array_api", MATRIX),
        "python.no-array-api",
        returns(has_array_namespace=0, has_array_api_version=0),
    )
    for name, base in _EXCEPTIONS.items():
        observe(
            g,
            f"module/exception/{name.removesuffix('Error').lower()}",
            f"hurray.{name} is a subclass of {base}.",
            checking("exception_class", name=name, base=base),
            "python.internal-error" if name == "InternalError" else "python.exceptions",
            returns(derives=1),
        )
    # By "Tier 2" this chapter means the sub-byte integers and the float8 variants.
    unnamed = (t.FLOAT4_E2M1, t.FLOAT6_E2M3, t.FLOAT6_E3M2, t.FLOAT128)
    for element in (each for each in t.TYPES if each not in unnamed):
        observe(
            g,
            f"module/dtype/{element.name}",
            f"hurray.dtype.{element.name} exists, and equals no other type.",
            checking("dtype", name=element.name),
            "python.dtype",
            returns(names=element.name),
        )


def _descriptions(g: Pack) -> None:
    empty = laid_out(t.UINT8, (3, 0, 5))
    for name, tensor in {"scalar": SCALAR, "vector": VECTOR, "empty": empty, "int4": INT4}.items():
        d = tensor.descriptor
        observe(
            g,
            f"tensor/shape/{name}",
            f"A tensor of {d.element_type.name} and shape {d.shape} gives its dtype and extents.",
            checking("description", tensor),
            "python.shape python.dtype",
            returns(
                dtype=d.element_type.name, shape=repr(d.shape), ndim=d.rank, size=prod(d.shape)
            ),
        )
    observe(
        g,
        "tensor/shape/dynamic",
        "A dynamic extent is None in shape, and makes size None.",
        checking("description", changed(MATRIX, shape=(DYNAMIC, 3))),
        "python.shape",
        returns(shape="(None, 3)", ndim=2, size="None"),
        ruling="dynamic-dimensions",
        optional=True,
    )
    for name, tensor in LAYOUTS.items():
        observe(
            g,
            f"tensor/class/{name}",
            f"The class of a {name} tensor is hurray.Tensor itself.",
            checking("description", tensor),
            "python.tensor-class",
            returns(is_tensor=1),
        )


def _sections(g: Pack) -> None:
    for name, tensor, sections in [
        ("none", MATRIX, "none"),
        ("per-tensor", PER_TENSOR, "quantization"),
        ("per-channel", PER_CHANNEL, "quantization"),
        ("statistics", STATISTICS, "statistics"),
        ("shard", SHARD, "shard"),
    ]:
        observe(
            g,
            f"tensor/sections/{name}",
            "quantization, statistics and shard are None exactly where the section is absent.",
            checking("sections", tensor),
            "python.sections",
            returns(sections=sections, buffer_count=len(tensor.data)),
        )


def _transposes(g: Pack) -> None:
    for name, tensor in STRIDED.items():
        items = elements_of(tensor).text.split()
        by_column = Hex(" ".join(items[3 * i + j] for j in range(3) for i in range(2)))
        observe(
            g,
            f"tensor/transpose/{name}",
            f"T of a {name} matrix is a view of the same memory with the axes swapped.",
            checking("transpose", tensor),
            "python.transpose",
            returns(shape="3 2", elements=by_column, shared=1),
        )
    for tensor in (SCALAR, VECTOR, laid_out(t.INT8, (2, 3, 4))):
        observe(
            g,
            f"tensor/transpose/rank-{tensor.descriptor.rank}",
            "T raises ValueError at any rank but 2.",
            checking("transpose", tensor),
            "python.transpose",
            raises("ValueError"),
        )


def _accessors(g: Pack) -> None:
    for name, tensor in LAYOUTS.items():
        own = _COMPONENTS[name][1] if name in _COMPONENTS else ()
        # Any layout has values of a kind, so `values` is never demanded to be absent.
        present = {f"has_{each}": int(each in own) for each in (*own, *_INDEX_ACCESSORS)}
        # CSF counts its entries, but the text's sparse layouts are the other three.
        present |= {} if tensor is CSF else {"has_nnz": int(bool(own))}
        observe(
            g,
            f"tensor/accessors/{name}",
            f"hasattr says which accessors a {name} tensor has: the others raise AttributeError.",
            checking("accessors", tensor),
            "python.accessors",
            returns(**present),
        )
    for layout, (tensor, names) in _COMPONENTS.items():
        for index, name in enumerate(names):
            element = t.UINT64 if index else tensor.descriptor.element_type
            codes = codec.unpack(element, tensor.data[index])
            items = Hex.of(*(code.to_bytes(element.bits // 8, "little") for code in codes))
            observe(
                g,
                f"tensor/component/{layout}/{name}",
                f"{name} of a {layout} tensor is a Tensor that views buffer {index}.",
                checking("component", tensor, name=name, index=index),
                "python.accessors",
                returns(is_tensor=1, dtype=element.name, elements=items, shared=1, nnz=4),
            )


def _buffers(g: Pack) -> None:
    for name, tensor, index in [
        ("dense", MATRIX, 0),
        ("oversized", resized(MATRIX, 0, 40), 0),
        ("int4", INT4, 0),
        ("scales", PER_CHANNEL, 1),
        ("csf", CSF, 6),
        ("block-paged", PAGED, 2),
    ]:
        data = tensor.data[index]
        observe(
            g,
            f"tensor/buffer/{name}",
            f"buffer({index}) is a uint8 view of all the {len(data)} bytes that are declared.",
            checking("buffer", tensor, index=index),
            "python.buffer",
            returns(dtype="uint8", shape=integers([len(data)]), data=data, shared=1),
        )
    # Counted from the end, -4 is no buffer of these three either.
    for name, index in {"past-the-end": 3, "negative": -4}.items():
        observe(
            g,
            f"tensor/buffer/{name}",
            f"buffer({index}) of a tensor with three buffers raises IndexError.",
            checking("buffer", CSR, index=index),
            "python.buffer",
            raises("IndexError"),
        )
