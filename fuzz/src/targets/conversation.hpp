// What the client's and the server's targets share. No sockets: bytes go straight into a session.
#pragma once

#include "checks.hpp"
#include "hurray/net/session.hpp"

namespace hurray::fuzz {

/// The first message of `input`, or as much of it as there is.
inline ByteSpan first_message(ByteSpan input) {
  const Result<net::MessageHeader> header = net::decode_header(input);
  const std::size_t size = header ? net::kMessageHeaderSize + header->payload_length : input.size();
  return input.first(std::min(size, input.size()));
}

/// Whether `bytes` are a message. One that is has a stable encoding.
inline bool check_message(ByteSpan bytes) {
  const DescriptorOptions options{Mode::Permissive};
  const auto reencoded = [&](ByteSpan from) -> Result<Bytes> {
    HURRAY_ASSIGN(const net::MessageHeader header, net::decode_header(from));
    HURRAY_ASSIGN(const net::Message message,
                  net::decode_payload(header.type, from.subspan(net::kMessageHeaderSize), options));
    return *net::encode_message(header.stream, message, options);
  };
  const Result<Bytes> once = reencoded(bytes);
  HURRAY_PROPERTY(!once || *reencoded(*once) == *once);
  return once.ok();
}

inline void check_messages(ByteSpan input, bool all_valid) {
  for (ByteSpan message; !input.empty(); input = input.subspan(message.size())) {
    message = first_message(input);
    HURRAY_PROPERTY(check_message(message) || !all_valid);
  }
}

inline void choose_options(net::Options& options, Settings& settings) {
  options.max_message_size = settings.one_of({1U << 17, 1U << 17, 100U});
  options.memory_limit = settings.one_of<std::uint64_t>({kMemoryLimit, kMemoryLimit, 200});
  options.descriptor = descriptor_options(settings);
  if (settings.below(8) == 7) options.limits = {128, 3, 128, 64, 256};
  options.devices.offered = settings.one_of<std::vector<Device>>(
      {{Device::Cpu}, {Device::Cpu}, {Device::Cpu, Device::Cuda}, {Device::Cuda}});
  if (settings.flag()) {
    options.devices.has_room = [](Device device, std::uint64_t size) {
      return device == Device::Cpu || size < 64;
    };
  }
}

/// Feeds a session and keeps what it sends.
class Conversation {
 public:
  /// With `chunking`, bytes go both ways in chunks. The peer reads after every `patience` messages,
  /// and whenever the session will take no more.
  Conversation(net::Session& session, std::optional<Chunking> chunking, std::uint32_t patience)
      : session_(session), chunking_(chunking), patience_(patience) {}

  void feed(ByteSpan input) {
    while (!input.empty() && session_.status()) {
      ByteSpan message = first_message(input);
      input = input.subspan(message.size());
      while (!message.empty() && session_.status()) {
        if (session_.receive_buffer().empty()) drain();
        const std::size_t taken = session_.feed(message.first(chunk(message.size())));
        HURRAY_PROPERTY(taken > 0);
        message = message.subspan(taken);
      }
      if (++messages_ % patience_ == 0) drain();
    }
  }

  void drain() {
    for (auto parts = session_.send_buffers(); !parts.empty(); parts = session_.send_buffers()) {
      const ByteSpan part = parts[0].first(chunk(parts[0].size()));
      sent_.insert(sent_.end(), part.begin(), part.end());
      session_.sent(part.size());
    }
  }

  const Bytes& sent() const { return sent_; }

 private:
  std::size_t chunk(std::size_t size) { return chunking_ ? chunking_->next(size) : size; }

  net::Session& session_;
  std::optional<Chunking> chunking_;
  std::uint32_t patience_;
  std::uint32_t messages_ = 0;
  Bytes sent_;
};

}  // namespace hurray::fuzz
