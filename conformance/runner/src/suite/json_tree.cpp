#include "suite/json_tree.hpp"

#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/text.hpp"

namespace hurray::runner {
namespace {

using Kind = JsonNode::Kind;

class TreeBuilder final : public nlohmann::json::json_sax_t {
 public:
  JsonNode take() { return std::move(root_); }

  bool null() override { return add({}); }
  bool boolean(bool value) override {
    return add({.kind = Kind::Boolean, .count = value ? 1U : 0U});
  }
  bool number_integer(std::int64_t /*value*/) override { return add({}); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return add({}); }
  bool binary(binary_t& /*value*/) override { return add({}); }
  bool number_unsigned(std::uint64_t value) override {
    return add({.kind = Kind::Count, .count = value});
  }
  bool string(std::string& value) override { return add({.kind = Kind::String, .text = value}); }
  bool key(std::string& value) override {
    key_ = value;
    return true;
  }
  bool start_object(std::size_t /*size*/) override { return open(Kind::Object); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::Array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();  // "[json.exception.NAME] parse error at ..."
    throw CannotRun("not JSON: " + shortened(message.substr(message.find(' ') + 1), 200));
  }

 private:
  static constexpr std::size_t kDeepest = 32;

  bool add(JsonNode&& node) {
    node.key.swap(key_);
    if (open_.empty()) {
      root_ = std::move(node);
    } else {
      open_.back()->children.push_back(std::move(node));
    }
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() == kDeepest) throw CannotRun("the JSON is nested too deeply");
    add({.kind = kind});
    open_.push_back(open_.empty() ? &root_ : &open_.back()->children.back());
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  JsonNode root_;
  std::vector<JsonNode*> open_;
  std::string key_;
};

}  // namespace

const JsonNode* JsonNode::find(std::string_view name) const {
  for (const JsonNode& child : children) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

JsonNode parse_json(const std::string& text) {
  TreeBuilder builder;
  nlohmann::json::sax_parse(text.data(), text.data() + text.size(), &builder);
  return builder.take();
}

}  // namespace hurray::runner
