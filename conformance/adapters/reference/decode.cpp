#include <algorithm>
#include <array>
#include <stdexcept>

#include "hurray/descriptor/sizes.hpp"
#include "promises.hpp"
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
    promise(field.offset == heard_, "a listener hears every byte, in order");
    heard_ += field.size;
    promise(!name.ends_with(".memory_class") || field.bytes[0] != 0,
            "a listener hears a Standard class and the reserved byte as one field");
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
    } else if (name.starts_with("buffer[") && field.size == 2) {
      put(cat(name.substr(0, name.find('.')), ".memory_class"), cat(field.bytes[0]));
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
  std::uint64_t heard_ = 0;
};

// A fault that the fixed header shows is reported before any that follows it.
void promise_header_first(ByteSpan input, const DescriptorOptions& options, const Error& error) {
  constexpr std::array kOfHeader = {"flags.reserved"_clause,     "flags.extension-type"_clause,
                                    "type.invalid-tag"_clause,   "type.unknown-tag"_clause,
                                    "layout.invalid-tag"_clause, "layout.unknown-tag"_clause,
                                    "shape.rank-limit"_clause};
  if (std::ranges::count(kOfHeader, error.clause()) == 0) return;
  const Result<Descriptor> alone = decode_descriptor(input.first(kDescriptorHeaderSize), options);
  promise(!alone && alone.error().clause() == error.clause(), "the header is checked first");
}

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
  const ByteSpan input = request.bytes("bytes");
  const DescriptorOptions options{.mode = request.mode()};
  const Result<Descriptor> decoded = decode_descriptor(input, options);
  if (!decoded) {
    promise_header_first(input, options, decoded.error());
    return decoded.error();
  }
  const Descriptor& descriptor = *decoded;
  if (addressing(descriptor.layout) == Addressing::Opaque) {
    const Result<std::int64_t> offset = element_offset(descriptor, Index(descriptor.rank()));
    promise(!offset && offset.error().clause() == "layout.opaque-data"_clause,
            "a layout that is not known has no offsets");
  }
  NamedValues fields;
  HURRAY_TRY(append_fields(fields, descriptor, ""));
  Bytes used(encoded_size(descriptor), 0xA5);
  promise(encode_into(used, descriptor, options) && used.size() <= input.size() &&
              std::ranges::equal(used, input.first(used.size())),
          "what was decoded encodes to the same bytes, into memory that held others");
  return fields;
}

}  // namespace hurray::conformance
