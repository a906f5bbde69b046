// Boxes of a file and slices of quantized tensors, against View::value() on the whole.
#include <random>

#include "hurray/access/file_view.hpp"
#include "hurray/access/typed.hpp"
#include "io/samples.hpp"

namespace hurray::test {
namespace {

Tensor noise(const Shape& shape, ElementType type = ElementType::Float32) {
  std::mt19937 random(7);
  Reals values(*element_count(shape));
  for (double& value : values) value = static_cast<double>(random() % 2001) / 250 - 3;
  return tensor_of(type, shape, values);
}

// A file that is not in memory, and counts what is read of it.
struct CountedFile {
  explicit CountedFile(const Tensor& tensor)
      : bytes(*encode_file(std::vector<NamedTensor>{{"t", tensor}})) {}

  FileReader reader() {
    return *FileReader::open(
        RandomAccess(bytes.size(), [this](std::uint64_t at, MutableByteSpan to) {
          std::copy_n(&bytes[at], to.size(), to.begin());
          bytes_read += to.size();
          ++reads;
          return Status{};
        }));
  }

  Bytes bytes;
  std::uint64_t bytes_read = 0;
  std::uint64_t reads = 0;
};

Box random_box(const Shape& shape, std::mt19937& random) {
  constexpr std::int64_t kSteps[] = {1, 1, 1, -1, 2, -3, 0, 8, -9, 17};
  Box box;
  for (const std::uint64_t extent : shape) {
    Range range{random() % extent, 1, kSteps[random() % std::size(kSteps)]};
    const std::uint64_t room = range.step < 0 ? range.start : extent - 1 - range.start;
    const auto pace = static_cast<std::uint64_t>(std::abs(range.step));
    range.count += random() % (pace == 0 ? 3 : room / pace + 1);
    box.push_back(range);
  }
  return box;
}

Reals values_in(const View& whole, const Box& box) {
  Reals values;
  EXPECT_OK(for_each_index(*box_shape(whole.shape(), box), [&](Index index) {
    for (std::size_t k = 0; k < box.size(); ++k) {
      index[k] = box[k].start + index[k] * static_cast<std::uint64_t>(box[k].step);
    }
    values.push_back(to_double(*whole.value(index)));
    return Status{};
  }));
  return values;
}

void expect_boxes_agree(const Tensor& tensor, const ViewOptions& options = {}) {
  CountedFile file(tensor);
  const View whole = *View::open(tensor, options);
  const FileView unmapped = *FileView::open(file.reader(), "t", options);
  const FileView mapped =
      *FileView::open(*FileReader::open(Buffer::borrow(file.bytes)), "t", options);
  std::mt19937 random(1);
  for (int round = 0; round < 25; ++round) {
    const Box box = round == 0 ? Box{} : random_box(whole.shape(), random);
    const Reals expected = values_in(whole, box);
    std::vector<float> found(expected.size());
    ASSERT_OK(read_into(std::span(found), round % 5 == 4 ? mapped : unmapped, box));
    ASSERT_EQ(Reals(found.begin(), found.end()), expected) << "round " << round;
  }
}

std::vector<Layout> dense_layouts() {
  const TileLevel outer{{8, 16}, LayoutTag::ColumnMajor, LayoutTag::Tiled};
  const TileLevel inner{{4, 2}, LayoutTag::RowMajor, LayoutTag::ColumnMajor};
  return {RowMajor{}, ColumnMajor{}, Strided{{-70, 2}}, Tiled{{{{5, 3}}}}, Tiled{{outer, inner}},
          Morton{},   Hilbert{}};
}

std::vector<QuantizeSpec> some_schemes() {
  using enum ElementType;
  return {{.scheme = Scheme::PerTensorAffine, .storage = Int2},
          {.scheme = Scheme::PerChannelAffine, .storage = UInt4, .axis = 1, .symmetric = false},
          {.storage = Int4, .axis = 1, .block_size = 8, .scale_type = Float16},
          {.storage = UInt8, .axis = 0, .block_size = 4, .symmetric = false},
          {.scheme = Scheme::Nf4, .axis = 0, .block_size = 8},
          {.scheme = Scheme::Mxfp, .storage = Float6E2M3, .axis = 1, .block_size = 16}};
}

TEST(FileView, EveryDenseLayoutAndScheme) {
  const Tensor source = noise({32, 32});
  for (const Layout& layout : dense_layouts()) {
    SCOPED_TRACE(name(layout_tag(layout)));
    expect_boxes_agree(*relayout(source, layout));
    for (QuantizeSpec spec : some_schemes()) {
      SCOPED_TRACE(name(spec.scheme));
      spec.layout = layout;
      expect_boxes_agree(*quantize(source, spec));
    }
  }
}

TEST(FileView, OtherRanksPartialBlocksSparseAndComposite) {
  expect_boxes_agree(noise({}));
  expect_boxes_agree(*quantize(noise({}), {.scheme = Scheme::PerTensorAffine}));
  expect_boxes_agree(noise({700}, ElementType::Bool));
  expect_boxes_agree(*quantize(noise({3, 21, 5}), {.axis = 1, .block_size = 8}));
  expect_boxes_agree(*relayout(noise({9, 9}, ElementType::Int2), Csr{}));
  expect_boxes_agree(*relayout(noise({9, 9}), Composite{CompositionRule::Partition, {}, 3}));
}

TEST(FileView, PagedCaches) {
  const ViewOptions lengths{.sequence_lengths = SequenceLengths{5, 0, 14}};
  const Tensor source = noise({19, 3, 6});
  const BlockPaged pages{.page_size = 4};
  const QuantizeSpec slots{
      .block_size = 4, .symmetric = false, .scale_type = ElementType::BFloat16, .layout = pages};
  const QuantizeSpec heads{
      .scheme = Scheme::PerChannelAffine, .storage = ElementType::Int4, .axis = 1, .layout = pages};
  for (const Tensor& cache : {*relayout(source, pages, lengths), *quantize(source, slots, lengths),
                              *quantize(source, heads, lengths)}) {
    const MutableByteSpan table = cache.buffers[1].writable_bytes();
    std::swap(table[0], table[16]);  // So that pages are out of order.
    expect_boxes_agree(cache, lengths);
  }
}

TEST(FileView, ARowCostsItsOwnCodesAndScales) {
  const auto cost = [](const Tensor& tensor, const Box& box) {
    CountedFile file(tensor);
    const FileView view = *FileView::open(file.reader(), "t");
    file.bytes_read = file.reads = 0;
    std::vector<float> out(*element_count(*box_shape(view.shape(), box)));
    EXPECT_OK(read_into(std::span(out), view, box));
    return std::pair(file.reads, file.bytes_read);
  };
  using Cost = std::pair<std::uint64_t, std::uint64_t>;
  const Tensor source = noise({32, 512});
  const Tensor rows = *quantize(source, {.storage = ElementType::Int4, .axis = 1});
  EXPECT_EQ(cost(rows, {{7, 1}}), Cost(2, 256 + 16 * 4));
  EXPECT_EQ(cost(source, {{0, 32}, {9, 1}}), Cost(32, 32 * 4));
  EXPECT_EQ(cost(*relayout(source, Tiled{{{{16, 16}}}}), {{16, 16}, {32, 16}}), Cost(1, 1024));
  EXPECT_EQ(cost(*relayout(noise({64, 64}), Hilbert{}), {{16, 16}, {32, 16}}), Cost(1, 1024));
}

TEST(FileView, CurvesAndSmallTilesAreReadInFewWindowsAroundTheBox) {
  const Tensor source = noise({256, 256});
  const Box box = {{19, 150}, {70, 141}};
  const Reals expected = values_in(*View::open(source), box);
  for (const Layout& layout : std::vector<Layout>{Morton{}, Hilbert{}, Tiled{{{{4, 4}}}}}) {
    SCOPED_TRACE(name(layout_tag(layout)));
    CountedFile file(*relayout(source, layout));
    const FileView view = *FileView::open(file.reader(), "t");
    file.bytes_read = file.reads = 0;
    std::vector<float> found(expected.size());
    ASSERT_OK(read_into(std::span(found), view, box));
    EXPECT_EQ(Reals(found.begin(), found.end()), expected);
    EXPECT_LT(file.reads, 50U);
    EXPECT_LT(file.bytes_read, 2 * found.size() * sizeof(float));
  }
}

TEST(FileView, ShortStepsDoNotCutTheWindows) {
  const Tensor source = noise({256, 256});
  const Box box = {{0, 64, 4}, {255, 64, -4}};
  const Reals expected = values_in(*View::open(source), box);
  for (const Layout& layout : std::vector<Layout>{Morton{}, Hilbert{}, Tiled{{{{4, 4}}}}}) {
    SCOPED_TRACE(name(layout_tag(layout)));
    CountedFile file(*relayout(source, layout));
    const FileView view = *FileView::open(file.reader(), "t");
    file.reads = 0;
    std::vector<float> found(expected.size());
    ASSERT_OK(read_into(std::span(found), view, box));
    EXPECT_EQ(Reals(found.begin(), found.end()), expected);
    EXPECT_EQ(file.reads, 1U);
  }
}

// The last element of a file of `side` by `side` bytes in small tiles. It is 7, and all others 0.
Result<std::uint8_t> last_of_vast_file(std::uint64_t side) {
  const Tensor small = *relayout(noise({8, 8}, ElementType::UInt8), Tiled{{{{4, 4}}}});
  Descriptor vast = small.descriptor;
  vast.shape = {side, side};
  vast.buffers[0].byte_size = side * side;
  const std::uint64_t added = side * side - 64;
  const std::size_t data_end = kMinFileAlignment + 64;

  Bytes bytes = CountedFile(small).bytes;
  std::ranges::copy(*encode(vast), &bytes[kFileHeaderSize]);
  std::uint8_t* trailer = &bytes[bytes.size() - kFileTrailerSize];
  const auto index = static_cast<std::size_t>(load_le<std::uint64_t>(trailer));
  store_le(trailer - 12, side * side);  // The only entry's data_length.
  store_le(trailer, index + added);
  store_le(trailer + 28, crc32c({&bytes[index], trailer}));
  std::fill_n(&bytes[kMinFileAlignment], 64, 0);
  bytes[data_end - 1] = 7;

  const RandomAccess file(bytes.size() + added, [&](std::uint64_t at, MutableByteSpan to) {
    for (std::uint8_t& byte : to) {
      const bool is_late = at >= kMinFileAlignment + added;
      byte = is_late ? bytes[at - added] : at < kMinFileAlignment ? bytes[at] : 0;
      ++at;
    }
    return Status{};
  });
  HURRAY_ASSIGN(const FileReader reader, FileReader::open(file));
  HURRAY_ASSIGN(const FileView view, FileView::open(reader, "t"));
  std::uint8_t last = 0;
  HURRAY_TRY(read_into(std::span(&last, 1), view, {{side - 1, 1}, {side - 1, 1}}));
  return last;
}

TEST(FileView, SmallTilesInAVastFile) {
  EXPECT_EQ(*last_of_vast_file(1ULL << 20), 7);
  EXPECT_SAYS(last_of_vast_file(1ULL << 31), "under 2^60 bytes");
}

TEST(FileView, ErrorsNameTheTensor) {
  CountedFile file(floats({2, 3}));
  EXPECT_EQ(kind(FileView::open(file.reader(), "other")), "NotFound");
  const FileView view = *FileView::open(file.reader(), "t");
  std::array<float, 3> row{};
  EXPECT_SAYS(read_into(std::span(row), view, {{2, 1}}), "tensor \"t\": index out of bounds");
  EXPECT_EQ(kind(read_into(std::span(row), view, {{0, 1ULL << 40, 0}})), "BufferTooSmall");
  EXPECT_OK(read_into(std::span(row), view, {{0, 0}}));
}

TEST(Files, SmallTensorsShareReadsAndWrites) {
  std::vector<NamedTensor> tensors;
  for (int i = 0; i < 200; ++i) tensors.push_back({cat(i), patterned(i == 100 ? 70000 : 100)});
  Bytes written;
  int writes = 0;
  const ByteSink sink = [&](std::span<const ByteSpan> parts) {
    ++writes;
    return memory_sink(written)(parts);
  };
  ASSERT_OK(write_file(sink, tensors, {.write_behind = true}));
  EXPECT_EQ(written, *encode_file(tensors));
  EXPECT_LT(writes, 10);

  CountedFile file(floats({}));
  file.bytes = written;
  EXPECT_EQ(contents(unnamed(*file.reader().read_all())), contents(unnamed(tensors)));
  EXPECT_LT(file.reads, 20U);
  EXPECT_LT(file.bytes_read, written.size() + 4096);
}

TEST(Slice, WholeBlocksKeepTheirValuesAlsoInAFile) {
  for (const QuantizeSpec& spec : some_schemes()) {
    const Tensor tensor = *quantize(noise({32, 48}), spec);
    const Range blocks{16, 16};
    const Range others{20, 4, -4};
    for (const Box& box :
         {Box{blocks, blocks}, spec.axis == 0 ? Box{blocks, others} : Box{others, blocks}}) {
      SCOPED_TRACE(name(spec.scheme));
      const Result<Tensor> part = slice(tensor, box);
      ASSERT_OK(part);
      EXPECT_EQ(part->buffers[0].address(), tensor.buffers[0].address());
      EXPECT_EQ(values_of(*part), values_in(*View::open(tensor), box));
      const Tensor stored = *CountedFile(*part).reader().read("t");
      EXPECT_EQ(values_of(stored), values_of(*part));
      EXPECT_LE(stored.buffers[0].size(), 16U * 16U);
    }
  }
}

TEST(Slice, APartialBlockStaysLastAndKeepsItsRoom) {
  const Tensor tensor = *quantize(noise({50, 11}), {.axis = 1, .block_size = 4});
  const Box box = {{3, 2}, {4, 7}};
  const Tensor stored = *CountedFile(*slice(tensor, box)).reader().read("t");
  EXPECT_EQ(values_of(stored), values_in(*View::open(tensor), box));
  EXPECT_EQ(stored.buffers[0].size(), 12U + 8U);
  for (const Range& cut : {Range{1, 4}, Range{0, 6}, Range{0, 4, 2}}) {
    EXPECT_SAYS(slice(tensor, Box{{0, 1}, cut}), "whole blocks of 4");
  }
}

}  // namespace
}  // namespace hurray::test
