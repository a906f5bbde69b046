"""The layout classes."""

import pytest
from samples import one_of_each_layout

import hurray
from hurray import _core

# Each layout's tag, name, buffer count, and whether it is dense, from the specification.
TABLE = [
    ("RowMajorLayout()", 0x01, "row_major", 1, True),
    ("ColMajorLayout()", 0x02, "col_major", 1, True),
    ("StridedLayout(strides=(-1, 0))", 0x03, "strided", 1, True),
    (
        "TiledLayout(tile_shape=(2,), outer_layout='row_major', inner_layout='col_major')",
        *(0x04, "tiled", 1, True),
    ),
    ("MortonLayout(morton_bits=(1, 2))", 0x05, "morton", 1, True),
    ("HilbertLayout(hilbert_order=2, hilbert_rank=2)", 0x40, "hilbert", 1, True),
    ("CooLayout(nnz=4, is_sorted=False)", 0x06, "coo", 2, False),
    ("CsrLayout(nnz=4)", 0x07, "csr", 3, False),
    ("CscLayout(nnz=4)", 0x08, "csc", 3, False),
    ("CsfLayout(nnz=4, mode_order=(2, 0, 1))", 0x09, "csf", 7, False),
    (
        "BlockPagedLayout(page_size=4, num_pages=2, paged_axis=0, num_seqs=1, kv_role='fused', "
        "layer_index=None, block_table_index_type='uint64')",
        *(0x0A, "block_paged", 3, False),
    ),
    ("CompositeLayout(composition_rule='group', member_count=2)", 0x0B, "composite", 0, False),
]


def make(call):
    return eval(f"hurray.{call}")


def test_base():
    for call, tag, _, count, dense in TABLE:
        layout = make(call)
        assert isinstance(layout, hurray.Layout)
        assert (layout.tag, layout.buffer_count, layout.is_dense) == (tag, count, dense)
        assert layout.is_virtual == (tag == 0x0B)
    with pytest.raises(TypeError):
        hurray.Layout()


def test_names():
    assert [make(row[0]).name for row in TABLE] == [row[2] for row in TABLE]
    for tensor in one_of_each_layout():
        if tensor.layout.name not in ("coo", "csr", "csc"):
            with pytest.raises(hurray.UnsupportedError, match=f"a {tensor.layout.name} tensor"):
                tensor.to_scipy()


def test_repr():
    assert [repr(make(row[0])) for row in TABLE] == [row[0] for row in TABLE]


def test_value_semantics():
    assert len({make(row[0]) for row in TABLE + TABLE}) == len(TABLE)
    assert hurray.StridedLayout([1, 2]) == hurray.StridedLayout((1, 2))
    assert hurray.CsrLayout(4) not in (hurray.CsrLayout(5), hurray.CscLayout(4), "csr")
    for layout in (hurray.CsrLayout(4), hurray.UnknownLayout(0x30)):
        for name in ("nnz", "tag", "_tag"):
            with pytest.raises(AttributeError):
                setattr(layout, name, 5)


def test_buffer_count():
    assert hurray.CompositeLayout("group", 2).buffer_count == 0
    assert hurray.PrivateExtensionLayout(0xF0, 1).buffer_count is None
    assert hurray.UnknownLayout(0x30).buffer_count is None


def test_a_layout_with_no_class_is_a_bare_layout(monkeypatch):
    tensor = hurray.to_layout(hurray.zeros([2, 2]), "hilbert")
    monkeypatch.delitem(_core.RECORDS, "hilbert")
    assert type(tensor.layout) is hurray.Layout
    assert (tensor.layout.tag, tensor.layout.is_dense) == (0x40, True)


def test_private_and_unknown():
    private, unknown = hurray.PrivateExtensionLayout(0xF1, 7, b"ab"), hurray.UnknownLayout(0x30)
    assert private.name == unknown.name == "extension"
    assert not isinstance(private, hurray.UnknownLayout)
    assert not isinstance(unknown, hurray.PrivateExtensionLayout)
    tensor = hurray.Tensor(b"data", hurray.uint8, [9], layout=private)
    assert hurray.loads(hurray.dumps({"t": tensor}))["t"].layout == private


def test_unknown_layout():
    for tag in (*(row[1] for row in TABLE), 0x00, 0xF0, 0xFF):
        with pytest.raises(ValueError):
            hurray.UnknownLayout(tag)
    layout = hurray.UnknownLayout(0x30, b"the rest")
    wire = hurray.Tensor(b"", hurray.uint8, [1], layout=layout).descriptor.encode()
    assert hurray.Descriptor.decode(wire, permissive=True).layout == layout
    with pytest.raises(hurray.InvalidDescriptorError):
        hurray.Descriptor.decode(wire)


def test_composite_properties():
    overlay, group = hurray.CompositeLayout("overlay", 2, "add"), hurray.CompositeLayout("group", 2)
    assert (overlay.composition_rule, overlay.combine_op) == ("overlay", "add")
    assert (group.composition_rule, group.combine_op) == ("group", None)


def test_page_tables():
    paged = hurray.BlockPagedLayout(32, 2, 0, 1)
    paged.validate_index_buffers([0, 2], [1, 0])
    paged.validate_quantization_compatibility(hurray.PerBlockAffine.symmetric(0, 32, 3, "float16"))
    for pointers, table in (([0, 1], [2]), ([0], [0]), ([0, 2], [0])):
        with pytest.raises(hurray.InvalidDescriptorError):
            paged.validate_index_buffers(pointers, table)
    with pytest.raises(hurray.InvalidDescriptorError):
        paged.validate_quantization_compatibility(hurray.PerChannelAffine.symmetric(0, 3))
