// What the benchmarks of streams, files and transports share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "harness.hpp"
#include "hurray/io/file_format.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::bench {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

/// A float32 tensor of `size` bytes, a multiple of 1 KiB, in which no two words are equal. Its rows
/// have `columns` elements.
Tensor numbered_tensor(std::size_t size, std::uint64_t seed = 0, std::uint64_t columns = 16);

/// `count` tensors of 1 KiB, named as a model's are: the order of writing is not that of the names.
std::vector<NamedTensor> small_model(std::size_t count);

/// The first eight bytes of a tensor's data.
inline std::uint64_t first_word(const Tensor& tensor) {
  return load_entry<std::uint64_t>(tensor.buffers[0].bytes(), 0);
}

bool same_bytes(ByteSpan a, ByteSpan b);

/// Plain read(2) and write(2), until all is done.
void read_raw(int fd, MutableByteSpan target);
void write_raw(int fd, ByteSpan bytes);

/// Two connected file descriptors.
class Channel {
 public:
  enum class Kind : std::uint8_t { Pipe, UnixSocket, LoopbackTcp };

  explicit Channel(Kind kind);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  int reading_end() const { return ends_[0]; }
  int writing_end() const { return ends_[1]; }

  /// Runs `send` on a thread of its own and `receive` on this one. If one fails, so does the other.
  void transfer(const std::function<void()>& send, const std::function<void()>& receive);

 private:
  void close(std::size_t end);

  std::array<int, 2> ends_ = {-1, -1};
};

/// A new directory under TMPDIR, removed with all that is in it.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string operator/(const char* name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Fails the row with the error of a Status or a Result.
template <typename Outcome>
Outcome&& checked(Outcome&& outcome) {
  if (!outcome) require(false, outcome.error().to_string());
  return std::forward<Outcome>(outcome);
}

}  // namespace hurray::bench
