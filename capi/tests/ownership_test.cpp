// The buffer protocol on host memory, with libhurray as consumer and as producer.
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "handles.hpp"
#include "support/support.hpp"

namespace capi_test {
namespace {

const Extents kFour = {4};

struct Exported {
  explicit Exported(const HurrayExtTensor* tensor, std::uint64_t index = 0) {
    EXPECT_C_OK(hurray_ext_tensor_export(tensor, list.out(), context.out()));
    EXPECT_C_OK(hurray_buffer_list_get(list, index, &buffer));
    EXPECT_C_OK(hurray_buffer_data_ptr(buffer, &data));
    EXPECT_C_OK(hurray_buffer_byte_size(buffer, &size));
    EXPECT_C_OK(hurray_buffer_alignment(buffer, &alignment));
  }

  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(data); }

  List list;
  Context context;
  HurrayBuffer* buffer = nullptr;
  void* data = nullptr;
  std::uint64_t size = 0;
  std::uint32_t alignment = 0;
};

Tensor imported(const HurrayExtFields& fields, List list) {
  Tensor tensor;
  EXPECT_C_OK(hurray_ext_tensor_import(build(fields), list.out(), tensor.out()));
  EXPECT_EQ(list.get(), nullptr);
  return tensor;
}

Tensor allocate(const HurrayExtBufferEntry& entry) {
  HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_INT8, kFour);
  fields.buffer_count = 1;
  fields.buffers = &entry;
  Tensor tensor;
  EXPECT_C_OK(hurray_ext_tensor_allocate(build(fields), tensor.out()));
  return tensor;
}

Tensor quantized() {
  auto scheme = sized<HurrayExtQuantization>();
  scheme.scheme = HURRAY_EXT_SCHEME_PER_CHANNEL_AFFINE;
  Tensor tensor;
  EXPECT_C_OK(
      hurray_ext_tensor_quantize(tensor_of(HURRAY_EXT_TYPE_FLOAT32, {2, 3}, {1, 2, 3, 4, 5, 6}),
                                 HURRAY_EXT_TYPE_INT8, &scheme, nullptr, tensor.out()));
  return tensor;
}

