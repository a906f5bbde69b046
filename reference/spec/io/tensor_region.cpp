#include "io/tensor_region.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "io/common.hpp"
#include "io/records.hpp"

namespace hurray::io {
namespace {

// A remote file's small tensors are read together, up to this many bytes.
constexpr std::uint64_t kBatchSize = std::uint64_t{16} << 20;

// Sorting the index costs about as much as this many passes over it, and a reader that wants a few
// tensors never gets that far.
constexpr unsigned kSearchesBeforeSorting = 16;

// Where a tensor ends by its entry alone, if the entry shows the usual arrangement.
std::optional<std::uint64_t> usual_end(const IndexEntry& entry, std::uint32_t alignment,
                                       std::uint64_t file_size) {
  if (!fits(entry.descriptor_offset, entry.descriptor_length, file_size)) return std::nullopt;
  const std::uint64_t end = entry.descriptor_offset + entry.descriptor_length;
  if (entry.data_length == 0) return end;
  const bool usual = entry.data_offset == round_up(end, alignment) &&
                     fits(entry.data_offset, entry.data_length, file_size);
  return usual ? std::optional(entry.data_offset + entry.data_length) : std::nullopt;
}

}  // namespace

Error in_tensor(const Error& error, const IndexEntry& entry) {
  return error.within(cat("tensor ", in_quotes(entry.name)));
}

std::span<const IndexEntry> TensorRegion::entries() const {
  std::call_once(listed_, [&] {
    entries_.resize(size());
    for (std::size_t i = 0; i < size(); ++i) entries_[i] = entry(i);
  });
  return entries_;
}

std::span<const std::size_t> TensorRegion::order() const {
  std::call_once(ordered_, [&] {
    order_ = footer_.write_order();
    following_.assign(size(), size());
    for (std::size_t i = 1; i < size(); ++i) following_[order_[i - 1]] = order_[i];
    searches_ = kSearchesBeforeSorting;
  });
  return order_;
}

std::size_t TensorRegion::after(std::size_t position) const {
  if (searches_ < kSearchesBeforeSorting) {
    ++searches_;
    return footer_.search_after(position);
  }
  order();
  return following_[position];
}

Status TensorRegion::prefetch(std::size_t position, bool ahead, Window& window) const {
  if (!storage_.is_remote) return {};
  const std::uint32_t alignment = header_.data_buffer_alignment;
  const std::uint64_t offset = entry(position).descriptor_offset;
  std::optional<std::uint64_t> end = usual_end(entry(position), alignment, storage_.size);
  if (!end || (offset >= window.offset && *end - window.offset <= window.bytes.size())) return {};

  while (ahead && (position = after(position)) < size()) {
    const auto further = usual_end(entry(position), alignment, storage_.size);
    if (!further || entry(position).descriptor_offset > *end + alignment) break;
    if (*further - offset > kBatchSize) break;
    end = std::max(*end, *further);
  }
  // From an aligned offset into aligned memory, so that each buffer is aligned where it lands.
  window.offset = offset - offset % alignment;
  HURRAY_ASSIGN(window.bytes, storage_.fetch(window.offset, *end - window.offset, alignment));
  return {};
}

Result<Buffer> TensorRegion::fetch(std::uint64_t offset, std::uint64_t size,
                                   std::uint32_t alignment, const Window& window) const {
  if (offset >= window.offset && fits(offset - window.offset, size, window.bytes.size())) {
    return window.bytes.slice(offset - window.offset, size);
  }
  return storage_.fetch(offset, size, alignment);
}

Result<Descriptor> TensorRegion::descriptor(const IndexEntry& entry, const Window& window) const {
  const std::uint64_t at = footer_.fields_offset(entry);
  const std::uint64_t offset = entry.descriptor_offset;
  // The descriptor's own length is needed even when the entry's is too short to hold it.
  const std::uint64_t size =
      std::max<std::uint64_t>(entry.descriptor_length, kDescriptorPrefixSize);
  HURRAY_REQUIRE_AT(at, fits(offset, size, storage_.size), "file.descriptor-bounds"_clause,
                    InvalidFile, "the descriptor",
                    cat("it inside the file's ", storage_.size, " bytes"),
                    cat(entry.descriptor_length, " bytes at ", offset));
  HURRAY_REQUIRE_AT(at, offset % kSectionAlignment == 0, "file.descriptor-alignment"_clause,
                    InvalidFile, "descriptor_offset", "a multiple of 8", offset);
  HURRAY_TRY(check_limit("descriptor_length", size, options_.limits.descriptor_size,
                         "descriptor_size", at + kAtDescriptorLength));
  HURRAY_ASSIGN(const Buffer bytes, fetch(offset, size, 1, window));
  HURRAY_ASSIGN(const std::uint32_t length, peek_descriptor_length(bytes.bytes(), nullptr, offset));
  HURRAY_REQUIRE_AT(at + kAtDescriptorLength, length == entry.descriptor_length,
                    "index.descriptor-length"_clause, DescriptorLengthMismatch,
                    "the index's descriptor_length", cat("the descriptor's own, ", length),
                    entry.descriptor_length);
  return decode_descriptor(bytes.bytes(), options_.descriptor, nullptr, offset);
}

Result<Placement> TensorRegion::place(const IndexEntry& entry, const Descriptor& descriptor) const {
  // A head's data_offset means nothing (ruling file-composite).
  Placement placement{{}, entry.descriptor_offset + entry.descriptor_length};
  if (descriptor.buffers.empty()) return placement;

  const std::uint64_t at = footer_.fields_offset(entry);
  const std::uint32_t alignment = header_.data_buffer_alignment;
  std::uint64_t offset = entry.data_offset;
  for (const BufferHandle& handle : descriptor.buffers) {
    HURRAY_REQUIRE_AT(at + kAtDataOffset, fits(offset, handle.byte_size, storage_.size),
                      "file.buffer-bounds"_clause, InvalidFile,
                      cat("buffer ", placement.offsets.size()),
                      cat("it inside the file's ", storage_.size, " bytes"),
                      cat(handle.byte_size, " bytes at ", offset));
    placement.offsets.push_back(offset);
    placement.end = offset + handle.byte_size;
    offset = round_up(placement.end, alignment);
  }
  HURRAY_REQUIRE_AT(at + kAtDataOffset, entry.data_offset % alignment == 0,
                    "file.buffer-alignment"_clause, InvalidAlignment, "data_offset",
                    cat("a multiple of ", alignment), entry.data_offset);
  const std::uint64_t length = placement.end - entry.data_offset;
  HURRAY_REQUIRE_AT(
      at + kAtDataLength,
      entry.data_length >= length && fits(entry.data_offset, entry.data_length, storage_.size),
      "file.data-length"_clause, InvalidFile, "data_length", length, entry.data_length);
  return placement;
}

// Tensors that each stay between their own descriptor and the next cannot overlap. Only one that
// strays makes it necessary to read every descriptor.
Status TensorRegion::check_overlap(std::size_t position, const Placement& placement) const {
  const IndexEntry own = entry(position);
  const FileTrailer& trailer = footer_.trailer();
  std::uint64_t limit = trailer.index_offset;
  if (trailer.kv_offset != 0) limit = std::min(limit, trailer.kv_offset);
  if (const std::size_t next = after(position); next < size()) {
    limit = std::min(limit, entry(next).descriptor_offset);
  }
  const bool data_follows =
      placement.offsets.empty() || own.data_offset >= own.descriptor_offset + own.descriptor_length;
  if (own.descriptor_offset >= kFileHeaderSize && data_follows && placement.end <= limit) return {};

  std::call_once(searched_, [&] { find_overlaps(); });
  return overlaps_[position];
}

void TensorRegion::find_overlaps() const {
  struct Range {
    std::uint64_t begin;
    std::uint64_t end;
    const char* what;
    std::optional<std::size_t> rank;  // The owner's place in write order, if it is a tensor.
  };
  std::vector<Range> ranges;
  const auto add = [&](std::uint64_t offset, std::uint64_t size, const char* what,
                       std::optional<std::size_t> rank = {}) {
    if (size > 0 && fits(offset, size, storage_.size)) {
      ranges.push_back({offset, offset + size, what, rank});
    }
  };
  const FileTrailer& trailer = footer_.trailer();
  add(0, kFileHeaderSize, "the header");
  if (trailer.kv_offset != 0) add(trailer.kv_offset, trailer.kv_length, "the KV section");
  add(trailer.index_offset, trailer.index_length, "the index");
  add(storage_.trailer_offset(), kFileTrailerSize, "the trailer");
  for (std::size_t rank = 0; rank < size(); ++rank) {
    // A tensor with a fault of its own is never handed out.
    const IndexEntry own = entry(order()[rank]);
    const Result<Descriptor> decoded = descriptor(own);
    const Result<Placement> placement = decoded ? place(own, *decoded) : decoded.error();
    if (!placement) continue;
    add(own.descriptor_offset, own.descriptor_length, "the descriptor", rank);
    for (std::size_t i = 0; i < placement->offsets.size(); ++i) {
      add(placement->offsets[i], decoded->buffers[i].byte_size, "a buffer", rank);
    }
  }

  overlaps_.resize(size());
  const auto blame = [&](const Range& range, const Range& other) {
    if (!range.rank || !overlaps_[order()[*range.rank]]) return;
    const std::string owner =
        other.rank ? cat(" of ", in_quotes(entry(order()[*other.rank]).name)) : "";
    overlaps_[order()[*range.rank]] =
        Error(ErrorKind::InvalidFile, "file.overlap"_clause, range.what, "bytes of its own",
              cat("on top of ", other.what, owner))
            .at(std::max(range.begin, other.begin));
  };
  std::ranges::sort(ranges, {}, [](const Range& r) { return std::tuple(r.begin, r.end, r.rank); });
  const Range* furthest = nullptr;
  for (const Range& range : ranges) {
    if (furthest != nullptr && range.begin < furthest->end) {
      blame(range, *furthest);
      blame(*furthest, range);
    }
    if (furthest == nullptr || range.end > furthest->end) furthest = &range;
  }
}

Result<Tensor> TensorRegion::read(std::size_t position, const Window& window) const {
  Tensor tensor;
  HURRAY_ASSIGN(tensor.descriptor, descriptor(entry(position), window));
  HURRAY_ASSIGN(const Placement placement, place(entry(position), tensor.descriptor));
  HURRAY_TRY(check_overlap(position, placement));
  for (std::size_t i = 0; i < placement.offsets.size(); ++i) {
    const BufferHandle& handle = tensor.descriptor.buffers[i];
    const std::uint32_t alignment = header_.data_buffer_alignment;
    HURRAY_ASSIGN(Buffer view, fetch(placement.offsets[i], handle.byte_size, alignment, window));
    HURRAY_ASSIGN(Buffer buffer,
                  view_or_copy(std::move(view), wanted_alignment(handle, alignment), options_));
    tensor.buffers.push_back(std::move(buffer));
  }
  return tensor;
}

}  // namespace hurray::io
