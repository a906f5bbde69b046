#include "hurray/tensor/tensor.hpp"

#include <algorithm>
#include <utility>

#include "hurray/descriptor/builder.hpp"

namespace hurray {
namespace {

void append_pre_order(const Tensor& tensor, std::vector<const Tensor*>& list) {
  list.push_back(&tensor);
  for (const Tensor& member : tensor.members) append_pre_order(member, list);
}

}  // namespace

Status check_buffers(const Tensor& tensor) {
  const BufferTable& handles = tensor.descriptor.buffers;
  HURRAY_EXPECT(tensor.buffers.size() == handles.size(), BufferMismatch, "the number of buffers",
                handles.size(), tensor.buffers.size());
  for (std::size_t i = 0; i < handles.size(); ++i) {
    const std::uint64_t size = tensor.buffers[i].size();
    HURRAY_REQUIRE(size >= handles[i].byte_size, "view.buffer-extent"_clause, BufferTooSmall,
                   cat("the size of buffer ", i), handles[i].byte_size, size);
    HURRAY_EXPECT(size == handles[i].byte_size, BufferMismatch, cat("the size of buffer ", i),
                  handles[i].byte_size, size);
  }
  return {};
}

Result<Tensor> allocate_tensor(Descriptor descriptor) {
  Tensor tensor{std::move(descriptor)};
  for (const BufferHandle& handle : tensor.descriptor.buffers) {
    HURRAY_ASSIGN(Buffer buffer,
                  Buffer::allocate(handle.byte_size, std::max(handle.alignment, kMinAlignment)));
    tensor.buffers.push_back(std::move(buffer));
  }
  return tensor;
}

Result<Tensor> make_tensor(ElementType type, Shape shape, Buffer data) {
  HURRAY_ASSIGN(
      Descriptor descriptor,
      DescriptorBuilder(type, std::move(shape)).buffer({.byte_size = data.size()}).build());
  if (data.size() > 0 && data.alignment() < kMinAlignment) {
    HURRAY_EXPECT(data.is_host(), InvalidAlignment, "the alignment of the device memory",
                  cat("at least ", kMinAlignment), data.alignment());
    HURRAY_ASSIGN(data, Buffer::copy_of(data.bytes()));
  }
  return Tensor{std::move(descriptor), {std::move(data)}};
}

std::vector<const Tensor*> flatten(const Tensor& tensor) {
  std::vector<const Tensor*> list;
  append_pre_order(tensor, list);
  return list;
}

}  // namespace hurray
