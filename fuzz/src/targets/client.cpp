// Any bytes from a server: the client sends only valid messages, ends every exchange, delivers only
// valid tensors, and does the same in any chunking.
#include "conversation.hpp"

namespace hurray::fuzz {
namespace {

// What the client does first. The seeds' script gives each transcript the one that it answers.
enum class Opening : std::uint8_t { Get, ParallelGet, Put };

struct ClientOutcome {
  Bytes sent;
  std::vector<net::Reply> replies;
};

ClientOutcome run_client(Settings settings, ByteSpan input, bool in_chunks) {
  const Opening opening = settings.one_of({Opening::Get, Opening::ParallelGet, Opening::Put});
  net::ClientOptions options;
  choose_options(options, settings);
  if (settings.flag()) {
    options.devices.upload = [](const Buffer& host, const BufferHandle&) -> Result<Buffer> {
      if (host.bytes().size() > 100) return Error(ErrorKind::OutOfMemory, "the device is full");
      return host;
    };
  }
  net::ClientSession client(options);
  const Chunking chunking(settings);
  Conversation conversation(client, in_chunks ? std::optional(chunking) : std::nullopt,
                            settings.one_of({1U, 1U, 3U}));
  HURRAY_PROPERTY(!client.ping());
  const ByteSpan hello = first_message(input);
  conversation.feed(hello);

  const Tensor tensor = *make_tensor(ElementType::UInt8, {40}, *Buffer::allocate(40));
  const net::TensorRequest request{.key = "t",
                                   .device = settings.one_of({Device::Cpu, Device::Cuda}),
                                   .min_alignment = settings.one_of({64U, 4096U}),
                                   .flags = opening == Opening::Get ? 0 : net::kParallelOk};
  const std::vector<Result<std::uint32_t>> streams = {
      opening == Opening::Put ? client.put("t", tensor) : client.get(request), client.get(request),
      client.put("u", tensor), client.ping()};
  if (!settings.flag()) conversation.drain();
  conversation.feed(input.subspan(hello.size()));
  if (settings.flag()) client.abort(Error(ErrorKind::TimedOut, "the server is silent"));
  client.end_of_input();
  conversation.drain();

  ClientOutcome outcome{conversation.sent(), {}};
  for (const Result<std::uint32_t>& stream : streams) {
    if (!stream) continue;
    std::optional<net::Reply> reply = client.take(*stream);
    HURRAY_PROPERTY(reply && !client.take(*stream));
    HURRAY_PROPERTY(!reply->tensor || reply->status);
    outcome.replies.push_back(std::move(*reply));
  }
  return outcome;
}

bool same_reply(const net::Reply& a, const net::Reply& b) {
  return a.status.ok() == b.status.ok() && a.code == b.code &&
         a.tensor.has_value() == b.tensor.has_value() && (!a.tensor || same(*a.tensor, *b.tensor));
}

}  // namespace

void fuzz_client(Settings settings, ByteSpan input) {
  check_messages(input, false);
  const ClientOutcome whole = run_client(settings, input, false);
  const ClientOutcome chunks = run_client(settings, input, true);
  check_messages(whole.sent, true);
  HURRAY_PROPERTY(whole.sent == chunks.sent);
  HURRAY_PROPERTY(std::ranges::equal(whole.replies, chunks.replies, same_reply));
  for (const net::Reply& reply : whole.replies) {
    if (!reply.tensor) continue;
    const Status valid = validate(*reply.tensor, Depth::Full, {Mode::Permissive});
    HURRAY_PROPERTY(valid || is_uninterpretable(valid.error()));
  }
}

}  // namespace hurray::fuzz
