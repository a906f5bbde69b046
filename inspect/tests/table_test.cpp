// The table, and how input gets in: guessing its kind, hex text, and what goes wrong.
#include <filesystem>

#include "harness.hpp"

namespace hurray::test {
namespace {

using namespace std::string_literals;

// The worked example of metadata.md.
std::string example() { return Wire{{3, 4}, {192}}.bytes(); }

TEST_F(Inspect, MatchesTheAuthorsTables) {
  SHARED_PATH_OR_SKIP(shared, "inspect");
  const Output valid = run({shared + "/example.hrry"});
  EXPECT_EQ(valid.out, read_text(shared + "/example.stdout"));
  EXPECT_EQ(valid.err, "");
  EXPECT_EQ(valid.status, 0);
  EXPECT_EQ(shell(R"(cat "$1" | "$0" -)", shared + "/example.hrry").out, valid.out);

  const Output bad = run({shared + "/baad.hrry"});
  EXPECT_EQ(bad.out, read_text(shared + "/baad.stdout"));
  EXPECT_EQ(bad.err, read_text(shared + "/baad.stderr"));
  EXPECT_EQ(bad.status, 1);
}

TEST_F(Inspect, AnErrorFollowsTheRowsReadSoFar) {
  std::string bytes = example();
  bytes[53] = 48;
  const Output output = run({"-"}, bytes);
  EXPECT_HAS(output.out, "    53  30 00 00 00                     buffer[0].alignment = 48\n");
  EXPECT_HAS(output.out, "\n" + std::string(40, ' ') + "ERROR: invalid alignment");
  EXPECT_HAS(output.err, "(at byte 53) [handle.alignment-power-of-two]");
  EXPECT_EQ(output.status, 1);
}

TEST_F(Inspect, ShowsWhatOnlyPermissiveModeReads) {
  const std::string newer =
      Wire{.shape = {3, 4}, .buffers = {48}, .minor = 1, .trailing = "0123456789AB"}.bytes();
  EXPECT_HAS(run({"-"}, newer).out,
             "    61  30 31 32 33 34 35 36 37 38 39   (unknown / padding bytes)\n"
             "        41 42                         \n");
  const std::string unknown = Wire{{3, 4}, {48}, 0x03, 0x3E}.bytes();
  EXPECT_HAS(run({"-"}, unknown).out, "    44  01 30 00 00 00 00 00 00 00 40   (unknown layout");
  EXPECT_EQ(run({"-"}, unknown).status, 0);
  EXPECT_EQ(run({"--validate", "-"}, unknown).status, 1);
}

TEST_F(Inspect, ShowsAMemoryClassOnlyWhenThereIsOne) {
  std::string pinned = example();
  EXPECT_LACKS(run({"-"}, pinned).out, "memory_class");
  pinned[59] = 1;
  EXPECT_HAS(run({"-"}, pinned).out,
             "    59  01                              buffer[0].memory_class");
}

TEST_F(Inspect, TellsADescriptorFromAStream) {
  EXPECT_HAS(run({"--json", "-"}, example()).out, R"("kind": "descriptor")");
  EXPECT_EQ(run({"-"}, group(2)).status, 0);
  EXPECT_EQ(run({"--as", "stream", "-"}, group(2)).status, 1);
  EXPECT_HAS(run({"-"}, tensor({2}, {1, 2})).out,
             "    53  (8 bytes)                       tensor[0].data[0]");

  const Output cut = run({"-"}, example() + "\n");
  EXPECT_EQ(cut.status, 1);
  EXPECT_HAS(cut.err, "read as a stream");
  EXPECT_HAS(cut.err, "--as descriptor");
  const Output alone = run({"--as", "descriptor", "-"}, example() + "\n");
  EXPECT_EQ(alone.status, 0);
  EXPECT_HAS(alone.out, "    61  0A                              (bytes after the descriptor)\n");
}

TEST_F(Inspect, AStreamThatIsCutAfterItsFirstDescriptorIsNotValid) {
  const Output output = run({"--validate", file("cut.hrrs", example())});
  EXPECT_EQ(output.status, 1);
  EXPECT_HAS(output.err, "[stream.truncated]");
}

// The program waits on a full pipe, far from the end of its work, while the input is changed.
TEST_F(Inspect, AnInputThatChangesEndsInAMessage) {
  for (const std::string change : {R"(: > "$1")", R"(echo >> "$1")"}) {
    const std::string path = file("long", tensor({200'000}, std::vector<float>(200'000)));
    const Output output = shell(R"({ "$0" --values --limit 0 "$1"; echo "status $?" >&2; } | )"
                                "{ read -r line; " +
                                    change + "; cat > /dev/null; }",
                                path);
    EXPECT_HAS(output.err, "changed while it was read");
    EXPECT_HAS(output.err, "status 2");
  }
}

TEST_F(Inspect, BadInputSaysWhatItIs) {
  const std::vector<std::pair<std::string, std::string>> inputs = {
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS"},
      {"<!DOCTYPE html>\n<html></html>", "HTML"},
      {le(19, 8) + R"({"__metadata__":{}})", "safetensors"},
      {"GGUF" + le(3, 4) + u64s({0, 0}), "GGUF"},
      {"\x93NUMPY\x01\x00"s, "NumPy"},
      {"PK\x03\x04 and so on", "zip"},
      {"\x1F\x8B\x08 and so on", "gzip"},
      {"48 52 52 59 01 00", "--hex"},
      {example().substr(0, 30), "incomplete"},
      {"HRRYFILE\x01"s, "incomplete"}};
  for (const auto& [contents, cause] : inputs) {
    const std::string path = file("modèle.hrry", contents);
    for (const std::string command : {"--json", "--validate", "--list", "--values"}) {
      const Output output = run({command, path});
      EXPECT_EQ(output.status, 1) << command << " " << cause;
      EXPECT_HAS(output.err, "error: " + path);
      EXPECT_HAS(output.err, cause);
    }
  }
  EXPECT_HAS(run({"--as", "file", "-"}, "GGUF" + std::string(200, '\0')).err, "GGUF file");
  EXPECT_EQ(run({"--validate", file("none.hrrs", "")}).status, 0);
}

TEST_F(Inspect, AnInputThatCannotBeOpenedIsTrouble) {
  const Output missing = run({"--validate", "no\x1B[2Jfile"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_HAS(missing.err, "no\\x1B[2Jfile");
  const Output directory = run({source_path("docs")});
  EXPECT_EQ(directory.status, 2);
  EXPECT_HAS(directory.err, "directory");
}

TEST_F(Inspect, UsageErrorsExitWith2) {
  const std::vector<std::vector<std::string>> commands = {
      {},
      {"--nope", "-"},
      {"-", "-"},
      {"--diff", "-"},
      {"--diff", "-", "-"},
      {"--values"},
      {"--as", "zip", "-"},
      {"--list", "--validate", "-"},
      {"--limit", "3", "-"},
      {"--values", "-", "--limit", "-1"},
      {"--recover", "-"},
      {"--list", "-", "-o", "out"},
      {"--at", "x", "-"},
      {"--diff", "a", "b", "--tolerance", "nan"},
      {"--values", "-", "--sequence-lengths", "1,,2"}};
  for (const auto& arguments : commands) {
    const Output output = run(arguments, example());
    EXPECT_EQ(output.status, 2) << testing::PrintToString(arguments);
    EXPECT_HAS(output.err, "--help");
  }
  EXPECT_HAS(run({"--help"}).out, "--values [NAME]");
  EXPECT_HAS(run({"--version"}).out, "0.1.0-draft");
}

TEST_F(Inspect, AClosedPipeIsQuietAndAFullDiskIsNot) {
  const std::string path = file("long", tensor({100'000}, std::vector<float>(100'000)));
  const Output piped = shell(R"(trap '' PIPE; "$0" --values --limit 0 "$1" | head -n 1)", path);
  EXPECT_EQ(piped.out, "0: float32 [100000]\n");
  EXPECT_EQ(piped.err, "");

  if (!std::filesystem::exists("/dev/full")) GTEST_SKIP() << "there is no /dev/full";
  for (const std::string command : {"", "--validate", "--values --json", "--help"}) {
    const Output full = shell(R"("$0" )" + command + R"( "$1" > /dev/full)", path);
    EXPECT_EQ(full.status, 2) << command;
    EXPECT_HAS(full.err, "cannot write to standard output");
  }
}

TEST_F(Inspect, NeverReadsTheDataOfAHugeInput) {
  if (sizeof(void*) < 8) GTEST_SKIP() << "100 GB cannot be mapped";
  constexpr std::uint64_t kSize = 100'000'000'000;
  const std::string descriptor = Wire{{kSize / 4}, {kSize}}.bytes();
  const std::string path = file("huge", descriptor);
  std::filesystem::resize_file(path, descriptor.size() + kSize);
  EXPECT_HAS(run({path}).out, "(100000000000 bytes)");
  EXPECT_HAS(run({"--as", "descriptor", path}).out, "(100000000000 bytes)");
  EXPECT_HAS(run({"--list", path}).out, "[25000000000]");
  EXPECT_HAS(run({"--values", path}).out, "... and 24999990000 more");
  EXPECT_EQ(run({"--validate", path}).status, 0);
  EXPECT_EQ(json_of({"--locate", "0[-1]", path})["offset"], descriptor.size() + kSize - 4);
  EXPECT_EQ(json_of({"--at", cat(descriptor.size() + kSize - 1), path})["index"][0], kSize / 4 - 1);

  const std::string padded = file("padded", as_file(matrix(), {"m"}));
  std::filesystem::resize_file(padded, kSize);
  EXPECT_HAS(run({"--list", padded}).err, "trailing bytes (zeros");
}

// A float32 scalar. The dumps are what each tool printed for it.
std::string scalar() { return Wire{{}, {4}}.bytes(); }

constexpr const char* kScalarHex =
    "4852525901002d0000000000000003010000000000000000000000000104000000000000004000000000000000";

std::string each_byte(const std::string& before, const std::string& after) {
  std::string text;
  for (std::size_t i = 0; kScalarHex[i] != 0; i += 2) {
    text.append(before).append(kScalarHex + i, 2).append(after);
  }
  return text;
}

TEST_F(Inspect, ReadsHexAsPeoplePasteIt) {
  const std::string table = run({"-"}, scalar()).out;
  std::string utf16 = "\xFF\xFE";
  std::string big_endian = "\xFE\xFF";
  for (const char c : each_byte("", " ")) utf16 += {c, '\0'};
  for (const char c : each_byte("", "\xA0\r\n")) big_endian += {'\0', c};
  const std::vector<std::string> texts = {
      kScalarHex,
      "0x"s + kScalarHex + "\n",
      "\xEF\xBB\xBF" + each_byte("", "\r\n"),
      utf16,
      big_endian,
      each_byte("", "\xC2\xA0"),
      each_byte("", ":"),
      "[" + each_byte("0x", ", ") + "]",
      "\"" + each_byte("\\x", "") + "\"",
      "unsigned char a[] = {\n" + each_byte("0x", ",") + "\n};\nunsigned int a_len = 45;\n",
      "b'HRRY\\x01\\x00-" + each_byte("\\x", "").substr(28) + "'",
      "[48, 52, 52, 59, 1, 0, 2d, " + each_byte("", ", ").substr(28) + "]",
      table,
      table.substr(table.find("     0")),
      "00000000: 4852 5259 0100 2d00 0000 0000 0000 0301  HRRY..-.........\n"
      "00000010: 0000 0000 0000 0000 0000 0000 0104 0000  ................\n"
      "00000020: 0000 0000 0040 0000 0000 0000 00         .....@.......\n",
      "00000000  48 52 52 59 01 00 2d 00  00 00 00 00 00 00 03 01  |HRRY..-.........|\n"
      "00000010  00 00 00 00 00 00 00 00  00 00 00 00 01 04 00 00  |................|\n"
      "00000020  00 00 00 00 00 40 00 00  00 00 00 00 00           |.....@.......|\n"
      "0000002d\n"};
  for (const std::string& text : texts) {
    const Output output = run({"--hex", "-"}, text);
    EXPECT_EQ(output.out, table) << text << output.err;
  }
}

TEST_F(Inspect, ReadsWhatOdPrints) {
  // The zeros make od fold lines into "*", and the length is odd.
  const std::string path =
      file("zeros",
           Wire{.shape = {}, .buffers = {4}, .minor = 1, .trailing = std::string(100, '\0') + "ab"}
               .bytes());
  for (const std::string flags : {"-t x1", "-A x -t x1", "-A d -t x1", "-v -A n -t x1", "-x"}) {
    const Output output = shell("od " + flags + R"( "$1" | "$0" --hex -)", path);
    EXPECT_EQ(output.out, run({path}).out) << flags << output.err;
  }
}

TEST_F(Inspect, ADumpsTextColumnIsNotHex) {
  const Output output = run({"--hex", "--as", "descriptor", "-"}, "00000000: 4142  AB\n");
  EXPECT_HAS(output.err, "truncated");
  EXPECT_HAS(run({"--hex", "--json", "-"}, "00000000: 4142  AB\n").out, R"("size": 2,)");
}

TEST_F(Inspect, ADumpOfSwappedBytesIsNotPutRight) {
  for (const char* text : {"00000000: 5248 5952  RHYR\n", "00000000: 5248 5952\n"}) {
    EXPECT_HAS(run({"--hex", "-"}, text).out, "52 48 59 52");
  }
  for (const char* text : {"00000000: 5248 5952  HRRY\n", "0000000 5248 5952\n"}) {
    EXPECT_HAS(run({"--hex", "-"}, text).out, "48 52 52 59");
  }
}

TEST_F(Inspect, NamesTheHexThatItCannotRead) {
  const std::vector<std::pair<std::string, std::string>> texts = {
      {"48 52\r\n\r\n52 5g", "line 3, character 5: \"g\" is not a hex digit"},
      {"48 52 525", "line 1, character 7: an odd number"},
      {"48 5 2 52", "line 1, character 4: an odd number"},
      {"48 52 …", "line 1, character 7: \"…\""},
      {"48 0x", "line 1, character 6"},
      {"[72, 82, 82, 89, 1, 0]", "line 1, character 2: these numbers are decimal"},
      {"00000000: 4852 5259\n00000020: 0100", "line 2, character 1: offset 00000020"},
      {"00000000: 59525248 002d0001", "line 1, character 11: these are words"},
      {"0000000 051110 054522", "line 1, character 9: these are words"},
      {"0000000 48 52\n*\n", "line 2, character 1"},
      {"0000000 48 52\n*\n77777777777777\n", "line 3, character 1"},
      {"b'HRRY\\q'", "line 1, character 7"},
      {run({"-"}, tensor({1}, {1})).out, "does not show this row's bytes"},
      {example(), "leave out --hex"}};
  for (const auto& [text, fault] : texts) {
    const Output output = run({"--hex", "-"}, text);
    EXPECT_HAS(output.err, fault);
    EXPECT_EQ(output.out, "");
    EXPECT_EQ(output.status, 2);
  }
}

}  // namespace
}  // namespace hurray::test
