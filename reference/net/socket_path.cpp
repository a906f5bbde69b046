#include "net/socket_path.hpp"

#ifdef _WIN32

std::error_code hurray::net::SocketPath::claim(const std::string& /*path*/,
                                               FunctionRef<std::error_code()> /*listen*/) {
  return std::make_error_code(std::errc::address_family_not_supported);
}

void hurray::net::SocketPath::remove() {}

#else

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <thread>

#include "os/posix/calls.hpp"

namespace hurray::net {
namespace {

// The connection does not block, so a live server that is too busy to accept it says EAGAIN.
bool is_abandoned_socket(const std::string& path) {
  struct stat info{};
  if (::lstat(path.c_str(), &info) != 0 || !S_ISSOCK(info.st_mode)) return false;
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const os::Fd probe(::socket(AF_UNIX, SOCK_STREAM, 0));
  ::fcntl(probe.get(), F_SETFL, O_NONBLOCK);
  return ::connect(probe.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 &&
         errno == ECONNREFUSED;
}

// Another server holds the lock for an instant. Gives false if something keeps it.
bool take_turn(const os::Fd& directory) {
  for (int tries = 0; tries < 100; ++tries) {
    if (::flock(directory.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

}  // namespace

std::error_code SocketPath::claim(const std::string& path, FunctionRef<std::error_code()> listen) {
  const std::filesystem::path absolute = std::filesystem::absolute(path);
  // A socket that is bound and does not listen yet looks abandoned, so servers start in turn.
  const os::Fd directory = os::open_once(absolute.parent_path(), O_RDONLY | O_DIRECTORY);
  if (take_turn(directory) && is_abandoned_socket(path)) ::unlink(path.c_str());
  const std::error_code code = listen();
  if (!code && ::lstat(path.c_str(), &identity_) == 0) path_ = absolute;
  ::flock(directory.get(), LOCK_UN);  // A child that was forked meanwhile would keep it.
  return code;
}

void SocketPath::remove() {
  struct stat now{};
  if (::lstat(path_.c_str(), &now) == 0 && os::is_same_file(now, identity_)) {
    ::unlink(path_.c_str());
  }
  path_.clear();
}

}  // namespace hurray::net

#endif
