#include "hurray/core/stop.hpp"

#include <thread>

#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/slice.hpp"
#include "hurray/tensor/statistics.hpp"
#include "tensor/samples.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

TEST(Stop, EndsEveryLongCall) {
  Tensor dense = counting(Float32, {128, 128});
  dense.descriptor.statistics = *compute_statistics(dense);
  const Tensor codes = *quantize(dense, {.block_size = 2});
  const Tensor csr = *relayout(dense, Csr{});
  const Tensor coo = *relayout(dense, Coo{});
  const std::vector<Tensor> rows = *split(dense, 0, 128);
  const Tensor column = *slice(dense, std::array{Range{0, 128}, Range{0, 64, 2}});
  const Buffer megabyte = *Buffer::allocate(1 << 20);
  const std::vector<std::function<std::string()>> calls = {
      [&] { return kind(relayout(dense, Morton{}, {.path = CodePath::Plain})); },
      [&] { return kind(relayout(dense, Csc{})); },
      [&] { return kind(quantize(dense, {}, {.path = CodePath::Plain})); },
      [&] { return kind(dequantize(codes, Float32, Coo{})); },
      [&] { return kind(split(dense, 0, 2)); },
      [&] { return kind(reassemble(rows)); },
      [&] { return kind(make_partition(Float32, rows)); },
      [&] { return kind(compute_statistics(dense)); },
      [&] { return kind(read_values(dense)); },
      [&] { return kind(validate(codes, Depth::Full)); },
      [&] { return kind(View::open(csr)); },
      [&] { return kind(View::open(coo)); },
      [&] { return kind(compacted(column)); },
      [&] { return kind(Buffer::copy_of(megabyte.bytes())); },
      [&] { return std::string(name(writer_faults(dense).at(0).kind())); },
  };
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const StopScope scope([] { return true; });
    EXPECT_EQ(calls[i](), "Stopped") << "call " << i;
  }
  EXPECT_OK(read_values(dense));
}

TEST(Stop, AsksOnlyOnTheCallersThread) {
  const Tensor large = *make_tensor(Float32, {2048, 2048}, *Buffer::allocate(16 << 20));
  const std::thread::id caller = std::this_thread::get_id();
  for (const std::uint32_t threads : {1U, 4U}) {
    const StopScope scope([&] {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      return true;
    });
    EXPECT_EQ(kind(relayout(large, ColumnMajor{}, {.threads = threads})), "Stopped");
    EXPECT_EQ(kind(quantize(large, {.axis = 1}, {.threads = threads})), "Stopped");
    std::thread([] { EXPECT_OK(check_stop()); }).join();
  }
}

TEST(Stop, ScopesNestAndKeepTheirInterval) {
  EXPECT_FALSE(has_stop_scope());
  bool requested = false;
  const StopScope outer([&] { return requested; }, std::chrono::hours(1));
  {
    const StopScope inner([] { return true; });
    EXPECT_OK(poll_stop());
    EXPECT_EQ(kind(poll_stop(1 << 20)), "Stopped");
  }
  EXPECT_OK(check_stop());

  const StopScope inner([] { return false; });
  requested = true;
  EXPECT_OK(poll_stop(1 << 20));
  EXPECT_EQ(kind(check_stop()), "Stopped");
  requested = false;
  EXPECT_EQ(kind(poll_stop()), "Stopped");
}

}  // namespace
}  // namespace hurray::test
