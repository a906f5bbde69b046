// All that the host asks of the operating system. posix.cpp and windows.cpp each define it.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <optional>
#include <string>

#include "../message.hpp"

namespace hurray::host::os {

// ---- Pages. A failure throws std::system_error.

enum class Access : std::uint8_t { kNone, kRead, kReadWrite };

std::size_t page_size();

/// Whole pages, which at first allow no access.
std::uint8_t* reserve(std::size_t size);
void protect(std::uint8_t* pages, std::size_t size, Access access);
void release(std::uint8_t* pages, std::size_t size);

// ---- Shared libraries

/// Loads a library for good; the system searches for a bare name. Null, with `why` set, on failure.
void* load_library(const std::string& name, std::string& why);

/// Null if the library does not export `name`.
void* find_symbol(void* library, const char* name);

// ---- The process

struct Streams {
  std::FILE* in;
  std::FILE* out;
};

/// Gives standard input and output, in binary mode and hidden from other code and from child
/// processes. Standard output then leads to standard error, and standard input is empty.
Streams take_standard_streams();

/// Bytes that malloc has handed out and not got back, where the system can tell.
std::optional<std::int64_t> heap_in_use();

/// Whether `check` returns true within `patience` in a process of its own, where a crash or a
/// deadlock harms nothing. Where there is no fork, that is a new host which is sent `request`, so
/// the answer to `request` must lead to this call.
bool succeeds_apart(const Request& request, std::chrono::seconds patience,
                    const std::function<bool()>& check);

}  // namespace hurray::host::os
