#include <cmath>
#include <utility>

#include "compare.hpp"
#include "core/elements.hpp"
#include "hurray/descriptor/sizes.hpp"

namespace hurray::test {
namespace {

using enum ElementType;

class FastConvert : public FastPaths {
 protected:
  // Every code of a small type. Of a larger one, random bits, and the numbers around the ties and
  // the limits of every narrower type.
  std::vector<ElementBits> telling_elements(const ElementTypeInfo& type) {
    std::vector<ElementBits> elements;
    const Tensor random = any(type.type, {256});
    for (std::int64_t i = 0; i < (type.bits <= 8 ? 1 << type.bits : 256); ++i) {
      elements.push_back(type.bits <= 8
                             ? ElementBits{static_cast<std::uint64_t>(i)}
                             : load_element({random.buffers[0].bytes().data(), i}, type.bits));
    }
    if (type.bits <= 8) return elements;
    const auto add_around = [&](double value) {
      const Result<ElementBits> bits = encode_element(type.type, below(2) == 0 ? value : -value);
      for (const std::uint64_t step : {UINT64_MAX, std::uint64_t{0}, std::uint64_t{1}}) {
        if (!bits) continue;
        elements.push_back({bits->low + step, bits->high});
        // Half of float64's last bit.
        if (type.type == Float128)
          elements.push_back({(below(2) * 2 + 1) * (std::uint64_t{1} << 59) + step, bits->high});
      }
    };
    for (const int exponent : {-150, -149, -134, -133, -127, -25, -17, -14, -10, -7, -2, -1, 0,  2,
                               4,    7,    8,    15,   16,   24,  31,  32,  53,  62, 63, 64, 127}) {
      add_around(std::ldexp(1.0, exponent));
      for (const int kept : {0, 1, 2, 3, 7, 10, 23}) {
        const double half_step = std::ldexp(1.0, exponent - kept - 1);
        add_around(below(2) == 0 ? std::ldexp(1.0, exponent) + half_step
                                 : std::ldexp(2.0, exponent) - half_step);
      }
    }
    for (const double value : {0.0, 0.0, 0.0, HUGE_VAL, HUGE_VAL, HUGE_VAL, std::nan("")})
      add_around(value);
    return elements;
  }

  static Tensor tensor_of(const ElementTypeInfo& type, const std::vector<ElementBits>& elements) {
    const Tensor tensor =
        *allocate_tensor(*DescriptorBuilder(type.type, {elements.size()}).build());
    std::int64_t at = 0;
    for (const ElementBits& bits : elements) {
      store_element(tensor.buffers[0].writable_bytes().data(), at++, type.bits, bits);
    }
    return tensor;
  }

  // About one element in three is kept.
  Tensor mostly_zeros(ElementType type, const Shape& shape) {
    const Tensor tensor = any(type, shape);
    for (std::int64_t i = 0; std::cmp_less(i, *element_count(shape)); ++i) {
      if (below(3) > 0 || i / 50 % 4 == 1) {
        store_element(tensor.buffers[0].writable_bytes().data(), i, find_info(type)->bits, {});
      }
    }
    return tensor;
  }

  Layout some_sparse_layout(std::size_t rank) {
    if (rank == 1 || below(3) == 0) return Coo{};
    if (rank == 2) return below(2) == 0 ? Layout(Csr{}) : Csc{};
    Csf csf{.mode_order = PerDimension<std::uint32_t>(rank)};
    for (std::uint32_t k = 0; k < rank; ++k) {
      csf.mode_order[k] = k;
      std::swap(csf.mode_order[k], csf.mode_order[below(k + 1)]);
    }
    return csf;
  }

  // The entries of `dense` as COO, last first.
  static Tensor in_reverse(const Tensor& dense) {
    const Tensor sorted = *relayout(dense, Coo{});
    Tensor reversed = *relayout(dense, Coo{});
    Coo& coo = std::get<Coo>(reversed.descriptor.layout);
    coo.is_sorted = false;
    const auto count = static_cast<std::int64_t>(coo.nnz);
    const auto index_bits = static_cast<std::uint32_t>(64 * dense.descriptor.rank());
    const std::array widths = {*element_width(dense.descriptor), index_bits};
    for (std::size_t buffer = 0; buffer < 2; ++buffer) {
      for (std::int64_t i = 0; i < count; ++i) {
        copy_element({sorted.buffers[buffer].bytes().data(), i},
                     reversed.buffers[buffer].writable_bytes().data(), count - 1 - i,
                     widths[buffer]);
      }
    }
    return reversed;
  }

