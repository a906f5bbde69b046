// The path of a Unix socket that a server listens on.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <system_error>

#include "hurray/core/function_ref.hpp"

namespace hurray::net {

class SocketPath {
 public:
  SocketPath() = default;
  SocketPath(const SocketPath&) = delete;
  SocketPath& operator=(const SocketPath&) = delete;
  ~SocketPath() { remove(); }

  /// Calls `listen`, which binds to `path` and listens. First removes a socket that a killed server
  /// has left there, and never anything else.
  std::error_code claim(const std::string& path, FunctionRef<std::error_code()> listen);

  /// Removes our socket, unless something else has taken its path.
  void remove();

 private:
  std::filesystem::path path_;  // Absolute, since the working directory may change.
  struct stat identity_{};
};

}  // namespace hurray::net
