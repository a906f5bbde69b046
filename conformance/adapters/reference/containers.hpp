// The contents and the KV of docs/operations.md, to and from the library's types.
#pragma once

#include "hurray/io/file_reader.hpp"
#include "request.hpp"

namespace hurray::conformance {

/// The contents of a stream that holds `tensors`.
Result<NamedValues> contents_of(const std::vector<Tensor>& tensors);

/// The contents and the KV of a file, from which `tensors` were read.
Result<NamedValues> contents_of(const FileReader& reader, const std::vector<NamedTensor>& tensors);

/// A request's tensor list with its names, and its KV.
Result<std::vector<NamedTensor>> named_tensors_from(const Request& request);
KvList kv_list_from(const Request& request);

}  // namespace hurray::conformance
