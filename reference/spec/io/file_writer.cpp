// file-format.md, Writer Protocol, with the padding of ruling file-padding.
#include "hurray/io/file_writer.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "core/copy.hpp"
#include "hurray/io/atomic_file.hpp"
#include "hurray/io/stream.hpp"
#include "io/common.hpp"
#include "io/outgoing.hpp"
#include "io/posix.hpp"
#include "io/records.hpp"

namespace hurray {
namespace {

Status about(std::string_view name, const Status& status) {
  return status ? status
                : status.error().within(cat("tensor ", io::in_quotes(name.substr(0, 256))));
}

// A tensor whose data comes in pieces.
struct Pieces {
  std::string name;
  IndexEntry entry;
  Tensor tensor;  // It has buffers only if the Full depth has anything to scan.
  std::size_t buffer = 0;
  std::uint64_t filled = 0;
};

// Buffers for what the Full depth scans. It reads the elements themselves only for e8m0, so a
// mapping of zeros stands in for them.
Result<std::vector<Buffer>> buffers_to_scan(const Descriptor& descriptor) {
  std::vector<Buffer> buffers;
  const bool scans_elements = descriptor.type == ElementType::Float8E8M0;
  if (io::is_opaque(descriptor) || (descriptor.buffers.size() == 1 && !scans_elements)) {
    return buffers;
  }
  for (const BufferHandle& handle : descriptor.buffers) {
    HURRAY_ASSIGN(Buffer buffer, buffers.empty() && !scans_elements
                                     ? io::map_zeros(handle.byte_size)
                                     : Buffer::allocate_uninitialized(handle.byte_size));
    buffers.push_back(std::move(buffer));
  }
  return buffers;
}

Status write_all(Result<FileWriter> writer, std::span<const NamedTensor> tensors) {
  HURRAY_TRY(writer);
  for (const NamedTensor& named : tensors) {
    HURRAY_TRY(writer->write(named.name, named.tensor, named.member_names));
  }
  return writer->finish();
}

FileOptions with_count(FileOptions options, std::span<const NamedTensor> tensors) {
  options.tensor_count = 0;
  for (const NamedTensor& named : tensors) *options.tensor_count += flatten(named.tensor).size();
  return options;
}

}  // namespace

struct FileWriter::State {
  static Result<std::unique_ptr<State>> prepare(const FileOptions& options) {
    auto state = std::make_unique<State>();
    HURRAY_TRY(io::check_file_alignment(options.alignment));
    HURRAY_ASSIGN(state->kv, io::encode_kv(options.kv));
    state->header = {.flags = kHasIndexCrc32c | (options.kv.empty() ? 0 : kHasKvMetadata) |
                              (options.sorted_index ? kSortedIndex : 0),
                     .data_buffer_alignment = options.alignment,
                     .tensor_count_hint = options.tensor_count.value_or(kUnknownTensorCount)};
    state->options = options.descriptor;
    return state;
  }

  Status start(ByteSink output) {
    sink = std::move(output);
    io::Gather out(0);
    out.add_owned(io::encode_header(header));
    return send(out);
  }

  Status send(const io::Gather& out) {
    HURRAY_TRY(io::unless_failed(status, [&] { return out.send(sink); }));
    offset = out.offset();
    return {};
  }

  Status check_idle() const {
    HURRAY_TRY(status);
    HURRAY_EXPECT(!finished, InvalidArgument, "the file", "one that is being written", "finished");
    HURRAY_EXPECT(!pieces, InvalidArgument, cat("tensor ", io::in_quotes(pieces->name)),
                  "all of its bytes first", "unfinished");
    return {};
  }

  Status check_names(std::span<const std::string> names) const {
    std::set<std::string_view> fresh;
    for (const std::string& name : names) {
      HURRAY_TRY(io::check_name(name));
      HURRAY_REQUIRE(!entries.contains(name) && fresh.insert(name).second,
                     "index.name-unique"_clause, InvalidArgument,
                     cat("the name ", io::in_quotes(name)), "each name once", "repeated");
    }
    return {};
  }

