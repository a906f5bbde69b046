#include "hurray/access/dlpack.hpp"

#include <array>
#include <cstring>

#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/slice.hpp"
#include "tensor/samples.hpp"

// What a program's own dlpack.h defines, after our header has declared it.
extern "C" {
struct DLTensor {
  void* data;
  std::int32_t device_type, device_id, ndim;
  std::uint8_t code, bits;
  std::uint16_t lanes;
  std::int64_t *shape, *strides;
  std::uint64_t byte_offset;
};
typedef struct DLManagedTensor {
  DLTensor dl_tensor;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensor*);
} DLManagedTensor;
typedef struct DLManagedTensorVersioned {
  std::uint32_t major, minor;
  void* manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
} DLManagedTensorVersioned;
}

namespace hurray::test {
namespace {

using enum ElementType;

// Another library's 2 x 3 matrix of floats, which counts the calls of its deleter.
struct Producer {
  Dlpack offer() { return Dlpack(&managed); }

  alignas(64) std::array<float, 8> values = {1, 2, 3, 4, 5, 6, 7, 8};
  std::array<std::int64_t, 2> shape = {2, 3};
  std::array<std::int64_t, 2> strides = {3, 1};
  int deleted = 0;
  DLManagedTensorVersioned managed = {
      1,        0,
      &deleted, [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      0,        {values.data(), 1, 0, 2, 2, 32, 1, shape.data(), strides.data(), 0}};
};

TEST(Dlpack, AnExportSharesAndOutlivesItsTensor) {
  Tensor tensor = *transpose(counting(Float32, {2, 3}), std::array{1U, 0U});
  const void* address = tensor.buffers[0].address();
  const std::weak_ptr<const void> memory = tensor.buffers[0].owner();
  DLManagedTensorVersioned* managed = to_dlpack(tensor)->release();
  tensor = {};

  const DLTensor& given = managed->dl_tensor;
  EXPECT_EQ(std::tuple(managed->major, managed->flags, given.data), std::tuple(1U, 0U, address));
  EXPECT_EQ(std::tuple(given.device_type, given.code, given.bits), std::tuple(1, 2, 32));
  EXPECT_EQ(std::tuple(given.shape[0], given.strides[0], given.strides[1]), std::tuple(3, 1, 3));
  EXPECT_FALSE(memory.expired());
  managed->deleter(managed);
  EXPECT_TRUE(memory.expired());
}

TEST(Dlpack, ReadOnlyMemoryIsNeverOfferedForWriting) {
  const Tensor source = counting(Int8, {4});
  const Tensor tensor = *make_tensor(Int8, {4}, Buffer::borrow(source.buffers[0].bytes()));
  EXPECT_EQ((*to_dlpack(tensor))->flags, 1U);
  EXPECT_EQ((*to_dlpack(tensor, Copy::Always))->flags, 2U);
  EXPECT_EQ(kind(to_legacy_dlpack(tensor)), "Unsupported");
  EXPECT_OK(to_legacy_dlpack(tensor, Copy::Always));
  EXPECT_FALSE(from_dlpack(*to_dlpack(tensor))->buffers[0].is_writable());
  EXPECT_FALSE(from_dlpack(*to_legacy_dlpack(source))->buffers[0].is_writable());
  EXPECT_TRUE(from_dlpack(*to_dlpack(source))->buffers[0].is_writable());
}

TEST(Dlpack, WhatStridesCannotDescribeIsCopiedUnlessThatIsForbidden) {
  const Tensor matrix = counting(Float32, {2, 2});
  const Tensor reversed = *slice(matrix, std::array{Range{1, 2, -1}, Range{0, 2}});
  for (const Tensor& tensor :
       {*relayout(matrix, Morton{}), reversed, tensor_of(Bool, {3}, {1, 0, 1})}) {
    EXPECT_EQ(kind(to_dlpack(tensor, Copy::Never)), "Refused");
    EXPECT_EQ((*to_dlpack(tensor))->flags, 2U);
    EXPECT_EQ(values_of(*from_dlpack(*to_dlpack(tensor))), values_of(tensor));
  }
  EXPECT_EQ(kind(to_dlpack(*relayout(matrix, Csr{}))), "Unsupported");
  EXPECT_EQ(kind(to_dlpack(*quantize(matrix, {.scheme = Scheme::PerTensorAffine}))), "Unsupported");
  EXPECT_EQ(kind(to_dlpack(counting(Int4, {2}))), "Unsupported");
}

TEST(Dlpack, AnImportCallsTheDeleterOnceWithTheLastShare) {
  Producer producer;
  std::optional<Buffer> last = from_dlpack(producer.offer(), Copy::Never)->buffers[0];
  EXPECT_EQ(last->address(), producer.values.data());
  EXPECT_EQ(producer.deleted, 0);
  last.reset();
  EXPECT_EQ(producer.deleted, 1);
}

TEST(Dlpack, UnalignedMemoryIsCopiedAndLetGo) {
  Producer producer;
  producer.strides = {-3, 1};
  producer.managed.dl_tensor.byte_offset = 16;
  EXPECT_EQ(kind(from_dlpack(producer.offer(), Copy::Never)), "Refused");
  const Tensor tensor = *from_dlpack(producer.offer());
  EXPECT_EQ(producer.deleted, 2);
  EXPECT_EQ(values_of(tensor), (Reals{5, 6, 7, 2, 3, 4}));
  EXPECT_GE(tensor.buffers[0].alignment(), 64U);
}

TEST(Dlpack, AFaultyOfferIsRefusedAndDeleted) {
  using Edit = void (*)(Producer&);
  const std::pair<Edit, const char*> faults[] = {
      {[](Producer& p) { p.managed.major = 2; }, "Unsupported"},
      {[](Producer& p) { p.managed.dl_tensor.ndim = -1; }, "InvalidArgument"},
      {[](Producer& p) { p.managed.dl_tensor.shape = nullptr; }, "InvalidArgument"},
      {[](Producer& p) { p.managed.dl_tensor.data = nullptr; }, "InvalidArgument"},
      {[](Producer& p) { p.managed.dl_tensor.lanes = 4; }, "Unsupported"},
      {[](Producer& p) { p.managed.dl_tensor.device_type = 0; }, "InvalidDevice"},
      {[](Producer& p) { p.shape[0] = -2; }, "InvalidArgument"},
      {[](Producer& p) { p.shape[0] = INT64_MAX; }, "SizeOverflow"},
      {[](Producer& p) { p.strides[1] = INT64_MAX; }, "SizeOverflow"}};
  for (const auto& [edit, expected] : faults) {
    Producer producer;
    edit(producer);
    EXPECT_EQ(kind(from_dlpack(producer.offer())), expected);
    EXPECT_EQ(producer.deleted, 1);
  }
}

TEST(Dlpack, DeviceMemoryCrossesWithoutBeingRead) {
  Producer producer;
  DLTensor& offered = producer.managed.dl_tensor;
  offered.device_type = 2;
  offered.data = reinterpret_cast<void*>(0x1008);
  const Tensor tensor = *from_dlpack(producer.offer());
  EXPECT_EQ(tensor.descriptor.buffers[0].device, Device::Cuda);
  EXPECT_EQ(tensor.buffers[0].address(), reinterpret_cast<void*>(0x1000));
  const Dlpack back = *to_dlpack(tensor, Copy::IfNeeded, 3);
  EXPECT_EQ(
      std::tuple(back->dl_tensor.data, back->dl_tensor.device_type, back->dl_tensor.device_id),
      std::tuple(offered.data, 2, 3));
  EXPECT_EQ(kind(to_dlpack(tensor, Copy::Always)), "Unsupported");
}

TEST(Dlpack, HostMemoryThatOnlyDeclaresADeviceIsTheCpus) {
  Tensor tensor = counting(Float32, {2});
  tensor.descriptor.buffers[0].device = Device::Cuda;
  EXPECT_EQ((*to_dlpack(tensor))->dl_tensor.device_type, 1);
}

TEST(Array, PaddedElementsArePackedFromTheLowBitsUp) {
  std::array<std::uint8_t, 4> bytes = {0x01, 0x00, 0xC0, 0xFF};
  const Tensor tensor =
      *from_array({.type = Float6E2M3, .shape = {4}, .data = bytes.data(), .is_padded = true});
  EXPECT_EQ(bytes_of(tensor), from_hex("0100fc"));
  const Array back = *to_array(tensor, {.padded = true});
  EXPECT_EQ(std::memcmp(back.data, "\x01\x00\x00\x3F", 4), 0);
}

TEST(Array, PaddedElementsOfAnyWidthAndCountKeepTheirLowBits) {
  for (const ElementType type : {UInt2, Int4, Float6E3M2}) {
    const std::uint32_t width = find_info(type)->bits;
    for (const std::size_t count : {1, 7, 8, 9, 31, 32, 33, 101}) {
      Bytes bytes(count);
      for (std::size_t i = 0; i < count; ++i) bytes[i] = static_cast<std::uint8_t>(i * 37 + 201);
      const Tensor tensor =
          *from_array({.type = type, .shape = {count}, .data = bytes.data(), .is_padded = true});
      Bytes expected(tensor.buffers[0].size());
      for (std::size_t i = 0; i < count; ++i) {
        bytes[i] = static_cast<std::uint8_t>(bytes[i] % (1U << width));
        store_element(expected.data(), static_cast<std::int64_t>(i), width, {bytes[i]});
      }
      EXPECT_EQ(bytes_of(tensor), expected);
      EXPECT_EQ(std::memcmp(to_array(tensor, {.padded = true})->data, bytes.data(), count), 0);
    }
  }
}

}  // namespace
}  // namespace hurray::test
