#include "outline.hpp"

#include <algorithm>
#include <cctype>

#include "hurray/io/annotate.hpp"
#include "hurray/io/file_format.hpp"
#include "hurray/io/input.hpp"
#include "hurray/net/messages.hpp"
#include "target.hpp"

namespace hurray::fuzz {
namespace {

constexpr std::size_t kLengthInDescriptor = 6;
constexpr std::size_t kCrcInTrailer = 28;
constexpr std::size_t kFlagsInHeader = 12;

struct Collector final : Listener {
  void on_field(const Field& field) override {
    const std::size_t skip = field.name.starts_with("tensor[") ? field.name.find('.') + 1 : 0;
    pieces.push_back({field.name.substr(skip), field.offset, field.size,
                      field.value.index() != 0 && field.size <= 8});
  }

  // What no parser got to is one piece more.
  void fill_to(std::size_t offset) {
    const std::size_t end = pieces.empty() ? 0 : pieces.back().end();
    if (end < offset) pieces.push_back({"_unread", end, offset - end});
  }

  std::vector<Piece> pieces;
};

void collect_messages(ByteSpan input, Collector& collector) {
  for (std::size_t offset = 0; offset < input.size(); collector.fill_to(offset)) {
    const Result<net::MessageHeader> header =
        net::decode_header(input.subspan(offset), &collector, offset);
    if (!header) return;
    offset += net::kMessageHeaderSize;
    const std::size_t size = std::min<std::size_t>(header->payload_length, input.size() - offset);
    static_cast<void>(net::decode_payload(header->type, input.subspan(offset, size),
                                          {Mode::Permissive}, &collector, offset));
    offset += size;
  }
}

void collect_words(ByteSpan input, std::vector<Piece>& pieces) {
  for (std::size_t i = 0; i < input.size(); ++i) {
    const char* name = std::isalnum(input[i]) != 0 ? "word" : input[i] == '\n' ? "break" : "mark";
    if (!pieces.empty() && pieces.back().name == "word" && pieces.back().name == name) {
      ++pieces.back().size;
    } else {
      pieces.push_back({name, i, 1});
    }
  }
}

Syntax guessed_syntax(ByteSpan input) {
  switch (detect_format(input)) {
    case Format::Descriptor: return Syntax::Descriptor;
    case Format::Stream: return Syntax::Stream;
    case Format::File: return Syntax::File;
    default: return Syntax::Text;
  }
}

bool is_file_offset(const std::string& name) {
  return name == "index_offset" || name == "kv_offset" || name.ends_with("descriptor_offset") ||
         name.ends_with("data_offset");
}

}  // namespace

Outline::Outline(Syntax syntax, ByteSpan input)
    : syntax_(syntax == Syntax::Any ? guessed_syntax(input) : syntax),
      bytes_(input.begin(), input.end()) {
  Collector collector;
  const ReadOptions options{.descriptor = {Mode::Permissive}};
  switch (syntax_) {
    case Syntax::Descriptor:
      static_cast<void>(decode_descriptor(input, options.descriptor, &collector));
      break;
    case Syntax::Stream: static_cast<void>(annotate_stream(input, collector, options)); break;
    case Syntax::File: static_cast<void>(annotate_file(input, collector, options)); break;
    case Syntax::Messages: collect_messages(input, collector); break;
    default: collect_words(input, collector.pieces);
  }
  collector.fill_to(input.size());
  pieces_ = std::move(collector.pieces);
}

Bytes Outline::copy(std::size_t first, std::size_t last) const {
  if (first == last) return {};
  return {bytes_.data() + pieces_[first].offset, bytes_.data() + pieces_[last - 1].end()};
}

bool Outline::starts_record(std::size_t i) const {
  if (i == 0 || i == pieces_.size()) return true;
  if (syntax_ == Syntax::Text) return pieces_[i - 1].name == "break";
  return pieces_[i].name == (syntax_ == Syntax::Messages ? "message_type" : "magic");
}

std::uint64_t Outline::get(const Piece& piece) const {
  std::uint64_t value = 0;
  for (std::size_t i = piece.size; i-- > 0;) value = value << 8 | bytes_[piece.offset + i];
  return value;
}

void Outline::set(const Piece& piece, std::uint64_t value) {
  for (std::size_t i = 0; i < piece.size; ++i, value >>= 8) {
    bytes_[piece.offset + i] = static_cast<std::uint8_t>(value);
  }
}

// The bytes from `begin` to `end` are about to grow, and move all that follows them up to `stop`.
void Outline::shift(std::size_t begin, std::size_t end, std::size_t stop, std::uint64_t growth) {
  // From the back, since a length is found by the offset before it.
  for (std::size_t i = pieces_.size(); i-- > 0;) {
    const Piece& piece = pieces_[i];
    if (!piece.is_number || piece.end() > bytes_.size()) continue;
    const std::uint64_t value = get(piece);
    if (is_file_offset(piece.name)) {
      if (value >= end && value > begin && value < stop) set(piece, value + growth);
    } else if (piece.name.ends_with("_length") || piece.name == "descriptor_size") {
      std::uint64_t start = piece.end();
      if (piece.name == "descriptor_length") start = piece.offset - kLengthInDescriptor;
      if (i > 0 && is_file_offset(pieces_[i - 1].name)) start = get(pieces_[i - 1]);
      if (start <= begin && end - start <= value) set(piece, value + growth);
    }
  }
}

void Outline::replace(std::size_t first, std::size_t last, ByteSpan with) {
  const auto offset_of = [&](std::size_t i) {
    return i < pieces_.size() ? pieces_[i].offset : pieces_.empty() ? 0 : pieces_.back().end();
  };
  const std::size_t begin = offset_of(first);
  const std::size_t end = offset_of(last);
  const auto at = [&](std::size_t offset) {
    return bytes_.begin() + static_cast<std::ptrdiff_t>(offset);
  };
  const auto padding = std::find_if(
      pieces_.begin() + static_cast<std::ptrdiff_t>(last), pieces_.end(), [&](const Piece& piece) {
        return piece.name == "_padding" && piece.size + end - begin >= with.size();
      });
  const bool absorbed = padding != pieces_.end();
  const std::uint64_t growth = with.size() - (end - begin);
  // Whole records come and go with no effect on the lengths of their neighbours.
  if (syntax_ == Syntax::File || !starts_record(first) || !starts_record(last)) {
    shift(begin, end, absorbed ? padding->end() : SIZE_MAX, growth);
  }
  if (absorbed) {
    bytes_.erase(at(padding->offset), at(padding->end()));
    bytes_.insert(at(padding->offset), padding->size - growth, 0);
  }
  bytes_.erase(at(begin), at(end));
  bytes_.insert(at(begin), with.begin(), with.end());
}

void repair_checksum(Bytes& file) {
  if (file.size() < kFileHeaderSize + kFileTrailerSize) return;
  std::uint8_t* trailer = &file[file.size() - kFileTrailerSize];
  const auto offset = load_le<std::uint64_t>(trailer);
  const auto length = load_le<std::uint64_t>(trailer + 8);
  if (offset > file.size() || length > file.size() - offset) return;
  const bool wanted = (file[kFlagsInHeader] & kHasIndexCrc32c) != 0;
  store_le(trailer + kCrcInTrailer, wanted ? crc32c(ByteSpan(file).subspan(offset, length)) : 0U);
}

}  // namespace hurray::fuzz
