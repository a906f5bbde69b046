#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "hurray/descriptor/builder.hpp"
#include "hurray/io/faults.hpp"
#include "hurray/io/input.hpp"
#include "io/samples.hpp"

namespace hurray {
namespace {

using namespace test;
using Names = std::vector<std::string>;

constexpr FileAccess kAccesses[] = {FileAccess::Map, FileAccess::CopyOnWrite, FileAccess::Read};

KvList every_kv_type() {
  return {{"string", std::string("模型")},
          {"int", std::int64_t{INT64_MIN}},
          {"uint", std::uint64_t{UINT64_MAX}},
          {"float", 0.1},
          {"bool", true},
          {"bytes", Bytes{0, 0xFF}},
          {"strings", KvArray(Names{"a", ""})},
          {"ints", KvArray(std::vector<std::int64_t>{-1})},
          {"uints", KvArray(std::vector<std::uint64_t>{})},
          {"floats", KvArray(std::vector<double>{0.5, 2})},
          {"bools", KvArray(std::vector<bool>{true, false})},
          {"blobs", KvArray(std::vector<Bytes>{{1}, {}})}};
}

Result<FileReader> open_bytes(const Bytes& bytes, const ReadOptions& options = {}) {
  return FileReader::open(Buffer::borrow(bytes), options);
}

TEST(Crc32c, MatchesKnownValuesAndTheBitwiseDefinition) {
  EXPECT_EQ(crc32c(text_bytes("123456789")), 0xE3069283U);
  EXPECT_EQ(crc32c(Bytes(32, 0x00)), 0x8A9136AAU);  // RFC 3720, B.4.
  EXPECT_EQ(crc32c(Bytes(32, 0xFF)), 0x62A8AB43U);
  const Bytes data = bytes_of(patterned(300));
  std::uint32_t bitwise = ~0U;
  for (std::size_t size = 1; size <= data.size(); ++size) {
    bitwise ^= data[size - 1];
    for (int bit = 0; bit < 8; ++bit) bitwise = (bitwise >> 1) ^ (bitwise & 1 ? 0x82F63B78U : 0);
    const ByteSpan start = ByteSpan(data).first(size);
    ASSERT_EQ(crc32c(start), ~bitwise) << size;
    ASSERT_EQ(crc32c(start.subspan(size / 3), crc32c(start.first(size / 3))), ~bitwise) << size;
  }
}

TEST(File, ComesBackWholeThroughEveryReader) {
  const ScratchDirectory scratch;
  std::filesystem::create_directory(scratch / "模型");
  const std::string path = scratch / "模型/Ж é.hrry";
  const std::vector<NamedTensor> saved = assortment();
  for (const bool sorted : {true, false}) {
    ASSERT_OK(save_file(path, saved, {.kv = every_kv_type(), .sorted_index = sorted}));
    for (const FileAccess access : kAccesses) {
      const FileReader reader = *FileReader::open(path, {.access = access});
      EXPECT_EQ(reader.header().flags, sorted ? 7U : 5U);
      EXPECT_EQ(reader.header().tensor_count_hint, 10U);
      EXPECT_EQ(reader.entries()[0].name, sorted ? "bottom" : "weight");
      EXPECT_EQ(*reader.kv(), every_kv_type());
      EXPECT_EQ(*reader.names(), (Names{"weight", "权重", "empty", "group", "scalar", "Ж é"}));
      EXPECT_EQ(contents(unnamed(*reader.read_all())), contents(unnamed(saved)));
      for (const NamedTensor& named : saved) {
        const Tensor tensor = *reader.read(named.name);
        EXPECT_EQ(contents({tensor}), contents({named.tensor}));
        for (const Buffer& buffer : tensor.buffers) {
          EXPECT_GE(buffer.alignment(), access == FileAccess::Read ? 64U : 4096U);
        }
        EXPECT_EQ(reader.read_named(*reader.find(named.name))->member_names, named.member_names);
      }
      for (const char* absent : {"", "a", "weigh", "weights", "\xFF"}) {
        EXPECT_EQ(kind(reader.read(absent)), "NotFound");
      }
    }
    const Bytes bytes = read_bytes(path);
    EXPECT_TRUE(file_writer_faults(bytes).empty());
    const Sequence sequence = *read_sequentially(trickle(bytes, 7));
    EXPECT_EQ(contents(sequence.tensors), contents(unnamed(saved)));
    EXPECT_EQ(sequence.kv, every_kv_type());
    EXPECT_EQ(sequence.names, (Names{"weight", "权重", "empty", "group", "g0", "g1", "top",
                                     "bottom", "scalar", "Ж é"}));
  }
  EXPECT_TRUE(*find_value(every_kv_type(), "float") == KvValue(0.1));
  EXPECT_EQ(find_value({}, "bool"), nullptr);
}

TEST(File, IsPaddedAsTheRulingsSay) {
  EXPECT_EQ(encode_file({})->size(), 112U);
  Tensor two_buffers = floats({3, 4});
  two_buffers.descriptor.buffers.push_back({});
  two_buffers.buffers.emplace_back();
  const std::vector<NamedTensor> saved = {
      {"a", floats({3, 4})}, {"b", two_buffers}, {"c", *make_group({floats({1})})}};
  const Bytes bytes = *encode_file(saved, {.descriptor = {.mode = Mode::Permissive}});
  const FileReader reader = *open_bytes(bytes);
  const std::span<const IndexEntry> entries = reader.entries();
  EXPECT_EQ(entries[1].descriptor_offset, 4144U);
  EXPECT_EQ(entries[1].data_length, 4096U);
  EXPECT_EQ(entries[2].descriptor_offset, 12288U);
  EXPECT_EQ(entries[2].data_offset, 12288U + entries[2].descriptor_length);
  EXPECT_EQ(entries[3].descriptor_offset, (entries[2].data_offset + 7) / 8 * 8);
}

TEST(File, BuffersHaveTheFilesAlignmentAndHandlesClaimNoMore) {
  const ScratchDirectory scratch;
  std::vector<NamedTensor> saved = {{"a", floats({2})}};
  saved[0].tensor.descriptor.buffers[0].alignment = 1U << 30;
  for (const std::uint32_t alignment : {4096U, kMaxAlignment}) {
    ASSERT_OK(save_file(scratch / "f", saved, {.alignment = alignment}));
    for (const FileAccess access : kAccesses) {
      const Tensor tensor = *FileReader::open(scratch / "f", {.access = access})->read("a");
      EXPECT_GE(tensor.buffers[0].alignment(), alignment);
      EXPECT_EQ(tensor.descriptor.buffers[0].alignment, alignment);
    }
  }
  const Buffer odd = *Buffer::allocate(8192)->slice(1, encode_file(saved)->size());
  std::ranges::copy(*encode_file(saved), odd.writable_bytes().begin());
  const Tensor copied = *FileReader::open(odd)->read("a");
  EXPECT_GE(copied.buffers[0].alignment(), 4096U);
  EXPECT_EQ(values_of(copied), (Reals{1, 2}));
}

TEST(File, MembersHaveNamesAndCanBeReadAlone) {
  const Bytes bytes = *encode_file(std::vector<NamedTensor>{{"g", assortment()[3].tensor}});
  const FileReader reader = *open_bytes(bytes);
  EXPECT_EQ(reader.read_named(0)->member_names, (Names{"g.0", "g.1", "g.1.0", "g.1.1"}));
  EXPECT_EQ(values_of(*reader.read("g.1")), (Reals{1, 2, 3, 4, 5, 6, 7, 8}));
  EXPECT_EQ(values_of(*reader.read_entry(4)), (Reals{5, 6, 7, 8}));
  EXPECT_TRUE(reader.read_entry(0)->members.empty());
  EXPECT_EQ(reader.descriptor(3)->shape, (Shape{2, 2}));
  EXPECT_EQ(kind(reader.read_entry(5)), "IndexOutOfBounds");
}

TEST(File, APartOfABufferIsReadAlone) {
  const Bytes bytes = *encode_file(std::vector<NamedTensor>{{"a", patterned(1000)}});
  std::uint64_t fetched = 0;
  const RandomAccess counted(bytes.size(), [&](std::uint64_t offset, MutableByteSpan target) {
    fetched = target.size();
    std::copy_n(&bytes.at(static_cast<std::size_t>(offset)), target.size(), target.begin());
    return Status{};
  });
  const FileReader reader = *FileReader::open(counted, {}, "elsewhere");
  EXPECT_TRUE(std::ranges::equal(reader.read_part(0, 0, 250, 3)->bytes(), Bytes{250, 0, 1}));
  EXPECT_EQ(fetched, 3U);
  EXPECT_SAYS(reader.read_part(0, 0, 998, 3), "elsewhere: tensor \"a\": index out of bounds");
  EXPECT_EQ(kind(reader.read_part(0, 1, 0, 0)), "IndexOutOfBounds");
}

TEST(File, OnlyTheTensorThatStraysOntoAnotherIsRefused) {
  // The buffer of "z" grows by a byte, into the descriptor of "a", which comes first in the index.
  Bytes strayed = *encode_file(
      std::vector<NamedTensor>{{"z", patterned(8)}, {"a", patterned(8)}, {"m", patterned(8)}});
  const FileTrailer trailer = FileReader::open(Buffer::borrow(strayed))->trailer();
  Descriptor longer = patterned(8).descriptor;
  longer.buffers[0].byte_size = 9;
  ASSERT_OK(encode_into(MutableByteSpan(strayed).subspan(kFileHeaderSize), longer));
  const std::size_t end = strayed.size() - kFileTrailerSize;
  strayed[end - 12] = 9;  // The last entry's data_length.
  store_le(
      &strayed[end + 28],
      crc32c(ByteSpan(strayed).first(end).last(static_cast<std::size_t>(trailer.index_length))));
  const FileReader reader = *FileReader::open(Buffer::borrow(strayed));
  EXPECT_SAYS(reader.read("z"), "on top of the descriptor of \"a\"");
  EXPECT_OK(reader.read("a"));
  EXPECT_OK(reader.read("m"));
}

TEST(File, ASingleTensorIsReadWhateverItsName) {
  const std::vector<NamedTensor> all = assortment();
  const Bytes one = *encode_file({&all[3], 1});
  EXPECT_EQ(contents({*open_bytes(one)->read_single()}), contents({all[3].tensor}));
  const Bytes several = *encode_file(all);
  EXPECT_SAYS(open_bytes(several)->read_single(), "is 6, expected 1");
}

TEST(File, IsWrittenIntoAPipeAndReadFromOne) {
  const ScratchDirectory scratch;
  const std::string path = scratch / "pipe";
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  std::vector<NamedTensor> saved = assortment();
  saved.push_back({"large", patterned(200000)});
  const auto through_pipe = [&](const auto& read) {
    std::thread writing([&] { EXPECT_OK(save_file(path, saved)); });
    EXPECT_TRUE(contents(read()) == contents(unnamed(saved)));
    writing.join();
  };
  through_pipe([&] { return read_sequentially(*path_source(path))->tensors; });
  through_pipe([&] { return *read_whole(FileReader::open(path)); });
  through_pipe([&] { return *read_whole(FileReader::open(*load_input(path))); });
  EXPECT_TRUE(std::filesystem::is_fifo(path));
}

TEST(File, TheSequentialReaderDoesNotTakeTheFooterForATensor) {
  // With no tensors the index is a zero word, and every trailer ends in a descriptor's magic.
  const Bytes empty = *encode_file({});
  EXPECT_TRUE(read_sequentially(memory_source(empty))->tensors.empty());
  const Tensor lookalike = *make_tensor(ElementType::UInt8, {112}, Buffer::borrow(empty));
  const Bytes nested = *encode_file(std::vector<NamedTensor>{{"HRRY", lookalike}});
  EXPECT_EQ(contents(read_sequentially(memory_source(nested))->tensors), contents({lookalike}));
}

TEST(File, OpeningReadsNoTensorAndOneFaultSparesTheRest) {
  Bytes bytes = *encode_file(assortment(), {.kv = {{"k", true}}});
  bytes[64] = 'X';
  bytes[static_cast<std::size_t>(open_bytes(bytes)->trailer().kv_offset) + 8] = 2;
  const FileReader reader = *open_bytes(bytes);
  EXPECT_SAYS(reader.read("weight"), "tensor \"weight\": invalid magic");
  EXPECT_EQ(cited(reader.kv()), "kv.bool");
  EXPECT_EQ(values_of(*reader.read("scalar")), Reals{1});
}

TEST(File, PiecesGiveTheSameBytesHoweverTheyAreCut) {
  std::vector<NamedTensor> saved = assortment();
  saved.erase(saved.begin() + 3);
  for (const std::size_t size : {1, 5, 24, 1000}) {
    Bytes bytes;
    FileWriter writer = *FileWriter::open(memory_sink(bytes), {.tensor_count = saved.size()});
    for (const NamedTensor& named : saved) {
      Bytes data;
      for (const Buffer& buffer : named.tensor.buffers) {
        data.insert(data.end(), buffer.bytes().begin(), buffer.bytes().end());
      }
      ASSERT_OK(writer.begin(named.name, named.tensor.descriptor));
      for (std::size_t at = 0; at < data.size(); at += size) {
        ASSERT_OK(writer.append(ByteSpan(data).subspan(at, std::min(size, data.size() - at))));
      }
    }
    ASSERT_OK(writer.finish());
    EXPECT_TRUE(bytes == *encode_file(saved)) << size;
  }
}

TEST(File, PiecesAreCountedAndValidated) {
  Bytes bytes;
  FileWriter writer = *FileWriter::open(memory_sink(bytes));
  Descriptor undersized = floats({2}).descriptor;
  undersized.shape = {3};
  EXPECT_EQ(cited(writer.begin("a", undersized)), "view.buffer-extent");
  EXPECT_EQ(kind(writer.begin("a", make_group({})->descriptor)), "InvalidArgument");
  EXPECT_EQ(kind(writer.append(Bytes(1))), "InvalidArgument");
  ASSERT_OK(writer.begin("a", floats({2}).descriptor));
  EXPECT_SAYS(writer.append(Bytes(9)), "at most the 8 bytes");
  EXPECT_SAYS(writer.finish(), "unfinished");
  ASSERT_OK(writer.append(Bytes(8)));

  const Descriptor sparse = relayout(floats({2, 3}), Csr{})->descriptor;
  ASSERT_OK(writer.begin("b", sparse));
  EXPECT_EQ(kind(writer.append(Bytes(24 + 48 + 24))), "InvalidIndexData");
  EXPECT_EQ(kind(writer.finish()), "InvalidIndexData");
}

TEST(File, AWriterRefusesBadNamesAndOptions) {
  Bytes bytes;
  FileWriter writer = *FileWriter::open(memory_sink(bytes), {.tensor_count = 2});
  const Tensor one = floats({1});
  const Tensor group = *make_group({one, one});
  ASSERT_OK(writer.write("g.1", one));
  const std::size_t size = bytes.size();
  EXPECT_EQ(cited(writer.write("", one)), "index.name-empty");
  EXPECT_EQ(cited(writer.write("\xC0\xAF", one)), "index.name-utf8");
  EXPECT_EQ(cited(writer.write(std::string(65536, 'n'), one)), "index.encoding");
  EXPECT_EQ(cited(writer.write("g.1", one)), "index.name-unique");
  EXPECT_EQ(cited(writer.write("g", group)), "index.name-unique");
  EXPECT_EQ(cited(writer.write("h", group, Names{"x", "x"})), "index.name-unique");
  EXPECT_EQ(kind(writer.write("h", group, Names{"x"})), "InvalidArgument");
  EXPECT_EQ(kind(writer.write("h", {one.descriptor})), "BufferMismatch");
  EXPECT_EQ(cited(writer.finish()), "file.count-hint");
  EXPECT_EQ(bytes.size(), size);
  ASSERT_OK(writer.write(std::string(65535, 'n'), one));
  ASSERT_OK(writer.finish());
  EXPECT_SAYS(writer.write("late", one), "finished");
  EXPECT_EQ(open_bytes(bytes)->entries().size(), 2U);

  const auto with = [](const FileOptions& options) { return cited(encode_file({}, options)); };
  EXPECT_EQ(with({.alignment = 2048}), "file.alignment-minimum");
  EXPECT_EQ(with({.kv = {{"", true}}}), "kv.key-empty");
  EXPECT_EQ(with({.kv = {{"\xFF", true}}}), "kv.key-utf8");
  EXPECT_EQ(with({.kv = {{std::string(65536, 'k'), true}}}), "kv.encoding");
  EXPECT_EQ(with({.kv = {{"k", true}, {"k", false}}}), "kv.key-unique");
  EXPECT_EQ(with({.kv = {{"k", std::string("\xFF")}}}), "kv.string-utf8");
  EXPECT_EQ(with({.kv = {{"k", KvArray(Names{"\xFF"})}}}), "kv.string-utf8");
}

TEST(File, ViewsOutliveTheReaderAndTheFile) {
  const ScratchDirectory scratch;
  for (const FileAccess access : kAccesses) {
    ASSERT_OK(save_file(scratch / "f", assortment()));
    std::optional<Tensor> view =
        *FileReader::open(scratch / "f", {.access = access})->read("weight");
    std::filesystem::remove(scratch / "f");
    EXPECT_EQ(values_of(*view), values_of(floats({3, 4})));
    EXPECT_EQ(view->buffers[0].is_writable(), access != FileAccess::Map);
    const std::weak_ptr<const void> mapping = view->buffers[0].owner();
    EXPECT_FALSE(mapping.expired());
    view.reset();
    EXPECT_TRUE(mapping.expired());
  }
}

TEST(File, WritesToACopyOnWriteViewNeverReachTheFile) {
  const ScratchDirectory scratch;
  ASSERT_OK(save_file(scratch / "f", assortment()));
  const Tensor view =
      *FileReader::open(scratch / "f", {.access = FileAccess::CopyOnWrite})->read("scalar");
  std::ranges::fill(view.buffers[0].writable_bytes(), 0);
  EXPECT_EQ(values_of(view), Reals{0});
  EXPECT_TRUE(read_bytes(scratch / "f") == *encode_file(assortment()));
}

TEST(File, ManyThreadsReadOneReader) {
  const ScratchDirectory scratch;
  const std::vector<NamedTensor> saved = assortment();
  ASSERT_OK(save_file(scratch / "f", saved));
  for (const FileAccess access : kAccesses) {
    const FileReader reader = *FileReader::open(scratch / "f", {.access = access});
    std::vector<std::thread> threads;
    for (const NamedTensor& named : saved) {
      threads.emplace_back([&reader, own = &named] {
        for (int i = 0; i < 50; ++i) {
          EXPECT_EQ(contents({*reader.read(own->name)}), contents({own->tensor}));
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
  }
}

TEST(File, HoldsAHundredThousandTensors) {
  constexpr std::size_t kCount = 100000;
  // Heads have no page of data, which keeps the file to 10 MB.
  const Tensor head = *make_group({});
  Bytes bytes;
  FileWriter writer = *FileWriter::open(memory_sink(bytes));
  for (std::size_t i = 0; i < kCount; ++i) {
    ASSERT_TRUE(writer.write(cat("t", i), i % 10000 == 9999 ? floats({i / 10000}) : head));
  }
  ASSERT_OK(writer.finish());
  const FileReader reader = *open_bytes(bytes);
  ASSERT_EQ(reader.entries().size(), kCount);
  for (std::size_t i = 0; i < kCount; i += 7) {
    ASSERT_EQ(reader.find(cat("t", i)), reader.write_order()[i]);
  }
  EXPECT_EQ(reader.read("t99999")->descriptor.shape, Shape{9});
  EXPECT_EQ(reader.top_level()->size(), kCount);
}

TEST(File, OffsetsPassFourGiB) {
  const ScratchDirectory scratch;
  const std::string path = scratch / "sparse.hrry";
  constexpr std::uint64_t kSize = std::uint64_t{5} << 30;
  const Bytes zeros(16 << 20);
  const int fd = open(path.c_str(), O_WRONLY | O_CREAT, 0600);
  const auto leave_holes = [&](std::span<const ByteSpan> parts) -> Status {
    if (parts[0].data() != zeros.data()) return fd_sink(fd)(parts);
    lseek(fd, static_cast<off_t>(zeros.size()), SEEK_CUR);
    return {};
  };
  FileWriter writer = *FileWriter::open(leave_holes, {.kv = {{"k", true}}});
  ASSERT_OK(writer.begin("hole", *DescriptorBuilder(ElementType::UInt8, {kSize}).build()));
  for (std::uint64_t at = 0; at < kSize; at += zeros.size()) ASSERT_OK(writer.append(zeros));
  ASSERT_OK(writer.write("far", floats({3})));
  ASSERT_OK(writer.finish());
  close(fd);

  for (const FileAccess access : kAccesses) {
    const FileReader reader = *FileReader::open(path, {.access = access});
    EXPECT_EQ(reader.entries()[0].data_offset, kSize + 8192);
    EXPECT_EQ(reader.entries()[1].data_length, kSize);
    EXPECT_EQ(values_of(*reader.read("far")), (Reals{1, 2, 3}));
    EXPECT_EQ(reader.kv()->size(), 1U);
  }
  if constexpr (sizeof(std::size_t) > 4) {
    const FileReader mapped = *FileReader::open(path, {.access = FileAccess::Map});
    EXPECT_EQ(mapped.read("hole")->buffers[0].size(), kSize);
    EXPECT_EQ(load_input(path, FileAccess::Map)->size(), writer.offset());
  }
  EXPECT_EQ(FileReader::open(path)->read_part(1, 0, kSize - 3, 3)->size(), 3U);
}

TEST(BadInput, ACutAtAnyLengthSuggestsAnIncompleteDownload) {
  const std::vector<NamedTensor> saved = {{"a", floats({3})}, {"b", floats({0})}};
  const Bytes bytes = *encode_file(saved, {.kv = {{"HRRY", std::string("HRRY")}}});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const ByteSpan cut = ByteSpan(bytes).first(size);
    EXPECT_SAYS(FileReader::open(Buffer::borrow(cut)), "incomplete download") << size;
    EXPECT_SAYS(read_sequentially(memory_source(cut)), "incomplete download") << size;
  }
}

TEST(BadInput, AForeignFormatIsNamedWithThePath) {
  using namespace std::string_view_literals;
  const struct {
    std::string_view start;
    Format format;
    const char* words;
  } foreign[] = {{"version https://git-lfs.github.com/spec/v1\noid sha256:", Format::GitLfsPointer,
                  "git lfs pull"},
                 {"<!DOCTYPE html><title>404</title>", Format::Html, "an HTML page"},
                 {"\n <html lang=en>", Format::Html, "an HTML page"},
                 {"\x1F\x8B\x08\0\0\0\0\0{\"a\":"sv, Format::Safetensors, "a safetensors file"},
                 {"GGUF\3\0\0\0\0\0"sv, Format::Gguf, "a GGUF file"},
                 {"\x93NUMPY\1\0v\0{'descr'"sv, Format::NumPy, "a NumPy file"},
                 {"PK\3\4\x14\0\0\0\0\0"sv, Format::Zip, "a zip archive"},
                 {"\x1F\x8B\x08\0\0\0\0\0\0\3"sv, Format::Gzip, "a gzip archive"},
                 {"\x89HDF\r\n\x1A\n\0\0"sv, Format::Hdf5, "an HDF5 file"},
                 {"just some text", Format::Unknown, "invalid magic"}};
  const ScratchDirectory scratch;
  const std::string path = scratch / "model.hrry";
  for (const auto& [start, format, words] : foreign) {
    const Bytes bytes = text_bytes(start);
    write_bytes(path, bytes);
    EXPECT_EQ(name(detect_format(bytes)), name(format));
    for (const FileAccess access : kAccesses) {
      const Result<FileReader> reader = FileReader::open(path, {.access = access});
      EXPECT_SAYS(reader, path + ": ");
      EXPECT_SAYS(reader, words);
      EXPECT_EQ(cited(reader), "file.magic");
    }
    EXPECT_SAYS(read_sequentially(trickle(bytes, 1)), words);
    EXPECT_SAYS(StreamReader(trickle(bytes, 1)).next(), words);
  }
}

TEST(BadInput, OurOwnFormatsAreToldApart) {
  const Tensor tensor = floats({2});
  const Bytes stream = *encode_stream({&tensor, 1});
  const Bytes file = *encode_file({});
  EXPECT_EQ(detect_format({}), Format::Empty);
  EXPECT_EQ(detect_format(*encode(tensor.descriptor)), Format::Descriptor);
  EXPECT_EQ(detect_format(ByteSpan(stream).first(30)), Format::Descriptor);
  EXPECT_EQ(detect_format(stream), Format::Stream);
  EXPECT_EQ(detect_format(file), Format::File);
  for (const char* path : {"cut.hrrs", "CUT.HRRS"}) {
    const RandomAccess cut(*Buffer::borrow(stream).slice(0, encoded_size(tensor.descriptor)));
    EXPECT_EQ(*detect_format(cut, path), Format::Stream);
    EXPECT_EQ(*detect_format(cut, "lone.hrrs.bin"), Format::Descriptor);
    EXPECT_EQ(cited(StreamReader(cut.source()).next()), "stream.truncated");
    EXPECT_EQ(detect_format({}, path), Format::Stream);
    EXPECT_EQ(detect_format(file, path), Format::File);
  }
  EXPECT_SAYS(open_bytes(stream), "a Hurray stream or descriptor, not a Hurray file");
  EXPECT_SAYS(read_stream(Buffer::borrow(file)), "a Hurray file, not a Hurray stream");
}

TEST(BadInput, APathThatIsNoFileSaysSo) {
  const ScratchDirectory scratch;
  write_bytes(scratch / "empty", {});
  EXPECT_SAYS(FileReader::open(scratch / "empty"),
              scratch / "empty: invalid file: the file is empty");
  EXPECT_EQ(load_input(scratch / "empty")->size(), 0U);
  const auto expect_all = [](const std::string& path, const std::string& words) {
    EXPECT_SAYS(FileReader::open(path), words);
    EXPECT_SAYS(load_input(path), words);
    EXPECT_SAYS(path_source(path), words);
  };
  expect_all(scratch.path(), scratch.path() + ": input or output failed: it is a directory");
  expect_all(scratch / "absent\n", "absent\\x0A: not found");
  expect_all(scratch / "empty" + '\0' + "x", "NUL");
  expect_all("", "empty");
}

TEST(BadInput, LimitsCanBeAdjusted) {
  const std::vector<NamedTensor> saved = {{"a", floats({3})}, {"b", floats({1})}};
  const Bytes bytes = *encode_file(saved, {.kv = {{"k", true}}});
  const auto expect = [&](Limits limits, const char* words) {
    EXPECT_SAYS(read_whole(open_bytes(bytes, {.limits = limits})), words);
    EXPECT_SAYS(read_sequentially(memory_source(bytes), {.limits = limits}), words);
  };
  expect({.descriptor_size = 53, .tensor_count = 2, .index_size = 78, .kv_size = 9}, "ok");
  expect({.descriptor_size = 52}, "the limit descriptor_size");
  expect({.tensor_count = 1}, "the limit tensor_count");
  expect({.index_size = 77}, "the limit index_size");
  expect({.kv_size = 8}, "the limit kv_size");

  const ScratchDirectory scratch;
  write_bytes(scratch / "f", bytes);
  EXPECT_OK(load_input(scratch / "f", FileAccess::Read, bytes.size()));
  EXPECT_EQ(cited(load_input(scratch / "f", FileAccess::Read, bytes.size() - 1)),
            "limits.resource");
  EXPECT_EQ(cited(open_input("/dev/zero", FileAccess::Read, 200000)), "limits.resource");
}

}  // namespace
}  // namespace hurray
