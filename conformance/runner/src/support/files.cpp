#include "support/files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include "hurray/inspect/encoding.hpp"
#include "hurray/io/atomic_file.hpp"

namespace hurray::runner {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(std::string_view verb, const Path& path, int error) {
  throw CannotRun(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(error)));
}

template <typename Result>
void require_written(const Result& result, const Path& path) {
  if (result) return;
  throw CannotRun(fmt::format("cannot write {} ({})", path.string(), result.error().message()));
}

Path executable() {
#ifdef __APPLE__
  std::string path(4096, '\0');
  auto size = static_cast<std::uint32_t>(path.size());
  _NSGetExecutablePath(path.data(), &size);
  return fs::canonical(path.c_str());
#else
  return fs::read_symlink("/proc/self/exe");
#endif
}

}  // namespace

Bytes load_bytes(const Path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail("read", path, errno);
  Bytes bytes;
  std::uint8_t chunk[1 << 16];
  while (const std::size_t size = std::fread(chunk, 1, sizeof chunk, file.get())) {
    bytes.insert(bytes.end(), chunk, chunk + size);
  }
  if (std::ferror(file.get()) != 0) fail("read", path, errno);
  return bytes;
}

Bytes load_part(const Path& path, std::uint64_t offset, std::uint64_t length) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file || fseeko(file.get(), static_cast<off_t>(offset), SEEK_SET) != 0) {
    fail("read", path, errno);
  }
  Bytes bytes(length);
  if (length != 0 && std::fread(bytes.data(), 1, length, file.get()) != length) {
    throw CannotRun(path.string() + " has changed during the run");
  }
  return bytes;
}

std::string load_text(const Path& path) {
  const Bytes bytes = load_bytes(path);
  return inspect::without_byte_order_mark(
      {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

void save(const Path& path, ByteSpan bytes) { require_written(save_bytes(path, bytes), path); }

void write_scratch(const Path& path, ByteSpan bytes) {
  const File file(std::fopen(path.c_str(), "wb"));
  if (!file ||
      (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) ||
      std::fflush(file.get()) != 0) {
    fail("write", path, errno);
  }
}

void save(const Path& path, std::string_view text) {
  save(path, ByteSpan(reinterpret_cast<const std::uint8_t*>(text.data()), text.size()));
}

void require_writable(const std::vector<Path>& outputs, const std::vector<Path>& inputs) {
  std::error_code ignored;
  std::vector<Path> taken;
  for (const Path& input : inputs) {
    if (!input.empty()) taken.push_back(fs::weakly_canonical(fs::absolute(input), ignored));
  }
  for (const Path& output : outputs) {
    if (fs::is_directory(output, ignored)) fail("write", output, EISDIR);
    if (fs::is_other(output, ignored)) {  // To open a pipe and close it would end its reader.
      if (access(output.c_str(), W_OK) != 0) fail("write", output, errno);
      continue;
    }
    require_written(AtomicFile::create(output), output);
    const Path real = fs::weakly_canonical(fs::absolute(output), ignored);
    for (const Path& other : taken) {
      if (other == real) {
        throw CannotRun(fmt::format("cannot write {}: another option names it", output.string()));
      }
    }
    taken.push_back(real);
  }
}

void discard(const std::vector<Path>& outputs, const std::vector<Path>& inputs) {
  std::error_code ignored;
  for (const Path& output : outputs) {
    const auto is_it = [&](const Path& input) { return fs::equivalent(input, output, ignored); };
    if (!fs::is_regular_file(output, ignored) || access(output.c_str(), W_OK) != 0 ||
        std::ranges::any_of(inputs, is_it)) {
      continue;
    }
    if (fs::is_symlink(output, ignored) || !fs::remove(output, ignored)) {
      fs::resize_file(output, 0, ignored);
    }
  }
}

Path installation() { return executable().parent_path().parent_path(); }

Path installed(const Path& relative) {
  Path path = installation() / relative;
  std::error_code ignored;
  if (!fs::exists(path, ignored)) {
    throw CannotRun(fmt::format("{} is missing; build or install the whole suite", path.string()));
  }
  return path;
}

ScratchDirectory::ScratchDirectory() {
  const char* base = std::getenv("TMPDIR");
  const Path parent = fs::absolute(base != nullptr && *base != '\0' ? base : "/tmp");
  std::string name = parent / "hurray-conformance-XXXXXX";
  if (name.find_first_of("\r\n") != std::string::npos) {
    throw CannotRun("TMPDIR holds a line break, which the pipe protocol cannot carry");
  }
  if (mkdtemp(name.data()) == nullptr) fail("create a scratch directory in", parent, errno);
  path_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Path ScratchDirectory::next_file() {
  std::error_code ignored;
  if (!last_.empty()) fs::remove_all(last_, ignored);
  last_ = path_ / fmt::format("{}.hrry", ++count_);
  return last_;
}

}  // namespace hurray::runner
