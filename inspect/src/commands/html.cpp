// --html: one page that fetches nothing. All that comes from the input is JSON inside it, which
// page/page.js turns into text nodes and never into markup.
#include <algorithm>
#include <cmath>
#include <map>

#include "commands/commands.hpp"
#include "commands/report.hpp"
#include "page/assets.hpp"
#include "page/picture.hpp"
#include "page/sections.hpp"
#include "survey/descriptors.hpp"
#include "tensor/check.hpp"
#include "tensor/views.hpp"
#include "text/describe.hpp"
#include "text/json.hpp"

namespace hurray::inspect {
namespace {

constexpr std::size_t kPictureBytes = 1400 << 10;
constexpr std::size_t kLongestMessage = 500;

class PageData {
 public:
  PageData(const Contents& contents, const Options& options, const Findings& findings)
      : contents_(contents), options_(options), findings_(findings) {}

  std::string json() {
    std::vector<std::uint64_t> offsets;
    for (const Fault& fault : findings_.faults) {
      if (fault.error.offset()) offsets.push_back(*fault.error.offset());
    }
    std::ranges::sort(offsets);
    std::vector<std::string> sections;
    for (const PageSection& section : page_sections(contents_, offsets)) {
      sections.push_back(section_json(section));
    }
    const Input& input = contents_.input();
    return json::object({{"title", json::string(input.label)},
                         {"kind", json::string(name(input.kind))},
                         {"size", cat(input.bytes().size())},
                         {"tensors", cat(findings_.tensors)},
                         {"faultCount", cat(findings_.faults.size())},
                         {"faults", faults_json()},
                         {"notes", notes_json()},
                         {"sections", json::list(sections)},
                         {"orders", json::list(orders_)}});
  }

 private:
  std::string faults_json() const {
    PageBudget budget(200 << 10);
    std::vector<std::string> faults;
    for (const Fault& fault : findings_.faults) {
      std::string one =
          json::object({{"text", short_string(fault.error.to_string(), kLongestMessage)},
                        {"offset", json::number_or_null(fault.error.offset())}});
      if (!budget.take(one)) break;
      faults.push_back(std::move(one));
    }
    return json::list(faults);
  }

  std::string notes_json() const {
    constexpr std::size_t kMostNotes = 50;
    std::vector<std::string> notes;
    for (const std::string& note : findings_.notes) {
      notes.push_back(notes.size() < kMostNotes ? short_string(note, kLongestMessage)
                                                : json::string("--validate prints more notes"));
      if (notes.size() > kMostNotes) break;
    }
    return json::list(notes);
  }

  std::string section_json(const PageSection& section) {
    constexpr std::size_t kLongestName = 120;
    return cat("{",
               json::members({{"kind", json::string(section.kind)},
                              {"title", short_string(printable(section.title), kLongestName)},
                              {"offset", cat(section.region.offset)},
                              {"size", cat(section.region.size)},
                              {"rows", json::list(section.rows)},
                              {"rowsLeftOut", cat(section.rows_left_out)}}),
               section.entry ? tensor_members(*section.entry) : "", "}");
  }

  std::string tensor_members(std::size_t position) {
    const Entry& entry = contents_.entries()[position];
    const Result<Descriptor> descriptor =
        decode_at(contents_.input().bytes(), entry.descriptor.offset);
    if (!descriptor) return "";
    const std::string about = cat(
        name(descriptor->type), " ", shape_text(descriptor->shape), ", ", layout_text(*descriptor),
        descriptor->quantization ? ", " + quantization_text(*descriptor) : "");
    return cat(R"(, "about": )", short_string(about, 160), ", ", picture_members(position));
  }

  std::string picture_members(std::size_t position) {
    const auto instead = [](const std::string& why) {
      return json::members({{"noPicture", short_string(why, 160)}});
    };
    if (for_pictures_.is_spent()) return json::members({{"isLeftOut", "true"}});
    const Result<Item> item = contents_.item(position);
    if (!item) return instead("it cannot be read");
    if (is_group(item->tensor.descriptor)) return instead("a group has no values of its own");
    const Result<Pictures> pictures = draw(*item, options_, picture_side());
    if (!pictures) return instead(about_values(*item, pictures.error()).message());
    const auto [order, is_new] = order_numbers_.emplace(pictures->order, orders_.size());
    if (is_new) orders_.push_back(pictures->order);
    for_pictures_.take(pictures->values + (is_new ? pictures->order : ""));
    return json::members({{"values", pictures->values}, {"order", cat(order->second)}});
  }

  // The more tensors, the smaller each picture. A cell takes two bytes.
  std::uint64_t picture_side() const {
    const double cells = 0.4 * kPictureBytes / static_cast<double>(findings_.tensors);
    return static_cast<std::uint64_t>(std::clamp(std::sqrt(cells), 12.0, 64.0));
  }

  const Contents& contents_;
  const Options& options_;
  const Findings& findings_;
  PageBudget for_pictures_{kPictureBytes};
  std::vector<std::string> orders_;
  std::map<std::string, std::size_t> order_numbers_;
};

// Inside a script element, only a "<" could end it.
std::string page_with(const std::string& data) {
  constexpr std::string_view kPlace = "<!--data-->";
  const std::size_t place = kPageTemplate.find(kPlace);
  std::string page(kPageTemplate.substr(0, place));
  for (const char c : data)
    page += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return page.append(kPageTemplate.substr(place + kPlace.size()));
}

}  // namespace

Exit write_page(const Input& input, const Options& options) {
  const Contents contents(input, options);
  Findings findings = check_contents(contents, options);
  for (const Fault& refusal : findings.refusals) findings.notes.push_back(refusal.error.message());
  const std::string page = page_with(PageData(contents, options, findings).json());
  const Status saved = save_output(options.output, [&](const ByteSink& sink) -> Status {
    HURRAY_TRY(input.check_unchanged());
    const ByteSpan bytes(reinterpret_cast<const std::uint8_t*>(page.data()), page.size());
    return sink({&bytes, 1});
  });
  if (!saved) return report_trouble(saved.error(), options);
  if (options.json) print(cat("{", errors_json(findings.faults), "}\n"));
  return report(input, findings.faults);
}

}  // namespace hurray::inspect
