"""DLPack, with NumPy on the other side."""

import sys
import weakref

import numpy as np
import pytest
from samples import address, aligned, capsule_name, per_channel, versioned

import hurray
from hurray import dtype

STANDARD = (
    "float16 float32 float64 int8 uint8 int16 uint16 int32 uint32 int64 uint64 "
    "complex64 complex128 bool"
)


def on(*device):
    return hurray.Tensor(bytes(4), hurray.float32, [1], hurray.Device(*device))


def exported(tensor, **options):
    return versioned(tensor.__dlpack__(max_version=(1, 0), **options))


def with_sync_mode(mode):
    wire = bytearray(on("cuda").descriptor.encode())
    wire[-3] = mode
    return next(hurray.StreamReader(wire + bytes(4)))


def test_types():
    for name in STANDARD.split():
        array = np.array([1, 0, 1], name)
        tensor = hurray.from_dlpack(array)
        again = np.from_dlpack(tensor)
        assert (tensor.dtype.name, again.dtype, again.tolist()) == (name, array.dtype, [1, 0, 1])
    for element, code in (
        (hurray.bfloat16, 4),
        (dtype.float8_e4m3, 10),
        (dtype.float8_e5m2, 12),
        (dtype.float6_e3m2, 16),
        (dtype.float4_e2m1, 17),
    ):
        tensor = hurray.asarray([1, 2, 3], dtype=element)
        managed = exported(tensor)
        assert (managed.code, managed.bits, managed.lanes) == (code, element.bit_width, 1)
        assert hurray.from_dlpack(tensor, copy=False).to_numpy().tolist() == [1, 2, 3]


def test_capsule():
    tensor = hurray.zeros([2])
    assert (exported(tensor).major, exported(tensor).flags) == (1, 0)
    assert exported(tensor, copy=True).flags == 2
    with pytest.raises(BufferError):
        tensor.__dlpack__(dl_device=(2, 0))


def test_unsupported():
    for tensor in (hurray.zeros([2], dtype=dtype.int4), per_channel()):
        with pytest.raises(BufferError):
            tensor.__dlpack__(max_version=(1, 1))


def test_zero_copy():
    array = aligned(np.eye(4))[:, ::2]
    tensor = hurray.from_dlpack(array, copy=False)
    assert exported(tensor).data == address(np.from_dlpack(tensor)) == address(array)
    assert np.from_dlpack(tensor).tolist() == array.tolist()


def test_a_legacy_producer_and_a_bare_capsule():
    array = aligned([1, 2])

    class Old:
        def __dlpack__(self):
            return array.__dlpack__()

    capsule = array.__dlpack__()
    assert address(hurray.from_dlpack(Old())) == address(hurray.from_dlpack(capsule))
    assert capsule_name(capsule) == "used_dltensor"
    with pytest.raises(BufferError):
        hurray.from_dlpack(capsule)


def test_an_imported_capsule_is_released_with_the_last_view():
    array = aligned([1, 2])
    before = sys.getrefcount(array)
    view = hurray.from_dlpack(array).buffer(0)
    assert sys.getrefcount(array) == before + 1
    del view
    assert sys.getrefcount(array) == before


def test_lifetime():
    tensor = hurray.ones([2])
    alive, array = weakref.ref(tensor), np.from_dlpack(tensor)
    del tensor
    assert alive() is not None and array.tolist() == [1, 1]
    del array
    assert alive() is None


def test_an_unused_capsule_lets_go():
    tensor = hurray.ones([2])
    alive, capsule = weakref.ref(tensor), tensor.__dlpack__(max_version=(1, 0))
    del tensor
    assert alive() is not None
    del capsule
    assert alive() is None


def test_no_stream_needs_a_synced_tensor():
    for export in (hurray.Tensor.__dlpack__, hurray.Tensor.__hurray__):
        for mode in (1, 2):
            with pytest.raises(BufferError, match="producer_synced"):
                export(with_sync_mode(mode))


def test_a_stream_handle():
    tensor = hurray.zeros([2])
    assert exported(tensor, stream=7).data == exported(tensor, stream=-1).data == address(tensor)
    for mode in (1, 2):
        with pytest.raises(BufferError, match="producer_synced"):
            with_sync_mode(mode).__dlpack__(stream=7)


def test_device_id():
    assert hurray.zeros([1]).__dlpack_device__() == (1, 0)
    assert (on("cuda").__dlpack_device__(), on("cuda", 3).__dlpack_device__()) == ((2, 0), (2, 3))
    assert on("cuda", 3).device == hurray.Device("cuda", 3)


def test_device_mapping():
    table = {
        "cpu": [1, 1, 1],
        "cuda": [2, 3, 13],
        "rocm": [10, 11],
        "metal": [8, 8, 8],
        "vulkan": [7, 7, 7],
        "webgpu": [15],
        "hexagon": [16, 16, 16],
        "level_zero": [14, 14, 14],
        "opencl": [4, 4, 4],
    }
    for kind, numbers in table.items():
        for memory, number in zip(("standard", "host_pinned", "unified"), numbers, strict=False):
            assert on(kind, 0, memory).__dlpack_device__() == (number, 0)

    def offered_as(device_type):
        managed = exported(hurray.zeros([1]))
        managed.device[0] = device_type
        return managed.capsule

    # DLPack's 1, 3 and 11 are host memory. As Hurray's tags, the first two are CUDA and Metal.
    for device_type in (1, 3, 11):
        assert hurray.from_dlpack(offered_as(device_type)).device == hurray.Device("cpu")
    with pytest.raises(hurray.UnsupportedError, match="device type 7"):
        hurray.from_dlpack(offered_as(7))


def test_a_pair_that_is_not_in_the_table():
    with pytest.raises(hurray.InvalidDescriptorError):
        on("webgpu", 0, "host_pinned")
    with pytest.raises(hurray.UnsupportedError):
        hurray._to_dlpack.dlpack_device(hurray.Device("webgpu", 0, "host_pinned"))


def test_unmapped_devices():
    peers = (on(kind, 0, "peer") for kind in ("cuda", "rocm", "vulkan", "level_zero"))
    for tensor in (on("rocm", 0, "unified"), *peers, on(0xF0), on(0xFE)):
        for export in (tensor.__dlpack__, tensor.__dlpack_device__):
            with pytest.raises(hurray.UnsupportedError):
                export()


def test_host_memory_is_not_passed_off_as_a_gpu_s():
    with pytest.raises(BufferError, match="host memory"):
        on("cuda").__dlpack__()


def test_the_usual_request_and_those_beside_it():
    tensor = hurray.zeros([3])
    assert '"dltensor_versioned"' in repr(tensor.__dlpack__(max_version=(1, 0), copy=None))
    assert '"dltensor_versioned"' in repr(tensor.__dlpack__(max_version=[1, 0]))
    assert '"dltensor"' in repr(tensor.__dlpack__(max_version=(0, 8)))
    assert '"dltensor"' in repr(tensor.__dlpack__())
    with pytest.raises(BufferError):
        tensor.__dlpack__(max_version=(1, 0), dl_device=(2, 0))
    with pytest.raises(TypeError):
        tensor.__dlpack__(max_version=(1, 0), other=None)
    with pytest.raises(TypeError):
        tensor.__dlpack__(None)
