#include <string>
#include <utility>

#include "descriptor/rules.hpp"
#include "hurray/descriptor/descriptor.hpp"

namespace hurray {
namespace {

constexpr WireReader::Overrun kPastInput{ErrorKind::DescriptorTruncated, "header.truncated"_clause};
constexpr WireReader::Overrun kPastLength{ErrorKind::DescriptorTruncated,
                                          "header.length-bounds"_clause};
constexpr WireReader::Overrun kPastPayload{ErrorKind::InvalidQuantization, "quant.length"_clause};
constexpr const char* kUnknownBytes = "(unknown / padding bytes)";

std::string show_magic(ByteSpan magic) {
  return cat("\"", printable(std::string(magic.begin(), magic.end())), "\"");
}

std::string show_extent(std::uint64_t extent) {
  return extent == kDynamic ? "(dynamic)" : cat(extent);
}

Bytes read_rest(WireReader& in, const char* label) {
  const ByteSpan rest = in.read_bytes(label, in.rest().size());
  return {rest.begin(), rest.end()};
}

// Gives the `descriptor_length`.
Result<std::uint32_t> read_prefix(WireReader& in, std::uint8_t& version_minor) {
  const ByteSpan magic = in.read_bytes("magic", 4, show_magic);
  HURRAY_TRY(in.status());
  HURRAY_REQUIRE(load_le<std::uint32_t>(magic.data()) == kDescriptorMagic, "header.magic"_clause,
                 InvalidMagic, "magic", "\"HRRY\"", show_magic(magic));
  const auto major = in.read<std::uint8_t>("version_major");
  HURRAY_TRY(in.status());
  HURRAY_REQUIRE(major == kVersionMajor, "header.major-version"_clause,
                 UnsupportedDescriptorVersion, "version_major", kVersionMajor, major);
  version_minor = in.read<std::uint8_t>("version_minor");
  const auto length = in.read<std::uint32_t>("descriptor_length");
  HURRAY_TRY(in.status());
  HURRAY_REQUIRE(length >= kDescriptorHeaderSize, "header.length-minimum"_clause,
                 DescriptorTooShort, "descriptor_length", cat("at least ", kDescriptorHeaderSize),
                 length);
  return length;
}

Status read_quantization_section(WireReader& in, Descriptor& descriptor, Mode mode) {
  const auto length = in.read<std::uint32_t>("quantization_length");
  WireReader payload = in.read_part("the quantization payload", length, kPastPayload);
  HURRAY_TRY(in.status());
  const ByteSpan whole = payload.rest();
  QuantizationSection& section = descriptor.quantization.emplace();
  const Status read = read_quantization(payload, section.scheme.emplace());
  if (mode == Mode::Strict) HURRAY_TRY(read);

  if (!payload.rest().empty()) {
    // A reader of its own, since `payload` reports nothing more once it has failed.
    WireReader tail(payload.rest(), kPastPayload, in.listener(), payload.offset());
    section.raw = read_rest(tail, read ? "quant._padding" : "quant._opaque");
  }
  if (mode == Mode::Permissive && !(read && check_scheme(*section.scheme, descriptor))) {
    section = {std::nullopt, Bytes(whole.begin(), whole.end())};
  }
  return {};
}

Status read_layout(WireReader& in, const DescriptorHeader& header, Layout& layout) {
  const auto rank = static_cast<std::size_t>(header.rank);
#define HURRAY_LAYOUT(type, name, tag, addressing) \
  if (header.layout == LayoutTag::type) return layout.emplace<type>().read(in, rank);
#include "hurray/layout/layouts.def"
#undef HURRAY_LAYOUT
  if (is_private(header.layout)) {
    return layout.emplace<PrivateLayout>(PrivateLayout{header.layout}).read(in, rank);
  }
  layout =
      UnknownLayout{header.layout, header.flags, read_rest(in, "(unknown layout: opaque bytes)")};
  return in.status();
}

// Everything after the prefix.
Status read_body(WireReader& in, Descriptor& descriptor, Mode mode) {
  const auto flags = in.read<std::uint32_t>("flags", show_hex<8>);
  descriptor.type = in.read<ElementType>("type_tag", show_tag<ElementType>);
  const auto tag = in.read<LayoutTag>("layout_tag", show_tag<LayoutTag>);
  const auto rank = in.read<std::uint32_t>("rank");
  HURRAY_TRY(in.status());
  const DescriptorHeader header{flags, descriptor.type, tag, rank};
  HURRAY_TRY(check_header(header, mode));

  in.read_array("shape", descriptor.shape, rank, show_extent);
  descriptor.byte_offset = in.read<std::uint64_t>("byte_offset");
  HURRAY_TRY(in.status());
  HURRAY_TRY(read_layout(in, header, descriptor.layout));
  if (std::holds_alternative<UnknownLayout>(descriptor.layout)) return {};

  descriptor.buffers.resize(in.read<std::uint8_t>("buffer_count"));
  for (std::size_t i = 0; i < descriptor.buffers.size(); ++i) descriptor.buffers[i].read(in, i);

  // Statistics come before the extension type, against the order of their flags.
  if ((flags & kHasQuantization) != 0) HURRAY_TRY(read_quantization_section(in, descriptor, mode));
  if ((flags & kHasShard) != 0) descriptor.shard.emplace().read(in, rank);
  if ((flags & kHasStatistics) != 0) descriptor.statistics.emplace().read(in);
  if ((flags & kHasExtensionType) != 0) descriptor.extension_type.emplace().read(in);
  if ((flags & kHasCompositeMember) != 0) {
    descriptor.member_role = in.read<MemberRole>("member_role", show_name<MemberRole>);
    in.read_reserved("composite_member._reserved", 15, "member.reserved"_clause);
  }
  return in.status();
}

Status read_descriptor(ByteSpan input, const DescriptorOptions& options, Listener* listener,
                       std::uint64_t origin, Descriptor& descriptor) {
  WireReader start(input, kPastInput, listener, origin);
  HURRAY_ASSIGN(const std::uint32_t length, read_prefix(start, descriptor.version_minor));

  // A short input is read as far as it goes, so that a listener sees what there is.
  const bool whole = length <= input.size();
  const ByteSpan bytes = whole ? input.first(length) : input;
  WireReader in(bytes.subspan(kDescriptorPrefixSize), whole ? kPastLength : kPastInput, listener,
                start.offset());
  HURRAY_TRY(read_body(in, descriptor, options.mode));
  if (!in.rest().empty()) descriptor.trailing = read_rest(in, kUnknownBytes);
  HURRAY_REQUIRE(whole, "header.truncated"_clause, DescriptorTruncated, "descriptor_length",
                 cat("at most the ", input.size(), " bytes that there are"), length);
  return check_body(descriptor, options);
}

// Rules name the field that they reject and know no offsets. This finds where that field was read.
class FieldFinder final : public Listener {
 public:
  FieldFinder(const Error& error, std::uint64_t origin) : name_(error.field()), offset_(origin) {}