  // With and without zero points, and with a zero that is not the code 0.
  QuantizeSpec some_scheme(const Shape& shape) {
    const auto axis = static_cast<std::uint32_t>(below(shape.size()));
    const std::array<QuantizeSpec, 8> specs = {
        {{.scheme = Scheme::PerTensorAffine, .storage = Int2},
         {.scheme = Scheme::PerTensorAffine, .storage = UInt16, .symmetric = false},
         {.scheme = Scheme::PerChannelAffine, .storage = Int32, .axis = axis},
         {.scheme = Scheme::PerChannelAffine, .storage = Int4, .axis = axis, .symmetric = false},
         {.storage = Int4, .axis = axis, .block_size = 4, .scale_type = BFloat16},
         {.storage = Int8, .axis = axis, .block_size = 8, .symmetric = false},
         {.scheme = Scheme::Nf4, .axis = axis, .block_size = 8},
         {.scheme = Scheme::Mxfp, .storage = Float6E2M3, .axis = axis, .block_size = 16}}};
    const QuantizeSpec& spec = specs[below(shape[axis] % 16 == 0 ? 8 : 7)];
    return spec.scheme == Scheme::PerBlockAffine || spec.scheme == Scheme::Nf4
               ? (spec.block_size <= shape[axis] ? spec : specs[3])
               : spec;
  }

  void expect_fast_codes(const Tensor& tensor, const QuantizeSpec& spec,
                         const ViewOptions& options = {}) {
    const Descriptor& like = tensor.descriptor;
    SCOPED_TRACE(cat(like.shape, " ", name(layout_tag(like.layout)), " to ", name(spec.scheme), " ",
                     name(spec.storage_type()), " ", name(layout_tag(spec.layout))));
    expect_fast(
        plain_quantize(tensor, spec, options),
        [&](const kernels::Execution& how) { return fast_quantize(tensor, spec, how); }, options);
  }

  // Any step, forwards or backwards.
  Box some_box(const Shape& shape) {
    Box box;
    for (const std::uint64_t extent : shape) {
      const auto size = static_cast<std::size_t>(extent);
      const std::size_t start = below(3) == 0 ? below(size) : below(size) / 16 * 16;
      const std::int64_t step = std::array{1, 1, 1, 1, 3, 0, -1, -2}[below(8)];
      const std::size_t room = step < 0 ? start : size - 1 - start;
      const std::size_t most =
          1 + room / std::max<std::size_t>(1, static_cast<std::size_t>(std::abs(step)));
      box.push_back({start, below(2) == 0 ? most : 1 + below(most), step});
    }
    return box;
  }

  void expect_fast_box(const Tensor& tensor, const Box& box, ElementType type) {
    const View view = *View::open(tensor);
    const Shape shape = *box_shape(view.shape(), box);
    SCOPED_TRACE(cat(name(view.descriptor().type), " ", view.shape(), " ",
                     name(layout_tag(view.descriptor().layout)), ", box ", shape));
    const std::uint64_t size = *packed_size(*element_count(shape), find_info(type)->bits).size("");
    Bytes expected(static_cast<std::size_t>(size) + 40, 0xA5);
    ASSERT_OK(read_box(expected, view, box, type, {.path = CodePath::Plain}));
    for_each_execution([&](const kernels::Execution& how) {
      Bytes got(expected.size(), 0xA5);
      ASSERT_TRUE(fast_read_box(view.source(), *plan_box(got, view.source(), box, type), how));
      EXPECT_EQ(got, expected);
    });
  }

  static void expect_fast_statistics(const Tensor& tensor) {
    const Descriptor& like = tensor.descriptor;
    SCOPED_TRACE(cat(name(like.type), " ", like.shape, " ", name(layout_tag(like.layout))));
    const Statistics expected = *compute_statistics(tensor, {.path = CodePath::Plain});
    for_each_execution([&](const kernels::Execution& how) {
      const auto summarize = [&](const View::Source& source) -> Result<Summary> {
        if (const std::optional<Summary> summary = fast_summarize(source, how)) return *summary;
        return Error(ErrorKind::Unsupported, "the fast path declined");
      };
      const Result<Statistics> got = statistics_by(summarize, tensor, {});
      ASSERT_OK(got);
      EXPECT_TRUE(*got == expected);
    });
  }

