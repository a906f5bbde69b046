// The tensors of an open file: where each lies, and whether it may (file-format.md, Tensor Region).
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "file/footer.hpp"
#include "stream/common.hpp"

namespace hurray::io {

/// Bytes of a file that have been read ahead.
struct Stretch {
  bool holds(std::uint64_t at, std::uint64_t size) const {
    return at >= offset && fits(at - offset, size, bytes.size());
  }

  std::uint64_t offset = 0;
  Buffer bytes = {};
};

/// Nothing changes it once it is open. A `position` is an entry's place in the index.
struct TensorRegion {
  static Result<TensorRegion> open(RandomAccess file, const ReadOptions& options);

  std::size_t size() const { return footer.entries().size(); }
  const IndexEntry& entry(std::size_t position) const { return footer.entries()[position]; }

  Result<Descriptor> descriptor(std::size_t position, const Stretch& ahead = {}) const;

  /// Checks that the buffers lie inside the file, aligned, within `data_length`, and on nothing
  /// else.
  Result<Placement> place(std::size_t position, const Descriptor& descriptor) const;

  /// The tensor at `position`, without members.
  Result<Tensor> read(std::size_t position, const Stretch& ahead = {}) const;

  /// The small tensors from `position` on, in one read. Empty where that would gain nothing, and
  /// after a failure, which then shows with the tensor that it concerns.
  Stretch read_ahead(std::size_t position) const;

  RandomAccess file;
  ReadOptions options;
  FileHeader header;
  Footer footer;
  std::map<std::size_t, Error> overlaps = {};  // By position.
};

/// "tensor "name"", to put in front of an error.
std::string tensor_label(std::string_view name);

}  // namespace hurray::io
