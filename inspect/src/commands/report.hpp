// What the commands share: which tensors they are about, and how they end.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "survey/contents.hpp"

namespace hurray::inspect {

struct Targets {
  std::vector<std::size_t> positions;    ///< Each can be read.
  std::optional<std::string> subscript;  ///< What NAME had between brackets.
  std::vector<Fault> faults;             ///< Of the input, and of what was asked for and is absent.
};

/// The tensor that NAME names, or without a NAME, all that are selected.
Targets find_targets(const Contents& contents, const Options& options);

/// Calls `visit` with each target. If that fails, the error joins the faults.
void for_each_target(const Contents& contents, Targets& targets,
                     FunctionRef<Status(const Item&)> visit);

std::string fault_json(const Fault& fault);

/// The JSON members "error", which is the first fault that is as severe as `fatal`, and "errors".
std::string errors_json(std::span<const Fault> faults, Severity fatal = Severity::Unreadable);

/// Prints the faults on standard error, those less severe than `fatal` as notes, and what to try
/// next. Gives the exit status.
Exit report(const Input& input, std::span<const Fault> faults,
            Severity fatal = Severity::Unreadable);

/// Prints an error that kept a command from doing anything.
Exit report_trouble(const Error& error, const Options& options);

}  // namespace hurray::inspect