 private:
  // As usual, and then on three threads in small tiles.
  static void for_each_execution(FunctionRef<void(const kernels::Execution&)> run) {
    const ViewOptions options{.threads = 3};
    for (const kernels::Simd* simd : kernels::available_simd()) {
      SCOPED_TRACE(name(simd->path));
      run({*simd, options});
      run({*simd, options, {}, 0, 1, 2 * kernels::kStep, kernels::kStep});
    }
  }
};

// An element that the plain path refuses must be declined, and all the others converted.
TEST_F(FastConvert, EveryTypeToEveryType) {
  const ViewOptions options;
  for (const ElementTypeInfo& from : kElementTypes) {
    const std::vector<ElementBits> elements = telling_elements(from);
    for (const ElementTypeInfo& to : kElementTypes) {
      if (to.type == Float128 && (from.type == Int64 || from.type == UInt64)) continue;
      std::vector<ElementBits> taken;
      std::vector<ElementBits> refused;
      for (const ElementBits& bits : elements) {
        const bool reserved = from.type == Float8E8M0 && (bits.low == 0 || bits.low == 0xFF);
        const bool fits = !reserved && encode_element(to.type, decode_element(from.type, bits));
        (fits || from.type == to.type ? taken : refused).push_back(bits);
      }
      expect_fast_convert(tensor_of(from, taken), to.type, RowMajor{});
      for (std::size_t i = 0; i < std::min<std::size_t>(refused.size(), 4); ++i) {
        std::vector<ElementBits> mixed(1 + below(40), taken[0]);
        mixed[below(mixed.size())] = refused[below(refused.size())];
        for (const kernels::Simd* simd : kernels::available_simd()) {
          EXPECT_FALSE(
              kernels::fast_convert(tensor_of(from, mixed), to.type, RowMajor{}, {*simd, options}))
              << from.name << " to " << to.name;
        }
      }
    }
  }
}

TEST_F(FastConvert, IntegersToAnyTypeBetweenAnyDenseLayouts) {
  for (int round = 0; round < 150; ++round) {
    const Shape shape = some_shape();
    const ElementType from = std::array{Bool, Int2, UInt4, Int8, UInt16, Int32}[below(6)];
    const ElementType to = some_type().type;
    if (to != Float8E8M0)
      expect_fast_convert(any_in_some_layout(from, shape), to, some_layout(shape));
  }
}

TEST_F(FastConvert, ToBetweenAndFromSparseLayouts) {
  for (int round = 0; round < 120; ++round) {
    const Shape shape = round < 4 ? Shape{3, 1500} : some_shape();
    const ElementType type = round % 4 == 0 ? Int16 : some_type().type;
    if (type == Float8E8M0) continue;
    const auto result_type = type == Int16 ? std::optional(Float4E2M1) : std::nullopt;
    const Tensor dense = *relayout(mostly_zeros(type, shape), some_layout(shape));
    const Tensor sparse = *relayout(dense, some_sparse_layout(shape.size()));
    expect_fast_convert(dense, result_type, sparse.descriptor.layout);
    expect_fast_convert(sparse, result_type, some_sparse_layout(shape.size()));
    expect_fast_convert(sparse, result_type, some_layout(shape));
  }
}

TEST_F(FastConvert, EntriesInNoOrderStoredZerosAndNoneAtAll) {
  const Tensor coo = any(UInt2, {32, 32}, Coo{.nnz = 700});
  for (std::uint64_t i = 0; i < 700; ++i) {
    store_entry(coo.buffers[1].writable_bytes(), 2 * i, i * 389 % 1024 / 32);
    store_entry(coo.buffers[1].writable_bytes(), 2 * i + 1, i * 389 % 32);
  }
  const Tensor zeros = *allocate_tensor(*DescriptorBuilder(Int8, {32, 32}).build());
  const Tensor codes = *quantize(mostly_zeros(Int8, {32, 32}), {.axis = 1, .layout = Csr{}});
  for (const Tensor& tensor : {coo, zeros, *relayout(zeros, Csr{}), codes}) {
    for (const Layout& target : std::vector<Layout>{Coo{}, Csr{}, Csc{}, RowMajor{}, Hilbert{}}) {
      expect_fast_convert(tensor, std::nullopt, target);
    }
  }
}

TEST_F(FastConvert, QuantizedTensorsToBetweenAndFromSparseLayouts) {
  for (int round = 0; round < 100; ++round) {
    const Shape shape = round < 3 ? Shape{2, 1504} : round % 3 == 0 ? Shape{16, 32} : some_shape();
    const Tensor real = mostly_zeros(Int16, shape);
    const Tensor sparse =
        round % 4 == 0 ? in_reverse(real) : *relayout(real, some_sparse_layout(shape.size()));
    QuantizeSpec spec = some_scheme(shape);
    spec.layout = some_layout(shape);
    expect_fast_codes(sparse, spec);
    expect_fast_convert(*quantize(real, spec), std::nullopt, some_sparse_layout(shape.size()));
    spec.layout = some_sparse_layout(shape.size());
    expect_fast_codes(sparse, spec);
    expect_fast_codes(*relayout(real, some_layout(shape)), spec);

    const Tensor codes = *quantize(real, spec);
    for (const auto type : {std::optional(Float16), std::optional<ElementType>()}) {
      expect_fast_convert(codes, type, some_layout(shape));
      expect_fast_convert(codes, type, some_sparse_layout(shape.size()));
    }
    expect_fast_codes(codes, some_scheme(shape));
    expect_fast_statistics(codes);
  }
}

TEST_F(FastConvert, QuantizingToAndFromPages) {
  const ViewOptions lengths{.sequence_lengths = SequenceLengths{5, 0, 14}};
  const Tensor real = mostly_zeros(Int16, {19, 3, 6});
  const BlockPaged pages{.page_size = 4};
  for (const Tensor& tensor :
       {real, *relayout(real, Csf{}), *relayout(real, BlockPaged{8}, lengths)}) {
    for (QuantizeSpec spec : std::vector<QuantizeSpec>{
             {.block_size = 4, .symmetric = false, .scale_type = BFloat16},
             {.storage = Int4, .block_size = 4, .scale_type = Float16},
             {.scheme = Scheme::PerChannelAffine},
             {.scheme = Scheme::PerChannelAffine, .storage = UInt4, .axis = 1, .symmetric = false},
             {.scheme = Scheme::PerTensorAffine, .symmetric = false}}) {
      spec.layout = pages;
      expect_fast_codes(tensor, spec, lengths);
      expect_fast_convert(*quantize(tensor, spec, lengths), std::nullopt, Coo{}, lengths);
    }
  }
}

TEST_F(FastConvert, AZeroPointThatIsNoCodeGivesThePlainPathsResultOrError) {
  const QuantizeSpec spec{.scheme = Scheme::PerChannelAffine, .symmetric = false, .layout = Csr{}};
  const Tensor codes = *quantize(mostly_zeros(Int16, {9, 40}), spec);
  store_entry<std::uint32_t>(codes.buffers[4].writable_bytes(), 3, 1000);
  const auto to = [&](const Layout& layout) {
    return kind(
        expect_same([&](const ViewOptions& options) { return relayout(codes, layout, options); }));
  };
  EXPECT_EQ(to(Csc{}), "ok");
  EXPECT_EQ(to(RowMajor{}), "InvalidQuantization");
}

TEST_F(FastConvert, AnyBoxOfASparseTensor) {
  for (int round = 0; round < 100; ++round) {
    const Shape shape = round < 4 ? Shape{3, 2500} : some_shape();
    const ElementType type = round % 3 == 0 ? Int16 : some_type().type;
    if (type == Float8E8M0) continue;
    const Tensor dense = mostly_zeros(type, shape);
    QuantizeSpec spec = some_scheme(shape);
    spec.layout = some_sparse_layout(shape.size());
    const Tensor sparse = round % 3 == 0   ? *quantize(dense, spec)
                          : round % 4 == 0 ? in_reverse(dense)
                                           : *relayout(dense, spec.layout);
    for (int i = 0; i < 6; ++i) {
      Box box = some_box(shape);
      for (Range& range : box) range.count = range.step == 0 ? 1 : range.count;
      box.resize(i % 2 == 0 ? box.size() : below(box.size()));
      expect_fast_box(sparse, box, round % 3 == 0 ? Float32 : type);
    }
  }
}

TEST_F(FastConvert, SparseResultsHaveThePlainPathsMemoryLimit) {
  const Tensor dense = mostly_zeros(Float32, {9, 11});
  int refusals = 0;
  for (std::uint64_t limit = 0; limit < 8000; limit += 97) {
    refusals +=
        !expect_same([&](const ViewOptions& options) { return relayout(dense, Csc{}, options); },
                     {.memory_limit = limit});
  }
  EXPECT_GT(refusals, 10);
  EXPECT_LT(refusals, 70);
}

TEST_F(FastConvert, EmptyTensorsAndBroadcastsKeepTheirLimits) {
  Tensor broadcast = any(Float32, {1});
  broadcast.descriptor.shape = {40, 50};
  broadcast.descriptor.layout = Strided{{0, 0}};
  const auto halved = [&](const Tensor& tensor, std::uint64_t work_limit) {
    return kind(expect_same(
        [&](const ViewOptions& options) {
          return convert(tensor, Float16, ColumnMajor{}, options);
        },
        {.work_limit = work_limit}));
  };
  EXPECT_EQ(halved(broadcast, 1999), "ok");
  EXPECT_EQ(halved(broadcast, 1998), "LimitExceeded");
  EXPECT_EQ(halved(any(Float32, {3, 0}), 0), "ok");
  expect_fast_convert(broadcast, Float16, RowMajor{});
}

TEST_F(FastConvert, AnyBoxOfAnyDenseLayout) {
  for (int round = 0; round < 200; ++round) {
    const Shape shape = some_shape();
    const ElementType type = some_type().type;
    expect_fast_box(any_in_some_layout(type, shape), some_box(shape), type);
  }
  const Tensor curve = any(Int4, {64, 64}, Hilbert::covering({64, 64}));
  for (int round = 0; round < 10; ++round) expect_fast_box(curve, some_box({64, 64}), Float32);
  expect_fast_box(curve, {{32, 32}, {0, 32}}, Float32);
}

TEST_F(FastConvert, AnyBoxOfAQuantizedTensor) {
  const Shape shape{37, 2, 48};
  const Tensor real = any(Int8, shape);
  for (const QuantizeSpec& spec : std::vector<QuantizeSpec>{
           {.storage = Int4, .axis = 2, .block_size = 16, .scale_type = Float16},
           {.storage = UInt2, .block_size = 8, .symmetric = false, .layout = ColumnMajor{}},
           {.scheme = Scheme::Mxfp, .storage = Float6E3M2, .axis = 2, .block_size = 16},
           {.scheme = Scheme::PerChannelAffine, .axis = 2, .layout = Tiled{{{{4, 2, 32}}}}},
           {.block_size = 4, .symmetric = false, .layout = BlockPaged{4}}}) {
    const Tensor codes = *quantize(real, spec);
    for (int round = 0; round < 20; ++round) {
      expect_fast_box(codes, some_box(shape), round % 2 == 0 ? Float32 : BFloat16);
    }
  }
}

TEST_F(FastConvert, StatisticsOfAnyTypeAndLayout) {
  for (int round = 0; round < 120; ++round) {
    const ElementTypeInfo& type = some_type();
    if (type.type == Float8E8M0) continue;
    const Shape shape = round % 8 == 0 ? Shape{3, 2, 301} : some_shape();
    // Random bits have NaNs, which leave most figures out.
    expect_fast_statistics(round % 3 == 0
                               ? any_in_some_layout(type.type, shape)
                               : *convert(any(Int16, shape), type.type, some_layout(shape)));
  }
  const Tensor real = mostly_zeros(Int32, {40, 64});
  expect_fast_statistics(*relayout(real, Csc{}));
  expect_fast_statistics(any(Int8, {256, 256}, Hilbert::covering({256, 256})));
  expect_fast_statistics(*quantize(real, {.storage = Int4, .layout = ColumnMajor{}}));
  const std::vector<Number> parts = {Complex{0, 1}, Complex{-0.0, 0}, Complex{2, 0},
                                     Complex{0, -HUGE_VAL}};
  expect_fast_statistics(*from_values(Complex64, {4}, parts));
  expect_fast_statistics(*from_values(Float32, {2}, std::vector<Number>{-0.0, HUGE_VAL}));
}

}  // namespace
}  // namespace hurray::test
