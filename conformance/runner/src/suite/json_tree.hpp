// JSON as a plain tree whose objects keep their order: a case lists its fields in wire order.
// nlohmann::ordered_json would do, but takes quadratic time over a case with thousands of fields.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hurray::runner {

struct JsonNode {
  enum class Kind : std::uint8_t { Object, Array, String, Count, Boolean, Other };

  Kind kind = Kind::Other;
  std::string key = {};  ///< In an object.
  std::string text = {};
  std::uint64_t count = 0;  ///< Of a Boolean, 0 or 1.
  std::vector<JsonNode> children = {};

  /// The member called `name`, or null.
  const JsonNode* find(std::string_view name) const;
};

/// Throws CannotRun, giving the line and column, if `text` is not JSON.
JsonNode parse_json(const std::string& text);

}  // namespace hurray::runner
