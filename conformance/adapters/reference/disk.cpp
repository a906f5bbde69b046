#include "disk.hpp"

namespace hurray::conformance {

Result<FileReader> open_file(const std::string& path, const ReadOptions& options) {
  return FileReader::open(path, options);
}

Result<FileWriter> create_file(const std::string& path, const FileOptions& options) {
  return FileWriter::create(path, options);
}

}  // namespace hurray::conformance
