#include "request.hpp"

#include <cmath>
#include <stdexcept>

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

Result<NamedValues> agreed(Result<NamedValues> answer, const Result<NamedValues>& other,
                           const char* way) {
  // One way may run out of memory where the other needs none.
  const auto is_starved = [](const Result<NamedValues>& result) {
    return !result && result.error().kind() == ErrorKind::OutOfMemory;
  };
  if (is_starved(answer) || is_starved(other)) return answer;
  if (answer && other && *answer == *other) return answer;
  if (!answer && !other && answer.error().clause() == other.error().clause()) return answer;
  const auto told = [](const Result<NamedValues>& result) {
    return result ? "accepted" : result.error().to_string();
  };
  throw std::logic_error(
      cat("the answer differs when read ", way, ": ", told(other), ", against ", told(answer)));
}

std::string to_text(double number) { return std::isnan(number) ? "nan" : cat(number); }

}  // namespace hurray::conformance
