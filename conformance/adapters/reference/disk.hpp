// How the operations come by a file on disk. This is all that they need beyond hurray::spec.
#pragma once

#include <string>

#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"

namespace hurray::conformance {

Result<FileReader> open_file(const std::string& path, const ReadOptions& options);
Result<FileWriter> create_file(const std::string& path, const FileOptions& options);

}  // namespace hurray::conformance
