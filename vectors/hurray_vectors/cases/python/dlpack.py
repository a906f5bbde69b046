"""DLPack: capsules, types, streams and devices (python-bindings.md:130)."""

from ... import element_types as t
from ...authoring import Pack
from ...element_types import ElementType
from ...request import Plain
from ...sections import Buffer
from ...tensor import Tensor
from ...values import integers
from ..tensor.samples import changed, laid_out
from .check import UNSUPPORTED, checking, elements_of, observe, raises, returns
from .samples import (
    BOOLS,
    CURVED,
    MATRIX,
    NUMPY_TYPES,
    OFFSET,
    PER_TENSOR,
    REVERSED,
    SCALAR,
    STRIDED,
)

_STANDARD = "python-dlpack"
# DLDataTypeCode. The narrow floats came with DLPack 1.1.
_CODES = {"int": 0, "uint": 1, "float": 2, "complex": 5, "bool": 6}
_OWN_CODES = {t.BFLOAT16: 4, t.FLOAT8_E4M3: 10, t.FLOAT8_E5M2: 12}

_CLASSES = ("standard", "host_pinned", "unified", "peer")
# The table of python-bindings.md:179: DLDeviceType by memory class, with None for no mapping.
_DEVICE_TYPES = {
    "cpu": (1, 1, 1),
    "cuda": (2, 3, 13, None),
    "rocm": (10, 11, None, None),
    "metal": (8, 8, 8),
    "vulkan": (7, 7, 7, None),
    "webgpu": (15,),
    "hexagon": (16, 16, 16),
    "level_zero": (14, 14, 14, None),
    "opencl": (4, 4, 4),
}
_MAPPING = {
    f"{kind} {memory}": number
    for kind, numbers in _DEVICE_TYPES.items()
    for memory, number in zip(_CLASSES, numbers, strict=False)
}
UNMAPPED = [*(device for device, number in _MAPPING.items() if number is None), "private standard"]


def add(g: Pack) -> None:
    for group in (_capsules, _types, _layouts, _streams, _devices):
        group(g)


def slug(device: str) -> str:
    return device.replace(" ", "/")


def _type(element: ElementType, bits: int = 0) -> str:
    return integers([_OWN_CODES.get(element, _CODES[element.category]), bits or element.bits, 1])


def _exported(tensor: Tensor, **more: int | str) -> Plain:
    return returns(shape=integers(tensor.descriptor.shape), elements=elements_of(tensor), **more)


def _capsules(g: Pack) -> None:
    observe(
        g,
        "dlpack/capsule/versioned",
        "A consumer that takes DLPack 1 gets a capsule named dltensor_versioned, for the CPU.",
        checking("dlpack", MATRIX),
        "python.dlpack-capsule",
        returns(capsule="dltensor_versioned", major_version=1, device="1 0"),
    )
    elements = elements_of(MATRIX)
    observe(
        g,
        "dlpack/capsule/no-arguments",
        "With no max_version, the text has a versioned capsule and DLPack a legacy one.",
        checking("dlpack_without_arguments", MATRIX),
        "python.dlpack-default-capsule",
        returns(capsule="dltensor_versioned", elements=elements),
        returns(capsule="dltensor", elements=elements),
        raises("BufferError", read_only=1),
        ruling=_STANDARD,
    )


def _types(g: Pack) -> None:
    for element in (*NUMPY_TYPES, t.BFLOAT16):
        tensor = laid_out(element, (3, 2))
        observe(
            g,
            f"dlpack/type/{element.name}",
            f"{element.name} crosses by DLPack, with its type code, shape and elements.",
            checking("dlpack", tensor),
            "python.dlpack-types",
            _exported(tensor, type_code_bits_lanes=_type(element)),
        )
    observe(
        g,
        "dlpack/type/bool",
        "Packed bools are refused or unpacked, and never passed off as a byte each.",
        checking("dlpack", BOOLS),
        "python.dlpack-types",
        _exported(BOOLS, type_code_bits_lanes=_type(t.BOOL, 8)),
        returns(type_code_bits_lanes=_type(t.BOOL)),
        raises("BufferError"),
        ruling="python-bool",
    )
    tier_2 = (t.INT4, t.UINT2, t.FLOAT8_E4M3, t.FLOAT8_E5M2)
    narrow = {each.name: laid_out(each, (4,)) for each in tier_2}
    for name, tensor in (narrow | {"quantized": PER_TENSOR}).items():
        observe(
            g,
            f"dlpack/type/{name}",
            f"A {name} tensor raises the built-in BufferError, or has DLPack's code for its type.",
            checking("dlpack", tensor),
            "python.dlpack-unsupported",
            raises("BufferError"),
            returns(type_code_bits_lanes=_type(tensor.descriptor.element_type)),
            ruling=_STANDARD,
            hint="hurray.BufferError is another class than the built-in one.",
        )


