#include "hurray/net/session.hpp"

#include <algorithm>
#include <utility>

#include "net/endpoint.hpp"

namespace hurray::net {

Session::Session(std::unique_ptr<Endpoint> endpoint) : endpoint_(std::move(endpoint)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

MutableByteSpan Session::receive_buffer() { return endpoint_->receive_buffer(); }
void Session::received(std::size_t count) { endpoint_->received(count); }

std::size_t Session::feed(ByteSpan input) {
  std::size_t taken = 0;
  while (taken < input.size()) {
    const MutableByteSpan target = receive_buffer();
    if (target.empty()) break;
    const std::size_t count = std::min(target.size(), input.size() - taken);
    std::copy_n(input.data() + taken, count, target.data());
    received(count);
    taken += count;
  }
  return taken;
}

void Session::end_of_input() { endpoint_->end_of_input(); }
void Session::abort(const Error& reason) { endpoint_->abort(reason); }
std::vector<ByteSpan> Session::send_buffers() const { return endpoint_->send_buffers(); }
void Session::sent(std::size_t count) { endpoint_->sent(count); }
bool Session::advance_rdma() { return endpoint_->advance_rdma(); }
const RdmaReport& Session::rdma_report() const { return endpoint_->rdma_report(); }
const std::optional<Hello>& Session::peer() const { return endpoint_->peer(); }
const Status& Session::status() const { return endpoint_->status(); }
bool Session::is_busy() const { return endpoint_->is_busy(); }
std::uint64_t Session::progress() const { return endpoint_->progress(); }

}  // namespace hurray::net
