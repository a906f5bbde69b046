// Owners for the C handles, and short ways to make the common ones.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "hurray_ext.h"

#define EXPECT_C_OK(...) EXPECT_EQ(__VA_ARGS__, HURRAY_OK) << hurray_ext_error_message()
#define ASSERT_C_OK(...) ASSERT_EQ(__VA_ARGS__, HURRAY_OK) << hurray_ext_error_message()

namespace capi_test {

template <typename H, auto Destroy>
class Owner {
 public:
  Owner() = default;
  Owner(Owner&& other) noexcept { std::swap(handle_, other.handle_); }
  ~Owner() { reset(); }

  operator H*() const { return handle_; }
  H* get() const { return handle_; }
  H** out() { return &handle_; }
  void forget() { handle_ = nullptr; }

  void reset() {
    if (handle_ == nullptr) return;
    if constexpr (std::is_invocable_v<decltype(Destroy), H**>) {
      EXPECT_C_OK(Destroy(&handle_));
    } else {
      EXPECT_C_OK(Destroy(handle_));
    }
    handle_ = nullptr;
  }

 private:
  H* handle_ = nullptr;
};

using Descriptor = Owner<HurrayDescriptor, hurray_descriptor_destroy>;
using Buffer = Owner<HurrayBuffer, hurray_buffer_destroy>;
using List = Owner<HurrayBufferList, hurray_buffer_list_destroy>;
using Context = Owner<HurrayTensorContext, hurray_tensor_context_destroy>;
using Tensor = Owner<HurrayExtTensor, hurray_ext_tensor_destroy>;
using View = Owner<HurrayExtView, hurray_ext_view_destroy>;
using StreamReader = Owner<HurrayExtStreamReader, hurray_ext_stream_reader_destroy>;
using StreamWriter = Owner<HurrayExtStreamWriter, hurray_ext_stream_writer_destroy>;
using File = Owner<HurrayExtFile, hurray_ext_file_destroy>;
using FileView = Owner<HurrayExtFileView, hurray_ext_file_view_destroy>;
using FileWriter = Owner<HurrayExtFileWriter, hurray_ext_file_writer_destroy>;

using Bytes = std::vector<std::uint8_t>;
using Doubles = std::vector<double>;
using Extents = std::vector<std::uint64_t>;

/// A zeroed struct with its `struct_size` set.
template <typename T>
T sized() {
  T value = {};
  value.struct_size = sizeof value;
  return value;
}

inline HurrayExtLayout layout_of(std::uint8_t tag) {
  auto layout = sized<HurrayExtLayout>();
  layout.tag = tag;
  return layout;
}

/// Points into `shape`.
inline HurrayExtFields fields_of(std::uint8_t type, const Extents& shape) {
  auto fields = sized<HurrayExtFields>();
  fields.type = type;
  fields.rank = static_cast<std::uint32_t>(shape.size());
  fields.shape = shape.data();
  return fields;
}

inline Descriptor build(const HurrayExtFields& fields) {
  Descriptor descriptor;
  EXPECT_C_OK(hurray_ext_descriptor_build(&fields, descriptor.out()));
  return descriptor;
}

inline Descriptor group_head(std::uint32_t members) {
  HurrayExtLayout layout = layout_of(HURRAY_EXT_LAYOUT_COMPOSITE);
  layout.composition_rule = HURRAY_EXT_RULE_GROUP;
  layout.member_count = members;
  const Extents shape = {1};
  HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_FLOAT32, shape);
  fields.layout = &layout;
  return build(fields);
}

inline Tensor tensor_of(std::uint8_t type, const Extents& shape, const Doubles& values) {
  Tensor tensor;
  EXPECT_C_OK(hurray_ext_tensor_from_doubles(type, shape.data(),
                                             static_cast<std::uint32_t>(shape.size()),
                                             values.data(), values.size(), tensor.out()));
  return tensor;
}

inline Doubles values_of(const HurrayExtTensor* tensor, std::size_t count,
                         const HurrayExtViewOptions* options = nullptr) {
  View view;
  Doubles values(count);
  EXPECT_C_OK(hurray_ext_view_open(tensor, options, view.out()));
  EXPECT_C_OK(hurray_ext_view_doubles(view, values.data(), values.size()));
  return values;
}

inline const void* address_of(const HurrayExtTensor* tensor, std::size_t index = 0) {
  const void* data = nullptr;
  std::size_t size = 0;
  EXPECT_C_OK(hurray_ext_tensor_buffer(tensor, index, &data, &size));
  return data;
}

/// A release callback whose context, or owner, is an int.
inline void count_release(void* /*data*/, void* count) { ++*static_cast<int*>(count); }
inline void count_owner(void* count) { count_release(nullptr, count); }

/// A list of one CPU buffer.
inline List list_of(void* data, std::uint64_t size, HurrayReleaseCallback release, void* context) {
  List list;
  HurrayBuffer* buffer = nullptr;
  EXPECT_C_OK(hurray_buffer_list_new(1, list.out()));
  EXPECT_C_OK(hurray_buffer_from_ptr(data, size, 64, 0, 0, 0, release, context, &buffer));
  EXPECT_C_OK(hurray_buffer_list_push(list, buffer));
  return list;
}

/// A write callback whose context is a Bytes.
inline std::int32_t append_to(void* context, const std::uint8_t* bytes, std::size_t size) {
  auto& output = *static_cast<Bytes*>(context);
  output.insert(output.end(), bytes, bytes + size);
  return 0;
}

inline std::string last_clause() { return hurray_ext_error_clause(); }
inline std::string last_message() { return hurray_ext_error_message(); }

}  // namespace capi_test
