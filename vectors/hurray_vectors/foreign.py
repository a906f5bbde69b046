"""Takes what users have: arrays, tensors of other libraries, and files.

None of those libraries is imported. An object is asked for its bytes, which are read here.
"""

import mmap
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from . import arguments, layouts, parsing, schemes
from .arguments import PathLike, WrongKind
from .container import File, Stream
from .descriptor import Descriptor
from .numeric import Array, dense, quant
from .numeric.sparse import Entries
from .parsing.cursor import Bytes
from .tensor import Tensor


def _is_from(package: str, given: object) -> bool:
    return any(kind.__module__.partition(".")[0] == package for kind in type(given).__mro__)


def take(argument: str, given: Any) -> Array | list[Tensor]:
    """Logical contents, or a tensor that has a layout already, followed by its members."""
    if isinstance(given, Array):
        return given
    if isinstance(given, Tensor):
        return [replace(given, descriptor=arguments.descriptor(given.descriptor))]
    if hasattr(given, "descriptor") and (hasattr(given, "buffer") or hasattr(given, "members")):
        return _from_package(given)
    if _is_from("torch", given) and hasattr(given, "detach"):
        return _from_torch(given.detach())
    if _is_from("scipy", given) and hasattr(given, "tocoo"):
        return [_from_scipy(given)]
    return Array.from_numpy(numbers(argument, given))


def numbers(argument: str, given: Any) -> NDArray[Any]:
    """A dense array, from anything that NumPy takes for one."""
    if _is_from("torch", given) and hasattr(given, "detach"):
        return _torch_array(given.detach())
    wanted = "an array, a tensor of hurray or PyTorch, or a SciPy matrix"
    if isinstance(given, str | bytes | type) or np.ma.isMaskedArray(given):
        raise WrongKind(argument, wanted, given)
    array = np.asarray(given)
    if array.dtype == object:
        raise WrongKind(argument, wanted, given)
    return array


def _from_package(given: Any) -> list[Tensor]:
    d = arguments.descriptor(given.descriptor)
    if isinstance(d.layout, layouts.Composite):
        return [Tensor(d), *(each for member in given.members for each in _from_package(member))]
    data = tuple(bytes(memoryview(given.buffer(i))) for i in range(len(d.buffers)))
    return [Tensor(d, data)]


def _torch_array(given: Any) -> NDArray[Any]:
    torch, name = sys.modules["torch"], str(given.dtype).removeprefix("torch.")
    if given.is_meta:
        raise ValueError("a tensor on PyTorch's meta device has no data")
    plain = given.cpu().resolve_conj().resolve_neg()
    dtype = getattr(ml_dtypes, name, None) if name.startswith(("bfloat", "float8")) else None
    if dtype is None:
        arguments.element_type("the tensor's dtype", name)
        return np.asarray(plain.numpy())
    # PyTorch hands NumPy none of the types that only ml_dtypes gives it.
    bits = plain.view(torch.int16 if plain.element_size() == 2 else torch.uint8)
    return np.asarray(bits.numpy().view(dtype))


def _from_torch(given: Any) -> Array | list[Tensor]:
    if given.is_quantized:
        return [_from_quantized(given)]
    layout = str(given.layout).removeprefix("torch.")
    if layout == "strided":
        return Array.from_numpy(_torch_array(given))
    entries = given.to_sparse_coo().coalesce()
    if entries.dense_dim():
        raise ValueError("Hurray has no layout for a sparse tensor with dense dimensions")
    index, values = _torch_array(entries.indices()), _torch_array(entries.values())
    return [_sparse(layout.removeprefix("sparse_"), tuple(given.shape), index, values)]


