// What both HTML reports are made of. Arguments are plain text unless they are named `html`.
#pragma once

#include <string>

#include "grading/result.hpp"
#include "hurray/conformance/registry.hpp"

namespace hurray::runner::html {

std::string page(std::string_view title, std::string_view body_html);

/// The conclusion, in the colour of `mood`, and any notes.
std::string banner(std::string_view conclusion, Outcome mood, const Strings& notes);

/// A row of a <dl>; nothing if `text` is empty.
std::string fact(std::string_view term, std::string_view text);

/// The fault, if there is one, or else the outcome.
std::string badge(const CaseResult& result);

/// A coloured square. It links to `anchor` unless that is empty.
std::string square(const CaseResult& result, std::string_view anchor);

std::string clause_link(const conformance::Registry& registry, const std::string& id);

/// A failure with all its evidence, folded unless `open`.
std::string failure(const conformance::Registry& registry, const CaseResult& result,
                    std::string_view anchor, std::string_view context, std::string_view replay,
                    bool open);

/// The box that narrows the page to the elements of class "item" that hold some text.
std::string search_box();

}  // namespace hurray::runner::html
