// The operations of docs/handoffs.md.
#pragma once

#include "request.hpp"

namespace hurray::conformance {

Operation answer_consume, answer_produce, answer_pass_on, answer_send_segment,
    answer_receive_segment, answer_consume_capsule;

/// The features for them, each after a space.
std::string handoff_features();

/// What `ask` names, of a tensor in host memory.
Result<NamedValues> asked_of(const Tensor& tensor, const Request& request);

/// A buffer over memory that `handle` describes, and that `owner` releases.
Buffer foreign_buffer(const void* data, const BufferHandle& handle, Buffer::Owner owner);

}  // namespace hurray::conformance
