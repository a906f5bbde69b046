// Giving a new file the permissions of the one that it replaces, and never wider ones.
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>

#include "os/posix/calls.hpp"

#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#elif defined(__APPLE__)
#include <sys/acl.h>
#endif

namespace hurray::os {
namespace {

#ifdef __linux__

// Copies the attribute `name`, or its absence: a new file inherits its directory's default ACL.
// Gives whether there was one.
Result<bool> copy_attribute(const std::string& path, const char* name, int fd) {
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::getxattr(path.c_str(), name, value.data(), value.size());
  if (size >= 0) {
    if (::fsetxattr(fd, name, value.data(), static_cast<std::size_t>(size), 0) == 0) return true;
  } else if (errno == ENOTSUP ||
             (errno == ENODATA && (::fremovexattr(fd, name) == 0 || errno == ENODATA))) {
    return false;
  }
  return system_error("keep its ACL");
}

Result<bool> copy_acl(const std::string& path, int fd) {
  // Where only the policy may set a label, it has given the new file one already.
  static_cast<void>(copy_attribute(path, "security.selinux", fd));
  HURRAY_ASSIGN(const bool posix, copy_attribute(path, "system.posix_acl_access", fd));
  HURRAY_ASSIGN(const bool nfs, copy_attribute(path, "system.nfs4_acl", fd));
  return posix || nfs;
}

#elif defined(__APPLE__)

// Copies the ACL, or its absence: a new file inherits entries from its directory.
Result<bool> copy_acl(const std::string& path, int fd) {
  acl_t old = ::acl_get_file(path.c_str(), ACL_TYPE_EXTENDED);
  if (old == nullptr && errno != ENOENT && errno != ENOTSUP) return system_error("keep its ACL");
  const std::unique_ptr<void, int (*)(void*)> acl(old != nullptr ? old : ::acl_init(0), ::acl_free);
  if (::acl_set_fd_np(fd, static_cast<acl_t>(acl.get()), ACL_TYPE_EXTENDED) != 0 &&
      errno != ENOTSUP) {
    return system_error("keep its ACL");
  }
  return old != nullptr;
}

#else

Result<bool> copy_acl(const std::string& /*path*/, int /*fd*/) { return false; }

#endif

// A file system without permissions refuses to set them.
Status set_mode(int fd, mode_t mode) {
  if (::fchmod(fd, mode) == 0 || errno == EPERM || errno == ENOTSUP) return {};
  return system_error("keep its permissions");
}

}  // namespace

Status copy_permissions(const std::string& path, const struct stat& old, int fd) {
  // Only root can give a file away, and only a member can give it to a group.
  [[maybe_unused]] const bool tried = ::fchown(fd, old.st_uid, old.st_gid) == 0 ||
                                      ::fchown(fd, static_cast<uid_t>(-1), old.st_gid) == 0;
  struct stat now{};
  if (::fstat(fd, &now) != 0) return system_error("keep its permissions");
  mode_t mode = old.st_mode & 07777;
  if (now.st_uid != old.st_uid) mode &= ~mode_t{S_ISUID};
  // The mode comes first, since an ACL sets it, and on NFS setting it drops the ACL.
  if (now.st_gid == old.st_gid) {
    HURRAY_TRY(set_mode(fd, mode));
    HURRAY_TRY(copy_acl(path, fd));
    return {};
  }
  // The group is another now, so people move between it and the others, both ways. Both get only
  // what both had; under an ACL, whose entry for the group the mode does not show, nothing.
  HURRAY_ASSIGN(const bool has_acl, copy_acl(path, fd));
  const mode_t common = has_acl ? 0 : (mode >> 3) & mode & S_IRWXO;
  return set_mode(fd, (mode & S_IRWXU) | (common << 3) | common);
}

}  // namespace hurray::os
