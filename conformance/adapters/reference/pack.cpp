// The operation `pack`: numbers into the elements of a dense layout.
#include <sstream>

#include "hurray/descriptor/builder.hpp"
#include "hurray/descriptor/sizes.hpp"
#include "request.hpp"

namespace hurray::conformance {
namespace {

Number number_from(const std::string& item) {
  if (item.find_first_not_of("-0123456789") != std::string::npos) {
    return std::strtod(item.c_str(), nullptr);
  }
  const std::uint64_t bits = std::strtoull(item.c_str(), nullptr, 10);
  if (item[0] == '-') return static_cast<std::int64_t>(bits);
  return bits;
}

std::vector<Number> numbers_from(const Request& request) {
  std::vector<Number> numbers;
  std::istringstream items(request.text("values"));
  for (std::string item; items >> item;) {
    Number number = number_from(item);
    if (request.get("parts") == 2 && items >> item) {
      number = Complex{to_double(number), to_double(number_from(item))};
    }
    numbers.push_back(number);
  }
  return numbers;
}

// Where each element lies, in row-major order.
Result<std::vector<std::int64_t>> places_in(const Descriptor& descriptor) {
  HURRAY_EXPECT(descriptor.buffers.size() == 1, InvalidArgument, "buffer_count", 1,
                descriptor.buffers.size());
  HURRAY_TRY(validate_extents(descriptor));
  HURRAY_TRY(check_writable(descriptor.layout, descriptor.shape));
  const auto* strided = std::get_if<Strided>(&descriptor.layout);
  HURRAY_EXPECT(strided == nullptr || strides_nest(descriptor.shape, strided->strides),
                InvalidLayout, "strides", "ones that give each element a place of its own",
                "overlapping");
  std::vector<std::int64_t> places;
  HURRAY_TRY(for_each_index(descriptor.shape, [&](const Index& index) -> Status {
    HURRAY_ASSIGN(places.emplace_back(), element_offset(descriptor, index));
    return {};
  }));
  return places;
}

}  // namespace

Result<NamedValues> answer_pack(const Request& request) {
  HURRAY_ASSIGN(const Descriptor descriptor, decode_descriptor(request.bytes("bytes")));
  const std::vector<Number> numbers = numbers_from(request);
  HURRAY_ASSIGN(const std::vector<std::int64_t> places, places_in(descriptor));
  HURRAY_EXPECT(numbers.size() == places.size(), InvalidArgument, "the number of values",
                places.size(), numbers.size());
  HURRAY_ASSIGN(const std::uint32_t width, element_width(descriptor));
  Bytes data(static_cast<std::size_t>(descriptor.buffers[0].byte_size));
  std::uint8_t* base = data.data() + descriptor.byte_offset;
  for (std::size_t i = 0; i < places.size(); ++i) {
    HURRAY_ASSIGN(const ElementBits bits, encode_element(descriptor.type, numbers[i]));
    store_element(base, places[i], width, bits);
  }
  std::string list;
  for (const std::uint8_t& byte : data) append_item(list, to_hex({&byte, 1}));
  return NamedValues{{"data", list}};
}

}  // namespace hurray::conformance
