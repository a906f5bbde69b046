// Any bytes from a server: the client sends only valid messages, ends every exchange, and delivers
// only valid tensors.
#include "hurray/io/stream.hpp"
#include "session_fuzzing.hpp"

using namespace hurray;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  net::ClientOptions options;
  options.max_message_size = 1 << 17;
  options.memory_limit = 1 << 16;
  net::ClientSession client(options);

  // The input may open with a HELLO of its own.
  ByteSpan input(data, size);
  if (size > 0 && data[0] == 0x02) {
    while (!input.empty() && !client.peer() && client.feed(input.first(1)) == 1) {
      input = input.subspan(1);
    }
    if (!client.peer()) return 0;
  } else {
    fuzz::converse(client, *net::encode_message(1, net::ServerHello{{1, 4096}}));
  }
  const Tensor tensor = *make_tensor(ElementType::UInt8, {4}, *Buffer::allocate(4));
  const std::vector<Result<std::uint32_t>> streams = {
      client.get({.key = "t", .flags = net::kParallelOk}), client.get({"t"}),
      client.put("t", tensor), client.ping()};
  fuzz::converse(client, input);
  client.end_of_input();
  for (const Result<std::uint32_t>& stream : streams) {
    if (!stream) continue;
    const std::optional<net::Reply> reply = client.take(*stream);
    fuzz::expect(reply && (!reply->tensor || validate_for_writing(*reply->tensor).ok()));
  }
  return 0;
}
