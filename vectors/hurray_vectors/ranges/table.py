"""How far the cases must drive each wire field of over eight bits, and each value of a formula.

A width of w asks for a graded case in which the value is 2^w or more, so that w bits do not hold
it. A float's mantissa has 24 bits and a double's has 53, and a loop or a table may end at 2^10 or
2^12. A width of 0 asks for nothing.
"""

from dataclasses import dataclass

WIDTHS = (8, 10, 12, 16, 24, 31, 32, 53)
# An axis is late if it is not among the first eight.
LATE_AXIS = 8


@dataclass(frozen=True)
class Row:
    """`limit` says why the widths are not 53. An `axial` value goes as far on a late axis too."""

    names: tuple[str, ...]
    readers: int
    writers: int
    limit: str = ""
    axial: bool = False


def _fields(names: str) -> tuple[str, ...]:
    return tuple(names.split())


def _faults(clauses: str, operations: str) -> tuple[str, ...]:
    return tuple(name for clause in clauses.split() for name in _each(clause, operations))


def _each(what: str, kinds: str) -> tuple[str, ...]:
    return tuple(f"{what} ({kind})" for kind in kinds.split())


_STRIDED = "row_major column_major strided tiled"
_CURVES, _SPARSE = "morton hilbert", "coo csr csc csf"
_BLOCKS = "per_block nf4 mxfp"

_32_BITS = "The field has 32 bits."
_SMALL = "No valid value needs over eight bits."
_LISTED = "The reply has an item for each element."
_CARRIED = "The bytes travel in a request or a reply."
_VAST = "A reader is given a sparse file. A writer would have to be sent every byte."
_PAGED = "Each tensor with data takes a page of a file."
_REPLIED = "Each tensor has a dozen fields to read back."
_SEARCHED = "A reader may search them for each element."
_PAIRED = "A reader may compare every pair."
_READ = "elements values"
_GIVEN = (
    "coo.index-bounds coo.index-unique csr.index-bounds csr.index-order csr.pointer-monotonic "
    "csc.index-bounds csc.index-order csc.pointer-monotonic csf.index-bounds csf.index-order "
    "csf.pointer-monotonic paged.page-bounds paged.pointer-monotonic per-channel.scale-values "
    "per-channel.zero-point-values mxfp.scale-values value.e8m0-reserved"
)

