// Finding a file's index and KV section from its trailer (file-format.md, Reader Protocol).
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "hurray/io/file_format.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/io/options.hpp"
#include "io/records.hpp"

namespace hurray::io {

/// A file's bytes.
struct Storage {
  std::uint64_t size = 0;

  /// A range inside the file. Memory that is allocated for it has `alignment`.
  std::function<Result<Buffer>(std::uint64_t offset, std::uint64_t size, std::uint32_t alignment)>
      fetch;

  /// Whether each fetch costs a system call and a copy.
  bool is_remote = false;

  std::uint64_t trailer_offset() const { return size - kFileTrailerSize; }
};

/// The header that `start`, the first bytes of a file, holds.
Result<FileHeader> read_header(ByteSpan start);

/// The trailer and the index, with every rule checked that needs no descriptor.
class Footer {
 public:
  static Result<Footer> read(const Storage& storage, const FileHeader& header,
                             const Limits& limits);

  const FileTrailer& trailer() const { return trailer_; }

  /// Entries are read where they lie, so that opening a file copies none.
  std::size_t size() const { return starts_.size(); }
  IndexEntry entry(std::size_t position) const { return entry_at(index_, starts_[position]); }

  std::optional<std::size_t> find(std::string_view name) const;

  /// Every position, by ascending `descriptor_offset`.
  std::vector<std::size_t> write_order() const;

  /// The position that follows `position` in write_order(), or the number of entries, in one pass.
  std::size_t search_after(std::size_t position) const;

  /// Where in the file the fields that follow the entry's name start.
  std::uint64_t fields_offset(const IndexEntry& entry) const;

 private:
  // What write order sorts by: the position settles ties.
  using Place = std::pair<std::uint64_t, std::size_t>;
  Place place(std::size_t i) const { return {entry(i).descriptor_offset, i}; }

  Status read_index(const Storage& storage, const FileHeader& header, const Limits& limits);
  Status order_names(bool claims_sorted);

  FileTrailer trailer_;
  Buffer index_owner_;
  ByteSpan index_;
  std::vector<std::size_t> starts_;   // Of each entry, in the index.
  std::vector<std::size_t> by_name_;  // Empty if the entries are sorted already.
};

Result<KvList> read_kv(const Storage& storage, const FileHeader& header, const FileTrailer& trailer,
                       const Limits& limits);

}  // namespace hurray::io
