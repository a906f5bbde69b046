// Without a listener the decoder may take a fast path. With one it cannot, so that is the oracle.
// The encoder's fast path must give the bytes back, and refuse whatever validate() refuses.
#include <filesystem>
#include <set>

#include "hurray/descriptor/descriptor.hpp"
#include "support/support.hpp"

namespace hurray {
namespace {

struct Deaf final : Listener {
  void on_field(const Field& /*field*/) override {}
};

void expect_as_when_heard(const Bytes& bytes, Mode mode) {
  Deaf listener;
  const Result<Descriptor> plain = decode_descriptor(bytes, {.mode = mode}, &listener);
  const Result<Descriptor> fast = decode_descriptor(bytes, {.mode = mode});
  ASSERT_EQ(test::outcome(fast), test::outcome(plain)) << hex_bytes(bytes);
  if (!plain) return;
  ASSERT_TRUE(*fast == *plain) << hex_bytes(bytes);
  Bytes encoded(encoded_size(*plain), 0xAA);
  ASSERT_OK(encode_into(encoded, *plain, {.mode = mode}));
  ASSERT_TRUE(std::ranges::equal(encoded, ByteSpan(bytes).first(encoded.size())))
      << hex_bytes(bytes);
}

std::vector<Bytes> descriptor_vectors() {
  std::set<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           test::source_path("vectors/data/descriptor"))) {
    if (entry.path().extension() == ".hrry") paths.insert(entry.path().string());
  }
  std::vector<Bytes> vectors;
  vectors.reserve(paths.size());
  for (const std::string& path : paths) vectors.push_back(test::read_bytes(path));
  return vectors;
}

TEST(FastRead, AgreesWithTheDecoderOnEveryVector) {
  const std::vector<Bytes> vectors = descriptor_vectors();
  ASSERT_GT(vectors.size(), 1000U);
  for (const Bytes& bytes : vectors) {
    expect_as_when_heard(bytes, Mode::Strict);
    expect_as_when_heard(bytes, Mode::Permissive);
  }
}

void expect_agreement_on_each_edit(const Bytes& bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    for (const int flip : {0x01, 0x02, 0x80}) {
      Bytes changed = bytes;
      changed[i] = static_cast<std::uint8_t>(changed[i] ^ flip);
      expect_as_when_heard(changed, Mode::Strict);
    }
    Bytes cut(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(i));
    expect_as_when_heard(cut, Mode::Strict);
    if (i < kDescriptorPrefixSize) continue;
    store_le(&cut[6], static_cast<std::uint32_t>(i));
    expect_as_when_heard(cut, Mode::Strict);
  }
}

TEST(FastRead, AgreesOnEachByteChangedOrCutInEachLayoutAndScheme) {
  std::set<std::string> kinds;
  for (const Bytes& bytes : descriptor_vectors()) {
    const Result<Descriptor> valid = decode_descriptor(bytes);
    if (!valid || valid->flags() > kHasQuantization || bytes.size() > 160) continue;
    const Quantization* scheme = valid->scheme();
    const std::string kind = scheme ? cat(name(scheme_of(*scheme)), scheme_flags(*scheme))
                                    : name(layout_tag(valid->layout));
    if (kinds.insert(kind).second) expect_agreement_on_each_edit(bytes);
  }
  EXPECT_GE(kinds.size(), 17U);
}

// Each of these is out of the decoder's fast path, or cannot be decoded at all.
TEST(FastWrite, RefusesWhatValidationRefuses) {
  const Descriptor valid{.type = ElementType::Int8,
                         .shape = {4, 32},
                         .buffers = {{128}, {16}},
                         .quantization = QuantizationSection{PerBlockAffine{.axis = 1}}};
  ASSERT_OK(encode(valid));
  std::vector<Descriptor> wrong(9, valid);
  wrong[0].shard = Shard{{2, 32}, {0, 0}};
  wrong[1].statistics = Statistics{.computed_mask = 1U << 31};
  wrong[2].extension_type = ExtensionType{};
  wrong[3].member_role = MemberRole{2};
  wrong[4].trailing = {0};
  wrong[5].quantization->scheme.reset();
  wrong[6].buffers.resize(256);
  wrong[7].shape.resize(65, 1);
  wrong[8].byte_offset = 129;
  for (const Descriptor& descriptor : wrong) {
    EXPECT_FALSE(validate(descriptor));
    EXPECT_EQ(test::outcome(encode(descriptor)), test::outcome(validate(descriptor)));
  }
  Bytes room(encoded_size(valid) - 1);
  EXPECT_EQ(encode_into(room, valid).error().kind(), ErrorKind::BufferTooSmall);
}

}  // namespace
}  // namespace hurray