// A page of its own, so that touching it at the wrong time is a fault.
std::uint8_t* map_page(int protection) {
  return static_cast<std::uint8_t*>(
      mmap(nullptr, 4096, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void unmap_page(void* data, void* count) {
  munmap(data, 4096);
  count_release(data, count);
}

TEST(Ownership, ThePointerThatWentInComesOutAndIsNeverWritten) {
  std::uint8_t* page = map_page(PROT_READ | PROT_WRITE);
  for (std::uint8_t i = 0; i < 4; ++i) page[i] = i + 1;
  mprotect(page, 4096, PROT_READ);
  int releases = 0;
  Tensor tensor =
      imported(fields_of(HURRAY_EXT_TYPE_INT8, kFour), list_of(page, 4, unmap_page, &releases));
  EXPECT_EQ(address_of(tensor), page);
  EXPECT_EQ(Exported(tensor).data, page);
  EXPECT_EQ(values_of(tensor, 4), Doubles({1, 2, 3, 4}));
  void* data = nullptr;
  std::size_t size = 0;
  EXPECT_EQ(hurray_ext_tensor_buffer_mut(tensor, 0, &data, &size), HURRAY_ERR_EXT_INVALID_ARGUMENT);
  tensor.reset();
  EXPECT_EQ(releases, 1);
}

TEST(Ownership, ReleaseWaitsForTheLastUser) {
  std::uint8_t* page = map_page(PROT_READ);
  int releases = 0;
  Tensor tensor =
      imported(fields_of(HURRAY_EXT_TYPE_INT8, kFour), list_of(page, 4, unmap_page, &releases));
  View view;
  ASSERT_C_OK(hurray_ext_view_open(tensor, nullptr, view.out()));
  Exported exported(tensor);
  Tensor copy;
  ASSERT_C_OK(hurray_ext_tensor_dequantize(tensor, HURRAY_EXT_TYPE_FLOAT32, nullptr, copy.out()));
  tensor.reset();
  exported.list.reset();
  double values[4] = {};
  EXPECT_C_OK(hurray_ext_view_doubles(view, values, 4));
  EXPECT_EQ(releases, 0);
  view.reset();
  EXPECT_EQ(releases, 1);
  EXPECT_EQ(values_of(copy, 4), Doubles(4, 0));
}

TEST(Ownership, ConsumersOnManyThreadsShareOneRelease) {
  alignas(64) std::uint8_t data[4] = {};
  std::atomic<int> releases = 0;
  const auto release = [](void*, void* count) { ++*static_cast<std::atomic<int>*>(count); };
  Tensor tensor =
      imported(fields_of(HURRAY_EXT_TYPE_INT8, kFour), list_of(data, 4, release, &releases));
  const Descriptor descriptor = build(fields_of(HURRAY_EXT_TYPE_INT8, kFour));
  std::vector<Tensor> consumers(4);
  for (Tensor& consumer : consumers) {
    ASSERT_C_OK(hurray_ext_tensor_import(descriptor, Exported(tensor).list.out(), consumer.out()));
  }
  // Lists that count on the first tensor's memory, for the threads to drop at the same time.
  std::vector<std::vector<Exported>> held(consumers.size());
  for (auto& lists : held) {
    for (int i = 0; i < 2000; ++i) lists.emplace_back(tensor);
  }
  tensor.reset();
  std::vector<std::thread> threads;
  for (std::size_t i = 0; i < consumers.size(); ++i) {
    threads.emplace_back([&, i] {
      held[i].clear();
      EXPECT_EQ(releases, 0);
      consumers[i].reset();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(releases, 1);
}

TEST(Ownership, AListKeepsWhatItLends) {
  alignas(64) std::uint8_t data[4] = {};
  int releases = 0;
  List list = list_of(data, 4, count_release, &releases);
  HurrayBuffer* lent = nullptr;
  ASSERT_C_OK(hurray_buffer_list_get(list, 0, &lent));
  EXPECT_EQ(hurray_buffer_destroy(lent), HURRAY_ERR_INTERNAL);
  EXPECT_EQ(last_clause(), "abi.list-borrow");
  EXPECT_EQ(hurray_buffer_list_push(list, lent), HURRAY_ERR_INTERNAL);
  list.reset();
  EXPECT_EQ(releases, 1);
}

TEST(Ownership, ACallbackThatReentersOrThrowsCausesNoSecondRelease) {
  struct State {
    List list;
    int releases = 0;
  } state;
  const auto release = [](void*, void* context) {
    auto& seen = *static_cast<State*>(context);
    ++seen.releases;
    EXPECT_C_OK(hurray_buffer_list_destroy(seen.list.out()));
    throw std::runtime_error("from a release callback");
  };
  ASSERT_C_OK(hurray_buffer_list_new(0, state.list.out()));
  for (int i = 0; i < 3; ++i) {
    HurrayBuffer* buffer = nullptr;
    ASSERT_C_OK(hurray_buffer_from_ptr(nullptr, 0, 64, 0, 0, 0, release, &state, &buffer));
    ASSERT_C_OK(hurray_buffer_list_push(state.list, buffer));
  }
  state.list.reset();
  EXPECT_EQ(state.releases, 3);
}

TEST(Ownership, AnImportThatDisagreesWithTheTableLeavesTheListWithTheCaller) {
  alignas(128) std::uint8_t data[8] = {};
  const std::pair<HurrayExtBufferEntry, HurrayStatus> cases[] = {
      {{8, 64, HURRAY_EXT_DEVICE_CUDA, 0, 0}, HURRAY_ERR_EXT_INVALID_DATA},
      {{4, 128, HURRAY_EXT_DEVICE_CUDA, 0, 0}, HURRAY_ERR_INVALID_LAYOUT},
      {{4, 64, HURRAY_EXT_DEVICE_CPU, 0, 0}, HURRAY_ERR_INVALID_TYPE},
      {{4, 64, HURRAY_EXT_DEVICE_CUDA, 0, HURRAY_EXT_MEMORY_PEER}, HURRAY_ERR_INVALID_TYPE},
      {{4, 64, HURRAY_EXT_DEVICE_CUDA, HURRAY_EXT_SYNC_EVENT, 0}, HURRAY_ERR_SYNC_MODE_MISMATCH}};
  int releases = 0;
  List list;
  HurrayBuffer* buffer = nullptr;
  ASSERT_C_OK(hurray_buffer_list_new(1, list.out()));
  ASSERT_C_OK(hurray_buffer_from_ptr(data, 4, 64, 1, 0, 0, count_release, &releases, &buffer));
  ASSERT_C_OK(hurray_buffer_list_push(list, buffer));
  Tensor tensor;
  for (const auto& [entry, status] : cases) {
    HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_INT8, kFour);
    fields.buffer_count = 1;
    fields.buffers = &entry;
    EXPECT_EQ(hurray_ext_tensor_import(build(fields), list.out(), tensor.out()), status);
  }
  EXPECT_EQ(releases, 0);
  list.reset();
  EXPECT_EQ(releases, 1);
}

TEST(Ownership, EmptyAndDeviceBuffersAreNeverRead) {
  std::uint8_t* page = map_page(PROT_NONE);
  const Extents none = {0};
  for (std::uint8_t* pointer : {page, static_cast<std::uint8_t*>(nullptr)}) {
    const Tensor empty =
        imported(fields_of(HURRAY_EXT_TYPE_INT8, none), list_of(pointer, 0, nullptr, nullptr));
    EXPECT_C_OK(hurray_ext_tensor_validate(empty, HURRAY_EXT_DEPTH_FULL));
    EXPECT_EQ(values_of(empty, 0), Doubles());
    Bytes stream;
    StreamWriter writer;
    ASSERT_C_OK(hurray_ext_stream_writer_from_callback(append_to, &stream, nullptr, writer.out()));
    EXPECT_C_OK(hurray_ext_stream_writer_write(writer, empty));
  }

  // Device memory, and host-visible memory that the device may still be writing.
  for (const HurrayExtBufferEntry entry :
       {HurrayExtBufferEntry{4, 4096, 1, 0, 0}, HurrayExtBufferEntry{4, 4096, 1, 1, 2}}) {
    HurrayExtFields fields = fields_of(HURRAY_EXT_TYPE_INT8, kFour);
    fields.buffer_count = 1;
    fields.buffers = &entry;
    List list;
    HurrayBuffer* buffer = nullptr;
    ASSERT_C_OK(hurray_buffer_list_new(1, list.out()));
    ASSERT_C_OK(hurray_buffer_from_ptr(page, 4, 4096, 1, entry.sync_mode, entry.memory_class,
                                       nullptr, nullptr, &buffer));
    ASSERT_C_OK(hurray_buffer_list_push(list, buffer));
    const Tensor tensor = imported(fields, std::move(list));
    View view;
    EXPECT_EQ(hurray_ext_view_open(tensor, nullptr, view.out()), HURRAY_ERR_EXT_UNSUPPORTED);
    std::uint8_t device = 0;
    EXPECT_C_OK(hurray_buffer_device_tag(Exported(tensor).buffer, &device));
    EXPECT_EQ(device, HURRAY_EXT_DEVICE_CUDA);
  }
  munmap(page, 4096);
}

TEST(Ownership, ExportedBuffersHaveTheAlignmentThatTheyDeclare) {
  for (const std::uint32_t alignment : {64U, 4096U, 65536U}) {
    const Exported exported(allocate({4, alignment, 0, 0, 0}));
    EXPECT_EQ(exported.alignment, alignment);
    EXPECT_EQ(exported.address() % alignment, 0U);
  }
}

TEST(Ownership, DeclaredAlignmentIsEnough) {
  // The buffer has no more than 64-byte alignment, and ends where its mapping does.
  const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* pages = static_cast<std::uint8_t*>(
      mmap(nullptr, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page_size, page_size, PROT_NONE);
  std::uint8_t* data = pages + page_size - 64;
  std::memset(data, 5, 64);
  const Extents shape = {64};
  const Tensor tensor =
      imported(fields_of(HURRAY_EXT_TYPE_INT8, shape), list_of(data, 64, nullptr, nullptr));
  Tensor copy;
  ASSERT_C_OK(hurray_ext_tensor_dequantize(tensor, HURRAY_EXT_TYPE_FLOAT32, nullptr, copy.out()));
  EXPECT_EQ(values_of(copy, 64), Doubles(64, 5));
  EXPECT_EQ(Exported(tensor).alignment, 64U);
  munmap(pages, 2 * page_size);
}

TEST(Ownership, HostMemoryIsExportedAsProducerSyncedCpuMemoryWhateverItsTags) {
  const Exported exported(allocate({4, 4096, HURRAY_EXT_DEVICE_CUDA, HURRAY_EXT_SYNC_EVENT, 0}));
  EXPECT_C_OK(hurray_buffer_handoff_producer_synced(exported.buffer));
  Descriptor descriptor;
  const HurrayExtFields* fields = nullptr;
  ASSERT_C_OK(hurray_ext_descriptor_from_context(exported.context, nullptr, descriptor.out()));
  ASSERT_C_OK(hurray_ext_descriptor_fields(descriptor, &fields));
  EXPECT_EQ(fields->buffers[0].device_tag, HURRAY_EXT_DEVICE_CPU);
  EXPECT_EQ(fields->buffers[0].sync_mode, HURRAY_EXT_SYNC_PRODUCER_SYNCED);
}

TEST(Ownership, AListFollowsTheTable) {
  const Tensor tensor = quantized();
  EXPECT_EQ(Exported(tensor, 0).size, 6U);
  EXPECT_EQ(Exported(tensor, 1).size, 8U);
  EXPECT_EQ(Exported(tensor, 1).data, address_of(tensor, 1));
}

TEST(Ownership, DataAndScalesCannotBeWrittenWhileAConsumerHoldsThem) {
  Tensor tensor = quantized();
  Exported exported(tensor);
  void* data = nullptr;
  std::size_t size = 0;
  for (const std::size_t index : {0U, 1U}) {
    EXPECT_EQ(hurray_ext_tensor_buffer_mut(tensor, index, &data, &size),
              HURRAY_ERR_EXT_INVALID_ARGUMENT);
    EXPECT_EQ(last_clause(), "buffer.immutable");
  }
  exported.list.reset();
  EXPECT_C_OK(hurray_ext_tensor_buffer_mut(tensor, 0, &data, &size));
}

TEST(Ownership, AMappedBufferStaysPutUntilAnotherThreadReleasesIt) {
  const hurray::test::ScratchDirectory directory;
  const std::string path = directory / "t.hrry";
  const auto save = [&](double value) {
    FileWriter writer;
    ASSERT_C_OK(hurray_ext_file_writer_create(path.c_str(), nullptr, writer.out()));
    ASSERT_C_OK(
        hurray_ext_file_writer_write(writer, "t", tensor_of(HURRAY_EXT_TYPE_INT8, {1}, {value})));
    ASSERT_C_OK(hurray_ext_file_writer_finish(writer));
  };
  save(7);
  File file;
  Tensor tensor;
  auto options = sized<HurrayExtReadOptions>();
  options.access = HURRAY_EXT_ACCESS_MAP;
  ASSERT_C_OK(hurray_ext_file_open(path.c_str(), &options, file.out()));
  ASSERT_C_OK(hurray_ext_file_read(file, "t", tensor.out()));
  Exported exported(tensor);
  tensor.reset();
  file.reset();
  save(8);
  // A mapping is memory that other processes share.
  EXPECT_EQ(exported.address() % 4096, 0U);
  EXPECT_EQ(*static_cast<const std::uint8_t*>(exported.data), 7);

  const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  void* page = static_cast<char*>(exported.data) - exported.address() % page_size;
  EXPECT_EQ(msync(page, 1, MS_ASYNC), 0);
  std::thread([&] {
    exported.list.reset();
    EXPECT_EQ(msync(page, 1, MS_ASYNC), -1) << "still mapped";
  }).join();
}

TEST(Ownership, AContextIsCheckedFirstAndItsBytesAreCopied) {
  Exported exported(quantized());
  const std::uint8_t* bytes = nullptr;
  std::uint64_t size = 0;
  ASSERT_C_OK(hurray_tensor_context_descriptor(exported.context, &bytes, &size));
  const Bytes encoded(bytes, bytes + size);
  Descriptor descriptor;
  Context newer;
  ASSERT_C_OK(hurray_tensor_context_new(5, bytes, size, nullptr, nullptr, newer.out()));
  EXPECT_EQ(hurray_ext_descriptor_from_context(newer, nullptr, descriptor.out()),
            HURRAY_ERR_VERSION_MISMATCH);

  ASSERT_C_OK(hurray_ext_descriptor_from_context(exported.context, nullptr, descriptor.out()));
  std::memset(const_cast<std::uint8_t*>(bytes), 0, encoded.size());
  exported.context.reset();
  std::size_t length = 0;
  ASSERT_C_OK(hurray_ext_descriptor_encode(descriptor, &bytes, &length));
  EXPECT_EQ(Bytes(bytes, bytes + length), encoded);
}

}  // namespace
}  // namespace capi_test
