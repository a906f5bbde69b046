#include "fuzz/pack.hpp"

#include <nlohmann/json.hpp>

namespace hurray::runner::fuzz {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kPart = "fuzz.json";

void make_directory(const Path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) throw CannotRun(cat("cannot create ", directory.string(), ": ", error.message()));
}

Json json_of(const Values& values) {
  Json object = Json::object();
  for (const Value& value : values) {
    Json& json = object[value.name] = value.text;
    if (value.form == Value::Form::Hex) json = {{"hex", value.text}};
    if (value.form == Value::Form::Numbers) {
      json = {{"numbers", value.text}, {"type", value.format->name}};
    }
  }
  return object;
}

// The input goes in a file of its own, which hurray-inspect or a debugger can be given.
Json save_case(const Path& directory, const Case& c) {
  Json json = {{"id", c.id},
               {"description", c.description},
               {"operation", c.operation},
               {"grade", name(c.grade)},
               {"clauses", c.clauses},
               {"hint", c.hint},
               {"input", json_of(c.input)}};
  if (const Value* bytes = find_value(c.input, "bytes")) {
    const std::string file = c.id + (c.operation == "read_stream" ? ".hrrs" : ".hrry");
    make_directory((directory / file).parent_path());
    save(directory / file, bytes->bytes());
    json["input"]["bytes"] = {{"file", file}};
  }
  if (!c.features.empty()) json["features"] = c.features;
  if (c.needs_seek) json["needs_seek"] = true;
  if (c.grade == Grade::Accept) json["expect"] = json_of(c.expect);
  for (const Values& other : c.alternatives) json["alternatives"].push_back(json_of(other));
  if (c.grade == Grade::Either) {
    json["reference"] = {{"status", c.reference_accepts ? "accept" : "reject"}};
  }
  if (!c.twin.empty()) json.update({{"twin", c.twin}, {"edit", c.edit}});
  return json;
}

}  // namespace

void require_room_for_pack(const Path& directory) {
  std::error_code ignored;
  if (!fs::exists(directory, ignored)) {
    Path missing = fs::absolute(directory);
    while (!fs::exists(missing.parent_path(), ignored)) missing = missing.parent_path();
    require_writable({missing}, {});
  } else if (fs::is_directory(directory, ignored) && fs::is_empty(directory, ignored)) {
    require_writable({directory / kPart}, {});
  } else {
    throw CannotRun(cat(directory.string(),
                        " exists and is not an empty directory; delete it, or name another with "
                        "--output"));
  }
}

void save_pack(const Path& directory, const Suite& golden, const std::vector<const Case*>& cases) {
  make_directory(directory);
  Strings lines;
  for (const Case* c : cases) lines.push_back(save_case(directory, *c).dump());
  save(directory / kPart, "{\"cases\": [\n" + joined(lines, ",\n") + "\n]}\n");
  const Json manifest = {
      {"format", 1},
      {"suite_version", golden.version + "+fuzz"},
      {"note", kProvenance},
      {"specification",
       {{"version", golden.specification_version}, {"commit", golden.specification_commit}}},
      {"parts", {kPart}}};
  save(directory / "manifest.json", manifest.dump(1) + '\n');
}

}  // namespace hurray::runner::fuzz