  void on_field(const Field& field) override {
    // The last of several, since tile levels repeat their names and fail as they are read.
    if (field.name == name_ || (name_ == "shape" && field.name == "shape[0]"))
      offset_ = field.offset;
  }

  std::uint64_t offset() const { return offset_; }

 private:
  std::string name_;
  std::uint64_t offset_;
};

Error located(const Error& error, ByteSpan input, const DescriptorOptions& options,
              std::uint64_t origin) {
  if (error.offset()) return error;
  FieldFinder finder(error, origin);
  Descriptor scratch;
  static_cast<void>(read_descriptor(input, options, &finder, origin, scratch));
  return error.at(finder.offset());
}

}  // namespace

Result<Descriptor> decode_descriptor(ByteSpan input, const DescriptorOptions& options,
                                     Listener* listener, std::uint64_t origin) {
  Descriptor descriptor;
  const Status status = read_descriptor(input, options, listener, origin, descriptor);
  if (!status) return located(status.error(), input, options, origin);
  return descriptor;
}

Result<std::uint32_t> peek_descriptor_length(ByteSpan input, Listener* listener,
                                             std::uint64_t origin) {
  WireReader in(input, kPastInput, listener, origin);
  std::uint8_t version_minor = 0;
  const Result<std::uint32_t> length = read_prefix(in, version_minor);
  if (!length) return located(length.error(), input, {}, origin);
  return *length;
}

}  // namespace hurray
