#include "hurray/core/error.hpp"

#include <array>
#include <utility>

namespace hurray {
namespace {

struct KindInfo {
  std::string_view name;
  std::string_view summary;
};

constexpr std::array kKinds = {
#define HURRAY_ERROR_KIND(name, summary) KindInfo{#name, summary},
#include "hurray/core/error_kinds.def"
#undef HURRAY_ERROR_KIND
};

}  // namespace

std::string_view name(ErrorKind kind) { return kKinds.at(static_cast<std::size_t>(kind)).name; }

std::string_view summary(ErrorKind kind) {
  return kKinds.at(static_cast<std::size_t>(kind)).summary;
}

struct Error::Details {
  ErrorKind kind;
  Clause clause;
  std::string message;
  std::string field = {};
  std::string expected = {};
  std::string actual = {};
  std::optional<std::uint64_t> offset = {};
};

void Error::Delete::operator()(Details* details) const { delete details; }

Error::Error(Details details) : details_(new Details(std::move(details))) {}

Error::Error(const Error& other)
    : details_(other.details_ ? new Details(*other.details_) : nullptr) {}

Error& Error::operator=(const Error& other) { return *this = Error(other); }

Error::Error(ErrorKind kind, Clause clause, const Text& field, const Text& expected,
             const Text& actual)
    : Error(Details{kind, clause,
                    cat(summary(kind), ": ", field, " is ", actual, ", expected ", expected),
                    field.str(), expected.str(), actual.str()}) {}

Error::Error(ErrorKind kind, const Text& detail, Clause clause)
    : Error(Details{kind, clause, cat(summary(kind), ": ", detail)}) {}

ErrorKind Error::kind() const { return details_->kind; }
Clause Error::clause() const { return details_->clause; }
const std::string& Error::field() const { return details_->field; }
const std::string& Error::expected() const { return details_->expected; }
const std::string& Error::actual() const { return details_->actual; }
std::optional<std::uint64_t> Error::offset() const { return details_->offset; }
std::string Error::message() const { return details_->message; }

std::string Error::to_string() const {
  std::string text = message();
  if (const auto byte = offset()) text += cat(" (at byte ", *byte, ")");
  if (!clause().id.empty()) text += cat(" [", clause().id, "]");
  return text;
}

Error Error::at(std::uint64_t offset) const {
  Details details = *details_;
  details.offset = offset;
  return Error(std::move(details));
}

Error Error::within(const Text& context) const {
  Details details = *details_;
  details.message = cat(context, ": ", details.message);
  return Error(std::move(details));
}

}  // namespace hurray
