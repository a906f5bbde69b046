// Runs a conversion on every fast path, and compares all of its result with the plain path's.
#pragma once

#include <algorithm>
#include <random>
#include <string>

#include "fast/fast.hpp"
#include "hurray/tensor/relayout.hpp"
#include "support/support.hpp"
#include "tensor/plain.hpp"

namespace hurray::test {

using FastConversion = FunctionRef<std::optional<Tensor>(const kernels::Execution&)>;

class FastPaths : public ::testing::Test {
 protected:
  void SetUp() override {
    if (fast_paths().empty()) GTEST_SKIP() << "this build or processor has no fast path";
  }

  /// Random bytes, `shift` bytes after an aligned address and with none to spare after them.
  Buffer noise(std::size_t size, std::size_t shift = 0) {
    const auto bytes = std::make_shared<Bytes>(shift + size);
    for (std::uint8_t& byte : *bytes) byte = static_cast<std::uint8_t>(random_() >> 8);
    return Buffer::borrow_writable(MutableByteSpan(*bytes).subspan(shift), bytes);
  }

  Tensor noise(const Descriptor& descriptor) {
    Tensor tensor{descriptor};
    for (const BufferHandle& handle : descriptor.buffers) {
      tensor.buffers.push_back(noise(static_cast<std::size_t>(handle.byte_size), below(4)));
    }
    return tensor;
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  /// "same", or the first difference.
  static std::string difference(const Result<Tensor>& got, const Result<Tensor>& expected) {
    if (!got || !expected) return outcome(got) == outcome(expected) ? "same" : outcome(got);
    if (!(got->descriptor == expected->descriptor)) return "another descriptor";
    for (std::size_t i = 0; i < expected->buffers.size(); ++i) {
      const ByteSpan a = got->buffers[i].bytes();
      const ByteSpan b = expected->buffers[i].bytes();
      const auto [x, y] = std::mismatch(a.begin(), a.end(), b.begin(), b.end());
      if (x != a.end() || y != b.end()) return cat("byte ", x - a.begin(), " of buffer ", i);
    }
    return "same";
  }

  /// `fast` must not leave the work to the plain path. It runs into new memory; and on three
  /// threads in small parts with streaming stores, into dirty memory that is aligned and then is
  /// not.
  void expect_fast(const Result<Tensor>& expected, FastConversion fast, ViewOptions options = {}) {
    ASSERT_OK(expected);
    for (const kernels::Simd* simd : kernels::available_simd()) {
      SCOPED_TRACE(name(simd->path));
      options.threads = 1;
      const std::optional<Tensor> fresh = fast({*simd, options});
      ASSERT_TRUE(fresh.has_value());
      ASSERT_EQ(difference(*fresh, expected), "same");
      options.threads = 3;
      for (const std::uint64_t shift : {0, 1}) {
        std::vector<Buffer> into;
        for (const Buffer& buffer : expected->buffers) {
          const Buffer whole = *Buffer::allocate(shift + buffer.size() + kGuard);
          std::ranges::fill(whole.writable_bytes(), kDirt);
          into.push_back(*whole.slice(shift, buffer.size() + kGuard));
        }
        const std::optional<Tensor> placed =
            fast({*simd, options, into, 0, 1, 3 * kernels::kStep, 100});
        ASSERT_TRUE(placed.has_value());
        ASSERT_EQ(difference(*placed, expected), "same");
        for (std::size_t i = 0; i < into.size(); ++i) {
          ASSERT_EQ(placed->buffers[i].address(), into[i].address());
          ASSERT_EQ(std::ranges::count(into[i].bytes().last(kGuard), kDirt),
                    std::ptrdiff_t{kGuard});
        }
      }
    }
  }

  /// Through the public functions, which may go either way. Gives the plain path's outcome.
  static Result<Tensor> expect_same(FunctionRef<Result<Tensor>(const ViewOptions&)> convert,
                                    ViewOptions options = {}) {
    options.path = CodePath::Plain;
    Result<Tensor> expected = convert(options);
    for (const CodePath path : fast_paths()) {
      options.path = path;
      EXPECT_EQ(difference(convert(options), expected), "same") << name(path);
    }
    return expected;
  }

 private:
  static constexpr std::size_t kGuard = 64;
  static constexpr std::uint8_t kDirt = 0xA5;

  std::mt19937 random_{1};
};

}  // namespace hurray::test
