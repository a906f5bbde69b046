"""The committed expected values, worked out again from the committed bytes by other libraries."""

import json
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from hilbertcurve.hilbertcurve import HilbertCurve

from hurray_vectors import element_types as t
from hurray_vectors.numeric.array import DTYPE_NAMES

DATA = Path(__file__).parent.parent / "data"
CASES = json.loads((DATA / "tensor.json").read_text())["cases"]


def bytes_of(value):
    if "hex" in value:
        return bytes.fromhex(value["hex"])
    return (DATA / value["file"]).read_bytes()[value.get("offset", 0) :][: value.get("length")]


class Request:
    """A case about one tensor, with the start of its descriptor taken apart."""

    def __init__(self, case):
        self.id, self.input, self.expect = case["id"], case["input"], case["expect"]
        descriptor = bytes_of(self.input.get("bytes") or self.input["tensor[0].descriptor"])
        self.flags, tag, self.layout, rank = struct.unpack_from("<IBBI", descriptor, 10)
        self.type = t.BY_TAG[tag]
        *shape, self.byte_offset = struct.unpack_from(f"<{rank + 1}Q", descriptor, 20)
        self.shape, self.fields = tuple(shape), descriptor[28 + 8 * rank :]

    def data(self, index):
        return bytes_of(self.input[f"tensor[0].data[{index}]"])

    def codes(self, start=0):
        """Buffer 0 from the byte `start` on, one row of bytes for each element."""
        bits = np.unpackbits(np.frombuffer(self.data(0)[start:], np.uint8), bitorder="little")
        rows = bits[: len(bits) - len(bits) % self.type.bits].reshape(-1, self.type.bits)
        return np.packbits(rows, axis=1, bitorder="little")

    def assert_elements(self, rows):
        assert [row.tobytes().hex() for row in rows] == self.expect["elements"]["hex"].split()


def each(operation, layouts, wanted=lambda request: True):
    cases = [c for c in CASES if (c["operation"], c["grade"]) == (operation, "accept")]
    requests = [r for r in map(Request, cases) if r.layout in layouts and wanted(r)]
    assert requests
    return pytest.mark.parametrize("case", requests, ids=lambda request: request.id)


@each("values", {0x01}, lambda r: r.id.startswith("tensor/type/") and r.type in DTYPE_NAMES)
def test_values_are_those_of_numpy_and_ml_dtypes(case):
    name = DTYPE_NAMES[case.type]
    array = case.codes()[: case.shape[0]].ravel().view(getattr(ml_dtypes, name, name))
    expected = case.expect["values"]
    if isinstance(expected, str):
        assert [str(int(value)) for value in array] == expected.split()
    else:
        parts = array.view(array.real.dtype) if case.type.category == "complex" else array
        assert [repr(float(value)) for value in parts] == expected["numbers"].split()


@each("offsets", {0x40})
def test_hilbert_offsets_are_those_of_hilbertcurve(case):
    order, rank = struct.unpack_from("<II", case.fields)
    points = np.array(case.input["indices"].split(), np.int64).reshape(-1, rank).tolist()
    distances = HilbertCurve(order, rank).distances_from_points(points)
    assert list(map(str, distances)) == case.expect["offsets"].split()


@each("elements", {0x03}, lambda r: 0 not in r.shape and r.type.bits >= 8)
def test_strided_elements_are_those_of_numpy(case):
    width = case.type.bits // 8
    strides = [width * s for s in struct.unpack_from(f"<{len(case.shape)}q", case.fields)]
    view = np.ndarray((*case.shape, width), np.uint8, case.data(0), case.byte_offset, (*strides, 1))
    case.assert_elements(view.reshape(-1, width))


@each("elements", {0x06, 0x07, 0x08}, lambda r: 0 not in r.shape)
def test_sparse_elements_are_those_of_scipy(case):
    (nnz,) = struct.unpack_from("<Q", case.fields)
    # SciPy places each entry's number, which stands in for a type that it may not have.
    numbers, indices = np.arange(1, nnz + 1), np.frombuffer(case.data(1), "<i8")
    if case.layout == 0x06:
        rank = len(case.shape)
        coordinates = tuple(indices[: nnz * rank].reshape(nnz, rank).T)
        matrix = scipy.sparse.coo_array((numbers, coordinates), shape=case.shape)
    else:
        build = scipy.sparse.csr_array if case.layout == 0x07 else scipy.sparse.csc_array
        pointers = np.frombuffer(case.data(2), "<i8")[: case.shape[case.layout - 0x07] + 1]
        matrix = build((numbers, indices, pointers), shape=case.shape)
        assert matrix.has_canonical_format
    case.assert_elements(np.pad(case.codes(), [(1, 0), (0, 0)])[matrix.toarray().ravel()])


def test_every_legal_code_of_every_narrow_type_is_graded():
    by_id = {case["id"]: case for case in CASES}
    for narrow in (each for each in t.TYPES if each.bits <= 8):
        legal = set(range(1, 255) if narrow == t.FLOAT8_E8M0 else range(2**narrow.bits))
        for name in ("every-code", "every-value"):
            request = Request(by_id[f"tensor/type/{narrow.name}/{name}"])
            assert set(request.codes()[: request.shape[0]].ravel().tolist()) == legal
