// The files that the runner reads, writes and ships with. Each failure throws CannotRun.
#pragma once

#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/core/bytes.hpp"

namespace hurray::runner {

using Path = std::filesystem::path;

/// Whatever keeps the runner from giving a verdict: exit status 2.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Bytes load_bytes(const Path& path);
Bytes load_part(const Path& path, std::uint64_t offset, std::uint64_t length);

/// A text file without its byte order mark, and in UTF-8 if that mark says UTF-16.
std::string load_text(const Path& path);

/// Replaces the file in one step.
void save(const Path& path, ByteSpan bytes);
void save(const Path& path, std::string_view text);

/// Writes a new file in a ScratchDirectory, without waiting for the disk as save() does.
void write_scratch(const Path& path, ByteSpan bytes);

/// Fails unless each of `outputs` can be written, and is neither another of them nor one of
/// `inputs`. Changes no file.
void require_writable(const std::vector<Path>& outputs, const std::vector<Path>& inputs);

/// Deletes those of `outputs` that are writable files and none of `inputs`. A file behind a
/// symbolic link is emptied, so that the link stays good.
void discard(const std::vector<Path>& outputs, const std::vector<Path>& inputs);

/// The tree that holds the running program.
Path installation();

/// `relative`, such as "share/hurray/vectors", in that tree. It must exist.
Path installed(const Path& relative);

/// A private directory that is deleted with all it holds.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  const Path& path() const { return path_; }

  /// A path at which there is nothing. What the last such path held is deleted. No name comes
  /// twice, so that a testee's cache or mapping of one file cannot answer for the next.
  Path next_file();

 private:
  Path path_;
  Path last_;
  unsigned long count_ = 0;
};

}  // namespace hurray::runner
