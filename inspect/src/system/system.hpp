// What the inspector asks of the operating system itself. posix.cpp and windows.cpp each define it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hurray::inspect {

struct FileState {
  std::pair<std::uint64_t, std::uint64_t> identity;  ///< The device, and the file's number on it.
  std::uint64_t size;
  std::pair<std::int64_t, std::int64_t> written;  ///< When, in the system's own two parts.
};

/// For a path, or "-" for standard input. None unless that is a regular file.
std::optional<FileState> state_of_file(const std::string& path);

/// Makes the standard streams carry our bytes unchanged. From then on, touching a page that a
/// mapped file has lost prints kLostPage and ends the program with status 2, where it would crash.
void prepare_process();

inline constexpr std::string_view kLostPage =
    "\nerror: the input changed while it was read: it has shrunk, or its disk has failed\n";

}  // namespace hurray::inspect
