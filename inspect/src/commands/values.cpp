// --values: logical, dequantized values, printed as they are read.
#include <algorithm>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "tensor/subscript.hpp"
#include "tensor/views.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

constexpr std::uint64_t kValuesPerLine = 8;

using ValueAt = FunctionRef<Result<Number>(const Index&)>;

// Calls `visit` for the first `limit` elements that `walk` offers.
Status take_first(std::uint64_t limit, FunctionRef<Status(FunctionRef<Status(const Index&)>)> walk,
                  FunctionRef<Status(const Index&)> visit) {
  bool enough = false;
  const Status status = walk([&](const Index& index) -> Status {
    enough = limit-- == 0;
    return enough ? Error(ErrorKind::LimitExceeded, "enough") : visit(index);
  });
  return enough ? Status{} : status;
}

// Prints one item, as text or as the members of a JSON object that the caller has opened. After a
// failure, what it has printed is still whole.
class ValuePrinter {
 public:
  explicit ValuePrinter(const Options& options)
      : options_(options),
        limit_(options.limit.value_or(options.json ? UINT64_MAX : kPreviewValues)) {}

  // Goes on after a failure, so that one tensor that cannot be interpreted does not hide the rest.
  void print_item(const Item& item, const std::optional<std::string>& subscript = {}) {
    const Descriptor& descriptor = item.tensor.descriptor;
    if (is_group(descriptor) && item.has_data && !subscript) return print_group(item);
    const Result<Subscript> part = parse_subscript(subscript.value_or(""), descriptor.shape);
    const Shape& shape = subscript && part ? part->shape : descriptor.shape;
    print(options_.json
              ? cat(R"("shape": )", json::shape(shape))
              : cat(printable(item.name), subscript ? cat("[", printable(*subscript), "]") : "",
                    ": ", name(descriptor.type), " ", shape_text(shape),
                    descriptor.quantization ? ", dequantized" : "", "\n"));
    const Status status = part ? print_tensor(item, *part, subscript.has_value()) : part.error();
    if (status) return;
    const Error error = about_values(item, status.error());
    if (options_.json) print(cat(R"(, "error": )", json::error(error, item.name)));
    print_error(error.to_string());
    failed_ = true;
  }

  // An item among others: in `list`, if the output is JSON.
  void print_named(const Item& item, std::optional<json::Array>& list) {
    if (list) list->add(cat(R"({"name": )", json::string(item.name), ", "));
    print_item(item);
    if (list) print("}");
  }

  std::optional<json::Array> open_list(std::string_view key) const {
    if (!options_.json) return std::nullopt;
    print(cat("\"", key, "\": "));
    return json::Array(json::Array::Style::ItemPerLine);
  }

  bool failed() const { return failed_; }

 private:
  void print_group(const Item& group) {
    if (!options_.json) {
      print(cat(printable(group.name), ": a group of ", counted(group.members.size(), "member"),
                "\n"));
    }
    std::optional<json::Array> list = open_list("members");
    for (const Item& member : group.members) print_named(member, list);
    if (list) list->close();
  }

  Status print_tensor(const Item& item, const Subscript& part, bool is_sliced) const {
    const Result<View> view = open_view(item, options_);
    const bool paged = std::holds_alternative<BlockPaged>(item.tensor.descriptor.layout);
    if (!view && paged && !is_sliced && lacks_sequence_lengths(view.error())) {
      return print_sequences(item.tensor);
    }
    HURRAY_TRY(view);
    HURRAY_ASSIGN(const std::uint64_t count, element_count(view->shape()));
    if (!options_.json && !is_sliced && count > limit_ && !view->is_complete()) {
      return print_stored(*view);
    }
    return print_array(part, [&](const Index& index) { return view->value(index); });
  }

  // The pages are all that is known without the token counts (ruling paged-tokens).
  Status print_sequences(const Tensor& tensor) const {
    HURRAY_ASSIGN(const PagedView view, PagedView::open(tensor, Mode::Permissive));
    const Shape& shape = tensor.descriptor.shape;
    print_note(cat("nothing records how the ", shape[0], " tokens divide among the ",
                   view.sequences(),
                   " sequences, so whole pages are shown, with slots that hold no token; "
                   "--sequence-lengths gives the tokens alone"));
    if (options_.json) print(", ");
    std::optional<json::Array> list = open_list("sequences");
    Status status;
    for (std::uint32_t s = 0; s < view.sequences() && status; ++s) {
      const Shape pages = {view.capacity(s), shape[1], shape[2]};
      if (list) {
        list->add(cat(R"({"shape": )", json::shape(pages)));
      } else {
        print(cat("sequence ", s, ": pages of ", shape_text(pages), "\n"));
      }
      status = print_array(*parse_subscript("", pages),
                           [&](const Index& index) { return view.value(s, index); });
      if (list) print("}");
    }
    if (list) list->close();
    return status;
  }

