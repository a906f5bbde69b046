// Inside the buffers: --locate, --at, --buffers, --stats, slices, and --tensor.
#include <cmath>
#include <numeric>

#include "harness.hpp"
#include "hurray/tensor/composite.hpp"
#include "hurray/tensor/relayout.hpp"
#include "hurray/tensor/slice.hpp"

namespace hurray::test {
namespace {

// The values 1, 2, 3, … in row-major order.
Tensor counting(const std::vector<std::uint64_t>& shape) {
  std::vector<float> values(std::accumulate(shape.begin(), shape.end(), 1U, std::multiplies()));
  std::iota(values.begin(), values.end(), 1.0F);
  return tensors_of(tensor(shape, values)).at(0);
}

// int4 [2, 4] in blocks of 2. By file-format.md, its buffers start at 4096, 8192 and 12288.
std::string quantized() {
  Tensor made{{.type = ElementType::Int4,
               .shape = {2, 4},
               .buffers = {{4}, {16}, {16}},
               .quantization = QuantizationSection{PerBlockAffine{1, 2, 1, 2}}}};
  for (const std::string& data : {std::string("\x21\x43\xE5\x07"), floats({1, 2, 0.5, 4}),
                                  le(0, 4) + le(0, 4) + le(1, 4) + le(0, 4)}) {
    made.buffers.push_back(Buffer::copy_of(Bytes(data.begin(), data.end())).value());
  }
  return as_file(made);
}

class Buffers : public Inspect {
 protected:
  // The bytes that --locate points to hold the value, and --at leads back from them.
  void expect_both_ways(const Tensor& held, const Json& index, float value) const {
    const std::string bytes = as_file(held);
    const Json found = json_of({"--locate", "t" + index.dump(), "-"}, bytes);
    SCOPED_TRACE(found.dump());
    ASSERT_TRUE(found["offset"].is_number());
    EXPECT_EQ(bytes.substr(found["offset"], 4), floats({value}));
    EXPECT_EQ(found["value"], value);
    EXPECT_FALSE(found["steps"].empty());
    const std::uint64_t last_byte = found["offset"].get<std::uint64_t>() + 3;
    EXPECT_EQ(json_of({"--at", cat(last_byte), "-"}, bytes)["index"], index);
  }
};

TEST_F(Buffers, EveryLayoutLeadsToItsBytesAndBack) {
  const Tiled nested{{{{4, 4}, LayoutTag::ColumnMajor, LayoutTag::Tiled},
                      {{2, 2}, LayoutTag::RowMajor, LayoutTag::ColumnMajor}}};
  for (const Layout& layout :
       std::vector<Layout>{RowMajor{}, ColumnMajor{}, Tiled{{TileLevel{{3, 5}}}}, nested,
                           Morton{{3, 3}}, Hilbert{3, 2}, Coo{}, Csr{}, Csc{}}) {
    const Tensor held = relayout(counting({8, 8}), layout).value();
    expect_both_ways(held, {5, 6}, 47);
    expect_both_ways(held, {2, 7}, 24);
  }
  expect_both_ways(relayout(counting({2, 3, 4}), Csf{0, {2, 0, 1}}).value(), {1, 2, 0}, 21);

  std::string backwards = Wire{{2, 2}, {24}, 0x03, 0x03, u64s({0 - std::uint64_t{3}, 1})}.bytes() +
                          floats({1, 2, 3, 4, 5, 6});
  backwards[36] = 12;  // byte_offset
  expect_both_ways(tensors_of(backwards).at(0), {1, 1}, 2);
}

TEST_F(Buffers, APagedTokenGoesThroughItsBlockTable) {
  const std::uint64_t pool = paged().size() - 56;
  const Output way = run({"--locate", "0[2,0,0]", "--sequence-lengths", "2,1", "-"}, paged());
  EXPECT_HAS(way.out, "token 0 of sequence 1");
  EXPECT_HAS(way.out, "block_table[1] = 0");
  EXPECT_HAS(way.out, cat("page_pool[0] = 1, 4 bytes at byte ", pool));
  const auto index_at = [&](std::uint64_t offset) {
    return json_of({"--at", cat(offset), "--sequence-lengths", "2,1", "-"}, paged())["index"];
  };
  EXPECT_EQ(index_at(pool + 12), Json({1, 0, 0}));
  EXPECT_EQ(index_at(pool + 4), nullptr);
  EXPECT_HAS(run({"--locate", "0[2,0,0]", "-"}, paged()).err, "--sequence-lengths");
  EXPECT_HAS(run({"--buffers", "-"}, paged()).out, "block_table: uint64[2], buffer 1");
}

TEST_F(Buffers, ACompositeLeadsToItsMember) {
  const std::string bytes =
      as_file(make_partition(ElementType::Float32, split(counting({4, 2}), 0, 2).value()).value());
  const Json found = json_of({"--locate", "t[3,0]", "-"}, bytes);
  EXPECT_EQ(found["members"][0]["tensor"], "t.1");
  EXPECT_EQ(found["members"][0]["index"], Json({1, 0}));
  EXPECT_EQ(bytes.substr(found["offset"], 4), floats({7}));
}

TEST_F(Buffers, WhatIsNotStoredHasNoOffset) {
  const Json absent = json_of({"--locate", "0[1,1]", "-"}, sparse(4, 1, 2, 5));
  EXPECT_EQ(absent["offset"], nullptr);
  EXPECT_EQ(absent["value"], 0.0);
  const std::string tiled = as_file(relayout(counting({1, 3}), Tiled{{TileLevel{{2, 2}}}}).value());
  EXPECT_HAS(run({"--at", "4104", "-"}, tiled).out, "no index leads to values[2]");
  for (const char* wrong : {"0[2,0]", "0[1]", "0[0,0,0]", "0[0,x]", "1[0,0]"}) {
    EXPECT_EQ(run({"--locate", wrong, "-"}, matrix()).status, 1) << wrong;
  }
  EXPECT_HAS(run({"--at", "0x15", "-"}, matrix()).out, "tensor[0].shape[0] = 2");
  EXPECT_EQ(run({"--at", "999", "-"}, matrix()).status, 1);
}

TEST_F(Buffers, AQuantizedElementShowsCodeScaleAndZeroPoint) {
  EXPECT_EQ(run({"--locate", "t[1, 1]", "-"}, quantized()).out,
            "t[1, 1]\n"
            "  index times strides: 1 * 4 + 1 * 1 = element 5\n"
            "  code        codes[5] = -2, 4 bits from bit 4 of byte 4098\n"
            "  scale       scale[2] = 0.5, 4 bytes at byte 8200\n"
            "  zero point  zero_point[2] = 1, 4 bytes at byte 12296\n"
            "  value       -1.5\n");
  EXPECT_EQ(json_of({"--at", "4098", "-"}, quantized())["elements"].size(), 2U);
  EXPECT_HAS(run({"--at", "8201", "-"}, quantized()).out, "it applies to [1, 0:2]");
  EXPECT_HAS(run({"--list", "-"}, quantized()).out, "per-block-affine (axis 1, block 2)");

  const Json arrays = json_of({"--buffers", "t", "-"}, quantized())["buffers"];
  EXPECT_EQ(arrays[0]["values"], Json({1, 2, 3, 4, 5, -2, 7, 0}));
  EXPECT_EQ(arrays[1]["values"], Json({1.0, 2.0, 0.5, 4.0}));
  EXPECT_EQ(arrays[2]["name"], "zero_point");
}

TEST_F(Buffers, ABadScaleOrIndexIsShownAtItsOwnBytes) {
  const std::string scale = quantized().replace(8200, 4, floats({NAN}));
  EXPECT_EQ(json_of({"--validate", "-"}, scale)["error"]["offset"], 8200);

  const std::string index = sparse(4, 1, 9, 5);
  EXPECT_EQ(json_of({"--validate", "-"}, index)["error"]["offset"], index.size() - 8);
  EXPECT_HAS(run({"--buffers", "-"}, index).out, "  [0]  1 9\n");

  std::string csr = as_file(relayout(counting({2, 2}), Csr{}).value());
  csr[8192 + 3 * 8] = 2;
  EXPECT_EQ(json_of({"--validate", "-"}, csr)["error"]["offset"], 8192 + 3 * 8);

  const std::string reserved = Wire{{3}, {3}, 0x42}.bytes() + "\x01\xFF\x01";
  EXPECT_EQ(json_of({"--validate", "-"}, reserved)["error"]["offset"], reserved.size() - 2);
}

TEST_F(Buffers, ValuesTakeASlice) {
  const auto part = [&](const std::string& subscript) {
    return json_of({"--values", "0" + subscript, "-"}, matrix()).dump();
  };
  EXPECT_EQ(part("[1]"), R"({"shape":[3],"values":[4.0,5.0,6.0]})");
  EXPECT_EQ(part("[:, ::-2]"), R"({"shape":[2,2],"values":[3.0,1.0,6.0,4.0]})");
  EXPECT_EQ(part("[..., -1]"), R"({"shape":[2],"values":[3.0,6.0]})");
  EXPECT_EQ(part("[0, 1:99]"), R"({"shape":[2],"values":[2.0,3.0]})");
  EXPECT_EQ(part("[1:1]"), R"({"shape":[0,3],"values":[]})");
  EXPECT_HAS(part("[::0]"), "a step of 0");
  EXPECT_HAS(run({"--values", "0[1, 1:]", "-"}, matrix()).out, "\n[1, 1]  5 6\n");
  EXPECT_HAS(run({"--values", "m[0]", "-"}, as_file(matrix(), {"m[0]"})).out, "[1, 0]  4 5 6");
}

TEST_F(Buffers, StatsLeaveOutWhatIsNotFinite) {
  const auto stats = [&](const std::string& bytes) {
    return json_of({"--stats", "-"}, bytes)["tensors"][0];
  };
  EXPECT_EQ(stats(tensor({6}, {0, -1, 7, NAN, INFINITY, -INFINITY})),
            Json::parse(R"({"name": "0", "count": 6, "min": -1.0, "max": 7.0, "mean": 2.0,
                            "zeros": 1, "nans": 1, "infinities": 2})"));
  EXPECT_EQ(stats(sparse(4, 1, 2, 8))["zeros"], 15);
  EXPECT_EQ(stats(sparse(4, 1, 2, 8))["mean"], 0.5);
  EXPECT_EQ(stats(quantized())["max"], 28.0);
}

TEST_F(Buffers, AFewBytesOfManyElementsHangNothing) {
  constexpr std::uint64_t kSide = 1 << 20;
  const std::string broadcast =
      Wire{{kSide, kSide}, {4}, 0x03, 0x03, u64s({0, 0})}.bytes() + floats({3});
  EXPECT_EQ(json_of({"--stats", "-"}, broadcast)["tensors"][0]["count"], kSide * kSide);
  EXPECT_EQ(json_of({"--stats", "-"}, broadcast)["tensors"][0]["mean"], 3.0);

  const std::string overlapping =
      Wire{{kSide, kSide}, {2 * kSide}, 0x10, 0x03, u64s({1, 1})}.bytes() +
      std::string(2 * kSide, '\1');
  EXPECT_HAS(run({"--stats", "-"}, overlapping).err, "[limits.resource]");
  for (const std::string& bytes : {broadcast, overlapping, sparse(kSide, 1, 2, 3)}) {
    const std::string path = file("many", bytes);
    for (const std::vector<std::string>& arguments :
         std::vector<std::vector<std::string>>{{"--validate", path},
                                               {"--values", "--limit", "9", path},
                                               {"--at", cat(bytes.size() - 3), path},
                                               {"--html", path + ".html", path},
                                               {"--recover", path, "-o", path + ".hrry"}}) {
      EXPECT_EQ(run(arguments).status, 0) << arguments[0];
    }
  }
}

TEST_F(Buffers, AGlobNarrowsEveryCommand) {
  const std::string path =
      file("three", as_file(matrix() + matrix() + group(1) + matrix(), {"a.q", "b.k", "c.q"}));
  for (const std::string command : {"--json", "--list", "--values", "--buffers", "--stats"}) {
    const std::string out = run({command, "--tensor", "*.q", path}).out;
    EXPECT_HAS(out, "a.q") << command;
    EXPECT_HAS(out, "c.q.0") << command;
    EXPECT_LACKS(out, "b.k") << command;
    EXPECT_EQ(run({command, "--tensor", "z*", path}).status, 1) << command;
  }
  EXPECT_HAS(run({"--validate", "--tensor", "a*", "--tensor", "b*", path}).out, "2 tensors");
  const std::string other = file("one", as_file(matrix(), {"b.k"}));
  EXPECT_EQ(run({"--diff", "--tensor", "b*", path, other}).status, 0);
  EXPECT_EQ(json_of({"--recover", "--tensor", "b*", path, "-o", other})["saved"], Json({"b.k"}));
}

TEST_F(Buffers, ThePageHoldsNamesOnlyAsData) {
  const std::string page = file("page.html", "");
  EXPECT_EQ(run({"--html", page, "-"}, as_file(matrix(), {"</script><!--<b>"})).status, 0);
  EXPECT_HAS(read_text(page), R"("title": "\u003c/script>\u003c!--\u003cb>")");
  EXPECT_LACKS(read_text(page), "<b>");
}

}  // namespace
}  // namespace hurray::test
