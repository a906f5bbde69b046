#include <stdexcept>

#include "request.hpp"

namespace hurray::conformance {
namespace {

// The fields already carry the operations' names, with the exceptions that this puts right.
class FieldCollector final : public Listener {
 public:
  FieldCollector(NamedValues& values, std::string prefix)
      : values_(values), prefix_(std::move(prefix)) {}

  void on_field(const Field& field) override {
    const std::string& name = field.name;
    if (name == "tile_shape[0]" && tile_levels_++ > 0) nesting_ += "inner.";
    if (name == "buffer_count") nesting_.clear();
    // No bytes are no field to a listener.
    if (name == "extension_data_length" && field.value == Field::Value(std::uint64_t{0})) {
      put("extension_data", "");
    }

    if (const auto* u = std::get_if<std::uint64_t>(&field.value)) {
      put(name == "scale_type" ? "scale_type_tag" : name, cat(*u));
    } else if (const auto* i = std::get_if<std::int64_t>(&field.value)) {
      put(name, cat(*i));
    } else if (const auto* real = std::get_if<double>(&field.value)) {
      put(name, to_text(*real));
    } else if (name == "extension_data") {
      put(name, to_hex(field.bytes));
    }
  }

 private:
  void put(const std::string& name, std::string value) {
    values_.emplace_back(prefix_ + nesting_ + name, std::move(value));
  }

  NamedValues& values_;
  std::string prefix_;
  std::string nesting_;
  int tile_levels_ = 0;
};

}  // namespace

// Encoding first means that the fields come from the Descriptor, not from the bytes it was read
// from. A failure here is no rejection: it would cover for a reader that had let the fault through.
Status append_fields(NamedValues& values, const Descriptor& descriptor, const std::string& prefix) {
  const DescriptorOptions permissive{.mode = Mode::Permissive};
  const Result<Bytes> bytes = encode(descriptor, permissive);
  FieldCollector collector(values, prefix);
  const Result<Descriptor> again =
      bytes ? decode_descriptor(*bytes, permissive, &collector) : bytes.error();
  if (again) return {};
  throw std::logic_error(cat("an invalid descriptor was accepted: ", again.error().to_string()));
}

Result<NamedValues> answer_decode(const Request& request) {
  HURRAY_ASSIGN(const Descriptor descriptor,
                decode_descriptor(request.bytes("bytes"), {.mode = request.mode()}));
  NamedValues fields;
  HURRAY_TRY(append_fields(fields, descriptor, ""));
  return fields;
}

}  // namespace hurray::conformance
