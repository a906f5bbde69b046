// Labelled little-endian reads, and the writes that mirror them.
#pragma once

#include <algorithm>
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
  /// The text is borrowed, so it is usually a literal.
  Label(const char* name) : name_(name) {}
  /// "name[index]", or with a `member`, "name[index].member".
  Label(const char* name, std::uint64_t index, const char* member = "")
      : name_(name), index_(index), member_(member) {}

  /// The name as a listener gets it in Field::name.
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
    /// @{
    /// Goes into the Error that status() then gives.
    ErrorKind kind;
    Clause clause;
    /// @}
  };

  /// `origin` is the offset of `input` in whatever holds it, for errors and the listener.
  WireReader(ByteSpan input, Overrun overrun, Listener* listener = nullptr,
             std::uint64_t origin = 0)
      : begin_(input.data()),
        next_(begin_),
        end_(begin_ + input.size()),
        readable_end_(end_),
        overrun_(overrun),
        listener_(listener),
        origin_(origin) {}

  /// An integer, an enumeration or a float.
  template <typename T>
  T read(const Label& label, Show show = nullptr) {
    if (!has_room(label, sizeof(T))) return T{};
    const auto value = std::bit_cast<T>(load_le<WireBits<T>>(next_));
    if (listener_ != nullptr) report_number(label, value, show);
    next_ += sizeof(T);
    return value;
  }

  /// One value for each dimension. The caller has checked `rank`.
  template <typename T>
  void read_array(const char* name, PerDimension<T>& values, std::size_t rank,
                  Show show = nullptr) {
    values.resize(rank);
    for (std::size_t k = 0; k < rank; ++k) values[k] = read<T>({name, k}, show);
  }

  /// A byte that must be 0 or 1.
  bool read_bool(const Label& label, Clause clause, ErrorKind kind, Show show = nullptr);

  /// `size` bytes, borrowed from the input. Empty after a failure.
  ByteSpan read_bytes(const Label& label, std::uint64_t size,
                      std::string (*show)(ByteSpan) = nullptr) {
    if (!has_room(label, size)) return {};
    const ByteSpan bytes(next_, static_cast<std::size_t>(size));
    if (listener_ != nullptr) report_bytes(label, bytes, show);
    next_ += bytes.size();
    return bytes;
  }

  /// `size` bytes that must be zero.
  void read_reserved(const Label& label, std::size_t size, Clause clause) {
    std::uint8_t bits = 0;
    for (const std::uint8_t byte : read_bytes(label, size)) bits |= byte;
    if (bits != 0) fail_reserved(label, size, clause);
  }

  /// Hands the next `size` bytes to a reader of their own.
  WireReader read_part(const Label& label, std::uint64_t size, Overrun overrun);

  /// The bytes not read yet.
  ByteSpan rest() const { return {next_, end_}; }

  /// The offset of the next field.
  std::uint64_t offset() const { return origin_ + static_cast<std::size_t>(next_ - begin_); }

  /// Null if nobody is listening.
  Listener* listener() const { return listener_; }
  /// The first failure, or ok if every read so far has succeeded.
  const Status& status() const { return status_; }

 private:
  bool has_room(const Label& label, std::uint64_t size) {
    if (size <= static_cast<std::size_t>(readable_end_ - next_)) return true;
    fail_overrun(label, size);
    return false;
  }

  // These take a label by value, so that it is built only where they are called.
  HURRAY_COLD void fail_overrun(Label label, std::uint64_t size);
  HURRAY_COLD void fail_reserved(Label label, std::size_t size, Clause clause);
  HURRAY_COLD void report_bytes(Label label, ByteSpan bytes, std::string (*show)(ByteSpan)) const;

  template <typename T>
  HURRAY_COLD void report_number(Label label, T value, Show show) const {
    if constexpr (std::is_floating_point_v<T>) {
      report(label, sizeof(T), double{value}, decimal(value));
    } else if constexpr (std::is_signed_v<T>) {
      report(label, sizeof(T), std::int64_t{value}, std::to_string(value));
    } else {
      const std::uint64_t bits = std::bit_cast<WireBits<T>>(value);
      report(label, sizeof(T), bits, show ? show(bits) : std::to_string(bits));
    }
  }

  void report(const Label& label, std::size_t size, Field::Value value, std::string text) const;
  void fail(Error error);

  const std::uint8_t* begin_;
  const std::uint8_t* next_;
  const std::uint8_t* end_;
  const std::uint8_t* readable_end_;  // Drawn in to `next_` by a failure.
  Overrun overrun_;
  Listener* listener_;
  std::uint64_t origin_;
  Status status_;
};

/// Writes fields in order. What does not fit its output is only counted, so a writer with no output
/// finds a length.
class WireWriter {
 public:
  /// A writer that only counts.
  WireWriter() = default;
  /// Writes from the start of `output`, which must outlive the writer.
  explicit WireWriter(MutableByteSpan output) : output_(output) {}

  /// Appends an integer, an enumeration or a float, in little-endian order.
  template <typename T>
  void write(T value) {
    const std::size_t offset = size_;
    write_at(offset, value);
    size_ = offset + sizeof(T);
  }

  /// Replaces a field that was written at `offset`, such as the length of what follows it.
  template <typename T>
  void write_at(std::size_t offset, T value) {
    if (offset + sizeof(T) <= output_.size()) {
      store_le(output_.data() + offset, std::bit_cast<WireBits<T>>(value));
    }
  }

  /// Appends each value, with no count before them.
  template <typename T>
  void write_array(const PerDimension<T>& values) {
    for (const T value : values) write(value);
  }

  /// Appends the bytes as they are, with no length before them.
  void write_bytes(ByteSpan bytes) {
    if (size_ + bytes.size() <= output_.size()) {
      std::copy(bytes.begin(), bytes.end(), output_.data() + size_);
    }
    size_ += bytes.size();
  }

  /// Appends reserved bytes or padding.
  void write_zeros(std::size_t count) {
    const std::size_t end = size_ + count;
    if (end <= output_.size()) std::fill_n(output_.data() + size_, count, std::uint8_t{0});
    size_ = end;
  }

  /// The bytes written so far, those that did not fit included.
  std::size_t size() const { return size_; }

 private:
  MutableByteSpan output_;
  std::size_t size_ = 0;
};

/// The bytes that `write` produces. It runs twice: once to count and once to fill.
Bytes written_by(FunctionRef<void(WireWriter&)> write);

}  // namespace hurray
