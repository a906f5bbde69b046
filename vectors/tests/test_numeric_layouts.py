"""Addressing and building, against NumPy, SciPy and the specification's examples."""

import itertools
import math

import numpy as np
import pytest
import scipy.sparse

from hurray_vectors import Pack, describe, element_types as t
from hurray_vectors.layouts import (
    ADD,
    REPLACE,
    BlockPaged,
    ColumnMajor,
    Morton,
    RowMajor,
    Strided,
    Tiled,
)
from hurray_vectors.numeric import Array, composite, dense, paged, question, read, rules, sparse
from hurray_vectors.numeric.array import indices


def counting(*shape):
    return np.arange(1, math.prod(shape) + 1, dtype="<i4").reshape(shape)


def thinned(*shape):
    array = counting(*shape)
    return array * (array * array % 7 == 2)


def built(array, layout=None):
    return dense.build(Array.from_numpy(array), layout)


def assert_holds(tensors, array, lengths=None):
    assert rules.broken(tensors, lengths) == set()
    assert read.values(tensors, lengths) == array.ravel().tolist()


@pytest.mark.parametrize(
    ("layout", "shape", "index", "offset"),
    [
        (RowMajor(), (3, 4), (1, 2), 6),
        (ColumnMajor(), (3, 4), (1, 2), 7),
        (Strided((-4, 1)), (3, 4), (2, 3), -5),
        (Tiled((2, 4)), (6, 8), (3, 5), 29),
        (Tiled((2, 2), inner=Strided((4, 1))), (4, 4), (3, 3), 17),
        (Morton((2, 2)), (4, 4), (2, 3), 14),
        (Morton((1, 3)), (2, 8), (1, 7), 43),
    ],
)
def test_offsets_worked_in_the_specification_and_the_rulings(layout, shape, index, offset):
    assert dense.offset(layout, shape, index) == offset


@pytest.mark.parametrize(("layout", "order"), [(RowMajor(), "C"), (ColumnMajor(), "F")])
def test_contiguous_layouts_are_numpys(layout, order):
    array = counting(2, 3, 5)
    assert built(array, layout).data == (array.tobytes(order),)


@pytest.mark.parametrize("strides", [(1, 2, 6), (-20, 6, -1), (-1, -2, -7)])
def test_numpy_reads_a_strided_buffer(strides):
    array = counting(2, 3, 5)
    tensor = built(array, Strided(strides))
    offset, in_bytes = tensor.descriptor.byte_offset, [4 * stride for stride in strides]
    assert np.array_equal(np.ndarray(array.shape, "<i4", tensor.data[0], offset, in_bytes), array)
    assert_holds(tensor, array)


@pytest.mark.parametrize(
    ("layout", "split", "axes"),
    [
        (Tiled((4, 6)), (2, 4, 3, 6), (0, 2, 1, 3)),
        (Tiled((4, 6), outer=ColumnMajor()), (2, 4, 3, 6), (2, 0, 1, 3)),
        (Tiled((4, 6), Strided((1, 2)), Strided((1, 4))), (2, 4, 3, 6), (2, 0, 3, 1)),
        (Tiled((4, 6), inner=Tiled((2, 3), ColumnMajor())), (2, 2, 2, 3, 2, 3), (0, 3, 4, 1, 2, 5)),
    ],
)
def test_tiling_is_a_pad_a_reshape_and_a_transpose(layout, split, axes):
    array = counting(7, 13)
    tensor = built(array, layout)
    padded = np.pad(array, [(0, 1), (0, 5)])
    assert tensor.data == (padded.reshape(split).transpose(axes).tobytes(),)
    assert tensor.descriptor == describe(t.INT32, array.shape, layout)
    assert_holds(tensor, array)


def test_morton_is_a_transpose_of_the_index_bits():
    array = counting(8, 4)
    interleaved = array.reshape(2, 2, 2, 2, 2).transpose(0, 3, 1, 4, 2)
    assert built(array, Morton((3, 2))).data == (interleaved.tobytes(),)


def test_span_bounds_every_offset_and_is_tight_for_strides():
    for strides in itertools.product((-3, -1, 0, 2), repeat=2):
        strided = Strided(strides)
        for layout in (strided, Tiled((2, 3), strided), Tiled((2, 3), inner=strided)):
            offsets = [dense.offset(layout, (3, 7), index) for index in indices((3, 7))]
            span = dense.span(layout, (3, 7))
            assert all(offset in span for offset in offsets)
            assert layout != strided or (span[0], span[-1]) == (min(offsets), max(offsets))


