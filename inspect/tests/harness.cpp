#include "harness.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <bit>
#include <fstream>
#include <sstream>

#include "hurray/io/stream.hpp"

extern char** environ;  // NOLINT(readability-redundant-declaration): not every libc declares it.

namespace hurray::test {

Output Inspect::spawn(std::vector<std::string> command, const std::string& input) const {
  const std::string in = file("stdin", input);
  const std::string out = file("stdout", "");
  const std::string err = file("stderr", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 1, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, 2, err.c_str(), O_WRONLY, 0);
  std::vector<char*> argv(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
  pid_t child = 0;
  const int failure = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (failure != 0 || waitpid(child, &status, 0) != child) return {-1, "", "could not run"};
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_text(out),
          read_text(err)};
}

Output Inspect::run(std::vector<std::string> arguments, const std::string& input) const {
  // A command that would never end fails its test.
  arguments.insert(arguments.begin(),
                   {"/bin/sh", "-c", R"(ulimit -t 30; exec "$0" "$@")", HURRAY_INSPECT});
  return spawn(std::move(arguments), input);
}

Json Inspect::json_of(std::vector<std::string> arguments, const std::string& input) const {
  arguments.emplace_back("--json");
  return Json::parse(run(std::move(arguments), input).out);
}

Output Inspect::shell(const std::string& command, const std::string& path) const {
  return spawn({"/bin/sh", "-c", command, HURRAY_INSPECT, path}, "");
}

std::string Inspect::file(const std::string& name, const std::string& contents) const {
  std::string path = scratch_ / name;
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

std::string read_text(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::string le(std::uint64_t value, int size) {
  std::string bytes;
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string u64s(const std::vector<std::uint64_t>& values) {
  std::string bytes;
  for (const std::uint64_t value : values) bytes += le(value, 8);
  return bytes;
}

std::string floats(const std::vector<float>& values) {
  std::string bytes;
  for (const float value : values) bytes += le(std::bit_cast<std::uint32_t>(value), 4);
  return bytes;
}

std::string Wire::bytes() const {
  std::string body = le(0, 4) + le(type, 1) + le(layout, 1) + le(shape.size(), 4) + u64s(shape) +
                     le(0, 8) + layout_fields + le(buffers.size(), 1);
  for (const std::uint64_t size : buffers) body += le(size, 8) + le(64, 4) + le(0, 4);
  body += trailing;
  return "HRRY" + le(1, 1) + le(minor, 1) + le(10 + body.size(), 4) + body;
}

std::string tensor(const std::vector<std::uint64_t>& shape, const std::vector<float>& values) {
  return Wire{shape, {4 * values.size()}}.bytes() + floats(values);
}

std::string sparse(std::uint64_t extent, std::uint64_t row, std::uint64_t column, float value) {
  return Wire{{extent, extent}, {4, 16}, 0x03, 0x06, u64s({1, 1})}.bytes() + floats({value}) +
         u64s({row, column});
}

std::string group(std::uint32_t members) {
  return Wire{{1}, {}, 0x03, 0x0B, le(3, 4) + le(members, 4)}.bytes();
}

std::string matrix() { return tensor({2, 3}, {1, 2, 3, 4, 5, 6}); }

std::string paged() {
  const std::string fields =
      le(2, 4) + le(2, 8) + le(0, 4) + le(2, 4) + le(0, 1) + le(0, 4) + le(1, 1) + le(0, 6);
  return Wire{{3, 1, 1}, {16, 16, 24}, 0x03, 0x0A, fields}.bytes() + floats({1, 2, 3, 4}) +
         u64s({1, 0}) + u64s({0, 1, 2});
}

std::vector<Tensor> tensors_of(const std::string& stream) {
  return read_stream(Buffer::copy_of(Bytes(stream.begin(), stream.end())).value()).value();
}

std::string as_file(const std::string& stream, const std::vector<std::string>& names,
                    const KvList& kv, bool digests) {
  std::vector<NamedTensor> named;
  for (const Tensor& one : tensors_of(stream)) named.push_back({names.at(named.size()), one});
  const Bytes file = encode_file(named, {.kv = kv, .digests = digests}).value();
  return {file.begin(), file.end()};
}

std::string as_file(const Tensor& one) {
  const Bytes file = encode_file(std::vector<NamedTensor>{{"t", one}}).value();
  return {file.begin(), file.end()};
}

}  // namespace hurray::test
