// What the parts of hurray._core share: errors, the GIL, and Python objects as owners of memory.
#pragma once

#include <pybind11/pybind11.h>

#include <bit>
#include <cstdint>
#include <exception>
#include <optional>
#include <utility>

#include "hurray/core/function_ref.hpp"
#include "hurray/core/stop.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::python {

namespace py = pybind11;

static_assert(std::endian::native == std::endian::little,
              "arrays share Hurray's little-endian elements as they are");

/// What was being done, which decides the Python exception along with the error's kind.
enum class Doing : std::uint8_t { Other, File, Stream, Device, Network, Exchange };

/// Becomes a Python exception in translate().
struct Failure {
  Error error;
  Doing doing = Doing::Other;
  const char* advice = "";  ///< Follows the error's own words.
};

/// Sets the Python exception for anything that a bound function throws.
void translate(std::exception_ptr thrown);

inline void unwrap(const Status& status, Doing doing = Doing::Other) {
  if (!status) throw Failure{status.error(), doing};
}

template <typename T>
T unwrap(Result<T> result, Doing doing = Doing::Other) {
  if (!result) throw Failure{result.error(), doing};
  return std::move(*result);
}

/// While it lives, the library's long calls on the main thread run Python's signal handlers now and
/// then, and stop once one of them has raised.
class SignalWatch {
 public:
  SignalWatch();

  /// Throws what a handler raised, if one did. It needs the GIL.
  void rethrow() const;

 private:
  bool run_handlers();

  std::optional<py::error_already_set> raised_;
  std::optional<StopScope> scope_;
};

/// Runs `wait`, which may wait for the GIL and throws nothing. At shutdown, Python before 3.14 ends
/// a daemon thread there by unwinding it, and our destructors would drop references without the
/// GIL. So the thread sleeps for ever instead, as it does in later versions.
void await_gil(FunctionRef<void()> wait);

/// Runs `work` while other Python threads run, until a signal stops it.
template <typename Work>
auto without_gil(Work work) {
  std::optional<decltype(work())> result;
  SignalWatch signals;
  PyThreadState* state = PyEval_SaveThread();
  const auto restore = [state] { PyEval_RestoreThread(state); };
  try {
    result.emplace(work());
  } catch (const std::exception&) {
    await_gil(restore);
    throw;
  }
  await_gil(restore);
  signals.rethrow();
  return std::move(*result);
}

/// Runs `work` on a tensor of `shape`: without the GIL, unless it is so small that getting the GIL
/// back could take longer than the work.
template <typename Work>
auto by_size(const Shape& shape, Work work) {
  double elements = 1;
  for (const std::uint64_t extent : shape) elements *= static_cast<double>(extent);
  return elements < 16384 ? work() : without_gil(work);
}

/// The most threads that a conversion may use. It is guarded by the GIL.
std::uint32_t& thread_count();

/// The bytes that are moved or compared between two looks at the signals.
inline constexpr std::size_t kPieceSize = std::size_t{16} << 20;

/// Drops a reference to a PyObject from any thread. Once the interpreter is gone it does nothing.
void release_object(void* object);

/// An owner of memory that keeps `object` alive.
Buffer::Owner keep_alive(py::object object);

/// The tensor of a hurray.Tensor or hurray.Composite, which lives as long as that. Null for any
/// other object.
const Tensor* find_tensor(py::handle object);

/// As find_tensor(), and raises TypeError for any other object.
const Tensor& tensor_in(py::handle object);

/// A new hurray.Tensor, or for a head a hurray.Composite.
py::object tensor_object(Tensor&& tensor);

void bind_signals();
void bind_names(py::module_& module);
void bind_records(py::module_& module);
void bind_buffer(py::module_& module);
void bind_descriptor(py::module_& module);
void bind_tensor_object(py::module_& module);
void bind_tensor(py::module_& module);
void bind_arrays(py::module_& module);
void bind_files(py::module_& module);
void bind_boxes(py::module_& module);
void bind_streams(py::module_& module);
void bind_dlpack(py::module_& module);
void bind_native(py::module_& module);
void bind_allocator(py::module_& module);
void bind_devices(py::module_& module);
void bind_net(py::module_& module);

}  // namespace hurray::python

/// Bound functions take and give tensors as the package's own classes.
template <>
struct pybind11::detail::type_caster<hurray::Tensor> {
  static constexpr auto name = const_name("Tensor");
  template <typename>
  using cast_op_type = const hurray::Tensor&;

  bool load(handle source, bool /*convert*/) {
    tensor = hurray::python::find_tensor(source);
    return tensor != nullptr;
  }
  explicit operator const hurray::Tensor&() const { return *tensor; }

  static handle cast(hurray::Tensor&& value, return_value_policy /*policy*/, handle /*parent*/) {
    return hurray::python::tensor_object(std::move(value)).release();
  }

  const hurray::Tensor* tensor = nullptr;
};
