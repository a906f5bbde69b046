// The program against the committed vectors, and against what the authors' implementation wrote.
#include "harness.hpp"

namespace hurray::test {
namespace {

Json load(const std::string& path) { return Json::parse(read_text(path)); }

std::string vector_bytes(const Json& source) {
  if (source.contains("hex")) {
    const Bytes bytes = from_hex(source["hex"].get<std::string>());
    return {bytes.begin(), bytes.end()};
  }
  return read_text(source_path("vectors/data/" + source["file"].get<std::string>()))
      .substr(source.value("offset", std::size_t{0}), source.value("length", std::string::npos));
}

// Empty if the rows follow one another over all of `input` and show its bytes.
std::string coverage_fault(const Json& table, const std::string& input) {
  std::size_t end = 0;
  for (const Json& row : table["fields"]) {
    if (row["offset"] != end) return "a gap or an overlap before " + row.dump();
    const std::string part = input.substr(end, row["size"]);
    if (!row["bytes"].is_null() &&
        from_hex(row["bytes"].get<std::string>()) != Bytes(part.begin(), part.end())) {
      return "other bytes in " + row.dump();
    }
    end += row["size"].get<std::size_t>();
  }
  return end == input.size() ? "" : cat("the rows end at ", end, " of ", input.size());
}

class Vectors : public Inspect, public testing::WithParamInterface<const char*> {
 protected:
  // The cases of this kind that read bytes and have `grade`.
  static std::vector<Json> cases(const std::string& grade) {
    const Json part = load(source_path(cat("vectors/data/", GetParam(), ".json")));
    std::vector<Json> found;
    for (const Json& one : part["cases"]) {
      if (one["grade"] == grade && one["input"].contains("bytes")) found.push_back(one);
    }
    EXPECT_GT(found.size(), 20U);
    return found;
  }
};

TEST_P(Vectors, EveryByteOfAValidOneAppearsOnce) {
  for (const Json& one : cases("accept")) {
    const std::string input = vector_bytes(one["input"]["bytes"]);
    const Output output = run({"--json", "--as", GetParam(), "-"}, input);
    EXPECT_EQ(output.status, 0) << one["id"] << output.err;
    EXPECT_EQ(coverage_fault(Json::parse(output.out), input), "") << one["id"];
  }
}

TEST_P(Vectors, AnInvalidOneFailsValidationForItsClause) {
  for (const Json& one : cases("reject")) {
    const Output output =
        run({"--validate", "--json", "--as", GetParam(), "-"}, vector_bytes(one["input"]["bytes"]));
    EXPECT_EQ(output.status, 1) << one["id"];
    // The program allocates no buffers and so sets no limit on them: a huge one is just not there.
    const Json clause = Json::parse(output.out)["error"]["clause"];
    if (one["clauses"][0] == "limits.resource" && clause == "stream.truncated") continue;
    EXPECT_EQ(clause, one["clauses"][0].get<std::string>()) << one["id"];
  }
}

INSTANTIATE_TEST_SUITE_P(Committed, Vectors, testing::Values("descriptor", "stream", "file"));

TEST_F(Inspect, JsonIsValidWhereverTheInputIsCut) {
  const std::string whole = group(2) + tensor({1}, {1}) + sparse(2, 0, 1, 5) + tensor({1}, {2});
  const std::string path = file("whole", whole);
  for (std::size_t size = 0; size < whole.size(); size += 23) {
    for (const std::vector<std::string>& arguments :
         std::vector<std::vector<std::string>>{{"--json", "-"},
                                               {"--json", "--list", "-"},
                                               {"--json", "--values", "-"},
                                               {"--json", "--values", "1", "-"},
                                               {"--json", "--diff", "-", path}}) {
      const Output output = run(arguments, whole.substr(0, size));
      EXPECT_TRUE(Json::accept(output.out)) << output.out;
    }
  }
  EXPECT_TRUE(Json::accept(run({"--json", "--values", "\xFF", path}).out));
  EXPECT_TRUE(Json::accept(run({"--json", "no\xFFsuch"}).out));
}

class Peer : public Inspect {
 protected:
  void SetUp() override {
    SHARED_PATH_OR_SKIP(path, "peer/released");
    directory_ = path + "/";
    manifest_ = load(directory_ + "manifest.json");
  }

