// Requests and replies, as docs/operations.md defines them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hurray::host {

using Values = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string operation;
  Values values;

  /// The text of a value, or null if the request has none of that name.
  const std::string* find(std::string_view name) const;

  /// These throw a Refusal if the value is malformed, or missing and without a fallback.
  const std::string& text(std::string_view name) const;
  std::vector<std::uint8_t> bytes(std::string_view name) const;
  std::uint64_t integer(std::string_view name, std::uint64_t fallback = 0) const;
  bool flag(std::string_view name) const { return integer(name) != 0; }
};

enum class Status : std::uint8_t { kAccept, kReject, kUnsupported, kCrash };

struct Reply {
  Status status = Status::kAccept;
  std::string message;
  Values values;

  /// Sets a value, or adds an item to the list of that name.
  void put(std::string_view name, std::string_view text);
  void put_integer(std::string_view name, auto value) { put(name, std::to_string(value)); }
};

/// Thrown to end a request early, with this as its reply.
struct Refusal {
  Status status;
  std::string message;
  Values values = {};
};

/// The skip that costs nothing, because this machine has no `thing`.
Refusal absent(const std::string& thing);

/// A request's count of things to allocate, which is refused above `limit`.
std::size_t bounded(const Request& request, const char* name, std::size_t fallback,
                    std::size_t limit);

/// With every bit turned over.
std::vector<std::uint8_t> inverted(std::vector<std::uint8_t> bytes);

std::string to_hex(std::span<const std::uint8_t> bytes);

/// Nothing if `text` is not an even number of hex digits.
std::optional<std::vector<std::uint8_t>> from_hex(std::string_view text);

}  // namespace hurray::host
