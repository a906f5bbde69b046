"""Under default settings, no call gives a wrong value, leaks, loses data or runs for ever."""

import os
import pickle
import socket
from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse.csgraph
from samples import MATRIX, aligned, csr, f32, partition

import hurray
from hurray import net

MASKED = np.ma.array([1.0, 2.0], mask=[False, True])


class GivesMasked:
    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.mark.parametrize(
    "call",
    [
        lambda: hurray.from_numpy(MASKED),
        lambda: hurray.from_dlpack(MASKED),
        lambda: hurray.asarray([[MASKED], [MASKED]]),
        lambda: hurray.asarray([1.0, np.ma.masked]),
        lambda: hurray.asarray(deque([MASKED])),
        lambda: hurray.asarray(GivesMasked()),
        lambda: hurray.sparse_coo(MASKED, [[0], [1]], [2]),
        lambda: hurray.sparse_coo([1, 2], MASKED.astype(int)[:, None], [3]),
        lambda: hurray.Tensor(MASKED, hurray.float64, [2]),
        lambda: hurray.Tensor(bytes(2), hurray.int8, [2], aux_buffers=[MASKED]),
        lambda: hurray.FileWriter(os.devnull).write_chunks("a", hurray.float64, [2], [MASKED]),
        lambda: hurray.dumps({"a": MASKED}),
    ],
)
def test_a_mask_is_never_dropped(call):
    with pytest.raises(hurray.UnsupportedError, match="mask"):
        call()


def test_a_mask_that_hides_nothing_is_no_loss():
    whole = np.ma.array([1.0, 2.0], mask=False)
    assert hurray.from_dlpack(whole).to_numpy().tolist() == [1, 2]
    assert hurray.asarray([whole]).to_numpy().tolist() == [[1, 2]]


def test_a_legacy_capsule_is_read_only():
    array = aligned([1, 2])
    for copy, is_writable in ((False, False), (True, True)):
        tensor = hurray.from_dlpack(array.__dlpack__(), copy=copy)
        assert tensor.to_numpy().flags.writeable == is_writable
        assert memoryview(tensor.buffer(0)).readonly != is_writable


def test_a_composite_as_an_array():
    assert np.asarray(partition()).tolist() == [1, 2, 3, 4]
    assert np.array(partition(), "i1").dtype == np.int8
    group = hurray.Composite("group", shape=[], dtype=hurray.int8, members=[csr()])
    with pytest.raises(hurray.Error):
        np.asarray(group)


def test_composites_are_equal_by_their_data_too():
    def nested(value):
        leaf = hurray.Tensor(f32(value), hurray.float32, [1])
        inner = hurray.Composite("group", shape=[], dtype=hurray.int8, members=[csr(), leaf])
        return hurray.Composite("group", shape=[], dtype=hurray.int8, members=[inner])

    assert nested(1) != nested(2) and nested(1) != partition()
    assert hurray.loads(hurray.dumps({"c": nested(np.nan)}))["c"] == nested(np.nan)


@pytest.mark.parametrize("quantized", [False, True])
def test_every_call_takes_a_paged_tensor_s_lengths(path, quantized):
    values, lengths = np.float32([-127, 0, 1, 2, 127]).reshape(5, 1, 1), [3, 2]
    source = hurray.quantize(values, "per_tensor") if quantized else values
    paged = hurray.to_layout(source, hurray.BlockPagedLayout(4, 0, 0, 0), sequence_lengths=lengths)
    hurray.save(path, {"k": paged, "other": csr()})
    with pytest.raises(ValueError, match="sequence_lengths"):
        hurray.load(path, framework="np")

    given = {"sequence_lengths": lengths}
    near, far = socket.socketpair()
    with near, far:
        net.share(near, {"k": paged})
        received = net.receive(far, "np", **given)["k"]
    for result in (
        received,
        hurray.dequantize(hurray.quantize(paged, "per_tensor", **given)),
        hurray.asarray(paged, dtype=hurray.float64, **given),
        hurray.load(path, framework="np", **given)["k"],
        hurray.loads(path.read_bytes(), framework="np", sequence_lengths={"k": lengths})["k"],
        hurray.open(path, "np", **given)["k"],
        hurray.open(path, "np").get_tensor("k", **given),
        hurray.open(path).get_slice("k", **given)[:],
    ):
        assert np.array_equal(result, values)
    assert hurray.compute_statistics(paged, **given).value_max == 127
    assert hurray.load(path, framework="np", **given)["other"].tolist() == MATRIX


