// CRC-32C (ruling file-crc): by the processor's instruction where there is one, else by table.
#include <array>

#include "hurray/io/file_format.hpp"

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace hurray {
namespace {

// A remainder is a polynomial whose highest bit is the coefficient of x^0.
constexpr std::uint32_t times_x(std::uint32_t remainder) {
  constexpr std::uint32_t kReflectedPolynomial = 0x82F63B78;
  return (remainder >> 1) ^ ((remainder & 1) * kReflectedPolynomial);
}

constexpr std::size_t kSlices = 16;

// kTables[k][b] is the remainder of the byte b followed by k zero bytes.
constexpr auto kTables = [] {
  std::array<std::array<std::uint32_t, 256>, kSlices> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = times_x(crc);
      table[byte] = crc;
    }
  }
  return tables;
}();

// The share of four bytes that have `after` more behind them in their step.
inline std::uint32_t fold(std::uint32_t word, std::size_t after) {
  return kTables[after + 3][word & 0xFF] ^ kTables[after + 2][(word >> 8) & 0xFF] ^
         kTables[after + 1][(word >> 16) & 0xFF] ^ kTables[after][word >> 24];
}

std::uint32_t crc32c_by_table(ByteSpan bytes, std::uint32_t crc) {
  crc = ~crc;
  for (; bytes.size() >= kSlices; bytes = bytes.subspan(kSlices)) {
    const auto word = [&](std::size_t i) { return load_entry<std::uint32_t>(bytes, i); };
    crc = fold(word(1), 8) ^ fold(word(2), 4) ^ fold(word(3), 0) ^ fold(word(0) ^ crc, 12);
  }
  for (const std::uint8_t byte : bytes) crc = (crc >> 8) ^ kTables[0][(crc ^ byte) & 0xFF];
  return ~crc;
}

#ifdef __x86_64__

constexpr std::size_t kLaneSize = 8192;

constexpr std::uint32_t product(std::uint32_t a, std::uint32_t b) {
  std::uint32_t sum = 0;
  for (int bit = 31; bit >= 0; --bit, b = times_x(b)) sum ^= ((a >> bit) & 1) * b;
  return sum;
}

// A lane of zeros multiplies a remainder by this: x to the power of the lane's bits.
constexpr std::uint32_t kPastLane = [] {
  std::uint32_t power = times_x(1U << 31);
  for (std::size_t bits = 1; bits < 8 * kLaneSize; bits *= 2) power = product(power, power);
  return power;
}();

// The instruction takes three cycles and can start in every one, so three lanes go side by side.
[[gnu::target("sse4.2")]] std::uint32_t crc32c_by_instruction(ByteSpan bytes, std::uint32_t crc) {
  crc = ~crc;
  for (; bytes.size() >= 3 * kLaneSize; bytes = bytes.subspan(3 * kLaneSize)) {
    std::array<std::uint64_t, 3> lanes = {crc, 0, 0};
    for (const std::uint8_t* at = bytes.data(); at < bytes.data() + kLaneSize; at += 8) {
      lanes[0] = _mm_crc32_u64(lanes[0], load_le<std::uint64_t>(at));
      lanes[1] = _mm_crc32_u64(lanes[1], load_le<std::uint64_t>(at + kLaneSize));
      lanes[2] = _mm_crc32_u64(lanes[2], load_le<std::uint64_t>(at + 2 * kLaneSize));
    }
    crc = static_cast<std::uint32_t>(lanes[0]);
    crc = product(crc, kPastLane) ^ static_cast<std::uint32_t>(lanes[1]);
    crc = product(crc, kPastLane) ^ static_cast<std::uint32_t>(lanes[2]);
  }
  // The last bytes go by table, which is so tested on every processor.
  for (; bytes.size() >= 4 * kSlices; bytes = bytes.subspan(8)) {
    crc = static_cast<std::uint32_t>(_mm_crc32_u64(crc, load_le<std::uint64_t>(bytes.data())));
  }
  return crc32c_by_table(bytes, ~crc);
}

#endif

}  // namespace

std::uint32_t crc32c(ByteSpan bytes, std::uint32_t crc) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) return crc32c_by_instruction(bytes, crc);
#endif
  return crc32c_by_table(bytes, crc);
}

}  // namespace hurray
