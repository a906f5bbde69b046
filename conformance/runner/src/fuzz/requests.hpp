// The requests that the fuzzer makes of valid tensors (docs/operations.md).
#pragma once

#include <vector>

#include "fuzz/policy.hpp"
#include "hurray/conformance/contents.hpp"

namespace hurray::runner::fuzz {

Value hex_value(std::string name, ByteSpan bytes);

/// A tensor list.
Values list_request(const std::vector<Tensor>& flat);

/// The request of `write_stream` or `write_file` that gives a specimen with these contents.
Values write_request(Specimen specimen, const conformance::NamedValues& contents);

/// Each fills in the request and the expected answer of a case of that operation.
Status pose_sizes(const Descriptor& descriptor, Case& c);
Status pose_offsets(const Descriptor& descriptor, Case& c);
Status pose_encode(Descriptor descriptor, const Policy& policy, Case& c);

}  // namespace hurray::runner::fuzz
