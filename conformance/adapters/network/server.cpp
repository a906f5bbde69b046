// Serves files on loopback until SIGTERM or SIGINT. Its first line of output is its address.
#include <charconv>
#include <csignal>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

#include "hurray/net/sockets.hpp"

namespace {

using namespace hurray;

constexpr const char* kUsage =
    "usage: reference-server [--allow-put] [--port N] [--max-message-size BYTES]\n"
    "                        [--transcode-limit BYTES] [--max-shards N] [--rdma] [FILE...]\n";

template <typename T>
Status parse(std::string_view flag, std::string_view text, T& value) {
  const auto [end, code] = std::from_chars(text.data(), text.data() + text.size(), value);
  HURRAY_EXPECT(code == std::errc() && end == text.data() + text.size(), InvalidArgument, flag,
                "a number in range", printable(text));
  return {};
}

Result<net::Server> start(std::span<char*> arguments) {
  net::Store store;
  net::ServerOptions options;
  std::uint16_t port = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
    const auto number = [&](auto& value) {
      return parse(argument, ++i < arguments.size() ? arguments[i] : "missing", value);
    };
    if (argument == "--allow-put") {
      options.allow_put = true;
    } else if (argument == "--rdma") {
      options.rdma = {net::RdmaTransport::SharedMemory, /*threshold=*/1024};
    } else if (argument == "--port") {
      HURRAY_TRY(number(port));
    } else if (argument == "--max-message-size") {
      HURRAY_TRY(number(options.max_message_size));
    } else if (argument == "--transcode-limit") {
      HURRAY_TRY(number(options.transcode_limit));
    } else if (argument == "--max-shards") {
      HURRAY_TRY(number(options.max_shards));
    } else {
      HURRAY_EXPECT(!argument.starts_with("-"), InvalidArgument, printable(argument),
                    "a file or a flag", "unknown");
      HURRAY_TRY(store.add_file(argument));
    }
  }
  return net::Server::listen(store, cat("127.0.0.1:", port), options);
}

}  // namespace

int main(int argc, char** argv) {
  // Blocked before any thread starts, so that only sigwait() sees them.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  const Result<net::Server> server = start({argv + 1, argv + argc});
  if (!server) {
    std::fprintf(stderr, "reference-server: %s\n%s", server.error().to_string().c_str(), kUsage);
    return 2;
  }
  std::printf("%s\n", server->address().c_str());
  std::fflush(stdout);
  int received = 0;
  return sigwait(&signals, &received);
}
