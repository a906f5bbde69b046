// The device functions, between libhurray and a program with an OpenCL context of its own.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <chrono>
#include <future>
#include <thread>

#include "handles.hpp"

namespace capi_test {
namespace {

using DeviceStream = Owner<HurrayExtDeviceStream, hurray_ext_device_stream_destroy>;

constexpr std::uint8_t kOpenCl = 0x08;
enum : std::uint8_t { kSynced, kEvent, kConsumerStream };

class CDevice : public testing::Test {
 protected:
  void SetUp() override {
    std::uint32_t count = 0;
    if (hurray_ext_device_count(kOpenCl, &count) != HURRAY_OK) GTEST_SKIP() << last_message();
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    ASSERT_EQ(clGetPlatformIDs(1, &platform, nullptr), CL_SUCCESS);
    ASSERT_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    writer = clCreateCommandQueue(context, device, 0, nullptr);
    reader = clCreateCommandQueue(context, device, 0, nullptr);
    ASSERT_C_OK(hurray_ext_device_stream_wrap(kOpenCl, 0, writer, producer.out()));
    ASSERT_C_OK(hurray_ext_device_stream_wrap(kOpenCl, 0, reader, consumer.out()));
    ASSERT_C_OK(hurray_ext_tensor_upload(host, producer, 0, tensor.out()));
    Context unused;
    ASSERT_C_OK(hurray_ext_tensor_export(tensor, exported.out(), unused.out()));
  }

  static HurrayBuffer* first(const HurrayBufferList* list) {
    HurrayBuffer* buffer = nullptr;
    EXPECT_C_OK(hurray_buffer_list_get(list, 0, &buffer));
    return buffer;
  }

  static cl_mem memory_of(const HurrayBufferList* list) {
    void* data = nullptr;
    EXPECT_C_OK(hurray_buffer_data_ptr(first(list), &data));
    return static_cast<cl_mem>(data);
  }

  // Sets the first byte, a while from now.
  std::future<void> write_late(const std::uint8_t& value) const {
    cl_event gate = clCreateUserEvent(context, nullptr);
    EXPECT_EQ(clEnqueueWriteBuffer(writer, memory_of(exported), CL_FALSE, 0, 1, &value, 1, &gate,
                                   nullptr),
              CL_SUCCESS);
    return std::async(std::launch::async, [gate] {
      std::this_thread::sleep_for(std::chrono::milliseconds(60));
      clSetUserEventStatus(gate, CL_COMPLETE);
      clReleaseEvent(gate);
    });
  }

