#include <fcntl.h>
#include <sys/epoll.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <system_error>
#include <utility>

#include "hurray/net/sockets.hpp"
#include "net/ucx/transport.hpp"

namespace hurray::net {
namespace ucx {
namespace {

// Over shared memory a put is a copy, which holds up the connection's thread.
constexpr std::size_t kPutSize = std::size_t{16} << 20;

Status check_length(std::uint64_t length) {
  HURRAY_EXPECT(length >= sizeof(Token), Unsupported, "the tensor's size",
                cat("at least ", sizeof(Token), " bytes, for RDMA"), length);
  return {};
}

// Reads the token back, puts the buffers piece by piece, and flushes.
class Source final : public RdmaSource {
 public:
  Source(RdmaTransport kind, std::shared_ptr<Transport> transport, std::vector<Buffer> buffers)
      : kind_(kind), transport_(std::move(transport)), buffers_(std::move(buffers)) {
    for (const Buffer& buffer : buffers_) {
      if (buffer.size() > 0) unwritten_.push_back(buffer.bytes());
      length_ += buffer.size();
    }
  }

  RdmaRegister registration() const override { return {0, length_, encode_key(kind_, token_)}; }

  Status start(const RdmaRegister& destination) override {
    HURRAY_ASSIGN(DestinationKey key, decode_destination_key(kind_, destination.rkey));
    HURRAY_ASSIGN(remote_, transport_->reach(destination, std::move(key)));
    address_ = destination.remote_address;
    return remote_->get(found_, address_ + length_ - found_.size());
  }

  Result<Advance> advance() override {
    HURRAY_ASSIGN(const Remote::State state, remote_->advance());
    if (state != Remote::State::Idle) return Advance{.is_waiting = state == Remote::State::Waiting};
    HURRAY_EXPECT(found_ == token_, Refused, "the region",
                  "one that the peer has marked with our token", "another");
    const Advance advance{.bytes = std::exchange(last_put_, 0), .is_done = is_flushed_};
    if (!unwritten_.empty()) {
      HURRAY_TRY(put_next());
    } else if (!std::exchange(is_flushed_, true)) {
      HURRAY_TRY(remote_->flush());
    }
    return advance;
  }

 private:
  Status put_next() {
    ByteSpan& rest = unwritten_.front();
    last_put_ = std::min(rest.size(), kPutSize);
    HURRAY_TRY(remote_->put(rest.first(last_put_), address_));
    address_ += last_put_;
    rest = rest.subspan(last_put_);
    if (rest.empty()) unwritten_.pop_front();
    return {};
  }

  RdmaTransport kind_;
  std::shared_ptr<Transport> transport_;
  std::vector<Buffer> buffers_;
  std::deque<ByteSpan> unwritten_;
  std::uint64_t length_ = 0;
  Token token_ = random_token();
  Token found_ = {};
  std::uint64_t address_ = 0;
  std::size_t last_put_ = 0;
  bool is_flushed_ = false;
  std::unique_ptr<Remote> remote_;  // Last, so that it goes before the memory that it uses.
};

class Plane final : public DataPlane {
 public:
  Plane(RdmaTransport kind, std::shared_ptr<Transport> transport)
      : kind_(kind), transport_(std::move(transport)) {}

  Result<std::unique_ptr<RdmaSource>> source(std::vector<Buffer> buffers) override {
    std::unique_ptr<RdmaSource> made =
        std::make_unique<Source>(kind_, transport_, std::move(buffers));
    HURRAY_TRY(check_length(made->registration().length));
    return made;
  }

  Result<std::unique_ptr<RdmaDestination>> destination(const RdmaRegister& source,
                                                       Allocate allocate) override {
    HURRAY_ASSIGN(const Token token, decode_source_key(kind_, source.rkey));
    HURRAY_TRY(check_length(source.length));
    return transport_->receive(source.length, token, allocate);
  }

 private:
  RdmaTransport kind_;
  std::shared_ptr<Transport> transport_;
};

}  // namespace
}  // namespace ucx

Result<UcxPlane> open_ucx(RdmaTransport transport, ByteSpan local_ip) {
  HURRAY_TRY(load_ucx());
  if (transport == RdmaTransport::SharedMemory) {
    return UcxPlane{std::make_shared<ucx::Plane>(transport, ucx::shared_memory_transport())};
  }
  const int events = epoll_create1(EPOLL_CLOEXEC);
  UcxPlane opened{
      std::make_shared<ucx::Plane>(transport, ucx::network_transport(local_ip, events))};
  if (events != -1) opened.events = fcntl(events, F_DUPFD_CLOEXEC, 0);
  if (opened.events != -1) return opened;
  return Error(ErrorKind::Io, cat("cannot wait for UCX: ", std::generic_category().message(errno)));
}

}  // namespace hurray::net
