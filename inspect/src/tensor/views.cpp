#include "tensor/views.hpp"

#include "tensor/arrays.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {

Result<View> open_view(const Item& item, const Options& options) {
  if (!item.has_data) {
    return Error(ErrorKind::NotFound, "the input has the descriptor alone, and no data follows it");
  }
  return View::open(item.tensor, {.mode = Mode::Permissive,
                                  .sequence_lengths = options.sequence_lengths,
                                  .work_limit = options.work_limit});
}

std::uint64_t work_allowed(const Tensor& tensor, const Options& options) {
  std::uint64_t bits = 0;
  for (const Tensor* part : flatten(tensor)) {
    for (const Buffer& buffer : part->buffers) bits += 8 * std::uint64_t{buffer.size()};
  }
  return bits + std::min(options.work_limit, UINT64_MAX - bits);
}

Status check_work(const Tensor& tensor, const Options& options) {
  std::uint64_t left = work_allowed(tensor, options);
  for (const Tensor* part : flatten(tensor)) {
    const Addressing kind = addressing(part->descriptor.layout);
    if (kind == Addressing::Virtual || kind == Addressing::Sparse) continue;
    HURRAY_ASSIGN(const std::uint64_t count, element_count(part->descriptor.shape));
    HURRAY_REQUIRE(count <= left, "limits.resource"_clause, LimitExceeded, "the number of elements",
                   cat("at most ", left, ", unless --work-limit is raised"), count);
    left -= count;
  }
  return {};
}

bool lacks_sequence_lengths(const Error& error) { return error.field() == "sequence_lengths"; }

Error about_values(const Item& item, const Error& cause) {
  Error error = cause;
  if (is_beyond_library(cause)) {
    error = Error(ErrorKind::Unsupported, cat("the values cannot be shown: ",
                                              why_uninterpreted(item.tensor.descriptor, cause)));
  } else if (lacks_sequence_lengths(cause)) {
    error = Error(cause.kind(), "nothing records its token counts: give --sequence-lengths");
  } else if (const std::optional<std::uint64_t> offset = offset_of_value(item, cause)) {
    error = cause.at(*offset);
  }
  return error.within(cat("tensor ", in_quotes(item.name)));
}

}  // namespace hurray::inspect
