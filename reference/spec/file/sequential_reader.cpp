// A file read front to back (ruling file-sequential).
#include <algorithm>
#include <array>
#include <utility>

#include "core/copy.hpp"
#include "file/footer.hpp"
#include "hurray/io/file_reader.hpp"
#include "stream/common.hpp"
#include "stream/parser.hpp"
#include "stream/read_ahead.hpp"

namespace hurray {
namespace {

using Word = std::array<std::uint8_t, kSectionAlignment>;

// A file of which only `tail`, at `start`, is left. A section may begin in the zeros before it.
RandomAccess tail_of_file(std::uint64_t start, const Buffer& tail) {
  return {start + tail.size(), [=](std::uint64_t offset, MutableByteSpan target) {
            const auto zeros = static_cast<std::size_t>(
                std::min<std::uint64_t>(start - std::min(offset, start), target.size()));
            std::ranges::fill(target.first(zeros), 0);
            copy_bytes(io::clip(tail.bytes(), offset + zeros - start, target.size() - zeros),
                       target.data() + zeros);
            return Status{};
          }};
}

}  // namespace

struct SequentialFileReader::State {
  State(ByteSource source, const ReadOptions& options)
      : input(std::move(source), io::kReadAheadSize), parser(options) {}

  Status read_exactly(MutableByteSpan target, const char* part) {
    HURRAY_ASSIGN(const std::size_t count, input.fill(target));
    if (count == target.size()) return {};
    return io::suggest_cut(
        Error(ErrorKind::InvalidFile, cat("it ends inside ", part), "file.truncated"_clause)
            .at(input.offset()));
  }

  Status skip_to(std::uint64_t offset) {
    while (input.offset() < offset) {
      std::array<std::uint8_t, 4096> scratch;
      const auto count = std::min<std::uint64_t>(scratch.size(), offset - input.offset());
      HURRAY_TRY(read_exactly({scratch.data(), static_cast<std::size_t>(count)}, "padding"));
    }
    return {};
  }

  // The first word that is not zero, which starts a descriptor or lies in the footer.
  Result<Word> read_word() {
    HURRAY_TRY(skip_to(io::round_up(input.offset(), kSectionAlignment)));
    Word word{};
    while (word == Word{}) HURRAY_TRY(read_exactly(word, "what follows the tensors"));
    return word;
  }

  // Adds to `encoded` what the parser still wants of it.
  Status read_descriptor_part(Bytes& encoded) {
    const std::size_t present = encoded.size();
    encoded.resize(static_cast<std::size_t>(parser.size()));
    HURRAY_TRY(read_exactly(MutableByteSpan(encoded).subspan(present), "a descriptor"));
    return parser.take(encoded);
  }

  Status read_buffer(std::uint64_t offset) {
    HURRAY_TRY(skip_to(offset));
    parser.skip_to(offset);
    HURRAY_ASSIGN(Buffer buffer, Buffer::allocate_uninitialized(parser.size(), parser.alignment()));
    HURRAY_TRY(read_exactly(buffer.writable_bytes(), "a buffer"));
    return parser.take(std::move(buffer));
  }

  Status read_tensor(const Word& word) {
    IndexEntry entry{.name = {}, .descriptor_offset = input.offset() - word.size()};
    HURRAY_TRY(io::check_limit("the number of tensors", seen.size() + 1,
                               parser.options().limits.tensor_count, "tensor_count",
                               entry.descriptor_offset));
    parser.skip_to(entry.descriptor_offset);
    Bytes encoded(word.begin(), word.end());
    HURRAY_TRY(read_descriptor_part(encoded));  // The prefix,
    HURRAY_TRY(read_descriptor_part(encoded));  // and the rest.
    entry.descriptor_length = static_cast<std::uint32_t>(encoded.size());
    if (parser.part() == io::StreamParser::Part::Buffer) {
      const Placement placement =
          place_buffers(parser.tensor().descriptor, input.offset(), header.data_buffer_alignment);
      for (const std::uint64_t offset : placement.offsets) HURRAY_TRY(read_buffer(offset));
      entry.data_offset = placement.offsets[0];
      entry.data_length = placement.end - entry.data_offset;
    }
    seen.push_back(entry);
    tensors_end = input.offset();
    return {};
  }

