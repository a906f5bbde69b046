"""Golden vectors from what users have, held to the library and the runner as a user would."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import hurray
from hurray import vectors
from hurray.cli import main

WEIGHT = np.sin(np.arange(256, dtype=np.float32)).reshape(4, 64)
RUNNER = Path(hurray.__file__).parent / "_native" / "bin" / "hurray-conformance"


def conformance(*arguments):
    done = subprocess.run([RUNNER, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def exported(tmp_path):
    """Gives a subject's exported values, once the reference has agreed with them."""

    def export(subject, **options):
        pack = vectors.Pack("mine")
        pack.add("a", subject, **options)
        pack.write(tmp_path / "pack")
        conformance("run", "--vectors", tmp_path / "pack")
        pack.export(tmp_path / "out")
        (values,) = (tmp_path / "out" / "mine" / "a").glob("*_values.npy")
        return np.load(values)

    return export


@pytest.mark.parametrize("scheme", ["per_tensor", "per_channel", "per_block", "nf4", "mxfp"])
def test_a_scheme_as_a_tensor_an_object_and_a_name(exported, scheme):
    tensor = hurray.quantize(WEIGHT, scheme)
    assert np.array_equal(exported(tensor), hurray.dequantize(tensor).to_numpy())
    assert vectors.from_array(tensor).descriptor.encode() == tensor.descriptor.encode()
    for quantization in (scheme, tensor.quantization):
        assert np.abs(exported(WEIGHT, quantization=quantization) - WEIGHT).max() < 0.16
    assert (
        vectors.from_array(WEIGHT, None, scheme).descriptor.element_type.name == tensor.dtype.name
    )


@pytest.mark.parametrize(
    "layout",
    [
        hurray.ColMajorLayout(),
        hurray.StridedLayout([1, 4]),
        hurray.TiledLayout([2, 4], "strided", "col_major", outer_strides=[1, 2]),
        hurray.TiledLayout([4, 4], inner_layout="tiled", inner_tiled=hurray.TiledLayout([2, 2])),
        hurray.MortonLayout([2, 2]),
        hurray.HilbertLayout(2, 2),
        hurray.CooLayout(15, True),
        hurray.CscLayout(15),
    ],
    ids=lambda layout: layout.name,
)
def test_a_layout_object_gives_the_librarys_bytes(layout):
    array = np.arange(16, dtype=np.int16).reshape(4, 4)
    theirs = vectors.from_array(hurray.to_layout(array, layout))
    assert vectors.from_array(array, layout) == theirs


def test_the_other_layout_objects_give_the_librarys_descriptors():
    for shape, layout in [
        ((8, 2, 2), hurray.BlockPagedLayout(4, 2, 0, 1, "fused", 3, "uint64")),
        ((2, 2, 2), hurray.CsfLayout(3, [2, 0, 1])),
        ((2, 2), hurray.CompositeLayout("overlay", 2, "add")),
    ]:
        assert (
            hurray.Descriptor.decode(vectors.describe("int8", shape, layout).encode()).layout
            == layout
        )


def test_tensors_of_a_file_and_a_stream(exported, tmp_path):
    nf4 = hurray.quantize(WEIGHT, "nf4")
    members = [hurray.asarray([1, 2]), hurray.asarray([3])]
    group = hurray.Composite("group", shape=[3], dtype=hurray.int64, members=members)
    hurray.save(tmp_path / "m.hrry", {"g": group, "q": nf4}, kv={"layers": [1, 2]})
    with hurray.StreamWriter(tmp_path / "m.hrrs") as writer:
        writer.write(group)
        writer.write(nf4)
    for name, pick in (("m.hrry", "q"), ("m.hrrs", -1)):
        found = exported(vectors.load(tmp_path / name, pick))
        assert np.array_equal(found, hurray.dequantize(nf4).to_numpy())
    for subject in (group, vectors.load(tmp_path / "m.hrry", "g")):
        assert exported(subject).tolist() == [1, 2, 3]
    case = vectors.Pack("mine").add("a", tmp_path / "m.hrry")
    assert hurray.loads(case.input["bytes"].data).keys() == {"g", "q"}
    assert (case.operation, case.expect["kv[0].value[1]"]) == ("read_file", "2")
    with pytest.raises(ValueError, match=r"is named w; there are: g, g\.0, g\.1, q"):
        vectors.load(tmp_path / "m.hrry", "w")


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
def test_a_scipy_matrix(exported, form):
    matrix = scipy.sparse.coo_matrix(([1.0, 2, 4, 8], ([2, 0, 2, 0], [1, 3, 1, 0])), (3, 4))
    given = matrix.asformat(form)
    assert np.array_equal(exported(given), matrix.toarray())
    assert vectors.from_array(given).descriptor.layout.name == form.replace("lil", "coo")
    assert matrix.nnz == 4


