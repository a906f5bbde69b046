#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#ifdef __APPLE__
#include <malloc/malloc.h>
#endif

#include "system.hpp"

namespace hurray::host::os {
namespace {

[[noreturn]] void fail(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

std::FILE* duplicate(int descriptor, const char* mode) {
  // Close-on-exec, or a program that the testee starts would keep the pipes open after a crash.
  std::FILE* file = fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), mode);
  if (file == nullptr) fail("cannot take over standard input and output");
  return file;
}

/// What the function `name` returns, if the process has it. It is looked up at run time, since the
/// host may have been built for an older C library than the one that it runs on.
template <typename Value>
std::optional<Value> call_if_present(const char* name) {
  void* function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) return std::nullopt;
  return reinterpret_cast<Value (*)()>(function)();
}

/// glibc's `mallinfo`, of int, and `mallinfo2`, of size_t.
template <typename Count>
struct HeapCounts {
  Count arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;

  std::int64_t in_use() const {
    return static_cast<std::int64_t>(uordblks) + static_cast<std::int64_t>(hblkhd);
  }
};

}  // namespace

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

std::uint8_t* reserve(std::size_t size) {
  void* data = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (data == MAP_FAILED) fail("mmap");
  return static_cast<std::uint8_t*>(data);
}

void protect(std::uint8_t* pages, std::size_t size, Access access) {
  constexpr int kFlags[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
  if (size != 0 && mprotect(pages, size, kFlags[static_cast<int>(access)]) != 0) fail("mprotect");
}

void release(std::uint8_t* pages, std::size_t size) { munmap(pages, size); }

void* load_library(const std::string& name, std::string& why) {
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (const char* text = library == nullptr ? dlerror() : nullptr) why = text;
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

Streams take_standard_streams() {
  const Streams streams{duplicate(STDIN_FILENO, "r"), duplicate(STDOUT_FILENO, "w")};
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  if (nothing < 0 || dup2(nothing, STDIN_FILENO) < 0) fail("cannot open /dev/null");
  if (dup2(STDERR_FILENO, STDOUT_FILENO) < 0) dup2(nothing, STDOUT_FILENO);
  if (nothing > STDERR_FILENO) close(nothing);
  return streams;
}

std::optional<std::int64_t> heap_in_use() {
  // A sanitizer replaces malloc, and then the C library's figures stand still.
  if (const auto bytes = call_if_present<std::size_t>("__sanitizer_get_current_allocated_bytes")) {
    return static_cast<std::int64_t>(*bytes);
  }
  if (const auto heap = call_if_present<HeapCounts<std::size_t>>("mallinfo2"))
    return heap->in_use();
  if (const auto heap = call_if_present<HeapCounts<unsigned>>("mallinfo")) return heap->in_use();
#ifdef __APPLE__
  malloc_statistics_t all_zones{};
  malloc_zone_statistics(nullptr, &all_zones);
  return static_cast<std::int64_t>(all_zones.size_in_use);
#else
  return std::nullopt;
#endif
}

bool succeeds_apart(const Request& /*request*/, std::chrono::seconds patience,
                    const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child < 0) throw Refusal{Status::kUnsupported, "the host cannot fork"};
  if (child == 0) {
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(static_cast<unsigned>(patience.count()));
    try {
      _exit(check() ? 0 : 1);
    } catch (...) {
      _exit(1);
    }
  }
  int ending = -1;
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
  }
  return ending == 0;
}

}  // namespace hurray::host::os