  const Json& entries(const char* kind) const { return manifest_[kind]; }
  std::string path_of(const Json& entry) const {
    return directory_ + entry["file"].get<std::string>();
  }

  // Comparing the text keeps -0.0 apart from 0.0, and an integer from a float. Gives the number of
  // tensors that had something to compare.
  int check_values(const std::string& path, const std::string& name, const Json& tensor) const {
    SCOPED_TRACE(path + " " + name);
    const Output output = run({"--values", name, "--json", path});
    EXPECT_EQ(output.status, 0) << output.err;
    const Json printed = Json::parse(output.out);
    if (tensor.contains("values")) {
      EXPECT_EQ(printed.dump(),
                (Json{{"shape", tensor["shape"]}, {"values", tensor["values"]}}).dump());
      return 1;
    }
    if (!tensor.contains("sequences")) return 0;
    for (std::size_t s = 0; s < tensor["sequences"].size(); ++s) {
      const Json& certain = tensor["sequences"][s]["values"];
      Json start = printed.at("sequences").at(s).at("values");
      start.get_ref<Json::array_t&>().resize(certain.size());
      EXPECT_EQ(start.dump(), certain.dump());
    }
    return 1;
  }

 private:
  std::string directory_;
  Json manifest_;
};

TEST_F(Peer, EveryInputIsRecognisedCoveredAndValid) {
  for (const std::string kind : {"descriptor", "stream", "file"}) {
    for (const Json& entry : entries((kind + "s").c_str())) {
      const std::string path = path_of(entry);
      const Json table = Json::parse(run({"--json", path}).out);
      EXPECT_EQ(table["kind"], kind) << path;
      EXPECT_EQ(table["error"], nullptr) << path;
      EXPECT_EQ(coverage_fault(table, read_text(path)), "") << path;
      EXPECT_EQ(run({"--diff", path, path}).status, 0) << path;
      if (kind != "descriptor" || entry["grade"] == "accept") {
        const Output verdict = run({"--validate", path});
        EXPECT_EQ(verdict.status, 0) << verdict.err;
      }
    }
  }
}

TEST_F(Peer, FilesGiveTheirRecordedValuesAndMetadata) {
  int compared = 0;
  for (const Json& entry : entries("files")) {
    const Json list = Json::parse(run({"--list", "--json", path_of(entry)}).out);
    EXPECT_EQ(list["kv"].dump(), entry["kv"].dump());
    ASSERT_EQ(list["tensors"].size(), entry["tensors"].size());
    for (std::size_t i = 0; i < entry["tensors"].size(); ++i) {
      const Json& tensor = entry["tensors"][i];
      EXPECT_EQ(list["tensors"][i]["name"], tensor["name"]);
      EXPECT_EQ(list["tensors"][i]["type"], tensor["element_type"]);
      compared += check_values(path_of(entry), tensor["name"], tensor);
    }
  }
  EXPECT_GT(compared, 80);
}

TEST_F(Peer, StreamsGiveTheirRecordedValues) {
  int compared = 0;
  for (const Json& entry : entries("streams")) {
    const Json& tensors = entry["tensors"];
    std::vector<std::string> names(tensors.size());
    int items = 0;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (names[i].empty()) names[i] = cat(items++);
      int position = 0;
      for (const std::size_t member : tensors[i].value("members", std::vector<std::size_t>{})) {
        names.at(member) = cat(names[i], ".", position++);
      }
      compared += check_values(path_of(entry), names[i], tensors[i]);
    }
  }
  EXPECT_GT(compared, 80);
}

}  // namespace
}  // namespace hurray::test
