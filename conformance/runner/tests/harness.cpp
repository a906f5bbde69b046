#include "harness.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "support/files.hpp"

namespace hurray::runner {

testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << shortened(text, 4000);
}

std::string on(int n, const std::string& reply) {
  return "if [ \"$n\" = " + std::to_string(n) + " ]; then printf '" + reply +
         "\\n'; continue; fi\n";
}

std::string make_case(const std::string& id, const std::string& operation, const std::string& grade,
                      const std::string& more) {
  return R"({"id": ")" + id + R"(", "description": "A case.", "operation": ")" + operation +
         R"(", "grade": ")" + grade + R"(", "clauses": ["header.magic"])" + more + "}";
}

void RunnerTest::SetUp() {
  std::filesystem::create_directory(directory_ / "pack");
  std::filesystem::create_directory(directory_ / "tmp");
  write_pack({
      make_case("a/one", "decode", "accept",
                R"(, "input": {"n": "1"}, "expect": {"shape[0]": "7", "rank": "1"})"),
      make_case("a/two", "decode", "accept",
                R"(, "input": {"n": "2"}, "expect": {"shape[0]": "7", "rank": "2"})"),
      make_case("a/bad", "decode", "reject",
                R"(, "input": {"n": "3", "bytes": {"hex": "42414144010000000000"}},
                   "hint": "Look at the magic.")"),
      make_case("a/open", "decode", "either",
                R"(, "input": {"n": "4"}, "expect": {"rank": "4"}, "interop_grade": "accept",
                   "reference": {"status": "accept", "expect": {"shape[0]": "7"}})"),
      make_case("b/write", "encode", "accept",
                R"(, "features": ["writer"], "input": {"n": "5"},
                   "expect": {"bytes": {"hex": "0a0b"}},
                   "alternatives": [{"bytes": {"hex": "0c"}}])"),
  });
}

void RunnerTest::write_pack(const Strings& cases, const std::string& more) {
  write("pack/manifest.json", R"({"format": 1, "suite_version": "9.9", "parts": ["part.json"],
                                  "specification": {"version": "0.1.0-draft", "commit": "c0ffee"})" +
                                  more + "}");
  write("pack/part.json", "{\"cases\": [" + joined(cases, ",\n") + "]}");
}

std::string RunnerTest::testee(const std::string& fault, const std::string& features) {
  const std::string script = "testee" + std::to_string(++testees_) + ".sh";
  write(script, "features='" + features + R"('
while read -r op; do
  n=
  while read -r line && [ -n "$line" ]; do
    case $line in n=*) n=${line#n=};; path=*) path=${line#path=};; esac
  done
  )" + fault + R"(
  case $op$n in
    hello) printf 'protocol=1\nname=%s\nversion=1\nfeatures=%s\naccept\n' "${name:-sh}" "$features";;
    decode3) printf 'clause=header.magic\nreject a=b\n';;
    decode*) printf 'rank=%s\nshape[0]=7\nextra=1\naccept\n' $n;;
    encode*) printf 'bytes=0A0b\naccept\n';;
    *) echo unsupported;;
  esac
done
)");
  return "--command 'exec sh " + script + "'";
}

Ran RunnerTest::shell(const std::string& script) {
  std::filesystem::remove(directory_ / "report.json");
  const std::string command = "cd " + shell_word(directory_.path()) +
                              "; export TMPDIR=$PWD/tmp R=" + shell_word(HURRAY_RUNNER) + "; (" +
                              script + "\n) >out 2>err";
  const int status = std::system(command.c_str());
  Ran ran{WEXITSTATUS(status), read("out"), read("err"), {}};
  if (!std::filesystem::exists(directory_ / "report.json")) return ran;

  const auto add = [&](const std::string& prefix, const nlohmann::json& json) {
    const nlohmann::json flat = json.flatten();
    for (const auto& [key, value] : flat.items()) {
      ran.json[prefix + key] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  };
  const auto report = nlohmann::json::parse(read("report.json"));
  add("", report);
  for (const auto& c : report.value("cases", nlohmann::json::array())) {
    add("/" + c.at("id").get<std::string>(), c);
  }
  return ran;
}

Ran RunnerTest::run(const std::string& arguments) {
  return shell("\"$R\" run --vectors pack --json report.json " + arguments);
}

Ran RunnerTest::run_own(const std::string& arguments) {
  return shell(R"sh([ -d own ] || {
      top=$(dirname "$R")/.. && mkdir -p own/bin own/share/hurray && cp "$R" own/bin &&
      ln -s "$top/libexec" own && ln -s "$top/share/hurray/clauses" own/share/hurray &&
      ln -s "$PWD/python" own/share/hurray && ln -s "$PWD/pack" own/share/hurray/vectors
    }
    own/bin/hurray-conformance run --json report.json )sh" +
               arguments);
}

void RunnerTest::write(const std::string& name, const std::string& text) {
  save(directory_ / name, text);
}

std::string RunnerTest::read(const std::string& name) { return load_text(directory_ / name); }

}  // namespace hurray::runner
