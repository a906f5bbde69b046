"""Tensors on real devices. Each test runs on CUDA and on OpenCL, and skips one that is absent."""

import ctypes
import os
import struct
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import hurray
import hurray.net

WEIGHTS = np.random.default_rng(1).normal(size=(8, 128)).astype("float32")
SCHEMES = ("per_tensor", "per_channel", "per_block", "nf4", "mxfp")


def require(kind):
    try:
        hurray.zeros([1], device=kind)
    except hurray.UnsupportedError as error:
        pytest.skip(str(error))
    return kind


@pytest.fixture(params=["cuda", "opencl"])
def kind(request):
    return require(request.param)


@pytest.fixture
def torch():
    require("cuda")
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return module


def on_host(tensor):
    return hurray.to_device(tensor, "cpu").to_numpy()


def address(tensor):
    return hurray._core.buffers_of(tensor)[0].address


def test_a_round_trip(kind):
    tensor = hurray.to_device(WEIGHTS, kind)
    assert tensor.device == hurray.Device(kind) and hurray.device_count(kind) >= 1
    assert hurray.to_device(tensor, f"{kind}:0") is tensor
    assert np.array_equal(on_host(tensor), WEIGHTS)
    assert np.array_equal(on_host(tensor.T), WEIGHTS.T)
    assert np.array_equal(on_host(hurray.from_hurray(tensor)), WEIGHTS)


def test_a_capsule_does_not_take_a_drivers_handle_for_an_address(kind):
    alive = [hurray.to_device(WEIGHTS, kind) for _ in range(64)]
    assert all(np.array_equal(on_host(hurray.from_hurray(t)), WEIGHTS) for t in alive)


def test_a_tensor_that_only_declares_a_device_is_moved(kind):
    declared = hurray.Tensor(b"\x05", hurray.dtype.uint8, [1], hurray.Device(kind))
    assert hurray._core.is_placed(hurray.to_device(declared, kind))
    assert hurray.to_device(declared, "cpu").device == hurray.device.cpu


def test_pinned_memory_is_the_hosts_too(kind):
    pinned = hurray.to_device(WEIGHTS, hurray.Device(kind, 0, "host_pinned"))
    assert pinned.device.memory_class == "host_pinned"
    assert pinned.buffer(0).to_numpy().tobytes() == WEIGHTS.tobytes()


def test_the_devices_own_failures(kind):
    with pytest.raises(hurray.UnsupportedError, match="the number present"):
        hurray.zeros([1], device=f"{kind}:9999")
    assert issubclass(hurray.DeviceError, RuntimeError)


def test_creation_on_a_device(kind):
    made = [
        (hurray.zeros([2], device=kind), [0, 0]),
        (hurray.ones_like(hurray.zeros([2], device=kind)), [1, 1]),
        (hurray.asarray([1, 2], device=kind), [1, 2]),
        (hurray.Tensor(b"\x03\x04", hurray.dtype.uint8, [2], kind), [3, 4]),
        (hurray.from_dlpack(np.arange(2), device=kind), [0, 1]),
        (hurray.zeros([0], device=kind), []),
    ]
    for tensor, expected in made:
        assert hurray._core.is_placed(tensor) and on_host(tensor).tolist() == expected
    with pytest.raises(hurray.CopyRequiredError):
        hurray.asarray(hurray.zeros([2]), device=kind, copy=False)


def test_host_access_is_an_error(kind, tmp_path):
    tensor = hurray.to_device(WEIGHTS, kind)
    for attempt in (
        tensor.to_numpy,
        lambda: memoryview(tensor),
        lambda: hurray.quantize(tensor, "nf4"),
        lambda: hurray.to_layout(tensor, "csr"),
        lambda: hurray.save(tmp_path / "t.hrry", {"t": tensor}),
        lambda: hurray.asarray(tensor, dtype=hurray.dtype.float16),
    ):
        with pytest.raises((hurray.Error, BufferError)):
            attempt()
    assert kind in repr(tensor)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_dequantizing_on_the_device(kind, scheme):
    quantized = hurray.quantize(WEIGHTS, scheme)
    for dtype in (hurray.dtype.float32, hurray.dtype.bfloat16):
        values = hurray.dequantize(hurray.to_device(quantized, kind), dtype)
        assert values.device.kind == kind
        assert on_host(values).tobytes() == hurray.dequantize(quantized, dtype).to_numpy().tobytes()