def test_a_huge_sparse_matrix_is_never_filled_in():
    matrix, pack = scipy.sparse.eye(10**5, format="csr"), vectors.Pack("mine")
    assert pack.add("a", matrix, "read_stream").grade == "accept"
    with pytest.raises(ValueError, match="too many to list"):
        pack.add("b", matrix)


def test_pytorch_tensors(exported, torch):
    weight = torch.from_numpy(WEIGHT)
    for given in (
        torch.nn.Parameter(weight).T,
        weight.bfloat16()[:, ::2],
        weight.to(torch.float8_e4m3fn),
        weight.relu().to_sparse(),
        weight.relu().to_sparse_csr(),
        weight.relu().to_sparse_csc(),
    ):
        assert np.array_equal(exported(given), given.detach().to_dense().float().numpy())
    scales, points = torch.tensor([0.5, 0.25, 0.125, 1]), torch.tensor([0, 1, 2, 3])
    for given in (
        torch.quantize_per_tensor(weight, 0.01, 128, torch.quint8),
        torch.quantize_per_channel(weight, scales, points, 0, torch.qint8),
    ):
        np.testing.assert_allclose(exported(given), given.dequantize().numpy(), atol=1e-6)


def test_own_scales_lie_along_the_schemes_axis(exported):
    codes = np.arange(12, dtype=np.int8).reshape(4, 3)
    scales = np.array([[1, 2, 4], [8, 16, 32]], np.float16)
    found = exported(codes, quantization="per_block", axis=0, block_size=2, scales=scales)
    assert np.array_equal(found, codes * scales.repeat(2, axis=0))


def test_a_paged_cache(exported):
    keys = np.arange(8, dtype=np.int8).reshape(8, 1, 1) + 1
    table = np.array([[2, 0], [3, -1]])
    cache = vectors.from_array(keys, page_size=4, sequence_lengths=[5, 3], block_table=table)
    assert list(cache.data[0]) == [5, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 6, 7, 8, 0]
    assert exported(cache).ravel().tolist()[:6] == [1, 2, 3, 4, 5, 6]
    assert vectors.from_array([keys[:5], keys[5:]], page_size=4, block_table=table) == cache
    assert exported(keys, sequence_lengths=[2, 6]).ravel().tolist() == list(range(1, 9))
    found = exported(keys, quantization="per_block", page_size=4, sequence_lengths=[4, 4])
    np.testing.assert_allclose(found, keys, rtol=1e-6)


def test_the_reference_cites_the_clause_of_every_neighbour(tmp_path):
    pack, small = vectors.Pack("mine"), WEIGHT[:2, :16]
    halves = [((row, 0), vectors.from_array(small[row : row + 1])) for row in (0, 1)]
    whole = vectors.numeric.composite.partition(vectors.element_types.FLOAT32, (2, 16), *halves)
    for twin in (
        pack.add("blocks", small, quantization="per_block", symmetric=False),
        pack.add("mxfp", small, quantization="mxfp"),
        pack.add("csf", small.reshape(2, 4, 4), "elements", layout="csf"),
        pack.add("paged", small.reshape(8, 2, 2), page_size=2, sequence_lengths=[5, 3]),
        pack.add("tiled", small, "offsets", layout="tiled"),
        pack.add("stream", whole, "read_stream"),
        pack.add("file", vectors.File({"a": small, "b": small}, {"x": True, "y": ["z"]})),
    ):
        assert len(pack.neighbours(twin)) > 20
    pack.write(tmp_path)
    assert f"{len(pack)} cases" in conformance("run", "--vectors", tmp_path)


@pytest.mark.parametrize(
    "filters",
    [
        "--case descriptor/example --case */nf4/axis-*",
        "--clause nf4.* --feature quantization.nf4 --operation values --operation sizes",
    ],
)
def test_the_command_has_the_runners_filters(tmp_path, filters):
    assert main(["vectors", "export", "-o", str(tmp_path), *filters.split()]) == 0
    found = json.loads((tmp_path / "index.json").read_text())["cases"]
    listed = conformance("list", *filters.split()).split()
    assert found == [id for id in listed if not id.startswith("large/")]


def test_a_filter_that_matches_nothing_is_an_error(tmp_path, capsys):
    assert main(["vectors", "export", "-o", str(tmp_path / "out"), "--clause", "no.such"]) == 1
    assert "no clause of the pack matches no.such" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_making_and_exporting_never_loads_the_library(fresh_python):
    program = """
        import sys
        from hurray import vectors
        pack = vectors.Pack("mine")
        pack.neighbours(pack.add("a", [[1.0, 2.0]], quantization="per_channel"))
        pack.export("out")
        print([name for name in sys.modules if name.startswith("hurray._")])
    """
    assert fresh_python(program) == "[]"
