#include "survey/messages.hpp"

#include "hurray/net/messages.hpp"
#include "survey/descriptors.hpp"

namespace hurray::inspect {
namespace {

// Where the message at `offset` lies, by its header. A cut one runs past the end of the input.
Region message_at(ByteSpan input, std::uint64_t offset) {
  const auto header = net::decode_header(bytes_at(input, {offset, kOpenEnded}));
  // No message has type 0, and a hole in a file would be billions of them.
  if (!header || header->type == net::MessageType{}) return {offset, kOpenEnded};
  return {offset, net::kMessageHeaderSize + std::uint64_t{header->payload_length}};
}

Result<net::Message> decode_message(ByteSpan input, Region region, Mode mode, Listener* listener) {
  const ByteSpan bytes = bytes_at(input, region);
  HURRAY_ASSIGN(const auto header, net::decode_header(bytes, listener, region.offset));
  if (const Status known = net::check_type(header.type); !known) {
    return known.error().at(region.offset);
  }
  const ByteSpan payload = bytes.subspan(net::kMessageHeaderSize);
  Result<net::Message> message = net::decode_payload(header.type, payload, {.mode = mode}, listener,
                                                     region.offset + net::kMessageHeaderSize);
  if (region.lies_in(input)) return message;
  return Error(ErrorKind::StreamTruncated, "net.header"_clause, "payload_length",
               cat("at most the ", payload.size(), " bytes that were recorded"),
               header.payload_length);
}

// Remembers where each field of one message starts.
class FieldOffsets final : public Listener {
 public:
  void on_field(const Field& field) override { offsets_.emplace_back(field.name, field.offset); }

  std::optional<std::uint64_t> of(std::string_view name) const {
    const auto found = std::ranges::find(offsets_, name, &Offset::first);
    return found != offsets_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  using Offset = std::pair<std::string, std::uint64_t>;
  std::vector<Offset> offsets_;
};

class MessageRows final : public Listener {
 public:
  MessageRows(Listener& listener, std::size_t number, std::uint64_t offset)
      : listener_(listener), prefix_(indexed("message", number) + "."), cursor_(offset) {}

  void on_field(const Field& field) override {
    if (field.size == 0) return;
    Field row = field;
    if (field.name == "data") row.bytes = {};
    row.name.insert(0, prefix_);
    listener_.on_field(row);
    cursor_ = field.offset + field.size;
  }

  void finish(std::uint64_t end) {
    on_field({.name = "_unread", .offset = cursor_, .size = end - cursor_});
  }

 private:
  Listener& listener_;
  std::string prefix_;
  std::uint64_t cursor_;
};

void survey_message(ByteSpan input, Region region, std::size_t number, Survey& found) {
  FieldOffsets fields;
  const Result<net::Message> message = decode_message(input, region, Mode::Permissive, &fields);
  Entry entry{.listing = region, .readable = message.ok()};
  add_faults(entry, status_of(decode_message(input, region, Mode::Strict, nullptr)),
             status_of(message));
  for (Fault& fault : entry.faults) {
    const Error& error = fault.error;
    const auto offset = error.offset() ? error.offset() : fields.of(error.field());
    fault.error = error.at(offset.value_or(region.offset)).within(cat("message ", number));
  }
  const std::optional<std::uint64_t> start = fields.of("magic");
  if (!start) {
    found.faults.insert(found.faults.end(), entry.faults.begin(), entry.faults.end());
    return;
  }
  entry.descriptor = {*start, descriptor_length_at(input, *start).value_or(0)};
  if (const auto* put = message ? std::get_if<net::TensorPut>(&*message) : nullptr) {
    entry.name = put->key;
  }
  found.entries.push_back(std::move(entry));
}

}  // namespace

bool starts_with_hello(ByteSpan input) {
  constexpr std::uint32_t kLongestLikelyHello = 1 << 16;
  const Result<net::MessageHeader> header = net::decode_header(input);
  return header && header->payload_length > 0 && header->payload_length <= kLongestLikelyHello &&
         (header->type == net::MessageType::ClientHello ||
          header->type == net::MessageType::ServerHello);
}

Survey survey_messages(const Input& input) {
  const ByteSpan bytes = input.bytes();
  Survey found{.has_data = false};
  std::size_t number = 0;
  for (std::uint64_t offset = 0; offset < bytes.size(); ++number) {
    const Region region = message_at(bytes, offset);
    survey_message(bytes, region, number, found);
    offset = region.end();
  }
  return found;
}

void list_message_fields(ByteSpan input, Listener& listener) {
  std::size_t number = 0;
  for (std::uint64_t offset = 0; offset < input.size(); ++number) {
    const Region region = message_at(input, offset);
    MessageRows rows(listener, number, offset);
    static_cast<void>(decode_message(input, region, Mode::Permissive, &rows));
    offset = std::min<std::uint64_t>(region.end(), input.size());
    rows.finish(offset);
  }
}

}  // namespace hurray::inspect
