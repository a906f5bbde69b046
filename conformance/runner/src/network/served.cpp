#include "network/served.hpp"

#include <algorithm>

namespace hurray::runner::network {

Served::Served(std::string address, bool wants_reference, const Selection& selection,
               const GradingRules& rules)
    : stop_seconds_(rules.caps.start_seconds) {
  const auto first = std::find_if(selection.begin(), selection.end(),
                                  [](const Case* c) { return is_server_case(*c); });
  if (first == selection.end()) return;
  if (address.empty()) {
    const std::optional<Path> program = ReferenceServer::program();
    if (!wants_reference || !program) return;
    const Value* fixture = find_value((*first)->input, "fixture");
    if (fixture == nullptr || fixture->form != Value::Form::File) {
      throw CannotRun("case " + (*first)->id + " names no fixture file");
    }
    address = reference_.emplace(*program, fixture->text, rules.caps.start_seconds).address();
  }
  examiner_.emplace(address, rules);
}

void Served::settle_claims(Names& features) const {
  std::erase_if(features, [](const std::string& feature) { return feature.starts_with(kServer); });
  if (examiner_) features.insert(examiner_->features().begin(), examiner_->features().end());
}

void Served::finish(Strings& notes) {
  if (reference_ && !reference_->stop(stop_seconds_)) {
    notes.emplace_back("The reference server did not stop cleanly.");
  }
}

}  // namespace hurray::runner::network
