// Uploading, loading files, and reaching other processes and machines.
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "harness.hpp"
#include "hurray/device/ipc.hpp"
#include "hurray/device/network.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/tensor/quantize.hpp"
#include "hurray/tensor/relayout.hpp"

#ifdef HURRAY_HAS_NET
#include "hurray/net/sockets.hpp"
#include "hurray/tensor/slice.hpp"
#endif

namespace hurray::device::test {
namespace {

// A vector that goes to another process. It does not fill its blocks.
constexpr std::size_t kLargeSize = (1 << 20) + 8192;
constexpr std::uint32_t kVectorSeed = 11;

Tensor matrix() { return must(make_tensor(ElementType::Int8, {8, 64}, random_bytes(512, 7))); }

Tensor quantized_matrix() { return must(quantize(matrix(), {.axis = 1, .symmetric = false})); }

std::vector<NamedTensor> one_of_each_kind() {
  return {{"dense", matrix()},
          {"empty", random_tensor(0, 0)},
          {"quantized", quantized_matrix()},
          {"sparse", must(relayout(matrix(), Csr{}))},
          {"composite", must(relayout(matrix(), Composite{CompositionRule::Partition, {}, 2}))}};
}

DEVICE_TEST(Transfer, ManyPiecesArriveWholeFromAnyNumberOfThreads) {
  // Enough for four threads to use each staging buffer again, and no multiple of its size.
  const Tensor tensors[] = {random_tensor((41 << 20) + 13, 1), random_tensor(5, 2),
                            random_tensor(4 << 20, 3)};
  for (const unsigned threads : {1, 4}) {
    const std::vector<Tensor> placed = must(upload(context, tensors, {.threads = threads}));
    CHECK(std::ranges::equal(placed, tensors, holds));
  }
  const std::vector<Tensor> pinned = must(upload(context, tensors, {MemoryClass::HostPinned, 4}));
  CHECK(same_bytes(pinned[0].buffers[0], tensors[0].buffers[0]));
}

DEVICE_TEST(Transfer, AMappedFileLoads) {
  const std::string path =
      std::filesystem::temp_directory_path() / cat("hurray-", getpid(), ".hrry");
  const std::vector<NamedTensor> saved = one_of_each_kind();
  must(save_file(path, saved));
  const Result<FileReader> file = FileReader::open(path);
  std::filesystem::remove(path);
  const std::vector<NamedTensor> loaded = must(load(context, must(file)));
  CHECK(loaded.size() == saved.size());
  const Stream stream = must(context.create_stream());
  for (std::size_t i = 0; i < saved.size(); ++i) {
    CHECK(loaded[i].name == saved[i].name && holds(loaded[i].tensor, saved[i].tensor));
    must(validate(loaded[i].tensor, Depth::View));
    const Tensor back = must(download(stream, loaded[i].tensor));
    CHECK(back.descriptor == saved[i].tensor.descriptor);
    CHECK(must(read_values(back)) == must(read_values(saved[i].tensor)));
  }
}

// This program again, running run_consumer() with a socket as its standard input.
class ConsumerProcess {
 public:
  explicit ConsumerProcess(const Context& context) {
    int ends[2] = {};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
    socket_ = ends[0];
    std::string program = std::filesystem::read_symlink("/proc/self/exe");
    std::string kind = name(context.kind());
    std::string flag = "--consumer";
    char* arguments[] = {program.data(), kind.data(), flag.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], 0);
    const int status = posix_spawn(&id_, program.c_str(), &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    CHECK(status == 0);
  }
  ConsumerProcess(const ConsumerProcess&) = delete;
  ConsumerProcess& operator=(const ConsumerProcess&) = delete;
  ~ConsumerProcess() {
    close(socket_);
    waitpid(id_, nullptr, 0);
  }

  int socket() const { return socket_; }
  void tell() const { CHECK(::send(socket_, "!", 1, MSG_NOSIGNAL) == 1); }
  char hear() const {
    char word = 0;
    CHECK(read(socket_, &word, 1) == 1);
    return word;
  }

