// Streams and files at ten times the usual size. Each row has the large job's cost beside ten times
// the small job's, so a ratio of 1 is growth in step with the job.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <memory>

#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"
#include "io_support.hpp"

namespace hurray::bench {
namespace {

// Caches hold less of the large job, and an index is sorted. A quadratic cost would give 0.1.
constexpr double kIoGrowthTarget = 0.5;

// Makes the input for a job of the usual size times `scale`, and gives the job.
using IoJob = std::function<std::function<void()>(std::size_t scale)>;

struct IoCost {
  double seconds = std::numeric_limits<double>::infinity();
  double megabytes = 1;  // Less than this is the allocator's noise.
};

// The least time and the most memory of some runs, taken in turns: the small job's, then the large.
std::array<IoCost, 2> io_costs(const IoJob& make, int runs) {
  const std::array jobs = {make(1), make(10)};
  std::array<IoCost, 2> costs;
  for (int run = 0; run < runs; ++run) {
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const double bytes = peak_memory([&] {
        const auto start = std::chrono::steady_clock::now();
        jobs[i]();
        const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        costs[i].seconds = std::min(costs[i].seconds, taken.count());
      });
      costs[i].megabytes = std::max(costs[i].megabytes, bytes / 1e6);
    }
  }
  return costs;
}

// Two rows from the same runs.
bool add_io_growth(const std::string& row, const std::string& variant, int runs,
                   const IoJob& make) {
  const auto costs = std::make_shared<std::optional<std::array<IoCost, 2>>>();
  const auto add_figure = [&](const char* figure, double IoCost::* cost, const char* unit) {
    return add_measurement(cat("growth.", row, ".", figure, "/", variant), kIoGrowthTarget, [=] {
      if (!*costs) *costs = io_costs(make, runs);
      const auto& [small, large] = **costs;
      return Measurement{large.*cost, 10 * small.*cost, "ten times a tenth of the job", unit};
    });
  };
  return add_figure("time", &IoCost::seconds, "s") &&
         add_figure("memory", &IoCost::megabytes, "MB");
}

// Into the page cache, with no sync: the disk's speed is not ours, and varies more than ours does.
void write_unsynced(const std::string& path, std::span<const NamedTensor> tensors) {
  const int fd = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
  require(fd >= 0, "creating a file");
  const Status written = write_file(fd_sink(fd), tensors);
  ::close(fd);
  checked(written);
}

using Model = std::shared_ptr<const std::vector<NamedTensor>>;

Model many_tensors(std::size_t scale) {
  return std::make_shared<const std::vector<NamedTensor>>(small_model(10000 * scale));
}

Model one_large_tensor(std::size_t scale) {
  return std::make_shared<const std::vector<NamedTensor>>(
      1, NamedTensor{"large", numbered_tensor(256 * kMiB * scale)});
}

void require_same(const Tensor& found, const NamedTensor& sent) {
  require(same_bytes(found.buffers[0].bytes(), sent.tensor.buffers[0].bytes()),
          "the data comes back");
}

std::function<void()> writing(const Model& model) {
  return [model] {
    const Scratch directory;
    write_unsynced(directory / "file", *model);
  };
}

std::function<void()> reading_by_name(const Model& model) {
  const auto directory = std::make_shared<Scratch>();
  write_unsynced(*directory / "file", *model);
  return [model, directory] {
    const FileReader file = *checked(FileReader::open(*directory / "file"));
    for (const NamedTensor& named : *model) require_same(*checked(file.read(named.name)), named);
  };
}

std::function<void()> writing_and_reading(const Model& model) {
  return [model] { reading_by_name(model)(); };
}

std::function<void()> streaming(const Model& model) {
  return [model] {
    Channel pipe(Channel::Kind::Pipe);
    StreamWriter writer(fd_sink(pipe.writing_end()));
    StreamReader reader(fd_source(pipe.reading_end()), {.read_ahead = 64 * kKiB});
    const auto send = [&] {
      for (const NamedTensor& named : *model) checked(writer.write(named.tensor));
    };
    pipe.transfer(send, [&] {
      for (const NamedTensor& named : *model) require_same(checked(reader.next())->value(), named);
    });
  };
}

const bool io_growth_rows =
    add_io_growth("tensors", "write", 3, [](auto scale) { return writing(many_tensors(scale)); }) &&
    add_io_growth("tensors", "read", 3,
                  [](auto scale) { return reading_by_name(many_tensors(scale)); }) &&
    add_io_growth("tensors", "stream", 3,
                  [](auto scale) { return streaming(many_tensors(scale)); }) &&
    add_io_growth("bytes", "file", 2,
                  [](auto scale) { return writing_and_reading(one_large_tensor(scale)); }) &&
    add_io_growth("bytes", "stream", 2,
                  [](auto scale) { return streaming(one_large_tensor(scale)); });

}  // namespace
}  // namespace hurray::bench
