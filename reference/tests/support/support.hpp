// What most tests need: assertions on results, files, and where the source tree is.
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <string_view>

#include "hurray/core/bytes.hpp"
#include "hurray/core/result.hpp"

namespace hurray::test {

/// `relative` inside the source tree.
std::string source_path(std::string_view relative);

/// `relative` inside ../shared, which holds what the authors' implementation wrote, if it is there.
std::optional<std::string> shared_path(std::string_view relative);

Bytes read_bytes(const std::string& path);
void write_bytes(const std::string& path, ByteSpan bytes);

/// "0a ff" or "0aff".
Bytes from_hex(std::string_view hex);

/// A directory of its own for one test, removed with the object.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const;

 private:
  std::string path_;
};

/// "ok", or the error in full.
template <typename R>
std::string outcome(const R& result) {
  return result.ok() ? "ok" : result.error().to_string();
}

/// "ok", or the id of the clause that the error cites.
template <typename R>
std::string cited(const R& result) {
  return result.ok() ? "ok" : std::string(result.error().clause().id);
}

/// "ok", or the name of the error's kind.
template <typename R>
std::string kind(const R& result) {
  return result.ok() ? "ok" : std::string(name(result.error().kind()));
}

}  // namespace hurray::test

#define EXPECT_OK(...) EXPECT_EQ(::hurray::test::outcome(__VA_ARGS__), "ok")
#define ASSERT_OK(...) ASSERT_EQ(::hurray::test::outcome(__VA_ARGS__), "ok")

/// Declares `variable`, the path of `relative` inside ../shared, or skips the test.
#define SHARED_PATH_OR_SKIP(variable, relative)                                    \
  const std::string variable = ::hurray::test::shared_path(relative).value_or(""); \
  if ((variable).empty()) GTEST_SKIP() << "../shared/" << (relative) << " is not there"
