// file-format.md, Random-Access Reader and Composite Tensors.
#include <utility>

#include "file/tensor_region.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/tensor/composite.hpp"
#include "stream/common.hpp"

namespace hurray {

struct FileReader::State {
  // Runs a call's work on the entry at `position`, and names the file and the tensor in its error.
  template <typename Work>
  auto on_entry(std::size_t position, const Work& work) const -> decltype(work()) {
    HURRAY_TRY(io::within(label, check_position(position)));
    auto result = work();
    if (!result) return blame(position, result.error());
    return result;
  }

  Status check_position(std::size_t position) const {
    HURRAY_EXPECT(position < region.size(), IndexOutOfBounds, "the position",
                  cat("under ", region.size()), position);
    return {};
  }

  std::string label_of(std::size_t position) const {
    const std::string tensor = io::tensor_label(region.entry(position).name);
    return label.empty() ? tensor : cat(label, ": ", tensor);
  }

  Error blame(std::size_t position, const Error& error) const {
    return error.within(label_of(position));
  }

  // As assemble(), with the names.
  Result<NamedTensor> assemble_named(std::size_t position,
                                     FunctionRef<Result<Tensor>(std::size_t)> read) const {
    const std::size_t head = position;
    NamedTensor named{std::string(region.entry(head).name)};
    HURRAY_ASSIGN(named.tensor, assemble(position, [&](std::size_t part) {
                    if (part != head) named.member_names.emplace_back(region.entry(part).name);
                    return read(part);
                  }));
    return named;
  }

  // The tensor at `position` with the members that follow it, each as `read` gives it. Leaves
  // `position` at the last of them.
  Result<Tensor> assemble(std::size_t& position,
                          FunctionRef<Result<Tensor>(std::size_t)> read) const {
    const std::size_t head = position;
    CompositeAssembler assembler;
    for (; position < region.size(); position = region.footer.after(position)) {
      HURRAY_ASSIGN(Tensor part, read(position));
      Result<std::optional<Tensor>> whole = assembler.push(std::move(part));
      if (!whole) return blame(head, whole.error().at(region.entry(position).descriptor_offset));
      if (*whole) return std::move(**whole);
    }
    return blame(head, assembler.finish().error().at(region.entry(head).descriptor_offset));
  }

