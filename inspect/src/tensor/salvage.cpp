#include "tensor/salvage.hpp"

#include <list>
#include <map>
#include <set>

#include "survey/line_ends.hpp"
#include "tensor/check.hpp"
#include "text/describe.hpp"

namespace hurray::inspect {
namespace {

class Digests {
 public:
  explicit Digests(const KvList& kv) {
    if (Result<std::vector<TensorDigest>> stored = read_digests(kv)) list_ = std::move(*stored);
    for (const TensorDigest& digest : list_) {
      by_name_.emplace(digest.name, digest.crc32c);
      by_value_[digest.crc32c].push_back(digest.name);
    }
  }

  const std::vector<TensorDigest>& list() const { return list_; }

  // Whether the entry is as it was written, if the digests tell. They also give back a lost name.
  std::optional<bool> vouch(ByteSpan input, const Entry& entry, Fate& fate) {
    const auto named = by_name_.find(entry.name);
    if (list_.empty() || (entry.naming == Naming::Index && named == by_name_.end())) return {};
    const std::uint32_t actual = digest_of(input, entry);
    if (entry.naming == Naming::Index) return named->second == actual;
    const auto alike = by_value_.find(actual);
    if (alike == by_value_.end()) return false;
    // Tensors with equal bytes take their names in write order, and any order would do.
    if (!alike->second.empty()) {
      fate = {std::string(alike->second.front()), Naming::Index};
      alike->second.pop_front();
    }
    return true;
  }

 private:
  std::vector<TensorDigest> list_;
  std::map<std::string_view, std::uint32_t> by_name_;
  std::map<std::uint32_t, std::list<std::string_view>> by_value_;  // The names not given out yet.
};

bool holds_an_lf(ByteSpan input, const Entry& entry) {
  const Region whole{entry.descriptor.offset, end_of(entry) - entry.descriptor.offset};
  return as_text(bytes_at(input, whole)).find('\n') != std::string::npos;
}

}  // namespace

Salvage judge(const Contents& contents, const Options& options) {
  const ByteSpan input = contents.input().bytes();
  const std::vector<Entry>& entries = contents.entries();
  std::map<std::string, std::string> faults;
  for (const Fault& fault : check_data(contents, options).faults) {
    if (!fault.tensor || fault.severity == Severity::Private) continue;
    const std::string text = fault.error.to_string();
    const std::string subject = cat("tensor ", in_quotes(*fault.tensor), ": ");
    faults.emplace(*fault.tensor, text.substr(text.starts_with(subject) ? subject.size() : 0));
  }
  const bool lost_lone_crs = contents.survey().line_ends == LineEnds::CrLfToLf && lacks_crs(input);
  Digests digests(contents.survey().kv);

  Salvage salvage;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    Fate& fate = salvage.fates.emplace_back(Fate{entry.name, entry.naming});
    if (!contents.is_selected(i)) continue;
    if (const auto fault = faults.find(entry.name); fault != faults.end()) {
      fate.loss = fault->second;
    } else if (!entry.readable) {
      fate.loss = "not all of its members are there";
    } else if (const std::optional<bool> is_intact = digests.vouch(input, entry, fate)) {
      if (!*is_intact) fate.loss = "its bytes do not have the digest that was stored for them";
    } else if (!entry.doubt.empty()) {
      fate.loss = "its data is in doubt: " + entry.doubt;
    } else if (lost_lone_crs && holds_an_lf(input, entry)) {
      fate.loss = "its data is in doubt: it holds an LF, which may have been a CR";
    }
  }
  for (std::size_t i = entries.size(); i-- > 0;) {
    if (!entries[i].head || salvage.fates[i].loss.empty()) continue;
    std::string& loss = salvage.fates[*entries[i].head].loss;
    if (loss.empty()) loss = cat("its member ", in_quotes(salvage.fates[i].name), " is lost");
  }

  std::set<std::string_view> found;
  for (const Fate& fate : salvage.fates) found.insert(fate.name);
  for (const TensorDigest& digest : digests.list()) {
    if (!contents.is_narrowed() && !found.contains(digest.name))
      salvage.absent.push_back(digest.name);
  }
  return salvage;
}

}  // namespace hurray::inspect