def test_loading_a_file(kind, tmp_path):
    path = tmp_path / "model.hrry"
    halves = hurray.to_layout(WEIGHTS, hurray.CompositeLayout("partition", 2))
    hurray.save(path, {"w": WEIGHTS, "q": hurray.quantize(WEIGHTS, "nf4"), "halves": halves})
    loaded = hurray.load(path, device=kind)
    assert np.array_equal(on_host(loaded["w"]), WEIGHTS)
    assert loaded["q"].device.kind == loaded["halves"].members[1].device.kind == kind
    merged = hurray.to_layout(hurray.to_device(loaded["halves"], "cpu"), "row_major")
    assert np.array_equal(merged.to_numpy(), WEIGHTS)
    assert list(hurray.load(path, names=["q"], device=kind)) == ["q"]
    with hurray.open(path, device=kind) as file:
        for tensor, expected in ((file["w"], WEIGHTS), (file.get_slice("w")[2:4], WEIGHTS[2:4])):
            assert tensor.device.kind == kind and np.array_equal(on_host(tensor), expected)
    with pytest.raises(hurray.UnsupportedError, match="framework"):
        hurray.load(path, framework="np", device=kind)


def test_dlpack_shares_device_memory(kind):
    padded = hurray.Tensor(bytes(range(72)), hurray.dtype.uint8, [2, 4], byte_offset=64)
    tensor = hurray.to_device(padded, kind)
    expected = [[64, 65, 66, 67], [68, 69, 70, 71]]
    for source in (tensor, tensor.__dlpack__(stream=-1)):
        shared = hurray.from_dlpack(source)
        start = address(shared) + shared._fields.byte_offset
        assert start == address(tensor) + 64 and on_host(shared).tolist() == expected
    for copied in (hurray.from_dlpack(tensor, copy=True), hurray.asarray(tensor, copy=True)):
        assert address(copied) != address(tensor) and on_host(copied).tolist() == expected
    assert on_host(hurray.from_dlpack(tensor.T)).T.tolist() == expected
    on_cpu = tensor.__dlpack__(max_version=(1, 0), dl_device=(1, 0))
    assert hurray.from_dlpack(on_cpu).to_numpy().tolist() == expected
    with pytest.raises(BufferError, match="bool"):
        hurray.asarray([True], device=kind).__dlpack__()


def test_a_cuda_producer_is_given_a_stream():
    tensor, streams = hurray.to_device(WEIGHTS, require("cuda")), []

    class Producer:
        __dlpack_device__ = tensor.__dlpack_device__

        def __dlpack__(self, **arguments):
            streams.append(arguments["stream"])
            return tensor.__dlpack__(**arguments)

    assert np.array_equal(on_host(hurray.from_dlpack(Producer())), WEIGHTS) and streams[0] > 2


@pytest.mark.skipif(not hasattr(hurray._core, "NetClient"), reason="built without sockets")
def test_the_server_offers_what_is_present(kind):
    with hurray.net.Server({"w": WEIGHTS}) as server, hurray.net.Client(server.address) as client:
        tensor = client.get("w", device=kind)
        assert hurray._core.is_placed(tensor) and np.array_equal(on_host(tensor), WEIGHTS)
    server = hurray.net.Server({"w": WEIGHTS}, devices=[])
    refusal = pytest.raises(hurray.net.NetworkError, match="DEVICE_UNAVAILABLE")
    with server, hurray.net.Client(server.address) as client, refusal:
        client.get("w", device=kind)


