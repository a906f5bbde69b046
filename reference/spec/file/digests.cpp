#include "hurray/io/digests.hpp"

#include <charconv>
#include <utility>

#include "core/polling.hpp"
#include "hurray/io/file_format.hpp"

namespace hurray {
namespace {

constexpr std::size_t kDigestDigits = 8;

Result<TensorDigest> parse_digest(const std::string& line) {
  TensorDigest digest;
  const bool has_name = line.size() > kDigestDigits + 1 && line[kDigestDigits] == ' ';
  const char* end = line.data() + (has_name ? kDigestDigits : 0);
  HURRAY_EXPECT(has_name && std::from_chars(line.data(), end, digest.crc32c, 16).ptr == end,
                InvalidArgument, cat("an entry of ", kDigestsKey),
                "eight hex digits, a space and a name", printable(line.substr(0, 64)));
  digest.name = line.substr(kDigestDigits + 1);
  return digest;
}

}  // namespace

Result<std::uint32_t> digest_of(ByteSpan descriptor, std::span<const Buffer> buffers) {
  std::uint32_t digest = crc32c(descriptor);
  for (const Buffer& buffer : buffers) {
    HURRAY_TRY(in_pieces(buffer.bytes(), [&](ByteSpan piece) { digest = crc32c(piece, digest); }));
  }
  return digest;
}

Result<std::vector<TensorDigest>> read_digests(const KvList& kv) {
  std::vector<TensorDigest> digests;
  const KvValue* value = find_value(kv, kDigestsKey);
  if (value == nullptr) return digests;
  const auto* lines = std::get_if<std::vector<std::string>>(std::get_if<KvArray>(value));
  HURRAY_EXPECT(lines != nullptr, InvalidArgument, kDigestsKey, "an array of strings",
                "of another type");
  for (const std::string& line : *lines) {
    HURRAY_ASSIGN(TensorDigest digest, parse_digest(line));
    digests.push_back(std::move(digest));
  }
  return digests;
}

KvValue digests_value(std::span<const TensorDigest> digests) {
  std::vector<std::string> lines;
  for (const TensorDigest& digest : digests) {
    lines.push_back(cat(hex(digest.crc32c, kDigestDigits).substr(2), " ", digest.name));
  }
  return KvArray(std::move(lines));
}

}  // namespace hurray
