// `fuzz`: its grades against the golden vectors', and planted faults against its search.
#include <algorithm>
#include <array>

#include "fuzz/oracle.hpp"
#include "grading/choices.hpp"
#include "grading/grade.hpp"
#include "harness.hpp"
#include "suite/selection.hpp"

namespace hurray::runner {
namespace {

const Suite& golden() {
  static const Suite suite = load_suite(test::source_path("vectors/data"), Profile::Standard);
  return suite;
}

const Case& find_case(const Suite& suite, const std::string& id) {
  return suite.cases.at(std::ranges::find(suite.cases, id, &Case::id) - suite.cases.begin());
}

Reply reply_with(const Values& values) {
  Reply reply{Reply::Status::Accept};
  for (const Value& value : values) reply.values[value.name] = value.line();
  return reply;
}

Names names_of(const Values& values) {
  Names names;
  for (const Value& value : values) names.insert(without_indices(value.name));
  return names;
}

// This also fails if the vectors leave a choice about something for which there is no trait.
TEST(Oracle, IsNeverStricterThanAVector) {
  fuzz::Oracle oracle(golden());
  std::map<Grade, int> judged;
  std::map<Grade, int> agreed;
  Names twins;
  for (const Case& c : golden().cases) twins.insert(c.twin);
  for (const Case& c : golden().cases) {
    const std::optional<fuzz::Input> input = fuzz::input_of(c);
    if (!input || input->bytes.size() > 1 << 15) continue;
    std::optional<fuzz::Twin> twin;
    if (!c.twin.empty() && !input->is_trusted()) {
      const std::optional<fuzz::Input> valid = fuzz::input_of(find_case(golden(), c.twin));
      if (valid) twin = fuzz::Twin{*valid, ""};  // The fuzzer takes no recipe.
    }
    const std::optional<Case> ours = oracle.judge(*input, twin);
    if (!ours) continue;
    ++judged[c.grade];
    if (ours->grade == Grade::Either) continue;
    // Some vectors ask what a testee does with a feature that it has not claimed.
    const bool needs_more = !unclaimed(*ours, {c.features.begin(), c.features.end()}).empty();
    if (c.grade == Grade::Either && needs_more) continue;
    // A writer's valid twin is `either`, or needs `writer.checks`, only as the cases beside it do.
    const bool needs_checks = std::ranges::count(c.features, "writer.checks") != 0;
    if (c.writes() && twins.contains(c.id) && (c.grade == Grade::Either || needs_checks)) continue;
    ++agreed[c.grade];
    EXPECT_EQ(name(ours->grade), name(c.grade)) << c.id;
    if (ours->grade != c.grade) continue;
    EXPECT_EQ(unclaimed(c, {ours->features.begin(), ours->features.end()}), Strings{}) << c.id;

    if (c.operation == "offsets") continue;  // The fuzzer picks its own indices.
    for (const Values& other : c.alternatives) {
      EXPECT_EQ(grade(*ours, reply_with(other), {}).message, "") << c.id;
    }
    if (input->is_written()) {
      EXPECT_EQ(names_of(ours->input), names_of(c.input)) << c.id;
      EXPECT_TRUE(writer_choices(c).empty() || !writer_choices(*ours).empty()) << c.id;
    }

    // The least that passes the vector passes ours, and is compared in the same way. To save room,
    // a range's case may name only a few fields, and the others are then taken from ours.
    Reply least = reply_with(c.expect);
    if (c.id.starts_with("ranges/")) least.values.merge(reply_with(ours->expect).values);
    if (c.grade == Grade::Accept) {
      EXPECT_EQ(grade(*ours, least, {}).message, "") << c.id;
    }
    for (const Value& value : ours->expect) {
      const Value* theirs = find_value(c.expect, value.name);
      if (theirs == nullptr) continue;
      EXPECT_EQ(value.format, theirs->format) << c.id << " " << value.name;
      EXPECT_TRUE(theirs->ulp == 0 && theirs->within.empty()) << c.id;
    }
  }
  // An oracle that doubted everything would pass the above. It gives up the many descriptors that
  // are cut short, since a reader need not notice every such cut.
  EXPECT_GT(agreed[Grade::Accept], judged[Grade::Accept] * 3 / 4);
  EXPECT_GT(agreed[Grade::Reject], judged[Grade::Reject] / 2);
  EXPECT_GT(judged[Grade::Either], 300);
}

TEST(Oracle, ABrokenDutyIsARejectOnlyBesideATwinThatMustBeAccepted) {
  fuzz::Oracle oracle(golden());
  const auto grade_with_bad_magic = [&](const std::string& id, bool has_twin) {
    const fuzz::Input valid = fuzz::input_of(find_case(golden(), id)).value();
    fuzz::Input broken = valid;
    broken.bytes[0] = 'X';
    return oracle.judge(broken, has_twin ? std::optional(fuzz::Twin{valid, "magic"}) : std::nullopt)
        .value()
        .grade;
  };
  EXPECT_EQ(grade_with_bad_magic("descriptor/example/metadata", true), Grade::Reject);
  EXPECT_EQ(grade_with_bad_magic("descriptor/example/metadata", false), Grade::Either);
  EXPECT_EQ(grade_with_bad_magic("descriptor/morton/holes", true), Grade::Either);
}

TEST(Oracle, FollowsTheGradesOfTheVectors) {
  Suite suite;
  Case& vector = suite.cases.emplace_back(find_case(golden(), "descriptor/device/sync-event"));
  const fuzz::Input input = fuzz::input_of(vector).value();
  for (const Grade grade : {Grade::Accept, Grade::Either}) {
    vector.grade = grade;
    EXPECT_EQ(fuzz::Oracle(suite).judge(input).value().grade, grade);
  }
}

// A reader may subtract in 32 bits, or in float32 (ruling dequant-arithmetic).
TEST(Oracle, LeavesOpenADifferenceThatOverflows) {
  fuzz::Oracle oracle(golden());
  int tried = 0;
  for (const Case& c : golden().cases) {
    if (c.operation != "values" || c.grade != Grade::Accept || !c.lists("quantization")) continue;
    if (c.is_large) continue;
    fuzz::Specimen specimen = *fuzz::Specimen::read(fuzz::input_of(c).value());
    Tensor& tensor = specimen.tensors[0].tensor;
    if (tensor.descriptor.scheme() == nullptr || is_empty(tensor.descriptor.shape)) continue;
    const std::optional<ParameterArrays> arrays = parameter_arrays(*tensor.descriptor.scheme());
    if (!arrays || !arrays->zero_point_buffer) continue;
    Buffer& points = tensor.buffers[*arrays->zero_point_buffer];
    Bytes lowest(points.size());
    for (std::size_t i = 3; i < lowest.size(); i += 4) lowest[i] = 0x80;
    points = *Buffer::copy_of(lowest);
    const Result<fuzz::Input> input = specimen.write();
    const std::optional<Case> mutant = input ? oracle.judge(*input) : std::nullopt;
    if (!mutant) continue;
    ++tried;
    EXPECT_EQ(mutant->grade, Grade::Either) << c.id;
  }
  EXPECT_GT(tried, 0);
}

// New vectors do not change these mutants.
constexpr const char* kOneSeed = " --case descriptor/example/metadata --count ";

class Fuzz : public RunnerTest {
 protected:
  Ran fuzz(const std::string& arguments) { return shell("\"$R\" fuzz " + arguments); }

