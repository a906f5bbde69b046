// The one way in which anything is saved under a path.
#include "hurray/io/atomic_file.hpp"

#include <utility>

#include "file/image.hpp"
#include "hurray/io/file_writer.hpp"
#include "os/system.hpp"
#include "stream/common.hpp"

namespace hurray {

struct AtomicFile::State {
  // The first failure sticks, so that contents with a part missing cannot be committed.
  Status run(FunctionRef<Status(os::Replacement&)> step) {
    return failure.run([&] {
      return io::within(label, replacement
                                   ? step(*replacement)
                                   : Error(ErrorKind::InvalidArgument, "it has been committed"));
    });
  }

  std::string label;
  std::unique_ptr<os::Replacement> replacement;
  io::FirstFailure failure = {};
};

AtomicFile::AtomicFile(std::shared_ptr<State> state) : state_(std::move(state)) {}

Result<AtomicFile> AtomicFile::create(const std::string& path, Links links) {
  std::string label = printable(path);
  HURRAY_ASSIGN(auto replacement, io::within(label, os::Replacement::begin(path, links)));
  return AtomicFile(std::make_shared<State>(State{std::move(label), std::move(replacement)}));
}

ByteSink AtomicFile::sink() const {
  return [state = state_](std::span<const ByteSpan> parts) {
    return state->run([&](os::Replacement& file) { return file.append(parts); });
  };
}

int AtomicFile::fd() const { return state_->replacement ? state_->replacement->fd() : -1; }

Status AtomicFile::sync() {
  return state_->run([](os::Replacement& file) { return file.sync(); });
}

Status AtomicFile::commit() {
  Status status = state_->run([](os::Replacement& file) { return file.commit(); });
  state_->replacement.reset();
  return status;
}

Status save_bytes(const std::string& path, ByteSpan bytes) {
  HURRAY_ASSIGN(AtomicFile file, AtomicFile::create(path));
  if (!bytes.empty()) HURRAY_TRY(file.sink()({&bytes, 1}));
  return file.commit();
}

Result<FileWriter> FileWriter::create(const std::string& path, const FileOptions& options) {
  HURRAY_ASSIGN(AtomicFile file, AtomicFile::create(path));
  FileOptions own = options;
  own.write_behind = true;
  return open(file.sink(), own, [file]() mutable { return file.commit(); });
}

Status save_file(const std::string& path, std::span<const NamedTensor> tensors,
                 FileOptions options) {
  options.tensor_count = io::count_tensors(tensors);
  return io::write_all(FileWriter::create(path, options), tensors);
}

}  // namespace hurray
