// A sender that calls UCX itself, in this process, on loopback or shared memory.
#pragma once

#include <cstdlib>
#include <thread>

#include "net/ucx/keys.hpp"
#include "net/ucx/worker/library.hpp"
#include "samples.hpp"

// One of the functions that our worker does without.
#define HURRAY_UCP(name) \
  reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libucp.so.0", RTLD_LAZY), #name))

namespace hurray::test {

class UcxPeer {
 public:
  static bool can_be_had() {
    setenv("UCX_MEM_EVENTS", "no", 1);
    setenv("UCX_HANDLE_ERRORS", "none", 1);
    setenv("UCX_LOG_LEVEL", "fatal", 1);
    setenv("UCX_NET_DEVICES", "lo", 1);
    setenv("UCX_TCP_AF_PRIO", "inet", 1);
    return api.load();
  }

  UcxPeer(net::RdmaTransport transport, const net::RdmaRegister& region)
      : address_(region.remote_address) {
    const bool is_tcp = transport == net::RdmaTransport::Network;
    setenv("UCX_TLS", is_tcp ? "tcp" : "sysv", 1);
    ucp_params_t features = {};
    features.field_mask = UCP_PARAM_FIELD_FEATURES;
    features.features = UCP_FEATURE_RMA;
    EXPECT_EQ(api.ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &features, nullptr, &context_), 0);
    const ucp_worker_params_t plain = {};
    EXPECT_EQ(api.ucp_worker_create(context_, &plain, &worker_), 0);

    // A put to a segment needs only the key, so that endpoint leads to our own worker.
    const auto key = *net::ucx::decode_destination_key(transport, region.rkey);
    ucp_address_t* own = nullptr;
    std::size_t size = 0;
    EXPECT_EQ(api.ucp_worker_get_address(worker_, &own, &size), 0);
    ucp_ep_params_t to = {};
    to.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER;
    to.address = is_tcp ? reinterpret_cast<const ucp_address_t*>(key.worker_address.data()) : own;
    to.err_handler = {[](void* flag, ucp_ep_h, ucs_status_t) { *static_cast<bool*>(flag) = true; },
                      &has_failed_};
    EXPECT_EQ(api.ucp_ep_create(worker_, &to, &endpoint_), 0);
    EXPECT_EQ(api.ucp_ep_rkey_unpack(endpoint_, key.packed_key.data(), &key_), 0);
    HURRAY_UCP(ucp_worker_release_address)(worker_, own);
  }
  UcxPeer(const UcxPeer&) = delete;
  UcxPeer& operator=(const UcxPeer&) = delete;
  ~UcxPeer() {
    HURRAY_UCP(ucp_rkey_destroy)(key_);
    HURRAY_UCP(ucp_worker_destroy)(worker_);
    HURRAY_UCP(ucp_cleanup)(context_);
  }

  /// These give whether the other end has carried the request out.
  bool put(std::uint64_t offset, const Bytes& bytes) {
    const std::uint64_t address = address_ + offset;
    return finish(api.ucp_put_nbx(endpoint_, bytes.data(), bytes.size(), address, key_, &plain_)) &&
           finish(api.ucp_ep_flush_nbx(endpoint_, &plain_));
  }
  bool get(std::uint64_t offset, Bytes& bytes) {
    const std::uint64_t address = address_ + offset;
    return finish(api.ucp_get_nbx(endpoint_, bytes.data(), bytes.size(), address, key_, &plain_));
  }

 private:
  bool finish(ucs_status_ptr_t request) const {
    if (!UCS_PTR_IS_PTR(request)) return request == nullptr;
    while (!has_failed_ && api.ucp_request_check_status(request) == UCS_INPROGRESS) {
      if (api.ucp_worker_progress(worker_) == 0) std::this_thread::yield();
    }
    const bool has_succeeded = api.ucp_request_check_status(request) == UCS_OK;
    api.ucp_request_free(request);
    return has_succeeded;
  }

  static inline net::ucx::Library api;

  std::uint64_t address_;
  ucp_request_param_t plain_ = {};
  bool has_failed_ = false;
  ucp_context_h context_ = nullptr;
  ucp_worker_h worker_ = nullptr;
  ucp_ep_h endpoint_ = nullptr;
  ucp_rkey_h key_ = nullptr;
};

}  // namespace hurray::test
