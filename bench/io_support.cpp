#include "io_support.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <future>
#include <utility>

namespace hurray::bench {
namespace {

bool connect_over_loopback(std::array<int, 2>& ends) {
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  const int listener = ::socket(AF_INET, SOCK_STREAM, 0);
  ends[0] = ::socket(AF_INET, SOCK_STREAM, 0);
  if (listener < 0 || ends[0] < 0) return false;
  if (::bind(listener, generic, length) == 0 && ::listen(listener, 1) == 0 &&
      ::getsockname(listener, generic, &length) == 0 && ::connect(ends[0], generic, length) == 0) {
    ends[1] = ::accept(listener, nullptr, nullptr);
  }
  ::close(listener);
  return ends[1] >= 0;
}

}  // namespace

Tensor numbered_tensor(std::size_t size, std::uint64_t seed, std::uint64_t columns) {
  const Buffer data = *checked(Buffer::allocate_uninitialized(size));
  const MutableByteSpan bytes = data.writable_bytes();
  for (std::size_t i = 0; i < size / 8; ++i) store_entry<std::uint64_t>(bytes, i, (seed << 32) + i);
  return *checked(make_tensor(ElementType::Float32, {size / 4 / columns, columns}, data));
}

std::vector<NamedTensor> small_model(std::size_t count) {
  constexpr std::array kParts = {"attention.query",  "attention.key", "attention.value",
                                 "attention.output", "mlp.gate",      "mlp.up",
                                 "mlp.down",         "norm"};
  std::vector<NamedTensor> model;
  model.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    model.push_back(
        {cat("model.layers.", i / kParts.size(), ".", kParts[i % kParts.size()], ".weight"),
         numbered_tensor(kKiB, i)});
  }
  return model;
}

bool same_bytes(ByteSpan a, ByteSpan b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

void read_raw(int fd, MutableByteSpan target) {
  while (!target.empty()) {
    const ssize_t count = ::read(fd, target.data(), target.size());
    require(count > 0, "read(2)");
    target = target.subspan(static_cast<std::size_t>(count));
  }
}

void write_raw(int fd, ByteSpan bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    require(count > 0, "write(2)");
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

Channel::Channel(Kind kind) {
  std::signal(SIGPIPE, SIG_IGN);
  switch (kind) {
    case Kind::Pipe: require(::pipe(ends_.data()) == 0, "making a pipe"); break;
    case Kind::UnixSocket:
      require(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends_.data()) == 0, "making a socket pair");
      break;
    case Kind::LoopbackTcp: require(connect_over_loopback(ends_), "connecting over loopback");
  }
}

Channel::~Channel() {
  close(0);
  close(1);
}

void Channel::close(std::size_t end) {
  if (ends_[end] >= 0) ::close(std::exchange(ends_[end], -1));
}

void Channel::transfer(const std::function<void()>& send, const std::function<void()>& receive) {
  const auto run = [this](const std::function<void()>& work, std::size_t end) {
    try {
      work();
    } catch (...) {
      close(end);
      throw;
    }
  };
  std::future<void> sent = std::async(std::launch::async, run, std::cref(send), 1);
  run(receive, 0);
  sent.get();
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "hurray-bench-XXXXXX";
  require(::mkdtemp(pattern.data()) != nullptr, "making a temporary directory");
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace hurray::bench
