// Only what every defensible reading of the specification forbids is a fault.
#include "hurray/io/faults.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "file/records.hpp"
#include "file/tensor_region.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/stream.hpp"
#include "stream/common.hpp"

namespace hurray {
namespace {

void add_tensor_faults(const Tensor& tensor, const std::string& label, std::uint64_t offset,
                       std::vector<Error>& faults) {
  for (const Error& fault : writer_faults(tensor)) faults.push_back(fault.within(label).at(offset));
}

class FileGrader {
 public:
  FileGrader(const RandomAccess& file, FileReader reader)
      : file_(file),
        reader_(std::move(reader)),
        header_(reader_.header()),
        trailer_(reader_.trailer()),
        trailer_offset_(file.size() - kFileTrailerSize) {}

  std::vector<Error> grade() && {
    note(check_version());
    note(check_kv_flag());
    note(check_crc_flag());
    note(check_count_hint());
    grade_placement();
    grade_tensors();
    if (const Result<KvList> kv = reader_.kv(); !kv) faults_.push_back(kv.error());
    // A file that could not be read to its end gets no verdict.
    for (const Error& fault : faults_) {
      if (fault.kind() == ErrorKind::Io || fault.kind() == ErrorKind::Stopped) return {fault};
    }
    std::ranges::sort(faults_, {},
                      [](const Error& e) { return std::pair(e.offset(), e.clause().id); });
    return std::move(faults_);
  }

 private:
  // Where the last part ended, and so where the next may start.
  struct Cursor {
    std::uint64_t end;
    enum class After : std::uint8_t { Header, Head, Data } after;
  };

  void note(const Status& status, const IndexEntry* entry = nullptr) {
    if (status) return;
    faults_.push_back(entry != nullptr ? status.error().within(io::tensor_label(entry->name))
                                       : status.error());
  }

  Status check_version() const {
    HURRAY_REQUIRE_AT(io::kAtMinorVersion, header_.version_minor == kContainerVersionMinor,
                      "file.written-version"_clause, InvalidFile, "container_version_minor",
                      "0, the lowest that has every feature", header_.version_minor);
    return {};
  }

  Status check_kv_flag() const {
    const bool flagged = (header_.flags & kHasKvMetadata) != 0;
    const bool present = trailer_.kv_offset != 0 || trailer_.kv_length != 0;
    HURRAY_REQUIRE_AT(
        io::kAtFileFlags, flagged == present, "file.kv-flag"_clause, InvalidFile, "HAS_KV_METADATA",
        present ? "it set, for there is a KV section" : "it clear, with no KV section",
        flagged ? "set" : "clear");
    return {};
  }

  Status check_crc_flag() const {
    HURRAY_REQUIRE_AT(io::kAtFileFlags, (header_.flags & kHasIndexCrc32c) != 0,
                      "file.crc-written"_clause, InvalidFile, "HAS_INDEX_CRC32C", "it set",
                      "clear");
    return {};
  }

  Status check_count_hint() const {
    const std::uint64_t hint = header_.tensor_count_hint;
    const std::size_t count = reader_.entries().size();
    HURRAY_REQUIRE_AT(io::kAtCountHint, hint == kUnknownTensorCount || hint == count,
                      "file.count-hint"_clause, InvalidFile, "tensor_count_hint",
                      cat(count, ", or all ones"), hint);
    return {};
  }

  Status check_padding(std::uint64_t begin, std::uint64_t end) const {
    end = std::min(end, file_.size());
    for (; begin < end; begin += io::kStepSize) {
      HURRAY_ASSIGN(const Buffer step,
                    file_.read(begin, std::min<std::uint64_t>(end - begin, io::kStepSize)));
      const ByteSpan gap = step.bytes();
      const auto dirty = std::ranges::find_if(gap, [](std::uint8_t byte) { return byte != 0; });
      if (dirty != gap.end()) {
        return check_gap_at(begin + static_cast<std::uint64_t>(dirty - gap.begin()), end);
      }
    }
    return {};
  }