  cl_context context = nullptr;
  cl_command_queue writer = nullptr;
  cl_command_queue reader = nullptr;
  DeviceStream producer, consumer;
  Tensor host = tensor_of(HURRAY_EXT_TYPE_UINT8, {4}, {1, 2, 3, 4});
  Tensor tensor;
  List exported;
};

TEST_F(CDevice, AHandOffOrdersAForeignConsumerInEachMode) {
  for (const std::uint8_t mode : {kSynced, kEvent, kConsumerStream}) {
    const std::uint8_t value = 10 + mode;
    [[maybe_unused]] const auto late = write_late(value);
    const HurraySyncConsumerStreamPayload declared = {reader, kOpenCl};
    HurraySyncEventPayload event = {};
    List list;
    Context described;
    ASSERT_C_OK(hurray_ext_tensor_hand_off(
        tensor, producer, mode, mode == kConsumerStream ? &declared : nullptr, list.out(),
        described.out(), mode == kEvent ? &event : nullptr));
    if (mode == kSynced) {
      EXPECT_C_OK(hurray_buffer_handoff_producer_synced(first(list)));
    } else if (mode == kConsumerStream) {
      EXPECT_C_OK(hurray_buffer_handoff_consumer_stream(first(list), &declared));
    } else {
      ASSERT_C_OK(hurray_buffer_handoff_event(first(list), &event));
      auto* written = static_cast<cl_event>(event.sync_handle);
      EXPECT_EQ(clEnqueueBarrierWithWaitList(reader, 1, &written, nullptr), CL_SUCCESS);
      std::thread(event.event_release_fn, event.sync_handle, event.event_release_context).join();
    }
    std::uint8_t seen = 0;
    EXPECT_EQ(
        clEnqueueReadBuffer(reader, memory_of(list), CL_TRUE, 0, 1, &seen, 0, nullptr, nullptr),
        CL_SUCCESS);
    EXPECT_EQ(seen, value);
  }
}

TEST_F(CDevice, AcceptingWaitsForAForeignProducerAndReleasesOnce) {
  for (const std::uint8_t mode : {kEvent, kConsumerStream}) {
    const std::uint8_t value = 20 + mode;
    [[maybe_unused]] const auto late = write_late(value);
    cl_event written = nullptr;
    ASSERT_EQ(clEnqueueMarkerWithWaitList(writer, 0, nullptr, &written), CL_SUCCESS);
    clFlush(writer);
    int event_releases = 0;
    int buffer_releases = 0;
    const HurraySyncEventPayload event = {written, kOpenCl, count_release, &event_releases};
    const HurraySyncConsumerStreamPayload declared = {writer, kOpenCl};

    const Extents shape = {4};
    const HurrayExtBufferEntry entry = {4, 4096, kOpenCl, mode, 0};
    HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_UINT8, shape);
    fields.buffer_count = 1;
    fields.buffers = &entry;
    List list;
    HurrayBuffer* buffer = nullptr;
    ASSERT_C_OK(hurray_buffer_list_new(1, list.out()));
    ASSERT_C_OK(hurray_buffer_from_ptr(memory_of(exported), 4, 4096, kOpenCl, mode, 0,
                                       count_release, &buffer_releases, &buffer));
    ASSERT_C_OK(hurray_buffer_list_push(list, buffer));
    Tensor imported, accepted, back;
    ASSERT_C_OK(hurray_ext_tensor_import(build(fields), list.out(), imported.out()));

    EXPECT_NE(hurray_ext_tensor_download(imported, consumer, back.out()), HURRAY_OK);
    EXPECT_EQ(hurray_ext_tensor_accept(imported, &event, &declared, consumer, accepted.out()),
              HURRAY_ERR_SYNC_MODE_MISMATCH);
    EXPECT_EQ(event_releases, 0);
    ASSERT_C_OK(hurray_ext_tensor_accept(imported, mode == kEvent ? &event : nullptr,
                                         mode == kEvent ? nullptr : &declared, consumer,
                                         accepted.out()));
    EXPECT_EQ(event_releases, mode == kEvent ? 1 : 0);
    imported.reset();
    ASSERT_C_OK(hurray_ext_tensor_download(accepted, consumer, back.out()));
    EXPECT_EQ(values_of(back, 4), (Doubles{double(value), 2, 3, 4}));
    EXPECT_EQ(buffer_releases, 0);
    accepted.reset();
    EXPECT_EQ(buffer_releases, 1);
    EXPECT_EQ(event_releases, mode == kEvent ? 1 : 0);
    clReleaseEvent(written);
  }
}

TEST_F(CDevice, ATensorIsDequantizedWhereItIs) {
  const Extents shape = {2};
  auto scheme = sized<HurrayExtQuantization>();
  scheme.scheme = HURRAY_EXT_SCHEME_PER_TENSOR_AFFINE;
  scheme.scale = 0.5F;
  scheme.zero_point = 3;
  HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_INT8, shape);
  fields.quantization = &scheme;
  Tensor codes, placed, values, back;
  DeviceStream own;
  ASSERT_C_OK(hurray_ext_tensor_allocate(build(fields), codes.out()));
  ASSERT_C_OK(hurray_ext_device_stream_create(kOpenCl, 0, own.out()));
  ASSERT_C_OK(hurray_ext_tensor_upload(codes, own, 0, placed.out()));
  const HurrayStatus status = hurray_ext_tensor_dequantize_on_device(
      placed, own, HURRAY_EXT_TYPE_FLOAT16, nullptr, values.out());
  if (status == HURRAY_ERR_EXT_UNSUPPORTED) GTEST_SKIP() << last_message();
  ASSERT_C_OK(status);
  // A plain export has no way to pass the stream on.
  EXPECT_EQ(hurray_ext_tensor_export(values, List().out(), Context().out()),
            HURRAY_ERR_SYNC_MODE_MISMATCH);
  ASSERT_C_OK(hurray_ext_device_stream_synchronize(own));
  ASSERT_C_OK(hurray_ext_tensor_download(values, own, back.out()));
  EXPECT_EQ(values_of(back, 2), (Doubles{-1.5, -1.5}));
}