  Status read_footer(const Word& word) {
    const Limits& limits = parser.options().limits;
    const std::uint64_t start = input.offset() - word.size();
    // Room for both sections, a page of padding and the trailer.
    const std::uint64_t most =
        io::saturating_sum(io::saturating_sum(limits.index_size, limits.kv_size), kMaxAlignment);
    HURRAY_ASSIGN(const Buffer tail, input.read_to_end(word, most));
    const RandomAccess file = tail_of_file(start, tail);
    HURRAY_ASSIGN(const io::Footer footer, io::Footer::read(file, header, limits));
    HURRAY_TRY(check_against(footer, file.size()));
    parser.skip_to(start);
    HURRAY_TRY(parser.finish({}));
    HURRAY_ASSIGN(kv, io::read_kv(file, header, footer.trailer(), limits));
    for (const std::size_t i : footer.write_order()) names.emplace_back(footer.entries()[i].name);
    return {};
  }

  // What was handed out must be what a reader that follows the index would have found.
  Status check_against(const io::Footer& footer, std::uint64_t size) const {
    const FileTrailer& trailer = footer.trailer();
    for (const std::uint64_t offset : {trailer.index_offset, trailer.kv_offset}) {
      HURRAY_REQUIRE_AT(offset, offset == 0 || offset >= tensors_end, "file.overlap"_clause,
                        InvalidFile, "the footer's offset",
                        cat("at least ", tensors_end, ", where the tensors end"), offset);
    }
    const std::vector<std::size_t>& order = footer.write_order();
    HURRAY_REQUIRE_AT(trailer.index_offset, order.size() == seen.size(), "index.count"_clause,
                      InvalidFile, "index_entry_count",
                      cat("the ", seen.size(), " tensors that were found in order"), order.size());
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
      const IndexEntry& entry = footer.entries()[order[rank]];
      const IndexEntry& found = seen[rank];
      const std::uint64_t at = footer.fields_offset(entry);
      const auto field = [&](const char* name) {
        return cat(name, " of ", io::in_quotes(entry.name));
      };
      HURRAY_REQUIRE_AT(at, entry.descriptor_offset == found.descriptor_offset,
                        "file.buffer-placement"_clause, InvalidFile, field("descriptor_offset"),
                        found.descriptor_offset, entry.descriptor_offset);
      HURRAY_REQUIRE_AT(at, entry.descriptor_length == found.descriptor_length,
                        "index.descriptor-length"_clause, DescriptorLengthMismatch,
                        field("descriptor_length"), found.descriptor_length,
                        entry.descriptor_length);
      if (found.data_offset == 0) continue;  // A head.
      HURRAY_REQUIRE_AT(at, entry.data_offset == found.data_offset, "file.buffer-placement"_clause,
                        InvalidFile, field("data_offset"), found.data_offset, entry.data_offset);
      HURRAY_REQUIRE_AT(at,
                        entry.data_length >= found.data_length &&
                            io::fits(entry.data_offset, entry.data_length, size),
                        "file.data-length"_clause, InvalidFile, field("data_length"),
                        found.data_length, entry.data_length);
    }
    return {};
  }

  Result<std::optional<Tensor>> next() {
    while (!ended) {
      HURRAY_ASSIGN(const Word word, read_word());
      if (!io::starts_descriptor(word)) {
        HURRAY_TRY(read_footer(word));
        ended = true;
        break;
      }
      HURRAY_TRY(read_tensor(word));
      if (parser.is_whole()) return parser.release();
    }
    return std::nullopt;
  }

  io::ReadAhead input;
  io::StreamParser parser;
  FileHeader header;
  std::vector<IndexEntry> seen;
  std::uint64_t tensors_end = kFileHeaderSize;
  std::vector<std::string> names;
  KvList kv;
  bool ended = false;
  io::FirstFailure failure;
};

SequentialFileReader::SequentialFileReader(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
SequentialFileReader::SequentialFileReader(SequentialFileReader&&) noexcept = default;
SequentialFileReader& SequentialFileReader::operator=(SequentialFileReader&&) noexcept = default;
SequentialFileReader::~SequentialFileReader() = default;

Result<SequentialFileReader> SequentialFileReader::open(ByteSource source,
                                                        const ReadOptions& options) {
  auto state = std::make_unique<State>(std::move(source), options);
  std::array<std::uint8_t, kFileHeaderSize> start{};
  HURRAY_ASSIGN(const std::size_t count, state->input.fill(start));
  HURRAY_ASSIGN(state->header, io::read_header({start.data(), count}));
  HURRAY_TRY(state->skip_to(state->header.first_descriptor_offset));
  state->tensors_end = state->input.offset();
  return SequentialFileReader(std::move(state));
}

const FileHeader& SequentialFileReader::header() const { return state_->header; }
const std::vector<std::string>& SequentialFileReader::names() const { return state_->names; }
const KvList& SequentialFileReader::kv() const { return state_->kv; }

Result<std::optional<Tensor>> SequentialFileReader::next() {
  return state_->failure.run([&] { return state_->next(); });
}

}  // namespace hurray