  io::TensorRegion region;
  std::string label;
};

FileReader::FileReader(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Result<FileReader> FileReader::open(RandomAccess file, const ReadOptions& options,
                                    std::string_view name) {
  std::string label = printable(name);
  HURRAY_ASSIGN(io::TensorRegion region,
                io::within(label, io::TensorRegion::open(std::move(file), options)));
  return FileReader(std::make_shared<const State>(State{std::move(region), std::move(label)}));
}

Result<FileReader> FileReader::open(Buffer file, const ReadOptions& options) {
  return open(RandomAccess(std::move(file)), options);
}

const FileHeader& FileReader::header() const { return state_->region.header; }
const FileTrailer& FileReader::trailer() const { return state_->region.footer.trailer(); }
std::span<const IndexEntry> FileReader::entries() const { return state_->region.footer.entries(); }

std::span<const std::size_t> FileReader::write_order() const {
  return state_->region.footer.write_order();
}

std::optional<std::size_t> FileReader::find(std::string_view name) const {
  return state_->region.footer.find(name);
}

Result<Descriptor> FileReader::descriptor(std::size_t position) const {
  return state_->on_entry(position, [&] { return state_->region.descriptor(position); });
}

Result<Tensor> FileReader::read_entry(std::size_t position) const {
  return state_->on_entry(position, [&] { return state_->region.read(position); });
}

Result<std::vector<RandomAccess>> FileReader::buffers(std::size_t position) const {
  const io::TensorRegion& region = state_->region;
  return state_->on_entry(position, [&]() -> Result<std::vector<RandomAccess>> {
    HURRAY_ASSIGN(const Descriptor owner, region.descriptor(position));
    HURRAY_ASSIGN(const Placement placement, region.place(position, owner));
    std::vector<RandomAccess> parts;
    for (std::size_t i = 0; i < placement.offsets.size(); ++i) {
      HURRAY_ASSIGN(RandomAccess part,
                    region.file.part(placement.offsets[i], owner.buffers[i].byte_size));
      parts.push_back(std::move(part));
    }
    return parts;
  });
}

Result<Buffer> FileReader::read_part(std::size_t position, std::size_t buffer, std::uint64_t offset,
                                     std::uint64_t size) const {
  HURRAY_ASSIGN(const std::vector<RandomAccess> all, buffers(position));
  return state_->on_entry(position, [&]() -> Result<Buffer> {
    HURRAY_EXPECT(buffer < all.size(), IndexOutOfBounds, "the buffer", cat("under ", all.size()),
                  buffer);
    return all[buffer].read(offset, size, kMinAlignment);
  });
}

Result<NamedTensor> FileReader::read_named(std::size_t position) const {
  HURRAY_TRY(io::within(state_->label, state_->check_position(position)));
  return state_->assemble_named(position, [&](std::size_t part) { return read_entry(part); });
}

Result<std::size_t> FileReader::position_of(std::string_view name) const {
  if (const std::optional<std::size_t> position = find(name)) return *position;
  const Error error(ErrorKind::NotFound, cat("no tensor is named ", io::in_quotes(name)));
  return io::within<Result<std::size_t>>(state_->label, error);
}

std::string FileReader::label(std::size_t position) const {
  return position < entries().size() ? state_->label_of(position) : state_->label;
}

Result<Tensor> FileReader::read(std::string_view name) const {
  HURRAY_ASSIGN(std::size_t position, position_of(name));
  return state_->assemble(position, [&](std::size_t part) { return read_entry(part); });
}

Result<std::vector<NamedTensor>> FileReader::read_all() const {
  const io::TensorRegion& region = state_->region;
  io::Stretch ahead;
  const auto read_next = [&](std::size_t part) {
    if (!ahead.holds(region.entry(part).descriptor_offset, 1)) ahead = region.read_ahead(part);
    return state_->on_entry(part, [&] { return region.read(part, ahead); });
  };
  std::vector<NamedTensor> tensors;
  for (std::size_t rank = 0; rank < entries().size();) {
    HURRAY_ASSIGN(NamedTensor named, state_->assemble_named(write_order()[rank], read_next));
    rank += 1 + named.member_names.size();
    tensors.push_back(std::move(named));
  }
  return tensors;
}

Result<Tensor> FileReader::read_single() const {
  HURRAY_ASSIGN(const std::vector<std::size_t> positions, top_level());
  if (positions.size() == 1) return read(entries()[positions[0]].name);
  const Error error(ErrorKind::InvalidArgument, {}, "the number of tensors in the file",
                    "1, or a name to choose by", positions.size());
  return io::within<Result<Tensor>>(state_->label, error);
}

Result<std::vector<std::size_t>> FileReader::top_level() const {
  const auto without_data = [&](std::size_t part) -> Result<Tensor> {
    HURRAY_ASSIGN(Descriptor alone, descriptor(part));
    return Tensor{std::move(alone)};
  };
  std::vector<std::size_t> positions;
  std::size_t position = entries().empty() ? 0 : write_order()[0];
  for (; position < entries().size(); position = state_->region.footer.after(position)) {
    positions.push_back(position);
    HURRAY_TRY(state_->assemble(position, without_data));
  }
  return positions;
}

Result<std::vector<std::string>> FileReader::names() const {
  HURRAY_ASSIGN(const std::vector<std::size_t> positions, top_level());
  std::vector<std::string> names;
  for (const std::size_t position : positions) names.emplace_back(entries()[position].name);
  return names;
}

Result<KvList> FileReader::kv() const {
  const io::TensorRegion& region = state_->region;
  return io::within(state_->label,
                    io::read_kv(region.file, header(), trailer(), region.options.limits));
}

}  // namespace hurray
