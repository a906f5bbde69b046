#include "suite/suite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "hurray/descriptor/descriptor.hpp"
#include "suite/json_tree.hpp"
#include "testee/protocol.hpp"

namespace hurray::runner {
namespace {

namespace fs = std::filesystem;
using Kind = JsonNode::Kind;

void require(bool condition, std::string_view key, std::string_view complaint) {
  if (!condition) throw CannotRun(fmt::format("\"{}\" {}", shortened(key, 100), complaint));
}

const JsonNode* optional_member(const JsonNode& object, std::string_view key, Kind kind) {
  constexpr std::string_view kComplaints[] = {"must be an object", "must be an array",
                                              "must be a string", "must be a whole number",
                                              "must be true or false"};
  const JsonNode* node = object.find(key);
  require(node == nullptr || node->kind == kind, key, kComplaints[static_cast<int>(kind)]);
  return node;
}

const JsonNode& member(const JsonNode& object, std::string_view key, Kind kind) {
  const JsonNode* node = optional_member(object, key, kind);
  require(node != nullptr, key, "is missing");
  return *node;
}

std::string text_or_empty(const JsonNode& object, std::string_view key) {
  const JsonNode* node = optional_member(object, key, Kind::String);
  return node != nullptr ? node->text : "";
}

std::uint64_t count_or(const JsonNode& object, std::string_view key, std::uint64_t fallback) {
  const JsonNode* node = optional_member(object, key, Kind::Count);
  return node != nullptr ? node->count : fallback;
}

Strings strings(const JsonNode& object, std::string_view key) {
  Strings list;
  if (const JsonNode* array = optional_member(object, key, Kind::Array)) {
    for (const JsonNode& item : array->children) {
      require(item.kind == Kind::String, key, "must hold only strings");
      list.push_back(item.text);
    }
  }
  return list;
}

Grade parse_grade(const JsonNode& object, std::string_view key) {
  const std::string& text = member(object, key, Kind::String).text;
  for (const Grade grade : {Grade::Accept, Grade::Reject, Grade::Either}) {
    if (text == name(grade)) return grade;
  }
  throw CannotRun(fmt::format(R"("{}" is "{}", expected accept, reject or either)", key, text));
}

bool made_of(const std::string& text, const char* letters) {
  return text.find_first_not_of(letters) == std::string::npos;
}

void read_tolerances(const JsonNode& node, Value& value) {
  const std::string within = text_or_empty(node, "within");
  for (const std::string_view item : split(within)) {
    const std::optional<double> distance = parse_number(item);
    require(distance && *distance >= 0, "within", "must be numbers that are not negative");
    value.within.push_back(*distance);
  }
  require(value.within.size() <= 1 || value.within.size() == split(value.text).size(), "within",
          "must be one number, or one for each item");
}

class PackReader {
 public:
  PackReader(const Path& directory, Profile profile) : root_(directory), profile_(profile) {}

  void read_part(const std::string& part, std::vector<Case>& cases) {
    const JsonNode tree = parse_json(load_text(locate(part).path));
    std::size_t position = 0;
    for (const JsonNode& node : member(tree, "cases", Kind::Array).children) {
      ++position;
      try {
        cases.push_back(read_case(node));
        require(ids_.insert(cases.back().id).second, "id", "is that of an earlier case");
      } catch (const CannotRun& error) {
        const JsonNode* id = node.find("id");
        throw CannotRun(fmt::format("case {}{}: {}", position,
                                    id != nullptr ? " (" + id->text + ")" : "", error.what()));
      }
    }
  }

 private:
  struct Located {
    Path path;
    std::uint64_t size;
  };

  // Links are followed first: a pack must not make the runner hand out a file from elsewhere.
  const Located& locate(const std::string& relative) {
    if (const auto found = files_.find(relative); found != files_.end()) return found->second;
    std::error_code error;
    const Path path = fs::weakly_canonical(root_ / relative, error);
    require(!error, relative, "cannot be read: " + error.message());
    require(path.native().starts_with((root_ / "").native()), relative,
            "lies outside the pack's directory");
    require(fs::is_regular_file(path, error), relative, "is not a file in the pack");
    return files_.emplace(relative, Located{path, fs::file_size(path)}).first->second;
  }

  Value read_value(const JsonNode& node) {
    require(is_value_name(node.key), node.key, "cannot be the name of a value");
    Value value{node.key};
    if (node.kind == Kind::String) {
      value.text = node.text;
    } else if (node.find("file") != nullptr) {
      const Located& file = locate(member(node, "file", Kind::String).text);
      value.form = Value::Form::File;
      value.text = file.path;
      value.offset = count_or(node, "offset", 0);
      require(value.offset <= file.size, node.key, "starts past the end of its file");
      value.length = count_or(node, "length", file.size - value.offset);
      require(value.length <= file.size - value.offset, node.key, "ends past the end of its file");
      return value;
    } else if (node.find("hex") != nullptr) {
      value.form = Value::Form::Hex;
      value.text = member(node, "hex", Kind::String).text;
      Bytes bytes;
      for (const std::string_view item : split(value.text)) {
        require(item == "_" || from_hex(item, bytes), node.key, "must be pairs of hex digits");
      }
    } else {
      require(node.find("numbers") != nullptr, node.key,
              "must be a string, or an object with hex, file or numbers");
      value.form = Value::Form::Numbers;
      value.text = member(node, "numbers", Kind::String).text;
      value.format = find_float_format(member(node, "type", Kind::String).text);
      require(value.format != nullptr, "type", "must be float16, bfloat16, float32 or float64");
      value.ulp = count_or(node, "ulp", 0);
      for (const std::string_view item : split(value.text)) {
        require(item == "_" || parse_number(item), node.key, "must be numbers");
      }
      read_tolerances(node, value);
    }
    require(value.text.find('\n') == std::string::npos, node.key, "must be one line");
    return value;
  }

