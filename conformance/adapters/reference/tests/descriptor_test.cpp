#include <algorithm>
#include <array>

#include "hurray/descriptor/sizes.hpp"
#include "vectors.hpp"

namespace hurray::conformance {
namespace {

using test::cited;

TEST(Descriptors, EncodeToTheBytesThatTheyCameFrom) {
  for_each_request({"decode"}, [](const Request& request) {
    const ByteSpan input = request.bytes("bytes");
    const Result<Descriptor> descriptor = decode_descriptor(input, {.mode = request.mode()});
    if (!descriptor) return;
    Bytes used(encoded_size(*descriptor), 0xA5);
    ASSERT_OK(encode_into(used, *descriptor, {.mode = request.mode()}));
    ASSERT_LE(used.size(), input.size());
    EXPECT_TRUE(std::ranges::equal(used, input.first(used.size())));
  });
}

TEST(Descriptors, AListenerHearsEveryByteInOrderAndChangesNoVerdict) {
  struct Counter final : Listener {
    void on_field(const Field& field) override {
      EXPECT_EQ(std::exchange(heard, field.offset + field.size), field.offset) << field.name;
    }
    std::uint64_t heard = 0;
  };
  for_each_request({"decode"}, [](const Request& request) {
    const ByteSpan input = request.bytes("bytes");
    Counter counter;
    const Result<Descriptor> heard = decode_descriptor(input, {.mode = request.mode()}, &counter);
    EXPECT_EQ(test::outcome(heard),
              test::outcome(decode_descriptor(input, {.mode = request.mode()})));
    EXPECT_TRUE(!heard || counter.heard == encoded_size(*heard));
  });
}

TEST(Descriptors, TheFixedHeaderIsCheckedFirst) {
  static constexpr std::array kOfHeader = {
      "flags.reserved",     "flags.extension-type", "type.invalid-tag", "type.unknown-tag",
      "layout.invalid-tag", "layout.unknown-tag",   "shape.rank-limit"};
  for_each_request({"decode"}, [](const Request& request) {
    const ByteSpan input = request.bytes("bytes");
    const DescriptorOptions options{.mode = request.mode()};
    const std::string clause = cited(decode_descriptor(input, options));
    if (std::ranges::count(kOfHeader, clause) == 0) return;
    EXPECT_EQ(cited(decode_descriptor(input.first(kDescriptorHeaderSize), options)), clause);
  });
}

TEST(Descriptors, AnUnknownLayoutHasNoOffsets) {
  for_each_request({"decode"}, [](const Request& request) {
    const auto descriptor = decode_descriptor(request.bytes("bytes"), {.mode = Mode::Permissive});
    if (!descriptor || addressing(descriptor->layout) != Addressing::Opaque) return;
    EXPECT_EQ(cited(element_offset(*descriptor, Index(descriptor->rank()))), "layout.opaque-data");
  });
}

}  // namespace
}  // namespace hurray::conformance
