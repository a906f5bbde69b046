"""The encoders against the specification's own figures, and the edits made to their output."""

import struct
from dataclasses import replace

import pytest

from hurray_vectors import (
    File,
    Tensor,
    decoded_fields,
    describe,
    edit,
    element_types as t,
    layouts,
    schemes,
)
from hurray_vectors.container import crc32c, sealed
from hurray_vectors.contents import members
from hurray_vectors.sections import Buffer, Statistics

EXAMPLE = replace(describe(t.FLOAT32, (3, 4)), buffers=(Buffer(192),))


def test_worked_example_of_metadata():
    assert EXAMPLE.encode() == bytes.fromhex(
        "48525259 01 00 3d000000 00000000 03 01 02000000"
        "0300000000000000 0400000000000000 0000000000000000"
        "01 c000000000000000 40000000 00 000000"
    )


def test_worked_example_of_per_channel():
    descriptor = describe(t.INT8, (768, 1024), quantization=schemes.PerChannel(0, 1, 2))
    assert [buffer.byte_size for buffer in descriptor.buffers] == [786432, 3072, 3072]
    section = bytes.fromhex("14000000 02 01 0000 00000000 01000000 02000000 03 000000")
    assert descriptor.encode().endswith(section)


@pytest.mark.parametrize(
    ("element", "shape", "layout", "sizes"),
    [
        (t.FLOAT32, (4, 4), layouts.Coo(3), [12, 48]),
        (t.FLOAT32, (4, 5), layouts.Csr(5), [20, 40, 40]),
        (t.FLOAT32, (4, 5), layouts.Csc(5), [20, 40, 48]),
        (t.FLOAT32, (2, 3, 4), layouts.Csf(0, (0, 1, 2)), [0, 16, 0, 8, 0, 8, 0]),
        (t.FLOAT16, (9, 2, 8), layouts.BlockPaged(4, 5, 2), [640, 12, 12]),
        (t.UINT8, (5, 7), layouts.Tiled((2, 4)), [48]),
        (t.UINT8, (4, 4), layouts.Tiled((2, 2), inner=layouts.Strided((4, 1))), [18]),
        (t.UINT8, (7, 3), layouts.Morton((3, 2)), [32]),
        (t.FLOAT6_E2M3, (5,), None, [6]),
        (t.BOOL, (9,), None, [2]),
    ],
)
def test_buffer_sizes(element, shape, layout, sizes):
    assert [buffer.byte_size for buffer in describe(element, shape, layout).buffers] == sizes


def test_an_edit_changes_its_field_and_nothing_else():
    before = EXAMPLE.encode()
    assert edit(EXAMPLE.wire(), "rank", 65).encode() == before[:16] + b"\x41" + before[17:]


@pytest.mark.parametrize(
    ("name", "value", "error", "message"),
    [
        ("rnak", 1, KeyError, "no field is named rnak; there are: magic"),
        ("rank", 2, ValueError, "rank is 2 already"),
        ("type_tag", 256, ValueError, "256 does not fit"),
        ("magic", b"HRRYFILE", ValueError, "takes 4 bytes, not 8"),
        ("magic", 7, ValueError, "holds bytes"),
    ],
)
def test_a_bad_edit_names_its_cause(name, value, error, message):
    with pytest.raises(error, match=message):
        edit(EXAMPLE.wire(), name, value)


def test_only_valid_statistics_are_graded():
    fields = decoded_fields(replace(EXAMPLE, statistics=Statistics(0b10001)).wire())
    graded = {name.removeprefix("stats.") for name in fields if name.startswith("stats.")}
    assert graded == {"computed_mask", "nnz", "nm_n", "nm_m"}


def test_crc32c_check_value():
    assert crc32c(b"123456789") == 0xE3069283


def test_file_offsets_of_the_rulings():
    assert len(File().wire().encode()) == 112
    matrix = Tensor(describe(t.FLOAT32, (3, 4)), (bytes(48),), b"a")
    wire = File((matrix, replace(matrix, name=b"b"))).wire()
    assert wire.integer("index[1].descriptor_offset") == 4144
    then_empty = replace(Tensor.holding(matrix.descriptor, bytes(48), b""), name=b"a")
    assert File((then_empty,)).wire().integer("index[0].data_length") == 4096


def test_sealing_follows_an_edit_of_the_index():
    raw = sealed(edit(File().wire(), "index_entry_count", 9)).encode()
    assert raw[-12:-8] == struct.pack("<I", crc32c(struct.pack("<Q", 9)))


def test_members_are_found_in_pre_order():
    def head(count):
        return Tensor(describe(t.INT8, (), layouts.Composite(layouts.GROUP, count)))

    leaf = Tensor(describe(t.INT8, ()), (b"\0",))
    tensors = [leaf, head(3), head(1), leaf, head(0), leaf, leaf]
    assert members(tensors) == {1: [2, 4, 5], 2: [3], 4: []}
