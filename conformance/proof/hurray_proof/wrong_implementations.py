"""Mistakes that implementers make, each as an edit to the reference.

Each has a name, a pattern that its report must match, and the edit. Write the pattern from the
mistake, before seeing the report.
"""

from .changes import Edit
from .wrong import Wrong


def _wrong(name: str, words: str, path: str, old: str, new: str) -> Wrong:
    is_whole = path.startswith(("capi/", "reference/"))
    return Wrong(name, words, Edit(path if is_whole else f"reference/spec/{path}", old, new))


_BYTE_AND_BIT_ORDER = [
    _wrong(
        "reads the shape as big-endian",
        r"shape\[\d\].* expected|little-endian",
        "descriptor/decode.cpp",
        "descriptor.byte_offset = in.read",
        "for (auto& extent : descriptor.shape) extent = __builtin_bswap64(extent);"
        "descriptor.byte_offset = in.read",
    ),
    _wrong(
        "writes byte_offset as big-endian",
        r"byte_offset",
        "descriptor/encode.cpp",
        "out.write(descriptor.byte_offset)",
        "out.write(std::uint64_t{__builtin_bswap64(descriptor.byte_offset)})",
    ),
    _wrong(
        "reads elements as big-endian",
        r"endian|byte order",
        "core/packing.cpp",
        "std::uint64_t{bytes[i]}",
        "std::uint64_t{bytes[width / 8 - 1 - i]}",
    ),
    _wrong(
        "takes the high nibble first",
        r"nibble|lowest bits",
        "core/packing.cpp",
        "(window >> bit) &",
        "(window >> (width == 4 ? 4 - bit : bit)) &",
    ),
    _wrong(
        "packs bools from the highest bit",
        r"lowest bit",
        "core/packing.cpp",
        "(window >> bit) &",
        "(window >> (width == 1 ? 7 - bit : bit)) &",
    ),
    _wrong(
        "forgets that a 6-bit element may straddle two bytes",
        r"float6|6-bit",
        "core/packing.cpp",
        "if (bit + width > 8) window |=",
        "if (false) window |=",
    ),
    _wrong(
        "swaps a complex number's parts",
        r"complex",
        "core/number.cpp",
        "const FloatFormat half = float_format(half_of(type));",
        "const FloatFormat half = float_format(half_of(type));"
        "if (type == ElementType::Complex64) bits.low = std::rotl(bits.low, 32);",
    ),
]

_TRUNCATION = [
    _wrong(
        "keeps extents in 32 bits",
        r"shape\[\d\].* expected",
        "descriptor/decode.cpp",
        "descriptor.byte_offset = in.read",
        "for (auto& extent : descriptor.shape) extent = extent == kDynamic ? extent : extent & ~0U;"
        "descriptor.byte_offset = in.read",
    ),
    _wrong(
        "keeps byte_size in 32 bits",
        r"byte_size.* expected",
        "descriptor/buffer_handle.cpp",
        '(label("byte_size"))',
        '(label("byte_size")) & ~0U',
    ),
    _wrong(
        "computes offsets in 32 bits",
        r"64-bit",
        "layout/strided.cpp",
        "return offset;",
        "return static_cast<std::int32_t>(offset);",
    ),
    _wrong(
        "computes sizes in a float64",
        r"float64",
        "descriptor/sizes.cpp",
        "return BufferSizes{size};",
        "return BufferSizes{static_cast<std::uint64_t>(static_cast<double>(size))};",
    ),
    _wrong(
        "lets sizes wrap",
        r"overflow",
        "reference/include/hurray/core/checked.hpp",
        "a.overflowed_ || b.overflowed_ || !fits",
        "false",
    ),
    _wrong(
        "reads the rank from one byte",
        r"rank",
        "descriptor/decode.cpp",
        'in.read<std::uint32_t>("rank")',
        'in.read<std::uint32_t>("rank") & 0xFF',
    ),
    _wrong(
        "reads 64-bit page numbers as 32-bit ones",
        r"paged.*(uint64|index.type|64-bit)",
        "layout/block_paged.cpp",
        "paged.index_type == PageIndexType::UInt32 ?",
        "true ?",
    ),
]

