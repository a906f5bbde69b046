// Typed access to a request's values.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "hurray/conformance/contents.hpp"
#include "hurray/tensor/tensor.hpp"
#include "hurray_adapter.h"

namespace hurray::conformance {

/// A missing value reads as zero or as empty.
class Request {
 public:
  explicit Request(HurrayCall* call) : call_(call) {}

  bool has(const std::string& name) const { return call_->get(call_, name.c_str()) != nullptr; }

  std::string text(const std::string& name) const {
    return has(name) ? call_->get(call_, name.c_str()) : "";
  }

  ByteSpan bytes(const std::string& name) const {
    std::size_t size = 0;
    const std::uint8_t* data = call_->get_bytes(call_, name.c_str(), &size);
    return {data, size};
  }

  /// Sets an integer, enumeration or float from its text.
  template <typename T>
  void read(const std::string& name, T& field) const {
    if constexpr (std::is_floating_point_v<T>) {
      field = static_cast<T>(std::strtod(text(name).c_str(), nullptr));
    } else {
      // strtoull gives a negative number in two's complement.
      field = static_cast<T>(std::strtoull(text(name).c_str(), nullptr, 10));
    }
  }

  template <typename T = std::uint64_t>
  T get(const std::string& name) const {
    T value{};
    read(name, value);
    return value;
  }

  /// `name[0]`, `name[1]`, … for as many as there are.
  template <typename T>
  PerDimension<T> array(const std::string& name) const {
    PerDimension<T> values;
    while (has(indexed(name, values.size())))
      values.push_back(get<T>(indexed(name, values.size())));
    return values;
  }

  /// A list of unsigned integers.
  std::vector<std::uint64_t> list(const std::string& name) const;

  /// A tensor list's top-level tensors, with their members bound.
  Result<std::vector<Tensor>> tensors() const;

 private:
  HurrayCall* call_;
};

inline void append_item(std::string& list, const std::string& item) {
  if (!list.empty()) list += ' ';
  list += item;
}

/// A number as docs/operations.md writes it.
std::string to_text(double number);

/// `answer`, where the library has a second way to it, which gave `other`. Throws if they differ,
/// so that every vector grades both.
Result<NamedValues> agreed(Result<NamedValues> answer, const Result<NamedValues>& other,
                           const char* way);

/// Each operation of docs/operations.md. An error is a rejection.
using Operation = Result<NamedValues>(const Request& request);
Operation answer_decode, answer_encode, answer_sizes, answer_offsets, answer_elements,
    answer_values, answer_read_stream, answer_write_stream, answer_read_file, answer_write_file;

}  // namespace hurray::conformance
