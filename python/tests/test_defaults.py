"""Under default settings, no call gives a wrong value, leaks, loses data or runs for ever."""

import os
import socket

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
    return array.nbytes if array.base is None else array.base.tensor.nbytes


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