  // Adds a descriptor and the padding around it, and starts its entry. A head has no buffer to pad
  // for (ruling file-composite).
  Result<IndexEntry> add_descriptor(io::Gather& out, const Descriptor& descriptor) const {
    HURRAY_ASSIGN(Bytes bytes,
                  io::encode_for_writing(descriptor, options, header.data_buffer_alignment));
    out.pad_to(io::kSectionAlignment);
    IndexEntry entry{{}, out.offset(), static_cast<std::uint32_t>(bytes.size())};
    out.add_owned(std::move(bytes));
    if (!descriptor.buffers.empty()) out.pad_to(header.data_buffer_alignment);
    entry.data_offset = out.offset();
    return entry;
  }

  Status write(std::string_view name, const Tensor& tensor,
               std::span<const std::string> member_names) {
    HURRAY_ASSIGN(std::vector<std::string> names, io::part_names(name, tensor, member_names));
    HURRAY_TRY(check_names(names));
    HURRAY_TRY(validate_for_writing(tensor, options));
    io::Gather out(offset);
    std::vector<IndexEntry> added;
    for (const Tensor* part : flatten(tensor)) {
      HURRAY_ASSIGN(IndexEntry entry, add_descriptor(out, part->descriptor));
      for (const Buffer& buffer : part->buffers) {
        out.pad_to(header.data_buffer_alignment);
        out.add(buffer.bytes());
      }
      entry.data_length = out.offset() - entry.data_offset;
      added.push_back(entry);
    }
    HURRAY_TRY(send(out));
    for (std::size_t i = 0; i < added.size(); ++i) entries.emplace(std::move(names[i]), added[i]);
    return {};
  }

  Status begin(const std::string& name, const Descriptor& descriptor) {
    HURRAY_TRY(check_names({&name, 1}));
    HURRAY_TRY(io::validate_for_pieces(descriptor, options));
    HURRAY_ASSIGN(std::vector<Buffer> buffers, buffers_to_scan(descriptor));
    io::Gather out(offset);
    HURRAY_ASSIGN(const IndexEntry entry, add_descriptor(out, descriptor));
    pieces = Pieces{name, entry, {descriptor, std::move(buffers)}};
    return add_piece(out, {});
  }

  Status append(ByteSpan piece) {
    const BufferTable& handles = pieces->tensor.descriptor.buffers;
    std::uint64_t left = 0 - pieces->filled;
    for (std::size_t i = pieces->buffer; i < handles.size(); ++i) left += handles[i].byte_size;
    HURRAY_EXPECT(piece.size() <= left, InvalidArgument, "the size of the piece",
                  cat("at most the ", left, " bytes that are left"), piece.size());
    io::Gather out(offset);
    return add_piece(out, piece);
  }

  Status add_piece(io::Gather& out, ByteSpan piece) {
    Pieces& at = *pieces;
    const BufferTable& handles = at.tensor.descriptor.buffers;
    while (at.buffer < handles.size()) {
      const ByteSpan part = io::clip(piece, 0, handles[at.buffer].byte_size - at.filled);
      if (!at.tensor.buffers.empty() && at.tensor.buffers[at.buffer].is_writable()) {
        copy_bytes(part, at.tensor.buffers[at.buffer].writable_bytes().data() + at.filled);
      }
      out.add(part);
      piece = piece.subspan(part.size());
      at.filled += part.size();
      if (at.filled < handles[at.buffer].byte_size) return send(out);
      at.filled = 0;
      if (++at.buffer < handles.size()) out.pad_to(header.data_buffer_alignment);
    }
    if (!at.tensor.buffers.empty()) status = validate_for_writing(at.tensor, options);
    HURRAY_TRY(send(out));
    at.entry.data_length = offset - at.entry.data_offset;
    entries.emplace(at.name, at.entry);
    pieces.reset();
    return {};
  }

