#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "hurray/io/annotate.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"
#include "vectors.hpp"

namespace hurray::conformance {
namespace {

Result<NamedValues> whole(const Result<FileReader>& reader) {
  HURRAY_TRY(reader);
  HURRAY_ASSIGN(const std::vector<NamedTensor> tensors, reader->read_all());
  return contents_of(*reader, tensors);
}

// Each tensor by its name, from a reader that has read no other way.
Result<NamedValues> by_name(const std::string& path, const ReadOptions& options) {
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(path, options));
  HURRAY_ASSIGN(std::vector<NamedTensor> tensors, reader.read_all());
  HURRAY_ASSIGN(const FileReader unused, FileReader::open(path, options));
  for (NamedTensor& named : tensors) {
    HURRAY_ASSIGN(named.tensor, unused.read(named.name));
    EXPECT_TRUE(std::ranges::all_of(named.tensor.buffers, &Buffer::is_writable));
  }
  return contents_of(reader, tensors);
}

// A bad header must be refused without waiting for more, so that pipe stays open.
Result<FileReader> through_a_pipe(ByteSpan file, const ReadOptions& options) {
  const ByteSpan start = file.first(std::min(file.size(), kFileHeaderSize));
  const bool has_bad_header =
      start.size() == kFileHeaderSize &&
      test::cited(FileReader::open(Buffer::borrow(start))) != "file.truncated";
  const ByteSpan sent = has_bad_header ? start : file;
  std::array<int, 2> ends{};
  EXPECT_EQ(::pipe(ends.data()), 0);
  EXPECT_EQ(::fcntl(ends[1], F_SETFL, O_NONBLOCK), 0);
  EXPECT_EQ(::write(ends[1], sent.data(), sent.size()), std::ssize(sent));
  if (!has_bad_header) ::close(ends[1]);
  Result<FileReader> reader = FileReader::open(cat("/dev/fd/", ends[0]), options);
  if (has_bad_header) ::close(ends[1]);
  ::close(ends[0]);
  return reader;
}

TEST(Files, EveryWayToOpenOneGivesTheSameContents) {
  constexpr std::size_t kPipeCapacity = 16384;
  const test::ScratchDirectory scratch;
  for_each_request({"read_file"}, [&](const Request& request) {
    const ByteSpan file = request.bytes("bytes");
    const std::string path = scratch / "f.hrry";
    test::write_bytes(path, file);
    const ReadOptions options = request.read_options();
    ReadOptions mapping = options;
    mapping.access = FileAccess::Map;
    const Result<NamedValues> answer = whole(FileReader::open(path, options));
    expect_same(by_name(path, options), answer, "by name");
    expect_same(whole(FileReader::open(path, mapping)), answer, "mapped");
    expect_same(whole(FileReader::open(Buffer::borrow(file), options)), answer, "from memory");
    if (file.size() <= kPipeCapacity) {
      expect_same(whole(through_a_pipe(file, options)), answer, "through a pipe");
    }
  });
}

TEST(Files, InMemoryOnlyUnalignedBuffersAreCopied) {
  for_each_request({"read_file"}, [](const Request& request) {
    // At an address that is aligned for some handles and not for others.
    const ByteSpan file = request.bytes("bytes");
    const Buffer room = *Buffer::allocate(kMinAlignment + file.size(), 4096);
    std::ranges::copy(file, room.writable_bytes().begin() + kMinAlignment);
    const Buffer image = *room.slice(kMinAlignment, file.size());
    const Result<FileReader> reader = FileReader::open(image);
    const Result<std::vector<NamedTensor>> usual = reader ? reader->read_all() : reader.error();
    if (!usual) return;
    const auto views = FileReader::open(image, {.copy_unaligned = false})->read_all();
    ASSERT_OK(views);
    for (std::size_t i = 0; i < usual->size(); ++i) {
      expect_placement(usual->at(i).tensor, views->at(i).tensor, image.bytes(),
                       reader->header().data_buffer_alignment);
    }
  });
}

TEST(Files, AFaultInTheHeaderOrTrailerIsPlacedAtTheStartOfItsField) {
  struct FixedFields final : Listener {
    void on_field(const Field& field) override {
      const bool is_fixed =
          field.name.find('[') == std::string::npos &&
          (field.offset < kFileHeaderSize || field.offset + kFileTrailerSize >= size);
      if (!is_fixed || field.bytes.empty()) return;
      EXPECT_FALSE(fault > field.offset && fault < field.offset + field.size) << field.name;
    }
    std::uint64_t size = 0;
    std::uint64_t fault = 0;
  };
  for_each_request({"read_file"}, [](const Request& request) {
    const ByteSpan file = request.bytes("bytes");
    const Result<FileReader> reader = FileReader::open(Buffer::borrow(file));
    if (reader) return;
    FixedFields fields;
    fields.size = file.size();
    fields.fault = reader.error().offset().value_or(0);
    EXPECT_LE(fields.fault, file.size());
    EXPECT_FALSE(annotate_file(file, fields));
  });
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
void expect_round_trip(const std::vector<Tensor>& tensors, bool sorted) {
  Bytes file;
  FileWriter writer = *FileWriter::open(strict_sink(file), {.sorted_index = sorted});
  std::vector<std::string> names;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    const std::string name = cat(tensors.size() - i);
    append_derived_names(tensors[i], name, names);
    ASSERT_OK(writer.write(name, tensors[i]));
  }
  ASSERT_OK(writer.finish());
  EXPECT_EQ(writer.offset(), file.size());
  EXPECT_FALSE(writer.finish());
  EXPECT_FALSE(writer.write("late", tensors.front()));

  const Result<FileReader> reader =
      FileReader::open(Buffer::borrow(file), {.descriptor = {.mode = Mode::Permissive}});
  ASSERT_OK(reader);
  if (sorted) std::ranges::sort(names);
  EXPECT_EQ((reader->header().flags & kSortedIndex) != 0, sorted);
  EXPECT_TRUE(std::ranges::equal(reader->entries(), names, {}, &IndexEntry::name));
  const Result<std::vector<NamedTensor>> read = reader->read_all();
  ASSERT_OK(read);
  EXPECT_TRUE(std::ranges::equal(*read, tensors, has_same_data, &NamedTensor::tensor));
}

void for_each_writable_list(FunctionRef<void(const std::vector<Tensor>&)> visit) {
  for_each_request({"write_file"}, [&](const Request& request) {
    const Result<std::vector<Tensor>> tensors = request.tensors();
    const auto is_writable = [](const Tensor& tensor) { return validate_for_writing(tensor).ok(); };
    if (tensors && !tensors->empty() && std::ranges::all_of(*tensors, is_writable)) visit(*tensors);
  });
}

TEST(Files, HoldWhatWasWrittenInTheOrderAskedFor) {
  for_each_writable_list([](const std::vector<Tensor>& tensors) {
    expect_round_trip(tensors, false);
    expect_round_trip(tensors, true);
  });
}

TEST(Files, AWriterStopsWhenItsSinkFails) {
  EXPECT_FALSE(FileWriter::open(faltering_sink(0)));
  for_each_writable_list([](const std::vector<Tensor>& tensors) {
    FileWriter writer = *FileWriter::open(faltering_sink(1));
    const Status refused = writer.write("first", tensors.front());
    ASSERT_FALSE(refused);
    EXPECT_EQ(test::kind(writer.write("second", tensors.back())), test::kind(refused));
    EXPECT_FALSE(writer.finish());
  });
}

}  // namespace
}  // namespace hurray::conformance
