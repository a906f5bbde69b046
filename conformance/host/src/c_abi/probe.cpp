#include "probe.hpp"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "checks.hpp"

namespace hurray::host::c_abi {
namespace {

constexpr std::size_t kLargestHostBuffer = std::size_t{1} << 24;

struct Registry {
  std::mutex mutex;
  std::vector<Probe*> probes;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

// buffer.empty-untouched, and device.no-host-access for STANDARD memory of CUDA and ROCm.
bool is_untouchable(const BufferSpec& spec) {
  const bool is_gpu = spec.device_tag == 0x01 || spec.device_tag == 0x02;
  return spec.byte_size == 0 || (is_gpu && spec.memory_class == 0x00);
}

std::size_t backed_size(const BufferSpec& spec) {
  if (is_untouchable(spec)) return spec.page_offset + 1;
  if (spec.byte_size > kLargestHostBuffer) {
    throw Refusal{Status::kUnsupported, "byte_size is above " + std::to_string(kLargestHostBuffer)};
  }
  return spec.page_offset + static_cast<std::size_t>(spec.byte_size);
}

}  // namespace

BufferSpec BufferSpec::of(const Request& request) {
  const auto byte = [&](const char* name) {
    return static_cast<std::uint8_t>(bounded(request, name, 0, UINT8_MAX));
  };
  return {.byte_size = request.integer("byte_size", 64),
          .alignment = static_cast<std::uint32_t>(bounded(request, "alignment", 64, UINT32_MAX)),
          .device_tag = byte("device_tag"),
          .sync_mode = byte("sync_mode"),
          .memory_class = byte("memory_class"),
          .page_offset = bounded(request, "page_offset", 0, 4095),
          .null_data = request.flag("null_data"),
          .null_release = request.flag("null_release")};
}

void require_buffers(const Api& api) {
  api.buffer_from_ptr.require();
  api.buffer_destroy.require();
  // The text gives it seven parameters and the released header nine (ruling c-header). Passing the
  // wrong number would crash an innocent library, and only the header has these two getters.
  if (!api.buffer_sync_mode || !api.buffer_memory_class) {
    throw Refusal{Status::kUnsupported,
                  "the library lacks hurray_buffer_sync_mode or hurray_buffer_memory_class, so its "
                  "hurray_buffer_from_ptr may not have the nine parameters of the released header"};
  }
}

Probe::Probe(const BufferSpec& spec) : spec_(spec), pages_(backed_size(spec)) {
  if (!is_untouchable(spec_)) pages_.allow_access();
  const std::lock_guard lock(registry().mutex);
  registry().probes.push_back(this);
}

Probe::~Probe() {
  const std::lock_guard lock(registry().mutex);
  std::erase(registry().probes, this);
}

Code Probe::wrap(const Api& api, Buffer** out) {
  require_buffers(api);
  return api.buffer_from_ptr(data(), spec_.byte_size, spec_.alignment, spec_.device_tag,
                             spec_.sync_mode, spec_.memory_class,
                             spec_.null_release ? nullptr : release, context(), out);
}

Buffer* Probe::must_wrap(const Api& api) {
  Buffer* buffer = nullptr;
  const Code code = wrap(api, &buffer);
  if (code != kOk) {
    throw Refusal{Status::kReject, "hurray_buffer_from_ptr returned " + std::to_string(code)};
  }
  return buffer;
}

Probe::Releases Probe::releases() const {
  const std::lock_guard lock(registry().mutex);
  return releases_;
}

void Probe::release(void* data, void* context) { record(data, context, true); }

void Probe::release_owner(void* data) { record(data, nullptr, false); }

void Probe::record(void* data, void* context, bool has_context) {
  std::function<void()> action;
  {
    const std::lock_guard lock(registry().mutex);
    const auto found = std::ranges::find_if(registry().probes, [&](Probe* probe) {
      return probe->context() == context || probe->data() == data;
    });
    if (found == registry().probes.end()) return;
    Probe& probe = **found;
    probe.releases_.calls += 1;
    probe.releases_.thread = std::this_thread::get_id();
    if (data != probe.data() || (has_context && context != probe.context())) {
      probe.releases_.same_arguments = false;
    }
    probe.pages_.forbid_access();
    action = std::exchange(probe.during_release, nullptr);
  }
  if (action) action();
}

}  // namespace hurray::host::c_abi
