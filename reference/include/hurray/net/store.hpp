// The tensors that a server offers.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hurray/io/options.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::net {

/// Tensors by key, in memory. A key is only ever looked up here: it is never a path. Copies share
/// their contents, and any number of threads may use them, also while a server runs.
class Store {
 public:
  /// `put_limit` is the most bytes that put() keeps in all.
  explicit Store(std::uint64_t put_limit = std::uint64_t{4} << 30);

  /// Offers a tensor that passes validate_for_writing(), sharing its buffers. The key must be new.
  Status add(std::string key, Tensor tensor, const DescriptorOptions& options = {});

  /// Offers every top-level tensor of a file under its name, or if one fails, none.
  Status add_file(const std::string& path, const ReadOptions& options = {});

  /// Keeps a client's validated tensor. It replaces an earlier put, and never one that was added.
  Status put(std::string key, Tensor tensor);

  /// NotFound if there is none.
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
