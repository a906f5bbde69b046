// Reads any bytes through the C ABI as a descriptor, a stream and a file, and uses what comes out.
// No call may end in a caught exception, and the standard functions keep to the standard's codes.
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "hurray_ext.h"

namespace {

constexpr std::uint64_t kMemoryLimit = std::uint64_t{1} << 16;

void insist(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s; the last error: %s\n", what, hurray_ext_error_message());
  std::abort();
}

bool ok(HurrayStatus status) {
  insist(status != HURRAY_ERR_INTERNAL_PANIC, "an exception reached the boundary");
  insist(status == HURRAY_OK || *hurray_ext_error_message() != '\0', "a failure has no message");
  return status == HURRAY_OK;
}

void use_descriptor(const std::uint8_t* data, std::size_t size) {
  HurrayDescriptor* descriptor = nullptr;
  const HurrayStatus status = hurray_descriptor_decode(data, size, &descriptor);
  insist(status >= HURRAY_ERR_INDEX_OUT_OF_BOUNDS, "a status from outside the standard");
  if (!ok(status)) return;

  const std::uint8_t* bytes = nullptr;
  std::size_t length = 0;
  insist(ok(hurray_ext_descriptor_encode(descriptor, &bytes, &length)) && length <= size &&
             std::memcmp(bytes, data, length) == 0,
         "the encoding differs from the input");
  const HurrayExtFields* fields = nullptr;
  HurrayDescriptor* rebuilt = nullptr;
  insist(ok(hurray_ext_descriptor_fields(descriptor, &fields)), "a descriptor has no fields");
  if (ok(hurray_ext_descriptor_build(fields, &rebuilt))) hurray_descriptor_destroy(rebuilt);
  hurray_descriptor_destroy(descriptor);
}

void pass_through_the_standard_abi(const HurrayExtTensor* tensor) {
  HurrayBufferList* list = nullptr;
  HurrayTensorContext* context = nullptr;
  if (!ok(hurray_ext_tensor_export(tensor, &list, &context))) return;
  HurrayDescriptor* descriptor = nullptr;
  HurrayExtTensor* imported = nullptr;
  insist(ok(hurray_ext_descriptor_from_context(context, nullptr, &descriptor)) &&
             ok(hurray_ext_tensor_import(descriptor, &list, &imported)),
         "what was exported cannot be imported");
  hurray_ext_tensor_destroy(&imported);
  hurray_descriptor_destroy(descriptor);
  hurray_tensor_context_destroy(&context);
}

// Destroys the tensor.
void use_tensor(HurrayExtTensor* tensor) {
  pass_through_the_standard_abi(tensor);
  const HurrayExtViewOptions options = {sizeof options, 0, 0, nullptr, kMemoryLimit};
  HurrayExtView* view = nullptr;
  double values[256];
  if (ok(hurray_ext_view_open(tensor, &options, &view))) {
    ok(hurray_ext_view_doubles(view, values, 256));
  }
  HurrayExtTensor* converted = nullptr;
  ok(hurray_ext_tensor_dequantize(tensor, HURRAY_EXT_TYPE_FLOAT32, &options, &converted));
  hurray_ext_tensor_destroy(&converted);
  hurray_ext_view_destroy(&view);
  hurray_ext_tensor_destroy(&tensor);
}

void use_stream(const std::uint8_t* data, std::size_t size, const HurrayExtReadOptions& options) {
  HurrayExtStreamReader* reader = nullptr;
  if (!ok(hurray_ext_stream_reader_from_memory(data, size, &options, &reader))) return;
  HurrayExtTensor* tensor = nullptr;
  while (ok(hurray_ext_stream_reader_next(reader, &tensor)) && tensor != nullptr)
    use_tensor(tensor);
  hurray_ext_stream_reader_destroy(&reader);
}

void use_file(const std::uint8_t* data, std::size_t size, const HurrayExtReadOptions& options) {
  int releases = 0;
  const auto release = [](void* count) { ++*static_cast<int*>(count); };
  HurrayExtFile* file = nullptr;
  const bool opened =
      ok(hurray_ext_file_from_memory(data, size, &releases, release, &options, &file));
  if (opened) {
    const HurrayExtKv* kv = nullptr;
    const std::size_t* top_level = nullptr;
    const HurrayExtString* names = nullptr;
    std::size_t count = 0;
    ok(hurray_ext_file_kv(file, &kv, &count));
    ok(hurray_ext_file_top_level(file, &top_level, &count));
    insist(ok(hurray_ext_file_names(file, &names, &count)), "a file has no names");
    for (std::size_t i = 0; i < count; ++i) {
      HurrayExtTensor* tensor = nullptr;
      if (ok(hurray_ext_file_read_at(file, i, &tensor))) use_tensor(tensor);
    }
  }
  hurray_ext_file_destroy(&file);
  insist(releases == (opened ? 1 : 0), "the wrong number of releases");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  HurrayExtReadOptions options = {};
  options.struct_size = sizeof options;
  options.max_descriptor_size = kMemoryLimit;
  options.max_stream_buffer_size = kMemoryLimit;
  use_descriptor(data, size);
  use_stream(data, size, options);
  use_file(data, size, options);
  return 0;
}
