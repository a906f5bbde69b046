// A case's request as the host would pass it, for asking the reference within this process.
#pragma once

#include <deque>
#include <string>

#include "hurray_adapter.h"
#include "suite/suite.hpp"

namespace hurray::runner {

/// It has `get` and `get_bytes` alone. The case must outlive it.
class Call : public HurrayCall {
 public:
  explicit Call(const Case& c) : HurrayCall{}, input_(by_name(c.input)) {
    operation = c.operation.c_str();
    get = [](HurrayCall* call, const char* name) { return static_cast<Call*>(call)->text(name); };
    get_bytes = [](HurrayCall* call, const char* name, std::size_t* size) {
      const ByteSpan bytes = static_cast<Call*>(call)->bytes(name);
      *size = bytes.size();
      return bytes.data();
    };
  }

 private:
  const char* text(const char* name) {
    const auto found = input_.find(name);
    return found == input_.end() ? nullptr : texts_.emplace_back(found->second.line()).c_str();
  }

  ByteSpan bytes(const char* name) {
    const auto found = input_.find(name);
    return found == input_.end() ? ByteSpan{} : bytes_.emplace_back(found->second.bytes());
  }

  ValuesByName input_;
  std::deque<std::string> texts_;
  std::deque<Bytes> bytes_;
};

}  // namespace hurray::runner
