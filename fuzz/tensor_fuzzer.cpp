// A stream of tensors: what validates is read in bounds, and relayout keeps its elements.
#include <cstdlib>
#include <memory>

#include "hurray/io/stream.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/statistics.hpp"

namespace {

using namespace hurray;

constexpr std::uint64_t kMostElements = 1024;

void expect(bool property) {
  if (!property) std::abort();
}

// Gives each buffer an allocation of its exact size, so that AddressSanitizer sees any overrun.
// False if walking the tensor could take long.
bool isolate(Tensor& tensor) {
  for (Buffer& buffer : tensor.buffers) {
    const auto exact = std::make_shared<const Bytes>(buffer.bytes().begin(), buffer.bytes().end());
    buffer = Buffer::borrow(*exact, exact);
  }
  for (Tensor& member : tensor.members) {
    if (!isolate(member)) return false;
  }
  const Result<std::uint64_t> count = element_count(tensor.descriptor.shape);
  return !count || *count <= kMostElements;
}

void exercise(const Tensor& tensor) {
  const bool valid = validate(tensor, Depth::Full).ok();
  expect(valid || !writer_faults(tensor).empty() ||
         is_uninterpretable(validate(tensor, Depth::Full).error()));
  const ViewOptions options{.memory_limit = 1 << 20};
  static_cast<void>(compute_statistics(tensor, options));
  static_cast<void>(dequantize(tensor, ElementType::Float16, Coo{}, options));
  static_cast<void>(quantize(tensor, {.block_size = 2, .symmetric = false}, options));
  const Result<std::vector<ElementBits>> elements = read_elements(tensor, options);
  if (!elements || !valid) return;
  for (const Layout& layout : {Layout(ColumnMajor{}), Layout(Csr{}), Layout(Csf{}),
                               Layout(Morton{}), Layout(BlockPaged{.page_size = 2})}) {
    const Result<Tensor> copy = relayout(tensor, layout, options);
    if (!copy) continue;
    expect(validate(*copy, Depth::View).ok());
    // A quantized element that is not stored has no code of its own, and a paged copy keeps the
    // source's sequences, whose lengths its own pages may not show.
    if (tensor.descriptor.quantization) continue;
    if (addressing(layout) == Addressing::Indirect && !View::open(*copy)) continue;
    expect(*read_elements(*copy) == *elements);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  StreamReader reader(Buffer::borrow({data, size}));
  for (auto next = reader.next(); next && next->has_value(); next = reader.next()) {
    Tensor tensor = next->value();
    if (isolate(tensor)) exercise(tensor);
  }
  return 0;
}