  // What lies at `at`, in a gap that goes on to `end`, may be a tensor that the index omits.
  Status check_gap_at(std::uint64_t at, std::uint64_t end) const {
    HURRAY_ASSIGN(const Buffer found,
                  file_.read(at, std::min<std::uint64_t>(end - at, kDescriptorPrefixSize)));
    const bool is_tensor = at % kSectionAlignment == 0 && peek_descriptor_length(found.bytes());
    HURRAY_REQUIRE_AT(at, !is_tensor, "index.count"_clause, InvalidFile, "a descriptor",
                      "an entry for every tensor", "missing from the index");
    HURRAY_REQUIRE_AT(at, found.bytes()[0] == 0, "file.padding-zero"_clause, InvalidFile,
                      "a byte of padding", "0x00", hex(found.bytes()[0]));
    return {};
  }

  // The gap between a tensor and the descriptor, or with `is_footer` the section, at `offset`.
  void grade_gap(const Cursor& cursor, std::uint64_t offset, bool is_footer) {
    const Status padding = check_padding(cursor.end, offset);
    note(padding);
    if (!padding && padding.error().clause() == "index.count"_clause) return;
    note(check_distance(cursor, offset, is_footer));
  }

  Status check_distance(const Cursor& cursor, std::uint64_t offset, bool is_footer) const {
    if (offset < cursor.end) return {};  // Overlaps are the reader's to find.
    if (cursor.after == Cursor::After::Header) {
      HURRAY_REQUIRE_AT(offset, is_footer || offset == header_.first_descriptor_offset,
                        "file.structure"_clause, InvalidFile, "the first descriptor's offset",
                        cat("first_descriptor_offset, ", header_.first_descriptor_offset), offset);
      return {};
    }
    const std::uint64_t next = io::round_up(cursor.end, kSectionAlignment);
    const std::uint64_t page = io::round_up(cursor.end, header_.data_buffer_alignment);
    if (offset == next) return {};
    HURRAY_REQUIRE_AT(cursor.end, cursor.after != Cursor::After::Head || offset != page,
                      "file.head-padding"_clause, InvalidFile, "the offset that follows a head",
                      next, offset);
    // The Writer Protocol pads a last buffer to the page (ruling file-padding), and nothing says
    // how soon the footer must come.
    HURRAY_REQUIRE_AT(cursor.end, is_footer || offset == page, "file.buffer-placement"_clause,
                      InvalidFile, "the next descriptor's offset", next, offset);
    return {};
  }

  static Status check_data_start(const IndexEntry& entry, std::uint64_t next) {
    HURRAY_REQUIRE_AT(entry.descriptor_offset, entry.data_offset == next,
                      "file.buffer-placement"_clause, InvalidFile, "data_offset", next,
                      entry.data_offset);
    return {};
  }

  static Status check_data_length(const IndexEntry& entry, std::uint64_t length) {
    HURRAY_REQUIRE_AT(entry.descriptor_offset, entry.data_length == length,
                      "file.data-length"_clause, InvalidFile, "data_length", length,
                      entry.data_length);
    return {};
  }

  // Gives where the tensor ends, unless it lies elsewhere than after its descriptor.
  std::optional<Cursor> grade_data(const IndexEntry& entry, const Descriptor& descriptor) {
    std::uint64_t end = entry.descriptor_offset + entry.descriptor_length;
    if (descriptor.buffers.empty()) {
      if (!std::holds_alternative<Composite>(descriptor.layout)) return std::nullopt;
      note(check_data_length(entry, 0), &entry);
      return Cursor{end, Cursor::After::Head};
    }
    const Placement placement = place_buffers(descriptor, end, header_.data_buffer_alignment);
    const Status placed = check_data_start(entry, placement.offsets[0]);
    note(placed, &entry);
    if (!placed) return std::nullopt;
    for (std::size_t i = 0; i < placement.offsets.size(); ++i) {
      note(check_padding(end, placement.offsets[i]), &entry);
      end = placement.offsets[i] + descriptor.buffers[i].byte_size;
    }
    note(check_data_length(entry, end - entry.data_offset), &entry);
    return Cursor{end, Cursor::After::Data};
  }

