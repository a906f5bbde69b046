// Runs a conversion on every fast path, and compares all of its result with the plain path's.
#pragma once

#include <algorithm>
#include <random>
#include <string>

#include "fast/fast.hpp"
#include "hurray/descriptor/builder.hpp"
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

  Tensor any(ElementType type, const Shape& shape, const Layout& layout = RowMajor{}) {
    return noise(*DescriptorBuilder(type, shape).layout(layout).build());
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  const ElementTypeInfo& some_type() { return kElementTypes[below(kElementTypes.size())]; }

  // Of up to four dimensions, one of which may be long enough for vectors and for several tiles.
  Shape some_shape() {
    Shape shape(1 + below(4));
    for (std::uint64_t& extent : shape) extent = 1 + below(shape.size() < 3 ? 20 : 3);
    shape[below(shape.size())] = 1 + below(80);
    return shape;
  }

  // Nested strides in any order and direction, some with gaps.
  Strided some_strides(const Shape& shape) {
    Strided layout{Strides(shape.size())};
    std::int64_t stride = below(4) == 0 ? 2 : 1;
    const std::size_t first = below(shape.size());
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const std::size_t k = (first + i) % shape.size();
      layout.strides[k] = below(4) == 0 ? -stride : stride;
      stride *= static_cast<std::int64_t>(shape[k] + below(2));
    }
    return layout;
  }

  Tiled some_tiles(std::size_t rank) {
    const auto order = [&] { return below(2) == 0 ? LayoutTag::RowMajor : LayoutTag::ColumnMajor; };
    TileLevel inner{Shape(rank), order(), order()};
    for (std::uint64_t& extent : inner.tile_shape) extent = 1 + below(rank < 3 ? 40 : 4);
    if (below(2) == 0) return {{inner}};
    TileLevel outer{inner.tile_shape, order(), LayoutTag::Tiled};
    for (std::uint64_t& extent : outer.tile_shape) extent *= 1 + below(2);
    return {{outer, inner}};
  }

  // Any dense one but Hilbert's, which few shapes have.
  Layout some_layout(const Shape& shape) {
    if (shape.empty()) return RowMajor{};
    switch (below(5)) {
      case 0: return RowMajor{};
      case 1: return ColumnMajor{};
      case 2: return some_strides(shape);
      case 3:
        if (*Morton::covering(shape).capacity().size("") <= 16384) return Morton{};
        [[fallthrough]];
      default: return some_tiles(shape.size());
    }
  }

  // The plain path would take too long to lay out every source, so the bytes come first.
  Tensor any_in_some_layout(ElementType type, const Shape& shape) {
    const Elements like{{.type = type, .shape = shape}, {}, true, kernels::kNoElements};
    return noise(*describe_dense(like, some_layout(shape)));
  }

  /// convert(), or with no type relayout().
  void expect_fast_convert(const Tensor& tensor, std::optional<ElementType> type,
                           const Layout& target, const ViewOptions& options = {}) {
    const Descriptor& like = tensor.descriptor;
    SCOPED_TRACE(cat(name(like.type), " ", like.shape, " ", name(layout_tag(like.layout)), " to ",
                     name(type.value_or(like.type)), " ", name(layout_tag(target))));
    expect_fast(
        type ? plain_convert(tensor, *type, target, options)
             : plain_relayout(tensor, target, options),
        [&](const kernels::Execution& how) { return fast_convert(tensor, type, target, how); },
        options);
  }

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
            fast({*simd, options, into, 0, 1, 2 * kernels::kStep, kernels::kStep});
        ASSERT_TRUE(placed.has_value());
        ASSERT_EQ(difference(*placed, expected), "same");
        if (addressing(expected->descriptor.layout) != Addressing::Dense) break;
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