TEST_F(CDevice, BadArgumentsAreErrors) {
  List list;
  Context described;
  Tensor out;
  HurraySyncEventPayload event = {};
  const HurraySyncConsumerStreamPayload on_cuda = {reader, 0x01};
  const auto hand_off = [&](std::uint8_t mode, auto* declared, HurraySyncEventPayload* out_event) {
    return hurray_ext_tensor_hand_off(tensor, producer, mode, declared, list.out(), described.out(),
                                      out_event);
  };
  const HurraySyncConsumerStreamPayload* none = nullptr;
  EXPECT_EQ(hand_off(3, none, nullptr), HURRAY_ERR_INVALID_SYNC_MODE);
  EXPECT_EQ(hand_off(kSynced, none, &event), HURRAY_ERR_SYNC_MODE_MISMATCH);
  EXPECT_EQ(hand_off(kEvent, none, nullptr), HURRAY_ERR_SYNC_MODE_MISMATCH);
  EXPECT_EQ(hand_off(kConsumerStream, none, nullptr), HURRAY_ERR_SYNC_MODE_MISMATCH);
  EXPECT_EQ(hand_off(kConsumerStream, &on_cuda, nullptr), HURRAY_ERR_SYNC_MODE_MISMATCH);
  EXPECT_EQ(hurray_ext_tensor_accept(tensor, &event, nullptr, consumer, out.out()),
            HURRAY_ERR_SYNC_MODE_MISMATCH);

  void* native = nullptr;
  EXPECT_EQ(hurray_ext_view_open(tensor, nullptr, View().out()), HURRAY_ERR_EXT_UNSUPPORTED);
  EXPECT_EQ(hurray_ext_device_stream_create(0x03, 0, DeviceStream().out()),
            HURRAY_ERR_EXT_UNSUPPORTED);
  EXPECT_C_OK(hurray_ext_device_stream_native(consumer, &native));
  EXPECT_EQ(native, reader);

  for (const HurrayStatus status :
       {hurray_ext_device_count(kOpenCl, nullptr),
        hurray_ext_device_stream_create(kOpenCl, 0, nullptr),
        hurray_ext_device_stream_wrap(kOpenCl, 0, nullptr, DeviceStream().out()),
        hurray_ext_device_stream_native(nullptr, &native),
        hurray_ext_device_stream_synchronize(nullptr), hurray_ext_device_stream_destroy(nullptr),
        hurray_ext_tensor_upload(host, nullptr, 0, out.out()),
        hurray_ext_tensor_download(nullptr, consumer, out.out()),
        hurray_ext_tensor_dequantize_on_device(tensor, consumer, 3, nullptr, nullptr),
        hurray_ext_tensor_hand_off(tensor, producer, kSynced, nullptr, nullptr, nullptr, nullptr),
        hurray_ext_tensor_accept(tensor, nullptr, nullptr, nullptr, out.out())}) {
    EXPECT_EQ(status, HURRAY_ERR_NULL_POINTER);
  }
}

}  // namespace
}  // namespace capi_test
