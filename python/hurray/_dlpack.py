"""DLPack 1.1's numbers. Where python-bindings.md differs from it, DLPack wins (python-dlpack)."""

from . import dtype as types
from ._devices import Device
from ._errors import UnsupportedError

# DLDataTypeCode, and the types that it stands for.
_CODES = {
    0: (types.int8, types.int16, types.int32, types.int64),
    1: (types.uint8, types.uint16, types.uint32, types.uint64),
    2: (types.float16, types.float32, types.float64),
    4: (types.bfloat16,),
    5: (types.complex64, types.complex128),
    6: (types.bool,),
    10: (types.float8_e4m3,),
    12: (types.float8_e5m2,),
    14: (types.float8_e8m0,),
    15: (types.float6_e2m3,),
    16: (types.float6_e3m2,),
    17: (types.float4_e2m1,),
}
CODE_AND_BITS = {
    dtype: (code, 8 if dtype is types.bool else dtype.bit_width)
    for code, group in _CODES.items()
    for dtype in group
}
TYPES = {pair: dtype for dtype, pair in CODE_AND_BITS.items()}

# DLDeviceType for standard, host-pinned and unified memory (python-bindings.md).
_DEVICE_TYPES = {
    "cpu": (1, 1, 1),
    "cuda": (2, 3, 13),
    "rocm": (10, 11),
    "metal": (8, 8, 8),
    "vulkan": (7, 7, 7),
    "webgpu": (15,),
    "hexagon": (16, 16, 16),
    "level_zero": (14, 14, 14),
    "opencl": (4, 4, 4),
}


def dlpack_device(device: Device) -> tuple[int, int]:
    numbers = _DEVICE_TYPES.get(device.kind, ())
    if device.memory_class_tag >= len(numbers):
        raise UnsupportedError(
            f"DLPack has no device type for {device.memory_class} memory on a {device.kind} "
            "device; use __hurray__"
        )
    return numbers[device.memory_class_tag], device.device_id
