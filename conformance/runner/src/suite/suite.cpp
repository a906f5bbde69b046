#include "suite/suite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "hurray/descriptor/descriptor.hpp"
#include "suite/json_tree.hpp"
#include "suite/recipe.hpp"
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

// About how much memory a value takes once it is expanded. In floating point, which cannot wrap.
double expanded_size(const Value& value, bool is_sparse_file) {
  constexpr double kBytesPerName = 128;
  double size = 0;
  double items = 1;
  if (value.recipe) {
    for (const Recipe::Piece& piece : value.recipe->pieces) {
      if (!is_sparse_file || !piece.is_hole()) size += static_cast<double>(piece.size);
    }
    if (value.recipe->item_size != 0) items = size / static_cast<double>(value.recipe->item_size);
  } else {
    size = static_cast<double>(value.text.size());
    items = static_cast<double>(split(value.text).size());
  }
  if (value.cycled_to) {
    require(size > 0 && items > 0, value.name, "must have an item to repeat");
    size *= static_cast<double>(*value.cycled_to) / items;
    items = static_cast<double>(*value.cycled_to);
  }
  return value.has_many_names() ? size + items * kBytesPerName : size;
}

// Sets `is_large`, and refuses a case that would take the machine's memory or disk.
void measure(Case& c) {
  constexpr double kMostBytes = 256 << 20;
  const auto add = [&](const Values& values, bool may_be_file) {
    double total = 0;
    for (const Value& value : values) {
      if (!value.is_large()) continue;
      c.is_large = true;
      total += expanded_size(value, may_be_file && value.name == "bytes");
      require(total <= kMostBytes, value.name, "expands the case to more than 256 MiB");
    }
  };
  add(c.input, c.reads_file());
  add(c.expect, false);
  for (const Values& alternative : c.alternatives) add(alternative, false);
  add(c.reference_expect, false);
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

 private:
  // Text, hex, numbers or a part of a file.
  Value read_stored(const JsonNode& node, const std::string& name) {
    Value value{name};
    if (node.kind == Kind::String) {
      value.text = node.text;
    } else if (node.find("file") != nullptr) {
      const Located& file = locate(member(node, "file", Kind::String).text);
      value.form = Value::Form::File;
      value.text = file.path;
      value.offset = count_or(node, "offset", 0);
      require(value.offset <= file.size, name, "starts past the end of its file");
      value.length = count_or(node, "length", file.size - value.offset);
      require(value.length <= file.size - value.offset, name, "ends past the end of its file");
      return value;
    } else if (node.find("hex") != nullptr) {
      value.form = Value::Form::Hex;
      value.text = member(node, "hex", Kind::String).text;
      Bytes bytes;
      for (const std::string_view item : split(value.text)) {
        require(item == "_" || from_hex(item, bytes), name, "must be pairs of hex digits");
      }
    } else {
      require(node.find("numbers") != nullptr, name,
              "must be a string, or an object with hex, file, numbers, recipe or cycle");
      value.form = Value::Form::Numbers;
      value.text = member(node, "numbers", Kind::String).text;
      value.format = find_float_format(member(node, "type", Kind::String).text);
      require(value.format != nullptr, "type", "must be float16, bfloat16, float32 or float64");
      value.ulp = count_or(node, "ulp", 0);
      for (const std::string_view item : split(value.text)) {
        require(item == "_" || parse_number(item), name, "must be numbers");
      }
      read_tolerances(node, value);
    }
    require(value.text.find('\n') == std::string::npos, name, "must be one line");
    return value;
  }

  Recipe read_recipe(const JsonNode& node, const std::string& name) {
    Recipe recipe{.pieces = {}, .item_size = count_or(node, "split", 0)};
    std::uint64_t room = INT64_MAX;
    for (const JsonNode& piece : member(node, "recipe", Kind::Array).children) {
      Value pattern = read_stored(piece, name);
      const bool is_file = pattern.form == Value::Form::File;
      require(is_file || (pattern.form == Value::Form::Hex &&
                          pattern.text.find_first_of(" _") == std::string::npos),
              "recipe", "must hold only files and single hex items");
      const std::uint64_t length = is_file ? pattern.length : pattern.text.size() / 2;
      const std::uint64_t size = count_or(piece, "fill", length);
      require(length != 0 || size == 0, "fill", "has no bytes to repeat");
      require(size <= room, "fill", "is more than a file can hold");
      room -= size;
      recipe.pieces.push_back({std::move(pattern), size});
    }
    require(node.find("split") == nullptr ||
                (recipe.item_size != 0 && recipe.size() % recipe.item_size == 0),
            "split", "must divide the recipe's length");
    return recipe;
  }

  Value read_value(const JsonNode& node) {
    std::string plain = node.key;
    if (const std::size_t at = plain.find(kEachIndex); at != std::string::npos) plain[at + 1] = '0';
    require(is_value_name(plain), node.key, "cannot be the name of a value");

    const JsonNode* cycle = node.find("cycle");
    const JsonNode& once = cycle != nullptr ? *cycle : node;
    Value value{node.key, Value::Form::Recipe};
    if (once.find("recipe") != nullptr) {
      value.recipe = std::make_shared<Recipe>(read_recipe(once, node.key));
    } else {
      value = read_stored(once, node.key);
    }
    if (cycle == nullptr) return value;
    require(value.form != Value::Form::File && once.find("cycle") == nullptr, "cycle",
            "must be text, hex, numbers or a recipe");
    require(value.within.size() <= 1, "within", "must be one number in a cycle");
    value.cycled_to = member(node, "count", Kind::Count).count;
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
    c.also_grades = strings(node, "grades");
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
    measure(c);
    if (c.operation == "decode" && c.lists("layout.composite")) {
      const Value* bytes = find_value(c.input, "bytes");
      c.has_member_section = bytes != nullptr && sets_member_flag(bytes->bytes());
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
    if (const std::string ranges = text_or_empty(tree, "ranges"); !ranges.empty()) {
      suite.ranges = reader.locate(ranges).path;
    }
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
