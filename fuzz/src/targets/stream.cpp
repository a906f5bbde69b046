// Any bytes in any chunking: every way to read a stream agrees, and what is read can be written and
// read again.
#include "hurray/io/stream.hpp"

#include "checks.hpp"
#include "hurray/io/annotate.hpp"
#include "hurray/io/faults.hpp"

namespace hurray::fuzz {
namespace {

Result<std::vector<Tensor>> decode_in_chunks(ByteSpan input, const ReadOptions& options,
                                             Chunking chunking) {
  StreamDecoder decoder(options);
  std::vector<Tensor> tensors;
  for (ByteSpan chunk; !chunk.empty() || !input.empty();) {
    if (chunk.empty()) {
      chunk = input.first(chunking.next(input.size()));
      input = input.subspan(chunk.size());
    }
    Result<std::optional<Tensor>> tensor = decoder.feed(chunk);
    if (!tensor) {
      HURRAY_PROPERTY(decoder.next_input().empty() && !decoder.finish() && !decoder.advance(0));
      return tensor.error();
    }
    if (*tensor) tensors.push_back(std::move(**tensor));
  }
  HURRAY_TRY(decoder.finish());
  return tensors;
}

void check_rewriting(const std::vector<Tensor>& tensors, ByteSpan input,
                     const ReadOptions& options) {
  const bool faultless = stream_writer_faults(input, options).empty();
  const Result<Bytes> written = encode_stream(tensors, options.descriptor);
  if (!written) {
    HURRAY_PROPERTY(!faultless || written.error().kind() == ErrorKind::Unsupported ||
                    std::ranges::any_of(tensors, [](auto& t) { return !t.members.empty(); }));
    return;
  }
  HURRAY_PROPERTY(written->size() == input.size());
  const std::vector<Tensor> again = *read_stream(Buffer::borrow(*written), options);
  HURRAY_PROPERTY(std::ranges::equal(again, tensors, same_data));
  HURRAY_PROPERTY(*encode_stream(again, options.descriptor) == *written);
}

}  // namespace

void fuzz_stream(Settings settings, ByteSpan input) {
  const ReadOptions options = read_options(settings);
  const Chunking chunking(settings);
  const auto tensors = read_stream(Buffer::borrow(input), options);
  for (const auto& other : {StreamReader(chunked(input, chunking), options).read_all(),
                            decode_in_chunks(input, options, chunking)}) {
    HURRAY_PROPERTY(other.ok() == tensors.ok());
    HURRAY_PROPERTY(tensors ? std::ranges::equal(*tensors, *other, same)
                            : other.error().to_string() == tensors.error().to_string());
  }
  if (settings.below(4) == 3) {
    StreamReader reader(breaking(input, settings), options);
    HURRAY_PROPERTY(!reader.read_all() && !reader.next());
  }
  Contiguous listener;
  const Status annotated = annotate_stream(input, listener, options);
  HURRAY_PROPERTY(listener.end == input.size() && annotated.ok() == tensors.ok());
  if (!tensors) {
    check_rejection(tensors.error(), input);
    HURRAY_PROPERTY(annotated.error().to_string() == tensors.error().to_string());
    return;
  }
  // A reader fills the buffers of a tensor that was dropped again.
  StreamReader reader(chunked(input, chunking), options);
  for (const Tensor& tensor : *tensors) {
    HURRAY_PROPERTY(same(**reader.next(), tensor));
    for (const Buffer& buffer : tensor.buffers) {
      HURRAY_PROPERTY(buffer.alignment() >= kMinAlignment);
    }
  }
  if (std::ranges::all_of(*tensors, is_small)) check_rewriting(*tensors, input, options);
}

}  // namespace hurray::fuzz
