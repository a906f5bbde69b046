// Tensors to write, and ways to compare what comes back.
#pragma once

#include <string>
#include <vector>

#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/quantize.hpp"
#include "tensor/samples.hpp"

#define EXPECT_SAYS(result, words) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, std::string(words), ::hurray::test::outcome(result))

namespace hurray::test {

inline Tensor floats(const Shape& shape) { return counting(ElementType::Float32, shape); }

inline Bytes text_bytes(std::string_view text) { return {text.begin(), text.end()}; }

/// `size` bytes that repeat only every 251.
inline Tensor patterned(std::size_t size) {
  const Buffer data = *Buffer::allocate(size);
  std::uint8_t* bytes = data.writable_bytes().data();
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>(i % 251);
  return *make_tensor(ElementType::UInt8, {size}, data);
}

/// One buffer, three, none that hold anything, a scalar, and a composite inside a composite.
inline std::vector<NamedTensor> assortment() {
  const Tensor partition = *relayout(floats({4, 2}), Composite{CompositionRule::Partition, {}, 2});
  return {{"weight", floats({3, 4})},
          {"权重", *relayout(floats({2, 3}), Csr{})},
          {"empty", floats({2, 0})},
          {"group", *make_group({floats({1}), partition}), {"g0", "g1", "top", "bottom"}},
          {"scalar", floats({})},
          {"Ж é", *quantize(floats({8}), {.block_size = 4})}};
}

inline std::vector<Tensor> unnamed(const std::vector<NamedTensor>& named) {
  std::vector<Tensor> tensors;
  for (const NamedTensor& one : named) tensors.push_back(one.tensor);
  return tensors;
}

/// Every descriptor and buffer in pre-order, and how they nest.
inline std::vector<Bytes> contents(const std::vector<Tensor>& tensors) {
  std::vector<Bytes> parts;
  for (const Tensor& tensor : tensors) {
    for (const Tensor* part : flatten(tensor)) {
      parts.push_back(*encode(part->descriptor, {Mode::Permissive}));
      parts.push_back(text_bytes(cat(part->members.size())));
      for (std::size_t i = 0; i < part->buffers.size(); ++i) parts.push_back(bytes_of(*part, i));
    }
  }
  return parts;
}

/// Gives at most `size` bytes a call.
inline ByteSource trickle(ByteSpan bytes, std::size_t size) {
  return [source = memory_source(bytes), size](MutableByteSpan target) {
    return source(target.first(std::min(size, target.size())));
  };
}

struct Sequence {
  std::vector<Tensor> tensors;
  std::vector<std::string> names;
  KvList kv;
};

inline Result<Sequence> read_sequentially(ByteSource source, const ReadOptions& options = {}) {
  HURRAY_ASSIGN(auto reader, SequentialFileReader::open(std::move(source), options));
  std::vector<Tensor> tensors;
  while (true) {
    HURRAY_ASSIGN(std::optional<Tensor> tensor, reader.next());
    if (!tensor) return Sequence{std::move(tensors), reader.names(), reader.kv()};
    tensors.push_back(std::move(*tensor));
  }
}

/// Every tensor, once the KV section has been read too.
inline Result<std::vector<Tensor>> read_whole(const Result<FileReader>& reader) {
  HURRAY_TRY(reader);
  HURRAY_ASSIGN(const std::vector<NamedTensor> named, reader->read_all());
  HURRAY_TRY(reader->kv());
  return unnamed(named);
}

}  // namespace hurray::test
