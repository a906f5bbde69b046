#include "file/tensor_region.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "core/copy.hpp"
#include "hurray/core/stop.hpp"
#include "stream/common.hpp"

namespace hurray::io {
namespace {

// Bytes that a part of the file takes up.
struct Claim {
  std::uint64_t begin;
  std::uint64_t end;
  const char* what;
  std::optional<std::size_t> position = {};  // Its owner's, if it is a tensor's.
};

// Whether the index puts a tensor anywhere but between its own descriptor and the next. Those that
// stay there cannot overlap.
bool strays(const TensorRegion& region, std::size_t position) {
  const IndexEntry& own = region.entry(position);
  const FileTrailer& trailer = region.footer.trailer();
  std::uint64_t limit = trailer.index_offset;
  if (trailer.kv_offset != 0) limit = std::min(limit, trailer.kv_offset);
  if (const std::size_t next = region.footer.after(position); next < region.size()) {
    limit = std::min(limit, region.entry(next).descriptor_offset);
  }
  if (own.descriptor_offset < kFileHeaderSize) return true;
  if (!fits(own.descriptor_offset, own.descriptor_length, limit)) return true;
  return own.data_length > 0 && (own.data_offset < own.descriptor_offset + own.descriptor_length ||
                                 !fits(own.data_offset, own.data_length, limit));
}

Status add_claims(const TensorRegion& region, std::size_t position, std::vector<Claim>& claims) {
  const IndexEntry& own = region.entry(position);
  const Claim head{own.descriptor_offset,
                   saturating_sum(own.descriptor_offset, own.descriptor_length), "the descriptor",
                   position};
  // One that runs into the next is not decoded, so that no byte is decoded twice.
  const std::size_t next = region.footer.after(position);
  if (next < region.size() && head.end > region.entry(next).descriptor_offset) {
    claims.push_back(head);
    return {};
  }
  const Result<Descriptor> descriptor = region.descriptor(position);
  const Result<Placement> placement =
      descriptor ? region.place(position, *descriptor) : descriptor.error();
  // A tensor that breaks a clause is never handed out, and so claims nothing.
  if (!placement) return placement.error().clause().id.empty() ? placement.error() : Status{};
  claims.push_back(head);
  for (std::size_t i = 0; i < placement->offsets.size(); ++i) {
    const std::uint64_t offset = placement->offsets[i];
    claims.push_back({offset, offset + descriptor->buffers[i].byte_size, "a buffer", position});
  }
  return {};
}

Result<std::vector<Claim>> all_claims(const TensorRegion& region) {
  const FileTrailer& trailer = region.footer.trailer();
  const std::uint64_t size = region.file.size();
  std::vector<Claim> claims = {
      {0, kFileHeaderSize, "the header"},
      {trailer.index_offset, trailer.index_offset + trailer.index_length, "the index"},
      {size - kFileTrailerSize, size, "the trailer"}};
  if (trailer.kv_offset != 0 && fits(trailer.kv_offset, trailer.kv_length, size)) {
    claims.push_back({trailer.kv_offset, trailer.kv_offset + trailer.kv_length, "the KV section"});
  }
  for (const std::size_t position : region.footer.write_order()) {
    HURRAY_TRY(add_claims(region, position, claims));
  }
  std::erase_if(claims, [](const Claim& claim) { return claim.begin == claim.end; });
  std::ranges::sort(claims, {},
                    [](const Claim& c) { return std::tuple(c.begin, c.end, c.position); });
  return claims;
}

// Of two tensors that share bytes, it is those that stray which are refused.
Result<std::map<std::size_t, Error>> find_overlaps(const TensorRegion& region) {
  HURRAY_ASSIGN(const std::vector<Claim> claims, all_claims(region));
  std::map<std::size_t, Error> overlaps;
  const auto blame = [&](const Claim& claim, const Claim& other) {
    if (!claim.position || !strays(region, *claim.position)) return;
    const std::string owner =
        other.position ? cat(" of ", in_quotes(region.entry(*other.position).name)) : "";
    const Error error(ErrorKind::InvalidFile, "file.overlap"_clause, claim.what, "bytes of its own",
                      cat("on top of ", other.what, owner));
    overlaps.try_emplace(*claim.position, error.at(std::max(claim.begin, other.begin)));
  };
  const Claim* furthest = nullptr;
  for (const Claim& claim : claims) {
    if (furthest != nullptr && claim.begin < furthest->end) {
      blame(claim, *furthest);
      blame(*furthest, claim);
    }
    if (furthest == nullptr || claim.end > furthest->end) furthest = &claim;
  }
  return overlaps;
}

// As RandomAccess::read(). What was read ahead is copied, so that a tensor keeps only its own bytes
// alive.
Result<Buffer> read_own(const RandomAccess& file, const Stretch& ahead, std::uint64_t offset,
                        std::uint64_t size, std::uint32_t alignment) {
  if (!ahead.holds(offset, size)) return file.read(offset, size, alignment);
  HURRAY_ASSIGN(Buffer copy, Buffer::allocate_uninitialized(size, alignment));
  copy_bytes(clip(ahead.bytes.bytes(), offset - ahead.offset, size), copy.writable_bytes().data());
  return copy;
}

}  // namespace

std::string tensor_label(std::string_view name) {
  return cat("tensor ", in_quotes(name.substr(0, 256)));
}

Result<TensorRegion> TensorRegion::open(RandomAccess file, const ReadOptions& options) {
  HURRAY_ASSIGN(const Buffer start,
                file.read(0, std::min<std::uint64_t>(file.size(), kFileHeaderSize)));
  HURRAY_ASSIGN(const FileHeader header, read_header(start.bytes()));
  HURRAY_ASSIGN(Footer footer, Footer::read(file, header, options.limits));
  TensorRegion region{std::move(file), options, header, std::move(footer)};
  // Only a file in which a tensor strays makes it necessary to read every descriptor.
  if (std::ranges::any_of(region.footer.write_order(),
                          [&](std::size_t position) { return strays(region, position); })) {
    HURRAY_ASSIGN(region.overlaps, find_overlaps(region));
  }
  return region;
}

Result<Descriptor> TensorRegion::descriptor(std::size_t position, const Stretch& ahead) const {
  const IndexEntry& own = entry(position);
  const std::uint64_t at = footer.fields_offset(own);
  const std::uint64_t offset = own.descriptor_offset;
  // The descriptor's own length is needed even when the entry's is too short to hold it.
  const std::uint64_t size = std::max<std::uint64_t>(own.descriptor_length, kDescriptorPrefixSize);
  HURRAY_REQUIRE_AT(at, fits(offset, size, file.size()), "file.descriptor-bounds"_clause,
                    InvalidFile, "the descriptor",
                    cat("it inside the file's ", file.size(), " bytes"),
                    cat(own.descriptor_length, " bytes at ", offset));
  HURRAY_REQUIRE_AT(at, offset % kSectionAlignment == 0, "file.descriptor-alignment"_clause,
                    InvalidFile, "descriptor_offset", "a multiple of 8", offset);
  HURRAY_TRY(check_limit("descriptor_length", size, options.limits.descriptor_size,
                         "descriptor_size", at + kAtDescriptorLength));
  HURRAY_TRY(poll_stop(size));
  HURRAY_ASSIGN(const Buffer bytes, ahead.holds(offset, size)
                                        ? ahead.bytes.slice(offset - ahead.offset, size)
                                        : file.read(offset, size));
  HURRAY_ASSIGN(const std::uint32_t length, peek_descriptor_length(bytes.bytes(), nullptr, offset));
  HURRAY_REQUIRE_AT(at + kAtDescriptorLength, length == own.descriptor_length,
                    "index.descriptor-length"_clause, DescriptorLengthMismatch,
                    "the index's descriptor_length", cat("the descriptor's own, ", length),
                    own.descriptor_length);
  return decode_descriptor(bytes.bytes(), options.descriptor, nullptr, offset);
}

Result<Placement> TensorRegion::place(std::size_t position, const Descriptor& descriptor) const {
  const IndexEntry& own = entry(position);
  const std::uint64_t at = footer.fields_offset(own);
  const std::uint32_t alignment = header.data_buffer_alignment;
  Placement placement = place_buffers(descriptor, own.descriptor_offset + own.descriptor_length,
                                      alignment, own.data_offset);
  for (std::size_t i = 0; i < placement.offsets.size(); ++i) {
    const std::uint64_t size = descriptor.buffers[i].byte_size;
    HURRAY_REQUIRE_AT(at + kAtDataOffset, fits(placement.offsets[i], size, file.size()),
                      "file.buffer-bounds"_clause, InvalidFile, cat("buffer ", i),
                      cat("it inside the file's ", file.size(), " bytes"),
                      cat(size, " bytes at ", placement.offsets[i]));
  }
  // A head's data_offset means nothing (ruling file-composite).
  if (!placement.offsets.empty()) {
    HURRAY_REQUIRE_AT(at + kAtDataOffset, own.data_offset % alignment == 0,
                      "file.buffer-alignment"_clause, InvalidAlignment, "data_offset",
                      cat("a multiple of ", alignment), own.data_offset);
    const std::uint64_t length = placement.end - own.data_offset;
    HURRAY_REQUIRE_AT(
        at + kAtDataLength,
        own.data_length >= length && fits(own.data_offset, own.data_length, file.size()),
        "file.data-length"_clause, InvalidFile, "data_length", length, own.data_length);
  }
  if (const auto overlap = overlaps.find(position); overlap != overlaps.end()) {
    return overlap->second;
  }
  return placement;
}

Stretch TensorRegion::read_ahead(std::size_t position) const {
  // Above the first size, copying a tensor once more costs more than a system call does.
  constexpr std::uint64_t kSmallTensor = 32 << 10;
  constexpr std::uint64_t kLongestStretch = 256 << 10;
  if (file.is_in_memory()) return {};
  const std::uint64_t begin = entry(position).descriptor_offset;
  std::uint64_t end = begin;
  for (; position < size(); position = footer.after(position)) {
    const IndexEntry& own = entry(position);
    const std::uint64_t own_end = saturating_sum(own.data_offset, own.data_length);
    if (own_end < end || own_end - end > kSmallTensor || own_end - begin > kLongestStretch) break;
    end = own_end;
  }
  Result<Buffer> bytes = file.read(begin, end - begin);
  return bytes ? Stretch{begin, std::move(*bytes)} : Stretch{};
}

Result<Tensor> TensorRegion::read(std::size_t position, const Stretch& ahead) const {
  Tensor tensor;
  HURRAY_ASSIGN(tensor.descriptor, descriptor(position, ahead));
  HURRAY_ASSIGN(const Placement placement, place(position, tensor.descriptor));
  const bool as_it_lies = file.is_in_memory() && !options.copy_unaligned;
  for (std::size_t i = 0; i < placement.offsets.size(); ++i) {
    const BufferHandle& handle = tensor.descriptor.buffers[i];
    const std::uint32_t alignment =
        as_it_lies ? 1 : wanted_alignment(handle, header.data_buffer_alignment);
    HURRAY_ASSIGN(Buffer buffer,
                  read_own(file, ahead, placement.offsets[i], handle.byte_size, alignment));
    tensor.buffers.push_back(std::move(buffer));
  }
  return tensor;
}

}  // namespace hurray::io
