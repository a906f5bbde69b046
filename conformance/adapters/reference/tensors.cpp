#include <array>

#include "hurray/descriptor/sizes.hpp"
#include "hurray/tensor/view.hpp"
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

// Tensor 0 of the request, fully validated.
Result<Tensor> asked_for(const Request& request) {
  HURRAY_ASSIGN(std::vector<Tensor> tensors, request.tensors());
  HURRAY_EXPECT(!tensors.empty(), InvalidArgument, "tensor_count", "at least 1", 0);
  HURRAY_TRY(validate(tensors[0], Depth::Full, {.mode = request.mode()}));
  return std::move(tensors[0]);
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

Result<NamedValues> answer_list(const char* name, const Request& request, Item item,
                                Result<std::string> (*in_bulk)(const Tensor&, const ViewOptions&)) {
  HURRAY_ASSIGN(const Tensor tensor, asked_for(request));
  const ViewOptions options = request.view_options();
  if (request.is_careless() && request.has("indices")) {
    HURRAY_ASSIGN(const View view, View::open(tensor, options));
    return at_indices(name, request, view.shape().size(),
                      [&](const Index& index) { return item(view, index); });
  }
  HURRAY_ASSIGN(const std::string list, in_bulk(tensor, options));
  return NamedValues{{name, list}};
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
