#include <utility>

#include "hurray/io/stream.hpp"
#include "io/common.hpp"
#include "io/outgoing.hpp"

namespace hurray {

StreamWriter::StreamWriter(ByteSink sink, DescriptorOptions options)
    : sink_(std::move(sink)), options_(std::move(options)) {}

Status StreamWriter::write(const Tensor& tensor) {
  HURRAY_TRY(status_);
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
