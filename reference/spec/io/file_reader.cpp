#include "hurray/io/file_reader.hpp"

#include <algorithm>
#include <utility>

#include "hurray/io/input.hpp"
#include "hurray/tensor/composite.hpp"
#include "io/common.hpp"
#include "io/posix.hpp"
#include "io/read_ahead.hpp"
#include "io/tensor_region.hpp"

namespace hurray {
namespace {

io::Storage in_memory(Buffer file) {
  const std::uint64_t size = file.size();
  return {size, [file = std::move(file)](std::uint64_t offset, std::uint64_t length,
                                         std::uint32_t) { return file.slice(offset, length); }};
}

io::Storage on_disk(io::InputFile file) {
  const auto fetch = [fd = std::make_shared<io::Fd>(std::move(file.fd))](
                         std::uint64_t offset, std::uint64_t size,
                         std::uint32_t alignment) -> Result<Buffer> {
    HURRAY_ASSIGN(Buffer buffer, Buffer::allocate_uninitialized(size, alignment));
    HURRAY_TRY(io::read_at(fd->get(), offset, buffer.writable_bytes()));
    return buffer;
  };
  return {file.size, fetch, true};
}

// The header is checked first, so that an endless input in another format is refused at once.
Result<io::Storage> from_pipe(int fd) {
  const ByteSource source = fd_source(fd);
  Bytes start(kFileHeaderSize);
  HURRAY_ASSIGN(const std::size_t size, io::ReadAhead(source, 0).fill(start));
  start.resize(size);
  HURRAY_TRY(io::read_header(start));
  const ByteSource again = memory_source(start);
  const auto whole = [&](MutableByteSpan target) -> Result<std::size_t> {
    HURRAY_ASSIGN(const std::size_t count, again(target));
    if (count == 0) return source(target);
    return count;
  };
  HURRAY_ASSIGN(Buffer file, read_to_end(whole));
  return in_memory(std::move(file));
}

Result<io::Storage> open_storage(const std::string& path, FileAccess access) {
  HURRAY_ASSIGN(io::InputFile file, io::open_input(path));
  if (file.size == 0) return from_pipe(file.fd.get());
  if (access != FileAccess::Read) {
    if (Result<Buffer> mapping = io::map_file(file, access)) return in_memory(std::move(*mapping));
  }
  return on_disk(std::move(file));
}

}  // namespace

class FileReader::State {
 public:
  static Result<FileReader> open(io::Storage storage, const ReadOptions& options,
                                 std::string label) {
    HURRAY_ASSIGN(const Buffer start,
                  storage.fetch(0, std::min<std::uint64_t>(storage.size, kFileHeaderSize), 1));
    HURRAY_ASSIGN(const FileHeader header, io::read_header(start.bytes()));
    HURRAY_ASSIGN(io::Footer footer, io::Footer::read(storage, header, options.limits));
    return FileReader(std::shared_ptr<const State>(
        new State{{std::move(storage), header, std::move(footer), options}, std::move(label)}));
  }

  // Runs a call's work, and puts the path in front of its error.
  template <typename Work>
  auto labelled(const Work& work) const -> decltype(work()) {
    auto result = work();
    if (result || label.empty()) return result;
    return result.error().within(label);
  }

  Status check_position(std::size_t position) const {
    HURRAY_EXPECT(position < region.size(), IndexOutOfBounds, "the position",
                  cat("under ", region.size()), position);
    return {};
  }

  Result<Tensor> read_entry(std::size_t position, bool ahead, io::Window& window) const {
    const Status fetched = region.prefetch(position, ahead, window);
    Result<Tensor> tensor = fetched ? region.read(position, window) : fetched.error();
    if (!tensor) return io::in_tensor(tensor.error(), region.entry(position));
    return tensor;
  }

  Result<Tensor> read_descriptor(std::size_t position) const {
    Result<Descriptor> descriptor = region.descriptor(region.entry(position));
    if (!descriptor) return io::in_tensor(descriptor.error(), region.entry(position));
    return Tensor{std::move(*descriptor)};
  }

  // The tensor at `position` with the members that follow it. Leaves `position` at the last of
  // them.
  Result<Tensor> assemble(std::size_t& position,
                          FunctionRef<Result<Tensor>(std::size_t)> read) const {
    const IndexEntry first = region.entry(position);
    CompositeAssembler assembler;
    for (; position < region.size(); position = region.after(position)) {
      const std::uint64_t offset = region.entry(position).descriptor_offset;
      HURRAY_ASSIGN(Tensor part, read(position));
      Result<std::optional<Tensor>> whole = assembler.push(std::move(part));
      if (!whole) return io::in_tensor(whole.error().at(offset), first);
      if (*whole) return std::move(**whole);
    }
    return io::in_tensor(assembler.finish().error().at(first.descriptor_offset), first);
  }

  Result<NamedTensor> read_named(std::size_t& position, bool ahead, io::Window& window) const {
    const std::size_t first = position;
    NamedTensor named{std::string(region.entry(first).name)};
    HURRAY_ASSIGN(named.tensor, assemble(position, [&](std::size_t next) {
                    if (next != first) named.member_names.emplace_back(region.entry(next).name);
                    return read_entry(next, ahead, window);
                  }));
    return named;
  }

