#include <utility>

#include "net/ucx/transport.hpp"

namespace hurray::net::ucx {
namespace {

const ucp_request_param_t kPlainRequest = {};

// A forced close needs a few calls and nothing of the peer.
constexpr int kProgressCallsToClose = 1000;

// A failure also ends the request under way, which is where we learn of it.
void ignore_failure(void* /*argument*/, ucp_ep_h /*endpoint*/, ucs_status_t /*status*/) {}

}  // namespace

Remote::~Remote() {
  if (makes_progress_ && endpoint_ != nullptr) {
    ucp_request_param_t forced = {};
    forced.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS;
    forced.flags = UCP_EP_CLOSE_FLAG_FORCE;
    void* closing = api().ucp_ep_close_nbx(endpoint_, &forced);
    if (UCS_PTR_IS_PTR(closing)) {
      for (int call = 0; call < kProgressCallsToClose &&
                         api().ucp_request_check_status(closing) == UCS_INPROGRESS;
           ++call) {
        api().ucp_worker_progress(worker_.get());
      }
      api().ucp_request_free(closing);
    }
  }
  if (request_ != nullptr) api().ucp_request_free(request_);
  if (key_ != nullptr) api().ucp_rkey_destroy(key_);
}

Status Remote::connect(const DestinationKey& key) {
  ucp_ep_params_t params = {};
  params.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
  params.address = reinterpret_cast<const ucp_address_t*>(key.worker_address.data());
  if (makes_progress_) {
    params.field_mask |= UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    params.err_mode = UCP_ERR_HANDLING_MODE_PEER;
    params.err_handler.cb = ignore_failure;
  }
  HURRAY_TRY(check(api().ucp_ep_create(worker_.get(), &params, &endpoint_), "reach the peer"));
  return check(api().ucp_ep_rkey_unpack(endpoint_, key.packed_key.data(), &key_), "use the key");
}

Status Remote::get(MutableByteSpan bytes, std::uint64_t address) {
  return begin(
      api().ucp_get_nbx(endpoint_, bytes.data(), bytes.size(), address, key_, &kPlainRequest));
}

Status Remote::put(ByteSpan bytes, std::uint64_t address) {
  return begin(
      api().ucp_put_nbx(endpoint_, bytes.data(), bytes.size(), address, key_, &kPlainRequest));
}

Status Remote::flush() { return begin(api().ucp_ep_flush_nbx(endpoint_, &kPlainRequest)); }

Status Remote::begin(ucs_status_ptr_t request) {
  if (!UCS_PTR_IS_PTR(request)) return check(UCS_PTR_STATUS(request), "write");
  request_ = request;
  return check(makes_progress_ ? UCS_OK : UCS_ERR_UNSUPPORTED, "write directly");
}

Result<Remote::State> Remote::advance() {
  if (request_ == nullptr) return State::Idle;
  const bool is_waiting = worker_.progress().is_waiting;
  const ucs_status_t status = api().ucp_request_check_status(request_);
  if (status == UCS_INPROGRESS) return is_waiting ? State::Waiting : State::Busy;
  api().ucp_request_free(std::exchange(request_, nullptr));
  HURRAY_TRY(check(status, "write"));
  return State::Idle;
}

}  // namespace hurray::net::ucx
