#include <array>
#include <utility>

#include "hurray/io/stream.hpp"
#include "io/common.hpp"
#include "io/fast_stream.hpp"
#include "io/outgoing.hpp"

namespace hurray {

StreamWriter::StreamWriter(ByteSink sink, DescriptorOptions options)
    : sink_(std::move(sink)), options_(std::move(options)), thrown_(io::kThrown) {}

Status StreamWriter::write(const Tensor& tensor) {
  HURRAY_TRY(status_);
  io::FastDescriptor room;
  const std::array<ByteSpan, 2> parts = io::fast_parts(tensor, room);
  if (parts[0].empty()) return write_plainly(tensor);
  // As unless_failed(), which copies an error: its atomic count would wait for the sink's stores.
  std::swap(status_, thrown_);
  Status sent = sink_(parts);
  std::swap(status_, thrown_);
  if (!sent) return status_ = sent;
  offset_ += parts[0].size() + parts[1].size();
  return {};
}

Status StreamWriter::write_plainly(const Tensor& tensor) {
  HURRAY_TRY(validate_for_writing(tensor, options_));
  io::Gather out(offset_);
  for (const Tensor* part : flatten(tensor)) {
    HURRAY_ASSIGN(Bytes descriptor, io::encode_for_writing(part->descriptor, options_, UINT32_MAX));
    out.add_owned(std::move(descriptor));
    for (const Buffer& buffer : part->buffers) out.add(buffer.bytes());
  }
  HURRAY_TRY(io::unless_failed(status_, [&] { return out.send(sink_); }));
  offset_ = out.offset();
  return {};
}

Result<Bytes> encode_stream(std::span<const Tensor> tensors, const DescriptorOptions& options) {
  Bytes stream;
  StreamWriter writer(memory_sink(stream), options);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (const Status status = writer.write(tensors[i]); !status) {
      return status.error().within(cat("tensor ", i));
    }
  }
  return stream;
}

}  // namespace hurray
