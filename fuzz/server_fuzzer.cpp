// Any bytes from a client: the server answers only in valid messages, keeps only valid tensors, and
// gives all of its memory back.
#include "hurray/io/stream.hpp"
#include "session_fuzzing.hpp"

using namespace hurray;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  net::Store store(1 << 20);
  fuzz::expect(
      store.add("t", *make_tensor(ElementType::UInt8, {4, 4}, *Buffer::allocate(16))).ok());
  net::ServerOptions options;
  options.allow_put = true;
  options.max_message_size = 1 << 17;
  options.memory_limit = options.transcode_limit = 1 << 16;
  const net::Service service(store, options);
  {
    net::ServerSession server(service);
    if (size == 0 || data[0] != 0x01) {  // Unless the input opens with a HELLO of its own.
      fuzz::converse(server, *net::encode_message(1, net::ClientHello{{1, 4096}}));
    }
    fuzz::converse(server, {data, size});
  }
  fuzz::expect(service.memory_in_flight() == 0);
  for (const std::string& key : store.keys()) {
    fuzz::expect(validate_for_writing(*store.find(key)).ok());
  }
  return 0;
}
