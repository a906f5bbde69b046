"""The public interface: your own packs, and random ones. Nothing here needs the C++ library."""

import json
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jsonschema
import ml_dtypes
import numpy as np
import pytest

import hurray_vectors as hv
from hurray_vectors import element_types as t, layouts, schemes, sections
from hurray_vectors.numeric import read

MATRIX = np.arange(12, dtype=np.float32).reshape(3, 4)


def contents(directory):
    return {
        str(p.relative_to(directory)): p.read_bytes() for p in directory.rglob("*") if p.is_file()
    }


@pytest.mark.parametrize(
    "layout",
    "row_major column_major strided tiled morton hilbert coo csr csc csf block_paged".split(),  # noqa: SIM905
)
def test_an_array_keeps_its_values_in_every_layout(layout):
    shape = (4, 4) if layout in ("csr", "csc") else (4, 4, 4)
    array = (np.arange(np.prod(shape)) % 7 - 2).astype(">i2").reshape(shape).T
    tensor = hv.from_array(array, layout)
    assert tensor.descriptor.layout.name == layout
    case = hv.Pack("mine").add("a", tensor)
    assert case.grade == "accept"
    assert case.expect["values"] == " ".join(map(str, array.ravel().tolist()))


def test_a_list_of_sequences_with_their_lengths_is_a_paged_cache():
    sequences = [np.ones((4, 1, 2), np.int8), np.zeros((2, 1, 2), np.int8)]
    case = hv.Pack("mine").add("a", sequences, sequence_lengths=[4, 2])
    assert case.input["sequence_lengths"] == "4 2"
    assert case.expect["values"].split() == ["1"] * 8 + ["0"] * 4


def test_a_tensor_is_picked_from_a_file_and_laid_out_anew(tmp_path):
    pack, path = hv.Pack("mine"), tmp_path / "model.hrry"
    path.write_bytes(pack.add("file", {"a": MATRIX + 1, "b": MATRIX}).input["bytes"].data)
    case = pack.add("b", path, tensor="b", layout="column_major")
    assert case.input["tensor[0].data[0]"].data == MATRIX.tobytes("F")


def test_the_fields_print_with_their_values():
    pack = hv.Pack("mine")
    assert "shape[1]: u64 = 4\n" in repr(pack.fields(pack.add("a", MATRIX, "decode")))


def test_bytes_follow_the_layout():
    assert hv.from_array(MATRIX, "column_major").data == (MATRIX.tobytes("F"),)
    assert hv.from_array(np.array([1, 1, 0, 1], bool)).data == (b"\x0b",)
    assert hv.from_array(np.array([0.5, 6], ml_dtypes.float4_e2m1fn)).data == (b"\x71",)


@pytest.mark.parametrize(
    ("scheme", "storage", "step"),
    [
        (schemes.PerTensor(0.05, 3), None, 0.05),
        (schemes.PerChannel(0), "int16", 3 / 32767),
        (schemes.PerChannel(1, 1, 2), "uint8", 6 / 255),
        (schemes.PerBlock(1, 16, scale_type=t.FLOAT16), t.INT4, 3 / 7),
        (schemes.Nf4(1, 16), None, 3 * 0.31),
        (schemes.Mxfp(1, 32), "float8_e4m3", 0.25),
    ],
)
@pytest.mark.parametrize("layout", [None, "tiled", "csr"])
def test_quantized_values_are_within_half_a_step(scheme, storage, step, layout):
    array = np.random.default_rng(1).uniform(-3, 3, (3, 32)).astype(np.float32)
    array[1] = 0
    tensor = hv.from_array(array, layout, scheme, storage=storage)
    assert np.abs(np.reshape(read.values(tensor), (3, 32)) - array).max() <= step * 0.51
    assert hv.Pack("mine").add("a", tensor).grade == ("either" if layout == "csr" else "accept")


def test_a_partial_block_takes_the_form_that_every_reading_allows():
    array = np.ones((2, 6), np.float32)
    tensor = hv.from_array(array, None, schemes.PerBlock(1, 4))
    assert tensor.descriptor.layout == layouts.Strided((8, 1))
    assert tensor.data[0] == (b"\x7f" * 6 + bytes(2)) * 2
    pack = hv.Pack("mine")
    assert pack.add("a", tensor).grade == "accept"
    plain = pack.add("b", hv.from_array(array, "row_major", schemes.PerBlock(1, 4)))
    assert (plain.grade, plain.rulings, plain.expect) == ("either", ("partial-block",), None)


