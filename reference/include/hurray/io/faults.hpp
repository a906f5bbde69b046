// Grading what a writer wrote, against the rules that readers let through as well.
#pragma once

#include <vector>

#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray {

/// @{
/// Every fault of a stream, each with its offset: those of its framing, and each
/// tensor's writer_faults(). A fault that hides the rest of the stream is the last.
std::vector<Error> stream_writer_faults(ByteSpan stream, const ReadOptions& options = {});
std::vector<Error> stream_writer_faults(const RandomAccess& stream,
                                        const ReadOptions& options = {});
/// @}

/// @{
/// Every fault of a file, each with its offset: what a reader refuses, what it tolerates (a false
/// KV flag or count hint, dirty or surplus padding, a wrong `data_length`, an unlisted tensor), and
/// each tensor's writer_faults(). `file.crc-written` is among them, and is only a SHOULD. A fault
/// that keeps the file from opening is the only one, and so is a failure to read it.
std::vector<Error> file_writer_faults(ByteSpan file, const ReadOptions& options = {});
std::vector<Error> file_writer_faults(const RandomAccess& file, const ReadOptions& options = {});
/// @}

}  // namespace hurray
