// Finding a file's index and KV section from its trailer (file-format.md, Reader Protocol).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "file/records.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::io {

/// The trailer and the index, with every rule checked that needs no descriptor.
class Footer {
 public:
  static Result<Footer> read(const RandomAccess& file, const FileHeader& header,
                             const Limits& limits);

  const FileTrailer& trailer() const { return trailer_; }
  const std::vector<IndexEntry>& entries() const { return entries_; }

  std::optional<std::size_t> find(std::string_view name) const;

  /// Every position, by ascending `descriptor_offset`.
  const std::vector<std::size_t>& write_order() const { return write_order_; }

  /// The position that follows `position` in write order, or the number of entries.
  std::size_t after(std::size_t position) const { return following_[position]; }

  /// Where in the file the fields that follow the entry's name start.
  std::uint64_t fields_offset(const IndexEntry& entry) const;

 private:
  Status read_index(const RandomAccess& file, const FileHeader& header, const Limits& limits);
  Status order_by_name(bool claims_sorted);
  void order_by_offset();

  FileTrailer trailer_;
  Buffer index_;  // Holds the entries' names.
  std::vector<IndexEntry> entries_;
  std::vector<std::size_t> by_name_;
  std::vector<std::size_t> write_order_;
  std::vector<std::size_t> following_;
};

Result<KvList> read_kv(const RandomAccess& file, const FileHeader& header,
                       const FileTrailer& trailer, const Limits& limits);

}  // namespace hurray::io
