// What the reference library reads, as the named values of docs/operations.md.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "hurray/core/bytes.hpp"
#include "hurray/core/result.hpp"
#include "hurray/tensor/view.hpp"
#include "hurray_adapter.h"

namespace hurray::conformance {

/// Names and values, in wire order. Bytes are lower-case hex.
using NamedValues = std::vector<std::pair<std::string, std::string>>;

/// Appends a valid descriptor's fields, each name after `prefix`.
Status append_fields(NamedValues& values, const Descriptor& descriptor, const std::string& prefix);

/// The `elements` and the `values` list of a tensor.
Result<std::string> elements_text(const Tensor& tensor, const ViewOptions& options = {});
Result<std::string> values_text(const Tensor& tensor, const ViewOptions& options = {});

/// The contents of a stream, read `chunks` bytes at a time in turn, or at once if there are none.
Result<NamedValues> stream_contents(ByteSpan stream, const std::vector<std::uint64_t>& chunks = {},
                                    Mode mode = Mode::Strict);

/// The contents and the KV of the file at `path`.
Result<NamedValues> file_contents(const std::string& path, Mode mode = Mode::Strict);

/// The file that a `write_file` request asks for.
Result<Bytes> requested_file(HurrayCall* call);

}  // namespace hurray::conformance