def _from_quantized(given: Any) -> Tensor:
    if str(given.dtype) not in ("torch.qint8", "torch.quint8", "torch.qint32"):
        raise ValueError(f"Hurray has no element type for the dtype {given.dtype}")
    codes = dense.build(Array.from_numpy(_torch_array(given.int_repr())))
    if "per_tensor" in str(given.qscheme()):
        return quant.attach(codes, schemes.PerTensor(given.q_scale(), given.q_zero_point()))
    scales, points = given.q_per_channel_scales(), given.q_per_channel_zero_points()
    scheme = schemes.PerChannel(given.q_per_channel_axis(), 1, 2)
    return quant.attach(codes, scheme, scales.tolist(), points.tolist())


def _from_scipy(given: Any) -> Tensor:
    entries = given.tocoo(copy=True)
    entries.sum_duplicates()
    return _sparse(given.format, given.shape, np.array(entries.coords), entries.data)


def _sparse(form: str, shape: tuple[int, ...], index: NDArray[Any], values: NDArray[Any]) -> Tensor:
    """CSR and CSC stay as they are, and any other form becomes sorted COO."""
    held, shape = Array.from_numpy(values), arguments.shape_of(shape)
    layout = arguments.layout(form if form in ("csr", "csc") and len(shape) == 2 else "coo", shape)
    entries = Entries(held.element_type, shape, index.astype(np.int64), held.all)
    return entries.sorted(range(len(shape))).tensor(layout)


def load(
    source: PathLike | bytes, tensor: str | int | None = None
) -> Descriptor | Stream | File | Tensor | list[Tensor]:
    """What a `.hrry` or `.hrrs` file holds, or such bytes.

    `tensor` picks one tensor by its name or its position, and only that one's data is read. A
    composite comes as a list: its head, and then its members.
    """
    if not isinstance(tensor, str | int | None):
        raise WrongKind("tensor", "a name or a position", tensor)
    with _opened(source) as (data, what):
        file, located = File(), None
        if data[:8] == b"HRRYFILE":
            file, located = parsing.strictly(parsing.containers.file, data, what)
        elif _is_lone_descriptor(data):
            if tensor is not None:
                raise ValueError(f"{what} is a descriptor, and has no tensor's data")
            return parsing.strictly(parsing.descriptors.descriptor, data, what)
        is_stream = located is None
        if located is None:
            located = parsing.strictly(parsing.containers.stream, data, what)
        if tensor is not None:
            found = [each.read(data) for each in _picked(located, tensor, what)]
            return found if len(found) > 1 else found[0]
        tensors = tuple(each.read(data) for each in located)
        return Stream(tensors) if is_stream else replace(file, tensors=tensors)


@contextmanager
def _opened(source: PathLike | bytes) -> Iterator[tuple[Bytes, str]]:
    if isinstance(source, bytes):
        yield source, "the input"
        return
    with arguments.path("source", source).open("rb") as file:
        if not os.fstat(file.fileno()).st_size:  # An empty file or a pipe, which cannot be mapped.
            yield file.read(), str(source)
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            yield mapped, str(source)


def _is_lone_descriptor(data: Bytes) -> bool:
    """Where such bytes are a whole stream too, as an empty tensor's are, they count as that."""
    ends_there = len(data) > 0 and int.from_bytes(data[6:10], "little") == len(data)
    return ends_there and bool(parsing.faults_of(parsing.containers.stream, data))


def _picked(
    tensors: Sequence[parsing.Located], wanted: str | int, what: str
) -> Sequence[parsing.Located]:
    names = [each.name.decode() for each in tensors]
    if isinstance(wanted, int):
        if not -len(tensors) <= wanted < len(tensors):
            raise ValueError(f"{what} has {len(tensors)} tensors, and none at position {wanted}")
    elif not any(names):
        raise ValueError(f"the tensors of {what} have no names: give a position")
    elif wanted not in names:
        raise arguments.unknown(f"tensor of {what}", wanted, names)
    rest = tensors[wanted if isinstance(wanted, int) else names.index(wanted) :]
    return rest[: len(parsing.containers.trees(rest)[0].flat())]
