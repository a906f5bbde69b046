#include "hurray/core/wire.hpp"

#include <algorithm>
#include <utility>

namespace hurray {

std::string Label::str() const { return member_ ? indexed(name_, index_, member_) : name_; }

std::string show_nothing(std::uint64_t /*value*/) { return {}; }

bool WireReader::read_bool(const Label& label, Clause clause, ErrorKind kind, Show show) {
  const auto value = read<std::uint8_t>(label, show);
  if (value > 1) status_ = Error(kind, clause, label.str(), "0 or 1", value).at(offset() - 1);
  return value == 1;
}

ByteSpan WireReader::read_bytes(const Label& label, std::uint64_t size,
                                std::string (*show)(ByteSpan)) {
  const ByteSpan bytes = take(label, size);
  if (listener_ != nullptr && !bytes.empty()) report(label, bytes, {}, show ? show(bytes) : "");
  return bytes;
}

void WireReader::read_reserved(const Label& label, std::size_t size, Clause clause) {
  const ByteSpan bytes = read_bytes(label, size);
  if (std::any_of(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte != 0; })) {
    status_ = Error(ErrorKind::ReservedBytesNonZero, clause, label.str(), "zeros", hex_bytes(bytes))
                  .at(offset() - size);
  }
}

WireReader WireReader::read_part(const Label& label, std::uint64_t size, Overrun overrun) {
  const std::uint64_t start = offset();
  return {take(label, size), overrun, listener_, start};
}

void WireReader::fail_overrun(const Label& label, std::uint64_t size) {
  if (!status_) return;
  status_ = Error(overrun_.kind, overrun_.clause, cat("the room for ", label.str()),
                  cat(size, size == 1 ? " byte" : " bytes"), rest().size())
                .at(offset());
}

void WireReader::report(const Label& label, ByteSpan bytes, Field::Value value,
                        std::string text) const {
  listener_->on_field(
      {label.str(), offset() - bytes.size(), bytes.size(), bytes, value, std::move(text)});
}

void WireWriter::write_bytes(ByteSpan bytes) {
  if (output_ != nullptr) std::copy(bytes.begin(), bytes.end(), output_ + size_);
  size_ += bytes.size();
}

void WireWriter::write_zeros(std::size_t count) {
  if (output_ != nullptr) std::fill_n(output_ + size_, count, 0);
  size_ += count;
}

Bytes written_by(FunctionRef<void(WireWriter&)> write) {
  WireWriter counter;
  write(counter);
  Bytes bytes(counter.size());
  WireWriter writer(bytes.data());
  write(writer);
  return bytes;
}

}  // namespace hurray
