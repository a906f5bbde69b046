// --validate, --list, --values and --diff.
#include <cmath>

#include "harness.hpp"

namespace hurray::test {
namespace {

constexpr std::uint64_t kHuge = 1'000'000'000;

std::string column_major(float last) {
  return Wire{{2, 3}, {24}, 0x03, 0x02}.bytes() + floats({1, 4, 2, 5, 3, last});
}

std::string dynamic() { return Wire{{UINT64_MAX}, {4}}.bytes() + floats({1}); }

TEST_F(Inspect, ValidatesToFullDepth) {
  EXPECT_EQ(run({"--validate", "-"}, matrix()).out, "standard input: valid stream, 1 tensor\n");
  EXPECT_EQ(run({"--validate", "-"}, Wire{{3, 4}, {48}}.bytes()).status, 0);
  EXPECT_EQ(run({"--validate", "-"}, paged()).status, 0);
  const std::vector<std::pair<std::string, std::string>> faults = {
      {Wire{{3, 4}, {47}}.bytes(), "[view.buffer-extent]"},
      {sparse(4, 4, 0, 1), "invalid index data"},
      {group(2) + dynamic() + sparse(4, 4, 0, 1), "tensor \"0.1\": invalid index data"},
      {Wire{{1}, {1}, 0x42}.bytes() + "\xFF", "invalid value"}};
  for (const auto& [bytes, fault] : faults) {
    EXPECT_EQ(run({"-"}, bytes).status, 0) << fault;
    const Output output = run({"--validate", "--json", "-"}, bytes);
    EXPECT_EQ(output.status, 1) << fault;
    EXPECT_HAS(output.out, R"("valid": false)");
    EXPECT_HAS(output.err, fault);
  }
}

TEST_F(Inspect, SaysWhatItCannotInterpret) {
  const Output valid = run({"--validate", "-"}, dynamic());
  EXPECT_EQ(valid.status, 0);
  EXPECT_HAS(valid.err, "not checked: its shape, [?], is dynamic");

  const std::string secret = Wire{{1}, {4}, 0x03, 0xF3, le(7, 8) + le(0, 4)}.bytes() + floats({1});
  const Output strict = run({"--validate", "-"}, secret);
  EXPECT_EQ(strict.status, 1);
  EXPECT_HAS(strict.err, "need not mean damage");

  EXPECT_LACKS(run({"--validate", "-"}, Wire{{1}, {4}, 0x00}.bytes()).err, "need not mean damage");

  // A private type of 32 bits: flag bit 2, and its section after the buffer table.
  std::string custom =
      Wire{.shape = {1}, .buffers = {4}, .type = 0xF0, .trailing = le(32, 4) + le(1, 8) + le(0, 8)}
          .bytes() +
      "data";
  custom[10] = 4;
  const Output sized = run({"--validate", "-"}, custom);
  EXPECT_EQ(sized.status, 0);
  EXPECT_HAS(sized.err, "has a private element type");
  EXPECT_HAS(run({"--values", "-"}, custom).err, "its element type, 0xF0, is private");

  const Output values = run({"--values", "-"}, secret + tensor({1}, {7}));
  EXPECT_EQ(values.status, 1);
  EXPECT_HAS(values.err, "its layout, 0xF3, is private");
  EXPECT_HAS(values.out, "[0]  7\n");
  EXPECT_HAS(run({"--values", "-"}, Wire{{3, 4}, {48}}.bytes()).err, "no data follows it");
}

TEST_F(Inspect, ListsTensorsAndThenMetadata) {
  const KvList kv = {{"epochs", std::uint64_t{3}},
                     {"tags", KvArray{std::vector<std::string>{"a", "b\n"}}}};
  const std::string bytes = as_file(matrix() + group(1) + sparse(4, 1, 2, 5), {"größe", "g"}, kv);
  EXPECT_EQ(run({"--list", "-"}, bytes).out,
            "Name   Type     Shape   Layout             Quantization  Bytes\n"
            "größe  float32  [2, 3]  row-major          -             24\n"
            "g      float32  [1]     composite (group)  -             0\n"
            "  g.0  float32  [4, 4]  COO                -             20\n"
            "\n"
            "Key     Type       Value\n"
            "epochs  uint64     3\n"
            "tags    string[2]  [\"a\", \"b\\x0A\"]\n");
}

TEST_F(Inspect, NamesNeverReachTheTerminalRaw) {
  const std::string name = "a\x1B[2J\xC2\x9B";
  const std::string path = file("names", as_file(matrix(), {name}, {{name, name}}));
  const std::string other = file("other", as_file(matrix(), {"b"}));
  for (std::vector<std::string> arguments :
       std::vector<std::vector<std::string>>{{path},
                                             {"--list", path},
                                             {"--values", path},
                                             {"--diff", path, other},
                                             {"--values", name, other}}) {
    const Output text = run(arguments);
    EXPECT_HAS(text.out + text.err, "a\\x1B[2J\\u009B");
    arguments.emplace_back("--json");
    const Output json = run(arguments);
    const std::string all = text.out + text.err + json.out + json.err;
    EXPECT_EQ(all.find_first_of("\x1B\x9B"), std::string::npos) << all;
  }
}

TEST_F(Inspect, PrintsValuesInRowMajorOrder) {
  const std::string path = file("two", tensor({}, {0.5}) + column_major(6));
  const std::string expected = R"({"shape": [2, 3], "values": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]})"
                               "\n";
  EXPECT_EQ(run({"--values", "1", "--json", path}).out, expected);
  EXPECT_EQ(run({path, "--json", "--values", "1"}).out, expected);
  EXPECT_EQ(run({"--values", "--json", "1", path}).out, expected);
  EXPECT_EQ(run({"--values", path}).out,
            "0: float32 []\n[]  0.5\n1: float32 [2, 3]\n[0, 0]  1 2 3\n[1, 0]  4 5 6\n");
  EXPECT_HAS(run({"--values", "--json", path}).out,
             "{\"tensors\": [\n  {\"name\": \"0\", \"shape\": [], \"values\": [0.5]},\n");
  const Output missing = run({"--values", "2", path});
  EXPECT_EQ(missing.status, 1);
  EXPECT_HAS(missing.err, "no tensor is named \"2\"; the input has 2 items");
}

TEST_F(Inspect, JsonNumbersAreExact) {
  const auto values = [&](const std::string& bytes) {
    return run({"--values", "0", "--json", "-"}, bytes).out;
  };
  EXPECT_HAS(values(tensor({5}, {-0.0F, 0.1F, NAN, INFINITY, -INFINITY})),
             R"([-0.0, 0.10000000149011612, "nan", "inf", "-inf"])");
  constexpr std::uint64_t k53 = std::uint64_t{1} << 53;
  EXPECT_HAS(values(Wire{{3}, {24}, 0x16}.bytes() + u64s({k53, k53 + 1, 0 - k53 - 1})),
             R"([9007199254740992, "9007199254740993", "-9007199254740993"])");
  EXPECT_HAS(values(Wire{{3}, {1}, 0x20}.bytes() + "\x05"), "[1, 0, 1]");
  EXPECT_HAS(values(Wire{{1}, {8}, 0x50}.bytes() + floats({1, -2})), "[[1.0, -2.0]]");
  EXPECT_HAS(values(tensor({0}, {})), R"("values": [])");
}

TEST_F(Inspect, AGroupPrintsItsMembers) {
  const std::string bytes = group(2) + tensor({1}, {7}) + tensor({1}, {8});
  EXPECT_EQ(run({"--values", "0", "-"}, bytes).out,
            "0: a group of 2 members\n0.0: float32 [1]\n[0]  7\n0.1: float32 [1]\n[0]  8\n");
  EXPECT_HAS(run({"--values", "0", "--json", "-"}, bytes).out,
             R"({"name": "0.1", "shape": [1], "values": [8.0]})");
  EXPECT_HAS(run({"--values", "0.1", "--json", "-"}, bytes).out, "[8.0]");
}

TEST_F(Inspect, APagedTensorShowsPagesUntilItIsGivenLengths) {
  const Output pages = run({"--values", "0", "--json", "-"}, paged());
  EXPECT_EQ(pages.status, 0);
  EXPECT_HAS(pages.out, R"({"shape": [2, 1, 1], "values": [3.0, 4.0]},)");
  EXPECT_HAS(pages.err, "--sequence-lengths");
  const auto with = [&](const std::string& lengths) {
    return run({"--values", "0", "--json", "--sequence-lengths", lengths, "-"}, paged());
  };
  EXPECT_HAS(with("1,2").out, "[3.0, 1.0, 2.0]");
  EXPECT_HAS(with("2,1").out, "[3.0, 4.0, 1.0]");
  EXPECT_EQ(with("2,2").status, 1);
}

TEST_F(Inspect, AHugeTensorIsPreviewedOrRefused) {
  const std::string bytes = sparse(kHuge, 7, 9, 2.5);
  EXPECT_HAS(run({"--values", "-"}, bytes).out, "all others are 0\n[7, 9]  2.5\n");
  const Output refused = run({"--values", "0", "--json", "-"}, bytes);
  EXPECT_EQ(refused.status, 1);
  EXPECT_HAS(refused.err, "--limit");
  EXPECT_HAS(run({"--values", "0", "--json", "--limit", "2", "-"}, bytes).out,
             R"("values": [0.0, 0.0], "truncated": true})");
  EXPECT_LACKS(run({"--values", "0", "--json", "--limit", "6", "-"}, matrix()).out, "truncated");
}

class Diff : public Inspect {
 protected:
  Output diff(const std::string& a, const std::string& b) const {
    return run({"--diff", file("a", a), file("b", b)});
  }