_ROUNDING_AND_VALUES = [
    _wrong(
        "rounds a sub-byte size down",
        r"round(ing)? up",
        "core/packing.cpp",
        "ceil_div((count % 8) * width, 8)",
        "(count % 8) * width / 8",
    ),
    _wrong(
        "rounds the tile grid down",
        r"rounds? up",
        "layout/tiled.cpp",
        "grid[k] = ceil_div(shape[k], tile_shape[k])",
        "grid[k] = std::max<std::uint64_t>(1, shape[k] / tile_shape[k])",
    ),
    _wrong(
        "rounds the number of blocks down",
        r"rounds? up|partial",
        "quant/common.cpp",
        "outer * ceil_div(shape[axis], block_size)",
        "outer * (shape[axis] / block_size)",
    ),
    _wrong(
        "rounds a negative sub-byte offset towards zero",
        r"negative offsets? round",
        "core/packing.cpp",
        "const std::int64_t group = floor_div(offset, 8);",
        "if (offset < 0 && offset * width % 8 != 0) offset += 8 / width;"
        "const std::int64_t group = floor_div(offset, 8);",
    ),
    _wrong(
        "subtracts the zero point in float32",
        r"subtract as integers",
        "quant/affine.cpp",
        "return formula::affine",
        "return parameters.scale * (float(q) - float(parameters.zero_point)); formula::affine",
    ),
    _wrong(
        "flushes subnormals to zero",
        r"subnormal",
        "core/float_format.cpp",
        "exponent == 0 ? mantissa :",
        "exponent == 0 ? 0 :",
    ),
    _wrong(
        "gives float8_e4m3 infinities",
        r"no infinities",
        "core/float_format.cpp",
        "return {4, 3, NanOnly};",
        "return {4, 3, Ieee};",
    ),
    _wrong(
        "reads int4 as offset binary",
        r"two's complement",
        "core/number.cpp",
        "return static_cast<std::int64_t>(bits.low << (64 - info.bits))",
        "if (info.bits == 4) return static_cast<std::int64_t>(bits.low) - 8;"
        "return static_cast<std::int64_t>(bits.low << (64 - info.bits))",
    ),
    _wrong(
        "gives e8m0 a bias of 128",
        r"bias 127",
        "core/float_format.cpp",
        "static_cast<int>(code) - kE8m0Bias",
        "static_cast<int>(code) - 128",
    ),
    _wrong(
        "takes per-channel scales along axis 0",
        r"another axis",
        "quant/common.cpp",
        "return index[axis];",
        "return index[0] % shape[axis];",
    ),
]

_ADDRESSING = [
    _wrong(
        "takes column-major for row-major",
        r"order of the axes|column-major",
        "layout/contiguous.cpp",
        "for (std::size_t k = shape.size(); k-- > 0;) offset",
        "for (std::size_t k = 0; k < shape.size(); ++k) offset",
    ),
    _wrong(
        "ignores byte_offset",
        r"byte_offset is",
        "tensor/stored_data.cpp",
        ".data() + tensor.descriptor.byte_offset",
        ".data()",
    ),
    _wrong(
        "interleaves Morton bits from the last dimension",
        r"lowest bit",
        "layout/morton.cpp",
        "<< (b * rank + d)",
        "<< (b * rank + (rank - 1 - d)) % 64",
    ),
    _wrong(
        "interleaves Hilbert bits as Morton does",
        r"unlike Morton",
        "layout/hilbert.cpp",
        "(rank - 1 - d)",
        "d",
    ),
    _wrong(
        "ignores CSF's mode_order",
        r"mode.order",
        "layout/csf.cpp",
        "shape[mode_order[level]]",
        "shape[level]",
    ),
    _wrong(
        "takes every COO tensor for sorted",
        r"is_sorted|unsorted",
        "layout/coo.cpp",
        "position = sorted.empty() ? i : sorted[static_cast<std::size_t>(i)]",
        "position = i",
    ),
    _wrong(
        "skips the block table",
        r"block.table",
        "layout/block_paged.cpp",
        "index_entry(*this, buffers[1], logical_page)",
        "(logical_page % num_pages)",
    ),
    _wrong(
        "lets the first correction of an overlay win",
        r"order of the list",
        "tensor/composite_source.cpp",
        "member_at(here[i], index, scratch)",
        "member_at(here[i == 0 ? 0 : here.size() - i], index, scratch)",
    ),
]

