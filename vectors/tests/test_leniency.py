"""Readers that the text allows, written out here, are not failed by the committed cases."""

import struct

import numpy as np
import pytest

from hurray_vectors import element_types as t, from_array, manifest, recipes, schemes
from hurray_vectors.numeric import Array, dense, quant, question


def end_of_tensors(file, tensors):
    """Steps 1 to 3 of the sequential reader in file-format.md, given each tensor's buffer sizes."""
    page, offset = struct.unpack_from("<IQ", file, 16)
    for sizes in tensors:
        assert file[offset : offset + 4] == b"HRRY"
        for size in (struct.unpack_from("<I", file, offset + 6)[0], *sizes):
            offset += size
            offset += -offset % page
    return offset


def buffer_sizes(expect, i):
    count = int(expect[f"tensor[{i}].buffer_count"])
    return [int(expect[f"tensor[{i}].buffer[{j}].byte_size"]) for j in range(count)]


def test_the_steps_of_a_reader_that_cannot_seek_read_every_file_that_it_is_held_to(committed):
    held = [
        case
        for case in committed.values()
        if (case["operation"], case["grade"]) == ("read_file", "accept")
        and "needs_seek" not in case
    ]
    assert held
    bytes_of = manifest.built_in().bytes_of
    for case in (recipes.expanded(case, bytes_of) for case in held):
        file, expect = bytes_of(case["input"]["bytes"]), case["expect"]
        # The contents are sorted by name, and these files have their names in falling order.
        order = reversed(range(int(expect["tensor_count"])))
        end = end_of_tensors(file, [buffer_sizes(expect, i) for i in order])
        index_offset, _, kv_offset = struct.unpack_from("<3Q", file, len(file) - 40)
        assert end == (kv_offset or index_offset), case["id"]


@pytest.mark.parametrize("element", [t.UINT8, t.INT16, t.INT32], ids=lambda each: each.name)
def test_any_fair_evaluation_of_per_channel_values_is_within_the_tolerance(element):
    random, limits = np.random.default_rng(1), element.integer_range
    q, z = (random.integers(limits.start, limits.stop, shape) for shape in ((40, 50), (40, 1)))
    q[:, 0] = z[:, 0]
    s = (random.normal(size=(40, 1)) * 10.0 ** random.integers(-40, 20, (40, 1))).astype("f4")
    codes = dense.build(Array.of(element, q.shape, q.ravel().tolist()))
    tensor = quant.attach(
        codes, schemes.PerChannel(0, 1, 2), s.ravel().tolist(), z.ravel().tolist()
    )
    answer = question.values(tensor).reply()["values"]
    expected, within = (np.array(text.split(), float) for text in (answer.text, answer.within))

    def passes(values):
        return abs(values.ravel() - expected) <= within

    q32, z32 = q.astype("f4"), z.astype("f4")
    for values in (s * q32 - s * z32, s * (q32 - z32), s.astype(float) * (q - z)):
        assert passes(values).all()
    if element.bits < 32:
        assert not passes(s.astype(float) * (q - z + 1))[np.repeat(abs(s) > 1e-38, 50)].any()


def test_the_schemes_that_fix_their_precision_have_no_tolerance():
    tensor = from_array(np.linspace(-1, 1, 8, dtype="f4"), None, schemes.PerBlock(0, 4))
    assert question.values(tensor).reply()["values"].within == ""
