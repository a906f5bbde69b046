// --recover: writes the tensors that are sound, and says what was lost or renamed.
#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "hurray/io/file_writer.hpp"
#include "hurray/io/stream.hpp"
#include "survey/descriptors.hpp"
#include "survey/line_ends.hpp"
#include "tensor/salvage.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

// `names` are those of the tensor and of the members below it.
using Write = FunctionRef<Status(const Tensor& tensor, std::span<const std::string> names)>;

// judge() has been strict, but for private layouts, which are carried over.
const DescriptorOptions kAsJudged{.mode = Mode::Permissive};

class Recovery {
 public:
  Recovery(const Contents& contents, std::vector<Fault> damage, const Options& options)
      : contents_(contents), damage_(std::move(damage)), salvage_(judge(contents, options)) {}

  Status write_file(const ByteSink& sink) {
    const Survey& survey = contents_.survey();
    HURRAY_ASSIGN(FileWriter writer,
                  FileWriter::open(sink, {.kv = survey.kv,
                                          .alignment = survey.header.data_buffer_alignment,
                                          .descriptor = kAsJudged}));
    HURRAY_TRY(write_sound([&](const Tensor& tensor, std::span<const std::string> names) {
      return writer.write(names[0], tensor, names.subspan(1));
    }));
    return writer.finish();
  }

  Status write_stream(const ByteSink& sink) {
    if (contents_.input().kind == Kind::File)
      notes_.emplace_back("a stream holds no names and no metadata");
    StreamWriter writer(sink, kAsJudged);
    return write_sound([&](const Tensor& tensor, auto /*names*/) { return writer.write(tensor); });
  }

  bool found_nothing() const { return found_nothing_; }

  void print_text(const std::string& path) const {
    for (const Fault& fault : damage_) print(cat("damage: ", fault.error.to_string(), "\n"));
    for (const auto& [name, why] : losses()) print(cat("lost: ", in_quotes(name), ": ", why, "\n"));
    for (const std::size_t i : renamed()) {
      print(cat("renamed: the tensor at byte ", contents_.entries()[i].descriptor.offset,
                " has lost its name, and is saved as ", in_quotes(salvage_.fates[i].name), "\n"));
    }
    for (const std::string& note : notes()) print(cat("note: ", note, "\n"));
    if (found_nothing_) return;
    print(cat(printable(path), ": saved ", counted(saved_.size(), "tensor"), ", lost ",
              contents_.survey().may_lack_tensors ? "at least " : "", losses().size(), "\n"));
  }

  void print_json(const Status& status) const {
    std::vector<std::string> saved;
    std::vector<std::string> lost;
    std::vector<std::string> unnamed;
    std::vector<std::string> damage;
    for (const std::size_t i : saved_) saved.push_back(salvage_.fates[i].name);
    for (const auto& [name, why] : losses()) {
      lost.push_back(json::object({{"name", json::string(name)}, {"reason", json::string(why)}}));
    }
    for (const std::size_t i : renamed()) {
      unnamed.push_back(
          json::object({{"name", json::string(salvage_.fates[i].name)},
                        {"offset", json::number(contents_.entries()[i].descriptor.offset)}}));
    }
    for (const Fault& fault : damage_) damage.push_back(fault_json(fault));
    const bool is_complete = status && lost.empty() && unnamed.empty() && notes().empty();
    print(json::object({{"complete", json::boolean(is_complete)},
                        {"damage", json::list(damage)},
                        {"saved", json::strings(saved)},
                        {"lost", json::list(lost)},
                        {"renamed", json::list(unnamed)},
                        {"notes", json::strings(notes())},
                        {"error", json::error(status)}}) +
          "\n");
  }

 private:
  // The sound members of a lost head are saved as tensors of their own.
  Status write_sound(Write write) {
    const std::vector<Entry>& entries = contents_.entries();
    for (std::size_t i = 0; i < entries.size();) {
      if (!contents_.is_selected(i) || !salvage_.fates[i].loss.empty()) {
        ++i;
        continue;
      }
      std::vector<std::string> names;
      for (const Fate& fate : std::span(salvage_.fates).subspan(i, entries[i].parts)) {
        names.push_back(fate.name);
      }
      HURRAY_ASSIGN(const Item item, contents_.item(i));
      const Status written = write(item.tensor, names);
      if (!written && written.error().kind() == ErrorKind::Io) return written;
      if (!written)
        salvage_.fates[i].loss = "the writer refuses it: " + written.error().to_string();
      for (std::size_t k = 0; written && k < names.size(); ++k) saved_.push_back(i++);
    }
    found_nothing_ = saved_.empty() && (!damage_.empty() || !entries.empty());
    if (found_nothing_)
      return Error(ErrorKind::NotFound, "nothing could be saved, so no file was written");
    return contents_.input().check_unchanged();
  }

