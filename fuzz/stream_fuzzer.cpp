// Any bytes: every way to read a stream agrees, and what is read can be written and read again.
#include "container_checks.hpp"
#include "hurray/io/annotate.hpp"
#include "hurray/io/faults.hpp"
#include "hurray/io/stream.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hurray;
  using namespace hurray::fuzz;
  const ByteSpan input(data, size);
  const ReadOptions options = options_for(size);

  const auto tensors = read_stream(Buffer::borrow(input), options);
  const auto in_chunks = StreamReader(chunked(input), options).read_all();
  Contiguous listener;
  const Status annotated = annotate_stream(input, listener, options);
  expect(listener.end == size);
  expect(in_chunks.ok() == tensors.ok() && annotated.ok() == tensors.ok());
  if (!tensors) {
    const Error& error = tensors.error();
    expect(!error.clause().id.empty() && error.offset().value_or(UINT64_MAX) <= size);
    expect(in_chunks.error().to_string() == error.to_string());
    expect(annotated.error().to_string() == error.to_string());
    return 0;
  }
  expect(std::ranges::equal(*tensors, *in_chunks, same));
  for (const Tensor& tensor : *tensors) {
    for (const Buffer& buffer : tensor.buffers) expect(buffer.alignment() >= kMinAlignment);
  }
  if (!std::ranges::all_of(*tensors, is_small)) return 0;

  const bool faultless = stream_writer_faults(input, options).empty();
  const Result<Bytes> written = encode_stream(*tensors, options.descriptor);
  if (!written) {
    expect(!faultless || written.error().kind() == ErrorKind::Unsupported ||
           std::ranges::any_of(*tensors, [](const Tensor& t) { return !t.members.empty(); }));
    return 0;
  }
  expect(written->size() == size);
  expect(std::ranges::equal(*read_stream(Buffer::borrow(*written), options), *tensors, same_data));
  return 0;
}
