// What only a descriptor that was built, and not decoded, can get wrong.
#include "hurray/descriptor/descriptor.hpp"
#include "support/support.hpp"

namespace hurray {
namespace {

const Descriptor kBlocks{.type = ElementType::Int8,
                         .shape = {4, 32},
                         .buffers = {{128}, {16}},
                         .quantization = QuantizationSection{PerBlockAffine{.axis = 1}}};

TEST(Encode, RefusesWhatValidationRefuses) {
  ASSERT_OK(encode(kBlocks));
  std::vector<Descriptor> wrong(9, kBlocks);
  wrong[0].shard = Shard{{2, 32}, {0, 0}};
  wrong[1].statistics = Statistics{.computed_mask = 1U << 31};
  wrong[2].extension_type = ExtensionType{};
  wrong[3].member_role = MemberRole{2};
  wrong[4].trailing = {0};
  wrong[5].quantization = QuantizationSection{};
  wrong[6].buffers.resize(256);
  wrong[7].shape.resize(65, 1);
  wrong[8].byte_offset = 129;
  for (const Descriptor& descriptor : wrong) {
    EXPECT_FALSE(validate(descriptor));
    EXPECT_EQ(test::outcome(encode(descriptor)), test::outcome(validate(descriptor)));
  }
}

TEST(Encode, WritesNothingPastAnOutputThatIsTooSmall) {
  const std::size_t size = encoded_size(kBlocks);
  for (std::size_t room = 0; room < size; ++room) {
    Bytes bytes(size, 0xAA);
    EXPECT_EQ(test::kind(encode_into(MutableByteSpan(bytes).first(room), kBlocks)),
              "BufferTooSmall");
    EXPECT_EQ(hex_bytes(ByteSpan(bytes).subspan(room)), hex_bytes(Bytes(size - room, 0xAA)));
  }
}

}  // namespace
}  // namespace hurray
