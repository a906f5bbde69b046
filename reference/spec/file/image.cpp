#include "file/image.hpp"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace hurray::io {
namespace {

void derive_member_names(const Tensor& head, const std::string& name,
                         std::vector<std::string>& names) {
  for (std::size_t i = 0; i < head.members.size(); ++i) {
    const std::string member = cat(name, ".", i);
    names.push_back(member);
    derive_member_names(head.members[i], member, names);
  }
}

// A name for each of flatten(tensor): `name`, then `member_names` or those that NamedTensor
// derives.
Result<std::vector<std::string>> part_names(std::string_view name, const Tensor& tensor,
                                            std::span<const std::string> member_names) {
  std::vector<std::string> names{std::string(name)};
  derive_member_names(tensor, std::string(name), names);
  HURRAY_EXPECT(member_names.empty() || member_names.size() == names.size() - 1, InvalidArgument,
                "the number of member names", names.size() - 1, member_names.size());
  std::ranges::copy(member_names, names.begin() + 1);
  return names;
}

}  // namespace

Result<FileImage> FileImage::start(const FileOptions& options, Pieces& pieces) {
  FileImage image;
  HURRAY_TRY(check_file_alignment(options.alignment));
  HURRAY_TRY(encode_kv(options.kv));
  image.kv_ = options.kv;
  const bool has_digests = find_value(options.kv, kDigestsKey) != nullptr;
  if (options.digests && !has_digests) image.kv_.push_back({std::string(kDigestsKey), {}});
  if (options.digests || has_digests) image.digests_.emplace();
  image.header_ = {.flags = kHasIndexCrc32c | (image.kv_.empty() ? 0 : kHasKvMetadata) |
                            (options.sorted_index ? kSortedIndex : 0),
                   .data_buffer_alignment = options.alignment,
                   .tensor_count_hint = options.tensor_count.value_or(kUnknownTensorCount)};
  image.options_ = options.descriptor;
  pieces.add_owned(0, encode_header(image.header_));
  return image;
}

Status FileImage::check_names(std::span<const std::string> names) const {
  std::set<std::string_view> fresh;
  for (const std::string& name : names) {
    HURRAY_TRY(check_name(name));
    HURRAY_REQUIRE(!entries_.contains(name) && fresh.insert(name).second,
                   "index.name-unique"_clause, InvalidArgument, cat("the name ", in_quotes(name)),
                   "each name once", "repeated");
  }
  return {};
}

Result<Placement> FileImage::add(std::string_view name, const Tensor& tensor,
                                 std::span<const std::string> member_names, Pieces& pieces) {
  HURRAY_ASSIGN(const std::vector<std::string> names, part_names(name, tensor, member_names));
  HURRAY_TRY(check_names(names));
  const std::uint32_t alignment = header_.data_buffer_alignment;
  std::map<std::string, IndexEntry> added;
  std::vector<TensorDigest> digests;
  Placement placement{{}, end_};
  for (const Tensor* part : flatten(tensor)) {
    HURRAY_ASSIGN(Bytes descriptor, encode_for_writing(part->descriptor, options_, alignment));
    IndexEntry entry{{},
                     round_up(placement.end, kSectionAlignment),
                     static_cast<std::uint32_t>(descriptor.size())};
    if (digests_) {
      HURRAY_ASSIGN(const std::uint32_t digest, digest_of(descriptor, part->buffers));
      digests.push_back({names[added.size()], digest});
    }
    pieces.add_owned(entry.descriptor_offset, std::move(descriptor));
    placement = place_buffers(part->descriptor, pieces.end(), alignment);
    HURRAY_TRY(Checked(placement.end).size("the size of the file"));
    for (std::size_t i = 0; i < part->buffers.size(); ++i) {
      pieces.add(placement.offsets[i], part->buffers[i].bytes());
    }
    // A head has no buffer to pad for (ruling file-composite).
    entry.data_offset = placement.offsets.empty() ? placement.end : placement.offsets[0];
    entry.data_length = placement.end - entry.data_offset;
    added.emplace(names[added.size()], entry);
  }
  entries_.merge(added);
  if (digests_) digests_->insert(digests_->end(), digests.begin(), digests.end());
  end_ = placement.end;
  return placement;
}

void FileImage::note_data(ByteSpan data) {
  if (digests_) digests_->back().crc32c = crc32c(data, digests_->back().crc32c);
}

Status FileImage::finish(Pieces& pieces) const {
  const std::uint64_t hint = header_.tensor_count_hint;
  HURRAY_REQUIRE(hint == kUnknownTensorCount || hint == entries_.size(), "file.count-hint"_clause,
                 InvalidArgument, "the number of tensors", cat("the ", hint, " announced"),
                 entries_.size());
  std::vector<IndexEntry> entries;
  for (const auto& [name, entry] : entries_) entries.emplace_back(entry).name = name;
  if ((header_.flags & kSortedIndex) == 0) {
    std::ranges::sort(entries, {}, &IndexEntry::descriptor_offset);
  }
  Bytes index = encode_index(entries);
  KvList metadata = kv_;
  if (digests_)
    std::ranges::find(metadata, kDigestsKey, &KvEntry::key)->value = digests_value(*digests_);
  HURRAY_ASSIGN(Bytes kv, encode_kv(metadata));

  const std::uint64_t start = round_up(end_, kSectionAlignment);
  const FileTrailer trailer{.index_offset = round_up(start + kv.size(), kSectionAlignment),
                            .index_length = index.size(),
                            .kv_offset = kv.empty() ? 0 : start,
                            .kv_length = static_cast<std::uint32_t>(kv.size()),
                            .index_crc32c = crc32c(index)};
  pieces.add_owned(start, std::move(kv));
  pieces.add_owned(trailer.index_offset, std::move(index));
  pieces.add_owned(pieces.end(), encode_trailer(trailer));
  return {};
}

std::uint64_t count_tensors(std::span<const NamedTensor> tensors) {
  std::uint64_t count = 0;
  for (const NamedTensor& named : tensors) count += flatten(named.tensor).size();
  return count;
}

Status write_all(Result<FileWriter> writer, std::span<const NamedTensor> tensors) {
  HURRAY_TRY(writer);
  for (const NamedTensor& named : tensors) {
    HURRAY_TRY(writer->write(named.name, named.tensor, named.member_names));
  }
  return writer->finish();
}

}  // namespace hurray::io
