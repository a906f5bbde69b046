#include "request.hpp"

#include <cmath>

#include "hurray/tensor/composite.hpp"

namespace hurray::conformance {

std::vector<std::uint64_t> Request::list(const std::string& name) const {
  const std::string items = text(name);
  std::vector<std::uint64_t> values;
  char* end = nullptr;
  for (const char* next = items.c_str();; next = end) {
    const std::uint64_t value = std::strtoull(next, &end, 10);
    if (end == next) return values;
    values.push_back(value);
  }
}

Result<std::vector<Tensor>> Request::tensors() const {
  std::vector<Tensor> whole;
  CompositeAssembler assembler;
  for (std::uint64_t i = 0; i < get("tensor_count"); ++i) {
    Tensor tensor;
    HURRAY_ASSIGN(tensor.descriptor, decode_descriptor(bytes(indexed("tensor", i, "descriptor"))));
    for (std::size_t j = 0; j < tensor.descriptor.buffers.size(); ++j) {
      // Borrowed where they lie, so that a read past the end meets the host's guard page.
      tensor.buffers.push_back(Buffer::borrow(bytes(indexed("tensor", i, indexed("data", j)))));
    }
    HURRAY_ASSIGN(std::optional<Tensor> finished, assembler.push(std::move(tensor)));
    if (finished) whole.push_back(std::move(*finished));
  }
  HURRAY_TRY(assembler.finish());
  return whole;
}

std::string to_hex(ByteSpan bytes) {
  std::string text;
  for (const std::uint8_t byte : bytes) {
    text += "0123456789abcdef"[byte >> 4];
    text += "0123456789abcdef"[byte & 0xF];
  }
  return text;
}

std::string to_text(double number) { return std::isnan(number) ? "nan" : cat(number); }

}  // namespace hurray::conformance
