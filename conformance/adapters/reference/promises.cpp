#include "promises.hpp"

#include <algorithm>
#include <stdexcept>

namespace hurray::conformance {

void promise(bool holds, const char* what) {
  if (!holds) throw std::logic_error(cat("the library broke its promise that ", what));
}

Result<NamedValues> agreed(Result<NamedValues> answer, const Result<NamedValues>& other,
                           const char* way) {
  if (answer && other && *answer == *other) return answer;
  if (!answer && !other && answer.error().clause() == other.error().clause()) return answer;
  const auto told = [](const Result<NamedValues>& result) {
    return result ? "accepted" : result.error().to_string();
  };
  throw std::logic_error(
      cat("the answer differs ", way, ": ", told(other), ", against ", told(answer)));
}

void promise_placement(const Tensor& usual, const Tensor& in_place, ByteSpan input,
                       std::uint32_t most) {
  const auto address = [](const void* at) { return reinterpret_cast<std::uintptr_t>(at); };
  for (std::size_t i = 0; i < usual.buffers.size(); ++i) {
    const Buffer& buffer = usual.buffers[i];
    const Buffer& view = in_place.buffers.at(i);
    if (buffer.size() == 0) continue;
    const std::uint32_t wanted = std::min(usual.descriptor.buffers[i].alignment, most);
    promise(address(view.address()) - address(input.data()) < input.size(),
            "nothing is copied without copy_unaligned");
    promise(buffer.alignment() >= wanted, "a buffer has the alignment that its handle declares");
    promise(view.alignment() < wanted || buffer.address() == view.address(),
            "an aligned buffer is not copied");
  }
  for (std::size_t i = 0; i < usual.members.size(); ++i) {
    promise_placement(usual.members[i], in_place.members.at(i), input, most);
  }
}

ByteSink strict_sink(Bytes& output) {
  return [sink = memory_sink(output)](std::span<const ByteSpan> parts) {
    promise(!parts.empty() && std::ranges::none_of(parts, &ByteSpan::empty),
            "a sink is given no empty part");
    return sink(parts);
  };
}

ByteSink faltering_sink(int failing) {
  return [failing](std::span<const ByteSpan> /*parts*/) mutable -> Status {
    if (failing-- == 0) return Error(ErrorKind::Io, "the sink failed");
    return {};
  };
}

}  // namespace hurray::conformance