def test_no_input_that_the_suite_leaves_open_is_graded_accept(monkeypatch):
    """Every descriptor that the committed cases grade `either` must get no stricter grade here."""
    from hurray_vectors.cases import descriptor

    open_ones, tolerated = {}, hv.Pack.tolerated

    def record(group, name, description, subject, *rest, **more):
        if isinstance(subject, hv.Descriptor):
            open_ones[f"{name}: {description}"] = subject
        return tolerated(group, name, description, subject, *rest, **more)

    monkeypatch.setattr(hv.Pack, "tolerated", record)
    descriptor._groups.__wrapped__()
    monkeypatch.undo()
    assert len(open_ones) > 50

    def grade(subject):
        try:
            return hv.Pack("mine").add("a", subject).grade
        except ValueError:
            return "refused"

    assert [name for name, subject in open_ones.items() if grade(subject) == "accept"] == []


def test_no_tensor_that_the_suite_leaves_open_is_graded_accept(monkeypatch):
    from hurray_vectors.cases import tensor
    from hurray_vectors.numeric import question

    subjects, about_data = {}, question._about_data

    def record(operation, tensors, lengths, *rest):
        asked = about_data(operation, tensors, lengths, *rest)
        subjects[hv.pack.request_of(asked)] = tensors, lengths
        return asked

    monkeypatch.setattr(question, "_about_data", record)
    cases = [c for c in tensor.cases() if c.operation in ("elements", "values")]
    open_ones = [case for case in cases if case.grade != "accept" or case.alternatives]
    assert len(open_ones) > 100

    def grade(case):
        tensors, lengths = subjects[hv.pack.request_of(case)]
        try:
            return hv.Pack("mine").add("a", tensors, case.operation, sequence_lengths=lengths).grade
        except ValueError:
            return "refused"

    # These are valid tensors, left open for what is asked: without the feature, or of dead slots.
    by_design = ("tensor/quant/never-raw/", "tensor/paged/lengths-decide")
    open_ones = [case for case in open_ones if not case.id.startswith(by_design)]
    assert [case.id for case in open_ones if grade(case) == "accept"] == []


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hv.from_array(MATRIX, "hilbert"), "each 2\\^order"),
        (lambda: hv.from_array(MATRIX, "zigzag"), "no layout is named zigzag"),
        (lambda: hv.from_array(MATRIX, layouts.Tiled((2,))), "one extent an axis"),
        (lambda: hv.from_array(MATRIX, layouts.Strided((0, 1))), "shares its place"),
        (lambda: hv.from_array(MATRIX, None, schemes.Nf4(1, 4)), "8 or more"),
        (lambda: hv.from_array(MATRIX, None, schemes.PerChannel(2)), "no axis 2"),
        (lambda: hv.from_array(MATRIX, None, schemes.PerChannel(0), storage="bool"), "stores"),
        (lambda: hv.from_array(MATRIX + np.inf, None, schemes.PerChannel(0)), "not finite"),
        (lambda: hv.from_array(np.array(["a"])), "no element type"),
        (lambda: hv.Pack("Mine"), "lower-case"),
        (lambda: hv.Pack("mine").add("../a", MATRIX), "the id is not"),
        (lambda: hv.Pack("mine").add("a", MATRIX, "parse"), "not an operation"),
        (lambda: hv.Pack("mine").add("a", hv.describe(t.INT8, (2,)), "values"), "needs data"),
        (lambda: hv.Pack("mine").add("a", hv.Descriptor(t.INT8, (2,))), "no buffer"),
        (lambda: hv.random_pack(-1, 5), "a seed is"),
        (lambda: hv.random_pack(1, 0), "one case or more"),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_an_edit_changes_one_field_and_names_its_twin():
    pack = hv.Pack("mine")
    shard = replace(hv.describe(t.FLOAT32, (3, 4)), shard=sections.Shard((9, 4), (6, 0)))
    valid = pack.add("shard", shard)
    bad = pack.edit("past-end", valid, "shard_offset[0]", 7, clause="shard.bounds")
    before = valid.input["bytes"].data
    assert bad.input["bytes"].data == before[:-16] + struct.pack("<2Q", 7, 0)
    assert (bad.grade, bad.twin, bad.edit) == ("reject", "mine/shard", "shard_offset[0] = 7")
    assert pack.cut("cut", valid, 30, clause="header.truncated").input["bytes"].data == before[:30]
    with pytest.raises(ValueError, match="no field is named shape; there are: magic"):
        pack.edit("x", valid, "shape", 1, clause="shard.bounds")
    with pytest.raises(ValueError, match="the same request"):
        pack.edit("x", valid, "shard_offset[0]", 7, clause="shard.bounds")
    with pytest.raises(ValueError, match="cannot be edited"):
        pack.edit("x", pack.add("w", shard, "encode"), "rank", 9, clause="shard.bounds")
    assert len(pack) == 4


