// The readers give the verdict. This file finds the parts, even where a reader would have stopped,
// and hands each to its parser in offset order.
#include "hurray/io/annotate.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "file/records.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/stream.hpp"
#include "stream/common.hpp"

namespace hurray {
namespace {

constexpr const char* kPadding = "_padding";
constexpr const char* kUnread = "_unread";

// Finds the parts of an input.
class Survey {
 public:
  Survey(ByteSpan input, const ReadOptions& options) : input_(input), options_(options) {}

  void find_stream() {
    std::optional<std::uint64_t> offset = 0;
    while (offset && *offset < input_.size()) offset = add_tensor(*offset, 1, {});
    if (!offset) add_unread();
  }

  void find_file() {
    add({InputPart::Kind::Header, 0, kFileHeaderSize});
    if (!parse_file_header({input_}, header_)) return add_unread();
    const std::uint32_t alignment = std::max(header_.data_buffer_alignment, 1U);
    std::vector<IndexEntry> entries;
    if (find_footer(entries)) {
      std::ranges::sort(entries, {}, &IndexEntry::descriptor_offset);
      for (const IndexEntry& entry : entries) add_tensor(entry.descriptor_offset, alignment, entry);
      return;
    }
    // With no index to go by, the tensors are followed as the sequential reader follows them.
    std::optional<std::uint64_t> offset =
        std::max<std::uint64_t>(header_.first_descriptor_offset, kFileHeaderSize);
    while (offset && *offset < input_.size()) {
      const std::uint64_t start = skip_padding(*offset);
      if (!io::starts_descriptor(io::clip(input_, start, 4))) break;
      offset = add_tensor(start, alignment, {});
    }
    add_unread();
  }

  const FileHeader& header() const { return header_; }

  std::vector<InputPart> parts() && { return std::move(parts_); }

 private:
  void add(const InputPart& part) {
    if (part.offset > input_.size()) return;
    parts_.push_back(part);
    if (part.kind <= InputPart::Kind::Data) {
      tensors_end_ = part.offset + io::clip(input_, part.offset, part.size).size();
    }
  }

  // Whatever follows the last tensor that was found, up to the next part.
  void add_unread() { parts_.push_back({InputPart::Kind::Unread, tensors_end_, UINT64_MAX}); }

  // Gives whether the index could be read.
  bool find_footer(std::vector<IndexEntry>& entries) {
    if (input_.size() < kFileHeaderSize + kFileTrailerSize || !io::has_trailer_magic(input_)) {
      return false;
    }
    const std::uint64_t end = input_.size() - kFileTrailerSize;
    FileTrailer trailer;
    static_cast<void>(parse_file_trailer({input_.last(kFileTrailerSize), end}, trailer));
    add({InputPart::Kind::Trailer, end, kFileTrailerSize});
    if (trailer.kv_offset >= kFileHeaderSize) {
      add({InputPart::Kind::Kv, trailer.kv_offset,
           std::min<std::uint64_t>(trailer.kv_length, options_.limits.kv_size)});
    }
    if (trailer.index_offset < kFileHeaderSize) return false;
    const std::uint64_t length = std::min(trailer.index_length, options_.limits.index_size);
    add({InputPart::Kind::IndexSection, trailer.index_offset, length});
    const ByteSpan index = io::clip(input_, trailer.index_offset, length);
    return parse_file_index({index}, header_.version_minor, options_.limits, entries).ok();
  }

  // At most a page of zeros, so that a huge hole is not scanned.
  std::uint64_t skip_padding(std::uint64_t offset) const {
    offset = io::round_up(offset, kSectionAlignment);
    const ByteSpan ahead = io::clip(input_, offset, kMaxAlignment);
    const auto zeros = static_cast<std::uint64_t>(
        std::ranges::find_if(ahead, [](std::uint8_t byte) { return byte != 0; }) - ahead.begin());
    return offset + zeros - zeros % kSectionAlignment;
  }

  // Gives where the tensor ends, if that can be told.
  std::optional<std::uint64_t> add_tensor(std::uint64_t offset, std::uint32_t alignment,
                                          const std::optional<IndexEntry>& entry) {
    const std::size_t tensor = tensors_++;
    const ByteSpan bytes = io::clip(input_, offset, options_.limits.descriptor_size);
    const Result<std::uint32_t> length = peek_descriptor_length(bytes);
    const std::uint64_t listed = entry ? entry->descriptor_length : 0;
    const std::uint64_t size =
        length ? *length : std::max<std::uint64_t>(listed, kDescriptorPrefixSize);
    add({InputPart::Kind::Descriptor, offset, std::min(size, options_.limits.descriptor_size),
         tensor});
    const Result<Descriptor> descriptor = decode_descriptor(bytes, options_.descriptor);
    if (!descriptor || std::holds_alternative<UnknownLayout>(descriptor->layout)) {
      if (entry && entry->data_length > 0) {
        add({InputPart::Kind::Unread, entry->data_offset, entry->data_length});
      }
      return std::nullopt;
    }
    const Placement placement =
        place_buffers(*descriptor, offset + size, alignment,
                      entry ? std::optional(entry->data_offset) : std::nullopt);
    for (std::size_t j = 0; j < placement.offsets.size(); ++j) {
      add({InputPart::Kind::Data, placement.offsets[j], descriptor->buffers[j].byte_size, tensor, j,
           entry ? entry->name : ""});
    }
    return placement.end <= input_.size() ? std::optional(placement.end) : std::nullopt;
  }

