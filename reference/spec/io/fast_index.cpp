#include "io/fast_index.hpp"

#include <algorithm>
#include <bit>

#include "io/common.hpp"
#include "io/records.hpp"

namespace hurray::io {
namespace {

// A name is read a word at a time, and so past its end, into the fields that follow it.
std::uint64_t word_at(ByteSpan name, std::size_t at) {
  return load_le<std::uint64_t>(name.data() + at);
}

// For a name that is not empty.
bool is_ascii(ByteSpan name) {
  const std::size_t last = (name.size() - 1) / 8 * 8;
  std::uint64_t bits = word_at(name, last) << (8 * (last + 8 - name.size()));
  for (std::size_t at = 0; at < last; at += 8) bits |= word_at(name, at);
  return (bits & 0x8080808080808080) == 0;
}

bool comes_before(ByteSpan a, ByteSpan b) {
  const std::size_t shared = std::min(a.size(), b.size());
  for (std::size_t at = 0; at < shared; at += 8) {
    const std::uint64_t difference = word_at(a, at) ^ word_at(b, at);
    if (difference == 0) continue;
    at += static_cast<std::size_t>(std::countr_zero(difference)) / 8;
    if (at < shared) return a[at] < b[at];
    break;
  }
  return a.size() < b.size();
}

}  // namespace

IndexScan fast_index(ByteSpan index, const Limits& limits, std::vector<std::size_t>& starts) {
  if (index.size() < 8) return IndexScan::Unusual;
  const auto count = load_le<std::uint64_t>(index.data());
  if (count > index.size() / kEntrySizeWithoutName || count > limits.tensor_count) {
    return IndexScan::Unusual;
  }
  starts.resize(static_cast<std::size_t>(count));
  bool ascending = true;
  ByteSpan before;
  std::size_t at = 8;
  for (std::size_t& start : starts) {
    if (index.size() - at < kEntrySizeWithoutName) return IndexScan::Unusual;
    const std::size_t length = load_le<std::uint16_t>(&index[at]);
    const std::size_t size = kEntrySizeWithoutName + length;
    if (length == 0 || size > index.size() - at) return IndexScan::Unusual;
    const ByteSpan name = index.subspan(at + 2, length);
    const auto flags = load_le<std::uint32_t>(&index[at + size - 4]);
    if (flags != 0 || !(is_ascii(name) || is_utf8(text_of(name)))) return IndexScan::Unusual;
    ascending = ascending && comes_before(before, name);
    before = name;
    start = at;
    at += size;
  }
  if (at != index.size()) return IndexScan::Unusual;
  return ascending ? IndexScan::Ascending : IndexScan::Sound;
}

}  // namespace hurray::io
