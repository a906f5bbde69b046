#include "message.hpp"

#include <charconv>

namespace hurray::host {

const std::string* Request::find(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? nullptr : &found->second;
}

const std::string& Request::text(std::string_view name) const {
  const std::string* value = find(name);
  if (value == nullptr)
    throw Refusal{Status::kUnsupported, "the request lacks " + std::string(name)};
  return *value;
}

std::vector<std::uint8_t> Request::bytes(std::string_view name) const {
  auto value = from_hex(text(name));
  if (!value) throw Refusal{Status::kUnsupported, std::string(name) + " is not hex"};
  return std::move(*value);
}

std::uint64_t Request::integer(std::string_view name, std::uint64_t fallback) const {
  const std::string* digits = find(name);
  if (digits == nullptr) return fallback;
  std::uint64_t value = 0;
  const char* end = digits->data() + digits->size();
  const auto [stop, error] = std::from_chars(digits->data(), end, value);
  if (stop != end || error != std::errc()) {
    throw Refusal{Status::kUnsupported, std::string(name) + " is not an unsigned integer"};
  }
  return value;
}

void Reply::put(std::string_view name, std::string_view text) {
  const auto [entry, is_new] = values.try_emplace(std::string(name));
  if (!is_new && !entry->second.empty()) entry->second += ' ';
  entry->second += text;
}

Refusal absent(const std::string& thing) { return {Status::kUnsupported, "", {{"absent", thing}}}; }

std::size_t bounded(const Request& request, const char* name, std::size_t fallback,
                    std::size_t limit) {
  const std::uint64_t value = request.integer(name, fallback);
  if (value > limit) {
    throw Refusal{Status::kUnsupported, name + (" is above " + std::to_string(limit))};
  }
  return static_cast<std::size_t>(value);
}

std::vector<std::uint8_t> inverted(std::vector<std::uint8_t> bytes) {
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(~byte);
  return bytes;
}

std::string to_hex(std::span<const std::uint8_t> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  char* next = text.data();
  for (const std::uint8_t byte : bytes) {
    *next++ = kDigits[byte / 16];
    *next++ = kDigits[byte % 16];
  }
  return text;
}

std::optional<std::vector<std::uint8_t>> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::vector<std::uint8_t> bytes(text.size() / 2);
  const char* pair = text.data();
  for (std::uint8_t& byte : bytes) {
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2) return std::nullopt;
    pair += 2;
  }
  return bytes;
}

}  // namespace hurray::host
