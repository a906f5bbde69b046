#include "survey/line_ends.hpp"

#include "survey/footer.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

// Line ends are counted in the first bytes alone, so that a diagnosis is instant.
constexpr std::uint64_t kCounted = std::uint64_t{4} << 20;

struct LineEndCounts {
  std::uint64_t lf = 0;  // With no CR before it.
  std::uint64_t crlf = 0;
  std::uint64_t first_crlf = 0;
};

LineEndCounts count_line_ends(ByteSpan file) {
  const std::string_view text = as_text(bytes_at(file, {0, kCounted}));
  LineEndCounts counts;
  for (std::size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) {
    if (at == 0 || text[at - 1] != '\r') {
      ++counts.lf;
    } else if (counts.crlf++ == 0) {
      counts.first_crlf = at - 1;
    }
  }
  return counts;
}

}  // namespace

std::optional<Diagnosis> diagnose_added_crs(ByteSpan file, const FileHeader& header) {
  const LineEndCounts counts = count_line_ends(file);
  if (counts.lf > 0 || counts.crlf == 0) return std::nullopt;
  // The footer says how long the file was, once it has been converted back.
  const Result<Buffer> tail =
      without_added_crs(file.last(std::min<std::size_t>(file.size(), kFooterSearch)));
  const std::optional<Footer> footer = tail ? find_footer(tail->bytes(), 0, header) : std::nullopt;
  if (!footer || !footer->verified || footer->trailer_region.end() != tail->size()) {
    return std::nullopt;
  }
  const Region index{footer->trailer.index_offset, footer->trailer.index_length};
  if (index.end() >= file.size() - kFileTrailerSize) return std::nullopt;
  const std::uint64_t added = file.size() - kFileTrailerSize - index.end();
  if (file.size() <= kCounted && added > counts.crlf) return std::nullopt;
  return Diagnosis{cat("the line ends were converted from LF to CRLF, as if the file were text: ",
                       counted(added, "byte"), " too many, and from byte ", counts.first_crlf,
                       " on everything is shifted"),
                   counts.first_crlf};
}

std::optional<Diagnosis> suspect_removed_crs(ByteSpan file, const Shift& shift) {
  if (shift.by > 0 || count_line_ends(file).crlf > 0) return std::nullopt;
  const ByteSpan place = bytes_at(file, {shift.place.offset, std::min(shift.place.size, kCounted)});
  if (std::ranges::count(place, '\n') < -shift.by) return std::nullopt;
  Diagnosis cause = shifted(shift);
  cause.text += " (were the line ends converted from CRLF to LF?)";
  return cause;
}

std::optional<Diagnosis> diagnose_removed_crs(ByteSpan file, std::span<const Shift> shifts) {
  // In arbitrary data one LF in 256 follows a CR, and one in 65,536 follows two and keeps one.
  constexpr std::uint64_t kTelling = 4096;
  if (shifts.empty() || std::ranges::any_of(shifts, [](const Shift& s) { return s.by > 0; })) {
    return std::nullopt;
  }
  const LineEndCounts counts = count_line_ends(file);
  const bool is_telling = counts.lf >= (shifts.size() > 1 ? shifts.size() : kTelling);
  if (!is_telling || counts.crlf > counts.lf / kTelling) return std::nullopt;
  return Diagnosis{
      cat("the line ends were converted from CRLF to LF, as if the file were text: ",
          counted(static_cast<std::uint64_t>(shifts[0].total - shifts[0].by - shifts.back().total),
                  "byte"),
          " too few, and from byte ", shifts[0].place.end(), " on everything is shifted"),
      shifts[0].place.offset};
}

bool lacks_crs(ByteSpan file) {
  return as_text(bytes_at(file, {0, kCounted})).find('\r') == std::string::npos;
}

Result<Buffer> without_added_crs(ByteSpan file) {
  HURRAY_ASSIGN(const Buffer copy, Buffer::allocate_uninitialized(file.size(), kMinFileAlignment));
  std::uint8_t* out = copy.writable_bytes().data();
  for (std::string_view rest = as_text(file); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find("\r\n"));
    out = std::ranges::copy(line, out).out;
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
  }
  return copy.slice(0, static_cast<std::uint64_t>(out - copy.bytes().data()));
}

}  // namespace hurray::inspect