  void grade_placement() {
    std::optional<Cursor> cursor = Cursor{kFileHeaderSize, Cursor::After::Header};
    // Once data lies out of place, a gap may hold it, and cannot be graded as padding.
    bool orderly = true;
    for (const std::size_t position : reader_.write_order()) {
      const IndexEntry& entry = reader_.entries()[position];
      const Result<Tensor> tensor = reader_.read_entry(position);
      if (!tensor) faults_.push_back(tensor.error());
      if (tensor && orderly) grade_gap(*cursor, entry.descriptor_offset, false);
      cursor = tensor ? grade_data(entry, tensor->descriptor) : std::nullopt;
      orderly = orderly && cursor;
    }
    if (orderly && reader_.kv()) grade_footer(*cursor);
  }

  void grade_footer(const Cursor& cursor) {
    const bool has_kv = trailer_.kv_offset != 0;
    const std::uint64_t start = has_kv ? trailer_.kv_offset : trailer_.index_offset;
    const Status order = check_order(cursor.end, start);
    note(order);
    if (!order) return;
    grade_gap(cursor, start, true);
    if (has_kv) note(check_padding(start + trailer_.kv_length, trailer_.index_offset));
    const std::uint64_t end = trailer_.index_offset + trailer_.index_length;
    note(check_padding(end, trailer_offset_));
  }

  Status check_order(std::uint64_t tensors_end, std::uint64_t start) const {
    HURRAY_REQUIRE_AT(start, tensors_end <= start && start <= trailer_.index_offset,
                      "file.structure"_clause, InvalidFile, "the order of the file's parts",
                      "the tensors, the KV section, the index", "another");
    return {};
  }

  void grade_tensors() {
    const std::span<const std::size_t> order = reader_.write_order();
    for (std::size_t rank = 0; rank < order.size();) {
      const IndexEntry& entry = reader_.entries()[order[rank]];
      const Result<NamedTensor> named = reader_.read_named(order[rank]);
      if (named) {
        add_tensor_faults(named->tensor, io::tensor_label(entry.name), entry.descriptor_offset,
                          faults_);
        rank += 1 + named->member_names.size();
        continue;
      }
      // grade_placement() has the faults of single entries.
      const std::string text = named.error().to_string();
      const auto is_same = [&](const Error& fault) { return fault.to_string() == text; };
      const Result<Descriptor> first = reader_.descriptor(order[rank]);
      if (first && std::holds_alternative<Composite>(first->layout)) {
        if (std::ranges::none_of(faults_, is_same)) faults_.push_back(named.error());
        return;  // Nothing tells which of the later tensors are its members.
      }
      ++rank;
    }
  }

  const RandomAccess& file_;
  FileReader reader_;
  FileHeader header_;
  FileTrailer trailer_;
  std::uint64_t trailer_offset_;
  std::vector<Error> faults_;
};

std::vector<Error> stream_faults(StreamReader reader) {
  std::vector<Error> faults;
  for (std::size_t i = 0;; ++i) {
    const std::uint64_t offset = reader.offset();
    const Result<std::optional<Tensor>> tensor = reader.next();
    if (!tensor) faults.push_back(tensor.error());
    if (!tensor || !*tensor) return faults;
    add_tensor_faults(**tensor, cat("tensor ", i), offset, faults);
  }
}

}  // namespace

std::vector<Error> stream_writer_faults(ByteSpan stream, const ReadOptions& options) {
  return stream_faults(StreamReader(Buffer::borrow(stream), io::in_place(options)));
}

std::vector<Error> stream_writer_faults(const RandomAccess& stream, const ReadOptions& options) {
  return stream_faults(StreamReader(stream.source(), options));
}

std::vector<Error> file_writer_faults(ByteSpan file, const ReadOptions& options) {
  return file_writer_faults(RandomAccess(Buffer::borrow(file)), options);
}

std::vector<Error> file_writer_faults(const RandomAccess& file, const ReadOptions& options) {
  Result<FileReader> reader = FileReader::open(file, io::in_place(options));
  if (!reader) return {reader.error()};
  return FileGrader(file, std::move(*reader)).grade();
}

}  // namespace hurray