  // The Python starter with one piece of its reader replaced.
  std::string starter_with(const std::string& old, const std::string& replacement) {
    const Path starter = test::source_path("conformance/adapters/starters/python");
    std::string reader = load_text(starter / "reader.py");
    write("reader.py", reader.replace(reader.find(old), old.size(), replacement));
    std::filesystem::copy(
        starter, directory_.path(),
        std::filesystem::copy_options::recursive | std::filesystem::copy_options::skip_existing);
    return "--command '" HURRAY_PYTHON " -B -S adapter.py'";
  }

  // The reference, with its replies passed through a line of Python that may change `line`.
  std::string reference_with(const std::string& change) {
    write("filter.py", "import re, sys\nfor line in sys.stdin:\n  " + change +
                           "\n  print(line, end='', flush='=' not in line.split(' ')[0])\n");
    return R"(--command '"${R%/*}/../libexec/hurray/hurray-host" --adapter )"
           R"("${R%/*}/../libexec/hurray/reference-adapter.so" | )" HURRAY_PYTHON " -S filter.py'";
  }

  // The one finding in the pack, which must have this id.
  Case only_finding(const Ran& ran, const std::string& id) {
    EXPECT_EQ(ran.status, 1) << ran.err;
    EXPECT_TRUE(has(ran.out, "\n1 finding, saved"));
    const Case found = load_suite(directory_ / "fuzz-pack", Profile::Standard).cases.at(0);
    EXPECT_EQ(found.id, id);
    return found;
  }
};

TEST_F(Fuzz, TheReferenceAgreesWithItself) {
  const Ran ran = fuzz("--count 400");
  EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  EXPECT_TRUE(has(ran.out, "400 mutants"));
  EXPECT_FALSE(std::filesystem::exists(directory_ / "fuzz-pack"));
}

// They share no code with the reference and refuse only what a reader must, so a finding is most
// likely a wrong verdict.
TEST_F(Fuzz, TheStartersGiveNothing) {
  for (const std::string& options : {"--count 2000 --adapter " + shell_word(HURRAY_STARTER),
                                     starter_with("", "") + " --seed 2 --count 500"}) {
    const Ran ran = fuzz(options);
    EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
  }
}

TEST_F(Fuzz, AMissingCheckIsFoundShrunkAndReplayed) {
  const std::string lax = starter_with("alignment >= 64 or size == 0", "True");
  const std::string id = "fuzz/accepted/handle.alignment-minimum";
  const Case found = only_finding(fuzz(lax + kOneSeed + "1200"), id);
  EXPECT_EQ(fuzz::input_of(found)->bytes.size(), 45U);  // A scalar: no descriptor is shorter.
  EXPECT_TRUE(has(found.edit, "buffer[0].alignment = "));

  Ran ran = shell("\"$R\" run --vectors fuzz-pack --json report.json " + lax);
  EXPECT_EQ(ran.json["/" + id + "/fault"], "wrong_verdict");
  EXPECT_EQ(ran.json["/" + found.twin + "/outcome"], "pass");
  EXPECT_TRUE(has(ran.json["/notes/0"] + ran.json["/notes/1"], "from the reference alone"));
  EXPECT_EQ(shell("\"$R\" run --vectors fuzz-pack").status, 0);
  EXPECT_TRUE(has(shell("\"$R\" explain --vectors fuzz-pack " + id).out, "reference alone"));

  write("known", "fuzz/accepted/handle.*\n");
  EXPECT_EQ(fuzz(lax + kOneSeed + "1200 -o again --known-failures known").status, 0);
}

TEST_F(Fuzz, AWrongRejectionIsFoundTheSameWayEachTime) {
  const std::string fussy = starter_with("    cursor.field(\"byte_offset\", 8)",
                                         "    require(16 not in shape, "
                                         "f'extent {shape}')\n"
                                         "    cursor.field(\"byte_offset\", 8)");
  const Case found = only_finding(fuzz(fussy + kOneSeed + "400"), "fuzz/rejected/decode/extent");
  EXPECT_EQ(find_value(found.expect, "layout_tag")->text, "1");
  EXPECT_EQ(find_value(found.expect, "rank")->text, "1");
  EXPECT_EQ(fuzz(fussy + kOneSeed + "400 -o same").status, 1);
  EXPECT_EQ(shell("diff -r fuzz-pack same").status, 0);
}

TEST_F(Fuzz, WrongValuesAreFoundInTensorsStreamsAndFiles) {
  for (const auto& [options, change, id] : std::vector<std::array<std::string, 3>>{
           {"--case tensor/quant/nf4/axis-0", R"(line = re.sub('(?<=^values=)-', '', line))",
            "fuzz/wrong/values/quant.dequantize"},
           {"--case stream/tensor/sparse-layouts",
            R"(line = re.sub(r'(?<=\.shape\[1\]=).*', '1', line))",
            "fuzz/wrong/read_stream/tensor-shape"},
           {"--case file/kv/array-of-int64", R"(line = re.sub(r'(?<=\.value=)-', '', line))",
            "fuzz/wrong/read_file/kv-value"}}) {
    const Ran ran = fuzz(reference_with(change) + " --count 20 " + options);
    EXPECT_TRUE(has(ran.out, "FAIL (wrong field) " + id));
    const Suite pack = load_suite(directory_ / "fuzz-pack", Profile::Standard);
    const Case& found = find_case(pack, id);
    // A file that must be accepted has a tensor, whose data starts the second page.
    const std::size_t most = found.operation == "read_file" ? 4096 + 128 : 160;
    EXPECT_LT(fuzz::input_of(found)->bytes.size(), most) << id;
    EXPECT_EQ(shell("\"$R\" run --vectors fuzz-pack && rm -r fuzz-pack").status, 0);
  }
}

TEST_F(Fuzz, WrongSizesOffsetsAndOutputsAreFound) {
  for (const auto& [options, change, id] : std::vector<std::array<std::string, 3>>{
           {"--case tensor/sizes/type/uint8", R"(line = re.sub(r'(?<=^size\[0\]=)', '1', line))",
            "fuzz/wrong/sizes/size"},
           {"--case tensor/offsets/column-major/rank-4",
            R"(line = re.sub('(?<=^offsets=)0', '1', line))",
            "fuzz/wrong/offsets/column-major.addressing"},
           {"--case descriptor/encode/per_channel/symmetric",
            R"(line = re.sub('(?<=^bytes=485252590100)(.*)$', r'\g<1>00', line))",
            "fuzz/wrong/encode/bytes"},
           {"--case stream/write/tensor/dense-layouts",
            R"(line = re.sub('(?<=^bytes=)48', '58', line))",
            "fuzz/invalid/write_stream/header.magic"}}) {
    const Ran ran = fuzz(reference_with(change) + " --count 10 " + options);
    EXPECT_TRUE(has(ran.out, ") " + id));
    EXPECT_EQ(shell("\"$R\" run --vectors fuzz-pack && rm -r fuzz-pack").status, 0) << id;
  }
}

TEST_F(Fuzz, AFileWriterIsHeldToWhatItWasGiven) {
  const std::string file = test::source_path("vectors/data/file/structure/one-tensor.hrry");
  const std::string copier = testee(
      "[ $op = write_file ] && { cp " + shell_word(file) + " \"$path\"; echo accept; continue; }",
      "writer file");
  const Ran ran = fuzz(copier + " --count 5 --case file/write/kv/array-of-int64");
  EXPECT_TRUE(has(ran.out, "FAIL (wrong field) fuzz/wrong/write_file/"));
  EXPECT_EQ(shell("\"$R\" run --vectors fuzz-pack").status, 0);
}

TEST_F(Fuzz, ATesteeThatAnswersNothingDoesNotPass) {
  const Ran ran = fuzz(testee("[ $op = hello ] || { echo unsupported; continue; }") +
                       " --seconds 0.2 --case descriptor/example");
  EXPECT_EQ(ran.status, 2);
  EXPECT_TRUE(has(ran.err, "answered no mutant"));
}

TEST_F(Fuzz, BadOptionsAreRefusedBeforeAnythingIsLost) {
  for (const auto& [options, message] :
       std::map<std::string, std::string>{{"-o pack", "not an empty directory"},
                                          {"-o pack/part.json/below", "cannot write"},
                                          {"--count 10,000", "\"10,000\" is not a whole number"},
                                          {"--seed -1", "\"-1\" is not a whole number"},
                                          {"--seconds 5m", "\"5m\" is not a number"},
                                          {"--vectors pack --case a/bad", "nothing to mutate"}}) {
    const Ran ran = fuzz(options);
    EXPECT_EQ(ran.status, 2) << options;
    EXPECT_TRUE(has(ran.err, message));
  }
}

}  // namespace
}  // namespace hurray::runner