  Status finish() {
    const std::uint64_t hint = header.tensor_count_hint;
    HURRAY_REQUIRE(hint == kUnknownTensorCount || hint == entries.size(), "file.count-hint"_clause,
                   InvalidArgument, "the number of tensors", cat("the ", hint, " announced"),
                   entries.size());
    std::vector<IndexEntry> index;
    for (const auto& [name, entry] : entries) index.emplace_back(entry).name = name;
    if ((header.flags & kSortedIndex) == 0) {
      std::ranges::sort(index, {}, &IndexEntry::descriptor_offset);
    }
    const Bytes encoded = io::encode_index(index);

    FileTrailer trailer{.index_length = encoded.size(),
                        .kv_length = static_cast<std::uint32_t>(kv.size()),
                        .index_crc32c = crc32c(encoded)};
    io::Gather out(offset);
    out.pad_to(io::kSectionAlignment);
    if (!kv.empty()) trailer.kv_offset = out.offset();
    out.add(kv);
    out.pad_to(io::kSectionAlignment);
    trailer.index_offset = out.offset();
    out.add(encoded);
    out.add_owned(io::encode_trailer(trailer));
    HURRAY_TRY(send(out));
    if (file) status = file->commit();
    finished = true;
    return status;
  }

  ByteSink sink;
  std::optional<AtomicFile> file;
  DescriptorOptions options;
  FileHeader header;
  Bytes kv;
  std::map<std::string, IndexEntry> entries;  // In the order of SORTED_INDEX.
  std::optional<Pieces> pieces;
  std::uint64_t offset = 0;
  bool finished = false;
  Status status;
};

FileWriter::FileWriter(std::unique_ptr<State> state) : state_(std::move(state)) {}
FileWriter::FileWriter(FileWriter&&) noexcept = default;
FileWriter& FileWriter::operator=(FileWriter&&) noexcept = default;
FileWriter::~FileWriter() = default;

Result<FileWriter> FileWriter::open(ByteSink sink, const FileOptions& options) {
  HURRAY_ASSIGN(std::unique_ptr<State> state, State::prepare(options));
  HURRAY_TRY(state->start(std::move(sink)));
  return FileWriter(std::move(state));
}

Result<FileWriter> FileWriter::create(const std::string& path, const FileOptions& options) {
  HURRAY_ASSIGN(std::unique_ptr<State> state, State::prepare(options));
  HURRAY_ASSIGN(state->file, AtomicFile::create(path));
  HURRAY_TRY(state->start(state->file->sink()));
  return FileWriter(std::move(state));
}

Status FileWriter::write(std::string_view name, const Tensor& tensor,
                         std::span<const std::string> member_names) {
  HURRAY_TRY(state_->check_idle());
  return about(name, state_->write(name, tensor, member_names));
}

Status FileWriter::begin(std::string_view name, const Descriptor& descriptor) {
  HURRAY_TRY(state_->check_idle());
  return about(name, state_->begin(std::string(name), descriptor));
}

Status FileWriter::append(ByteSpan piece) {
  HURRAY_TRY(state_->status);
  if (piece.empty()) return {};
  HURRAY_EXPECT(state_->pieces.has_value(), InvalidArgument, "the piece",
                "one of a tensor that was begun", "past the end of the data");
  const std::string name = state_->pieces->name;
  return about(name, state_->append(piece));
}

Status FileWriter::finish() {
  HURRAY_TRY(state_->check_idle());
  return state_->finish();
}

std::uint64_t FileWriter::offset() const { return state_->offset; }

Status write_file(ByteSink sink, std::span<const NamedTensor> tensors, FileOptions options) {
  return write_all(FileWriter::open(std::move(sink), with_count(std::move(options), tensors)),
                   tensors);
}

Result<Bytes> encode_file(std::span<const NamedTensor> tensors, FileOptions options) {
  Bytes file;
  HURRAY_TRY(write_file(memory_sink(file), tensors, std::move(options)));
  return file;
}

Status save_file(const std::string& path, std::span<const NamedTensor> tensors,
                 FileOptions options) {
  return write_all(FileWriter::create(path, with_count(std::move(options), tensors)), tensors);
}

}  // namespace hurray
