// What lies behind a device's Buffer, and the helpers that the files of this directory share.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "device/backend.hpp"
#include "hurray/core/function_ref.hpp"
#include "hurray/device/context.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::device {

/// The way into the public classes.
struct Access {
  template <typename T, typename... Parts>
  static T make(Parts... parts) {
    return T(std::move(parts)...);
  }
  static Backend& backend(const auto& object) { return *object.backend_; }
  static const Handle& handle(const auto& object) { return object.handle_; }
};

/// One allocation, ours or somebody else's, and the work that may still be using it.
class Block {
 public:
  Block(Backend& device, MemoryClass its_class, Buffer::Owner owner, bool writable = true)
      : backend(device), memory_class(its_class), is_writable(writable), owner_(std::move(owner)) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  /// Waits for that work, and only then lets the owner go (sync.release-after-work).
  ~Block();

  /// `event` follows all the work that `stream` has been given on this memory.
  void add_use(const Handle& stream, Handle event);

  bool is_opaque() const { return backend.is_opaque(memory_class); }

  Backend& backend;
  const MemoryClass memory_class;
  const bool is_writable;
  std::size_t allocated = 0;  ///< Its size, if Context::allocate() made it.

 private:
  struct Use {
    std::weak_ptr<void> stream;
    Handle event;
  };

  Buffer::Owner owner_;
  std::mutex mutex_;
  std::vector<Use> uses_;
};

/// Rides in a Buffer's owner as its deleter, where std::get_deleter finds it.
struct Memory {
  std::shared_ptr<Block> block;
  Handle sub_buffer = {};
  Handle event = {};   ///< In event mode.
  Handle stream = {};  ///< In consumer-stream mode.

  SyncMode mode() const {
    if (event) return SyncMode::Event;
    return stream ? SyncMode::ConsumerStream : SyncMode::ProducerSynced;
  }
  void operator()(const void* /*unused*/) const {}
};

/// Null unless the buffer was allocated or wrapped here.
const Memory* memory_of(const Buffer& buffer);

Buffer make_buffer(const void* address, std::size_t size, Memory memory);

/// What is true of one of our buffers.
BufferHandle describe(const Buffer& buffer);

Place place_of(const Buffer& buffer, std::size_t offset = 0);

/// Fails unless somebody else's memory can be of this device and class.
Status check_foreign(Backend& backend, const void* memory, std::size_t size,
                     MemoryClass memory_class);

/// Fails unless `buffer` is this device's.
Status require_resident(const Backend& backend, const Buffer& buffer, const Text& what);

/// Stream::hold() for several buffers, with one event. Those that are not ours are passed over.
Status hold_all(const Stream& stream, std::span<const Buffer> buffers);

/// Checks that a tensor and its members are on the device of `stream`, as their handles say, and
/// makes `stream` wait as their sync modes ask.
Status acquire(const Stream& stream, const Tensor& tensor);

/// The tensor, members and all, over what `change` makes of each buffer, with handles to match.
Result<Tensor> with_each_buffer(
    const Tensor& tensor, FunctionRef<Result<Buffer>(const Buffer&, const BufferHandle&)> change);

/// The tensor over the same memory, in event mode, in consumer-stream mode, or with neither handle,
/// producer-synced.
Result<Tensor> with_payload(const Tensor& tensor, const Handle& event, const Handle& stream);

/// A loan of pinned memory. Pinning is slow, so a device keeps what it has pinned.
class Staging {
 public:
  static constexpr std::size_t kSize = std::size_t{4} << 20;

  explicit Staging(Backend& backend) : backend_(backend) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// The memory, once the work that was last given on it has finished.
  Result<MutableByteSpan> take();

  /// Notes that the work on `stream` so far uses the memory.
  Status used_by(const Stream& stream);

 private:
  Backend& backend_;
  Buffer buffer_;
  Handle pending_;
};

}  // namespace hurray::device
