// Inputs are mapped, so that their size costs nothing. Another program may then change one, and
// that has to end in a message.
#pragma once

#include <optional>
#include <string>

#include "system/system.hpp"

namespace hurray::inspect {

class FileWatch {
 public:
  /// For a path, or "-" for standard input. None unless that is a regular file.
  static std::optional<FileWatch> start(const std::string& path);

  /// Whether the file has been written to. One that was replaced or removed keeps its old bytes.
  bool has_changed() const;

 private:
  FileWatch(std::string path, FileState state) : path_(std::move(path)), state_(state) {}

  std::string path_;
  FileState state_;
};

}  // namespace hurray::inspect
