// Finding and reading single descriptors, for the surveys of every kind of input.
#pragma once

#include <optional>

#include "hurray/descriptor/descriptor.hpp"
#include "survey/survey.hpp"

namespace hurray::inspect {

/// It starts a descriptor, and ends a trailer.
inline constexpr std::string_view kMagic = "HRRY";

/// Decodes the descriptor that starts at `offset`. Errors give offsets in `input`.
Result<Descriptor> decode_at(ByteSpan input, std::uint64_t offset, Mode mode = Mode::Permissive);

/// The length of the descriptor that starts at `offset`, if its magic and version are there.
std::optional<std::uint32_t> descriptor_length_at(ByteSpan input, std::uint64_t offset);

/// The first offset from `from` on at which a descriptor seems to start.
std::optional<std::uint64_t> find_descriptor(ByteSpan input, std::uint64_t from, Search search);

/// A descriptor with only text before it, such as a byte order mark or HTTP headers. What is left
/// of a descriptor, and a message's header, have zeros.
std::optional<std::uint64_t> find_descriptor_after_text(ByteSpan input);

/// A descriptor that a few inserted or removed bytes have moved from `due`, and not before `least`.
std::optional<std::uint64_t> find_shifted_descriptor(ByteSpan input, std::uint64_t due,
                                                     std::uint64_t least);

/// For a tensor that ends at `end`, with a descriptor due at `next`: whether the bytes there show
/// that nothing has moved, and that whatever damage there is starts after the tensor.
bool ends_cleanly(ByteSpan input, std::uint64_t end, std::uint64_t next);

/// The doubt about a tensor that does not.
inline constexpr const char* kUncleanEnd = "what follows it is damaged, and its end may be too";

/// Notes the faults of an entry from what a strict and a permissive reader say of it.
void add_faults(Entry& entry, const Status& strict, const Status& permissive);

/// `error` at the field of the entry's descriptor that it names, or else at the descriptor's start.
Error at_field(const Error& error, ByteSpan input, const Entry& entry);

/// Says so if a buffer of the entry is far larger than its shape needs. No rule forbids that, but a
/// damaged size or shape looks just like it.
std::optional<Error> oversized_buffer(ByteSpan input, const Entry& entry);

template <typename T>
Status status_of(const Result<T>& result) {
  return result ? Status{} : result.error();
}

}  // namespace hurray::inspect