  // The start of a large sparse tensor would be all zeros.
  Status print_stored(const View& view) const {
    print("only the stored elements follow; all others are 0\n");
    std::uint64_t offered = 0;
    HURRAY_TRY(take_first(
        limit_,
        [&](auto visit) {
          return view.for_each_stored([&](const Index& index, ElementRef /*element*/) {
            ++offered;
            return visit(index);
          });
        },
        [&](const Index& index) -> Status {
          HURRAY_ASSIGN(const Number value, view.value(index));
          print(cat(index, "  ", to_string(value), "\n"));
          return {};
        }));
    if (offered > limit_) print("... and more; --limit 0 prints all\n");
    return {};
  }

  Status print_array(const Subscript& part, ValueAt value_at) const {
    HURRAY_ASSIGN(const std::uint64_t count, element_count(part.shape));
    return options_.json ? print_json(part, count, value_at) : print_text(part, count, value_at);
  }

  // `use` gets each index inside the part.
  Status for_each_value(const Subscript& part, ValueAt value_at,
                        FunctionRef<void(const Index&, const Number&)> use) const {
    return take_first(
        limit_, [&](auto visit) { return for_each_index(part.counts(), visit); },
        [&](const Index& index) -> Status {
          HURRAY_ASSIGN(const Number value, value_at(part.index_of(index)));
          use(index, value);
          return {};
        });
  }

  // A program must not take a part for the whole, so JSON is cut only on request.
  Status print_json(const Subscript& part, std::uint64_t count, ValueAt value_at) const {
    if (!options_.limit && count > kMostJsonValues) {
      return Error(ErrorKind::LimitExceeded,
                   cat("it has ", count, " values, which is more than ", kMostJsonValues,
                       "; --limit N prints the first N, and --limit 0 all"));
    }
    print(R"(, "values": )");
    json::Array list(json::Array::Style::OneLine);
    const Status status = for_each_value(
        part, value_at, [&](const Index&, const Number& value) { list.add(json::number(value)); });
    list.close();
    if (count > limit_) print(R"(, "truncated": true)");
    return status;
  }

  // Each line starts with the index of its first value.
  Status print_text(const Subscript& part, std::uint64_t count, ValueAt value_at) const {
    bool started = false;
    const Status status =
        for_each_value(part, value_at, [&](const Index& index, const Number& value) {
          if (index.empty() || index[index.size() - 1] % kValuesPerLine == 0) {
            print(cat(started ? "\n" : "", part.index_of(index), " "));
          }
          print(" " + to_string(value));
          started = true;
        });
    if (started) print("\n");
    if (status && count > limit_)
      print(cat("... and ", count - limit_, " more; --limit 0 prints all\n"));
    return status;
  }

  const Options& options_;
  std::uint64_t limit_;
  bool failed_ = false;
};

}  // namespace

Exit show_values(const Input& input, const Options& options) {
  const Contents contents(input, options);
  Targets targets = find_targets(contents, options);
  ValuePrinter printer(options);
  if (options.json) print("{");
  std::optional<json::Array> list = options.name ? std::nullopt : printer.open_list("tensors");
  bool has_members = !options.name;
  for_each_target(contents, targets, [&](const Item& item) {
    if (options.name) {
      printer.print_item(item, targets.subscript);
    } else {
      printer.print_named(item, list);
    }
    has_members = true;
    return Status{};
  });
  if (list) list->close();
  // The one tensor's own error has the same key.
  const bool has_error = options.name && printer.failed();
  if (options.json && !targets.faults.empty() && !has_error) {
    print(cat(has_members ? ", " : "", errors_json(targets.faults)));
  }
  if (options.json) print("}\n");
  const Exit status = report(input, targets.faults);
  return printer.failed() ? Exit::No : status;
}

}  // namespace hurray::inspect
