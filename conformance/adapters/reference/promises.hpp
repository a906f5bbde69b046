// What the library promises beside its replies. A broken promise is thrown, and so reported as a
// crash: every vector then grades each of the library's ways to its answer.
#pragma once

#include "hurray/conformance/contents.hpp"
#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::conformance {

/// Throws unless `what` holds.
void promise(bool holds, const char* what);

/// `answer`, where the library has a second way to it, which gave `other`. Throws if they differ.
Result<NamedValues> agreed(Result<NamedValues> answer, const Result<NamedValues>& other,
                           const char* way);

/// Throws unless `outcome` is the error `first` again.
template <typename Outcome>
void promise_again(const Outcome& outcome, const Error& first) {
  promise(!outcome && outcome.error().kind() == first.kind() &&
              outcome.error().clause() == first.clause(),
          "after an error, every call gives that error");
}

/// Two readings of one tensor in `input`, the second without `copy_unaligned`. That one must be all
/// views. The first must be the same where they are aligned, up to `most`, and else aligned copies.
void promise_placement(const Tensor& usual, const Tensor& in_place, ByteSpan input,
                       std::uint32_t most);

/// As memory_sink(), and throws if it is given an empty part.
ByteSink strict_sink(Bytes& output);

/// Fails its call number `failing`, from 0, and takes all others.
ByteSink faltering_sink(int failing);

}  // namespace hurray::conformance
