#include "net/ucx/library.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "hurray/core/text.hpp"
#include "hurray/net/sockets.hpp"
#include "os/system.hpp"

namespace hurray::net {
namespace ucx {
namespace {

constexpr int kProgressCallsPerTurn = 64;

template <typename Pointer>
Status find(void* library, const char* symbol, Pointer& found) {
  found = reinterpret_cast<Pointer>(dlsym(library, symbol));
  if (found != nullptr) return {};
  return Error(ErrorKind::Unsupported, cat("this version of UCX lacks ", symbol));
}

// Left to itself, UCX patches the C library's memory functions as it loads, takes over five
// signals, and logs to standard output. Only the environment can tell it otherwise. setenv() may
// free what another thread is reading, so a copy that is never freed stands in for the environment
// meanwhile.
void* open_restrained(const char* file) {
  static auto* const entries = new std::vector<const char*>{
      "UCX_MEM_EVENTS=no", "UCX_HANDLE_ERRORS=none", "UCX_DEBUG_SIGNO=0"};
  char** const own = environ;
  for (char* const* entry = own; entry != nullptr && *entry != nullptr; ++entry)
    entries->push_back(*entry);
  entries->push_back("UCX_LOG_FILE=/dev/null");  // Last, so that the user's own comes first.
  entries->push_back(nullptr);
  char** const standing_in = const_cast<char**>(entries->data());
  environ = standing_in;
  void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (environ == standing_in) environ = own;
  return library;
}

Result<Api> load() {
  void* library = open_restrained("libucp.so.0");
  if (library == nullptr)
    return Error(ErrorKind::Unsupported, cat("UCX cannot be loaded (", dlerror(), ")"));
  Api functions;
#define HURRAY_UCX_FIND(name) HURRAY_TRY(find(library, #name, functions.name));
  HURRAY_UCX_FUNCTIONS(HURRAY_UCX_FIND)
#undef HURRAY_UCX_FIND
  return functions;
}

const Result<Api>& loaded() {
  static const Result<Api> functions = load();
  return functions;
}

Bytes bytes_at(const void* start, std::size_t size) {
  const auto* first = static_cast<const std::uint8_t*>(start);
  return {first, first + size};
}

}  // namespace

const Api& api() { return *loaded(); }

Status check(ucs_status_t status, const char* action) {
  if (status == UCS_OK) return {};
  return Error(ErrorKind::Refused,
               cat("UCX cannot ", action, ": ", api().ucs_status_string(status)));
}

Result<Context> open_context(const Settings& settings) {
  ucp_config_t* config = nullptr;
  HURRAY_TRY(check(api().ucp_config_read(nullptr, nullptr, &config), "read its settings"));
  const std::unique_ptr<ucp_config_t, decltype(Api::ucp_config_release)> owner(
      config, api().ucp_config_release);
  // Without its cache, a registration ends when we end it. Its keepalives would pass for
  // progress, and the connection has a timeout of its own. Its newer protocols do not write to a
  // segment at once.
  Settings all = {{"RCACHE_ENABLE", "n"},
                  {"PROTO_ENABLE", "n"},
                  {"KEEPALIVE_INTERVAL", "inf"},
                  {"ADDRESS_DEBUG_INFO", "n"},
                  {"UNIFIED_MODE", "n"}};
  all.insert(all.end(), settings.begin(), settings.end());
  for (const auto& [name, value] : all) {
    HURRAY_TRY(
        check(api().ucp_config_modify(config, name.c_str(), value.c_str()), "take a setting"));
  }
  ucp_params_t params = {};
  params.field_mask = UCP_PARAM_FIELD_FEATURES;
  params.features = UCP_FEATURE_RMA | UCP_FEATURE_WAKEUP;
  ucp_context_h context = nullptr;
  HURRAY_TRY(check(api().ucp_init_version(UCP_API_MAJOR, UCP_API_MINOR, &params, config, &context),
                   "start"));
  return Context(context, api().ucp_cleanup);
}

Result<Registration> Registration::make(const Context& context, void* address, std::size_t size) {
  ucp_mem_map_params_t params = {};
  params.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS;
  params.address = address;
  params.length = size;
  if (address == nullptr) params.flags = UCP_MEM_MAP_ALLOCATE;
  ucp_mem_h handle = nullptr;
  HURRAY_TRY(check(api().ucp_mem_map(context.get(), &params, &handle), "register memory"));
  Registration made;
  made.handle_.reset(handle,
                     [context](ucp_mem_h memory) { api().ucp_mem_unmap(context.get(), memory); });

  ucp_mem_attr_t attributes = {};
  attributes.field_mask = UCP_MEM_ATTR_FIELD_ADDRESS;
  HURRAY_TRY(check(api().ucp_mem_query(handle, &attributes), "find its memory"));
  made.address_ = attributes.address;

  void* key = nullptr;
  std::size_t key_size = 0;
  HURRAY_TRY(check(api().ucp_rkey_pack(context.get(), handle, &key, &key_size), "pack a key"));
  made.packed_key_ = bytes_at(key, key_size);
  api().ucp_rkey_buffer_release(key);
  return made;
}

Result<Worker> Worker::make(const Context& context, int events) {
  ucp_worker_params_t params = {};
  params.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE;
  params.thread_mode = UCS_THREAD_MODE_SERIALIZED;
  if (events != -1) params.field_mask |= UCP_WORKER_PARAM_FIELD_EVENT_FD;
  params.event_fd = events;
  ucp_worker_h handle = nullptr;
  HURRAY_TRY(check(api().ucp_worker_create(context.get(), &params, &handle), "make a worker"));
  Worker made;
  made.handle_.reset(handle, [context](ucp_worker_h worker) { api().ucp_worker_destroy(worker); });

  ucp_address_t* address = nullptr;
  std::size_t size = 0;
  HURRAY_TRY(check(api().ucp_worker_get_address(handle, &address, &size), "give its address"));
  made.address_ = bytes_at(address, size);
  api().ucp_worker_release_address(handle, address);
  return made;
}

RdmaDestination::Advance Worker::progress() const {
  for (int call = 0; call < kProgressCallsPerTurn; ++call) {
    if (api().ucp_worker_progress(get()) == 0)
      return {.has_moved = call > 0, .is_waiting = api().ucp_worker_arm(get()) != UCS_ERR_BUSY};
  }
  return {.has_moved = true, .is_waiting = false};
}

}  // namespace ucx

Status load_ucx() {
  static const std::int64_t process = os::process_id();
  if (process != os::process_id()) {
    return Error(ErrorKind::Unsupported,
                 "UCX was loaded before a fork, which its thread does not survive");
  }
  HURRAY_TRY(ucx::loaded());
  return {};
}

}  // namespace hurray::net
