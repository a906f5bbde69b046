// Any bytes through the C ABI as a descriptor, a stream and a file: no call ends in a caught
// exception, the verdict is the library's, and fields, tensors and metadata survive the round trip.
#include <array>
#include <bit>

#include "capi_structs.hpp"

namespace hurray::fuzz {
namespace {

std::int32_t read_from(void* source, std::uint8_t* target, std::size_t room, std::size_t* count) {
  *count = *(*static_cast<ByteSource*>(source))({target, room});
  return 0;
}

void use_descriptor(ByteSpan input, const HurrayExtDecodeOptions& options, Settings& settings) {
  HurrayDescriptor* descriptor = nullptr;
  const HurrayStatus status = hurray_descriptor_decode(input.data(), input.size(), &descriptor);
  HURRAY_PROPERTY(status >= HURRAY_ERR_INDEX_OUT_OF_BOUNDS);  // The last of the standard's codes.
  HURRAY_PROPERTY(ok(status) == decode_descriptor(input).ok());
  if (ok(status)) hurray_descriptor_destroy(descriptor);

  if (!ok(hurray_ext_descriptor_decode(input.data(), input.size(), &options, &descriptor))) return;
  HURRAY_PROPERTY(as_text(input).starts_with(as_text(encoding_of(descriptor))));
  check_fields(descriptor);
  build_from_spoiled_fields(descriptor, settings);
  hurray_descriptor_destroy(descriptor);
}

void pass_through_the_standard_abi(const HurrayExtTensor* tensor) {
  HurrayBufferList* list = nullptr;
  HurrayTensorContext* context = nullptr;
  if (!ok(hurray_ext_tensor_export(tensor, &list, &context))) return;
  const HurrayExtDecodeOptions permissive = {sizeof permissive, 1, 0, nullptr};
  HurrayDescriptor* descriptor = nullptr;
  HurrayExtTensor* imported = nullptr;
  HURRAY_PROPERTY(ok(hurray_ext_descriptor_from_context(context, &permissive, &descriptor)));
  HURRAY_PROPERTY(ok(hurray_ext_tensor_import(descriptor, &list, &imported)));
  hurray_ext_tensor_destroy(&imported);
  hurray_descriptor_destroy(descriptor);
  hurray_tensor_context_destroy(&context);
}

void use_elements(const HurrayExtTensor* tensor, const HurrayExtFields& fields) {
  const HurrayExtViewOptions options = {sizeof options,    0, 0, nullptr, kMemoryLimit / 16,
                                        kMemoryLimit / 16, 0};
  HurrayExtView* view = nullptr;
  if (!ok(hurray_ext_view_open(tensor, &options, &view))) return;
  std::array<double, 128> values{};
  const std::array<std::uint64_t, kMaxRank> origin{};
  HurrayExtNumber first = {};
  if (ok(hurray_ext_view_doubles(view, values.data(), values.size())) &&
      ok(hurray_ext_view_value(view, origin.data(), fields.rank, &first))) {
    HURRAY_PROPERTY(std::bit_cast<std::uint64_t>(first.real) ==
                    std::bit_cast<std::uint64_t>(values[0]));
    HurrayExtTensor* copy = nullptr;
    ok(hurray_ext_tensor_dequantize(tensor, HURRAY_EXT_TYPE_FLOAT32, &options, &copy));
    hurray_ext_tensor_destroy(&copy);
    ok(hurray_ext_tensor_relayout(tensor, fields.layout, &options, &copy));
    hurray_ext_tensor_destroy(&copy);
  }
  hurray_ext_view_destroy(&view);
}

// Destroys the tensor.
void use_tensor(HurrayExtTensor* tensor) {
  const HurrayDescriptor* descriptor = nullptr;
  const HurrayExtFields* fields = nullptr;
  HURRAY_PROPERTY(ok(hurray_ext_tensor_descriptor(tensor, &descriptor)) &&
                  ok(hurray_ext_descriptor_fields(descriptor, &fields)));
  check_fields(descriptor);
  for (std::size_t i = 0; i < fields->buffer_count; ++i) {
    const void* data = nullptr;
    std::size_t size = 0;
    HURRAY_PROPERTY(ok(hurray_ext_tensor_buffer(tensor, i, &data, &size)) &&
                    size == fields->buffers[i].byte_size);
  }
  HurrayExtTensor* member = nullptr;
  if (ok(hurray_ext_tensor_member(tensor, 0, &member))) use_tensor(member);
  pass_through_the_standard_abi(tensor);
  ok(hurray_ext_tensor_validate(tensor, HURRAY_EXT_DEPTH_FULL));
  use_elements(tensor, *fields);
  hurray_ext_tensor_destroy(&tensor);
}

void use_stream(ByteSpan input, const HurrayExtReadOptions& options, Settings& settings) {
  ByteSource source = chunked(input, Chunking(settings));
  HurrayExtStreamReader* reader = nullptr;
  HURRAY_PROPERTY(ok(
      settings.flag()
          ? hurray_ext_stream_reader_from_callback(read_from, &source, &options, &reader)
          : hurray_ext_stream_reader_from_memory(input.data(), input.size(), &options, &reader)));
  HurrayExtTensor* tensor = nullptr;
  while (ok(hurray_ext_stream_reader_next(reader, &tensor)) && tensor != nullptr) {
    use_tensor(tensor);
  }
  hurray_ext_stream_reader_destroy(&reader);
}

void use_file(ByteSpan input, const HurrayExtReadOptions& options, Settings& settings) {
  int releases = 0;
  const auto release = [](void* count) { ++*static_cast<int*>(count); };
  HurrayExtFile* file = nullptr;
  const bool opened = ok(
      hurray_ext_file_from_memory(input.data(), input.size(), &releases, release, &options, &file));
  if (opened) {
    check_metadata(file, settings);
    const std::size_t* top_level = nullptr;
    const HurrayExtString* names = nullptr;
    std::size_t count = 0;
    ok(hurray_ext_file_top_level(file, &top_level, &count));
    HURRAY_PROPERTY(ok(hurray_ext_file_names(file, &names, &count)));
    for (std::size_t i = 0; i < std::min<std::size_t>(count, 4); ++i) {
      HurrayDescriptor* descriptor = nullptr;
      if (ok(hurray_ext_file_descriptor(file, i, &descriptor))) {
        hurray_descriptor_destroy(descriptor);
      }
      HurrayExtTensor* tensor = nullptr;
      if (ok(i % 2 == 0 ? hurray_ext_file_read_at(file, i, &tensor)
                        : hurray_ext_file_read(file, names[i].data, &tensor))) {
        use_tensor(tensor);
      }
    }
  }
  hurray_ext_file_destroy(&file);
  HURRAY_PROPERTY(releases == (opened ? 1 : 0));
}

}  // namespace

void fuzz_capi(Settings settings, ByteSpan input) {
  const std::array<std::uint64_t, 2> private_layouts = {0, 1};
  const HurrayExtDecodeOptions decode = {sizeof decode, settings.below(2), settings.below(3),
                                         private_layouts.data()};
  HurrayExtReadOptions options = {};
  options.struct_size = sizeof options;
  options.decode = &decode;
  options.read_ahead = settings.below(2) * 65536;
  options.max_descriptor_size = options.max_stream_buffer_size = kMemoryLimit;
  use_descriptor(input, decode, settings);
  use_stream(input, options, settings);
  use_file(input, options, settings);
}

}  // namespace hurray::fuzz
