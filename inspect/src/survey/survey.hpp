// Where the parts of an input lie and what is wrong with them, found without touching any data.
// Every command starts from one survey, so they all agree on the faults. The library's parsers read
// each part and give each verdict; a survey only decides where to point them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hurray/io/file_format.hpp"
#include "hurray/io/kv.hpp"
#include "input/input.hpp"
#include "survey/region.hpp"

namespace hurray::inspect {

enum class Severity : std::uint8_t {
  Unreadable,  ///< Every reader refuses it.
  Invalid,     ///< A permissive reader gets past it.
  Private,     ///< Only a strict reader refuses it, and peers may have agreed on it.
};

struct Fault {
  Error error;
  Severity severity = Severity::Unreadable;
  std::optional<std::string> tensor = {};  ///< The name of the tensor that it belongs to.
  std::optional<ErrorKind> symptom = {};   ///< What a reader reports, where `error` is the cause.
};

/// Where a tensor's name comes from.
enum class Naming : std::uint8_t { Position, UncheckedIndex, Index };

/// One tensor as it was found. Heads and members have an entry each.
struct Entry {
  std::string name = {};
  Naming naming = Naming::Position;
  Region descriptor = {};
  std::vector<Region> buffers = {};  ///< As declared, so they may run past the end of the input.
  Region listing = {};               ///< Its entry in the index, or the message that carries it.

  std::optional<std::size_t> head = {};  ///< The position of the composite that it is a member of.
  std::size_t parts = 1;                 ///< Itself and the entries below it, which follow it.

  bool readable = false;  ///< Whether it and its members can be had, with their data if any.
  std::vector<Fault> faults = {};
  std::string doubt = {};  ///< Why damage nearby may have reached its data. Empty if there is none.
};

/// Where the entry's last buffer ends, or without any, its descriptor.
inline std::uint64_t end_of(const Entry& entry) {
  return entry.buffers.empty() ? entry.descriptor.end() : entry.buffers.back().end();
}

/// What a conversion of text has done to a file.
enum class LineEnds : std::uint8_t { Kept, LfToCrLf, CrLfToLf };

struct Survey {
  std::vector<Entry> entries = {};  ///< In write order.
  std::vector<Fault> faults = {};   ///< Those that belong to no one tensor.
  std::vector<Region> unread = {};  ///< Bytes that no part accounts for and that are no padding.
  bool has_data = true;             ///< False where the entries are descriptors alone.

  // Of a file.
  FileHeader header = {};
  std::optional<Region> header_region = {};
  std::optional<Region> kv_region = {};
  std::optional<Region> index_region = {};
  std::optional<Region> trailer_region = {};
  KvList kv = {};  ///< The entries that could be read.
  bool kv_is_whole = true;
  bool may_lack_tensors = false;  ///< Whether there may have been more than `entries`.
  LineEnds line_ends = LineEnds::Kept;
};

/// How far a search for the next descriptor goes, where nothing says where that is.
enum class Search : std::uint8_t { Nearby, ToTheEnd };

Survey survey(const Input& input, Search search = Search::Nearby);

// One for each kind of input.
Survey survey_descriptor(const Input& input);
Survey survey_stream(const Input& input, Search search);
Survey survey_file(const Input& input, Search search);
Survey survey_messages(const Input& input);

}  // namespace hurray::inspect
