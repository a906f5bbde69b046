#include "capi_structs.hpp"

#include <array>

namespace hurray::fuzz {
namespace {

std::int32_t append_to(void* output, const std::uint8_t* bytes, std::size_t size) {
  auto& all = *static_cast<Bytes*>(output);
  all.insert(all.end(), bytes, bytes + size);
  return 0;
}

// What the C fields do not hold of a descriptor that strict mode accepts.
Descriptor without_extras(Descriptor descriptor) {
  descriptor.version_minor = kVersionMinor;
  descriptor.trailing = {};
  if (descriptor.quantization) descriptor.quantization->raw = {};
  return descriptor;
}

// A file with only this metadata. Empty if the writer refuses it.
Bytes file_with(const HurrayExtKv* kv, std::size_t count) {
  const HurrayExtWriteOptions options = {sizeof options, nullptr, 0, 0, kv, count, 0};
  Bytes bytes;
  HurrayExtFileWriter* writer = nullptr;
  const bool written =
      ok(hurray_ext_file_writer_from_callback(append_to, &bytes, &options, &writer)) &&
      ok(hurray_ext_file_writer_finish(writer));
  hurray_ext_file_writer_destroy(&writer);
  return written ? bytes : Bytes{};
}

void spoil(HurrayExtKv& entry, Settings& settings) {
  static constexpr HurrayExtString kMissing = {nullptr, 1};
  switch (settings.below(10)) {
    case 1: entry.values = nullptr; break;
    case 2: entry.count = 0; break;
    case 3: entry.type = 0; break;
    case 4: entry.key = kMissing; break;
    case 5:
      entry.count = 1;
      entry.values = &kMissing;
      break;
    default: break;
  }
}

void spoil(HurrayExtLayout& layout, HurrayExtTileLevel& level, Settings& settings) {
  switch (settings.below(8)) {
    case 0: layout.struct_size = 1; break;
    case 1: layout.tile_level_count = UINT32_MAX; break;
    case 2: layout.tile_levels = nullptr; break;
    case 3: layout.private_data = nullptr; break;
    case 4:
      if (layout.tile_level_count == 0) break;
      level = layout.tile_levels[0];
      level.outer_strides = settings.flag() ? nullptr : level.outer_strides;
      level.inner_strides = nullptr;
      level.tile_shape = settings.flag() ? nullptr : level.tile_shape;
      layout.tile_levels = &level;
      layout.tile_level_count = 1;
      break;
    default: layout.tag = static_cast<std::uint8_t>(settings.below(13));
  }
}

}  // namespace

void check_fields(const HurrayDescriptor* descriptor) {
  const HurrayExtFields* fields = nullptr;
  HURRAY_PROPERTY(ok(hurray_ext_descriptor_fields(descriptor, &fields)));
  std::array<std::uint64_t, kMaxRank> shape{};
  std::uintptr_t rank = shape.size();
  HURRAY_PROPERTY(ok(hurray_descriptor_shape(descriptor, shape.data(), &rank)));
  HURRAY_PROPERTY(rank == fields->rank &&
                  std::ranges::equal(std::span(shape).first(rank), std::span(fields->shape, rank)));
  HurrayDescriptor* rebuilt = nullptr;
  if (!ok(hurray_ext_descriptor_build(fields, &rebuilt))) return;
  const Result<Descriptor> original = decode_descriptor(encoding_of(descriptor));
  HURRAY_PROPERTY(!original ||
                  *decode_descriptor(encoding_of(rebuilt)) == without_extras(*original));
  hurray_descriptor_destroy(rebuilt);
}

void build_from_spoiled_fields(const HurrayDescriptor* descriptor, Settings& settings) {
  const HurrayExtFields* lent = nullptr;
  HURRAY_PROPERTY(ok(hurray_ext_descriptor_fields(descriptor, &lent)));
  HurrayExtFields fields = *lent;
  HurrayExtLayout layout = *fields.layout;
  HurrayExtTileLevel level = {};
  HurrayExtQuantization scheme =
      fields.quantization ? *fields.quantization : HurrayExtQuantization{};
  fields.layout = &layout;
  switch (settings.below(16)) {
    case 0: fields.struct_size = 1; break;
    case 1: fields.shape = nullptr; break;
    case 2: fields.rank = UINT32_MAX; break;
    case 3: fields.layout = nullptr; break;
    case 4: fields.buffers = nullptr; break;
    case 5: fields.buffer_count = SIZE_MAX; break;
    case 6: fields.shard_parent_shape = nullptr; break;
    case 7: fields.shard_offset = nullptr; break;
    case 8:
      scheme.scheme = static_cast<std::uint8_t>(settings.below(7));
      fields.quantization = &scheme;
      break;
    case 9: fields.type = static_cast<std::uint8_t>(settings.below(256)); break;
    default: spoil(layout, level, settings);
  }
  if (settings.flag()) fields.buffer_count = 0;
  HurrayDescriptor* built = nullptr;
  if (!ok(hurray_ext_descriptor_build(&fields, &built))) return;
  HURRAY_PROPERTY(decode_descriptor(encoding_of(built), {Mode::Permissive}).ok());
  hurray_descriptor_destroy(built);
}

void check_metadata(const HurrayExtFile* file, Settings& settings) {
  const HurrayExtKv* kv = nullptr;
  std::size_t count = 0;
  if (!ok(hurray_ext_file_kv(file, &kv, &count))) return;
  std::vector<HurrayExtKv> entries(kv, kv + count);
  if (count > 0) spoil(entries[settings.below(4) % count], settings);
  const Bytes bytes = file_with(entries.data(), count);
  if (bytes.empty()) return;
  HurrayExtFile* copy = nullptr;
  HURRAY_PROPERTY(ok(
      hurray_ext_file_from_memory(bytes.data(), bytes.size(), nullptr, nullptr, nullptr, &copy)));
  HURRAY_PROPERTY(ok(hurray_ext_file_kv(copy, &kv, &count)) && file_with(kv, count) == bytes);
  hurray_ext_file_destroy(&copy);
}

}  // namespace hurray::fuzz
