// A NumPy memory handler (NEP 49) whose arrays have Hurray's alignment. The two things that it
// needs of NumPy's C API are declared here, so that the module builds without NumPy.
#include <cstdlib>
#include <cstring>

#include "binding.hpp"

namespace hurray::python {
namespace {

// Lies just before the aligned memory.
struct Allocation {
  void* start;
  std::size_t size;
};

constexpr std::size_t kSlack = sizeof(Allocation) + kMinAlignment;

Allocation& allocation_of(void* data) { return static_cast<Allocation*>(data)[-1]; }

void* align_within(void* start, std::size_t size) {
  if (start == nullptr) return nullptr;
  const std::size_t excess = (reinterpret_cast<std::uintptr_t>(start) + kSlack) % kMinAlignment;
  void* data = static_cast<char*>(start) + kSlack - excess;
  allocation_of(data) = {start, size};
  return data;
}

void* aligned_malloc(void*, std::size_t size) {
  return size > SIZE_MAX - kSlack ? nullptr : align_within(std::malloc(size + kSlack), size);
}

void* aligned_calloc(void*, std::size_t count, std::size_t each) {
  if (each != 0 && count > (SIZE_MAX - kSlack) / each) return nullptr;
  return align_within(std::calloc(count * each + kSlack, 1), count * each);
}

void aligned_free(void*, void* data, std::size_t) {
  if (data != nullptr) std::free(allocation_of(data).start);
}

void* aligned_realloc(void* context, void* data, std::size_t size) {
  void* moved = aligned_malloc(context, size);
  if (moved == nullptr || data == nullptr) return moved;
  std::memcpy(moved, data, std::min(size, allocation_of(data).size));
  aligned_free(context, data, 0);
  return moved;
}

// PyDataMem_Handler, version 1.
struct MemoryHandler {
  char name[127] = "hurray_aligned";
  std::uint8_t version = 1;
  void* context = nullptr;
  decltype(&aligned_malloc) allocate = aligned_malloc;
  decltype(&aligned_calloc) allocate_zeros = aligned_calloc;
  decltype(&aligned_realloc) reallocate = aligned_realloc;
  decltype(&aligned_free) release = aligned_free;
};

// The place of PyDataMem_SetHandler in NumPy's table, fixed since 1.22.
constexpr std::size_t kSetHandler = 304;

}  // namespace

void bind_allocator(py::module_& module) {
  static MemoryHandler handler;
  module.attr("ALIGNED_HANDLER") = py::capsule(&handler, "mem_handler");
  module.def("set_numpy_handler", [](const py::capsule& table, const py::capsule& next) {
    const auto set =
        reinterpret_cast<PyObject* (*)(PyObject*)>(table.get_pointer<void*>()[kSetHandler]);
    auto previous = py::reinterpret_steal<py::object>(set(next.ptr()));
    if (!previous) throw py::error_already_set();
    return previous;
  });
}

}  // namespace hurray::python
