// Any bytes through the C ABI as a descriptor, a stream and a file: no call ends in a caught
// exception, the verdict is the library's, and fields, tensors and metadata survive the round trip.
#include <array>
#include <cstring>

#include "checks.hpp"
#include "hurray_ext.h"

namespace hurray::fuzz {
namespace {

bool ok(HurrayStatus status) {
  HURRAY_PROPERTY(status != HURRAY_ERR_INTERNAL_PANIC);
  HURRAY_PROPERTY(status == HURRAY_OK || *hurray_ext_error_message() != '\0');
  return status == HURRAY_OK;
}

ByteSpan encoding_of(const HurrayDescriptor* descriptor) {
  const std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  HURRAY_PROPERTY(ok(hurray_ext_descriptor_encode(descriptor, &bytes, &size)));
  return {bytes, size};
}

std::int32_t append_to(void* output, const std::uint8_t* bytes, std::size_t size) {
  auto& all = *static_cast<Bytes*>(output);
  all.insert(all.end(), bytes, bytes + size);
  return 0;
}

std::int32_t read_from(void* source, std::uint8_t* target, std::size_t room, std::size_t* count) {
  *count = *(*static_cast<ByteSource*>(source))({target, room});
  return 0;
}

// What the C fields do not hold of a descriptor that strict mode accepts.
Descriptor without_extras(Descriptor descriptor) {
  descriptor.version_minor = kVersionMinor;
  descriptor.trailing = {};
  if (descriptor.quantization) descriptor.quantization->raw = {};
  return descriptor;
}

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

void use_descriptor(ByteSpan input, const HurrayExtDecodeOptions& options) {
  HurrayDescriptor* descriptor = nullptr;
  const HurrayStatus status = hurray_descriptor_decode(input.data(), input.size(), &descriptor);
  HURRAY_PROPERTY(status >= HURRAY_ERR_INDEX_OUT_OF_BOUNDS);  // The last of the standard's codes.
  HURRAY_PROPERTY(ok(status) == decode_descriptor(input).ok());
  if (ok(status)) hurray_descriptor_destroy(descriptor);

  if (!ok(hurray_ext_descriptor_decode(input.data(), input.size(), &options, &descriptor))) return;
  HURRAY_PROPERTY(as_text(input).starts_with(as_text(encoding_of(descriptor))));
  check_fields(descriptor);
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
  const HurrayExtViewOptions options = {sizeof options, 0, 0, nullptr, kMemoryLimit / 16};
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

// A file with only this metadata. Empty if the writer refuses it.
Bytes file_with(const HurrayExtKv* kv, std::size_t count) {
  const HurrayExtWriteOptions options = {sizeof options, nullptr, 0, 0, kv, count};
  Bytes bytes;
  HurrayExtFileWriter* writer = nullptr;
  const bool written =
      ok(hurray_ext_file_writer_from_callback(append_to, &bytes, &options, &writer)) &&
      ok(hurray_ext_file_writer_finish(writer));
  hurray_ext_file_writer_destroy(&writer);
  return written ? bytes : Bytes{};
}

void check_metadata(const HurrayExtFile* file) {
  const HurrayExtKv* kv = nullptr;
  std::size_t count = 0;
  if (!ok(hurray_ext_file_kv(file, &kv, &count))) return;
  const Bytes bytes = file_with(kv, count);
  if (bytes.empty()) return;
  HurrayExtFile* copy = nullptr;
  HURRAY_PROPERTY(ok(
      hurray_ext_file_from_memory(bytes.data(), bytes.size(), nullptr, nullptr, nullptr, &copy)));
  HURRAY_PROPERTY(ok(hurray_ext_file_kv(copy, &kv, &count)) && file_with(kv, count) == bytes);
  hurray_ext_file_destroy(&copy);
}

void use_file(ByteSpan input, const HurrayExtReadOptions& options) {
  int releases = 0;
  const auto release = [](void* count) { ++*static_cast<int*>(count); };
  HurrayExtFile* file = nullptr;
  const bool opened = ok(
      hurray_ext_file_from_memory(input.data(), input.size(), &releases, release, &options, &file));
  if (opened) {
    check_metadata(file);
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
  options.exact_reads = settings.below(2);
  options.max_descriptor_size = options.max_stream_buffer_size = kMemoryLimit;
  use_descriptor(input, decode);
  use_stream(input, options, settings);
  use_file(input, options);
}

}  // namespace hurray::fuzz
