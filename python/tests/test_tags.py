"""Every value of every tag: we know the specification's, and have added none."""

from functools import partial

import pytest

import hurray
from hurray import _arguments

TYPES = {
    *range(0x01, 0x05),
    *range(0x10, 0x18),
    0x20,
    *range(0x40, 0x47),
    *range(0x48, 0x4C),
    0x50,
    0x51,
}
LAYOUTS = {*range(0x01, 0x0C), 0x40}
SCHEMES = set(range(0x01, 0x06))
KV_TAGS = set(range(0x01, 0x08))
PRIVATE = set(range(0xF0, 0xFF))
SCHEME = hurray.PerTensorAffine(0.5, 0)


@pytest.fixture(autouse=True)
def no_private_layout_is_known(monkeypatch):
    monkeypatch.setattr(_arguments, "private_layouts", set())


def known(read, data, offset, unknown):
    """The values of the byte at `offset` for which `read` cites none of the clauses `unknown`."""
    found = set()
    for tag in range(256):
        try:
            read(data[:offset] + bytes([tag]) + data[offset + 1 :])
        except hurray.Error as error:
            if error.clause in unknown.split():
                continue
        found.add(tag)
    return found


@pytest.mark.parametrize("minor", [0, 1])
def test_only_the_specification_s_tags_are_known(minor):
    wire = bytearray(hurray.Tensor(b"a", hurray.int8, [1], quantization=SCHEME).descriptor.encode())
    wire[5] = minor
    wire, decode = bytes(wire), hurray.Descriptor.decode
    assert known(decode, wire, 14, "type.invalid-tag type.unknown-tag") == TYPES | PRIVATE
    assert known(decode, wire, 15, "layout.invalid-tag layout.unknown-tag") == LAYOUTS | PRIVATE
    assert (
        known(decode, wire, len(wire) - 16, "quant.invalid-scheme quant.unknown-scheme") == SCHEMES
    )

    file = bytearray(hurray.dumps({}, kv={"the key": 1}))
    file[9] = minor
    unknown = "kv.invalid-tag kv.reserved-tag kv.private-tag"
    assert known(hurray.validate, bytes(file), file.index(b"the key") + 7, unknown) == KV_TAGS


def test_invalid_tags_are_refused_in_permissive_mode_too():
    wire = hurray.Tensor(b"a", hurray.int8, [1], quantization=SCHEME).descriptor.encode()
    decode = partial(hurray.Descriptor.decode, permissive=True)
    for offset, clause in (
        (14, "type.invalid-tag"),
        (15, "layout.invalid-tag"),
        (len(wire) - 16, "quant.invalid-scheme"),
    ):
        assert known(decode, wire, offset, clause) == set(range(0x01, 0xFF))


def test_only_the_specification_s_devices_can_be_named():
    def can_be_named(tag):
        try:
            hurray.Device(tag)
        except hurray.InvalidDescriptorError:
            return False
        return True

    assert set(filter(can_be_named, range(9, 256))) == PRIVATE


def test_a_private_type_s_values_are_not_guessed():
    plain_byte = hurray.ExtensionType(8)
    tensor = hurray.Tensor(b"a", hurray.Dtype.from_tag(0xF0), [1], extension_type=plain_byte)
    for interpret in (hurray.dequantize, hurray.Tensor.to_numpy):
        with pytest.raises(hurray.UnsupportedError):
            interpret(tensor)
