// The operations on streams.
#include <algorithm>

#include "containers.hpp"
#include "hurray/io/stream.hpp"

namespace hurray::conformance {
namespace {

// Gives `stream` in pieces of the sizes in `chunks`, taken in turn.
ByteSource in_chunks(ByteSpan stream, std::vector<std::uint64_t> chunks) {
  if (chunks.empty()) return memory_source(stream);
  return [whole = memory_source(stream), chunks = std::move(chunks),
          turn = std::size_t{0}](MutableByteSpan target) mutable {
    const auto size = std::clamp<std::uint64_t>(chunks[turn++ % chunks.size()], 1, target.size());
    return whole(target.first(static_cast<std::size_t>(size)));
  };
}

Result<std::vector<Tensor>> tensors_read(const Request& request) {
  return StreamReader(in_chunks(request.bytes("bytes"), request.list("chunks")),
                      request.read_options())
      .read_all();
}

Result<NamedValues> written(const std::vector<Tensor>& tensors, Mode mode) {
  HURRAY_ASSIGN(const Bytes stream, encode_stream(tensors, {.mode = mode}));
  return NamedValues{{"bytes", to_hex(stream)}};
}

}  // namespace

Result<NamedValues> stream_contents(ByteSpan stream, const std::vector<std::uint64_t>& chunks,
                                    Mode mode) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors,
                StreamReader(in_chunks(stream, chunks), {.descriptor = {.mode = mode}}).read_all());
  return contents_of(tensors);
}

Result<NamedValues> answer_read_stream(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, tensors_read(request));
  return contents_of(tensors);
}

Result<NamedValues> answer_read_incrementally(const Request& request) {
  const ByteSource arrived = in_chunks(request.bytes("bytes"), request.list("chunks"));
  StreamReader reader([&](MutableByteSpan target) -> Result<std::size_t> {
    HURRAY_ASSIGN(const std::size_t count, arrived(target));
    if (count == 0) return Error(ErrorKind::Io, "the read would block for ever");
    return count;
  });
  std::vector<Tensor> tensors;
  for (std::uint64_t left = request.get("take"); left > 0; --left) {
    HURRAY_ASSIGN(std::optional<Tensor> tensor, reader.next());
    tensors.push_back(std::move(tensor.value()));
  }
  return contents_of(tensors);
}

Result<NamedValues> answer_write_stream(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, request.tensors());
  return written(tensors, Mode::Strict);
}

Result<NamedValues> answer_relay(const Request& request) {
  HURRAY_ASSIGN(const std::vector<Tensor> tensors, tensors_read(request));
  return written(tensors, request.mode());
}

}  // namespace hurray::conformance
