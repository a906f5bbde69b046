// The operations on files, by each of the library's ways to read and write one.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "containers.hpp"
#include "hurray/io/annotate.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/input.hpp"
#include "promises.hpp"

namespace hurray::conformance {
namespace {

Result<NamedValues> whole_file(const Result<FileReader>& reader) {
  HURRAY_TRY(reader);
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, reader->read_all());
  return contents_of(*reader, tensors);
}

// With no mapping, and each tensor once more by name, from a reader that has read no other way.
Result<NamedValues> unmapped_file(const std::string& path, ReadOptions options) {
  options.access = FileAccess::Read;
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(path, options));
  HURRAY_ASSIGN(std::vector<NamedTensor> tensors, reader.read_all());
  HURRAY_ASSIGN(const NamedValues in_order, contents_of(reader, tensors));
  HURRAY_ASSIGN(const FileReader unused, FileReader::open(path, options));
  for (NamedTensor& named : tensors) {
    HURRAY_ASSIGN(named.tensor, unused.read(named.name));
    promise(std::ranges::all_of(named.tensor.buffers, &Buffer::is_writable),
            "a file that is not mapped gives writable buffers");
  }
  return agreed(in_order, contents_of(reader, tensors), "by name");
}

// In memory, at an address that is aligned for some handles and not for others.
Result<NamedValues> shifted_file(ByteSpan file, ReadOptions options) {
  HURRAY_ASSIGN(const Buffer room, Buffer::allocate(kMinAlignment + file.size(), 4096));
  std::ranges::copy(file, room.writable_bytes().begin() + kMinAlignment);
  HURRAY_ASSIGN(const Buffer image, room.slice(kMinAlignment, file.size()));
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(image, options));
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, reader.read_all());
  options.copy_unaligned = false;
  HURRAY_ASSIGN(const FileReader in_place, FileReader::open(image, options));
  HURRAY_ASSIGN(const std::vector<NamedTensor> views, in_place.read_all());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    promise_placement(tensors[i].tensor, views.at(i).tensor, image.bytes(),
                      reader.header().data_buffer_alignment);
  }
  return contents_of(reader, tensors);
}

// Nothing if the file does not fit in a pipe, or pipes have no path here. A bad header must be
// refused without waiting for more, so that pipe is given no more and is not closed.
std::optional<Result<NamedValues>> piped_file(ByteSpan file, const ReadOptions& options) {
  const ByteSpan start = file.first(std::min(file.size(), kFileHeaderSize));
  const bool has_bad_header =
      start.size() == kFileHeaderSize &&
      FileReader::open(Buffer::borrow(start)).error().clause() != "file.truncated"_clause;
  const ByteSpan sent = has_bad_header ? start : file;

  std::array<int, 2> ends{};
  if (::pipe(ends.data()) != 0) return std::nullopt;
  const std::string path = cat("/dev/fd/", ends[0]);
  const bool is_ready =
      ::access(path.c_str(), R_OK) == 0 && ::fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0 &&
      ::write(ends[1], sent.data(), sent.size()) == static_cast<ssize_t>(sent.size());
  if (!has_bad_header) ::close(ends[1]);
  const auto reader = is_ready ? std::optional(FileReader::open(path, options)) : std::nullopt;
  if (has_bad_header) ::close(ends[1]);
  ::close(ends[0]);
  return reader ? std::optional(whole_file(*reader)) : std::nullopt;
}

struct FieldList final : Listener {
  void on_field(const Field& field) override { fields.push_back(field); }
  std::vector<Field> fields;
};

// Field by field, as the inspector reads a file.
void promise_annotation(ByteSpan file, const ReadOptions& options, bool is_sound) {
  FieldList heard;
  promise(annotate_file(file, heard, options).ok() == is_sound,
          "annotating a file gives the reader's verdict");
  const Result<FileReader> reader = FileReader::open(Buffer::borrow(file), options);
  const std::uint64_t fault = reader ? 0 : reader.error().offset().value_or(0);
  promise(fault <= file.size(), "a fault lies in the file");
  for (const Field& field : heard.fields) {
    promise(!is_sound || field.name != "_unread", "every byte of a sound file has a label");
    const bool is_fixed =
        field.name.find('[') == std::string::npos &&
        (field.offset < kFileHeaderSize || field.offset + kFileTrailerSize >= file.size());
    promise(!is_fixed || field.bytes.empty() || fault <= field.offset ||
                fault >= field.offset + field.size,
            "a fault in the header or the trailer is placed at the start of its field");
  }
}

Result<NamedValues> one_tensor(const Request& request, FileAccess access) {
  HURRAY_ASSIGN(const FileReader reader,
                FileReader::open(request.text("path"), {.access = access}));
  const ByteSpan name = request.bytes("name");
  const Result<Tensor> tensor = reader.read(std::string(name.begin(), name.end()));
  if (!tensor && tensor.error().kind() == ErrorKind::NotFound) return contents_of({});
  HURRAY_TRY(tensor);
  return contents_of({*tensor});
}

