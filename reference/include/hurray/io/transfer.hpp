// Where the bytes of streams and files come from and go to. Any callable will do; an exception
// that it throws passes through the reader or writer, which fails from then on.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

#include "hurray/core/bytes.hpp"
#include "hurray/core/result.hpp"

namespace hurray {

/// Fills the start of `target`, which is not empty, and gives the count: at least 1, or 0 at the
/// end of the input. It waits for the first byte only.
using ByteSource = std::function<Result<std::size_t>(MutableByteSpan target)>;

/// Writes all of every part, in order. No part is empty, and none is valid after the call.
using ByteSink = std::function<Status(std::span<const ByteSpan> parts)>;

/// Reads a file, pipe or socket that the caller keeps open. It retries after a signal, and waits
/// on a descriptor that does not block; a socket's own timeout is an error.
ByteSource fd_source(int fd);

/// Opens `path`, or for "-" takes standard input. The file is closed with the source's last copy.
Result<ByteSource> path_source(const std::string& path);

/// Reads `bytes`, which the caller keeps alive.
ByteSource memory_source(ByteSpan bytes);

/// Gathered writes to a file, pipe or socket that the caller keeps open, with fd_source()'s
/// patience. A closed pipe is an Io error: no SIGPIPE is delivered and no handler is changed.
ByteSink fd_sink(int fd);

/// Appends to `output`, which the caller keeps alive.
ByteSink memory_sink(Bytes& output);

/// A sink over a function that, like write(2), may take only the start of what it is offered and
/// gives the count. A count of 0 is an error.
ByteSink partial_sink(std::function<Result<std::size_t>(ByteSpan bytes)> write);

}  // namespace hurray
