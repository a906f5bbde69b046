// The tensors and metadata of a descriptor, a stream or a file, under one interface.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hurray/io/kv.hpp"
#include "hurray/tensor/tensor.hpp"
#include "input.hpp"

namespace hurray::inspect {

/// A tensor and its name. Outside a file, items are named 0, 1, … and members 1.0, 1.1, ….
struct Item {
  std::string name;
  Tensor tensor = {};
  std::vector<Item> members = {};  ///< Those of `tensor`, with their names.
  bool has_data = true;            ///< False for a descriptor whose buffers or members are absent.
};

/// Reads in one pass, to the Parse depth, and touches no data.
class Contents {
 public:
  static Result<std::unique_ptr<Contents>> open(const Input& input, Mode mode);
  virtual ~Contents() = default;

  /// The next top-level item in write order, or nothing after the last.
  virtual Result<std::optional<Item>> next() = 0;

  /// The item or member called `name`, or a NotFound error. Outside a file, this reads on to it.
  virtual Result<Item> find(const std::string& name);

  /// A file's key-value metadata.
  virtual Result<KvList> metadata() const { return KvList{}; }

  /// Visits what next() gives, until either fails.
  Status for_each(FunctionRef<Status(const Item&)> visit);
};

}  // namespace hurray::inspect
