"""The binding against the golden vectors, whose expectations come from the separate generator."""

import json
from pathlib import Path

import numpy as np
import pytest

import hurray
from hurray import _arguments

DATA = Path(__file__).parents[2] / "vectors" / "data"


def cases(part, operation):
    found = json.loads((DATA / f"{part}.json").read_text())["cases"]
    return [case for case in found if case["operation"] == operation]


def is_valid(case):
    return case.get("reference", {"status": case["grade"]})["status"] == "accept"


def data(value):
    if "hex" in value:
        return bytes.fromhex(value["hex"])
    return (DATA / value["file"]).read_bytes()[value.get("offset", 0) :][: value.get("length")]


@pytest.fixture(autouse=True)
def no_private_layout_is_known(monkeypatch):
    monkeypatch.setattr(_arguments, "private_layouts", set())


def wire_fields(descriptor):
    """The fields that the binding's objects show under the vectors' own names."""
    fields = {"type_tag": descriptor.dtype.tag, "layout_tag": descriptor.layout.tag}
    fields["shape"] = [2**64 - 1 if extent is None else extent for extent in descriptor.shape]
    fields.update(byte_offset=descriptor.byte_offset, buffer_count=descriptor.buffer_count)
    parts = [("", descriptor.layout), ("", descriptor.quantization), ("", descriptor.shard)]
    parts += [("stats.", descriptor.statistics), ("ext_type.", descriptor.extension_type)]
    parts += [(f"buffer[{i}].", handle) for i, handle in enumerate(descriptor.buffer_handles)]
    for prefix, part in parts:
        if part is not None:
            fields.update({prefix + name: value for name, value in vars(part).items()})
    for name, value in list(fields.items()):
        if isinstance(value, list | tuple):
            fields.update({f"{name}[{i}]": item for i, item in enumerate(value)})
    return {name: str(int(value)) for name, value in fields.items() if isinstance(value, int)}


def test_descriptors():
    compared = 0
    for case in cases("descriptor", "decode"):
        wire = data(case["input"]["bytes"])
        if not is_valid(case):
            with pytest.raises(hurray.InvalidDescriptorError) as caught:
                hurray.Descriptor.decode(wire)
            assert caught.value.clause == case["clauses"][0], case["id"]
            continue
        descriptor = hurray.Descriptor.decode(wire)
        assert descriptor.encode() == wire[: descriptor.encoded_len], case["id"]
        fields, expected = wire_fields(descriptor), case.get("expect", {})
        for name in fields.keys() & expected.keys():
            assert fields[name] == expected[name], (case["id"], name)
            compared += 1
    assert compared > 5000


def tensor_of(request):
    parts = (value for name, value in request.items() if name.startswith("tensor["))
    return next(hurray.StreamReader(b"".join(map(data, parts))))


def test_values():
    compared = 0
    for case in cases("tensor", "values"):
        if case["grade"] != "accept":
            continue
        tensor, expected = tensor_of(case["input"]), case["expect"]["values"]
        if getattr(tensor.layout, "composition_rule", None) == "group":
            continue
        lengths = case["input"].get("sequence_lengths")
        lengths = None if lengths is None else [int(n) for n in lengths.split()]
        if getattr(tensor, "quantization", None) or tensor.dtype.name == "float128":
            dense = hurray.dequantize(tensor, hurray.float64, sequence_lengths=lengths)
        else:
            dense = hurray.to_layout(tensor, "row_major", sequence_lengths=lengths)
        found = dense.to_numpy().ravel()
        if isinstance(expected, str):
            assert [int(value) for value in found] == list(map(int, expected.split())), case["id"]
        else:
            words = expected["numbers"].split()
            graded = [word != "_" for word in words]
            wanted = np.array([word for word in words if word != "_"], "f8")
            with np.errstate(invalid="ignore", over="ignore"):
                found = found.view(found.real.dtype) if found.dtype.kind == "c" else found
                wanted = hurray.asarray(wanted, dtype=expected["type"]).to_numpy().astype("f8")
                step = 2.0 ** -{"float16": 10, "bfloat16": 7}.get(expected["type"], 23)
                tolerance = step * expected.get("ulp", 0)
                found = found.astype("f8")[graded]
            np.testing.assert_allclose(found, wanted, tolerance, err_msg=case["id"])
        compared += 1
    assert compared > 150


@pytest.mark.parametrize("part", ["stream", "file"])
def test_containers(part):
    def read(source):
        if part == "stream":
            return list(hurray.StreamReader(source))
        hurray.validate(source, "parse")
        return list(hurray.loads(source).values())

    def count(item):
        return 1 + sum(map(count, getattr(item, "members", ())))

    found = cases(part, f"read_{part}")
    assert len(found) > 100
    for case in found:
        source = data(case["input"]["bytes"])
        if not is_valid(case):
            with pytest.raises(hurray.Error):
                read(source)
        elif "tensor_count" in case.get("expect", {}):
            assert sum(map(count, read(source))) == int(case["expect"]["tensor_count"]), case["id"]
