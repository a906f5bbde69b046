// The names that a library exports (abi.symbol-prefix), read from its ELF file.

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>
#include <type_traits>

#include "checks.hpp"

namespace hurray::host::c_abi {
namespace {

// This process has loaded the file, so it has the host's word size and byte order.
using Word = std::uintptr_t;

struct FileHeader {
  char ident[16];
  std::uint16_t type, machine;
  std::uint32_t version;
  Word entry, segments, sections;
  std::uint32_t flags;
  std::uint16_t size, segment_size, segment_count, section_size, section_count, names;
};

struct Section {
  std::uint32_t name, type;
  Word flags, address, offset, size;
  std::uint32_t link, info;
  Word alignment, entry_size;
};

struct Symbol32 {
  std::uint32_t name, value, size;
  std::uint8_t info, other;
  std::uint16_t section;
};

struct Symbol64 {
  std::uint32_t name;
  std::uint8_t info, other;
  std::uint16_t section;
  std::uint64_t value, size;
};

using Symbol = std::conditional_t<sizeof(Word) == 8, Symbol64, Symbol32>;

Refusal no_symbol_table() { return absent("way to list the exports of such a file"); }

template <typename T>
T read_at(std::istream& file, std::uint64_t offset) {
  T value{};
  file.seekg(static_cast<std::streamoff>(offset));
  if (!file.read(reinterpret_cast<char*>(&value), sizeof value)) throw no_symbol_table();
  return value;
}

// Defined here, and global rather than weak. An absolute symbol names a version, and not code.
bool is_exported(const Symbol& symbol) {
  constexpr unsigned kGlobal = 1;
  constexpr std::uint16_t kAbsolute = 0xFFF1;
  return symbol.info >> 4 == kGlobal && symbol.section != 0 && symbol.section != kAbsolute;
}

std::set<std::string> exported_names(const std::string& path) {
  constexpr std::uint32_t kDynamicSymbols = 11;
  std::ifstream file(path, std::ios::binary);
  const auto header = read_at<FileHeader>(file, 0);
  if (std::memcmp(header.ident, "\177ELF", 4) != 0) throw no_symbol_table();
  const auto section = [&](std::size_t i) {
    return read_at<Section>(file, header.sections + i * header.section_size);
  };
  for (std::size_t i = 0; i < header.section_count; ++i) {
    const Section table = section(i);
    if (table.type != kDynamicSymbols) continue;
    const Word strings = section(table.link).offset;
    std::set<std::string> names;
    for (Word at = 0; at < table.size; at += sizeof(Symbol)) {
      const auto symbol = read_at<Symbol>(file, table.offset + at);
      if (!is_exported(symbol)) continue;
      std::string name;
      std::getline(file.seekg(static_cast<std::streamoff>(strings) + symbol.name), name, '\0');
      names.insert(name);
    }
    return names;
  }
  throw no_symbol_table();
}

bool is_identifier(std::string_view name) {
  return name.find_first_not_of(
             "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") == name.npos;
}

}  // namespace

Reply check_symbols(const Api& api, const Request& request) {
  constexpr std::size_t kMostListed = 10;
  std::set<std::string> names = exported_names(api.library.path());
  const std::string* ignored = request.find("ignore");
  std::istringstream prefixes("hurray_ _ " + (ignored != nullptr ? *ignored : ""));
  for (std::string prefix; prefixes >> prefix;) {
    std::erase_if(names, [&](const std::string& name) { return name.starts_with(prefix); });
  }
  Reply reply;
  reply.put("foreign", "");
  std::size_t listed = 0;
  for (const std::string& name : names) {
    if (is_identifier(name) && listed++ < kMostListed) reply.put("foreign", name);
  }
  return reply;
}

}  // namespace hurray::host::c_abi
