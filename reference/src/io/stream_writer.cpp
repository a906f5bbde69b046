#include <array>
#include <utility>

#include "hurray/io/stream.hpp"
#include "io/common.hpp"
#include "io/outgoing.hpp"

namespace hurray {

StreamWriter::StreamWriter(ByteSink sink, DescriptorOptions options)
    : sink_(std::move(sink)), options_(std::move(options)) {}

Status StreamWriter::write(const Tensor& tensor) {
  HURRAY_TRY(status_);
  if (repeats_last(tensor)) return send_plain(tensor.buffers[0].bytes());
  HURRAY_TRY(validate_for_writing(tensor, options_));
  if (io::is_plain(tensor.descriptor)) {
    last_encoded_.clear();  // Until it matches again.
    last_ = tensor.descriptor;
    HURRAY_ASSIGN(last_encoded_, io::encode_for_writing(last_, options_, UINT32_MAX));
    return send_plain(tensor.buffers[0].bytes());
  }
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

// These are all that the verdict on a plain tensor depends on.
bool StreamWriter::repeats_last(const Tensor& tensor) const {
  return !last_encoded_.empty() && tensor.members.empty() && tensor.buffers.size() == 1 &&
         tensor.buffers[0].is_host() && tensor.buffers[0].size() == last_.buffers[0].byte_size &&
         tensor.descriptor == last_;
}

Status StreamWriter::send_plain(ByteSpan data) {
  const std::array<ByteSpan, 2> parts = {last_encoded_, data};
  const auto send = [&] { return sink_(std::span(parts).first(data.empty() ? 1 : 2)); };
  HURRAY_TRY(io::unless_failed(status_, send));
  offset_ += last_encoded_.size() + data.size();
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
