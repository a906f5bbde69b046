#include "fuzz/specimen.hpp"

#include <algorithm>

#include "hurray/conformance/contents.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"
#include "suite/call.hpp"

namespace hurray::runner::fuzz {
namespace {

void collect_parts(Tensor& tensor, std::vector<Tensor*>& parts) {
  parts.push_back(&tensor);
  for (Tensor& member : tensor.members) collect_parts(member, parts);
}

Status read_file(ByteSpan bytes, Specimen& specimen) {
  HURRAY_ASSIGN(Buffer file, Buffer::copy_of(bytes));
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(std::move(file)));
  HURRAY_ASSIGN(specimen.tensors, reader.read_all());
  HURRAY_ASSIGN(specimen.kv, reader.kv());
  specimen.alignment = reader.header().data_buffer_alignment;
  specimen.sorted_index = (reader.header().flags & kSortedIndex) != 0;
  return {};
}

Result<Buffer> repeated(ByteSpan old, std::uint64_t size) {
  HURRAY_ASSIGN(Buffer buffer, Buffer::allocate(size));
  const MutableByteSpan bytes = buffer.writable_bytes();
  for (std::size_t i = 0; i < bytes.size() && !old.empty(); ++i) bytes[i] = old[i % old.size()];
  return buffer;
}

// The specification's writers leave these zero, so a reader may insist on it.
void clear_spare_bits(const Descriptor& descriptor, MutableByteSpan data) {
  const std::optional<std::uint64_t> bits = stored_bits(descriptor);
  if (!bits) return;
  for (std::uint64_t bit = descriptor.byte_offset * 8 + *bits; bit < data.size() * 8; ++bit) {
    data[bit / 8] &= static_cast<std::uint8_t>(~(1U << bit % 8));
  }
}

// Else nearly every edit of the index would only test the checksum.
void mend_checksum(Bytes& file) {
  constexpr std::size_t kAtLength = 8, kAtChecksum = 28;
  std::uint8_t* trailer = file.data() + file.size() - kFileTrailerSize;
  const auto offset = load_le<std::uint64_t>(trailer);
  const auto length = load_le<std::uint64_t>(trailer + kAtLength);
  if (offset > file.size() || length > file.size() - offset) return;
  store_le(trailer + kAtChecksum, crc32c(ByteSpan(file).subspan(offset, length)));
}

}  // namespace

bool is_of_descriptor(std::string_view operation) {
  return operation == "decode" || operation == "encode" || operation == "sizes" ||
         operation == "offsets";
}

inspect::Kind Input::kind() const {
  if (is_of_descriptor(operation)) return inspect::Kind::Descriptor;
  return operation.ends_with("_file") ? inspect::Kind::File : inspect::Kind::Stream;
}

std::optional<Input> input_of(const Case& c) {
  if (c.is_large || !c.valid_output.empty()) return std::nullopt;
  Input input{c.operation, {}};
  if (input.is_list() || c.operation == "write_stream") {
    return Input{c.operation, tensors_as_stream(c.input)};
  }
  if (c.operation == "write_file") {
    Call call(c);
    const Result<Bytes> file = conformance::requested_file(&call);
    return file ? std::optional(Input{c.operation, *file}) : std::nullopt;
  }
  if (!is_of_descriptor(c.operation) && c.operation != "read_stream" &&
      c.operation != "read_file") {
    return std::nullopt;
  }
  const Value* bytes = find_value(c.encodes() ? c.expect : c.input, "bytes");
  if (bytes == nullptr) return std::nullopt;
  input.bytes = bytes->bytes();
  if (const Value* chunks = find_value(c.input, "chunks")) input.chunks = chunks->text;
  return input;
}

Result<std::vector<Tensor>> split_list(ByteSpan list) {
  std::vector<Tensor> tensors;
  while (!list.empty()) {
    Tensor& tensor = tensors.emplace_back();
    HURRAY_ASSIGN(tensor.descriptor, decode_descriptor(list));
    list = list.subspan(encoded_size(tensor.descriptor));
    for (const BufferHandle& handle : tensor.descriptor.buffers) {
      HURRAY_EXPECT(handle.byte_size <= list.size(), InvalidArgument, "byte_size",
                    "no more than the list holds", handle.byte_size);
      HURRAY_ASSIGN(tensor.buffers.emplace_back(), Buffer::copy_of(list.first(handle.byte_size)));
      list = list.subspan(handle.byte_size);
    }
  }
  return tensors;
}

Result<Specimen> Specimen::read(const Input& input) {
  Specimen specimen{.operation = input.operation, .chunks = input.chunks};
  if (input.kind() == inspect::Kind::File) {
    HURRAY_TRY(read_file(input.bytes, specimen));
  } else if (input.kind() == inspect::Kind::Descriptor) {
    HURRAY_ASSIGN(specimen.tensors.emplace_back().tensor.descriptor,
                  decode_descriptor(input.bytes));
  } else {
    HURRAY_ASSIGN(Buffer stream, Buffer::copy_of(input.bytes));
    HURRAY_ASSIGN(std::vector<Tensor> tensors, StreamReader(std::move(stream)).read_all());
    for (Tensor& tensor : tensors) specimen.tensors.push_back({"", std::move(tensor)});
  }
  return specimen;
}

std::vector<Tensor*> Specimen::parts() {
  std::vector<Tensor*> all;
  for (NamedTensor& named : tensors) collect_parts(named.tensor, all);
  return all;
}