def test_an_absent_device_is_a_clear_error(tmp_path):
    hurray.save(tmp_path / "empty.hrry", {})
    code = """if True:
        import hurray, sys
        for kind in ("cuda", "opencl"):
            try:
                hurray.load(sys.argv[1], device=kind)
            except hurray.UnsupportedError as error:
                print(hurray.device_count(kind), error)
    """
    (tmp_path / "none").mkdir()
    hidden = {"CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": str(tmp_path / "none")}
    command = [sys.executable, "-c", code, tmp_path / "empty.hrry"]
    lines = subprocess.check_output(command, env=os.environ | hidden, text=True).splitlines()
    assert lines[0].startswith("0 ") and "CUDA is not available: " in lines[0]
    assert lines[1].startswith("0 ") and "OpenCL is not available: " in lines[1]
    for name in ("cuda:x", "cuda:-1", "tpu"):
        with pytest.raises(hurray.UnsupportedError, match=name):
            hurray.zeros([1], device=name)


@pytest.mark.torch
@pytest.mark.parametrize("memory_class", ["host_pinned", "unified"])
def test_pytorch_is_given_a_device_type_that_it_takes(kind, memory_class, monkeypatch):
    def from_dlpack(capsule):
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        start = pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        return struct.unpack("Pii", ctypes.string_at(start, struct.calcsize("Pii")))

    utils = SimpleNamespace(dlpack=SimpleNamespace(from_dlpack=from_dlpack))
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(utils=utils))
    tensor = hurray.to_device(WEIGHTS, hurray.Device(kind, 0, memory_class))
    cpu, cuda = 1, 2
    expected = cuda if (kind, memory_class) == ("cuda", "unified") else cpu
    assert tensor.to_torch() == (address(tensor), expected, 0)
    assert tensor.to_torch(copy=True)[0] != address(tensor)


@pytest.mark.parametrize(("memory_class", "seen_as"), [("host_pinned", "cpu"), ("unified", "cuda")])
def test_pytorch_shares_pinned_and_unified_memory(torch, memory_class, seen_as):
    tensor = hurray.to_device(WEIGHTS, hurray.Device("cuda", 0, memory_class))
    theirs = tensor.to_torch()
    assert (theirs.device.type, theirs.data_ptr()) == (seen_as, address(tensor))
    assert np.array_equal(theirs.cpu().numpy(), WEIGHTS)


def test_pytorch_shares_cuda_memory_both_ways(torch):
    theirs = torch.from_numpy(WEIGHTS).cuda()
    for view in (theirs, theirs.T, theirs[1:, 3:], theirs[:0]):
        ours = hurray.from_torch(view)
        back = ours.to_torch()
        assert np.array_equal(on_host(ours), view.cpu().numpy()) and torch.equal(back, view)
        assert view.numel() == 0 or back.data_ptr() == view.data_ptr()
    with torch.cuda.stream(torch.cuda.Stream()):
        assert torch.equal(torch.from_dlpack(hurray.to_device(WEIGHTS, "cuda")), theirs)


@pytest.mark.torch
def test_a_slow_pytorch_stream_is_awaited(torch):
    theirs = torch.zeros(1024, device="cuda").fill_(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        theirs.fill_(7)
        ours = hurray.from_dlpack(theirs)
    assert (on_host(ours) == 7).all()


@pytest.mark.torch
def test_loading_for_pytorch(torch, tmp_path):
    path = tmp_path / "model.hrry"
    others = {"q": hurray.quantize(WEIGHTS, "nf4"), "tiles": hurray.to_layout(WEIGHTS, "morton")}
    hurray.save(path, {"w": WEIGHTS, "mask": WEIGHTS > 0, "none": WEIGHTS[:0], **others})
    expected = hurray.load(path, framework="pt")
    for name, tensor in hurray.load(path, framework="pt", device="cuda").items():
        assert tensor.is_cuda and torch.equal(tensor.cpu(), expected[name])