def test_elements_that_share_a_place_must_agree():
    with pytest.raises(ValueError, match="shares its place"):
        built(counting(2, 3), Strided((0, 1)))


def u64(numbers):
    return np.asarray(numbers, "<u8").tobytes()


@pytest.mark.parametrize(
    ("ours", "theirs"), [(sparse.csr, scipy.sparse.csr_array), (sparse.csc, scipy.sparse.csc_array)]
)
def test_compressed_buffers_are_scipys(ours, theirs):
    array = thinned(6, 9)
    tensor, matrix = ours(Array.from_numpy(array)), theirs(array)
    assert tensor.data == (matrix.data.tobytes(), u64(matrix.indices), u64(matrix.indptr))
    assert_holds(tensor, array)


def test_coo_buffers_are_scipys():
    array = thinned(6, 9)
    tensor, matrix = sparse.coo(Array.from_numpy(array)), scipy.sparse.coo_array(array)
    assert tensor.data == (matrix.data.tobytes(), u64(np.stack([matrix.row, matrix.col], axis=1)))
    assert_holds(tensor, array)


def test_csf_buffers_are_those_of_the_specifications_example():
    array = np.zeros((2, 3, 4), "<f4")
    array[0, 0, 1], array[0, 2, 3], array[1, 1, 0], array[1, 1, 2] = 1, 2, 3, 4
    levels = [[0, 2], [0, 1], [0, 2, 3], [0, 2, 1], [0, 1, 2, 4], [1, 3, 0, 2]]
    assert sparse.index_arrays(sparse.csf(Array.from_numpy(array))) == levels


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_mode_order_is_a_transpose(order):
    array = thinned(3, 4, 5)
    tensor = sparse.csf(Array.from_numpy(array), mode_order=order)
    assert tensor.data == sparse.csf(Array.from_numpy(array.transpose(order))).data
    assert_holds(tensor, array)


def test_pages_are_gathered_through_the_table():
    pool = counting(4, 3, 2, 5)
    tokens = np.concatenate([pool[[2, 0]].reshape(6, 2, 5)[:5], pool[[2, 3]].reshape(6, 2, 5)[:4]])
    tensor = paged.build(Array.from_numpy(tokens), BlockPaged(3, 4, 2), [5, 4], [[2, 0], [2, 3]])
    pool[1] = pool[0, 2:] = pool[3, 1:] = 0
    tables = [np.array(numbers, "<u4").tobytes() for numbers in ([2, 0, 2, 3], [0, 2, 4])]
    assert tensor.data == (pool.tobytes(), *tables)
    assert_holds(tensor, tokens, [5, 4])
    assert paged.uncertain_tokens(tensor, [5, 4]) == [4]
    assert rules.broken(tensor) == {"paged.token-counts"}


def test_composites_merge_as_slices_do():
    base, patch = counting(4, 5), -counting(2, 3)
    halves = (((0, 2), built(base[:, 2:], ColumnMajor())), ((0, 0), built(base[:, :2])))
    assert_holds(composite.partition(t.INT32, (4, 5), *halves), base)
    replaced, added = base.copy(), base.copy()
    for row, column in ((0, 1), (1, 2)):
        replaced[row : row + 2, column : column + 3] = patch
        added[row : row + 2, column : column + 3] += patch
    patches = (((0, 1), built(patch)), ((1, 2), built(patch)))
    assert_holds(composite.overlay(t.INT32, REPLACE, built(base), *patches), replaced)
    assert_holds(composite.overlay(t.INT32, ADD, built(base), *patches), added)


def test_a_case_is_not_made_unless_it_breaks_exactly_what_it_says():
    row = built(counting(1, 3))
    pack = Pack("mine")
    twin = pack.accept("twin", "Valid.", question.values(row))
    both = question.values(composite.partition(t.INT32, (2, 3), ((0, 0), row), ((0, 0), row)))
    assert both.broken == {"partition.gap", "partition.overlap"}
    with pytest.raises(ValueError, match=r"not just partition\.gap"):
        pack.reject("both", "Two faults.", twin.becomes("an edit", both), "partition.gap")
    with pytest.raises(ValueError, match="it breaks"):
        pack.accept("both", "Two faults.", both)
    with pytest.raises(ValueError, match="still valid"):
        pack.reject("none", None, twin.becomes("an edit", question.values(row)), "partition.gap")
