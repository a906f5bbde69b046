// Allocating, wrapping, slicing and copying.
#include <thread>

#include "harness.hpp"
#include "hurray/descriptor/builder.hpp"
#include "hurray/io/stream.hpp"
#include "hurray/tensor/quantize.hpp"

#ifdef HURRAY_HAS_OPENCL
#include "device/opencl_driver.hpp"
#endif

namespace hurray::device::test {
namespace {

void* handle_of(const Buffer& buffer) { return const_cast<void*>(buffer.address()); }

Buffer read_back(const Stream& stream, const Buffer& buffer) {
  Buffer host = must(Buffer::allocate(buffer.size()));
  must(stream.copy(buffer, host));
  return host;
}

DEVICE_TEST(Memory, BytesSurviveEveryPairOfClasses) {
  const Stream stream = must(context.create_stream());
  std::uint32_t seed = 0;
  for (const MemoryClass from : classes_of(context)) {
    for (const MemoryClass to : classes_of(context)) {
      const Buffer bytes = random_bytes(10007, ++seed);
      const Buffer source = must(context.allocate(bytes.size(), from));
      const Buffer target = must(context.allocate(bytes.size() + 3, to));
      must(stream.copy(bytes, source));
      must(stream.copy(random_bytes(3, 0), target));
      must(stream.copy(source, target, 3));
      CHECK(same_bytes(must(read_back(stream, target).slice(3, bytes.size())), bytes));
      CHECK(target.is_host() == (to != MemoryClass::Standard));
      if (target.is_host()) CHECK(same_bytes(must(target.slice(3, bytes.size())), bytes));
    }
  }
}

DEVICE_TEST(Memory, UnifiedMemoryIsThere) {
  if (!context.supports(MemoryClass::Unified)) throw Skipped{"the device has no unified memory"};
  const Buffer shared = must(context.allocate(4, MemoryClass::Unified));
  store_le<std::uint32_t>(shared.writable_bytes().data(), 0xC0FFEE);
  const Buffer seen = read_back(must(context.create_stream()), shared);
  CHECK(load_le<std::uint32_t>(seen.bytes().data()) == 0xC0FFEE);
}

DEVICE_TEST(Memory, HandlesTellTheDeviceTheClassAndAPage) {
  for (const MemoryClass memory_class : classes_of(context)) {
    for (const std::size_t size : {1, 700, (1 << 20) + 1}) {
      const Tensor tensor = must(upload(context, random_tensor(size, 1), {memory_class}));
      const BufferHandle expected{size, 4096, context.kind(), SyncMode::ProducerSynced,
                                  memory_class};
      CHECK(tensor.descriptor.buffers[0] == expected);
      const bool is_cl_mem = context.kind() == Device::OpenCl && !tensor.buffers[0].is_host();
      CHECK(is_cl_mem || tensor.buffers[0].alignment() >= 4096);
    }
  }
}

DEVICE_TEST(Memory, HostAccessIsAnError) {
  const Tensor tensor = must(upload(context, random_tensor(64, 1)));
  CHECK(tensor.buffers[0].bytes().empty() && tensor.buffers[0].writable_bytes().empty());
  must_fail(View::open(tensor), "on a device");
  must_fail(validate(tensor, Depth::Full), "on a device");
  must_fail(hurray::dequantize(tensor), "on a device");
  must_fail(validate_for_writing(tensor), "on a device");
  must_fail(upload(context, tensor), "device.no-host-access");
}

DEVICE_TEST(Memory, BadRequestsAreErrors) {
  const Stream stream = must(context.create_stream());
  const Buffer small = must(context.allocate(8));
  CHECK(context.allocate(std::uint64_t{1} << 50).error().kind() == ErrorKind::OutOfMemory);
  CHECK(context.allocate(UINT64_MAX).error().kind() == ErrorKind::OutOfMemory);
  must_fail(context.allocate(8, MemoryClass::Peer), "peer");
  must_fail(Context::open(context.kind(), 9999), "the number present");
  must_fail(Context::open(Device::Metal), "no device back end for metal");
  must_fail(stream.copy(random_bytes(9, 1), small), "inside 8 bytes");
  must_fail(stream.copy(random_bytes(1, 1), small, UINT64_MAX), "inside 8 bytes");
  const Buffer host = random_bytes(8, 1);
  must_fail(stream.copy(small, Buffer::borrow(host.bytes())), "read-only");
  must_fail(stream.copy(Buffer::on_device(small.address(), 8), host), "not wrapped");
  must_fail(download(stream, random_tensor(8, 1)), "in host memory");
  must_fail(context.wrap_stream(nullptr), "null");
  must_fail(context.wrap_event(nullptr), "null");
  // None of that has harmed the device.
  must(stream.copy(host, small));
  CHECK(same_bytes(read_back(stream, small), host));
}

DEVICE_TEST(Memory, ForeignMemoryIsReleasedOnceByItsLastUser) {
  for (const MemoryClass memory_class : classes_of(context)) {
    const Tensor expected = random_tensor(256, 2);
    const Tensor theirs = must(upload(context, expected, {memory_class}));
    int releases = 0;
    std::thread::id releaser;
    Buffer wrapped = must(context.wrap(handle_of(theirs.buffers[0]), 256, memory_class, [&] {
      ++releases;
      releaser = std::this_thread::get_id();
    }));
    Tensor tensor = must(assemble(expected.descriptor, {wrapped}));
    CHECK(wrapped.address() == theirs.buffers[0].address() && holds(tensor, expected));
    wrapped = {};
    CHECK(releases == 0);
    std::thread last([&] { tensor = {}; });
    const std::thread::id id = last.get_id();
    last.join();
    CHECK(releases == 1 && releaser == id);
  }
}

DEVICE_TEST(Memory, AFailedWrapReleasesNothing) {
  const Buffer theirs = must(context.allocate(256));
  int releases = 0;
  const auto count = [&] { ++releases; };
  must_fail(context.wrap(handle_of(theirs), 1 << 30, MemoryClass::Standard, count), "too small");
  must_fail(context.wrap(nullptr, 1, MemoryClass::Standard, count), "null");
  must_fail(context.wrap(handle_of(theirs), 256, MemoryClass{0xF0}, count), "handle.device-class");
  if (context.kind() == Device::Cuda) {
    must_fail(context.wrap(&releases, 4, MemoryClass::Standard, count), "unknown to CUDA");
    must_fail(context.wrap(handle_of(theirs), 256, MemoryClass::Unified, count), "standard");
  }
  CHECK(releases == 0);
}

DEVICE_TEST(Memory, ATensorsBuffersAreColocated) {
  const Descriptor descriptor =
      must(DescriptorBuilder(ElementType::Int8, {4, 16}).quantization(PerChannelAffine{}).build());
  const Buffer codes = must(context.allocate(64));
  const Buffer pinned = must(context.allocate(16, MemoryClass::HostPinned));
  must_fail(assemble(descriptor, {codes, pinned}), "handle.colocation");
  must_fail(assemble(descriptor, {codes, random_bytes(16, 1)}), "handle.colocation");

  Tensor tensor = must(assemble(descriptor, {codes, must(context.allocate(16))}));
  must(validate(tensor, Depth::View));
  tensor.buffers[1] = pinned;
  must_fail(accept(must(context.create_stream()), tensor), "handle.colocation");
}

DEVICE_TEST(Memory, ASliceSharesItsBuffer) {
  const Stream stream = must(context.create_stream());
  const Tensor host = random_tensor(4 * 4096, 3);
  Buffer whole = must(upload(context, host)).buffers[0];
  const Buffer part = must(slice(must(slice(whole, 4096, 3 * 4096)), 4096, 100));
  CHECK(same_bytes(read_back(stream, part), must(host.buffers[0].slice(8192, 100))));
  const Buffer written = random_bytes(100, 4);
  must(stream.copy(written, part));
  CHECK(same_bytes(must(read_back(stream, whole).slice(8192, 100)), written));
  must_fail(slice(whole, 4096, 4 * 4096), "inside 16384 bytes");
  if (context.kind() == Device::OpenCl) must_fail(slice(whole, 4, 8), "device.opencl-alignment");
  whole = {};
  CHECK(same_bytes(read_back(stream, part), written));
}

#ifdef HURRAY_HAS_OPENCL
DEVICE_TEST(Memory, AnotherOpenClContextIsKeptApart) {
  if (context.kind() != Device::OpenCl) throw Skipped{"it applies only to OpenCL"};
  const OpenClDriver& cl = *OpenClDriver::get();
  cl_context created = cl.clCreateContext(nullptr, 1, cl.devices.data(), nullptr, nullptr, nullptr);
  cl_command_queue queue = cl.clCreateCommandQueue(created, cl.devices[0], 0, nullptr);
  const Context other = must(Context::of_opencl_queue(queue));
  CHECK(other != context && other.native() == created);
  CHECK(must(Context::of_opencl_queue(must(context.create_stream()).native())) == context);
  const Tensor expected = random_tensor(64, 5);
  const Tensor theirs = must(upload(other, expected));
  CHECK(holds(theirs, expected));

  const Stream ours = must(context.create_stream());
  const Stream stream = must(other.create_stream());
  must_fail(download(ours, theirs), "another context");
  must_fail(context.wrap(handle_of(theirs.buffers[0]), 64, MemoryClass::Standard),
            "another context");
  must_fail(context.wrap_stream(stream.native()), "another context");
  must_fail(ours.wait(must(stream.record())), "another device");
}
#endif

}  // namespace
}  // namespace hurray::device::test