def _layouts(g: Pack) -> None:
    others = {"row_major": laid_out(t.INT32, (2, 3, 2)), "scalar": SCALAR, "byte-offset": OFFSET}
    for name, tensor in (STRIDED | others).items():
        observe(
            g,
            f"dlpack/view/{name}",
            f"The capsule of a {name} tensor points into its own buffer, at the right elements.",
            checking("dlpack", tensor),
            "python.dlpack-zero-copy",
            _exported(tensor, shared=1),
            hint="The first element is at byte_offset, and DLPack's strides count elements.",
        )
    for name, tensor in (CURVED | {"reversed": REVERSED}).items():
        observe(
            g,
            f"dlpack/view/{name}",
            f"A {name} tensor is refused, or else the capsule has its elements in their order.",
            checking("dlpack", tensor),
            "python.dlpack-capsule",
            _exported(tensor),
            raises(),
            ruling=_STANDARD,
        )


def _on_device(device_tag: int, sync_mode: int = 0, memory_class: int = 0) -> Tensor:
    handle = Buffer(len(MATRIX.data[0]), 4096, device_tag, sync_mode, memory_class)
    return changed(MATRIX, buffers=(handle,))


def _streams(g: Pack) -> None:
    for name, stream in {"handle": 7, "minus-one": -1}.items():
        observe(
            g,
            f"dlpack/stream/cpu-{name}",
            f"stream={stream} changes nothing for a CPU tensor, unless it is refused as in DLPack.",
            checking("dlpack", MATRIX, stream=stream),
            f"python.stream-{name}",
            _exported(MATRIX, shared=1),
            raises(),
            ruling=_STANDARD,
        )
    for mode, sync_mode in {"event": 1, "consumer-stream": 2}.items():
        tensor = _on_device(1, sync_mode)
        observe(
            g,
            f"dlpack/stream/{mode}-none",
            f"With stream=None, a CUDA tensor whose sync mode is {mode} is not exported.",
            checking("unsynchronised", tensor, method="dlpack"),
            "python.stream-none",
            raises(),
            optional=True,
        )
        for protocol, group in {"dlpack": "dlpack", "hurray": "native"}.items():
            observe(
                g,
                f"{group}/stream/{mode}-handle",
                f"__{protocol}__(stream=7) raises BufferError if the sync mode is {mode}.",
                checking("unsynchronised", tensor, method=protocol, stream=7),
                "python.stream-handle",
                raises("BufferError"),
                raises("hurray.BufferError"),
                optional=True,
            )


def _devices(g: Pack) -> None:
    observe(
        g,
        "device/default",
        "__dlpack_device__ of a CPU tensor is the tuple (1, 0).",
        checking("dlpack_device", MATRIX),
        "python.device-mapping python.device-id",
        returns(is_tuple=1, device="1 0"),
    )
    for device, number in _MAPPING.items():
        if number is not None:
            observe(
                g,
                f"device/{slug(device)}",
                f"{device} memory has DLPack's device type {number}, and by default the number 0.",
                checking("dlpack_device", device=device),
                "python.device-mapping",
                returns(is_tuple=1, device=f"{number} 0"),
                optional=True,
            )
    for device in UNMAPPED:
        observe(
            g,
            f"device/{slug(device)}",
            "__dlpack_device__ raises UnsupportedError where DLPack has no device type.",
            checking("dlpack_device", device=device),
            "python.device-unmapped",
            raises(UNSUPPORTED),
            optional=True,
        )
        observe(
            g,
            f"device/{slug(device)}-capsule",
            "__dlpack__ gives no capsule where DLPack has no device type.",
            checking("dlpack", device=device),
            "python.device-unmapped",
            raises(UNSUPPORTED),
            raises("BufferError"),
            ruling=_STANDARD,
            optional=True,
        )
    observe(
        g,
        "device/invalid-pair",
        "WebGPU has no pinned memory: the reader refuses it, or else __dlpack_device__ does.",
        checking("invalid_device", _on_device(5, memory_class=1)),
        "python.device-invalid",
        raises(),
        ruling="python-drift",
    )
    _device_numbers(g)


def _device_numbers(g: Pack) -> None:
    third: dict[str, str | int] = {"device": "cuda unified", "device_id": 3}
    observe(
        g,
        "device/number",
        "__dlpack_device__ gives the number that the tensor was constructed with.",
        checking("dlpack_device", **third),
        "python.device-id",
        returns(device="13 3"),
        optional=True,
    )
    observe(
        g,
        "device/number-in-capsule",
        "A capsule names the same device as __dlpack_device__.",
        checking("dlpack", **third),
        "python.device-id",
        returns(device="13 3"),
        raises("BufferError"),  # The bytes are in host memory, whatever the tensor declares.
        optional=True,
    )
    observe(
        g,
        "device/attribute",
        "device names the same device as __dlpack_device__.",
        checking("device", **third, attributes="kind device_id memory_class"),
        "python.device",
        returns(kind="cuda", device_id=3, memory_class="unified"),
        optional=True,
    )
