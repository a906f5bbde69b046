// The runner's parts that need no child: value forms, the reply parser, text and the manifest.
#include <random>

#include "harness.hpp"
#include "suite/suite.hpp"
#include "testee/protocol.hpp"

namespace hurray::runner {
namespace {

using Form = Value::Form;
using State = ReplyParser::State;

std::string difference(const Value& expected, std::string_view actual) {
  const auto found = compare(expected, actual);
  return found ? found->to_string() : "same";
}

bool same(const char* expected, const char* actual, const char* type, std::uint64_t ulp = 0) {
  return !compare({"x", Form::Numbers, expected, 0, 0, find_float_format(type), ulp}, actual);
}

TEST(Values, TextIsExactItemByItem) {
  EXPECT_EQ(difference({"x", Form::Text, "1 _ 3"}, "1 9 3 "), "same");
  EXPECT_EQ(difference({"x", Form::Text, "3"}, "3.0"), "x is 3.0, expected 3");
  EXPECT_EQ(difference({"x", Form::Text, "0"}, ""), "x is empty, expected 0");
  EXPECT_EQ(difference({"x", Form::Text, "18446744073709551615"}, "18446744073709551614"),
            "x is 18446744073709551614, expected 18446744073709551615");
  EXPECT_EQ(difference({"x", Form::Text, "1 2 3"}, "1 5 4"), "item 1 of x is 5, expected 2");
  EXPECT_EQ(difference({"x", Form::Text, "1 2 _"}, "1 2"),
            "item 2 of x is the end (of 2 items), expected _ (of 3 items)");
  EXPECT_NE(difference({"x", Form::Text, "1"}, "1 1"), "same");
}

TEST(Values, BytesIgnoreCaseAndNameTheFirstByteThatDiffers) {
  EXPECT_EQ(difference({"x", Form::Hex, "0aff _"}, "0AFF 00"), "same");
  EXPECT_EQ(difference({"x", Form::Hex, "0a0b0c"}, "0a0c0c"), "x at byte 1 is 0c0c, expected 0b0c");
  EXPECT_EQ(difference({"x", Form::Hex, "0a"}, "0a00"),
            "x at byte 1 is 00 (of 2 bytes), expected the end (of 1 byte)");
  EXPECT_NE(difference({"x", Form::Hex, ""}, "0"), "same");
}

TEST(Values, NumbersAreRoundedToTheirTypeAndCountedInSteps) {
  EXPECT_TRUE(same("0.1", "0.10000000149011612", "float32"));
  EXPECT_FALSE(same("0.1", "0.10000000149011612", "float64"));
  EXPECT_FALSE(same("1", "1.0000001192092896", "float32"));
  EXPECT_TRUE(same("1", "1.0000001192092896", "float32", 1));
  EXPECT_TRUE(same("1", "0.99999994039535522", "float32", 1));
  EXPECT_FALSE(same("1", "0.99999988079071045", "float32", 1));
  EXPECT_TRUE(same("2048", "2049", "float16"));  // Ties go to even.
  EXPECT_TRUE(same("2052", "2051", "float16"));
  EXPECT_TRUE(same("256", "257", "bfloat16"));
  EXPECT_FALSE(same("256", "258", "bfloat16"));
  EXPECT_TRUE(same("65504", "65519", "float16"));
  EXPECT_TRUE(same("inf", "65520", "float16"));
  EXPECT_FALSE(same("0", "5.9604644775390625e-08", "float16"));
  EXPECT_FALSE(same("0", "5e-324", "float64"));
  EXPECT_FALSE(same("1.7976931348623157e308", "inf", "float64"));
}

TEST(Values, ZerosNansAndJunk) {
  EXPECT_FALSE(same("0.0", "-0.0", "float32"));
  EXPECT_TRUE(same("0.0", "-0.0", "float32", 1));
  EXPECT_FALSE(same("1", "-1", "float32", 1));
  EXPECT_TRUE(same("nan -inf _", "-NaN -Infinity 3", "float32"));
  EXPECT_FALSE(same("nan", "inf", "float32", 9));
  EXPECT_FALSE(same("1", "nan", "float32", 9));
  EXPECT_FALSE(same("1", "1,0", "float32"));
  EXPECT_FALSE(same("0", "", "float32"));
}

TEST(ReplyParser, ReadsAReplyInAnyPieces) {
  const std::string text = "a[0].b=1 2\r\n\nempty=\nc=x=y\nreject rank=65 is too high\r\n";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    ReplyParser parser(1000);
    for (std::size_t at = 0; at < text.size(); at += size) parser.feed(text.substr(at, size));
    ASSERT_EQ(parser.state(), State::Complete);
    const Reply reply = parser.take();
    EXPECT_EQ(reply.status, Reply::Status::Reject);
    EXPECT_EQ(reply.message, "rank=65 is too high");
    EXPECT_EQ(reply.values, (ReplyValues{{"a[0].b", "1 2"}, {"empty", ""}, {"c", "x=y"}}));
  }
}

TEST(ReplyParser, AnythingElseIsACrash) {
  for (const char* text : {"loading\n", "rejected\n", "debug: x=1\n", "=1\n", "timeout\n",
                           "reject\nreject\n", "reject\nx"}) {
    ReplyParser parser(1000);
    parser.feed(text);
    EXPECT_EQ(parser.state(), State::Malformed) << text;
    EXPECT_EQ(parser.take().status, Reply::Status::Crash) << text;
  }
  for (const char fill : {'\n', 'x'}) {
    ReplyParser parser(1000);
    parser.feed(std::string(1001, fill));
    EXPECT_EQ(parser.state(), State::TooLong);
  }
}

TEST(Text, IsShortenedBetweenCharacters) {
  EXPECT_EQ(shortened("a权重", 3), "a...");
  EXPECT_EQ(shortened("a权重", 4), "a权...");
  EXPECT_EQ(shortened("a权重", 7), "a权重");
}

TEST(Text, MarkupLeavesNothingActive) {
  EXPECT_EQ(markup("<a b=\"c\" d='e'>&"), "&lt;a b=&quot;c&quot; d=&#39;e&#39;&gt;&amp;");
  EXPECT_EQ(markup("é\xEF\xBF\xBF\\\n"), "é&#xFFFD;\\\n");
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string bytes(20, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string text = markup(bytes);
    ASSERT_TRUE(is_utf8(text));
    for (const char letter : text) {
      ASSERT_TRUE(letter == '\n' || static_cast<unsigned char>(letter) >= 0x20) << text;
    }
  }
}

using Shell = RunnerTest;

TEST_F(Shell, ReadsAQuotedWordBack) {
  for (const std::string word : {"", "a b", "it's \"$HOME\" `id` \\n *", "a\tb\nc\x1b\xFF", "é~"}) {
    EXPECT_EQ(shell("printf %s. " + safe_text(shell_word(word))).out, word + ".");
  }
}

class Manifest : public RunnerTest {
 protected:
  std::string error() {
    try {
      load_suite(directory_ / "pack", Profile::Standard);
    } catch (const CannotRun& failure) {
      return failure.what();
    }
    return "none";
  }

