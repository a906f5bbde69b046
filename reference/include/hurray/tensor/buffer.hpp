// A range of memory, and whatever keeps it alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "hurray/core/bytes.hpp"
#include "hurray/core/result.hpp"
#include "hurray/descriptor/buffer_handle.hpp"

namespace hurray {

/// Copies share the memory, which is released with the last of them.
class Buffer {
 public:
  /// Whatever keeps the memory alive. Its deleter runs on the thread that drops the last copy.
  using Owner = std::shared_ptr<const void>;

  /// An empty buffer.
  Buffer() = default;

  /// New host memory, filled with zeros. `alignment` is a power of two.
  static Result<Buffer> allocate(std::uint64_t size, std::uint32_t alignment = kMinAlignment);

  /// As allocate(), for a caller that is about to fill every byte.
  static Result<Buffer> allocate_uninitialized(std::uint64_t size,
                                               std::uint32_t alignment = kMinAlignment);

  /// An aligned copy of `bytes`.
  static Result<Buffer> copy_of(ByteSpan bytes);

  /// Someone else's host memory, read-only. With no `owner`, the caller keeps it alive.
  static Buffer borrow(ByteSpan bytes, Owner owner = {});

  /// As borrow(), for memory that may be written.
  static Buffer borrow_writable(MutableByteSpan bytes, Owner owner = {});

  /// Memory that the host cannot address. Reading its elements is an error, never a fault.
  static Buffer on_device(const void* address, std::size_t size, Owner owner = {});

  /// The first byte, or on a device whatever names the memory there, such as a cl_mem.
  const void* address() const { return address_; }
  /// In bytes.
  std::size_t size() const { return size_; }
  /// Whether the CPU may read the bytes now.
  bool is_host() const { return access_ != Access::Device; }
  /// Whether the CPU may write them. Every copy of the buffer sees what is written.
  bool is_writable() const { return access_ == Access::ReadWrite; }
  /// Null if the caller keeps the memory alive.
  const Owner& owner() const { return owner_; }

  /// The contents. Empty unless is_host().
  ByteSpan bytes() const;

  /// The contents. Empty unless is_writable().
  MutableByteSpan writable_bytes() const;

  /// The alignment that the address really has, up to 2^31, whatever a handle declares.
  std::uint32_t alignment() const;

  /// A part of a host buffer, sharing its owner.
  Result<Buffer> slice(std::uint64_t offset, std::uint64_t size) const;

 private:
  enum class Access : std::uint8_t { ReadOnly, ReadWrite, Device };

  Buffer(const void* address, std::size_t size, Owner owner, Access access);

  const void* address_ = nullptr;
  std::size_t size_ = 0;
  Owner owner_;
  Access access_ = Access::ReadWrite;
};

}  // namespace hurray
