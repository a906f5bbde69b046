// Files through the standard library, for the adapter that links hurray::spec alone.
#include <filesystem>
#include <fstream>
#include <memory>

#include "disk.hpp"

namespace hurray::conformance {
namespace {

Status status_of(const std::ios& file) {
  if (file.fail()) return Error(ErrorKind::Io, "the file cannot be read or written");
  return {};
}

}  // namespace

Result<FileReader> open_file(const std::string& path, const ReadOptions& options) {
  const auto file = std::make_shared<std::ifstream>(path, std::ios::binary);
  const auto read_at = [file](std::uint64_t offset, MutableByteSpan target) {
    file->seekg(static_cast<std::streamoff>(offset));
    return status_of(file->read(reinterpret_cast<char*>(target.data()), std::ssize(target)));
  };
  return FileReader::open(RandomAccess(std::filesystem::file_size(path), read_at), options);
}

Result<FileWriter> create_file(const std::string& path, const FileOptions& options) {
  const auto file = std::make_shared<std::ofstream>(path, std::ios::binary);
  const auto sink = [file](std::span<const ByteSpan> parts) {
    for (const ByteSpan part : parts) {
      file->write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
    }
    return status_of(*file);
  };
  return FileWriter::open(sink, options, [file] { return status_of(file->flush()); });
}

}  // namespace hurray::conformance
