"""Invalid cases whose clause and grade the generator works out, and the mistakes that it names."""

from dataclasses import replace

import numpy as np
import pytest

import hurray_vectors as hv
from hurray_vectors import judging, layouts, manifest, precedents, recipes, schemes, sections

MATRIX = np.arange(12, dtype=np.float32).reshape(3, 4)


def found(subject, operation=None, **options):
    pack = hv.Pack("mine")
    cases = pack.neighbours(pack.add("a", subject, operation, **options))
    assert {case.twin for case in cases} == {"mine/a"}
    return {(case.edit, case.clauses[0]): case.grade for case in cases}


def test_a_neighbour_lies_at_the_boundary():
    shard = replace(hv.describe("int8", (3, 4)), shard=sections.Shard((90, 4), (6, 0)))
    grades = found(shard)
    assert grades["shard_offset[0] = 88", "shard.bounds"] == "reject"
    assert grades["parent_shape[0] = 8", "shard.bounds"] == "reject"
    assert grades["byte_offset = 13", "offset.within-buffer"] == "reject"
    assert grades["buffer[0].alignment = 32", "handle.alignment-minimum"] == "reject"
    assert grades["buffer[0].sync_mode = 1", "handle.cpu-sync-mode"] == "either"


def test_each_invariant_of_the_data_is_broken():
    clauses = {clause for _, clause in found(MATRIX, layout="csr")}
    invariants = "pointer-start pointer-end index-order index-bounds"
    assert {"view.buffer-extent", *(f"csr.{name}" for name in invariants.split())} <= clauses


def test_a_scale_binds_a_reader_of_values_and_not_one_of_elements():
    fault = "tensor[0].data[1][0] = 0.0", "per-channel.scale-values"
    assert found(MATRIX, "values", quantization="per_channel")[fault] == "reject"
    assert found(MATRIX, "elements", quantization="per_channel")[fault] == "either"


def test_a_cut_is_graded_by_what_is_missing():
    pack = hv.Pack("mine")
    valid = pack.add("a", hv.describe("int8", (2, 32), None, "per_block"))
    size = len(pack.fields(valid).encode())
    assert pack.cut("reserved", valid, size - 3).grade == "either"
    assert pack.cut("scale-type", valid, size - 4).grade == "reject"


def test_the_only_tensors_fields_need_no_prefix():
    pack = hv.Pack("mine")
    case = pack.edit("b", pack.add("a", MATRIX), "shape[0]", 4)
    assert (case.edit, case.clauses) == ("tensor[0].shape[0] = 4", ("view.buffer-extent",))


def test_no_built_in_fault_gets_a_stricter_grade_than_it_has(committed):
    suite, same, judged = manifest.built_in(), 0, 0
    for case in committed.values():
        invalid = case.get("reference", {"status": case["grade"]})["status"] == "reject"
        parsed = case["operation"] in (*judging.PARSERS, *judging.OF_TENSORS)
        if invalid and parsed and not recipes.used_by(case):
            given = {
                k: v if isinstance(v, str) else suite.bytes_of(v) for k, v in case["input"].items()
            }
            (clause,), twin = case["clauses"], committed[case["twin"]]
            words = (judging.faults_of(case["operation"], given) or {}).get(clause)
            grade = precedents.verdict(case["operation"], clause, words, twin["grade"]).grade
            assert grade in ("either", case["grade"]), case["id"]
            same, judged = same + (grade == case["grade"]), judged + 1
    assert same > 0.98 * judged > 1000


def edited(*arguments, **more):
    pack = hv.Pack("mine")
    try:
        pack.edit("b", pack.add("a", MATRIX, "decode"), *arguments, **more)
    finally:
        assert len(pack) == 1


