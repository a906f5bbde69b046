// A get through the RDMA data plane, against UCX alone. Both stay on loopback or shared memory.
#if __has_include(<ucp/api/ucp.h>)

#include <dlfcn.h>
#include <ucp/api/ucp.h>

#include <atomic>
#include <cstdlib>
#include <memory>
#include <thread>

#include "hurray/net/sockets.hpp"
#include "io_support.hpp"

#define HURRAY_UCP(name) reinterpret_cast<decltype(&(name))>(ucp_symbol(#name))

namespace hurray::bench {
namespace {

constexpr std::size_t kPutBytes = 256 * kMiB;

// Left to itself, UCX would take over signals and hook the memory functions that other rows time.
void* load_ucx() {
  setenv("UCX_MEM_EVENTS", "no", 1);
  setenv("UCX_HANDLE_ERRORS", "none", 1);
  return dlopen("libucp.so.0", RTLD_NOW);
}

void* ucp_symbol(const char* name) {
  static void* const library = load_ucx();
  return dlsym(library, name);
}

void succeed(ucs_status_t status) { require(status == UCS_OK, "UCX succeeds"); }

// UCX at its best: one endpoint and one registered region, used again and again, with both sides
// spinning. Nothing is released before the process ends.
class BarePut {
 public:
  explicit BarePut(bool over_tcp) : over_tcp_(over_tcp) {
    ucp_context_h receiving = start(receiver_);
    start(sender_);
    ucp_mem_map_params_t region = {};
    region.field_mask = UCP_MEM_MAP_PARAM_FIELD_LENGTH | UCP_MEM_MAP_PARAM_FIELD_FLAGS;
    region.length = kPutBytes;
    region.flags = UCP_MEM_MAP_ALLOCATE;
    ucp_mem_h memory = nullptr;
    succeed(HURRAY_UCP(ucp_mem_map)(receiving, &region, &memory));
    ucp_mem_attr_t mapped = {};
    mapped.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS;
    succeed(HURRAY_UCP(ucp_mem_query)(memory, &mapped));
    target_ = static_cast<const std::uint8_t*>(mapped.address);

    void* packed = nullptr;
    ucp_address_t* address = nullptr;
    std::size_t size = 0;
    succeed(HURRAY_UCP(ucp_rkey_pack)(receiving, memory, &packed, &size));
    succeed(HURRAY_UCP(ucp_worker_get_address)(receiver_, &address, &size));
    ucp_ep_params_t peer = {};
    peer.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS;
    peer.address = address;
    succeed(HURRAY_UCP(ucp_ep_create)(sender_, &peer, &endpoint_));
    succeed(HURRAY_UCP(ucp_ep_rkey_unpack)(endpoint_, packed, &key_));
  }

  void run(ByteSpan bytes) const {
    std::atomic<bool> done = false;
    std::thread receiving([&] {
      while (over_tcp_ && !done) progress_(receiver_);
    });
    const ucp_request_param_t plain = {};
    const auto address = reinterpret_cast<std::uintptr_t>(target_);
    finish(HURRAY_UCP(ucp_put_nbx)(endpoint_, bytes.data(), bytes.size(), address, key_, &plain));
    finish(HURRAY_UCP(ucp_ep_flush_nbx)(endpoint_, &plain));
    done = true;
    receiving.join();
  }

  ByteSpan received() const { return {target_, kPutBytes}; }

 private:
  ucp_context_h start(ucp_worker_h& worker) const {
    ucp_config_t* config = nullptr;
    succeed(HURRAY_UCP(ucp_config_read)(nullptr, nullptr, &config));
    succeed(HURRAY_UCP(ucp_config_modify)(config, "TLS", over_tcp_ ? "tcp" : "sysv"));
    succeed(HURRAY_UCP(ucp_config_modify)(config, "NET_DEVICES", "lo"));
    ucp_params_t params = {};
    params.field_mask = UCP_PARAM_FIELD_FEATURES;
    params.features = UCP_FEATURE_RMA;
    ucp_context_h context = nullptr;
    succeed(HURRAY_UCP(ucp_init_version)(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &context));
    const ucp_worker_params_t plain = {};
    succeed(HURRAY_UCP(ucp_worker_create)(context, &plain, &worker));
    return context;
  }

  void finish(ucs_status_ptr_t request) const {
    if (!UCS_PTR_IS_PTR(request)) return succeed(UCS_PTR_STATUS(request));
    const auto status_of = HURRAY_UCP(ucp_request_check_status);
    while (status_of(request) == UCS_INPROGRESS) progress_(sender_);
    succeed(status_of(request));
    HURRAY_UCP(ucp_request_free)(request);
  }

  bool over_tcp_;
  decltype(&ucp_worker_progress) progress_ = HURRAY_UCP(ucp_worker_progress);
  ucp_worker_h sender_ = nullptr;
  ucp_worker_h receiver_ = nullptr;
  ucp_ep_h endpoint_ = nullptr;
  ucp_rkey_h key_ = nullptr;
  const std::uint8_t* target_ = nullptr;
};

// Our worker sends TCP segments of 64 KiB, and UCX's default is 8 KiB. The baseline sends those of
// `segment_size`.
Comparison getting_by(net::RdmaTransport transport, const char* segment_size = "8k") {
  setenv("UCX_TCP_TX_SEG_SIZE", segment_size, 1);
  checked(net::check_rdma(net::RdmaTransport::Network));  // The baseline always needs UCX.
  struct Job {
    BarePut bare;
    Tensor sent = numbered_tensor(kPutBytes);
    std::optional<net::Server> server = {};
    std::optional<net::Client> client = {};
    Tensor received = {};
  };
  const auto job = std::make_shared<Job>(Job{BarePut(transport == net::RdmaTransport::Network)});
  net::Store store;
  checked(store.add("tensor", job->sent));
  net::ServerOptions serving;
  net::ClientOptions asking;
  serving.threads = 1;
  serving.rdma.transport = asking.rdma.transport = transport;
  job->server = *checked(net::Server::listen(store, "127.0.0.1:0", serving));
  job->client = *checked(net::Client::connect(job->server->address(), asking));

  const auto ours = [job] {
    job->received = {};
    job->received = *checked(job->client->get({"tensor"}));
  };
  const ByteSpan sent = job->sent.buffers[0].bytes();
  return {Unit::GigabytesPerSecond,
          {"ours", repeating(ours), kPutBytes},
          {{"a bare UCX put", repeating([job, sent] { job->bare.run(sent); }), kPutBytes}},
          [job, sent] {
            const net::RdmaReport report = job->client->rdma_report();
            require(report.bytes > 0 && report.fallback.ok(), "no frames are used");
            require(same_bytes(job->received.buffers[0].bytes(), sent) &&
                        same_bytes(job->bare.received(), sent),
                    "both deliver the bytes");
          }};
}

const bool ucx_rows =
    add("net.get.ucx", 0.9, [] { return getting_by(net::RdmaTransport::Network); }) &&
    add("net.get.ucx.tuned", 0.9, [] { return getting_by(net::RdmaTransport::Network, "64k"); }) &&
    add("net.get.ucx.shm", 0.9, [] { return getting_by(net::RdmaTransport::SharedMemory); });

}  // namespace
}  // namespace hurray::bench

#endif
