// Damaged inputs: every fault in place, its cause, and what --recover saves.
#include <filesystem>
#include <map>
#include <random>

#include "harness.hpp"
#include "hurray/io/digests.hpp"
#include "hurray/io/file_reader.hpp"

namespace hurray::test {
namespace {

using Names = std::vector<std::string>;

// Five layers of 4,000 arbitrary bytes. By file-format.md, layer k's data starts at 4096 * (k + 1)
// and the next descriptor, of 53 bytes, just after it.
constexpr std::uint64_t kLayerSize = 4000;
constexpr std::uint64_t data_of(std::uint64_t k) { return 4096 * (k + 1); }
constexpr std::uint64_t descriptor_of(std::uint64_t k) {
  return k == 0 ? 64 : data_of(k - 1) + kLayerSize;
}
constexpr std::uint64_t kFooter = descriptor_of(5);
constexpr std::uint64_t kAtRank = 16;
constexpr std::uint64_t kAtAlignment = 45;

// Each has a lone LF and a lone CR; layers 1 and 3 also have a CRLF.
std::string layer(std::uint32_t k) {
  std::mt19937 random(k);
  std::string data;
  while (data.size() < kLayerSize) data += static_cast<char>(32 + random() % 224);
  return data.replace(100, 6, k % 2 == 1 ? "\n.\r.\r\n" : "\n.\r...");
}

std::string layers() {
  std::string stream;
  for (std::uint32_t k = 0; k < 5; ++k) {
    stream += Wire{{kLayerSize}, {kLayerSize}, tag_byte(ElementType::UInt8)}.bytes() + layer(k);
  }
  return stream;
}

std::string model(bool digests = false) {
  return as_file(layers(), {"l0", "l1", "l2", "l3", "l4"}, {{"step", std::uint64_t{7}}}, digests);
}

std::string with(std::string bytes, std::uint64_t offset, const std::string& part) {
  return bytes.replace(offset, part.size(), part);
}

std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

class Damage : public Inspect {
 protected:
  std::vector<std::uint64_t> fault_offsets(std::vector<std::string> arguments,
                                           const std::string& bytes) const {
    arguments.emplace_back("-");
    const Json printed = json_of(arguments, bytes);
    std::vector<std::uint64_t> offsets;
    for (const Json& error : printed["errors"]) offsets.push_back(error["offset"]);
    return offsets;
  }

  // The table, --list and --validate all name the cause.
  void expect_cause(const std::string& bytes, const std::string& cause) const {
    for (const std::string command : {"--json", "--list", "--validate"}) {
      const Output output = run({command, "-"}, bytes);
      EXPECT_EQ(output.status, 1) << command << " " << cause;
      EXPECT_HAS(output.err, cause) << command;
    }
  }

  // The names that --recover saves. It must write a valid file, in which each tensor is the layer
  // that its name ends with, and leave its input alone.
  Names recovered(const std::string& bytes) {
    const std::string in = file("in.hrry", bytes);
    const std::string out = in + ".saved";
    std::filesystem::remove(out);
    report_ = json_of({"--recover", in, "-o", out});
    EXPECT_EQ(read_text(in), bytes);
    if (!std::filesystem::exists(out)) return {};
    EXPECT_EQ(run({"--validate", out}).status, 0);
    const FileReader reader = FileReader::open(out).value();
    kv_ = reader.kv().value();
    Names names = reader.names().value();
    for (const std::string& name : names) {
      const Tensor saved = reader.read(name).value();
      const ByteSpan data = saved.buffers.at(0).bytes();
      EXPECT_TRUE(std::string(data.begin(), data.end()) ==
                  layer(static_cast<std::uint32_t>(name.back() - '0')))
          << name << " has other bytes";
    }
    EXPECT_EQ(report_["saved"], Json(names));
    return names;
  }

