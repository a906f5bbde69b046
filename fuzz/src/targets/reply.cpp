// Any bytes from a testee: chunking does not matter, the cap holds, a reply survives being written
// out and read again, and its words can be made harmless.
#include "checks.hpp"
#include "support/text.hpp"
#include "testee/protocol.hpp"

namespace hurray::fuzz {
namespace {

using runner::ReplyParser;

void check_escaping(std::string_view text) {
  const std::string safe = runner::safe_text(text);
  HURRAY_PROPERTY(is_utf8(safe) && safe.find_first_of("\x1B\r\b\a") == std::string::npos);
  HURRAY_PROPERTY(runner::markup(text).find_first_of("<>\"") == std::string::npos);
}

void check_reply(const runner::Reply& reply, std::size_t cap) {
  std::string text;
  std::size_t size = 0;
  for (const auto& [name, value] : reply.values) {
    HURRAY_PROPERTY(runner::is_value_name(name) && reply.value(name) == value);
    HURRAY_PROPERTY(value.find('\n') == std::string::npos);
    size += name.size() + value.size();
    text.append(name).append("=").append(value).append("\r\n");
    if (Bytes bytes; runner::from_hex(value, bytes)) {
      HURRAY_PROPERTY(2 * bytes.size() == value.size());
    }
  }
  HURRAY_PROPERTY(size <= cap && reply.value("").empty());
  ReplyParser again(SIZE_MAX);
  again.feed(text.append(name(reply.status)).append("\n"));
  HURRAY_PROPERTY(again.state() == ReplyParser::State::Complete);
  const runner::Reply copy = again.take();
  HURRAY_PROPERTY(copy.status == reply.status && copy.values == reply.values);
}

}  // namespace

void fuzz_reply(Settings settings, ByteSpan input) {
  const auto cap = settings.one_of<std::size_t>({1 << 20, 1 << 20, 2000, 300, 10});
  ReplyParser whole(cap);
  whole.feed(as_text(input));
  ReplyParser in_chunks(cap);
  Chunking chunking(settings);
  for (ByteSpan chunk; !input.empty(); input = input.subspan(chunk.size())) {
    chunk = input.first(chunking.next(input.size()));
    in_chunks.feed(as_text(chunk));
    HURRAY_PROPERTY(in_chunks.unfinished_line().size() <= cap);
  }
  HURRAY_PROPERTY(whole.state() == in_chunks.state());

  const runner::Reply reply = whole.take();
  const runner::Reply other = in_chunks.take();
  HURRAY_PROPERTY(reply.status == other.status && reply.values == other.values);
  check_escaping(reply.message);
  if (whole.state() == ReplyParser::State::Complete) {
    HURRAY_PROPERTY(reply.message == other.message);
    check_reply(reply, cap);
  } else {
    HURRAY_PROPERTY(reply.broke());
  }
}

}  // namespace hurray::fuzz
