// UCX, loaded at run time, and owners of its handles.
#pragma once

#include <ucp/api/ucp.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "hurray/core/bytes.hpp"
#include "hurray/core/result.hpp"
#include "hurray/net/data_plane.hpp"

namespace hurray::net::ucx {

// clang-format off
#define HURRAY_UCX_FUNCTIONS(X)                                                                   \
  X(ucs_status_string) X(ucp_config_read) X(ucp_config_modify) X(ucp_config_release)              \
  X(ucp_init_version) X(ucp_cleanup)                                                              \
  X(ucp_mem_map) X(ucp_mem_query) X(ucp_mem_unmap) X(ucp_rkey_pack) X(ucp_rkey_buffer_release)    \
  X(ucp_worker_create) X(ucp_worker_destroy) X(ucp_worker_progress) X(ucp_worker_arm)             \
  X(ucp_worker_get_address) X(ucp_worker_release_address)                                         \
  X(ucp_ep_create) X(ucp_ep_close_nbx) X(ucp_ep_rkey_unpack) X(ucp_rkey_destroy)                  \
  X(ucp_get_nbx) X(ucp_put_nbx) X(ucp_ep_flush_nbx) X(ucp_request_check_status) X(ucp_request_free)
// clang-format on

struct Api {
#define HURRAY_UCX_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(*-macro-parentheses)
  HURRAY_UCX_FUNCTIONS(HURRAY_UCX_MEMBER)
#undef HURRAY_UCX_MEMBER
};

/// Only after load_ucx() has succeeded.
const Api& api();

/// An error that says what UCX could not do, unless `status` is UCS_OK.
Status check(ucs_status_t status, const char* action);

/// UCX's settings, which override the environment's.
using Settings = std::vector<std::pair<std::string, std::string>>;

using Context = std::shared_ptr<ucp_context>;
Result<Context> open_context(const Settings& settings);

/// Registered memory.
class Registration {
 public:
  /// With a null `address`, UCX allocates the memory, and frees it with the registration.
  static Result<Registration> make(const Context& context, void* address, std::size_t size);

  void* address() const { return address_; }
  const Bytes& packed_key() const { return packed_key_; }

 private:
  std::shared_ptr<ucp_mem> handle_;
  void* address_ = nullptr;
  Bytes packed_key_;
};

/// A worker, with whatever it listens on. It serves its peers only within progress().
class Worker {
 public:
  /// Its events go to the epoll descriptor `events`, if that is not -1.
  static Result<Worker> make(const Context& context, int events);

  ucp_worker_h get() const { return handle_.get(); }
  const Bytes& address() const { return address_; }

  /// Works for a moment.
  RdmaDestination::Advance progress() const;

 private:
  std::shared_ptr<ucp_worker> handle_;
  Bytes address_;
};

}  // namespace hurray::net::ucx