  std::vector<std::pair<std::string, std::string>> losses() const {
    std::vector<std::pair<std::string, std::string>> all;
    for (const Fate& fate : salvage_.fates) {
      if (!fate.loss.empty()) all.emplace_back(fate.name, fate.loss);
    }
    for (const std::string& name : salvage_.absent) {
      all.emplace_back(name, "it has a digest, and no tensor that was found has that digest");
    }
    return all;
  }

  std::vector<std::size_t> saved_with(Naming naming) const {
    std::vector<std::size_t> positions;
    for (const std::size_t i : saved_) {
      if (salvage_.fates[i].naming == naming) positions.push_back(i);
    }
    return positions;
  }

  // A stream never had names.
  std::vector<std::size_t> renamed() const {
    if (contents_.input().kind != Kind::File) return {};
    return saved_with(Naming::Position);
  }

  std::vector<std::string> notes() const {
    const Survey& survey = contents_.survey();
    std::vector<std::string> all = notes_;
    const std::uint64_t hint = survey.header.tensor_count_hint;
    if (survey.may_lack_tensors && hint == kUnknownTensorCount) {
      all.emplace_back("there may have been more tensors than were found");
    } else if (survey.may_lack_tensors && hint > survey.entries.size()) {
      all.push_back(cat("the header announces ", counted(hint, "tensor"), ", of which ",
                        hint - survey.entries.size(), " were not found at all"));
    }
    if (!survey.kv_is_whole) {
      all.push_back(survey.kv.empty() ? "the metadata is lost"
                                      : "the metadata after the key " +
                                            in_quotes(survey.kv.back().key) + " is lost");
    }
    if (const std::size_t count = saved_with(Naming::UncheckedIndex).size(); count > 0) {
      all.push_back(cat("the index has no checksum that holds, so check the ",
                        counted(count, "name"), " taken from it"));
    }
    for (const std::size_t i : saved_) {
      const auto oversized = oversized_buffer(contents_.input().bytes(), survey.entries[i]);
      if (!oversized) continue;
      all.push_back(cat("check the shape of ", in_quotes(salvage_.fates[i].name), ": ",
                        oversized->field(), " is far larger than ", oversized->expected()));
    }
    return all;
  }

  const Contents& contents_;
  std::vector<Fault> damage_;
  Salvage salvage_;
  std::vector<std::size_t> saved_;
  std::vector<std::string> notes_;
  bool found_nothing_ = false;
};

Exit save_sound_tensors(const Contents& contents, std::vector<Fault> damage,
                        const Options& options) {
  Recovery recovery(contents, std::move(damage), options);
  const Status status = save_output(options.output, [&](const ByteSink& sink) {
    return options.output.ends_with(".hrrs") ? recovery.write_stream(sink)
                                             : recovery.write_file(sink);
  });
  if (!status && !recovery.found_nothing()) return report_trouble(status.error(), options);
  if (options.json) {
    recovery.print_json(status);
  } else {
    recovery.print_text(options.output);
  }
  if (!status) print_failure(contents.input(), status.error());
  return status ? Exit::Yes : Exit::No;
}

}  // namespace

Exit recover(const Input& input, const Options& options) {
  const Contents contents(input, options, Search::ToTheEnd);
  const Survey& survey = contents.survey();
  if (!survey.has_data && !survey.entries.empty()) {
    return report_trouble(
        Error(ErrorKind::InvalidArgument,
              cat(input.label, ": it was read as ", input.kind == Kind::Messages ? "" : "a ",
                  name(input.kind), ", and --recover takes a file or a stream")),
        options);
  }
  if (survey.line_ends != LineEnds::LfToCrLf) {
    return save_sound_tensors(contents, contents.general_faults(), options);
  }
  // Converting back restores every byte, or shows as missing bytes where it does not.
  Input restored = input;
  Result<Buffer> bytes = without_added_crs(input.bytes());
  if (!bytes) return report_trouble(bytes.error(), options);
  restored.data = std::move(*bytes);
  return save_sound_tensors(Contents(restored, options, Search::ToTheEnd), survey.faults, options);
}

}  // namespace hurray::inspect
