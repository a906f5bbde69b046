#include "vectors.hpp"

#include <algorithm>

#include "suite/call.hpp"

namespace hurray::conformance {
namespace {

constexpr std::uint64_t kLargeValue = 65536;

bool is_large(const runner::Value& value) { return value.length > kLargeValue; }

}  // namespace

void for_each_request(std::initializer_list<std::string_view> operations,
                      FunctionRef<void(const Request&)> visit) {
  static const runner::Suite suite =
      runner::load_suite(test::source_path("vectors/data"), runner::Profile::Standard);
  int visited = 0;
  for (const runner::Case& vector : suite.cases) {
    if (std::ranges::count(operations, vector.base_operation()) == 0) continue;
    if (vector.is_large || std::ranges::any_of(vector.input, is_large)) continue;
    runner::Call call(vector);
    SCOPED_TRACE(vector.id);
    visit(Request(&call));
    ++visited;
  }
  EXPECT_GT(visited, 50);
}

void expect_same(const Result<NamedValues>& actual, const Result<NamedValues>& expected,
                 const char* route) {
  EXPECT_EQ(test::cited(actual), test::cited(expected)) << route << ": " << test::outcome(actual);
  EXPECT_TRUE(!actual || !expected || *actual == *expected) << route;
}

void expect_placement(const Tensor& usual, const Tensor& in_place, ByteSpan input,
                      std::uint32_t most) {
  const auto address = [](const void* at) { return reinterpret_cast<std::uintptr_t>(at); };
  for (std::size_t i = 0; i < usual.buffers.size(); ++i) {
    const Buffer& buffer = usual.buffers[i];
    const Buffer& view = in_place.buffers.at(i);
    if (buffer.size() == 0) continue;
    const std::uint32_t wanted = std::min(usual.descriptor.buffers[i].alignment, most);
    EXPECT_LT(address(view.address()) - address(input.data()), input.size()) << "it was copied";
    EXPECT_GE(buffer.alignment(), wanted);
    EXPECT_TRUE(view.alignment() < wanted || buffer.address() == view.address())
        << "an aligned buffer was copied";
  }
  for (std::size_t i = 0; i < usual.members.size(); ++i) {
    expect_placement(usual.members[i], in_place.members.at(i), input, most);
  }
}

ByteSink strict_sink(Bytes& output) {
  return [sink = memory_sink(output)](std::span<const ByteSpan> parts) {
    EXPECT_TRUE(!parts.empty() && std::ranges::none_of(parts, &ByteSpan::empty));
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
