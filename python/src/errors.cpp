// Which of the exceptions in hurray/_errors.py each failure becomes.
#include <algorithm>
#include <cerrno>
#include <new>

#include "binding.hpp"

namespace hurray::python {
namespace {

bool is_one_of(ErrorKind kind, std::initializer_list<ErrorKind> kinds) {
  return std::ranges::find(kinds, kind) != kinds.end();
}

// The class for a fault in what the data travels in, or null.
const char* container_class(ErrorKind kind, std::string_view clause, Doing doing) {
  using enum ErrorKind;
  if (doing == Doing::Device && kind == Io) return "DeviceError";
  if (doing == Doing::Network) {
    if (kind == NotFound) return "MissingTensorError";
    if (kind == TimedOut) return "NetworkTimeoutError";
    if (is_one_of(kind, {Io, Refused, InvalidMessage, StreamTruncated, LimitExceeded})) {
      return "NetworkError";
    }
  }
  if (kind == NotFound) return "MissingFileError";
  if (kind == Io || kind == InvalidFile || clause.starts_with("file.") ||
      clause.starts_with("index.") || clause.starts_with("kv.")) {
    return "FileError";
  }
  if (doing == Doing::File && is_one_of(kind, {LimitExceeded, InvalidArgument, StreamTruncated})) {
    return "FileError";
  }
  const bool is_framing =
      is_one_of(kind, {StreamTruncated, LimitExceeded, InvalidMagic, DescriptorTooShort}) ||
      clause == "composite.torn";
  return is_framing && (doing == Doing::Stream || doing == Doing::Network) ? "StreamError"
                                                                           : nullptr;
}

bool is_in_memory(Doing doing) {
  return doing == Doing::Other || doing == Doing::Device || doing == Doing::Exchange;
}

// Null for the built-in MemoryError.
const char* exception_class(const Error& error, Doing doing) {
  using enum ErrorKind;
  const ErrorKind kind = error.kind();
  const std::string_view clause = error.clause().id;
  if (kind == OutOfMemory) return nullptr;
  if (kind == LimitExceeded && is_in_memory(doing)) return nullptr;
  if (doing == Doing::Exchange && kind == Refused) return "CopyRequiredError";
  if (doing == Doing::Exchange && kind == InvalidDevice) return "UnsupportedError";
  if (const char* container = container_class(kind, clause, doing)) return container;
  // Too few handles for a layout is the descriptor's fault (python-bindings.md, Authoring).
  if (is_one_of(kind, {BufferTooSmall, BufferMismatch}) && clause != "buffers.layout-count") {
    return "BufferError";
  }
  return kind == Unsupported ? "UnsupportedError" : "InvalidDescriptorError";
}

// A path in a message need not be UTF-8.
py::object make_exception(py::handle type, const std::string& message) {
  return type(py::bytes(message).attr("decode")("utf-8", "backslashreplace"));
}

py::object package_class(const char* name) {
  return py::module_::import("hurray._errors").attr(name);
}

py::object exception_for(const Failure& failure) {
  const Error& error = failure.error;
  std::string text = error.to_string() + failure.advice;
  if (failure.doing == Doing::Exchange) {
    // Array libraries expect the built-in class for what cannot be exchanged.
    if (is_one_of(error.kind(), {ErrorKind::Unsupported, ErrorKind::InvalidArgument})) {
      return make_exception(PyExc_BufferError, text);
    }
    if (error.kind() == ErrorKind::Refused) text.insert(0, "copy=False is ");
  }
  const char* type = exception_class(error, failure.doing);
  if (type == nullptr) return make_exception(PyExc_MemoryError, text);
  py::object exception = make_exception(package_class(type), text);
  exception.attr("kind") = name(error.kind());
  if (!error.clause().id.empty()) exception.attr("clause") = error.clause().id;
  if (const auto offset = error.offset()) exception.attr("offset") = *offset;
  if (PyObject_IsInstance(exception.ptr(), PyExc_FileNotFoundError) == 1) {
    exception.attr("errno") = ENOENT;
  }
  return exception;
}

void set_exception(const py::object& exception) {
  PyErr_SetObject(py::type::handle_of(exception).ptr(), exception.ptr());
}

}  // namespace

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const Failure& failure) {
    set_exception(exception_for(failure));
  } catch (py::error_already_set& error) {
    error.restore();
  } catch (const py::builtin_exception& error) {
    error.set_error();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    set_exception(make_exception(package_class("InternalError"), error.what()));
  }
}

}  // namespace hurray::python