  ByteSpan input_;
  const ReadOptions& options_;
  FileHeader header_;
  std::vector<InputPart> parts_;
  std::size_t tensors_ = 0;
  std::uint64_t tensors_end_ = 0;
};

// Passes the parts' fields on, so that each byte is in exactly one however the parts overlap.
class Outline final : public Listener {
 public:
  Outline(ByteSpan input, Listener& listener, const ReadOptions& options)
      : input_(input), listener_(listener), options_(options) {}

  void report(std::vector<InputPart> parts, std::uint8_t version_minor) {
    std::erase_if(parts, [&](const InputPart& part) { return part.offset > input_.size(); });
    // An empty buffer comes before the part that starts where it lies.
    std::ranges::sort(parts, {}, [](const InputPart& part) {
      return std::tuple(part.offset, part.size != 0, part.kind, part.tensor, part.buffer);
    });
    const std::vector<std::uint64_t> ends = clipped_ends(parts);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const InputPart& part = parts[i];
      if (part.offset < cursor_) continue;
      fill_to(part.offset, kPadding);
      prefix_.clear();
      if (part.kind == InputPart::Kind::Descriptor || part.kind == InputPart::Kind::Data) {
        prefix_ = cat(indexed("tensor", part.tensor), ".");
      }
      parse(part, io::clip(input_, part.offset, ends[i] - part.offset), version_minor);
      fill_to(ends[i], kUnread);
    }
    fill_to(input_.size(), kPadding);
  }

  void on_field(const Field& field) override {
    if (field.offset < cursor_) return;
    fill_to(field.offset, kUnread);
    Field named = field;
    named.name.insert(0, prefix_);
    listener_.on_field(named);
    cursor_ += field.size;
  }

 private:
  // Data gives way to any later part, and structure only to later structure.
  std::vector<std::uint64_t> clipped_ends(const std::vector<InputPart>& parts) const {
    std::vector<std::uint64_t> ends(parts.size());
    std::uint64_t next_part = input_.size();
    std::uint64_t next_structure = input_.size();
    for (std::size_t i = parts.size(); i-- > 0;) {
      const InputPart& part = parts[i];
      const bool bulk = part.kind == InputPart::Kind::Data || part.kind == InputPart::Kind::Unread;
      std::uint64_t limit = bulk ? next_part : next_structure;
      if (part.kind == InputPart::Kind::Header || part.kind == InputPart::Kind::Trailer)
        limit = input_.size();
      ends[i] = part.offset + std::min(part.size, limit - part.offset);
      if (part.size > 0) next_part = part.offset;
      if (!bulk) next_structure = part.offset;
    }
    return ends;
  }

  // What the parsers find wrong is the readers' to say.
  void parse(const InputPart& part, ByteSpan bytes, std::uint8_t version_minor) {
    const FileSection section{bytes, part.offset, this};
    FileHeader header;
    FileTrailer trailer;
    KvList kv;
    std::vector<IndexEntry> entries;
    switch (part.kind) {
      case InputPart::Kind::Header: static_cast<void>(parse_file_header(section, header)); break;
      case InputPart::Kind::Descriptor:
        static_cast<void>(decode_descriptor(bytes, options_.descriptor, this, part.offset));
        break;
      case InputPart::Kind::Data: report_data(part, bytes.size()); break;
      case InputPart::Kind::Kv: static_cast<void>(parse_file_kv(section, version_minor, kv)); break;
      case InputPart::Kind::IndexSection:
        static_cast<void>(parse_file_index(section, version_minor, options_.limits, entries));
        break;
      case InputPart::Kind::Trailer: static_cast<void>(parse_file_trailer(section, trailer)); break;
      case InputPart::Kind::Unread: break;
    }
  }

  void report_data(const InputPart& part, std::uint64_t size) {
    std::string text = part.name.empty() ? "" : io::in_quotes(part.name);
    if (size < part.size)
      text += cat(text.empty() ? "" : " ", "(of ", part.size, " declared bytes)");
    on_field({.name = indexed("data", part.buffer),
              .offset = part.offset,
              .size = size,
              .text = std::move(text)});
  }

  void fill_to(std::uint64_t offset, const char* name) {
    if (offset <= cursor_) return;
    listener_.on_field({.name = name, .offset = cursor_, .size = offset - cursor_});
    cursor_ = offset;
  }

  ByteSpan input_;
  Listener& listener_;
  const ReadOptions& options_;
  std::string prefix_;
  std::uint64_t cursor_ = 0;
};

}  // namespace

void annotate_parts(ByteSpan input, std::vector<InputPart> parts, Listener& listener,
                    const ReadOptions& options, std::uint8_t version_minor) {
  Outline(input, listener, options).report(std::move(parts), version_minor);
}

Status annotate_stream(ByteSpan stream, Listener& listener, const ReadOptions& options) {
  Survey survey(stream, options);
  survey.find_stream();
  annotate_parts(stream, std::move(survey).parts(), listener, options);

  StreamReader reader(Buffer::borrow(stream), io::in_place(options));
  while (true) {
    HURRAY_ASSIGN(const std::optional<Tensor> tensor, reader.next());
    if (!tensor) return {};
  }
}

Status annotate_file(ByteSpan file, Listener& listener, const ReadOptions& options) {
  Survey survey(file, options);
  survey.find_file();
  const std::uint8_t version_minor = survey.header().version_minor;
  annotate_parts(file, std::move(survey).parts(), listener, options, version_minor);

  HURRAY_ASSIGN(const FileReader reader,
                FileReader::open(Buffer::borrow(file), io::in_place(options)));
  for (std::size_t rank = 0; rank < reader.entries().size();) {
    HURRAY_ASSIGN(const NamedTensor named, reader.read_named(reader.write_order()[rank]));
    rank += 1 + named.member_names.size();
  }
  HURRAY_TRY(reader.kv());
  return {};
}

}  // namespace hurray