TABLE: dict[str, list[Row]] = {
    "Fields of a descriptor": [
        Row(_fields("shape strides tile_shape outer_strides inner_strides"), 53, 53, axial=True),
        Row(_fields("parent_shape shard_offset"), 53, 53, axial=True),
        Row(_fields("byte_offset buffer.byte_size nnz num_pages stats.nnz"), 53, 53),
        Row(_fields("page_size num_seqs layer_index member_count block_size"), 31, 31, _32_BITS),
        Row(_fields("ext_type.bit_width ext_type.exponent_bias"), 31, 31, _32_BITS),
        Row(_fields("zero_point"), 24, 24, "The field has 31 bits and a sign."),
        Row(_fields("buffer.alignment"), 31, 16, "A writer declares only what it guarantees."),
        Row(_fields("descriptor_length"), 16, 16, "A reader may cap it."),
        Row(
            _fields("quantization_length"), 16, 0, "A reader may cap it, and a writer need not pad."
        ),
        Row(_fields("flags rank morton_bits mode_order hilbert_order hilbert_rank"), 0, 0, _SMALL),
        Row(_fields("paged_axis stats.computed_mask quant.flags axis"), 0, 0, _SMALL),
        Row(_fields("scale_buffer_index zero_point_buffer_index"), 0, 0, _SMALL),
    ],
    "Sizes, which a writer works out too": [
        Row(_each("elements", f"{_STRIDED} {_CURVES} coo csf"), 53, 53, axial=True),
        Row(_each("bytes", f"{_STRIDED} {_CURVES} coo csf"), 53, 53, axial=True),
        Row(_each("bytes", "csr csc block_paged"), 53, 53),
        Row(_each("packed elements", "1-bit 2-bit 4-bit 6-bit"), 53, 53, axial=True),
        Row(("tiles", "elements of a tile", "elements of an inner tile"), 53, 53, axial=True),
        Row(_each("scales", f"per_channel {_BLOCKS}"), 53, 53, axial=True),
        Row(("slots", "scales (block_paged)"), 53, 53),
        Row(_each("entries", _SPARSE) + _each("pointers", "csr csc"), 53, 53),
        Row(_each("pointers", "block_paged"), 31, 31, "`num_seqs` has 32 bits."),
    ],
    "Addresses, which only a reader is asked": [
        Row(_each("coordinate", _STRIDED), 53, 0, axial=True),
        Row(_each("offset", f"{_STRIDED} {_CURVES}"), 53, 0, axial=True),
        Row(("negative offset", "tile coordinate", "coordinate in a tile"), 53, 0, axial=True),
        Row(_each("coordinate", "morton"), 53, 0),
        Row(_each("coordinate", "hilbert"), 24, 0, "Two coordinates share an offset of 62 bits."),
    ],
    "Data, which only a reader is asked": [
        Row(_each("elements read", f"{_STRIDED} {_SPARSE} block_paged composite"), 16, 0, _LISTED),
        Row(_each("elements read", "1-bit 2-bit 4-bit 6-bit"), 16, 0, _LISTED),
        Row(
            _each("elements read", _CURVES), 8, 0, "Each takes a step for every bit of its offset."
        ),
        Row(_each("offset read", "row_major column_major tiled morton"), 16, 0, _CARRIED),
        Row(_each("offset read", "strided block_paged"), 24, 0, _CARRIED),
        Row(_each("entries read", _SPARSE) + _each("extent read", _SPARSE), 16, 0, _LISTED),
        Row(_each("values read", f"per_tensor per_channel {_BLOCKS}"), 16, 0, _LISTED),
        Row(_each("scales read", "per_channel per_block block_paged"), 16, 0, _LISTED),
        Row(_each("scales read", "nf4 mxfp") + _each("block read", _BLOCKS), 8, 0, _LISTED),
        Row(("page id", "block table entries", "slots of a page", "member offset"), 16, 0, _LISTED),
        Row(("sequences read", "unsorted coordinate"), 16, 0, _LISTED),
        Row(("unsorted entries",), 16, 0, "Past 1,100 of them, a case needs the claim `large`."),
        Row(("members read",), 8, 0, _SEARCHED),
    ],
    "Streams and files": [
        Row(_each("bytes of a buffer", "stream file"), 24, 24, _CARRIED),
        Row(_each("tensors", "stream"), 12, 10, "No field holds their count."),
        Row(_each("tensors", "file"), 12, 12, _REPLIED),
        Row(_each("members", "stream"), 10, 8, _PAIRED),
        Row(_each("members", "file"), 8, 12, _PAGED),
        Row(_each("stored coordinate", _SPARSE), 53, 53),
        Row(("member offset carried",), 53, 53),
        Row(("tokens carried",), 32, 32, _CARRIED),
        Row(
            _fields("index_entry_count tensor_count_hint"),
            12,
            0,
            "A writer is measured by `tensors`.",
        ),
        Row(_fields("index.descriptor_offset index.data_offset index.data_length"), 32, 24, _VAST),
        Row(_fields("kv_offset index_offset"), 32, 24, _VAST),
        Row(_fields("first_descriptor_offset"), 32, 0, "A writer chooses it."),
        Row(
            _fields("data_buffer_alignment"), 16, 0, "It is 2 MiB at most, and a writer chooses it."
        ),
        Row(_fields("index.descriptor_length"), 16, 16, "It is the descriptor's own length."),
        Row(_fields("index_length kv_length kv.value_length kv_count kv.count"), 16, 16, _CARRIED),
        Row(_fields("index.name_length kv.key_length"), 8, 8, "The field has 16 bits."),
        Row(_fields("kv.value"), 53, 53),
        Row(_fields("index_crc32c"), 31, 31, _32_BITS),
        Row(_fields("file_flags index.flags"), 0, 0, _SMALL),
    ],
    "The position of the one fault that a scan must find": [
        Row(_faults("coo.index-bounds coo.index-unique", _READ), 16, 0, _LISTED),
        *(
            Row(
                _faults(f"{n}.index-bounds {n}.index-order {n}.pointer-monotonic", _READ),
                16,
                0,
                _LISTED,
            )
            for n in ("csr", "csc", "csf")
        ),
        Row(_faults("paged.page-bounds paged.pointer-monotonic", _READ), 16, 0, _LISTED),
        Row(
            _faults("per-channel.scale-values per-channel.zero-point-values", "values"),
            16,
            0,
            _LISTED,
        ),
        Row(_faults("value.e8m0-reserved", "values"), 16, 0, _LISTED),
        Row(_faults("mxfp.scale-values", "values"), 12, 0, "Each scale has 16 elements or more."),
        Row(_faults(_GIVEN, "write_stream"), 0, 8, _CARRIED),
        Row(_faults("kv.key-unique", "read_file"), 16, 0, _CARRIED),
        Row(_faults("kv.bool", "read_file"), 12, 0, _CARRIED),
        Row(_faults("index.descriptor-length type.invalid-tag", "read_file"), 12, 0, _PAGED),
        Row(_faults("partition.overlap overlay.single-base", "read_stream"), 10, 0, _PAIRED),
        Row(
            _faults("composite.member-parent composite.member-type", "read_stream"), 10, 0, _PAIRED
        ),
    ],
}
ROWS = [row for rows in TABLE.values() for row in rows]
