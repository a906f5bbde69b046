// Each descriptor, then its buffers, with nothing between (ruling stream-framing).
#include <utility>

#include "hurray/io/stream.hpp"
#include "stream/common.hpp"
#include "stream/outgoing.hpp"

namespace hurray {

struct StreamWriter::State {
  Status add(const Tensor& tensor, io::Pieces& pieces) const {
    HURRAY_ASSIGN(Bytes descriptor, io::encode_for_writing(tensor.descriptor, options, UINT32_MAX));
    pieces.add_owned(pieces.end(), std::move(descriptor));
    for (const Buffer& buffer : tensor.buffers) pieces.add(pieces.end(), buffer.bytes());
    for (const Tensor& member : tensor.members) HURRAY_TRY(add(member, pieces));
    return {};
  }

  io::Output output;
  DescriptorOptions options;
};

StreamWriter::StreamWriter(ByteSink sink, DescriptorOptions options)
    : state_(new State{io::Output(std::move(sink)), std::move(options)}) {}
StreamWriter::StreamWriter(StreamWriter&&) noexcept = default;
StreamWriter& StreamWriter::operator=(StreamWriter&&) noexcept = default;
StreamWriter::~StreamWriter() = default;

Status StreamWriter::write(const Tensor& tensor) {
  HURRAY_TRY(state_->output.status());
  HURRAY_ASSIGN(const std::optional<Tensor> compact, io::prepare_to_write(tensor, state_->options));
  io::Pieces pieces(offset());
  HURRAY_TRY(state_->add(compact ? *compact : tensor, pieces));
  return state_->output.send(pieces);
}

std::uint64_t StreamWriter::offset() const { return state_->output.offset(); }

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
