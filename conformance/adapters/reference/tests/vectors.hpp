// The runner holds the adapter's one way to each answer to the vectors. These tests hold the
// library's other ways to that one, on the same vectors, and check what its headers promise.
#pragma once

#include <initializer_list>

#include "containers.hpp"
#include "support/support.hpp"

namespace hurray::conformance {

/// Visits the request of each case of `operations`, and of their variants `X.Y`. The `bytes` of a
/// `read_file` case come with no `path`. Cases whose requests are large are left out.
void for_each_request(std::initializer_list<std::string_view> operations,
                      FunctionRef<void(const Request&)> visit);

/// Both are the same values, or rejections for the same clause.
void expect_same(const Result<NamedValues>& actual, const Result<NamedValues>& expected,
                 const char* route);

/// Two readings of one tensor in `input`, the second without `copy_unaligned`. That one is all
/// views. The first is the same where they are aligned, up to `most`, and else aligned copies.
void expect_placement(const Tensor& usual, const Tensor& in_place, ByteSpan input,
                      std::uint32_t most);

/// As memory_sink(), and expects no empty part.
ByteSink strict_sink(Bytes& output);

/// Fails its call number `failing`, from 0, and takes all others.
ByteSink faltering_sink(int failing);

}  // namespace hurray::conformance
