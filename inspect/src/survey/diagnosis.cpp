#include "survey/diagnosis.hpp"

#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

// As much of a long run of bytes as is looked at to say what it is.
constexpr std::uint64_t kSample = 4096;

std::string what_they_are(ByteSpan bytes) {
  constexpr std::size_t kQuoted = 24;
  const std::string_view text = as_text(bytes);
  if (text == "\n" || text == "\r\n") return "a newline";
  if (text == "\xEF\xBB\xBF") return "a byte order mark";
  if (text.starts_with("HTTP/")) return "the headers of an HTTP response";
  if (text.starts_with(kFileMagic)) return "another Hurray file";
  if (is_all(bytes_at(bytes, {0, kSample}), 0)) return "zeros, such as padding to a block";
  return in_quotes(text.substr(0, kQuoted)) + (text.size() > kQuoted ? "..." : "");
}

std::string where_it_ends(ByteSpan input, const Survey& survey) {
  if (survey.trailer_region) return "inside the trailer";
  if (survey.index_region) return "inside the index";
  if (survey.kv_region) return survey.kv_is_whole ? "before the index" : "inside the KV section";
  if (survey.entries.empty()) return "before the first tensor";
  const std::uint64_t end = end_of(survey.entries.back());
  if (end <= input.size()) return "with no index";
  return cat(counted(end - input.size(), "byte"), " before the end of the tensor at byte ",
             survey.entries.back().descriptor.offset);
}

}  // namespace

Fault diagnosed(const Error& symptom, const Diagnosis& cause) {
  return {.error = Error(ErrorKind::InvalidFile, cause.text, symptom.clause()).at(cause.offset),
          .symptom = symptom.kind()};
}

bool is_appended_text(ByteSpan bytes) {
  const ByteSpan sample = bytes_at(bytes, {0, kSample});
  return is_all(sample, 0) || as_text(sample).find_first_not_of(" \t\r\n") == std::string::npos;
}

Diagnosis leading_bytes(ByteSpan input, std::uint64_t count) {
  return {cat("the file has ", counted(count, "leading byte"), " (",
              what_they_are(bytes_at(input, {0, count})), "): it starts at byte ", count,
              ", and everything is shifted by ", count)};
}

Diagnosis trailing_bytes(ByteSpan input, Region extra) {
  return {cat("the input has ", counted(extra.size, "trailing byte"), " (",
              what_they_are(bytes_at(input, extra)), "): it should end at byte ", extra.offset),
          extra.offset};
}

Diagnosis shifted(const Shift& shift) {
  const auto count = static_cast<std::uint64_t>(shift.by < 0 ? -shift.by : shift.by);
  return {cat(counted(count, "byte"), count == 1 ? " was " : " were ",
              shift.by < 0 ? "removed" : "inserted", " between byte ", shift.place.offset,
              " and byte ", shift.place.end(), shift.inside.empty() ? "" : ", in " + shift.inside,
              ": from byte ", shift.place.end(), " on, everything is shifted by ", shift.total),
          shift.place.offset};
}

Diagnosis unfinished(ByteSpan input, const Survey& survey) {
  if (survey.trailer_region && survey.trailer_region->lies_in(input)) {
    return {
        "the trailer is damaged: the tensors and the index are there, and no valid trailer "
        "follows them",
        survey.trailer_region->offset};
  }
  const auto whole = std::ranges::count_if(
      survey.entries, [](const Entry& entry) { return entry.readable && entry.doubt.empty(); });
  const std::string found = cat("; found ", counted(whole, "whole tensor"));
  const ByteSpan tail = survey.unread.empty() ? ByteSpan() : bytes_at(input, survey.unread.back());
  const bool ends_in_zeros = tail.size() >= kSample && is_all(input.last(kSample), 0);
  if (ends_in_zeros) {
    return {cat("the file ends in zeros and has no index (a crashed writer, or an incomplete "
                "download into a file of its full size?)",
                found),
            survey.unread.back().offset};
  }
  return {cat("the file is cut short (an incomplete download, or a writer that stopped?): it ends ",
              where_it_ends(input, survey), found),
          input.size()};
}

}  // namespace hurray::inspect
