#include "text/glob.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace hurray::inspect {
namespace {

// Every text that is made of at most `most` of the `pieces`.
std::vector<std::string> sequences(const std::vector<std::string>& pieces, int most) {
  if (most == 0) return {""};
  std::vector<std::string> all{""};
  for (const std::string& rest : sequences(pieces, most - 1)) {
    for (const std::string& piece : pieces) all.push_back(piece + rest);
  }
  return all;
}

TEST(Glob, AgreesWithTheCLibrary) {
  const std::vector<std::string> texts = sequences({"a", "7", "]", "*", "-", "\xC3"}, 3);
  for (const std::string& pattern : sequences({"a", "*", "?", "\\*", "]", "[a-c]", "[!0-9]", "[^a]",
                                               "[]a]", "[a-]", "[\\]]", "[[:digit:]*]", "\xC3"},
                                              3)) {
    for (const std::string& text : texts) {
      ASSERT_EQ(matches_glob(pattern, text), fnmatch(pattern.c_str(), text.c_str(), 0) == 0)
          << pattern << " on " << text;
    }
  }
}

TEST(Glob, TakesABracketThatIsNeverClosedAsItself) {
  EXPECT_TRUE(matches_glob("w[*", "w[0]"));
  EXPECT_FALSE(matches_glob("w[0", "w0"));
}

}  // namespace
}  // namespace hurray::inspect