Result<Input> Specimen::write() const {
  Input input{operation, {}, chunks};
  for (const NamedTensor& named : tensors) {
    if (!has_data()) break;
    HURRAY_EXPECT(is_small(named.tensor), InvalidArgument, "the tensor", "a small one", "large");
    HURRAY_TRY(validate(named.tensor, Depth::Full));
  }
  if (input.kind() == inspect::Kind::File) {
    HURRAY_ASSIGN(
        input.bytes,
        encode_file(tensors, {.kv = kv, .alignment = alignment, .sorted_index = sorted_index}));
    return input;
  }
  const auto append = [&](ByteSpan bytes) {
    input.bytes.insert(input.bytes.end(), bytes.begin(), bytes.end());
  };
  for (const NamedTensor& named : tensors) {
    for (const Tensor* part : flatten(named.tensor)) {
      HURRAY_ASSIGN(const Bytes descriptor, encode(part->descriptor));
      append(descriptor);
      for (const Buffer& buffer : part->buffers) append(buffer.bytes());
    }
  }
  return input;
}

bool is_small(const Tensor& tensor) {
  std::uint64_t total = 0;
  for (const Tensor* part : flatten(tensor)) {
    std::uint64_t product = 1;
    for (const std::uint64_t extent : part->descriptor.shape) {
      product *= std::clamp<std::uint64_t>(extent, 1, kMostElements + 1);
      if (product > kMostElements) return false;
    }
    total += product;
  }
  return total <= kMostElements;
}

std::optional<std::uint64_t> stored_bits(const Descriptor& descriptor) {
  const Result<std::uint32_t> width = element_width(descriptor);
  if (!width || is_dynamic(descriptor.shape)) return std::nullopt;
  const Result<std::uint64_t> bits = std::visit(
      [&]<typename L>(const L& layout) -> Result<std::uint64_t> {
        if constexpr (SparseLayout<L>) {
          return (Checked(layout.nnz) * *width).size("the bits");
        } else if constexpr (std::is_same_v<L, BlockPaged>) {
          return (layout.pool_elements(descriptor.shape) * *width).size("the bits");
        } else if constexpr (DenseLayout<L>) {
          if (is_empty(descriptor.shape)) return std::uint64_t{0};
          HURRAY_ASSIGN(const Extent extent, layout.extent(descriptor.shape));
          return (Checked(extent.end) * *width).size("the bits");
        } else {
          return Error(ErrorKind::Unsupported, "the layout stores no elements");
        }
      },
      descriptor.layout);
  return bits ? std::optional(*bits) : std::nullopt;
}

std::uint64_t entry_size_if_data_decides(const Descriptor& descriptor, std::size_t i) {
  if (layout_tag(descriptor.layout) == LayoutTag::Csf && i >= 2 && i < 2 * descriptor.rank())
    return 8;
  const auto* paged = std::get_if<BlockPaged>(&descriptor.layout);
  return paged != nullptr && i == 1 ? paged->index_width() : 0;
}

Status refit(Tensor& tensor, bool has_data) {
  Descriptor& descriptor = tensor.descriptor;
  if (std::holds_alternative<Composite>(descriptor.layout)) return validate(descriptor);
  const BufferTable old = descriptor.buffers;

  // The sizes can be asked only of a valid descriptor, so first it gets room for anything.
  BufferHandle ample = old.empty() ? BufferHandle{} : old[0];
  ample.byte_size = UINT64_MAX;
  ample.alignment = std::max(ample.alignment, kMinAlignment);
  const std::size_t own = layout_buffer_count(descriptor.layout, descriptor.rank());
  descriptor.buffers = {};
  while (descriptor.buffers.size() < own + 2) descriptor.buffers.push_back(ample);
  HURRAY_TRY(validate(descriptor));
  HURRAY_ASSIGN(const BufferSizes sizes, required_sizes(descriptor));

  const bool data_decides = layout_tag(descriptor.layout) == LayoutTag::Csf ||
                            layout_tag(descriptor.layout) == LayoutTag::BlockPaged;
  descriptor.buffers.resize(sizes.size());
  if (has_data) tensor.buffers.resize(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const bool keeps_size = data_decides && i > 0 && i < std::min(own, old.size());
    const std::uint64_t size = keeps_size ? std::max(sizes[i], old[i].byte_size) : sizes[i];
    descriptor.buffers[i].byte_size = size;
    if (!has_data) continue;
    HURRAY_EXPECT(size <= kMostBufferBytes, InvalidArgument, "byte_size", "a small one", size);
    HURRAY_ASSIGN(tensor.buffers[i], repeated(tensor.buffers[i].bytes(), size));
    if (i == 0) clear_spare_bits(descriptor, tensor.buffers[0].writable_bytes());
  }
  return {};
}

std::string Edit::to_string() const {
  const std::string place = at == 0 ? field : cat("byte ", at, " of ", field);
  if (width == 0) return "cut off at " + place;
  return cat(place, " = ", hex(value, static_cast<int>(2 * width)));
}

std::optional<Input> edited(Input input, const std::vector<inspect::Row>& rows,
                            const std::vector<Edit>& edits) {
  std::size_t end = input.bytes.size();
  bool mends = input.kind() == inspect::Kind::File;
  for (const Edit& edit : edits) {
    std::size_t seen = 0;
    const auto row = std::ranges::find_if(rows, [&](const inspect::Row& each) {
      return each.name == edit.field && seen++ == edit.occurrence;
    });
    if (row == rows.end() || edit.at + edit.width > row->size) return std::nullopt;
    const std::size_t offset = row->offset + edit.at;
    if (edit.width == 0) end = std::min(end, offset);
    for (std::size_t i = 0; i < edit.width; ++i) {
      input.bytes[offset + i] = static_cast<std::uint8_t>(edit.value >> 8 * i);
    }
    if (edit.field == "index_crc32c") mends = false;
  }
  if (mends) mend_checksum(input.bytes);
  input.bytes.resize(end);
  return input;
}

}  // namespace hurray::runner::fuzz
