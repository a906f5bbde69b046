// Labelled little-endian reads, and the writes that mirror them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "hurray/core/bytes.hpp"
#include "hurray/core/listener.hpp"
#include "hurray/core/result.hpp"
#include "hurray/core/shape.hpp"

namespace hurray {

/// A field's name. It becomes a string only for a listener or an error.
class Label {
 public:
  Label(const char* name) : name_(name) {}
  /// "name[index]", or with a `member`, "name[index].member".
  Label(const char* name, std::uint64_t index, const char* member = "")
      : name_(name), index_(index), member_(member) {}

  std::string str() const;

 private:
  const char* name_;
  std::uint64_t index_ = 0;
  const char* member_ = nullptr;
};

/// Turns an integer field into Field::text.
using Show = std::string (*)(std::uint64_t value);

/// A Show for fields that are printed with no value.
std::string show_nothing(std::uint64_t value);

/// A Show for a tag that has a name(): "0x03 (float32)".
template <typename Tag>
std::string show_tag(std::uint64_t value) {
  return cat(hex(value), " (", name(static_cast<Tag>(value)), ")");
}

/// A Show for an enumeration that has a name(): "overlay".
template <typename Enum>
std::string show_name(std::uint64_t value) {
  return name(static_cast<Enum>(value));
}

/// A Show for masks and identifiers: "0x0000001B".
template <int Digits>
std::string show_hex(std::uint64_t value) {
  return hex(value, Digits);
}

/// The unsigned integer with the width of a wire field's type.
template <typename T>
using WireBits = std::conditional_t<
    sizeof(T) == 1, std::uint8_t,
    std::conditional_t<sizeof(T) == 2, std::uint16_t,
                       std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

/// Reads fields in order and never past its input. The first failure sticks and later reads give
/// zeros, so a parser reads a run of fields and then asks for status() before it acts on them.
class WireReader {
 public:
  /// How to report a read past the end.
  struct Overrun {
    ErrorKind kind;
    Clause clause;
  };

  /// `origin` is the offset of `input` in whatever holds it, for errors and the listener.
  WireReader(ByteSpan input, Overrun overrun, Listener* listener = nullptr,
             std::uint64_t origin = 0)
      : input_(input), overrun_(overrun), listener_(listener), origin_(origin) {}

  /// An integer, an enumeration or a float.
  template <typename T>
  T read(const Label& label, Show show = nullptr) {
    const ByteSpan bytes = take(label, sizeof(T));
    if (bytes.empty()) return T{};
    const auto bits = load_le<WireBits<T>>(bytes.data());
    const auto value = std::bit_cast<T>(bits);
    if (listener_ != nullptr) [[unlikely]] {
      if constexpr (std::is_floating_point_v<T>) {
        report(label, bytes, double{value}, decimal(value));
      } else if constexpr (std::is_signed_v<T>) {
        report(label, bytes, std::int64_t{value}, std::to_string(value));
      } else {
        report(label, bytes, std::uint64_t{bits}, show ? show(bits) : std::to_string(bits));
      }
    }
    return value;
  }

  /// One value for each dimension. The caller has checked `rank`.
  template <typename T>
  PerDimension<T> read_array(const char* name, std::size_t rank, Show show = nullptr) {
    PerDimension<T> values(rank);
    for (std::size_t k = 0; k < rank; ++k) values[k] = read<T>({name, k}, show);
    return values;
  }

  /// A byte that must be 0 or 1.
  bool read_bool(const Label& label, Clause clause, ErrorKind kind, Show show = nullptr);

  /// `size` bytes, borrowed from the input. Empty after a failure.
  ByteSpan read_bytes(const Label& label, std::uint64_t size,
                      std::string (*show)(ByteSpan) = nullptr);

  /// `size` bytes that must be zero.
  void read_reserved(const Label& label, std::size_t size, Clause clause);

  /// Hands the next `size` bytes to a reader of their own.
  WireReader read_part(const Label& label, std::uint64_t size, Overrun overrun);

  /// The bytes not read yet.
  ByteSpan rest() const { return input_.subspan(position_); }

  /// The offset of the next field.
  std::uint64_t offset() const { return origin_ + position_; }

  Listener* listener() const { return listener_; }
  const Status& status() const { return status_; }

 private:
  ByteSpan take(const Label& label, std::uint64_t size) {
    if (!status_ || size > input_.size() - position_) [[unlikely]] {
      fail_overrun(label, size);
      return {};
    }
    const ByteSpan bytes = input_.subspan(position_, static_cast<std::size_t>(size));
    position_ += bytes.size();
    return bytes;
  }

  void fail_overrun(const Label& label, std::uint64_t size);
  void report(const Label& label, ByteSpan bytes, Field::Value value, std::string text) const;

  ByteSpan input_;
  Overrun overrun_;
  Listener* listener_;
  std::uint64_t origin_;
  std::size_t position_ = 0;
  Status status_;
};

/// Writes fields in order. With no output it only counts, which is how lengths are found.
class WireWriter {
 public:
  WireWriter() = default;
  /// `output` has room for as many bytes as a counting pass found.
  explicit WireWriter(std::uint8_t* output) : output_(output) {}

  template <typename T>
  void write(T value) {
    if (output_ != nullptr) store_le(output_ + size_, std::bit_cast<WireBits<T>>(value));
    size_ += sizeof(T);
  }

  template <typename T>
  void write_array(const PerDimension<T>& values) {
    for (const T value : values) write(value);
  }

  void write_bytes(ByteSpan bytes);
  void write_zeros(std::size_t count);

  std::size_t size() const { return size_; }

 private:
  std::uint8_t* output_ = nullptr;
  std::size_t size_ = 0;
};

/// The bytes that `write` produces. It runs twice: once to count and once to fill.
Bytes written_by(FunctionRef<void(WireWriter&)> write);

}  // namespace hurray
