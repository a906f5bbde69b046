#include "suite/recipe.hpp"

#include <algorithm>
#include <fstream>

#include "support/text.hpp"

namespace hurray::runner {
namespace {

// Adds `pattern` to bytes or to text, repeated and cut to `size` items.
template <typename Sequence>
void append(Sequence& all, const Sequence& pattern, std::size_t size) {
  const std::size_t start = all.size();
  all.resize(start + size);
  const auto target = std::span(all).subspan(start);
  std::copy_n(pattern.begin(), std::min(pattern.size(), size), target.begin());
  for (std::size_t done = pattern.size(); done < size; done *= 2) {
    std::copy_n(target.begin(), std::min(done, size - done), target.subspan(done).begin());
  }
}

}  // namespace

bool Recipe::Piece::is_hole() const {
  return pattern.form == Value::Form::Hex &&
         pattern.text.find_first_not_of('0') == std::string::npos;
}

std::uint64_t Recipe::size() const {
  std::uint64_t total = 0;
  for (const Piece& piece : pieces) total += piece.size;
  return total;
}

Bytes Recipe::bytes() const {
  Bytes all;
  all.reserve(size());
  for (const Piece& piece : pieces) append(all, piece.pattern.bytes(), piece.size);
  return all;
}

std::string Recipe::line() const {
  std::string digits;
  digits.reserve(2 * size());
  for (const Piece& piece : pieces) append(digits, to_hex(piece.pattern.bytes()), 2 * piece.size);
  if (item_size == 0) return digits;
  std::string list;
  list.reserve(digits.size() + size() / item_size);
  for (std::size_t at = 0; at < digits.size(); at += 2 * item_size) {
    if (at != 0) list += ' ';
    list.append(digits, at, 2 * item_size);
  }
  return list;
}

void Recipe::write(const Path& path) const {
  std::ofstream file(path, std::ios::binary);
  for (const Piece& piece : pieces) {
    if (piece.is_hole()) {
      file.seekp(static_cast<std::streamoff>(piece.size), std::ios::cur);
      continue;
    }
    Bytes bytes;
    append(bytes, piece.pattern.bytes(), piece.size);
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  file.close();
  std::error_code error;
  std::filesystem::resize_file(path, size(), error);  // It may end in a hole.
  if (file.fail() || error) {
    throw CannotRun(cat("cannot write a sparse file of ", counted(size(), "byte"), " at ",
                        path.string(), "; name another directory in TMPDIR"));
  }
}

std::string Recipe::summary() const {
  constexpr std::size_t kMostPieces = 8;
  constexpr std::size_t kMostDigits = 32;
  Strings parts;
  for (const Piece& piece : std::span(pieces).first(std::min(pieces.size(), kMostPieces))) {
    const std::string digits = piece.pattern.line();
    parts.push_back(shortened(digits, kMostDigits));
    if (piece.size != digits.size() / 2) {
      parts.back() += " repeated to " + counted(piece.size, "byte");
    }
  }
  if (pieces.size() > kMostPieces) parts.emplace_back("...");
  return cat(counted(size(), "byte"), item_size == 0 ? "" : cat(" in items of ", item_size), ": ",
             joined(parts, ", then "));
}

}  // namespace hurray::runner
