// What the files of the POSIX side share.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <string>

#include "os/system.hpp"

namespace hurray::os {

/// "cannot `action`: " and what errno says.
Error system_error(const char* action);

/// open(2), closed on exec. Leaves errno set if it fails.
Fd open_once(const std::string& path, int flags, mode_t mode = 0);

/// As open_once(), for what may be a named pipe, and so wait for its other end.
Result<Fd> open_patiently(const std::string& path, int flags, const char* action);

/// Gives whether `fd` had `event` within `timeout`.
Result<bool> wait_for(int fd, short event, std::chrono::milliseconds timeout);

/// Gives the file open at `fd` the owner and the permissions of the one at `path`.
Status copy_permissions(const std::string& path, const struct stat& old, int fd);

/// Where Linux shows an open file, also one that has no name.
inline std::string proc_path(const Fd& file) { return cat("/proc/self/fd/", file.get()); }

inline bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

}  // namespace hurray::os
