// Tensors on a device. Their handles tell the truth: the device, the class, the real alignment, and
// the sync mode (hurray/device/handoff.hpp). A function that takes a stream follows that mode.
#pragma once

#include <span>
#include <vector>

#include "hurray/device/context.hpp"
#include "hurray/io/file_reader.hpp"

namespace hurray::device {

/// A tensor over buffers that are all of one device and one class
/// (handle.colocation). Only the sizes in the descriptor's handles count. New buffers are
/// producer-synced, so hand the tensor off if a stream is still writing them.
Result<Tensor> assemble(Descriptor descriptor, std::vector<Buffer> buffers);

/// Where an upload puts its copies, and how many threads it may use.
struct UploadOptions {
  MemoryClass memory_class = MemoryClass::Standard;  ///< One that the Context supports().

  /// The most threads that fill pinned memory; with 0, one for each core up to eight. They end
  /// before the call does.
  unsigned threads = 0;
};

/// @{
/// Producer-synced copies of tensors in host memory, whatever their layouts and tags. Bytes pass
/// through pinned memory in pieces, so that reading one overlaps the transfer of another.
Result<std::vector<Tensor>> upload(const Context& context, std::span<const Tensor> tensors,
                                   const UploadOptions& options = {});
Result<Tensor> upload(const Context& context, const Tensor& tensor,
                      const UploadOptions& options = {});
/// @}

/// Uploads every top-level tensor of a file, a few hundred megabytes at a time.
Result<std::vector<NamedTensor>> load(const Context& context, const FileReader& file,
                                      const UploadOptions& options = {});

/// A copy in ordinary host memory, tagged as the CPU's. It waits for the copy.
Result<Tensor> download(const Stream& stream, const Tensor& tensor);

/// A copy on the same device. It is in consumer-stream mode, for `stream`.
Result<Tensor> duplicate(const Stream& stream, const Tensor& tensor,
                         MemoryClass memory_class = MemoryClass::Standard);

/// The values of a quantized row-major, column-major or strided tensor, with the bits that
/// hurray::dequantize() gives. The result is row-major, and in consumer-stream mode for `stream`.
/// It returns at once, except that for MXFP strict mode waits, to report a reserved scale.
/// Under OpenCL, Unsupported unless the device runs native kernels, as those on the CPU do.
Result<Tensor> dequantize(const Stream& stream, const Tensor& tensor,
                          ElementType type = ElementType::Float32, Mode mode = Mode::Strict);

/// As dequantize(), into a 64-byte aligned buffer of the device that has the result's size and is
/// ready for work on `stream`.
Result<Tensor> dequantize_into(const Stream& stream, const Tensor& tensor, ElementType type,
                               const Buffer& target, Mode mode = Mode::Strict);

}  // namespace hurray::device