_FRAMING_AND_PADDING = [
    _wrong(
        "ignores reserved bytes",
        r"reserved",
        "reference/include/hurray/core/wire.hpp",
        "bits |= byte",
        "bits = 0",
    ),
    _wrong(
        "reads the extension type before the statistics",
        r"section.order|statistics.*extension|extension.*statistics",
        "descriptor/decode.cpp",
        "if ((flags & kHasStatistics) != 0) descriptor.statistics.emplace().read(in);\n"
        "  if ((flags & kHasExtensionType) != 0) descriptor.extension_type.emplace().read(in);",
        "if ((flags & kHasExtensionType) != 0) descriptor.extension_type.emplace().read(in);"
        "if ((flags & kHasStatistics) != 0) descriptor.statistics.emplace().read(in);",
    ),
    _wrong(
        "refuses a newer minor version",
        r"minor",
        "descriptor/validate.cpp",
        "descriptor.version_minor > kVersionMinor",
        "false",
    ),
    _wrong(
        "pads a stream's buffers to 8 bytes",
        r"padd",
        "stream/writer.cpp",
        "pieces.add(pieces.end(), buffer.bytes())",
        "pieces.add((pieces.end() + 7) / 8 * 8, buffer.bytes())",
    ),
    _wrong(
        "takes a short read for the end of a stream",
        r"chunk|pieces|short read|at a time",
        "stream/read_ahead.cpp",
        "ended_ = count == 0;",
        "ended_ = count < target.size();",
    ),
    _wrong(
        "writes a file's buffers back to back",
        r"buffer-(placement|alignment|bounds)|data.length|padding",
        "file/image.cpp",
        "place_buffers(part->descriptor, pieces.end(), alignment)",
        "place_buffers(part->descriptor, pieces.end(), 1)",
    ),
    _wrong(
        "pads with bytes that are not zero",
        r"padding-zero",
        "stream/outgoing.cpp",
        "while (end < offset) end += parts_.emplace_back(clip(kZeros,",
        "static const Bytes junk(4096, 0xCD);"
        "while (end < offset) end += parts_.emplace_back(clip(junk,",
    ),
    _wrong(
        "takes every file's alignment for 4096",
        r"alignment",
        "file/placement.cpp",
        "round_up(placement.end, alignment)",
        "round_up(placement.end, 4096)",
    ),
    _wrong(
        "leaves out the CRC's final inversion",
        r"crc|checksum",
        "file/footer.cpp",
        "computed = crc32c(index)",
        "computed = ~crc32c(index)",
    ),
    _wrong(
        "sorts names as signed bytes",
        r"sorted|unsigned",
        "file/image.cpp",
        "Bytes index = encode_index(entries);",
        "std::ranges::sort(entries, [](const IndexEntry& a, const IndexEntry& b) { return "
        "std::ranges::lexicographical_compare(a.name, b.name, std::less<signed char>{}); });"
        "Bytes index = encode_index(entries);",
    ),
]

_C_ABI = [
    _wrong(
        "releases a buffer twice",
        r"release_calls is 2",
        "capi/src/standard_buffer.cpp",
        "if (with_context_ != nullptr) with_context_(pointer_, context_);",
        "for (int i = 0; i < 2; ++i) if (with_context_) with_context_(pointer_, context_);",
    ),
    _wrong(
        "never releases a context's owner",
        r"context.*release_calls is 0",
        "capi/src/standard_buffer.cpp",
        "if (without_context_ != nullptr) without_context_(pointer_);",
        ";",
    ),
    _wrong(
        "swaps the release callback's arguments",
        r"release_arguments",
        "capi/src/standard_buffer.cpp",
        "with_context_(pointer_, context_)",
        "with_context_(context_, pointer_)",
    ),
    _wrong(
        "leaks a list's buffers",
        r"list.*release_calls",
        "capi/src/standard_buffer.cpp",
        "Destroy{}(std::exchange(slot, nullptr))",
        "slot = nullptr",
    ),
    _wrong(
        "does not check for null",
        r"null",
        "capi/src/standard_buffer.cpp",
        "HURRAY_NOT_NULL(out_handle);",
        ";",
    ),
]

WRONG_IMPLEMENTATIONS = [
    *_BYTE_AND_BIT_ORDER,
    *_TRUNCATION,
    *_ROUNDING_AND_VALUES,
    *_ADDRESSING,
    *_FRAMING_AND_PADDING,
    *_C_ABI,
]
