// Any bytes from a client: the server sends only valid messages, gives back all its memory, does
// the same in any chunking, and keeps only tensors that our own client can fetch again.
#include "conversation.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/tensor/view.hpp"

namespace hurray::fuzz {
namespace {

// The small tensors of the file that the network vectors ask for.
const std::vector<NamedTensor>& fixture() {
  static const std::vector<NamedTensor> tensors = [] {
    std::vector<NamedTensor> all = *FileReader::open(HURRAY_NETWORK_FIXTURE)->read_all();
    std::erase_if(all, [](const NamedTensor& named) { return !is_small(named.tensor); });
    return all;
  }();
  return tensors;
}

// Only those that the input names, since adding one validates it.
net::Store store_for(ByteSpan input, Settings& settings) {
  net::Store store(settings.one_of<std::uint64_t>({1 << 20, 1 << 20, 100}));
  for (const NamedTensor& named : fixture()) {
    if (as_text(input).find(named.name) == std::string_view::npos) continue;
    HURRAY_PROPERTY(store.add(named.name, named.tensor).ok());
  }
  return store;
}

void pass_bytes(net::Session& from, net::Session& to) {
  for (auto parts = from.send_buffers(); !parts.empty(); parts = from.send_buffers()) {
    HURRAY_PROPERTY(to.feed(parts[0]) == parts[0].size());
    from.sent(parts[0].size());
  }
}

void check_fetching(const net::Store& store, const std::string& key, Settings& settings) {
  const Tensor stored = *store.find(key);
  if (!is_small(stored) || !validate(stored, Depth::Full)) return;
  net::ServerOptions options;
  options.transcode_limit = kMemoryLimit;
  net::ServerSession server{net::Service(store, options)};
  net::ClientSession client;
  pass_bytes(client, server);
  pass_bytes(server, client);
  const std::uint32_t stream = *client.get(
      {.key = key, .layouts = {{LayoutTag(1 + settings.below(11))}}, .flags = settings.below(4)});
  pass_bytes(client, server);
  pass_bytes(server, client);
  const std::optional<net::Reply> reply = client.take(stream);
  HURRAY_PROPERTY(reply && reply->tensor);
  const auto before = read_elements(stored);
  const auto after = read_elements(*reply->tensor);
  HURRAY_PROPERTY(!before || !after || stored.descriptor.quantization || *before == *after);
}

Bytes run_server(Settings settings, ByteSpan input, bool in_chunks) {
  net::ServerOptions options;
  choose_options(options, settings);
  options.allow_put = settings.below(4) != 3;
  options.transcode_limit = settings.one_of<std::uint64_t>({kMemoryLimit, 0, 100});
  options.max_shards = settings.one_of({4U, 1U, 64U});
  options.max_streams = settings.one_of({64U, 2U, 1U});
  const net::Service service(store_for(input, settings), options);
  const Chunking chunking(settings);
  Bytes sent;
  {
    net::ServerSession server(service);
    Conversation conversation(server, in_chunks ? std::optional(chunking) : std::nullopt,
                              settings.one_of({1U, 3U, 100U}));
    conversation.feed(input);
    HURRAY_PROPERTY(service.memory_in_flight() <= options.memory_limit);
    if (settings.flag()) server.abort(Error(ErrorKind::TimedOut, "the client is silent"));
    server.end_of_input();
    conversation.drain();
    sent = conversation.sent();
  }
  HURRAY_PROPERTY(service.memory_in_flight() == 0);
  if (in_chunks) return sent;
  for (const std::string& key : service.store().keys()) {
    HURRAY_PROPERTY(validate_for_writing(*service.store().find(key), options.descriptor).ok());
    check_fetching(service.store(), key, settings);
  }
  return sent;
}

}  // namespace

void fuzz_server(Settings settings, ByteSpan input) {
  check_messages(input, false);
  const Bytes sent = run_server(settings, input, false);
  check_messages(sent, true);
  HURRAY_PROPERTY(run_server(settings, input, true) == sent);
}

}  // namespace hurray::fuzz
