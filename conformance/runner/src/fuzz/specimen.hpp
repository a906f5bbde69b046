// What the fuzzer works on: valid tensors, and the edits that turn their bytes into a mutant.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hurray/inspect/annotate.hpp"
#include "hurray/io/file_format.hpp"
#include "hurray/io/kv.hpp"
#include "suite/suite.hpp"

namespace hurray::runner::fuzz {

/// Nothing with more elements, or a larger buffer, is given data: nobody should be timed on it.
inline constexpr std::uint64_t kMostElements = 2048;
inline constexpr std::uint64_t kMostBufferBytes = 16 << 10;

/// Whether the operation is given a descriptor and no data.
bool is_of_descriptor(std::string_view operation);

/// The bytes of a request, or those that a writer is to write. A tensor list is held as a stream.
struct Input {
  std::string operation;
  Bytes bytes;
  std::string chunks = {};  ///< For `read_stream`.

  bool is_list() const { return operation == "elements" || operation == "values"; }
  bool is_written() const { return operation == "encode" || operation.starts_with("write_"); }

  /// Whether an adapter may trust that the request is valid.
  bool is_trusted() const { return is_written() || operation == "sizes" || operation == "offsets"; }

  inspect::Kind kind() const;
  std::vector<inspect::Row> rows() const { return inspect::annotate(bytes, kind()).rows; }
};

/// Nothing if the case is large, or of an operation that is not fuzzed.
std::optional<Input> input_of(const Case& c);

/// The tensors of a tensor list, flat. Fails unless each descriptor is valid and has its data.
Result<std::vector<Tensor>> split_list(ByteSpan list);

/// The contents of an input. That of a descriptor is one tensor without buffers.
struct Specimen {
  std::string operation;
  std::vector<NamedTensor> tensors = {};
  KvList kv = {};
  std::uint32_t alignment = kMinFileAlignment;
  bool sorted_index = true;
  std::string chunks = {};

  static Result<Specimen> read(const Input& input);

  bool has_data() const { return !is_of_descriptor(operation); }
  bool is_file() const { return operation.ends_with("_file"); }
  bool is_container() const { return is_file() || operation.ends_with("_stream"); }

  /// Every tensor, members included, in write order.
  std::vector<Tensor*> parts();

  /// Fails unless the tensors are valid. A file is laid out by the reference's writer.
  Result<Input> write() const;
};

/// Whether a tensor with its members has at most kMostElements, however its extents are multiplied.
bool is_small(const Tensor& tensor);

/// How many bits of buffer 0, after `byte_offset`, lie before the end of the last stored element.
/// Nothing for a composite, or a descriptor whose extent cannot be worked out.
std::optional<std::uint64_t> stored_bits(const Descriptor& descriptor);

/// The bytes in an entry of buffer `i` if only the data tells how many it has, or else 0.
std::uint64_t entry_size_if_data_decides(const Descriptor& descriptor, std::size_t i);

/// Gives a changed descriptor the buffers that it needs, filled by repeating what they held.
Status refit(Tensor& tensor, bool has_data);

/// A change to some bytes of one field. It finds its field by name, so it survives shrinking.
struct Edit {
  std::string field;
  std::size_t occurrence = 0;  ///< Among the fields of that name.
  std::uint64_t at = 0;        ///< Counted from the field's start.
  std::size_t width = 0;       ///< Up to 8 bytes. With 0, the input is cut off there.
  std::uint64_t value = 0;

  /// "shape[0] = 0x05".
  std::string to_string() const;
};

struct Mutant {
  std::string seed;  ///< The id of the case that it descends from.
  Specimen specimen;
  std::vector<Edit> edits = {};
};

/// `input` after the edits, with a file's checksum put right. Nothing if one has no such field.
std::optional<Input> edited(Input input, const std::vector<inspect::Row>& rows,
                            const std::vector<Edit>& edits);

}  // namespace hurray::runner::fuzz