def memory_behind(array):
    """The bytes that a NumPy array keeps alive."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array.nbytes if array.base is None else len(bytes(array.base))


@pytest.mark.parametrize("framework", [None, "np"])
def test_a_slice_keeps_only_its_own_memory(path, framework):
    table = np.ones((64, 64), "f4")
    forms = {name: hurray.to_layout(table, name) for name in ("row_major", "col_major", "csr")}
    hurray.save(path, {**forms, "nf4": hurray.quantize(table, "nf4"), "bool": table > 0})
    with hurray.open(path, framework) as file:
        slices = [file.get_slice(name) for name in file]
    for tensor in slices:
        for key in (0, np.s_[:16], np.s_[:, 3], np.s_[2, 3]):
            part = tensor[key] if framework else tensor[key].to_numpy()
            assert np.array_equal(part, table[key]) and memory_behind(part) == part.nbytes


def test_showing_a_broadcast_of_many_axes_is_quick():
    huge = hurray.Tensor(bytes(1), hurray.int8, [2] * 30, layout=hurray.StridedLayout([0] * 30))
    assert "layout='strided'" in repr(huge)


def test_scipy_s_graph_routines_take_our_matrices():
    edges = hurray.to_layout(np.array([[0.0, 2, 0], [0, 0, 3], [0, 0, 0]]), "csr").to_scipy()
    assert scipy.sparse.csgraph.dijkstra(edges)[0].tolist() == [0, 2, 5]
    assert scipy.sparse.csgraph.shortest_path(edges, "J")[0].tolist() == [0, 2, 5]
    assert scipy.sparse.csgraph.minimum_spanning_tree(edges).sum() == 5


def test_a_slice_is_what_numpy_would_give(path):
    cube = np.arange(60).reshape(5, 4, 3)
    stored = hurray.Tensor(bytes(64) + cube.tobytes(), hurray.int64, cube.shape, byte_offset=64)
    hurray.save(path, {"cube": stored})
    parts = hurray.open(path, "np").get_slice("cube")
    heads = [-2, np.uint8(3), [3, -4, 3], [[1], [2]], [], ..., None, True, cube[:, 0, 0] > 20]
    heads += [slice(a, b, c) for a in (None, 1, -1, 9) for b in (None, 0, 4) for c in (1, 2, -3)]
    for head in heads:
        for key in (head, (head, 1), (head, slice(None), -1), (head, slice(1, 3), [0])):
            assert np.array_equal(parts[key], cube[key]), key
    assert np.array_equal(parts[()], cube)
    for key in (5, -6, [0, 5], 1.5, (0, 4)):
        with pytest.raises(IndexError):
            parts[key]


@pytest.mark.parametrize("framework", [None, "np"])
def test_what_was_loaded_does_not_change_with_its_file(path, framework):
    hurray.save(path, {"w": np.ones(9999)})
    loaded, file = hurray.load(path, framework=framework), hurray.open(path, framework)
    rows = file.get_slice("w")
    np.asarray(file["w"])[:] = 5
    assert np.asarray(file["w"]).sum() == np.asarray(rows[:]).sum() == 9999
    with open(path, "wb") as output:
        output.write(hurray.dumps(loaded, kv={"padding": "x" * 99}))
    assert np.asarray(loaded["w"]).sum() == np.asarray(hurray.load(path)["w"]).sum() == 9999
    for read in (lambda: file["w"], lambda: rows[0]):
        with pytest.raises(hurray.FileError, match="changed"):
            read()


def test_what_was_loaded_from_bytes_has_memory_of_its_own():
    with hurray.aligned_allocator():
        data = np.frombuffer(hurray.dumps({"c": partition()}), "u1").copy()
    loaded = hurray.loads(data, names=["c", "c.0"])
    data[:] = loaded["c.0"].to_numpy()[:] = 0
    assert loaded["c"] == partition()


def written_everywhere(item):
    """The bytes of `item` as each way out of the process carries it."""
    writer = hurray.StreamWriter()
    writer.write(item)
    yield from (writer.getvalue(), hurray.dumps({"t": item}))
    yield from (pickle.dumps(item, protocol) for protocol in (4, 5))
    near, far = socket.socketpair()
    with near, far:
        net.share(near, {"t": item})
        yield pickle.dumps(net.receive(far)["t"])
    if hasattr(hurray._core, "NetClient"):
        server = net.Server({"t": item}, allow_put=True, devices="cpu")
        with server, net.Client(server.address) as client:
            client.put("u", item)
            yield from (pickle.dumps(client.get(key)) for key in "tu")


def in_a_group(tensor):
    return hurray.Composite("group", shape=[], dtype=hurray.int8, members=[tensor])


VIEWS = {
    "asarray": hurray.asarray,
    "dlpack": hurray.from_dlpack,
    "reversed": lambda a: hurray.from_numpy(a[::-1]),
    "broadcast": lambda a: hurray.from_numpy(np.broadcast_to(a, (3, *a.shape))),
    "transposed": lambda a: hurray.from_numpy(a).T,
    "native": lambda a: hurray.from_hurray(hurray.from_numpy(a)),
    "capsule": lambda a: hurray.from_hurray(
        SimpleNamespace(__hurray__=hurray.from_numpy(a).__hurray__)
    ),
    "copied": lambda a: hurray.asarray(hurray.from_numpy(a), copy=True),
    "pinned": lambda a: hurray.asarray(a, device=hurray.Device("cpu", 0, "host_pinned")),
    "moved": lambda a: hurray.to_device(in_a_group(hurray.from_numpy(a)), "cpu"),
    "member": lambda a: in_a_group(in_a_group(hurray.from_numpy(a)).members[0]),
}


@pytest.mark.parametrize("make", VIEWS.values(), ids=VIEWS)
def test_a_view_carries_only_its_own_elements(make):
    table = aligned([[b"public!!", b"SECRET!!"] * 2] * 4, "S8").view("i8")
    for data in written_everywhere(make(table[:, ::2])):
        assert data.count(b"public!!") == 8 and b"SECRET" not in data


def test_explicit_bytes_are_written_as_given():
    gapped = hurray.Tensor(b"aSECRETb", hurray.uint8, [2], layout=hurray.StridedLayout([7]))
    assert all(b"aSECRETb" in data for data in written_everywhere(gapped))


def test_a_composite_of_views_equals_what_is_read_back():
    group = in_a_group(hurray.from_numpy(aligned(np.eye(4))[:, 0]))
    assert hurray.loads(hurray.dumps({"g": group}))["g"] == group


def broadcast(dtype=hurray.float32, shape=(2**20, 2**20)):
    return hurray.Tensor(bytes(4), dtype, shape, layout=hurray.StridedLayout([0, 0]))


@pytest.mark.parametrize(
    "call",
    [
        lambda: hurray.to_layout(broadcast(), "coo"),
        lambda: hurray.quantize(broadcast(), "per_tensor"),
        lambda: hurray.asarray(broadcast(), dtype=hurray.int8),
        lambda: hurray.asarray(broadcast(), dtype=hurray.dtype.int4),
        lambda: broadcast(hurray.bool).to_numpy(),
        lambda: hurray.dumps({"a": broadcast().to_numpy()}),
        lambda: hurray.to_layout(broadcast(shape=[99, 99]), "row_major", work_limit=99),
        lambda: hurray.dequantize(broadcast(shape=[99, 99]), work_limit=99),
        lambda: hurray.quantize(broadcast(shape=[99, 99]), "nf4", work_limit=99),
    ],
)
def test_a_few_bytes_cause_no_endless_work(call):
    with pytest.raises(MemoryError, match="limit"):
        call()


def test_a_broadcast_stays_small_at_any_alignment():
    unaligned = np.broadcast_to(aligned([0, 7])[1:], (2**20, 2**20))
    tensor = hurray.from_numpy(unaligned)
    assert tensor.nbytes == 4 and hurray.compute_statistics(tensor).value_max == 7


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_a_call_that_would_take_hours(fresh_python, name):
    printed = fresh_python(f"""
        import os, signal, threading, hurray
        layout = hurray.StridedLayout([1, 1])
        huge = hurray.Tensor(bytes(2**23), hurray.float32, [2**20] * 2, layout=layout)
        signal.signal(signal.{name}, signal.default_int_handler)
        threading.Timer(0.2, os.kill, [os.getpid(), signal.{name}]).start()
        try:
            hurray.to_layout(huge, "coo", work_limit=2**41)
        except KeyboardInterrupt:
            print(hurray.to_layout(hurray.ones([2]), "coo").nnz)
    """)
    assert printed == "2"


@pytest.mark.skipif(not hasattr(hurray._core, "NetClient"), reason="built without sockets")
def test_a_forked_child_disturbs_nothing_of_its_parent_s(fresh_python):
    printed = fresh_python("""
        import os, sys, hurray
        from hurray import net
        tensors = {str(k): hurray.full([1], k) for k in range(3)}
        server = net.Server(tensors, "unix:socket", devices="cpu")
        client, writer = net.Client(server.address), hurray.FileWriter("file.hrry")
        children = []
        with client._turn():  # As if another thread were in a call.
            for key in "12":
                children.append(os.fork())
                if children[-1] == 0:
                    right = all(str(client.get(key)) == f"[{key}]" for _ in range(20))
                    sys.exit(0 if right else 1)
        writer.write("t", client.get("0"))
        statuses = [os.waitpid(child, 0)[1] for child in children]
        writer.finish()
        print(statuses, hurray.load("file.hrry")["t"], net.Client(server.address).get("2"))
    """)
    assert printed == "[0, 0] [0] [2]"


@pytest.mark.skipif(not hasattr(hurray._core, "NetClient"), reason="built without sockets")
@pytest.mark.parametrize(("work_limit", "layout"), [(None, "csr"), (99, "strided")])
def test_a_server_does_not_transcode_past_its_work_limit(work_limit, layout):
    ones = hurray.from_numpy(np.broadcast_to(aligned([1]), (99, 99)))
    server = net.Server({"t": ones}, devices="cpu", work_limit=work_limit)
    with server, net.Client(server.address) as client:
        assert client.get("t", layouts=["csr", "strided"]).layout.name == layout