  Values read_values(const JsonNode* object) {
    Values values;
    if (object == nullptr) return values;
    values.reserve(object->children.size());
    for (const JsonNode& node : object->children) values.push_back(read_value(node));
    return values;
  }

  Case read_case(const JsonNode& node) {
    Case c;
    c.id = member(node, "id", Kind::String).text;
    require(!c.id.empty() && c.id[0] != '-' &&
                made_of(c.id, "abcdefghijklmnopqrstuvwxyz0123456789-_./"),
            "id", "must be lower-case words, joined by - _ . or /");
    c.description = member(node, "description", Kind::String).text;
    c.operation = member(node, "operation", Kind::String).text;
    require(is_value_name(c.operation), "operation", "must be one word");
    c.clauses = strings(node, "clauses");
    require(!c.clauses.empty(), "clauses", "must name a clause");
    c.features = strings(node, "features");
    c.rulings = strings(node, "rulings");
    c.twin = text_or_empty(node, "twin");
    c.edit = text_or_empty(node, "edit");
    c.hint = text_or_empty(node, "hint");
    c.valid_output = text_or_empty(node, "valid_output");
    const JsonNode* needs_seek = optional_member(node, "needs_seek", Kind::Boolean);
    c.needs_seek = needs_seek != nullptr && needs_seek->count != 0;
    c.input = read_values(&member(node, "input", Kind::Object));
    require(!c.reads_file() || find_value(c.input, "bytes") != nullptr, "input", "must have bytes");
    if (c.operation == "decode" && c.lists("layout.composite")) {
      const Value* bytes = find_value(c.input, "bytes");
      c.has_member_section = bytes != nullptr && sets_member_flag(bytes->bytes());
    }

    c.grade = parse_grade(node, "grade");
    c.expect =
        read_values(c.grade == Grade::Accept ? &member(node, "expect", Kind::Object)
                                             : optional_member(node, "expect", Kind::Object));
    if (const JsonNode* alternatives = optional_member(node, "alternatives", Kind::Array)) {
      for (const JsonNode& other : alternatives->children) {
        require(other.kind == Kind::Object, "alternatives", "must hold only objects");
        c.alternatives.push_back(read_values(&other));
      }
    }
    c.reference_accepts = c.grade == Grade::Accept;
    if (c.grade == Grade::Either) {
      const JsonNode& reference = member(node, "reference", Kind::Object);
      const std::string& status = member(reference, "status", Kind::String).text;
      require(status == "accept" || status == "reject", "status", "must be accept or reject");
      c.reference_accepts = status == "accept";
      c.reference_expect = read_values(optional_member(reference, "expect", Kind::Object));
    }
    if (const JsonNode* cited = optional_member(node, "reference_clause", Kind::String)) {
      require(cited->text == "none", "reference_clause", "must be none");
      c.is_refused_without_clause = true;
    }
    if (node.find("interop_grade") != nullptr) {
      const Grade interop = parse_grade(node, "interop_grade");
      c.is_written_by_authors = interop == Grade::Accept;
      if (profile_ == Profile::Interop) c.grade = interop;
    }
    return c;
  }

  Path root_;
  Profile profile_;
  std::map<std::string, Located> files_;
  Names ids_;
};

}  // namespace

std::string_view name(Grade grade) {
  constexpr std::string_view kNames[] = {"accept", "reject", "either"};
  return kNames[static_cast<int>(grade)];
}

std::string_view name(Profile profile) {
  return profile == Profile::Interop ? "interop" : "standard";
}

bool sets_member_flag(ByteSpan descriptor) {
  constexpr std::size_t kAtFlags = 10;
  return descriptor.size() > kAtFlags && (descriptor[kAtFlags] & kHasCompositeMember) != 0;
}

Suite load_suite(const Path& location, Profile profile) {
  std::error_code ignored;
  const Path manifest =
      fs::is_regular_file(location, ignored) ? location : location / "manifest.json";
  const std::string text = load_text(manifest);

  Suite suite;
  suite.directory = fs::canonical(fs::absolute(manifest).parent_path());
  suite.profile = profile;
  Path reading = manifest;
  try {
    const JsonNode tree = parse_json(text);
    const std::uint64_t format = member(tree, "format", Kind::Count).count;
    require(format == 1, "format", fmt::format("is {}, but this runner reads format 1", format));
    suite.version = member(tree, "suite_version", Kind::String).text;
    suite.note = text_or_empty(tree, "note");
    const JsonNode& specification = member(tree, "specification", Kind::Object);
    suite.specification_version = member(specification, "version", Kind::String).text;
    suite.specification_commit = member(specification, "commit", Kind::String).text;
    for (std::string& id : strings(tree, "regraded")) suite.regraded.insert(std::move(id));
    const Strings parts = strings(tree, "parts");
    require(!parts.empty(), "parts", "must name a file");
    PackReader reader(suite.directory, profile);
    for (const std::string& part : parts) {
      reading = manifest.parent_path() / part;
      reader.read_part(part, suite.cases);
    }
  } catch (const CannotRun& error) {
    throw CannotRun(fmt::format("{}: {}", reading.string(), error.what()));
  }
  if (suite.cases.empty()) throw CannotRun(manifest.string() + ": the pack has no cases");
  return suite;
}

}  // namespace hurray::runner
