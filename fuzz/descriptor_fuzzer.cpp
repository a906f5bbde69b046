// Any bytes: decoding never overruns, and what is accepted encodes to the bytes it came from.
#include <algorithm>
#include <cstdlib>

#include "hurray/descriptor/descriptor.hpp"
#include "hurray/descriptor/sizes.hpp"

namespace {

using namespace hurray;

void expect(bool property) {
  if (!property) std::abort();
}

struct Contiguous final : Listener {
  std::uint64_t end = 0;
  void on_field(const Field& field) override {
    expect(field.offset == end && field.size > 0);
    end += field.size;
  }
};

bool accepts(ByteSpan input, Mode mode) {
  Contiguous listener;
  const Result<Descriptor> descriptor = decode_descriptor(input, {mode}, &listener);
  if (!descriptor) {
    expect(!descriptor.error().clause().id.empty());
    expect(descriptor.error().offset().value_or(UINT64_MAX) <= input.size());
    return false;
  }
  const Bytes bytes = *encode(*descriptor, {mode});
  expect(bytes.size() == listener.end && std::equal(bytes.begin(), bytes.end(), input.begin()));
  expect(*decode_descriptor(bytes, {mode}) == *descriptor);
  static_cast<void>(required_sizes(*descriptor));
  if (validate_extents(*descriptor) && addressing(descriptor->layout) == Addressing::Dense &&
      !is_empty(descriptor->shape)) {
    Index last = descriptor->shape;
    for (std::uint64_t& coordinate : last) --coordinate;
    expect(element_offset(*descriptor, last).ok());
  }
  return true;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const bool strict = accepts({data, size}, Mode::Strict);
  const bool permissive = accepts({data, size}, Mode::Permissive);
  expect(permissive || !strict);
  return 0;
}