  std::string error_for_input(const std::string& value) {
    write_pack({make_case("a/x", "decode", "reject", R"(, "input": {"bytes": )" + value + "}")});
    return error();
  }
};

TEST_F(Manifest, PathsStayInsideThePack) {
  write("secret", "1234");
  write("pack/mine", "1234");
  write("pack-2", "1234");
  std::filesystem::create_symlink("../secret", directory_ / "pack/link");
  EXPECT_EQ(error_for_input(R"({"file": "mine", "offset": 4})"), "none");
  for (const std::string& path : Strings{"../secret", "link", "../pack-2", directory_ / "secret"}) {
    EXPECT_TRUE(has(error_for_input(R"({"file": ")" + path + "\"}"), "outside the pack"));
  }
  write("pack/manifest.json", R"({"format": 1, "suite_version": "1", "parts": ["../secret"],
                                  "specification": {"version": "1", "commit": "1"}})");
  EXPECT_TRUE(has(error(), "outside the pack"));
}

TEST_F(Manifest, EachMistakeIsNamed) {
  write("pack/mine", "1234");
  for (const auto& [value, message] : std::map<std::string, std::string>{
           {R"({"file": "gone"})", "part.json: case 1 (a/x): \"gone\" is not a file"},
           {R"({"file": "mine", "offset": 5})", "starts past the end"},
           {R"({"file": "mine", "offset": 1, "length": 18446744073709551615})", "ends past"},
           {R"({"file": "mine", "offset": -1})", "\"offset\" must be a whole number"},
           {R"({"hex": "abc"})", "pairs of hex digits"},
           {R"({"numbers": "1", "type": "half"})", "must be float16"},
           {R"("1\n\nhello")", "must be one line"},
           {"3", "must be a string, or an object"},
           {"oops", "not JSON: parse error at line 1"},
           {std::string(100, '['), "nested too deeply"}}) {
    EXPECT_TRUE(has(error_for_input(value), message));
  }
  const std::string valid = make_case("a/x", "decode", "reject", R"(, "input": {})");
  write_pack({valid, valid});
  EXPECT_TRUE(has(error(), "that of an earlier case"));
  write_pack({make_case("a/x", "decode", "accept", R"(, "input": {})")});
  EXPECT_TRUE(has(error(), "\"expect\" is missing"));
  write_pack({make_case("a/$(x)", "decode", "reject", R"(, "input": {})")});
  EXPECT_TRUE(has(error(), "\"id\" must be"));
  write_pack({});
  EXPECT_TRUE(has(error(), "no cases"));
  write("pack/manifest.json", R"({"format": 2})");
  EXPECT_TRUE(has(error(), "reads format 1"));
  EXPECT_EQ(run(testee()).status, 2);
}

}  // namespace
}  // namespace hurray::runner
