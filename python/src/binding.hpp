// What the parts of hurray._core share: errors, the GIL, and Python objects as owners of memory.
#pragma once

#include <pybind11/pybind11.h>

#include <bit>
#include <cstdint>
#include <exception>
#include <optional>
#include <utility>

#include "hurray/core/stop.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::python {

namespace py = pybind11;

static_assert(std::endian::native == std::endian::little,
              "arrays share Hurray's little-endian elements as they are");

/// What was being done, which decides the Python exception along with the error's kind.
enum class Doing : std::uint8_t { Other, File, Stream, Device, Network };

/// Becomes a Python exception in translate().
struct Failure {
  Error error;
  Doing doing = Doing::Other;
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

/// Runs `work` while other Python threads run, until a signal stops it. The GIL is not taken back
/// in a destructor: at shutdown that ends a daemon thread by unwinding, which a destructor turns
/// into an abort.
template <typename Work>
auto without_gil(Work work) {
  std::optional<decltype(work())> result;
  SignalWatch signals;
  PyThreadState* state = PyEval_SaveThread();
  try {
    result.emplace(work());
  } catch (const std::exception&) {
    PyEval_RestoreThread(state);
    throw;
  }
  PyEval_RestoreThread(state);
  signals.rethrow();
  return std::move(*result);
}

/// The bytes that are moved or compared between two looks at the signals.
inline constexpr std::size_t kPieceSize = std::size_t{16} << 20;

/// Drops a reference to a PyObject from any thread. Once the interpreter is gone it does nothing.
void release_object(void* object);

/// An owner of memory that keeps `object` alive.
Buffer::Owner keep_alive(py::object object);

/// Where the elements of a row-major, column-major or strided tensor lie.
struct StridedView {
  std::uint8_t* first = nullptr;
  Strides strides;  ///< In elements.
};

/// Fails for any other layout, and unless every element lies inside the buffer.
StridedView strided_view(const Tensor& tensor);

void bind_signals();
void bind_names(py::module_& module);
void bind_records(py::module_& module);
void bind_buffer(py::module_& module);
void bind_descriptor(py::module_& module);
void bind_tensor(py::module_& module);
void bind_files(py::module_& module);
void bind_streams(py::module_& module);
void bind_dlpack(py::module_& module);
void bind_native(py::module_& module);
void bind_allocator(py::module_& module);
void bind_devices(py::module_& module);
void bind_net(py::module_& module);

}  // namespace hurray::python
