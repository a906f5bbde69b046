// Any bytes: the two readers and the annotator agree, and what is read can be saved and read again.
#include "container_checks.hpp"
#include "hurray/io/annotate.hpp"
#include "hurray/io/faults.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"

namespace {

using namespace hurray;
using namespace hurray::fuzz;

struct Contents {
  std::vector<NamedTensor> tensors;
  KvList kv;
};

Result<Contents> read_by_index(ByteSpan input, const ReadOptions& options) {
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(Buffer::borrow(input), options));
  for (std::size_t i = 0; i < reader.entries().size(); ++i) {
    expect(reader.find(reader.entries()[i].name) == i);
  }
  Contents contents;
  HURRAY_ASSIGN(contents.tensors, reader.read_all());
  HURRAY_ASSIGN(contents.kv, reader.kv());
  return contents;
}

Result<std::vector<Tensor>> read_in_order(ByteSpan input, const ReadOptions& options) {
  HURRAY_ASSIGN(auto reader, SequentialFileReader::open(chunked(input), options));
  std::vector<Tensor> tensors;
  while (true) {
    HURRAY_ASSIGN(std::optional<Tensor> tensor, reader.next());
    if (!tensor) return tensors;
    tensors.push_back(std::move(*tensor));
  }
}

void check(ByteSpan input) {
  const ReadOptions options = options_for(input.size());
  const Result<Contents> contents = read_by_index(input, options);
  const auto in_order = read_in_order(input, options);
  Contiguous listener;
  const Status annotated = annotate_file(input, listener, options);
  expect(listener.end == input.size() && annotated.ok() == contents.ok());
  if (!contents) {
    const Error& error = contents.error();
    expect(!error.clause().id.empty() && error.offset().value_or(UINT64_MAX) <= input.size());
    expect(annotated.error().to_string() == error.to_string());
    expect(!in_order);
    return;
  }
  const auto& tensors = contents->tensors;
  expect(!in_order || std::ranges::equal(*in_order, tensors, same, {}, &NamedTensor::tensor));
  if (!std::ranges::all_of(tensors, is_small, &NamedTensor::tensor)) return;
  for (const Error& fault : file_writer_faults(input, options)) expect(fault.offset().has_value());

  const FileOptions saving{.kv = contents->kv, .descriptor = options.descriptor};
  const Result<Bytes> saved = encode_file(tensors, saving);
  if (!saved) return;
  const Contents again = *read_by_index(*saved, options);
  expect(std::ranges::equal(again.tensors, tensors, same_data, &NamedTensor::tensor,
                            &NamedTensor::tensor));
  expect(*encode_file(again.tensors, {.kv = again.kv, .descriptor = options.descriptor}) == *saved);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Bytes input(data, data + size);
  check(input);
  // No mutation of the index would get past its checksum.
  if (size >= kFileHeaderSize + kFileTrailerSize && (input[12] & kHasIndexCrc32c) != 0) {
    input[12] ^= kHasIndexCrc32c;
    store_le<std::uint32_t>(&input[size - 12], 0);
    check(input);
  }
  return 0;
}
