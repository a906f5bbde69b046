// The library's enumerations under the lower-case names that python-bindings.md gives them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "binding.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/io/options.hpp"

namespace hurray::python {

/// The enumerators of one enumeration.
class Names {
 public:
  struct Entry {
    Entry(std::string spelling, auto enumerator)
        : text(std::move(spelling)), value(tag_byte(enumerator)) {}

    std::string text;
    std::uint8_t value;
  };

  /// Takes the library's spellings too.
  explicit Names(std::vector<Entry> entries);

  /// "private" or "reserved" for a value that has no enumerator.
  py::str name_of(std::uint8_t value) const;

  /// Raises ValueError for any other name. `what` is the argument that it came from.
  std::uint8_t value_of(py::handle text, const char* what) const;

  py::dict as_dict() const;

 private:
  std::vector<Entry> entries_;
};

const Names& names(LayoutTag);
const Names& names(Scheme);
const Names& names(Device);
const Names& names(MemoryClass);
const Names& names(SyncMode);
const Names& names(KvRole);
const Names& names(PageIndexType);
const Names& names(CompositionRule);
const Names& names(CombineOp);
const Names& names(MemberRole);
const Names& names(KvTag);
const Names& names(Depth);
const Names& names(FileAccess);

}  // namespace hurray::python
