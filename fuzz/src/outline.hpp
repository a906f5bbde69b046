// An input as the library's own parsers label it, and edits that keep its lengths and offsets true.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "hurray/core/bytes.hpp"

namespace hurray::fuzz {

/// Any is whichever of Descriptor, Stream, File and Text an input looks like.
enum class Syntax : std::uint8_t { Descriptor, Stream, File, Messages, Text, Any };

/// A field, a buffer's data, or in text a word or what separates two.
struct Piece {
  std::string name;  ///< With no "tensor[i]." in front, so that it means the same in every input.
  std::size_t offset = 0;
  std::size_t size = 0;
  bool is_number = false;

  std::size_t end() const { return offset + size; }
};

/// The pieces keep the places that they had at first, so edit from the back to the front.
class Outline {
 public:
  Outline(Syntax syntax, ByteSpan input);

  Syntax syntax() const { return syntax_; }
  const std::vector<Piece>& pieces() const { return pieces_; }
  const Bytes& bytes() const { return bytes_; }

  /// The bytes of the pieces from `first` up to `last`.
  Bytes copy(std::size_t first, std::size_t last) const;

  /// Whether a tensor, a message or a line starts at piece `i`.
  bool starts_record(std::size_t i) const;

  std::uint64_t get(const Piece& piece) const;
  void set(const Piece& piece, std::uint64_t value);

  /// Puts `with` in place of the pieces from `first` up to `last`. Every length that covers them
  /// and every offset that points past them follows, and in a file the next padding gives way.
  void replace(std::size_t first, std::size_t last, ByteSpan with);

 private:
  void shift(std::size_t begin, std::size_t end, std::size_t stop, std::uint64_t growth);

  Syntax syntax_;
  Bytes bytes_;
  std::vector<Piece> pieces_;
};

/// Gives a file's index the checksum that its header asks for.
void repair_checksum(Bytes& file);

}  // namespace hurray::fuzz