 private:
  int socket_ = -1;
  pid_t id_ = 0;
};

DEVICE_TEST(Ipc, AnotherProcessSeesASlowProducersWrite) {
  const ConsumerProcess consumer(context);
  const Stream stream = must(context.create_stream());
  const Tensor source = must(upload(context, quantized_matrix()));
  const Tensor tensor = must(duplicate(stream, source));
  must(stream.copy(random_bytes(512, 9), tensor.buffers[0]));
  CHECK(consumer.hear() == 'r');

  const Gate gate(stream, 5 * Gate::kBriefly);
  must(stream.copy(source.buffers[0], tensor.buffers[0]));
  const TensorLoan loan = must(send(consumer.socket(), stream, tensor));
  // Only CUDA has handles to export.
  const bool shared = context.kind() == Device::Cuda;
  CHECK(loan.is_shared() == shared);
  CHECK(consumer.hear() == (shared ? 'e' : 's'));
  if (shared) must_fail(loan.wait(Gate::kBriefly), "timed out");
  consumer.tell();
  must(loan.wait());
}

DEVICE_TEST(Ipc, AnotherProcessReachesNothingButItsTensor) {
  const Tensor large = must(upload(context, random_tensor(kLargeSize, kVectorSeed)));
  Tensor part = must(upload(context, random_tensor(kLargeSize - 4096, kVectorSeed)));
  const Stream stream = must(context.create_stream());
  const Buffer arena = must(upload(context, random_tensor(4 << 20, 1))).buffers[0];
  must(stream.copy(part.buffers[0], arena));
  part.buffers[0] = must(slice(arena, 0, part.buffers[0].size()));
  for (const Tensor& tensor : {large, part}) {
    const ConsumerProcess consumer(context);
    CHECK(consumer.hear() == 'r');
    const TensorLoan loan = must(send(consumer.socket(), stream, tensor));
    CHECK(consumer.hear() == (context.kind() == Device::Cuda ? 'e' : 's'));
    consumer.tell();
    must(loan.wait());
  }
}

DEVICE_TEST(Transfer, AViewIsStillOneAfterARoundTrip) {
  const Tensor column = must(hurray::slice(matrix(), std::array{Range{0, 8}, Range{3, 1}}));
  const Tensor back = must(download(must(context.create_stream()), must(upload(context, column))));
  CHECK(must(compacted(back)).value_or(back).buffers[0].size() == 8);
}

DEVICE_TEST(Ipc, WhatCannotBeExportedIsStaged) {
  const ConsumerProcess consumer(context);
  const Tensor pinned = must(upload(context, quantized_matrix(), {MemoryClass::HostPinned}));
  CHECK(consumer.hear() == 'r');
  const TensorLoan loan = must(send(consumer.socket(), must(context.create_stream()), pinned));
  CHECK(!loan.is_shared() && consumer.hear() == 's');
  must(loan.wait());
  consumer.tell();
}

#ifdef HURRAY_HAS_NET
DEVICE_TEST(Network, AServerOffersWhatIsPresentAndKeepsAPutThere) {
  net::Store store;
  must(store.add("stored", quantized_matrix()));
  net::ServerOptions serving;
  serving.allow_put = true;
  serving.devices = network_devices();
  const net::Server server = must(net::Server::listen(store, "127.0.0.1:0", serving));
  net::ClientOptions asking;
  asking.devices = network_devices();
  net::Client client = must(net::Client::connect(server.address(), asking));

  const Tensor got = must(client.get({.key = "stored", .device = context.kind()}));
  CHECK(must(Context::of(got.buffers[0])) == context && holds(got, quantized_matrix()));
  for (const Device other : {Device::Cuda, Device::OpenCl, Device::Metal}) {
    if (device_count(other)) continue;
    must_fail(client.get({.key = "stored", .device = other}), "DEVICE_UNAVAILABLE");
  }

  Tensor put = matrix();
  put.descriptor.buffers[0].device = context.kind();
  must(client.put("put", put));
  CHECK(must(Context::of(must(store.find("put")).buffers[0])) == context);
  const Tensor back = must(client.get({.key = "put"}));
  CHECK(back.descriptor.buffers[0].device == Device::Cpu);
  CHECK(same_bytes(back.buffers[0], put.buffers[0]));
  CHECK(!serving.devices.has_room(context.kind(), std::uint64_t{1} << 50));
}
#endif

}  // namespace

// Says 'r' when it is ready, then 'e' or 's' for the right contents in event or synced mode, and
// holds the tensor until it is told.
int run_consumer(const Context& context, int socket) {
  CHECK(write(socket, "r", 1) == 1);
  const Tensor tensor = must(receive(socket, context));
  const Tensor expected = tensor.descriptor.rank() == 1
                              ? random_tensor(tensor.buffers[0].size(), kVectorSeed)
                              : quantized_matrix();
  char word = tensor.descriptor.buffers[0].sync_mode == SyncMode::Event ? 'e' : 's';
  if (!holds(tensor, expected)) word = 'x';
  const Stream stream = must(context.create_stream());
  const auto bytes_set = [&](const Buffer& buffer) {
    const Buffer copy = must(Buffer::allocate(buffer.size()));
    must(stream.copy(buffer, copy));
    return std::ranges::count_if(copy.bytes(), std::identity{});
  };
  for (const Buffer& buffer : tensor.buffers) {
    if (word == 'e' && bytes_set(whole_block(context, buffer)) != bytes_set(buffer)) word = 'l';
  }
  CHECK(write(socket, &word, 1) == 1);
  return read(socket, &word, 1) == 1 ? 0 : 1;
}

}  // namespace hurray::device::test
