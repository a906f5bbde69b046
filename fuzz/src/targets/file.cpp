// Any bytes: the readers (in memory, on disk, in order) and the annotator agree, and what is read
// can be saved and read again.
#include <unistd.h>

#include <cstdio>

#include "checks.hpp"
#include "hurray/io/annotate.hpp"
#include "hurray/io/faults.hpp"
#include "hurray/io/file_reader.hpp"
#include "hurray/io/file_writer.hpp"

namespace hurray::fuzz {
namespace {

struct FileContents {
  std::vector<NamedTensor> tensors;
  KvList kv;
};

// What a caller may ask for one entry at a time, also of a file that is damaged elsewhere.
void check_entries(const FileReader& reader, bool all_readable) {
  for (std::size_t i = 0; i < std::min<std::size_t>(reader.entries().size(), 4); ++i) {
    const std::string_view name = reader.entries()[i].name;
    HURRAY_PROPERTY(reader.find(name) == i);
    const Result<Descriptor> descriptor = reader.descriptor(i);
    const Result<Tensor> alone = reader.read_entry(i);
    const Result<Tensor> whole = reader.read(name);
    const Result<Buffer> part = reader.read_part(i, 0, 0, 1);
    HURRAY_PROPERTY(!all_readable || (alone && whole));
    HURRAY_PROPERTY(!alone || (descriptor && alone->descriptor == *descriptor));
    HURRAY_PROPERTY(!part || (alone && part->bytes()[0] == alone->buffers[0].bytes()[0]));
  }
  const std::size_t past = reader.entries().size();
  HURRAY_PROPERTY(!reader.descriptor(past) && !reader.read_entry(past) && !reader.read_named(past));
  HURRAY_PROPERTY(reader.read("b").ok() <= reader.find("b").has_value());
}

// The path of a temporary file that holds `input` until the next call.
std::string path_holding(ByteSpan input) {
  static const int fd = fileno(std::tmpfile());
  HURRAY_PROPERTY(pwrite(fd, input.data(), input.size(), 0) == std::ssize(input) &&
                  ftruncate(fd, std::ssize(input)) == 0);
  return cat("/dev/fd/", fd);
}

Result<FileContents> read_by_index(const Result<FileReader>& opened) {
  HURRAY_ASSIGN(const FileReader reader, opened);
  Result<std::vector<NamedTensor>> tensors = reader.read_all();
  check_entries(reader, tensors.ok());
  const Result<std::vector<std::string>> names = reader.names();
  const Result<Tensor> single = reader.read_single();
  HURRAY_TRY(tensors);
  HURRAY_PROPERTY(std::ranges::equal(*names, *tensors, {}, {}, &NamedTensor::name));
  HURRAY_PROPERTY(single.ok() == (tensors->size() == 1));
  HURRAY_ASSIGN(KvList kv, reader.kv());
  return FileContents{std::move(*tensors), std::move(kv)};
}

Result<std::vector<Tensor>> read_in_order(ByteSource source, const ReadOptions& options) {
  HURRAY_ASSIGN(auto reader, SequentialFileReader::open(std::move(source), options));
  std::vector<Tensor> tensors;
  while (true) {
    HURRAY_ASSIGN(std::optional<Tensor> tensor, reader.next());
    if (!tensor) return tensors;
    tensors.push_back(std::move(*tensor));
  }
}

void check_saving(const FileContents& contents, const DescriptorOptions& options, bool sorted) {
  const auto save = [&](const FileContents& from) {
    return encode_file(from.tensors,
                       {.kv = from.kv, .sorted_index = sorted, .descriptor = options});
  };
  const Result<Bytes> saved = save(contents);
  if (!saved) return;
  const FileReader reader = *FileReader::open(Buffer::borrow(*saved), {options});
  const FileContents again{*reader.read_all(), *reader.kv()};
  HURRAY_PROPERTY(std::ranges::equal(again.tensors, contents.tensors, same_data,
                                     &NamedTensor::tensor, &NamedTensor::tensor));
  HURRAY_PROPERTY(*save(again) == *saved);
}

}  // namespace

void fuzz_file(Settings settings, ByteSpan input) {
  ReadOptions options = read_options(settings);
  const Result<FileContents> contents =
      read_by_index(FileReader::open(Buffer::borrow(input), options));
  if (settings.below(4) == 3) {
    options.access = settings.one_of({FileAccess::Read, FileAccess::Read, FileAccess::Map});
    const auto on_disk = read_by_index(FileReader::open(path_holding(input), options));
    HURRAY_PROPERTY(on_disk.ok() == contents.ok());
    HURRAY_PROPERTY(contents ? std::ranges::equal(on_disk->tensors, contents->tensors, same,
                                                  &NamedTensor::tensor, &NamedTensor::tensor)
                             : on_disk.error().to_string().ends_with(contents.error().to_string()));
  }
  const auto in_order = read_in_order(chunked(input, Chunking(settings)), options);
  if (settings.below(4) == 3) {
    HURRAY_PROPERTY(!read_in_order(breaking(input, settings), options));
  }
  Contiguous listener;
  const Status annotated = annotate_file(input, listener, options);
  HURRAY_PROPERTY(listener.end == input.size() && annotated.ok() == contents.ok());
  if (!contents) {
    check_rejection(contents.error(), input);
    HURRAY_PROPERTY(annotated.error().to_string() == contents.error().to_string());
    HURRAY_PROPERTY(!in_order);
    return;
  }
  const auto& tensors = contents->tensors;
  HURRAY_PROPERTY(!in_order ||
                  std::ranges::equal(*in_order, tensors, same, {}, &NamedTensor::tensor));
  if (!std::ranges::all_of(tensors, is_small, &NamedTensor::tensor)) return;
  for (const Error& fault : file_writer_faults(input, options)) {
    HURRAY_PROPERTY(fault.offset().has_value());
  }
  check_saving(*contents, options.descriptor, !settings.flag());
}

}  // namespace hurray::fuzz
