#include "mutator.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "hurray/net/messages.hpp"
#include "redesign.hpp"

namespace hurray::fuzz {
namespace {

using Pieces = std::vector<Piece>;

// The pieces from `first` up to `last`.
struct Run {
  std::size_t first;
  std::size_t last;
};

Run record_around(const Outline& outline, std::size_t i) {
  Run run{i, i + 1};
  while (!outline.starts_record(run.first)) --run.first;
  while (!outline.starts_record(run.last)) ++run.last;
  return run;
}

// All the fields of the list entry that piece `i` is in, such as "buffer[1]".
Run entry_around(const Pieces& pieces, std::size_t i) {
  Run run{i, i + 1};
  const std::string entry = pieces[i].name.substr(0, pieces[i].name.find(']') + 1);
  if (entry.empty()) return run;
  while (run.first > 0 && pieces[run.first - 1].name.starts_with(entry)) --run.first;
  while (run.last < pieces.size() && pieces[run.last].name.starts_with(entry)) ++run.last;
  return run;
}

std::uint64_t interesting(std::uint64_t old, std::size_t size, std::uint64_t other,
                          Random& random) {
  const std::uint64_t bit = std::uint64_t{1} << random.below(8 * size);
  const std::uint64_t top = std::uint64_t{1} << (8 * size - 1);
  const std::uint64_t nudge = random.below(3) - 1;
  const std::array<std::uint64_t, 12> values = {
      random.below(4), random.below(18), random.below(256), old + 1,
      old - 1,         old ^ bit,        old * 2,           0 - old,
      bit + nudge,     top + nudge,      ~random.below(2),  other + nudge};
  return values[random.below(values.size())];
}

void change_value(Outline& outline, std::size_t i, Random& random) {
  const Pieces& pieces = outline.pieces();
  const Piece& piece = pieces[i];
  const Piece& other = pieces[random.below(pieces.size())];
  if (piece.is_number && !random.one_in(5)) {
    outline.set(piece, interesting(outline.get(piece), piece.size,
                                   other.is_number ? outline.get(other) : other.offset, random));
    return;
  }
  const bool is_data = piece.name.starts_with("data");
  if (is_data && piece.size >= 8 && random.one_in(2)) {
    // Data holds indices, page numbers and scales.
    const std::size_t size = random.one_in(2) ? 4 : 8;
    const Piece entry{"", piece.offset + random.below(piece.size / size) * size, size};
    outline.set(entry, interesting(outline.get(entry), size, 0x7F800000, random));
    return;
  }
  Bytes bytes = outline.copy(i, i + 1);
  mutate_blindly(bytes, piece.is_number ? 0 : 16);
  if (piece.is_number || is_data) bytes.resize(piece.size);
  outline.replace(i, i + 1, bytes);
}

// Drops or doubles a list's entry, and tells the list's count.
void resize_list(Outline& outline, std::size_t i, Random& random) {
  const Pieces& pieces = outline.pieces();
  const Run entry = entry_around(pieces, i);
  const bool grow = random.one_in(2);
  for (std::size_t k = entry.first; k-- > 0 && pieces[i].name.find('[') != std::string::npos;) {
    if (pieces[k].is_number && (pieces[k].name.ends_with("count") || pieces[k].name == "rank")) {
      outline.set(pieces[k], outline.get(pieces[k]) + (grow ? 1 : ~std::uint64_t{0}));
      break;
    }
  }
  const Bytes once = outline.copy(entry.first, entry.last);
  Bytes bytes;
  for (int n = 0; grow && n < 2; ++n) bytes.insert(bytes.end(), once.begin(), once.end());
  outline.replace(entry.first, entry.last, bytes);
}

// Puts a record of `donor` before a record of `outline`, after it, or in its place.
void take_record(Outline& outline, std::size_t i, const Outline& donor, Random& random) {
  const Run taken = record_around(donor, random.below(donor.pieces().size()));
  const Run place = record_around(outline, i);
  const std::size_t first = random.one_in(3) ? place.last : place.first;
  outline.replace(first, random.one_in(2) ? first : place.last,
                  donor.copy(taken.first, taken.last));
}

// The old content over and over, so that indices and scales stay plausible.
void append_cycled(Bytes& out, const Bytes& content, std::uint64_t size) {
  for (std::size_t k = 0; k < size; ++k) {
    out.push_back(content.empty() ? 0 : content[k % content.size()]);
  }
}

// `descriptor` as it follows a stream's previous tensor, with data cut from that of `record`.
Bytes as_stream_record(const Descriptor& descriptor, const Outline& outline, Run record) {
  Bytes bytes = *encode(descriptor, {Mode::Permissive});
  std::size_t i = record.first;
  while (i < record.last && !outline.pieces()[i].name.starts_with("data[")) ++i;
  for (const BufferHandle& handle : descriptor.buffers) {
    append_cycled(bytes, i < record.last ? outline.copy(i, i + 1) : Bytes{}, handle.byte_size);
    ++i;
  }
  return bytes;
}

// `descriptor` in the message at `record`, and one frame in place of those that follow it.
void put_in_messages(const Descriptor& descriptor, Outline& outline, Run record) {
  const Pieces& pieces = outline.pieces();
  const Bytes old = outline.copy(record.first, record.last);
  const net::MessageHeader header = *net::decode_header(old);
  Result<net::Message> message = net::decode_payload(
      header.type, ByteSpan(old).subspan(net::kMessageHeaderSize), {Mode::Permissive});
  if (!message) return;
  std::uint64_t total = 0;
  for (const BufferHandle& handle : descriptor.buffers) total += handle.byte_size;
  std::visit(
      [&](auto& opening) {
        if constexpr (requires { opening.descriptor; }) {
          opening.descriptor = descriptor;
          opening.total_data_bytes = total;
        }
      },
      *message);
  Result<Bytes> bytes = net::encode_message(header.stream, *message, {Mode::Permissive});
  if (!bytes) return;

  Bytes content;
  while (record.last < pieces.size() && pieces[record.last].is_number &&
         net::MessageType(outline.get(pieces[record.last])) == net::MessageType::TensorData) {
    record.last = record_around(outline, record.last).last;
    if (content.empty()) content = outline.copy(record.last - 1, record.last);
  }
  const Bytes frame = net::encode_frame_start(header.stream, 0, total);
  bytes->insert(bytes->end(), frame.begin(), frame.end());
  append_cycled(*bytes, content, total);
  outline.replace(record.first, record.last, *bytes);
}

// Edits the descriptor before piece `i` as a value, and makes its buffers and their data fit.
void change_tensor(Outline& outline, std::size_t i, Random& random) {
  const Pieces& pieces = outline.pieces();
  while (i > 0 && pieces[i].name != "magic") --i;
  const Run record = record_around(outline, i);
  const std::optional<Descriptor> descriptor = redesigned(outline.copy(i, record.last), random);
  if (!descriptor) return;
  if (outline.syntax() == Syntax::Messages) {
    if (i > record.first) put_in_messages(*descriptor, outline, record);
  } else if (outline.syntax() == Syntax::Stream) {
    outline.replace(record.first, record.last, as_stream_record(*descriptor, outline, record));
  } else {
    const std::size_t end =
        pieces[i].offset + *peek_descriptor_length(outline.copy(i, record.last));
    std::size_t last = i;
    while (last < pieces.size() && pieces[last].offset < end) ++last;
    outline.replace(i, last, *encode(*descriptor, {Mode::Permissive}));
  }
}

Bytes finished(const Outline& outline, Random& random) {
  Bytes bytes = outline.bytes();
  if (outline.syntax() == Syntax::File && !random.one_in(32)) repair_checksum(bytes);
  return bytes;
}

}  // namespace

Bytes mutated(Syntax syntax, ByteSpan input, Random& random) {
  if (!input.empty() && !random.one_in(8)) {
    Outline outline(syntax, input);
    const std::size_t i = random.below(outline.pieces().size());
    const std::size_t kind = random.below(16);
    if (kind < 8) {
      change_value(outline, i, random);
    } else if (kind < 12) {
      change_tensor(outline, i, random);
    } else if (kind < 14) {
      resize_list(outline, i, random);
    } else if (kind < 15) {
      take_record(outline, i, outline, random);
    } else {
      const Run record = record_around(outline, i);
      outline.replace(record.first, record.last, {});
    }
    if (!std::ranges::equal(outline.bytes(), input)) return finished(outline, random);
  }
  Bytes bytes(input.begin(), input.end());
  mutate_blindly(bytes, 64);
  return bytes;
}

Bytes crossed(Syntax syntax, ByteSpan input, ByteSpan other, Random& random) {
  // libFuzzer crosses half of the time, which is more than it is worth.
  if (input.empty() || other.empty() || !random.one_in(3)) return {};
  Outline outline(syntax, input);
  const Outline donor(syntax, other);
  const Pieces& ours = outline.pieces();
  const Pieces& theirs = donor.pieces();
  const std::size_t i = random.below(ours.size());
  const auto twin = std::ranges::find(theirs, ours[i].name, &Piece::name);
  if (twin == theirs.end() || random.one_in(3)) {
    take_record(outline, i, donor, random);
  } else {
    // From a field of the same name: its list entry, or the rest of its record.
    const auto j = static_cast<std::size_t>(twin - theirs.begin());
    const bool rest = random.one_in(2);
    const Run place = rest ? Run{i, record_around(outline, i).last} : entry_around(ours, i);
    const Run taken = rest ? Run{j, record_around(donor, j).last} : entry_around(theirs, j);
    outline.replace(place.first, place.last, donor.copy(taken.first, taken.last));
  }
  return finished(outline, random);
}

}  // namespace hurray::fuzz