  const Names all_ = {"l0", "l1", "l2", "l3", "l4"};
  Json report_;
  KvList kv_;
};

TEST_F(Damage, EveryModeMarksEveryFaultOfAFile) {
  std::string bytes = with(model(), descriptor_of(0) + kAtAlignment, "\x30");
  bytes = with(bytes, descriptor_of(2), "XXXX");
  bytes = with(bytes, descriptor_of(4) + kAtRank, "\x41");
  const std::vector<std::uint64_t> expected = {descriptor_of(0) + kAtAlignment, descriptor_of(2),
                                               descriptor_of(4) + kAtRank};
  EXPECT_EQ(fault_offsets({}, bytes), expected);
  EXPECT_EQ(fault_offsets({"--list"}, bytes), expected);
  EXPECT_EQ(fault_offsets({"--validate"}, bytes), expected);
  EXPECT_EQ(fault_offsets({"--validate", "--tensor", "l[12]"}, bytes), std::vector{expected[1]});
  EXPECT_HAS(run({"-"}, bytes).out,
             "tensor[4].rank = 65\n" + std::string(40, ' ') + "ERROR: tensor \"l4\"");
  EXPECT_HAS(run({"--list", "-"}, bytes).out, "?\n  ERROR: tensor \"l2\": invalid magic");
  EXPECT_EQ(run({"--values", "l1", "-"}, bytes).status, 0);
  EXPECT_EQ(recovered(bytes), (Names{"l1", "l3"}));
  EXPECT_EQ(report_["lost"].size(), 3U);
}

TEST_F(Damage, EveryModeMarksEveryFaultOfAStream) {
  constexpr std::uint64_t kStep = 53 + kLayerSize;
  std::string bytes = with(layers(), kStep + kAtAlignment, "\x30");
  bytes = with(bytes, 2 * kStep + kAtRank, "\x41");
  bytes = with(bytes, 4 * kStep + kAtRank, "\x41");
  const std::vector<std::uint64_t> expected = {kStep + kAtAlignment, 2 * kStep + kAtRank,
                                               4 * kStep + kAtRank};
  EXPECT_EQ(fault_offsets({}, bytes), expected);
  EXPECT_EQ(fault_offsets({"--validate"}, bytes), expected);
  EXPECT_EQ(recovered(bytes), (Names{"0", "3"}));
}

TEST_F(Damage, WhatAPermissiveReaderGetsPastIsMarkedToo) {
  const std::string bytes =
      with(with(model(), descriptor_of(1) + 14, "\x77"), descriptor_of(3) + 21, "\x7F");
  const std::vector<std::uint64_t> expected = {descriptor_of(1) + 14, descriptor_of(3) + 37};
  EXPECT_EQ(fault_offsets({}, bytes), expected);
  EXPECT_EQ(fault_offsets({"--validate"}, bytes), expected);
  EXPECT_EQ(run({"-"}, bytes).status, 0);
  EXPECT_EQ(recovered(bytes), (Names{"l0", "l2", "l4"}));
}

TEST_F(Damage, OdditiesAreNotesOnAValidFile) {
  const Output dirty = run({"--validate", "-"}, with(model(), 200, "x"));
  EXPECT_EQ(dirty.status, 0);
  EXPECT_HAS(dirty.err, "(at byte 200) [file.padding-zero]");
  const Output shrunk = run({"--validate", "-"}, with(model(), descriptor_of(1) + 21, le(0, 1)));
  EXPECT_EQ(shrunk.status, 0);
  EXPECT_HAS(shrunk.err, "\"l1\": buffer[0].byte_size is 4000, far larger than the 160");
  EXPECT_EQ(run({"--validate", "-"}, model()).err, "");
}

TEST_F(Damage, BytesAroundAFileLoseNothing) {
  const std::string whole = model();
  const std::map<std::string, std::string> inputs = {
      {"1 trailing byte (a newline): it should end at byte " + cat(whole.size()), whole + "\n"},
      {"(zeros, such as padding to a block)",
       whole + std::string(4096 - whole.size() % 4096, '\0')},
      {"(another Hurray file)", whole + model(true)},
      {"3 leading bytes (a byte order mark)", "\xEF\xBB\xBF" + whole},
      {"HTTP response", "HTTP/1.1 200 OK\r\n\r\n" + whole + "\r\n"},
      {"[file.magic]", with(whole, 0, "????")},
      {"the trailer is damaged", with(whole, whole.size() - 1, "?")},
      {"but the index starts at byte", with(whole, whole.size() - 39, "\x01")},
      {"from LF to CRLF", replace_all(whole, "\n", "\r\n")}};
  for (const auto& [cause, bytes] : inputs) {
    expect_cause(bytes, cause);
    EXPECT_EQ(recovered(bytes), all_) << cause;
    EXPECT_EQ(kv_, (KvList{{"step", std::uint64_t{7}}})) << cause;
  }
  expect_cause(layers() + "\n", "1 trailing byte (a newline)");
  EXPECT_EQ(recovered(layers() + "\n").size(), 5U);
}

TEST_F(Damage, AShiftCostsOnlyTheTensorThatItIsIn) {
  const std::string inserted = model().insert(data_of(2) + 500, "abc");
  expect_cause(inserted, cat("3 bytes were inserted between byte ", descriptor_of(2), " and byte ",
                             descriptor_of(3) + 3, ", in tensor \"l2\": from byte ",
                             descriptor_of(3) + 3, " on, everything is shifted by 3"));
  EXPECT_EQ(recovered(inserted), (Names{"l0", "l1", "l3", "l4"}));
  EXPECT_EQ(report_["lost"][0]["name"], "l2");
  EXPECT_EQ(run({"--values", "l2", "-"}, inserted).status, 1);

  const std::string removed = model().erase(data_of(4) + 500, 5);
  expect_cause(removed, "everything is shifted by -5");
  EXPECT_EQ(recovered(removed), (Names{"l0", "l1", "l2", "l3"}));

  const std::string in_padding = model().insert(data_of(1) - 20, "abc");
  expect_cause(in_padding, cat("from byte ", data_of(1) - 17, " on, everything is shifted by 3"));
  EXPECT_EQ(recovered(in_padding), all_);

  const std::string shortened = replace_all(model(), "\r\n", "\n");
  expect_cause(shortened, "from CRLF to LF");
  EXPECT_EQ(recovered(shortened), (Names{"l0", "l2", "l4"}));
  EXPECT_EQ(recovered(replace_all(shortened, "\r", "\n")), Names{});
}

TEST_F(Damage, AShiftInAStreamCostsOneTensorToo) {
  const std::map<std::string, std::string> inputs = {{"shifted by 3", layers().insert(5000, "abc")},
                                                     {"shifted by -3", layers().erase(5000, 3)}};
  for (const auto& [cause, bytes] : inputs) {
    expect_cause(bytes, cause);
    EXPECT_EQ(recovered(bytes), (Names{"0", "2", "3", "4"}));
  }
}

TEST_F(Damage, TextBeforeAStreamLosesNothing) {
  const std::string marked = "\xEF\xBB\xBF" + layers();
  expect_cause(marked, "3 leading bytes (a byte order mark)");
  EXPECT_EQ(json_of({"-"}, marked)["fields"][1]["offset"], 3);
  EXPECT_EQ(recovered(marked).size(), 5U);
  EXPECT_EQ(report_["complete"], true);
  EXPECT_EQ(recovered("HTTP/1.1 200 OK\r\n\r\n" + layers()).size(), 5U);
}

TEST_F(Damage, AStreamPassesNoChangedBytes) {
  const std::string shortened = replace_all(layers(), "\r\n", "\n");
  expect_cause(shortened, "from CRLF to LF");
  EXPECT_EQ(recovered(shortened), (Names{"0", "2", "4"}));
  EXPECT_EQ(recovered(replace_all(shortened, "\r", "\n")), Names{});

  // An insertion pushes the last byte out, where it looks like an appended blank.
  std::string pushed = layers();
  pushed.back() = ' ';
  EXPECT_EQ(recovered(pushed.insert(pushed.size() - 500, "x")), (Names{"0", "1", "2", "3"}));
}

TEST_F(Damage, ADiagnosisKeepsTheReadersKindInJson) {
  const std::string longer = model() + "\n";
  const Json error = json_of({"--validate", "-"}, longer)["error"];
  EXPECT_EQ(error["kind"], "InvalidMagic");
  EXPECT_EQ(error["clause"], "file.trailer-magic");
  EXPECT_EQ(json_of({"--diff", file("a", model()), "-"}, longer)["error"]["kind"], "InvalidMagic");
  EXPECT_EQ(json_of({"-"}, layers() + "\n")["error"]["kind"], "StreamTruncated");
}

TEST_F(Damage, AtNamesATensorThatIsLeftOut) {
  EXPECT_HAS(run({"--at", cat(data_of(1)), "--tensor", "l2", "-"}, model()).err,
             "is in tensor \"l1\", which --tensor leaves out");
}

// recovered() checks that whatever is saved is right.
TEST_F(Damage, NoShiftOrHolePassesWrongBytes) {
  const std::string whole = model();
  for (std::uint64_t at = 30; at < whole.size(); at += at < kFooter - 1900 ? 1999 : 67) {
    if (at > kFooter - 1900 && at < kFooter - 100) continue;
    SCOPED_TRACE(at);
    EXPECT_GE(recovered(std::string(whole).insert(at, "xyz")).size(), 3U);
    EXPECT_GE(recovered(std::string(whole).erase(at, 2)).size(), 3U);
  }
  // Whole layers are gone, so that others lie just where the index has them.
  for (std::uint64_t k = 0; k < 4; ++k) recovered(std::string(whole).erase(data_of(k) + 9, 4096));
  EXPECT_EQ(recovered(with(whole, data_of(2) - 1000, std::string(2000, '\0'))),
            (Names{"l0", "l3", "l4"}));
}

TEST_F(Damage, AFailedChecksumNamesTheEntry) {
  const std::string whole = model();
  const std::uint64_t name = whole.rfind("l3");
  const std::string moved = with(whole, name + 2 + 12, "\x08");
  expect_cause(
      moved, cat("entry for \"l3\" disagrees with its descriptor: data_offset is ", data_of(3) + 8,
                 ", expected ", data_of(3), " (at byte ", name + 14, ") [file.crc]"));
  EXPECT_EQ(recovered(moved), all_);
  EXPECT_EQ(report_["complete"], false);
  expect_cause(with(whole, name, "m"), "a name, the entry count or the checksum itself");
  EXPECT_EQ(recovered(with(whole, name - 2, "\x7F")), (Names{"l0", "l1", "l2", "unnamed.3", "l4"}));
}

TEST_F(Damage, ACutFileKeepsItsWholeTensors) {
  const std::string whole = model();
  const std::string cut = whole.substr(0, data_of(2) + 1000);
  expect_cause(cut, "cut short");
  expect_cause(cut, "3000 bytes before the end of the tensor");
  EXPECT_EQ(recovered(cut), (Names{"unnamed.0", "unnamed.1"}));
  EXPECT_EQ(report_["renamed"].size(), 2U);
  EXPECT_HAS(report_["notes"].dump(), "announces 5 tensors");
  EXPECT_HAS(report_["notes"].dump(), "the metadata is lost");
  EXPECT_EQ(recovered(whole.substr(0, kFooter)).size(), 5U);
  EXPECT_EQ(recovered(whole.substr(0, whole.size() - 9)), all_);
  EXPECT_EQ(kv_.size(), 1U);

  const std::string zero_filled = cut + std::string(whole.size() - cut.size(), '\0');
  expect_cause(zero_filled, "ends in zeros");
  EXPECT_EQ(recovered(zero_filled), (Names{"unnamed.0", "unnamed.1"}));
}

TEST_F(Damage, DigestsShowChangedDataAndGiveBackNames) {
  const std::string whole = model(true);
  EXPECT_HAS(run({"--validate", "-"}, whole).out, "5 digests checked");
  const std::string flipped = with(whole, data_of(3) + 7, le(1, 1));
  EXPECT_EQ(fault_offsets({"--validate"}, flipped), std::vector{data_of(3)});
  EXPECT_EQ(recovered(flipped), (Names{"l0", "l1", "l2", "l4"}));
  EXPECT_EQ(read_digests(kv_).value().size(), 4U);
  EXPECT_EQ(recovered(whole.substr(0, whole.size() - 200)), all_);
  EXPECT_EQ(run({"--diff", file("a", whole), file("b", model())}).status, 0);
}

TEST_F(Damage, TheMembersOfABrokenCompositeAreSavedAlone) {
  std::string bytes = as_file(group(5) + layers(), {"g"});
  bytes[bytes.find("HRRY", bytes.find(layer(1))) + kAtRank] = 0x41;
  EXPECT_EQ(recovered(bytes), (Names{"g.0", "g.1", "g.3", "g.4"}));
  EXPECT_EQ(report_["lost"][0]["name"], "g");
}

TEST_F(Damage, RecoveryNeverHarmsAFile) {
  const std::string in = file("in", model());
  std::filesystem::create_symlink(in, in + ".link");
  EXPECT_EQ(run({"--recover", in, "-o", in + ".link"}).status, 2);
  EXPECT_EQ(run({"--html", in, in}).status, 2);
  EXPECT_EQ(read_text(in), model());

  const std::string out = file("out", "precious");
  EXPECT_EQ(run({"--recover", "-", "-o", out}, model().substr(0, 500)).status, 1);
  EXPECT_EQ(run({"--recover", "-", "-o", out}, "no Hurray at all").status, 1);
  EXPECT_EQ(read_text(out), "precious");
  EXPECT_EQ(json_of({"--recover", in, "-o", out})["complete"], true);
}

}  // namespace
}  // namespace hurray::test
