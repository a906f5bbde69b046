// Between two ends on one machine: the network protocol over TCP, and shared memory.
#include <algorithm>
#include <memory>

#include "hurray/descriptor/builder.hpp"
#include "hurray/io/shared_memory.hpp"
#include "hurray/net/sockets.hpp"
#include "io_support.hpp"

namespace hurray::bench {
namespace {

// Each side has one thread that sends and one that receives. The baseline reads into one buffer
// again and again; our caller drops each tensor before asking for the next.
Comparison getting() {
  constexpr std::size_t kSize = 256 * kMiB;
  struct Job {
    Tensor sent = numbered_tensor(kSize);
    std::optional<net::Server> server;
    std::optional<net::Client> client;
    Tensor received;
    Channel socket{Channel::Kind::LoopbackTcp};
    Buffer raw = *Buffer::allocate_uninitialized(kSize);
  };
  const auto job = std::make_shared<Job>();
  net::Store store;
  checked(store.add("tensor", job->sent));
  net::ServerOptions options;
  options.threads = 1;
  job->server = *checked(net::Server::listen(store, "127.0.0.1:0", options));
  job->client = *checked(net::Client::connect(job->server->address()));

  const auto ours = [job] {
    job->received = {};
    job->received = *checked(job->client->get({"tensor"}));
  };
  const auto bare = [job] {
    Channel& socket = job->socket;
    socket.transfer([&] { write_raw(socket.writing_end(), job->sent.buffers[0].bytes()); },
                    [&] { read_raw(socket.reading_end(), job->raw.writable_bytes()); });
  };
  return {Unit::GigabytesPerSecond,
          {"ours", repeating(ours), kSize},
          {{"a bare socket", repeating(bare), kSize}},
          [job] {
            const ByteSpan sent = job->sent.buffers[0].bytes();
            require(same_bytes(job->received.buffers[0].bytes(), sent) &&
                        same_bytes(job->raw.bytes(), sent),
                    "both deliver the bytes");
          }};
}

// A segment that its producer has filled in place. One handover is the whole loan: it is sent,
// mapped and validated, its last byte is read, and the producer hears of its release.
class Handover {
 public:
  explicit Handover(std::size_t size) : segment_(filled_segment(size)) {}

  void run() {
    const SegmentLoan loan = *checked(segment_.send(socket_.writing_end()));
    {
      const FileReader file = *checked(receive_segment(socket_.reading_end()));
      last_byte_ = checked(file.read("tensor"))->buffers[0].bytes().back();
    }
    checked(loan.wait());
  }

  bool has_arrived() const { return last_byte_ == kFill; }

 private:
  static constexpr std::uint8_t kFill = 0x5A;

  static SharedSegment filled_segment(std::size_t size) {
    const NamedTensor tensor{"tensor", {*DescriptorBuilder(ElementType::UInt8, {size}).build()}};
    SharedSegment segment = *checked(SharedSegment::create({&tensor, 1}));
    std::ranges::fill(segment.contents().read("tensor")->buffers[0].writable_bytes(), kFill);
    return segment;
  }

  SharedSegment segment_;
  Channel socket_{Channel::Kind::UnixSocket};
  std::uint8_t last_byte_ = 0;
};

Comparison handing_over() {
  const auto large = std::make_shared<Handover>(1024 * kMiB);
  const auto small = std::make_shared<Handover>(kMiB);
  return {Unit::Milliseconds,
          {"ours", repeating([large] { large->run(); })},
          {{"ours, for 1 MiB", repeating([small] { small->run(); })}},
          [=] { require(large->has_arrived() && small->has_arrived(), "the data arrives"); }};
}

const bool transport_rows = add("net.get", 0.9, getting) && add("shm.handover", 0.5, handing_over);

}  // namespace
}  // namespace hurray::bench