def add(*arguments, **more):
    hv.Pack("mine").add("a", *arguments, **more)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: edited("magic", b"BAAD", clause="header.magik"), "nearest are: header.magic"),
        (lambda: edited("shape[0]", 2, clause="header.magic"), "= 2, the input is still valid"),
        (lambda: edited("shape[0]", np.int64(2)), "= 2, the input is still valid"),
        (lambda: edited("rank", 65, clause="header.magic"), "shape.rank-limit, not header.magic"),
        (lambda: edited("rank", "many"), "does not fit"),
        (lambda: edited(3, 3), "a field must be"),
        (lambda: hv.Pack("mine").edit("b", MATRIX, "rank", 9), "the twin must be a case"),
        (lambda: hv.Pack("mine").neighbours("a"), "the twin must be a case"),
        (lambda: hv.Pack("mine").accept("a", "An array.", MATRIX), "Pack.add takes arrays"),
        (lambda: hv.Pack("mine").reject("a", None, MATRIX, "header.magic"), "an edit of a valid"),
        (lambda: hv.Pack("mine").add(MATRIX, "a"), "a name must be text, not ndarray"),
        (lambda: hv.Pack("mine").export(), "needs a directory"),
        (lambda: hv.Pack("mine").write(None), "must be a path"),
        (lambda: hv.Pack(None), "must be text"),
        (lambda: add(None), "the subject must be an array"),
        (lambda: add(layouts.RowMajor()), "the subject must be an array"),
        (lambda: add(np.ma.masked_less(MATRIX, 3)), "not MaskedArray"),
        (lambda: add(MATRIX, layouts.RowMajor()), "operation must be"),
        (lambda: add(MATRIX, layuot="csr"), "no option is named layuot"),
        (lambda: add(MATRIX, layout=layouts.Tiled), "not the class Tiled"),
        (lambda: add(MATRIX, layout=layouts.Tiled(2)), "tile_shape must be a list of integers"),
        (lambda: add(MATRIX, layout=schemes.PerChannel(0)), "pass it as quantization="),
        (lambda: hv.Tensor(hv.describe("int8", (2,)), b"ab"), "one bytes object for each buffer"),
        (lambda: add(MATRIX, quantization="per_block", symmetric="no"), "True or False, not str"),
        (lambda: add(MATRIX, tensor="weight"), "must be a path, not ndarray"),
        (lambda: hv.Pack("mine").accept("a", "A.", hv.describe("int8", ()), 3), "must be text"),
        (lambda: hv.random_pack("7", 3), "seed must be an integer"),
        (lambda: hv.export(hv.Pack("mine"), "out"), "its own export method"),
        (lambda: hv.export(None, "out", cases=3), "cases must be text or a list"),
        (lambda: hv.export(None, "out", cases=[3]), "each item of cases must be text"),
        (lambda: hv.export(None, "out", clauses="header.magik"), "nearest are: header.magic"),
        (lambda: hv.Pack("mine").export(__file__), "is a file, and not a directory"),
        (lambda: hv.Tensor(MATRIX), "from_array takes an array"),
        (lambda: hv.numeric.composite.group("int8", (), MATRIX), "from_array makes one"),
        (lambda: add(MATRIX, quantization="int4"), "no scheme is named int4; there are"),
        (lambda: add(MATRIX, quantization=layouts.Csr(0)), "quantization must be a scheme"),
        (lambda: add(MATRIX, quantization="nf4", symmetric=True), "nf4 takes no symmetric"),
        (lambda: add(MATRIX, quantization="per_channel", scales=[1]), "the scheme needs 3"),
        (lambda: add([9], quantization="per_tensor", storage="int4", scales=1), "cannot hold 9"),
        (lambda: add(MATRIX, block_size=4), "block_size needs a quantization"),
        (lambda: add(hv.from_array(MATRIX), sequence_lengths=[3]), "need the layout block_paged"),
        (lambda: add(np.ones((4, 1, 1)), page_size=2, sequence_lengths=[3]), "do not add up"),
        (lambda: add(hv.File([MATRIX], kv={"a": None})), "a KV value must be"),
        (lambda: add(b"HRRY\x02" + bytes(60)), "header.major-version"),
        (lambda: hv.describe("float", (2,)), "no element type is named float"),
        (lambda: hv.describe("int8", 2), "shape must be a list"),
        (lambda: hv.describe("int8", (2,), None, schemes.PerChannel(4)), "no axis 4"),
    ],
)
def test_a_mistake_is_told_in_the_users_terms(make, message):
    with pytest.raises(ValueError, match=message):
        make()
