// Labelling every byte of a stream or a file, with the parsers that the readers use.
//
// The listener hears fields in offset order, and each byte of the input in exactly one field:
//
//     magic, file_flags, ...             a file's header
//     tensor[i].shape[0], ...            descriptor fields; i counts in write order, members too
//     tensor[i].data[j]                  a buffer, even if empty; in a file, `text` has the name
//     kv_count, kv[i].key, ...           the KV section
//     index_entry_count, index[i].name   the index
//     index_offset, ..., trailer_magic   the trailer
//     _padding                           a gap between parts
//     _unread                            what a fault made unreadable
//
// Data, `_padding` and `_unread` have `size` set and `bytes` empty, and are never touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "hurray/core/listener.hpp"
#include "hurray/io/options.hpp"

namespace hurray {

/// Reports all that can be read, then gives the error that reading the whole stream gives, if any.
Status annotate_stream(ByteSpan stream, Listener& listener, const ReadOptions& options = {});

/// Reports all that can be read, also of a file that has lost its footer. Then gives the error that
/// opening the file and reading every tensor and the KV section gives, if any.
Status annotate_file(ByteSpan file, Listener& listener, const ReadOptions& options = {});

/// A part of a stream or a file, as a tool has found it.
struct InputPart {
  /// Which parser labels the part. Unread gives one `_unread` field.
  enum class Kind : std::uint8_t { Header, Descriptor, Data, Kv, IndexSection, Trailer, Unread };

  Kind kind;                   ///< Decides which of the last three members are used.
  std::uint64_t offset;        ///< Inside the input, or at its end.
  std::uint64_t size;          ///< As declared: it may run past the input, or into the next part.
  std::size_t tensor = 0;      ///< For a descriptor or data: the `i` of "tensor[i]".
  std::size_t buffer = 0;      ///< For data: the `j` of "data[j]".
  std::string_view name = {};  ///< For data in a file: the tensor's, to go into Field::text.
};

/// Reports the fields of `parts`, which may come in any order and overlap, and the gaps between
/// them. `version_minor` is the container's.
void annotate_parts(ByteSpan input, std::vector<InputPart> parts, Listener& listener,
                    const ReadOptions& options = {}, std::uint8_t version_minor = 0);

}  // namespace hurray
