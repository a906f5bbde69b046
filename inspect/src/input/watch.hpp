// Inputs are mapped, so that their size costs nothing. Another program may then change one, and
// that has to end in a message.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace hurray::inspect {

class FileWatch {
 public:
  /// For a path, or "-" for standard input. None unless that is a regular file.
  static std::optional<FileWatch> start(const std::string& path);

  /// Whether the file has been written to. One that was replaced or removed keeps its old bytes.
  bool has_changed() const;

 private:
  struct State {
    std::uint64_t inode;
    std::uintmax_t size;
    std::filesystem::file_time_type written;
  };

  FileWatch(std::string path, State state) : path_(std::move(path)), state_(state) {}
  static std::optional<State> state_of(const std::string& path);

  std::string path_;
  State state_;
};

/// From now on, touching a page that a mapped file has lost ends the program with a message and
/// status 2, where it would get SIGBUS.
void exit_when_input_shrinks();

}  // namespace hurray::inspect
