"""Rules that bind only writers, which no reader's vector can show: what we build keeps them."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from samples import contents, f32, one_of_each_layout, u64

import hurray
from hurray import _programs, dtype, net

DATA = Path(__file__).parents[2] / "vectors" / "data"
VALUES = np.arange(1, 257, dtype="f4").reshape(4, 64)


def test_padding_bits_are_zero():
    for element, value, packed in (
        (hurray.bool, True, "1f"),
        (dtype.int2, -1, "ff03"),
        (dtype.int4, -1, "ffff0f"),
        (dtype.float6_e2m3, -7.5, "ffffff3f0000"),
    ):
        assert contents(hurray.full([5], value, dtype=element)) == [bytes.fromhex(packed)]


def test_natural_alignment():
    wanted = {"bool": 1, "int4": 1, "float6_e3m2": 1, "uint8": 1, "bfloat16": 2, "float32": 4}
    wanted |= {"int64": 8, "float128": 16, "complex64": 4, "complex128": 8}
    assert {name: hurray.Dtype.from_name(name).element_alignment for name in wanted} == wanted


def test_a_table_lists_no_surplus():
    wanted = {"coo": 2, "csr": 3, "csc": 3, "block_paged": 3, "csf": 7}
    for tensor in one_of_each_layout():
        assert tensor.buffer_count == wanted.get(tensor.layout.name, 1)
    for scheme, count in {"per_tensor": 1, "per_channel": 2, "per_block": 2, "nf4": 2}.items():
        assert hurray.quantize(VALUES, scheme).buffer_count == count


def test_zero_points_have_their_own_buffer():
    for scheme in ("per_channel", "per_block"):
        made = hurray.quantize(VALUES, scheme, symmetric=False).quantization
        assert {made.scale_buffer_index, made.zero_point_buffer_index} == {1, 2}


def test_nf4_has_a_usual_block_size():
    assert hurray.quantize(VALUES.ravel(), "nf4").quantization.block_size in (64, 128)


def test_a_partial_block_is_allocated_and_zero():
    tensor = hurray.quantize(np.full((2, 6), 127, "f4"), "per_block", block_size=4)
    assert tensor.layout == hurray.StridedLayout([8, 1])
    assert contents(tensor) == [(b"\x7f" * 6 + bytes(2)) * 2, f32(1, 1, 1, 1)]


def test_column_major_leaves_the_blocks_numbers_alone():
    values = 127 * np.float32([[1, 1, 2, 2], [4, 4, 8, 8]])
    tensor = hurray.quantize(values, "per_block", block_size=2, layout="col_major")
    assert (tensor.layout.name, contents(tensor)[1]) == ("col_major", f32(1, 2, 4, 8))


def test_no_layout_with_holes_or_collisions_is_built():
    tiled = hurray.TiledLayout
    for layout, clause in (
        (hurray.MortonLayout([2, 6]), "morton.writable"),
        (hurray.MortonLayout([8, 6]), "morton.writable"),
        (tiled([2, 2], inner_layout="strided", inner_strides=[4, 1]), "tiled.writable"),
        (tiled([2, 2], "strided", outer_strides=[33, 1]), "tiled.writable"),
        (tiled([4, 4], inner_layout="tiled", inner_tiled=tiled([3, 2])), "tiled.writable"),
    ):
        with pytest.raises(hurray.InvalidDescriptorError) as caught:
            hurray.to_layout(VALUES, layout)
        assert caught.value.clause == clause


def test_computed_statistics():
    found = hurray.compute_statistics(np.float64([-7, -1, 0, 0]))
    assert (found.nnz, found.sparsity_ratio) == (2, 0.5)
    assert found.value_stddev == pytest.approx(8.5**0.5)
    # Rounding must not take the variance of equal values below zero.
    assert 0 <= hurray.compute_statistics(np.full(1000, 1e8 + 0.1)).value_stddev < 1e-3


def test_sparse_statistics_follow_the_layout():
    indices = [u64(0, 2), u64(0, 2, 2)]
    stores_a_zero = hurray.Tensor(
        f32(1, 0), hurray.float32, [2, 3], aux_buffers=indices, layout=hurray.CsrLayout(2)
    )
    found = hurray.compute_statistics(stores_a_zero)
    assert (found.nnz, found.sparsity_ratio) == (2, pytest.approx(1 - 2 / 6))


def test_statistics_that_are_not_known_are_not_claimed():
    assert hurray.compute_statistics(np.zeros(0)).computed_mask == 0b100001
    assert hurray.compute_statistics(np.ones(2)).computed_mask == 0b101111


def test_a_statistic_without_its_bit_is_unknown():
    wire = (DATA / "descriptor/statistics/odd-unknown.hrry").read_bytes()
    assert hurray.Descriptor.decode(wire).statistics == hurray.Statistics()


def test_check_reports_each_rule_that_a_written_file_is_graded_on():
    """A `write_file` case can fail a writer only for what `check` sees."""
    cases = json.loads((DATA / "file.json").read_text())["cases"]
    written = {
        c
        for case in cases
        if case["id"] == "file/write/structure/every-section"
        for c in case["clauses"]
    }
    seen = set()
    for case in cases:
        if case["operation"] == "read_file" and case.get("reference") == {"status": "reject"}:
            clause, path = case["clauses"][0], DATA / case["input"]["bytes"]["file"]
            if clause in written - seen:
                command = [_programs.path("hurray-conformance"), "check", "--json", path]
                report = json.loads(subprocess.run(command, capture_output=True).stdout)
                assert clause in {rule["clause"] for rule in report["broken_rules"]}, case["id"]
                seen.add(clause)
    assert len(seen) >= 14


def test_a_file_s_index_has_a_checksum(path):
    hurray.save(path, {"values": VALUES})
    written = path.read_bytes()
    assert written[12] & 0b100  # HAS_INDEX_CRC32C
    assert written[-12:-8] != bytes(4)


def test_no_layout_is_chosen_that_pads_an_awkward_shape():
    """Morton order would take 64 by 64 elements for these."""
    values = np.ones((33, 33), "f4")
    made = hurray.from_numpy(values), hurray.zeros([33, 33], dtype=hurray.float32)
    assert [len(contents(tensor)[0]) for tensor in made] == [values.nbytes] * 2
    assert len(contents(hurray.quantize(values, "per_tensor"))[0]) == values.size


def test_a_server_names_the_class_of_what_it_sends_and_not_of_what_it_holds():
    pinned = hurray.asarray(VALUES, device=hurray.Device("cpu", 0, "host_pinned"))
    assert pinned.device.memory_class == "host_pinned"
    with net.Server({"pinned": pinned}) as server, net.Client(server.address) as client:
        assert client.get("pinned").device.memory_class == "standard"
