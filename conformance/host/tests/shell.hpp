#pragma once

#include <array>
#include <cstdio>
#include <string>

namespace hurray::test {

/// What a shell command, run among the test's libraries, prints on standard output.
inline std::string output_of(const std::string& command) {
  const std::string line = "cd '" HURRAY_TESTEES "' && ulimit -c 0 && " + command;
  std::FILE* pipe = popen(line.c_str(), "r");
  if (pipe == nullptr) return "cannot run " + command;
  std::string output;
  std::array<char, 4096> chunk{};
  while (const std::size_t size = std::fread(chunk.data(), 1, chunk.size(), pipe)) {
    output.append(chunk.data(), size);
  }
  pclose(pipe);
  return output;
}

}  // namespace hurray::test
