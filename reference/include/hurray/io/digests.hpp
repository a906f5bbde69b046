// Checksums of a file's tensors. The format has none, so a writer that is asked for them keeps them
// in the KV section, where other readers see ordinary metadata (docs/streams-and-files.md).
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/core/result.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/tensor/buffer.hpp"

namespace hurray {

/// Its value is an array of strings, one for each tensor in write order, heads and members alike:
/// eight hex digits, a space, and the tensor's name.
inline constexpr std::string_view kDigestsKey = "hurray.digests.crc32c";

/// One entry of the array under kDigestsKey.
struct TensorDigest {
  std::string name;  ///< The tensor's, as the index had it when the file was written.

  /// Of the descriptor as it is written, and then of each buffer, without the padding between them.
  std::uint32_t crc32c = 0;
};

/// The `crc32c` of a tensor whose descriptor is written as `descriptor`.
Result<std::uint32_t> digest_of(ByteSpan descriptor, std::span<const Buffer> buffers);

/// Empty if `kv` has none. Fails if the key holds something else.
Result<std::vector<TensorDigest>> read_digests(const KvList& kv);

/// The value for kDigestsKey.
KvValue digests_value(std::span<const TensorDigest> digests);

}  // namespace hurray
