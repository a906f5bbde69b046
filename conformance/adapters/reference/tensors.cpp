#include <algorithm>
#include <array>
#include <set>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/view.hpp"
#include "promises.hpp"
#include "request.hpp"

namespace hurray::conformance {
namespace {

std::string to_text(const Number& number) {
  if (const auto* real = std::get_if<double>(&number)) return conformance::to_text(*real);
  if (const auto* complex = std::get_if<Complex>(&number)) {
    return cat(conformance::to_text(complex->real), " ", conformance::to_text(complex->imag));
  }
  return to_string(number);
}

ViewOptions options_of(const Request& request) {
  ViewOptions options{.mode = request.mode()};
  if (request.has("sequence_lengths")) options.sequence_lengths = request.list("sequence_lengths");
  return options;
}

// Whether reading every value must come upon the fault that the Full depth found.
bool shows_when_read(const Descriptor& descriptor, const Error& fault) {
  if (fault.kind() == ErrorKind::InvalidIndexData) return true;
  const bool has_e8m0 = descriptor.type == ElementType::Float8E8M0 ||
                        (descriptor.scheme() && std::holds_alternative<Mxfp>(*descriptor.scheme()));
  return has_e8m0 && fault.kind() != ErrorKind::DescriptorLengthMismatch &&
         addressing(descriptor.layout) == Addressing::Dense && !is_empty(descriptor.shape);
}

// A caller need not validate first. Reading is then safe, and refuses what the View depth does.
void read_unvalidated(const Tensor& tensor, ViewOptions options, const Error& fault) {
  options.memory_limit = 1 << 20;
  const bool is_read = read_values(tensor, options).ok();
  const bool is_open = View::open(tensor, options).ok();
  promise(!(is_read || is_open) || validate(tensor, Depth::View, {.mode = Mode::Permissive}),
          "a view validates its tensor");
  promise(!is_read || !shows_when_read(tensor.descriptor, fault),
          "bad indices and reserved codes are refused when they are read");
}

// Tensor 0 of the request, fully validated.
Result<Tensor> asked_for(const Request& request) {
  HURRAY_ASSIGN(std::vector<Tensor> tensors, request.tensors());
  HURRAY_EXPECT(!tensors.empty(), InvalidArgument, "tensor_count", "at least 1", 0);
  const Status status = validate(tensors[0], Depth::Full, {.mode = request.mode()});
  if (status) return std::move(tensors[0]);
  read_unvalidated(tensors[0], options_of(request), status.error());
  return status.error();
}

// The list `name`, with the `item` at each of the request's `indices`.
Result<NamedValues> at_indices(const char* name, const Request& request, std::size_t rank,
                               FunctionRef<Result<std::string>(const Index&)> item) {
  const std::vector<std::uint64_t> indices = request.list("indices");
  const auto count = request.get<std::size_t>("count");
  HURRAY_EXPECT(indices.size() == count * rank, InvalidArgument, "the length of indices",
                count * rank, indices.size());
  std::string list;
  for (std::size_t i = 0; i < count; ++i) {
    HURRAY_ASSIGN(const std::string text,
                  item(Index(std::span<const std::uint64_t>(indices).subspan(i * rank, rank))));
    append_item(list, text);
  }
  return NamedValues{{name, list}};
}

std::string to_text(ElementBits element, std::uint32_t width) {
  std::array<std::uint8_t, 16> bytes{};
  store_le(bytes.data(), element.low);
  store_le(bytes.data() + 8, element.high);
  return to_hex(ByteSpan(bytes).first((width + 7) / 8));
}

// A group's members differ in width, so they are listed one by one.
Status for_each_part(const Tensor& tensor, FunctionRef<Status(const Tensor&)> visit) {
  const auto* head = std::get_if<Composite>(&tensor.descriptor.layout);
  if (head == nullptr || head->is_spatial()) return visit(tensor);
  for (const Tensor& member : tensor.members) HURRAY_TRY(for_each_part(member, visit));
  return {};
}

Status append_elements(std::string& list, const Tensor& tensor, const ViewOptions& options) {
  return for_each_part(tensor, [&](const Tensor& part) -> Status {
    HURRAY_ASSIGN(const std::vector<ElementBits> elements, read_elements(part, options));
    HURRAY_ASSIGN(const std::uint32_t width, element_width(part.descriptor));
    for (const ElementBits& element : elements) append_item(list, to_text(element, width));
    return {};
  });
}

using Item = Result<std::string> (*)(const View&, const Index&);

Result<std::string> element_item(const View& view, const Index& index) {
  HURRAY_ASSIGN(const ElementBits bits, view.bits(index));
  return to_text(bits, view.width());
}

Result<std::string> value_item(const View& view, const Index& index) {
  HURRAY_ASSIGN(const Number value, view.value(index));
  return to_text(value);
}

// Over buffers that nothing but a view of the result will keep alive.
Result<Tensor> deep_copy(Tensor tensor) {
  for (Buffer& buffer : tensor.buffers) {
    HURRAY_ASSIGN(buffer, Buffer::copy_of(buffer.bytes()));
  }
  for (Tensor& member : tensor.members) {
    HURRAY_ASSIGN(member, deep_copy(member));
  }
  return tensor;
}

Result<View> view_of_copy(const Tensor& tensor, const ViewOptions& options) {
  HURRAY_ASSIGN(const Tensor copy, deep_copy(tensor));
  return View::open(copy, options);
}

// A correction stores nothing that a complete base lacks.
bool must_be_complete(const Tensor& tensor) {
  const auto* head = std::get_if<Composite>(&tensor.descriptor.layout);
  if (head == nullptr) return addressing(tensor.descriptor.layout) != Addressing::Sparse;
  return head->rule == CompositionRule::Overlay
             ? must_be_complete(tensor.members.at(0))
             : std::ranges::all_of(tensor.members, must_be_complete);
}

Status visit_stored(const View& view) {
  std::set<std::uint64_t> seen;
  HURRAY_TRY(view.for_each_stored([&](const Index& index, ElementRef /*element*/) {
    promise(seen.insert(row_major_position(view.shape(), index)).second,
            "each stored element is visited once");
    return Status{};
  }));
  promise(!view.is_complete() || seen.size() == *element_count(view.shape()),
          "a complete view stores every element");
  return {};
}

// A view searches a COO tensor's entries in sorted order. Without that order, they are scanned.
Status scan_coo(const Tensor& tensor) {
  const auto* coo = std::get_if<Coo>(&tensor.descriptor.layout);
  if (coo == nullptr) return {};
  const Shape& shape = tensor.descriptor.shape;
  const std::array spans = {tensor.buffers[0].bytes(), tensor.buffers[1].bytes()};
  const std::vector<std::uint64_t> sorted = coo->sorted_positions(shape, spans);
  return for_each_index(shape, [&](const Index& index) {
    promise(coo->find(shape, spans, index, {}) == coo->find(shape, spans, index, sorted),
            "a scan and a search find the same COO entry");
    return Status{};
  });
}

void promise_parameter_count(const Descriptor& descriptor) {
  if (descriptor.scheme() == nullptr || is_empty(descriptor.shape)) return;
  Index last = descriptor.shape;
  for (std::uint64_t& coordinate : last) --coordinate;
  const Grouping groups = descriptor.grouping();
  promise(groups.entry(descriptor.shape, last) + 1 == *groups.count(descriptor.shape).size("count"),
          "the last element has the last scale");
}

// The list `name` again, with each element looked up by its index.
Result<NamedValues> by_index(const char* name, const Tensor& tensor, const ViewOptions& options,
                             Item item) {
  std::string list;
  const Status status = for_each_part(tensor, [&](const Tensor& part) -> Status {
    HURRAY_ASSIGN(const View view, view_of_copy(part, options));
    promise(view.is_complete() || !must_be_complete(part), "only sparse parts leave elements out");
    HURRAY_TRY(visit_stored(view));
    HURRAY_TRY(scan_coo(part));
    promise_parameter_count(part.descriptor);
    return for_each_index(view.shape(), [&](const Index& index) -> Status {
      HURRAY_ASSIGN(const std::string text, item(view, index));
      append_item(list, text);
      return {};
    });
  });
  HURRAY_TRY(status);
  return NamedValues{{name, list}};
}

bool has_paged_part(const Tensor& tensor) {
  return std::holds_alternative<BlockPaged>(tensor.descriptor.layout) ||
         std::ranges::any_of(tensor.members, has_paged_part);
}

Result<NamedValues> answer_list(const char* name, const Request& request, Item item,
                                Result<std::string> (*in_bulk)(const Tensor&, const ViewOptions&)) {
  HURRAY_ASSIGN(const Tensor tensor, asked_for(request));
  const ViewOptions options = options_of(request);
  if (request.is_careless() && request.has("indices")) {
    HURRAY_ASSIGN(const View view, View::open(tensor, options));
    return at_indices(name, request, view.shape().size(),
                      [&](const Index& index) { return item(view, index); });
  }
  const Result<std::string> list = in_bulk(tensor, options);
  if (!list) {
    const Clause clause = list.error().clause();
    // Without token counts, only some of a paged tensor's slots can be scanned.
    promise(clause != "overlay.add-overflow"_clause &&
                (clause != "value.e8m0-reserved"_clause || has_paged_part(tensor)),
            "the Full depth finds every sum that overflows and every reserved code");
    return list.error();
  }
  return agreed(NamedValues{{name, *list}}, by_index(name, tensor, options, item), "by index");
}

}  // namespace

Result<NamedValues> answer_sizes(const Request& request) {
  HURRAY_ASSIGN(const Descriptor descriptor, decode_descriptor(request.bytes("bytes")));
  HURRAY_ASSIGN(const BufferSizes sizes, required_sizes(descriptor));
  NamedValues reply;
  for (std::size_t i = 0; i < sizes.size(); ++i)
    reply.emplace_back(indexed("size", i), cat(sizes[i]));
  return reply;
}

Result<NamedValues> answer_offsets(const Request& request) {
  HURRAY_ASSIGN(const Descriptor descriptor, decode_descriptor(request.bytes("bytes")));
  return at_indices("offsets", request, descriptor.rank(),
                    [&](const Index& index) -> Result<std::string> {
                      HURRAY_ASSIGN(const std::int64_t offset, element_offset(descriptor, index));
                      return cat(offset);
                    });
}

Result<std::string> elements_text(const Tensor& tensor, const ViewOptions& options) {
  std::string list;
  HURRAY_TRY(append_elements(list, tensor, options));
  return list;
}

Result<std::string> values_text(const Tensor& tensor, const ViewOptions& options) {
  HURRAY_ASSIGN(const std::vector<Number> values, read_values(tensor, options));
  std::string list;
  for (const Number& value : values) append_item(list, to_text(value));
  return list;
}

Result<NamedValues> answer_elements(const Request& request) {
  return answer_list("elements", request, element_item, elements_text);
}

Result<NamedValues> answer_values(const Request& request) {
  return answer_list("values", request, value_item, values_text);
}

}  // namespace hurray::conformance
