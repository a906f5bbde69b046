"""Every public name of the package."""

# ruff: noqa: F403

from . import _core, device as device, dtype as dtype
from ._creation import (
    arange as arange,
    empty as empty,
    empty_like as empty_like,
    eye as eye,
    full as full,
    full_like as full_like,
    linspace as linspace,
    ones as ones,
    ones_like as ones_like,
    zeros as zeros,
    zeros_like as zeros_like,
)
from ._descriptor import Descriptor as Descriptor
from ._devices import Device as Device
from ._errors import (
    BufferError as BufferError,
    CopyRequiredError as CopyRequiredError,
    DeviceError as DeviceError,
    Error as Error,
    FileError as FileError,
    InternalError as InternalError,
    InvalidDescriptorError as InvalidDescriptorError,
    StreamError as StreamError,
    UnsupportedError as UnsupportedError,
)
from ._from_dlpack import from_dlpack as from_dlpack
from ._from_numpy import (
    AlignedAllocatorCtx as AlignedAllocatorCtx,
    aligned_allocator as aligned_allocator,
    from_numpy as from_numpy,
)
from ._from_sparse import from_scipy as from_scipy, sparse_coo as sparse_coo
from ._from_torch import from_torch as from_torch
from ._layouts import *
from ._operands import asarray as asarray, to_device as to_device
from ._operations import (
    compute_statistics as compute_statistics,
    dequantize as dequantize,
    quantize as quantize,
    to_layout as to_layout,
)
from ._placement import device_count as device_count
from ._printing import (
    PrintOptionsCtx as PrintOptionsCtx,
    get_print_options as get_print_options,
    print_options as print_options,
    set_print_options as set_print_options,
)
from ._reading import (
    File as File,
    load as load,
    load_kv as load_kv,
    loads as loads,
    open as open,
)
from ._schemes import *
from ._sections import (
    BufferHandle as BufferHandle,
    ExtensionType as ExtensionType,
    Shard as Shard,
    Statistics as Statistics,
)
from ._slices import TensorSlice as TensorSlice, get_slice as get_slice
from ._streams import StreamReader as StreamReader, StreamWriter as StreamWriter
from ._tensor import Composite as Composite, Tensor as Tensor, from_hurray as from_hurray
from ._threads import get_num_threads as get_num_threads, set_num_threads as set_num_threads
from ._types import Dtype as Dtype, buffer_size_bytes as buffer_size_bytes
from ._validation import validate as validate
from ._writing import FileWriter as FileWriter, dumps as dumps, save as save
from .dtype import (
    bfloat16 as bfloat16,
    bool as bool,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)

__version__ = _core.VERSION

MIN_BUFFER_ALIGNMENT = _core.MIN_ALIGNMENT
PAGE_ALIGNMENT = 4096