def test_a_seed_gives_the_same_bytes_in_another_process(tmp_path):
    hv.random_pack(7, 60).write(tmp_path / "here")
    code = f"import hurray_vectors as hv; hv.random_pack(7, 60).write({str(tmp_path / 'there')!r})"
    code += "; import sys; assert not [m for m in sys.modules if m.partition('.')[0] == 'hurray']"
    subprocess.run([sys.executable, "-c", code], cwd=Path(hv.__file__).parents[1], check=True)
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


@pytest.fixture(scope="module")
def many():
    return hv.random_pack(2026, 1500).cases


def test_the_count_is_exact_and_a_larger_one_only_adds(many):
    assert len(many) == 1500
    for count in range(1, 12):
        assert hv.random_pack(2026, count).cases == many[:count]
    assert [c.input for c in hv.random_pack(2027, 11).cases] != [c.input for c in many[:11]]


def test_random_cases_reach_every_operation_and_feature(many, committed):
    apart = ("c_abi", "network.", "pack", "permissive", "guards", "limits", "by_name")
    apart += ("python", "large", "incremental", "unseekable", "handoff", "writer.checks")
    assert {case.operation for case in many} == {
        operation
        for operation, needs in hv.case.OPERATIONS.items()
        if not any(name.startswith(apart) for name in (operation, *needs))
    }
    features = {f for case in committed.values() for f in case.get("features", ())}
    reached = {f for case in many for f in case.features | hv.case.OPERATIONS[case.operation]}
    assert {f for f in features - reached if not f.startswith(apart)} == set()
    assert {case.grade for case in many} == {"accept", "reject"}
    assert 400 < sum(case.grade == "reject" for case in many) < 600


def test_a_random_fault_is_one_that_the_committed_cases_also_reject(many, committed, registry):
    def kind(operation):
        return "data" if operation in ("elements", "values") else operation

    binding = {
        (kind(c["operation"]), c["clauses"][0])
        for c in committed.values()
        if c["grade"] == "reject"
    }
    assert {
        (kind(c.operation), c.clauses[0]) for c in many if c.grade == "reject"
    } - binding == set()
    assert {clause for case in many for clause in case.clauses} - registry.keys() == set()


def test_a_random_pack_matches_the_schema(tmp_path):
    hv.random_pack(3, 40).write(tmp_path)
    schema = json.loads((tmp_path / "manifest.schema.json").read_text())
    for name in ("manifest.json", "random.json"):
        jsonschema.validate(json.loads((tmp_path / name).read_text()), schema)


def test_a_pack_replaces_its_own_files_and_no_others(tmp_path):
    mine = {"model.hrry": b"a", "config.json": b"b", "random/1/keep.hrrs": b"c"}
    (tmp_path / "used" / "random" / "1").mkdir(parents=True)
    for name, data in mine.items():
        (tmp_path / "used" / name).write_bytes(data)
    hv.random_pack(1, 30).write(tmp_path / "used")
    hv.random_pack(2, 10).write(tmp_path / "used")
    hv.random_pack(2, 10).write(tmp_path / "new")
    assert contents(tmp_path / "used") == contents(tmp_path / "new") | mine


@pytest.mark.parametrize("name", ["manifest.json", "random.json", "random", "manifest.schema.json"])
def test_a_file_in_the_way_stops_everything(tmp_path, name):
    (tmp_path / name).write_text('{"name": "my web app"}')
    with pytest.raises(ValueError, match=f"{name} is in the way"):
        hv.random_pack(1, 10).write(tmp_path)
    assert contents(tmp_path) == {name: b'{"name": "my web app"}'}


def test_another_pack_is_not_replaced(tmp_path):
    pack = hv.Pack("mine")
    pack.add("a", MATRIX)
    pack.write(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="in the way"):
        hv.random_pack(1, 10).write(tmp_path)
    assert contents(tmp_path) == before


def test_an_earlier_manifest_cannot_lead_outside_its_directory(tmp_path):
    (tmp_path / "model.hrry").write_bytes(b"precious")
    hv.random_pack(1, 3).write(tmp_path / "pack")
    paths = ["../model.hrry", str(tmp_path / "model.hrry")]
    (tmp_path / "pack" / "random.json").write_text(json.dumps([{"file": p} for p in paths]))
    hv.random_pack(2, 3).write(tmp_path / "pack")
    assert (tmp_path / "model.hrry").read_bytes() == b"precious"
