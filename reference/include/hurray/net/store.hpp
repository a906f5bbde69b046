// The tensors that a server offers.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/io/options.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::net {

/// What a store knows of a tensor without reading it, and the way to read it.
struct Offer {
  Descriptor descriptor = {};  ///< For a composite, that of its head.
  std::uint64_t size = 0;      ///< The bytes of its data and of its members'.
  std::uint64_t tensors = 0;   ///< Itself and its members.
  bool is_ready = false;       ///< Whether it can be sent from where it lies.

  /// `work_limit` is for validating a tensor that is read from a file.
  std::function<Result<Tensor>(std::uint64_t work_limit)> load = {};
};

/// Tensors by key. A key is only ever looked up here: it is never a path. Copies share
/// their contents, and any number of threads may use them, also while a server runs.
class Store {
 public:
  /// `put_limit` is the most bytes that put() keeps in all.
  explicit Store(std::uint64_t put_limit = std::uint64_t{4} << 30);

  /// Offers a tensor that passes validate_for_writing(), sharing its buffers. The key must be new.
  Status add(std::string key, Tensor tensor, const DescriptorOptions& options = {});

  /// Offers every top-level tensor of a file under its name, or if a descriptor is invalid, none.
  /// The data is read and validated when it is asked for, which fails if the file has changed.
  Status add_file(const std::string& path, const ReadOptions& options = {});

  /// Keeps a client's validated tensor. It replaces an earlier put, and never one that was added.
  Status put(std::string key, Tensor tensor);

  /// NotFound if there is none.
  Result<Offer> offer(std::string_view key) const;

  /// The tensor that offer() loads.
  Result<Tensor> find(std::string_view key) const;

  /// Gives whether the key was there. Transfers under way go on.
  bool remove(std::string_view key);

  /// In byte order.
  std::vector<std::string> keys() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace hurray::net
