"""The first device of each kind, with standard memory."""

from ._devices import Device as _Device

cpu = _Device("cpu")
cuda = _Device("cuda")
rocm = _Device("rocm")
metal = _Device("metal")
vulkan = _Device("vulkan")
webgpu = _Device("webgpu")
hexagon = _Device("hexagon")
level_zero = _Device("level_zero")
opencl = _Device("opencl")
