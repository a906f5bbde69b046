// What the stream and file writers share.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/io/transfer.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::io {

/// Whether a tensor can only be copied: nothing says what its buffers should hold.
bool is_opaque(const Descriptor& descriptor);

/// As much of validate_for_writing() as can be done before the data comes. Refuses a head.
Status validate_for_pieces(const Descriptor& descriptor, DescriptorOptions options);

/// The descriptor as a container holds it, where no more than `most_alignment` can be promised.
Result<Bytes> encode_for_writing(const Descriptor& descriptor, const DescriptorOptions& options,
                                 std::uint32_t most_alignment);

/// A name for each of flatten(tensor): `name`, then `member_names` or those that NamedTensor
/// derives.
Result<std::vector<std::string>> part_names(std::string_view name, const Tensor& tensor,
                                            std::span<const std::string> member_names);

/// Collects the parts of one gathered write.
class Gather {
 public:
  /// `offset` is where in the output the first part goes.
  explicit Gather(std::uint64_t offset) : offset_(offset) {}

  /// The caller keeps `bytes` alive.
  void add(ByteSpan bytes);
  void add_owned(Bytes bytes);
  void pad_to(std::uint32_t alignment);

  /// Where the next part goes.
  std::uint64_t offset() const { return offset_; }

  Status send(const ByteSink& sink) const { return parts_.empty() ? Status{} : sink(parts_); }

 private:
  std::vector<ByteSpan> parts_;
  std::vector<Bytes> owned_;
  std::uint64_t offset_;
};

}  // namespace hurray::io