  void expect(const std::string& a, const std::string& b, const std::string& text) const {
    const Output output = diff(a, b);
    EXPECT_HAS(output.out, text) << output.err;
    EXPECT_EQ(output.status, 1) << text;
  }
};

TEST_F(Diff, TheSameContentsAreTheSame) {
  EXPECT_EQ(diff(tensor({1}, {NAN}), tensor({1}, {NAN})).status, 0);
  EXPECT_EQ(diff(dynamic(), dynamic()).status, 0);
  EXPECT_EQ(diff(matrix(), as_file(matrix(), {"m"})).status, 0);
  EXPECT_EQ(diff(as_file(matrix() + paged(), {"m", "p"}, {{"x", double{NAN}}}),
                 as_file(paged() + matrix(), {"p", "m"}, {{"x", double{NAN}}}))
                .status,
            0);
}

TEST_F(Diff, NamesFieldsAndValues) {
  expect(Wire{{3, 4}, {192}}.bytes(), Wire{{3, 5}, {192}}.bytes(),
         "\n  shape[1]: 4 in A, 5 in B\n");
  expect(matrix(), column_major(6),
         "  layout_tag: 0x01 (row-major) in A, 0x02 (column-major) in B\n  the values are equal\n");
  expect(matrix(), column_major(7),
         "  values[1, 2]: 6 in A, 7 in B\n  the values differ at 1 of 6 elements\n");
  expect(tensor({2, 2}, {0, 5, 0, 0}), sparse(2, 0, 1, 5), "the values are equal");
  expect(tensor({1}, {0.0F}), tensor({1}, {-0.0F}),
         "  data[0] byte 3: 0x00 in A, 0x80 in B\n  the values are equal\n");
  expect(matrix(), matrix().substr(0, 61), "data: present in A, absent in B");
  expect(matrix(), matrix() + matrix(), "tensor \"1\"\n  tensor: absent in A, present in B");
  expect(group(1) + matrix(), group(1) + column_major(7), "tensor \"0.0\"");
}

TEST_F(Diff, ComparesIntegersExactly) {
  const auto one = [](std::uint8_t type, std::uint64_t bits) {
    return Wire{{1}, {8}, type}.bytes() + le(bits, 8);
  };
  constexpr std::uint64_t k60 = std::uint64_t{1} << 60;
  expect(one(0x16, k60), one(0x17, k60 + 1), "the values differ");
  expect(one(0x16, UINT64_MAX), one(0x17, UINT64_MAX), "the values differ");
  expect(one(0x16, k60), one(0x04, 0x43B0000000000000), "the values are equal");
  expect(one(0x16, k60 + 1), one(0x04, 0x43B0000000000000), "the values differ");
}

TEST_F(Diff, WorksOnWhatIsStored) {
  expect(sparse(kHuge, 7, 9, 1), sparse(kHuge, 3, 3, 2),
         "values[3, 3]: 0 in A, 2 in B\n  the values differ at 2 of");
  expect(sparse(kHuge, 7, 9, 1), sparse(kHuge, 7, 9, 2), "the values differ at 1 of");
  const std::string broadcast = Wire{{kHuge, kHuge}, {4}, 0x03, 0x03, u64s({0, 0})}.bytes();
  expect(broadcast + floats({1}), broadcast + floats({2}), "not compared: there are too many");
}

TEST_F(Diff, MeasuresTheErrorAndTakesATolerance) {
  const std::string a = file("a", tensor({4}, {3, 0, 0, 4}));
  const std::string b = file("b", tensor({4}, {3, 0.75, -1, 4}));
  EXPECT_HAS(run({"--diff", a, b}).out,
             "largest error 1 at [2], root-mean-square error 0.625 (25% of A's)\n");
  const Json first = json_of({"--diff", a, b})["differences"][0];
  EXPECT_EQ(first["max_error"], 1.0);
  EXPECT_EQ(first["rms_error"], 0.625);

  const Output beyond = run({"--diff", "--tolerance", "0.8", a, b});
  EXPECT_EQ(beyond.status, 1);
  EXPECT_HAS(beyond.out, "beyond the tolerance at 1 element\n");
  EXPECT_EQ(run({"--diff", "--tolerance", "1", a, b}).status, 0);
}

TEST_F(Diff, AToleranceExcusesTheEncodingAndNothingElse) {
  const auto status = [&](const std::string& a, const std::string& b) {
    return run({"--diff", "--tolerance", "1e9", file("a", a), file("b", b)}).status;
  };
  EXPECT_EQ(status(matrix(), column_major(6)), 0);
  EXPECT_EQ(status(matrix(), column_major(NAN)), 1);
  EXPECT_EQ(status(matrix(), tensor({3, 2}, {1, 2, 3, 4, 5, 6})), 1);
  EXPECT_EQ(status(matrix(), matrix() + matrix()), 1);
}

TEST_F(Diff, PairsFilesByNameAndKey) {
  const std::string a = as_file(matrix(), {"m"}, {{"n", std::int64_t{1}}});
  expect(a, as_file(matrix(), {"m"}, {{"n", std::uint64_t{1}}}), "int64 1 in A, uint64 1 in B");
  expect(a, as_file(matrix(), {"m"}), "key \"n\"\n  key: present in A, absent in B");
  expect(a, as_file(matrix(), {"w"}), "tensor \"w\"\n  tensor: absent in A, present in B");
}

TEST_F(Diff, UnreadableInputIsTrouble) {
  std::string bad = matrix();
  bad[53] = 48;
  const Output output = diff(matrix(), bad);
  EXPECT_EQ(output.status, 2);
  EXPECT_HAS(output.out, "buffer[0].alignment: 64 in A, 48 in B");
  EXPECT_HAS(output.err, "/b: ");
  EXPECT_EQ(diff(matrix(), matrix().substr(0, 70)).status, 2);
}

}  // namespace
}  // namespace hurray::test
