"""Every public name of the package."""

from . import _core, device, dtype
from ._creation import (
    arange,
    empty,
    empty_like,
    eye,
    full,
    full_like,
    linspace,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from ._descriptor import Descriptor
from ._devices import Device
from ._dlpack import from_dlpack
from ._errors import (
    BufferError,
    CopyRequiredError,
    DeviceError,
    Error,
    FileError,
    InternalError,
    InvalidDescriptorError,
    StreamError,
    UnsupportedError,
)
from ._layouts import (
    BlockPagedLayout,
    ColMajorLayout,
    CompositeLayout,
    CooLayout,
    CscLayout,
    CsfLayout,
    CsrLayout,
    HilbertLayout,
    Layout,
    MortonLayout,
    PrivateExtensionLayout,
    RowMajorLayout,
    StridedLayout,
    TiledLayout,
    UnknownLayout,
    layout_tag_kind,
)
from ._numpy import AlignedAllocatorCtx, aligned_allocator, from_numpy
from ._operands import asarray, to_device
from ._operations import compute_statistics, dequantize, quantize, to_layout, validate
from ._placement import device_count
from ._printing import PrintOptionsCtx, get_print_options, print_options, set_print_options
from ._reading import File, TensorSlice, load, load_kv, loads
from ._reading import open as open
from ._schemes import (
    MXFP,
    NF4,
    PerBlockAffine,
    PerChannelAffine,
    PerTensorAffine,
    decode_quantization,
)
from ._sections import BufferHandle, ExtensionType, Shard, Statistics
from ._sparse import from_scipy, sparse_coo
from ._streams import StreamReader, StreamWriter
from ._tensor import Composite, Tensor, from_hurray
from ._torch import from_torch
from ._types import Dtype, buffer_size_bytes
from ._writing import FileWriter, dumps, save
from .dtype import (
    bfloat16,
    bool,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)

__version__ = _core.VERSION

MIN_BUFFER_ALIGNMENT = _core.MIN_ALIGNMENT
PAGE_ALIGNMENT = 4096

# `open` is left out, so that `from hurray import *` does not hide the built-in one.
__all__ = [
    "MIN_BUFFER_ALIGNMENT",
    "MXFP",
    "NF4",
    "PAGE_ALIGNMENT",
    "AlignedAllocatorCtx",
    "BlockPagedLayout",
    "BufferError",
    "BufferHandle",
    "ColMajorLayout",
    "Composite",
    "CompositeLayout",
    "CooLayout",
    "CopyRequiredError",
    "CscLayout",
    "CsfLayout",
    "CsrLayout",
    "Descriptor",
    "Device",
    "DeviceError",
    "Dtype",
    "Error",
    "ExtensionType",
    "File",
    "FileError",
    "FileWriter",
    "HilbertLayout",
    "InternalError",
    "InvalidDescriptorError",
    "Layout",
    "MortonLayout",
    "PerBlockAffine",
    "PerChannelAffine",
    "PerTensorAffine",
    "PrintOptionsCtx",
    "PrivateExtensionLayout",
    "RowMajorLayout",
    "Shard",
    "Statistics",
    "StreamError",
    "StreamReader",
    "StreamWriter",
    "StridedLayout",
    "Tensor",
    "TensorSlice",
    "TiledLayout",
    "UnknownLayout",
    "UnsupportedError",
    "aligned_allocator",
    "arange",
    "asarray",
    "bfloat16",
    "bool",
    "buffer_size_bytes",
    "compute_statistics",
    "decode_quantization",
    "dequantize",
    "device",
    "device_count",
    "dtype",
    "dumps",
    "empty",
    "empty_like",
    "eye",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "from_hurray",
    "from_numpy",
    "from_scipy",
    "from_torch",
    "full",
    "full_like",
    "get_print_options",
    "int8",
    "int16",
    "int32",
    "int64",
    "layout_tag_kind",
    "linspace",
    "load",
    "load_kv",
    "loads",
    "ones",
    "ones_like",
    "print_options",
    "quantize",
    "save",
    "set_print_options",
    "sparse_coo",
    "to_device",
    "to_layout",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "validate",
    "zeros",
    "zeros_like",
]
