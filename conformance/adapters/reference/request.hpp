// Typed access to a request's values.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "hurray/conformance/contents.hpp"
#include "hurray/io/options.hpp"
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

  /// A pointer that comes with a hand-off, or null.
  void* pointer(const std::string& name) const { return call_->get_pointer(call_, name.c_str()); }

  /// For taking and giving loans.
  HurrayCall* call() const { return call_; }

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

  /// Whether the operation is `X.guards`, whose request is to be passed on as it is.
  bool is_careless() const { return std::string_view(call_->operation).ends_with(".guards"); }

  /// Permissive for an operation `X.permissive`.
  Mode mode() const {
    return std::string_view(call_->operation).ends_with(".permissive") ? Mode::Permissive
                                                                       : Mode::Strict;
  }

  /// The mode, and the caps that an operation `X.limits` gives.
  ReadOptions read_options() const;

  /// The mode, and a block-paged tensor's `sequence_lengths`.
  ViewOptions view_options() const;

  /// A tensor list as it is given: flat, unless a careless request names each head's members.
  Result<std::vector<Tensor>> listed_tensors() const;

  /// A tensor list's top-level tensors, with their members bound.
  Result<std::vector<Tensor>> tensors() const;

  /// A tensor list's positions, in the pre-order of tensors().
  std::vector<std::size_t> pre_order() const;

 private:
  Result<Tensor> tensor(std::size_t i) const;
  std::vector<std::size_t> top_level() const;
  Result<Tensor> with_listed_members(std::size_t i) const;
  void append_pre_order(std::size_t i, std::vector<std::size_t>& order) const;

  HurrayCall* call_;
};

inline void append_item(std::string& list, const std::string& item) {
  if (!list.empty()) list += ' ';
  list += item;
}

/// A number as docs/operations.md writes it.
std::string to_text(double number);

/// Each operation of docs/operations.md. An error is a rejection.
using Operation = Result<NamedValues>(const Request& request);
Operation answer_decode, answer_encode, answer_sizes, answer_offsets, answer_elements,
    answer_values, answer_read_stream, answer_write_stream, answer_read_file, answer_write_file,
    answer_pack, answer_relay, answer_read_by_name, answer_read_incrementally;

}  // namespace hurray::conformance
