#include "hurray/core/wire.hpp"

#include <utility>

namespace hurray {

std::string Label::str() const { return member_ ? indexed(name_, index_, member_) : name_; }

std::string show_nothing(std::uint64_t /*value*/) { return {}; }

bool WireReader::read_bool(const Label& label, Clause clause, ErrorKind kind, Show show) {
  const auto value = read<std::uint8_t>(label, show);
  if (value > 1) fail(Error(kind, clause, label.str(), "0 or 1", value).at(offset() - 1));
  return value == 1;
}

WireReader WireReader::read_part(const Label& label, std::uint64_t size, Overrun overrun) {
  const ByteSpan part(next_, has_room(label, size) ? static_cast<std::size_t>(size) : 0);
  next_ += part.size();
  return {part, overrun, listener_, offset() - part.size()};
}

void WireReader::fail(Error error) {
  status_ = std::move(error);
  readable_end_ = next_;
}

void WireReader::fail_overrun(Label label, std::uint64_t size) {
  if (!status_) return;
  fail(Error(overrun_.kind, overrun_.clause, cat("the room for ", label.str()),
             cat(size, size == 1 ? " byte" : " bytes"), rest().size())
           .at(offset()));
}

void WireReader::fail_reserved(Label label, std::size_t size, Clause clause) {
  const ByteSpan bytes(next_ - size, size);
  fail(Error(ErrorKind::ReservedBytesNonZero, clause, label.str(), "zeros", hex_bytes(bytes))
           .at(offset() - size));
}

void WireReader::report_bytes(Label label, ByteSpan bytes, std::string (*show)(ByteSpan)) const {
  if (!bytes.empty()) report(label, bytes.size(), {}, show ? show(bytes) : "");
}

void WireReader::report(const Label& label, std::size_t size, Field::Value value,
                        std::string text) const {
  listener_->on_field({label.str(), offset(), size, {next_, size}, value, std::move(text)});
}

Bytes written_by(FunctionRef<void(WireWriter&)> write) {
  WireWriter counter;
  write(counter);
  Bytes bytes(counter.size());
  WireWriter writer(bytes);
  write(writer);
  return bytes;
}

}  // namespace hurray
