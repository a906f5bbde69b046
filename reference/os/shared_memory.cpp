#include "hurray/io/shared_memory.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/polling.hpp"
#include "file/image.hpp"
#include "file/tensor_region.hpp"
#include "os/system.hpp"

namespace hurray {
namespace {

// Checks what there is of `tensor`, and makes its handles declare the segment's alignment.
Status fit_for_segment(Tensor& tensor, const FileOptions& options) {
  if (!tensor.buffers.empty()) {
    HURRAY_ASSIGN(std::optional<Tensor> compact, io::prepare_to_write(tensor, options.descriptor));
    if (compact) tensor = std::move(*compact);
  } else if (!tensor.descriptor.buffers.empty()) {
    HURRAY_TRY(io::validate_for_pieces(tensor.descriptor, options.descriptor));
  }
  for (BufferHandle& handle : tensor.descriptor.buffers) handle.alignment = options.alignment;
  for (Tensor& member : tensor.members) HURRAY_TRY(fit_for_segment(member, options));
  return {};
}

}  // namespace

Result<SharedSegment> SharedSegment::create(std::span<const NamedTensor> tensors,
                                            const DescriptorOptions& options) {
  const FileOptions file{.alignment = std::max(kMinFileAlignment, os::page_size()),
                         .tensor_count = io::count_tensors(tensors),
                         .sorted_index = false,
                         .descriptor = options};
  std::vector<NamedTensor> fitted(tensors.begin(), tensors.end());
  io::Pieces pieces(0);
  HURRAY_ASSIGN(io::FileImage image, io::FileImage::start(file, pieces));
  for (auto& [name, tensor, member_names] : fitted) {
    const std::string label = io::tensor_label(name);
    HURRAY_TRY(io::within(label, fit_for_segment(tensor, file)));
    HURRAY_TRY(io::within(label, image.add(name, tensor, member_names, pieces)));
  }
  HURRAY_TRY(image.finish(pieces));

  // What lies between the pieces is never touched, and so takes no memory and no time.
  HURRAY_ASSIGN(os::Segment segment, os::create_segment(pieces.end()));
  for (const auto& [offset, bytes] : pieces.all()) {
    HURRAY_TRY(copy_until_stopped(bytes, segment.memory.writable_bytes().data() + offset));
  }
  HURRAY_ASSIGN(FileReader contents, FileReader::open(segment.memory, {.descriptor = options}));
  HURRAY_TRY(contents.top_level());  // Checks the rules of composites.
  return SharedSegment(std::make_shared<os::Fd>(std::move(segment.fd)), std::move(contents));
}

Result<SegmentLoan> SharedSegment::send(int socket, std::chrono::milliseconds timeout) const {
  HURRAY_ASSIGN(os::Fd signal, os::send_segment(socket, *memory_, timeout));
  return SegmentLoan(std::make_shared<os::Fd>(std::move(signal)));
}

Status SegmentLoan::wait(std::chrono::milliseconds timeout) const {
  return os::wait_for_release(*signal_, timeout);
}

Result<FileReader> receive_segment(int socket, std::chrono::milliseconds timeout,
                                   const ReadOptions& options) {
  HURRAY_ASSIGN(Buffer segment, os::receive_segment(socket, timeout));
  return FileReader::open(std::move(segment), options);
}

}  // namespace hurray
