// Replacing a file so that no failure, full disk or kill can damage the old one.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "hurray/io/transfer.hpp"

namespace hurray {

/// What becomes of a target that is a symbolic link.
enum class Links : std::uint8_t {
  Follow,   ///< The file that it leads to is replaced, and the link stays.
  Replace,  ///< The link becomes a file, with the permissions of the one that it led to.
};

/// Writes beside the target, and on commit() syncs and renames. Dropped without that, it leaves no
/// trace. Readers that have the old file open keep the old bytes.
///
/// An existing file keeps its owner, mode and ACL, never becomes readable by more people, and is
/// refused if it is not writable; a new one gets 0666 less the umask. A pipe or a device has
/// nothing to replace, and is written directly. Every error names the path.
class AtomicFile {
 public:
  /// Starts the new contents. The folder of `path` must exist, and `path` itself need not.
  static Result<AtomicFile> create(const std::string& path, Links links = Links::Follow);

  /// Appends to the new contents. It shares the file with this object.
  ByteSink sink() const;

  /// The file descriptor of the new contents, until commit(), for a writer that must seek.
  int fd() const;

  /// Waits until the new contents are on the disk, as commit() does. To replace several files, sync
  /// them all first: a full disk then leaves every one as it was.
  Status sync();

  /// Puts the new contents in place. Fails if a write has failed.
  Status commit();

 private:
  struct State;
  explicit AtomicFile(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

/// Replaces `path` with `bytes`, through an AtomicFile.
Status save_bytes(const std::string& path, ByteSpan bytes);

}  // namespace hurray