Status save_as_told(const Request& request, const std::vector<NamedTensor>& tensors) {
  FileOptions options{.kv = kv_list_from(request)};
  if (!request.is_careless()) return save_file(request.text("path"), tensors, options);
  if (request.has("tensor_count_hint")) options.tensor_count = request.get("tensor_count_hint");
  if (request.has("data_buffer_alignment"))
    request.read("data_buffer_alignment", options.alignment);
  HURRAY_ASSIGN(FileWriter writer, FileWriter::create(request.text("path"), options));
  for (const NamedTensor& named : tensors) {
    HURRAY_TRY(writer.write(named.name, named.tensor, named.member_names));
  }
  return writer.finish();
}

void append_derived_names(const Tensor& tensor, const std::string& name,
                          std::vector<std::string>& names) {
  names.push_back(name);
  for (std::size_t i = 0; i < tensor.members.size(); ++i) {
    append_derived_names(tensor.members[i], cat(name, ".", i), names);
  }
}

bool has_same_data(const Tensor& a, const Tensor& b) {
  const auto is_equal = [](const Buffer& x, const Buffer& y) {
    return std::ranges::equal(x.bytes(), y.bytes());
  };
  return std::ranges::equal(a.buffers, b.buffers, is_equal) &&
         std::ranges::equal(a.members, b.members, has_same_data);
}

// The names descend, so that an index in write order is not a sorted one.
Status round_trip(const std::vector<Tensor>& tensors, const FileOptions& options) {
  Bytes file;
  HURRAY_ASSIGN(FileWriter writer, FileWriter::open(strict_sink(file), options));
  HURRAY_ASSIGN(FileWriter failing, FileWriter::open(faltering_sink(1), options));
  promise(!FileWriter::open(faltering_sink(0), options), "a sink's failure is passed on");
  std::vector<std::string> names;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string name = cat(tensors.size() - i);
    append_derived_names(tensors[i], name, names);
    HURRAY_TRY(writer.write(name, tensors[i]));
    const Status refused = failing.write(name, tensors[i]);
    promise(!refused, "a writer whose sink has failed writes no more");
    promise_again(failing.write("", tensors[i]), refused.error());
  }
  promise(!failing.finish(), "a writer whose sink has failed does not finish");
  HURRAY_TRY(writer.finish());
  promise(writer.offset() == file.size(), "a writer counts the bytes that it has written");
  promise(!writer.finish() && (tensors.empty() || !writer.write("late", tensors[0])),
          "a finished file takes no more");

  HURRAY_ASSIGN(const FileReader reader,
                FileReader::open(Buffer::borrow(file), {.descriptor = options.descriptor}));
  if (options.sorted_index) std::ranges::sort(names);
  promise(((reader.header().flags & kSortedIndex) != 0) == options.sorted_index &&
              std::ranges::equal(reader.entries(), names, {}, &IndexEntry::name),
          "the index has the order that was asked for, and members get derived names");
  HURRAY_ASSIGN(const std::vector<NamedTensor> read, reader.read_all());
  promise(std::ranges::equal(read, tensors, has_same_data, &NamedTensor::tensor),
          "a file holds the data that was written");
  return {};
}

}  // namespace

void promise_file_round_trip(const std::vector<Tensor>& tensors, Mode mode) {
  for (const bool sorted : {false, true}) {
    const Status status =
        round_trip(tensors, {.sorted_index = sorted, .descriptor = {.mode = mode}});
    promise(status.ok(), "valid tensors can be written to a file and read back");
  }
}

Result<NamedValues> file_contents(const std::string& path, Mode mode) {
  return whole_file(FileReader::open(path, {.descriptor = {.mode = mode}}));
}

Result<NamedValues> answer_read_file(const Request& request) {
  const std::string path = request.text("path");
  const ReadOptions options = request.read_options();
  Result<NamedValues> answer = agreed(whole_file(FileReader::open(path, options)),
                                      unmapped_file(path, options), "with no mapping");
  HURRAY_ASSIGN(const Buffer file, load_input(path));
  promise_annotation(file.bytes(), options, answer.ok());
  if (const auto piped = piped_file(file.bytes(), options)) {
    answer = agreed(std::move(answer), *piped, "through a pipe");
  }
  return agreed(std::move(answer), shifted_file(file.bytes(), options), "from memory");
}

Result<NamedValues> answer_read_by_name(const Request& request) {
  return agreed(one_tensor(request, FileAccess::Map), one_tensor(request, FileAccess::Read),
                "with no mapping");
}

Result<NamedValues> answer_write_file(const Request& request) {
  HURRAY_ASSIGN(const std::vector<NamedTensor> named, named_tensors_from(request));
  HURRAY_TRY(save_as_told(request, named));
  std::vector<Tensor> tensors;
  for (const NamedTensor& each : named) tensors.push_back(each.tensor);
  promise_file_round_trip(tensors, Mode::Permissive);
  return NamedValues{};
}

}  // namespace hurray::conformance
