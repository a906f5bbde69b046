// Sends a FileImage to a sink, in one pass.
#include <utility>
#include <vector>

#include "core/copy.hpp"
#include "file/image.hpp"
#include "file/tensor_region.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"

namespace hurray {
namespace {

// A tensor whose data is still coming.
struct Begun {
  std::string label;
  Tensor tensor;  // It has buffers only if the Full depth has anything to scan.
  Placement placement;
  std::size_t buffer = 0;
  std::uint64_t filled = 0;
};

bool scans_elements(const Descriptor& descriptor) {
  return descriptor.type == ElementType::Float8E8M0;
}

// Where the Full depth does not scan the elements, zeros that are never touched stand in for them.
Result<Tensor> tensor_to_scan(const Descriptor& descriptor) {
  const bool only_elements = descriptor.buffers.size() == 1 && !scans_elements(descriptor);
  if (only_elements || io::is_opaque(descriptor)) return Tensor{descriptor};
  return allocate_tensor(descriptor);
}

}  // namespace

struct FileWriter::State {
  Status status() const {
    HURRAY_TRY(failure.status());
    return output.status();
  }

  Status check_idle() const {
    HURRAY_TRY(status());
    HURRAY_EXPECT(!finished, InvalidArgument, "the file", "one that is being written", "finished");
    HURRAY_EXPECT(!begun, InvalidArgument, begun->label, "all of its bytes first", "unfinished");
    return {};
  }

  Status write(std::string_view name, const Tensor& tensor,
               std::span<const std::string> member_names) {
    HURRAY_ASSIGN(const std::optional<Tensor> compact, io::prepare_to_write(tensor, options));
    io::Pieces pieces(output.offset());
    HURRAY_TRY(image.add(name, compact ? *compact : tensor, member_names, pieces));
    return output.send(pieces);
  }

  Status begin(std::string_view name, const Descriptor& descriptor) {
    HURRAY_TRY(io::validate_for_pieces(descriptor, options));
    HURRAY_ASSIGN(Tensor tensor, tensor_to_scan(descriptor));
    std::string label = io::tensor_label(name);
    io::Pieces pieces(output.offset());
    HURRAY_ASSIGN(Placement placement, image.add(name, Tensor{descriptor}, {}, pieces));
    begun = Begun{std::move(label), std::move(tensor), std::move(placement)};
    return failure.run([&] { return send_data({}, pieces); });
  }

  Status append(ByteSpan data) {
    const BufferTable& handles = begun->tensor.descriptor.buffers;
    std::uint64_t left = 0 - begun->filled;
    for (std::size_t i = begun->buffer; i < handles.size(); ++i) left += handles[i].byte_size;
    HURRAY_EXPECT(data.size() <= left, InvalidArgument, "the size of the piece",
                  cat("at most the ", left, " bytes that are left"), data.size());
    io::Pieces pieces(output.offset());
    return failure.run([&] { return send_data(data, pieces); });
  }

  // Deals `data` out to the buffers. The last byte is sent only if the tensor is valid.
  Status send_data(ByteSpan data, io::Pieces& pieces) {
    auto& [label, tensor, placement, buffer, filled] = *begun;
    const BufferTable& handles = tensor.descriptor.buffers;
    for (; buffer < handles.size(); ++buffer, filled = 0) {
      const ByteSpan part = io::clip(data, 0, handles[buffer].byte_size - filled);
      if (!tensor.buffers.empty() && (buffer > 0 || scans_elements(tensor.descriptor))) {
        copy_bytes(part, tensor.buffers[buffer].writable_bytes().data() + filled);
      }
      pieces.add(placement.offsets[buffer] + filled, part);
      image.note_data(part);
      data = data.subspan(part.size());
      filled += part.size();
      if (filled < handles[buffer].byte_size) return output.send(pieces);
    }
    if (!tensor.buffers.empty()) HURRAY_TRY(validate_for_writing(tensor, options));
    begun.reset();
    return output.send(pieces);
  }

  Status finish() {
    io::Pieces pieces(output.offset());
    HURRAY_TRY(image.finish(pieces));
    HURRAY_TRY(output.send_now(pieces));
    finished = true;
    return commit ? failure.run(commit) : Status{};
  }

  io::FileImage image;
  io::Output output;
  std::function<Status()> commit;
  DescriptorOptions options;
  std::optional<Begun> begun = {};
  bool finished = false;
  io::FirstFailure failure = {};  // Of a tensor that was begun, or of the commit.
};

FileWriter::FileWriter(std::unique_ptr<State> state) : state_(std::move(state)) {}
FileWriter::FileWriter(FileWriter&&) noexcept = default;
FileWriter& FileWriter::operator=(FileWriter&&) noexcept = default;
FileWriter::~FileWriter() = default;

Result<FileWriter> FileWriter::open(ByteSink sink, const FileOptions& options,
                                    std::function<Status()> commit) {
  io::Pieces header(0);
  HURRAY_ASSIGN(io::FileImage image, io::FileImage::start(options, header));
  io::Output output(std::move(sink), options.write_behind);
  HURRAY_TRY(output.send_now(header));
  return FileWriter(std::make_unique<State>(
      State{std::move(image), std::move(output), std::move(commit), options.descriptor}));
}

Status FileWriter::write(std::string_view name, const Tensor& tensor,
                         std::span<const std::string> member_names) {
  HURRAY_TRY(state_->check_idle());
  const Status status = state_->write(name, tensor, member_names);
  return status ? status : status.error().within(io::tensor_label(name));
}

Status FileWriter::begin(std::string_view name, const Descriptor& descriptor) {
  HURRAY_TRY(state_->check_idle());
  return io::within(io::tensor_label(name), state_->begin(name, descriptor));
}

Status FileWriter::append(ByteSpan piece) {
  HURRAY_TRY(state_->status());
  if (piece.empty()) return {};
  HURRAY_EXPECT(state_->begun.has_value(), InvalidArgument, "the piece",
                "one of a tensor that was begun", "past the end of the data");
  const std::string label = state_->begun->label;
  return io::within(label, state_->append(piece));
}

Status FileWriter::finish() {
  HURRAY_TRY(state_->check_idle());
  return state_->finish();
}

std::uint64_t FileWriter::offset() const { return state_->output.offset(); }

Status write_file(ByteSink sink, std::span<const NamedTensor> tensors, FileOptions options) {
  options.tensor_count = io::count_tensors(tensors);
  return io::write_all(FileWriter::open(std::move(sink), options), tensors);
}

Result<Bytes> encode_file(std::span<const NamedTensor> tensors, FileOptions options) {
  Bytes file;
  HURRAY_TRY(write_file(memory_sink(file), tensors, std::move(options)));
  return file;
}

}  // namespace hurray
