#include "fuzz/requests.hpp"

#include <random>

#include "hurray/descriptor/sizes.hpp"

namespace hurray::runner::fuzz {
namespace {

Value text_value(std::string name, std::string text) {
  return {std::move(name), Value::Form::Text, std::move(text)};
}

// The first and the last element, the far end of each axis, and some that `seed` picks.
std::vector<Index> indices_to_ask(const Shape& shape, std::uint32_t seed) {
  constexpr int kPicked = 8;
  Index first = shape;
  Index last = shape;
  for (std::size_t k = 0; k < shape.size(); ++k) {
    first[k] = 0;
    last[k] = shape[k] - 1;
  }
  std::vector<Index> indices = {first, last};
  for (std::size_t k = 0; k < shape.size(); ++k) indices.emplace_back(first)[k] = last[k];
  std::mt19937_64 engine(seed);
  for (int i = 0; i < kPicked; ++i) {
    for (std::uint64_t& coordinate : indices.emplace_back(shape))
      coordinate = engine() % coordinate;
  }
  return indices;
}

}  // namespace

Value hex_value(std::string name, ByteSpan bytes) {
  return {std::move(name), Value::Form::Hex, to_hex(bytes)};
}

Values list_request(const std::vector<Tensor>& flat) {
  Values request = {text_value("tensor_count", cat(flat.size()))};
  for (std::size_t i = 0; i < flat.size(); ++i) {
    request.push_back(hex_value(indexed("tensor", i, "descriptor"), *encode(flat[i].descriptor)));
    for (std::size_t j = 0; j < flat[i].buffers.size(); ++j) {
      request.push_back(
          hex_value(indexed("tensor", i, indexed("data", j)), flat[i].buffers[j].bytes()));
    }
  }
  return request;
}

Values write_request(Specimen specimen, const conformance::NamedValues& contents) {
  std::vector<Tensor> flat;
  for (const Tensor* part : specimen.parts()) flat.push_back(*part);
  Values request = list_request(flat);
  if (specimen.operation != "write_file") return request;

  std::size_t position = 0;
  const auto add_name = [&](const std::string& name) {
    request.push_back(
        hex_value(indexed("tensor", position++, "name"), Bytes(name.begin(), name.end())));
  };
  for (const NamedTensor& named : specimen.tensors) {
    add_name(named.name);
    for (const std::string& name : named.member_names) add_name(name);
  }
  for (const auto& [name, text] : contents) {
    if (name.starts_with("kv")) request.push_back(text_value(name, text));
  }
  return request;
}

Status pose_sizes(const Descriptor& descriptor, Case& c) {
  HURRAY_ASSIGN(const Bytes bytes, encode(descriptor));
  HURRAY_ASSIGN(const BufferSizes sizes, required_sizes(descriptor));
  c.input = {hex_value("bytes", bytes)};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (entry_size_if_data_decides(descriptor, i) != 0) continue;
    c.expect.push_back(text_value(indexed("size", i), cat(sizes[i])));
  }
  return {};
}

Status pose_offsets(const Descriptor& descriptor, Case& c) {
  HURRAY_ASSIGN(const Bytes bytes, encode(descriptor));
  Strings coordinates;
  Strings offsets;
  for (const Index& index : indices_to_ask(descriptor.shape, crc32c(bytes))) {
    HURRAY_ASSIGN(const std::int64_t offset, element_offset(descriptor, index));
    offsets.push_back(cat(offset));
    for (const std::uint64_t coordinate : index) coordinates.push_back(cat(coordinate));
  }
  c.input = {hex_value("bytes", bytes), text_value("count", cat(offsets.size())),
             text_value("indices", joined(coordinates, " "))};
  c.expect = {text_value("offsets", joined(offsets, " "))};
  return {};
}

Status pose_encode(Descriptor descriptor, const Policy& policy, Case& c) {
  conformance::NamedValues fields;
  HURRAY_TRY(conformance::append_fields(fields, descriptor, ""));
  for (const auto& [name, text] : fields) {
    if (policy.is_given_to_encode(name)) c.input.push_back(text_value(name, text));
  }
  if (descriptor.quantization) descriptor.quantization->raw.clear();
  HURRAY_ASSIGN(const Bytes bytes, encode(descriptor));
  c.expect = {hex_value("bytes", bytes)};

  // A writer may pad a scheme's payload with zeros.
  constexpr std::size_t kMostPadding = 32;
  while (descriptor.quantization && descriptor.quantization->raw.size() < kMostPadding) {
    descriptor.quantization->raw.push_back(0);
    HURRAY_ASSIGN(const Bytes padded, encode(descriptor));
    c.alternatives.push_back({hex_value("bytes", padded)});
  }
  return {};
}

}  // namespace hurray::runner::fuzz