  io::TensorRegion region;
  std::string label;  // The path, if there is one.
};

FileReader::FileReader(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Result<FileReader> FileReader::open(const std::string& path, const ReadOptions& options) {
  const std::string label = printable(path);
  Result<io::Storage> storage = open_storage(path, options.access);
  const Result<FileReader> reader =
      storage ? State::open(std::move(*storage), options, label) : storage.error();
  return reader ? reader : reader.error().within(label);
}

Result<FileReader> FileReader::open(Buffer file, const ReadOptions& options) {
  return State::open(in_memory(std::move(file)), options, {});
}

const FileHeader& FileReader::header() const { return state_->region.header(); }
const FileTrailer& FileReader::trailer() const { return state_->region.footer().trailer(); }
std::span<const IndexEntry> FileReader::entries() const { return state_->region.entries(); }
std::span<const std::size_t> FileReader::write_order() const { return state_->region.order(); }

std::optional<std::size_t> FileReader::find(std::string_view name) const {
  return state_->region.footer().find(name);
}

Result<Tensor> FileReader::read(std::string_view name) const {
  return state_->labelled([&]() -> Result<Tensor> {
    std::optional<std::size_t> position = find(name);
    if (!position)
      return Error(ErrorKind::NotFound, cat("no tensor is named ", io::in_quotes(name)));
    io::Window window;
    return state_->assemble(
        *position, [&](std::size_t next) { return state_->read_entry(next, false, window); });
  });
}

Result<NamedTensor> FileReader::read_named(std::size_t position) const {
  return state_->labelled([&]() -> Result<NamedTensor> {
    HURRAY_TRY(state_->check_position(position));
    io::Window window;
    return state_->read_named(position, false, window);
  });
}

Result<std::vector<NamedTensor>> FileReader::read_all() const {
  return state_->labelled([&]() -> Result<std::vector<NamedTensor>> {
    std::vector<NamedTensor> tensors;
    io::Window window;
    const io::TensorRegion& region = state_->region;
    for (std::size_t at = region.first(); at < region.size(); at = region.after(at)) {
      HURRAY_ASSIGN(NamedTensor tensor, state_->read_named(at, true, window));
      tensors.push_back(std::move(tensor));
    }
    return tensors;
  });
}

Result<Tensor> FileReader::read_single() const {
  HURRAY_ASSIGN(const std::vector<std::size_t> positions, top_level());
  HURRAY_TRY(state_->labelled([&]() -> Status {
    HURRAY_EXPECT(positions.size() == 1, InvalidArgument, "the number of tensors in the file",
                  "1, or a name to choose by", positions.size());
    return {};
  }));
  return read(entries()[positions[0]].name);
}

Result<Tensor> FileReader::read_entry(std::size_t position) const {
  return state_->labelled([&]() -> Result<Tensor> {
    HURRAY_TRY(state_->check_position(position));
    io::Window window;
    return state_->read_entry(position, false, window);
  });
}

Result<Descriptor> FileReader::descriptor(std::size_t position) const {
  return state_->labelled([&]() -> Result<Descriptor> {
    HURRAY_TRY(state_->check_position(position));
    HURRAY_ASSIGN(Tensor tensor, state_->read_descriptor(position));
    return std::move(tensor.descriptor);
  });
}

Result<std::vector<std::size_t>> FileReader::members(std::size_t position) const {
  return state_->labelled([&]() -> Result<std::vector<std::size_t>> {
    HURRAY_TRY(state_->check_position(position));
    std::vector<std::size_t> parts;  // In pre-order, from the head.
    HURRAY_ASSIGN(const Tensor head, state_->assemble(position, [&](std::size_t part) {
      parts.push_back(part);
      return state_->read_descriptor(part);
    }));
    std::vector<std::size_t> positions;
    std::size_t next = 1;
    for (const Tensor& member : head.members) {
      positions.push_back(parts[next]);
      next += flatten(member).size();
    }
    return positions;
  });
}

Result<std::vector<std::size_t>> FileReader::top_level() const {
  return state_->labelled([&]() -> Result<std::vector<std::size_t>> {
    std::vector<std::size_t> positions;
    const io::TensorRegion& region = state_->region;
    for (std::size_t at = region.first(); at < region.size(); at = region.after(at)) {
      positions.push_back(at);
      HURRAY_TRY(
          state_->assemble(at, [&](std::size_t part) { return state_->read_descriptor(part); }));
    }
    return positions;
  });
}

Result<std::vector<std::string>> FileReader::names() const {
  HURRAY_ASSIGN(const std::vector<std::size_t> positions, top_level());
  std::vector<std::string> names;
  for (const std::size_t position : positions) names.emplace_back(entries()[position].name);
  return names;
}

Result<KvList> FileReader::kv() const {
  const io::TensorRegion& region = state_->region;
  return state_->labelled(
      [&] { return io::read_kv(region.storage(), header(), trailer(), region.options().limits); });
}

}  // namespace hurray
