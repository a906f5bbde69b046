// Replacing a file so that no failure, full disk or kill can damage the old one.
#pragma once

#include <memory>
#include <string>

#include "hurray/io/transfer.hpp"

namespace hurray {

/// Writes beside the target, and on commit() syncs and renames. Dropped without that, it leaves no
/// trace. Mappings of the old file keep the old bytes.
///
/// A symbolic link is followed and stays a link. An existing file keeps its permissions, and is
/// refused if it is not writable; a new one gets 0666 less the umask. A pipe or a device has
/// nothing to replace, and is written directly. Every error names the path.
class AtomicFile {
 public:
  static Result<AtomicFile> create(const std::string& path);

  /// Appends to the new contents. It shares the file with this object.
  ByteSink sink() const;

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
