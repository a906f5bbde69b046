// UCX's functions. They are loaded at run time, so that a build needs only UCX's headers.
#pragma once

#include <dlfcn.h>
#include <ucp/api/ucp.h>

namespace hurray::net::ucx {

// clang-format off
#define HURRAY_UCX_FUNCTIONS(X)                                                                 \
  X(ucs_status_string) X(ucp_init_version) X(ucp_mem_map) X(ucp_rkey_pack)                      \
  X(ucp_worker_create) X(ucp_worker_get_address) X(ucp_worker_get_efd) X(ucp_worker_progress)   \
  X(ucp_worker_arm) X(ucp_ep_create) X(ucp_ep_rkey_unpack)                                      \
  X(ucp_get_nbx) X(ucp_put_nbx) X(ucp_ep_flush_nbx) X(ucp_request_check_status) X(ucp_request_free)
// clang-format on

struct Library {
  /// If it fails, dlerror() says why.
  bool load() {
    void* library = dlopen("libucp.so.0", RTLD_LAZY);
    if (library == nullptr) return false;
#define HURRAY_UCX_FIND(name)                                     \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #name)); \
  if (name == nullptr) return false;
    HURRAY_UCX_FUNCTIONS(HURRAY_UCX_FIND)
#undef HURRAY_UCX_FIND
    return true;
  }

#define HURRAY_UCX_MEMBER(name) decltype(&::name) name = nullptr;
  HURRAY_UCX_FUNCTIONS(HURRAY_UCX_MEMBER)
#undef HURRAY_UCX_MEMBER
};

}  // namespace hurray::net::ucx
