// A C ABI that is packaged carelessly: it exports a helper, and lets an exception out.

#include <cstdint>
#include <vector>

extern "C" {

__attribute__((visibility("default"))) std::vector<void*>* make_list(std::uint64_t capacity) {
  std::vector<void*> list;
  list.reserve(capacity);
  return new std::vector<void*>(std::move(list));
}

__attribute__((visibility("default"))) std::uint32_t hurray_c_abi_version() { return 4; }

__attribute__((visibility("default"))) std::int32_t hurray_buffer_list_new(std::uint64_t capacity,
                                                                           void** out) {
  *out = make_list(capacity);
  return 0;
}
}
