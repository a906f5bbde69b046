"""Small tensors, and ways to look inside capsules, that several test files use."""

import ctypes
import struct

import numpy as np

import hurray

MATRIX = [[1.0, 0.0, 2.0], [0.0, 0.0, 3.0]]


def aligned(values, dtype="f4"):
    with hurray.aligned_allocator():
        return np.array(values, dtype)


def address(array):
    return np.asarray(array).__array_interface__["data"][0]


def u64(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def f32(*values):
    return struct.pack(f"<{len(values)}f", *values)


def contents(tensor):
    return [bytes(tensor.buffer(i)) for i in range(tensor.buffer_count)]


CSR_BUFFERS = [f32(1, 2, 3), u64(0, 2, 2), u64(0, 2, 3)]


def csr(buffers=CSR_BUFFERS):
    """MATRIX, by hand."""
    layout = hurray.CsrLayout(3)
    return hurray.Tensor(buffers[0], hurray.float32, [2, 3], aux_buffers=buffers[1:], layout=layout)


def per_channel():
    """[[0.5, 1], [6, 8]], by hand."""
    scheme = hurray.PerChannelAffine.symmetric(0, 1)
    return hurray.Tensor(
        bytes([1, 2, 3, 4]), hurray.int8, [2, 2], aux_buffers=[f32(0.5, 2)], quantization=scheme
    )


def partition():
    """[1, 2, 3, 4] in two halves."""
    halves = [
        hurray.Tensor(f32(k + 1, k + 2), hurray.float32, [2], shard=hurray.Shard([4], [k]))
        for k in (0, 2)
    ]
    return hurray.Composite("partition", shape=[4], dtype=hurray.float32, members=halves)


def one_of_each_layout():
    cube = np.arange(64, dtype="f4").reshape(4, 4, 4)
    names = ("row_major", "col_major", "strided", "morton", "hilbert", "coo", "csf")
    objects = (hurray.TiledLayout([2, 2, 2]), hurray.BlockPagedLayout(2, 0, 0, 0))
    tensors = [hurray.to_layout(cube, layout) for layout in (*names, *objects)]
    return tensors + [hurray.to_layout(cube[1], name) for name in ("csr", "csc")]


def _api(name, result, *arguments):
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


_get_name = _api("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)
_get_pointer = _api("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
capsule_context = _api("PyCapsule_GetContext", ctypes.c_void_p, ctypes.py_object)
set_capsule_context = _api("PyCapsule_SetContext", ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
set_capsule_name = _api("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
new_capsule = _api(
    "PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)


def capsule_name(capsule):
    return _get_name(capsule).decode()


def capsule_pointer(capsule):
    return _get_pointer(capsule, _get_name(capsule))


class Versioned(ctypes.Structure):
    """DLManagedTensorVersioned, from DLPack's documentation."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
    )


def versioned(capsule):
    assert capsule_name(capsule) == "dltensor_versioned"
    managed = Versioned.from_address(capsule_pointer(capsule))
    managed.capsule = capsule
    return managed
