// What a client or a server can be told (docs/network.md).
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <vector>

#include "hurray/io/options.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::net {

/// The devices that an end offers. Frames always leave from and arrive in host memory. A server
/// calls the functions from several threads. device::network_devices() gives those that are
/// present.
struct Devices {
  /// What the HELLO lists.
  std::vector<Device> offered = {Device::Cpu};

  /// Whether an offered device can take `size` bytes now. Without it, one always can.
  std::function<bool(Device device, std::uint64_t size)> has_room = {};

  /// Moves a client's received and validated buffer to the device, other than the CPU, that its
  /// handle names. Without it the bytes stay in host memory.
  std::function<Result<Buffer>(const Buffer& host, const BufferHandle& handle)> upload = {};

  /// Gives a stored tensor in host memory, for a server to send. With both functions, a server
  /// keeps a put on the device that it declares.
  std::function<Result<Tensor>(const Tensor& stored)> download = {};
};

/// How the RDMA data plane moves a tensor's bytes. It is used only where both ends choose the same.
enum class RdmaTransport : std::uint8_t {
  Off,
  /// Between processes of one user on one machine, in System V segments. It needs no UCX.
  SharedMemory,
  /// UCX on the connection's interface: its RDMA adapter, or else TCP. Each end of a transfer runs
  /// it in a confined child process, which shares only that transfer's bytes.
  Network,
};

/// The RDMA data plane (docs/network.md). Where it cannot be set up, frames are used.
struct RdmaOptions {
  /// For Client and Server. A session that you drive yourself is given a DataPlane instead.
  RdmaTransport transport = RdmaTransport::Off;

  /// A tensor of fewer bytes is sent in frames, since a write takes milliseconds to set up.
  std::uint64_t threshold = std::uint64_t{1} << 20;
};

/// What both ends have.
struct Options {
  /// The largest payload that is accepted. More than 8.
  std::uint32_t max_message_size = std::uint32_t{16} << 20;

  /// The bytes that may be held for transfers under way: by a server, over all its connections.
  std::uint64_t memory_limit = std::uint64_t{16} << 30;

  /// The most elements, beyond those stored, that validating or converting one tensor may visit.
  std::uint64_t work_limit = kDefaultWorkLimit;

  /// How long an exchange may go without progress: a step of a transfer, or 64 KiB of its data.
  std::chrono::milliseconds timeout = std::chrono::seconds(60);

  /// `descriptor_size`, `tensor_count` and `stream_buffer_size` apply to each tensor received.
  Limits limits = {};
  DescriptorOptions descriptor = {};  ///< For every descriptor that is sent or received.
  Devices devices = {};               ///< By default, only the CPU.
  RdmaOptions rdma = {};              ///< Whether tensor data may bypass the socket.
};

/// What Client::connect() and a ClientSession take.
struct ClientOptions : Options {
  /// Whether Client repeats a get or a put, in frames, after its RDMA write has failed.
  bool retry_in_frames = true;
};

/// What Server::listen() and a Service take. The limits bound what strangers can make it do.
struct ServerOptions : Options {
  /// Lowers `memory_limit` to 4 GiB and `work_limit` to 2^24.
  ServerOptions() {
    memory_limit = std::uint64_t{4} << 30;
    work_limit = std::uint64_t{1} << 24;  // A few bytes from a stranger buy little time.
  }

  /// Whether clients may upload. Anyone who can connect may then do so.
  bool allow_put = false;

  /// The most bytes that one transcoding may allocate. With 0, the capability is not offered.
  std::uint64_t transcode_limit = std::uint64_t{256} << 20;

  /// The most shards for a request that allows them, up to kMaxShards. With 1, the capability is
  /// not offered.
  std::uint32_t max_shards = 4;

  /// For each connection and direction. Further requests wait, and further puts are refused.
  std::uint32_t max_streams = 64;

  /// The most clients that are served at one time. Further ones are turned away.
  std::uint32_t max_connections = 512;

  /// How long a connection with nothing under way may be silent.
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(10);

  /// The threads that serve all connections. As many again read large tensors, and as many
  /// transcode them.
  std::uint32_t threads = 4;
};

}  // namespace hurray::net
