#include "testee/testee.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "support/files.hpp"

namespace hurray::runner {
namespace {

using Kind = TesteeSpec::Kind;

Names names_in(std::string_view list) {
  Names names;
  for (const std::string_view word : split(list)) names.emplace(word);
  return names;
}

Reply after_replying(Reply reply) {
  reply.message = "replied, and then " + reply.message;
  return reply;
}

bool is_program(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

// As a shell finds it. Links are not followed, since a virtual environment's python is one.
Path find_interpreter(const std::string& given) {
  const std::string program = given.empty() ? "python3" : given;
  if (program.find('/') != std::string::npos) {
    if (is_program(program)) return std::filesystem::absolute(program);
    throw CannotRun(fmt::format("--interpreter {}: there is no such program", program));
  }
  const char* directories = std::getenv("PATH");
  for (const std::string_view directory : split(directories != nullptr ? directories : "", ":")) {
    const Path path = Path(directory) / program;
    if (is_program(path)) return std::filesystem::absolute(path);
  }
  throw CannotRun(fmt::format(
      "there is no {} on PATH; give the path of the package's Python with --interpreter", program));
}

}  // namespace

std::string_view name(Kind kind) {
  constexpr std::string_view kNames[] = {"reference", "adapter", "library",
                                         "command",   "connect", "python"};
  return kNames[static_cast<int>(kind)];
}

Testee::Testee(const TesteeSpec& spec, const Caps& caps) : caps_(caps) {
  identity_.spec = spec;
  std::string& target = identity_.spec.target;
  if (spec.kind == Kind::Reference) target = installed("libexec/hurray/reference-adapter.so");
  if (trimmed(target).empty()) throw CannotRun(fmt::format("--{} is empty", name(spec.kind)));
  if (spec.kind == Kind::Command) {
    arguments_ = {"/bin/sh", "-c", target};
  } else if (spec.kind == Kind::Python) {
    identity_.spec.interpreter = find_interpreter(spec.interpreter);
    arguments_ = {identity_.spec.interpreter, "-B",
                  installed("share/hurray/python/hurray_python_testee/__main__.py"), target};
  } else {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(target, ignored)) {
      throw CannotRun(fmt::format("--{} {}: there is no such file", name(spec.kind), target));
    }
    target = std::filesystem::absolute(target);  // Else dlopen() would search for a bare name.
    arguments_ = {installed("libexec/hurray/hurray-host"),
                  spec.kind == Kind::Library ? "--library" : "--adapter", target};
  }

  const Reply hello = start();
  identity_.name = shortened(hello.value("name"), 100);
  if (identity_.name.empty()) identity_.name = "unnamed";
  identity_.version = shortened(hello.value("version"), 100);
  identity_.features = names_in(hello.value("features"));
  identity_.c_abi = hello.value("abi") == "c";
  identity_.visible = names_in(hello.value("visible"));
}

Reply Testee::start() {
  constexpr int kAttempts = 3;
  used_ = false;
  for (int attempt = 1;; ++attempt) {
    child_.reset();
    child_ = std::make_unique<Child>(arguments_, caps_);
    const Exchange hello = child_->exchange({"hello", {{"protocol", "1"}}}, caps_.start_seconds);
    const Reply& reply = hello.reply;
    if (reply.status == Reply::Status::Accept && trimmed(reply.value("protocol")) == "1") {
      return reply;
    }
    if (hello.ended && !hello.capped && attempt < kAttempts) continue;

    const TesteeSpec& spec = identity_.spec;
    if (spec.kind == Kind::Python && reply.status == Reply::Status::Reject) {
      throw CannotRun(
          fmt::format("--python {}: {}\nThe interpreter was {}; --interpreter names another.",
                      spec.target, reply.message, spec.interpreter));
    }
    std::string why = reply.message;
    if (reply.status == Reply::Status::Timeout) {
      why += "; does it flush its standard output after each reply? (--start-timeout)";
    } else if (reply.status == Reply::Status::Accept) {
      why = fmt::format("gave the protocol \"{}\", expected \"1\"",
                        shortened(reply.value("protocol"), 20));
    } else if (!hello.ended) {
      why = fmt::format("said: {} {}", name(reply.status), reply.message);
    }
    const std::string log = child_->log();
    throw CannotRun(fmt::format("the testee ({}) failed at hello{}: it {}{}", spec.target,
                                attempt > 1 ? fmt::format(" {} times", attempt) : "", why,
                                log.empty() ? "" : "\nIts standard error ends:\n" + log));
  }
}

Exchange Testee::exchange(const Request& request) {
  if (!child_) start();
  Exchange result = child_->exchange(request, caps_.seconds * request.allowance);
  // After a caught panic too, nobody knows what state the process is in.
  if (result.reply.broke()) child_.reset();
  used_ = child_ != nullptr;
  return result;
}

Answer Testee::ask(const Request& request, const std::function<void()>& undo) {
  const bool was_used = used_;
  Exchange first = exchange(request);
  if (!first.ended || !was_used) return {std::move(first.reply), first.capped};

  undo();
  if (first.unread) {
    Exchange second = exchange(request);
    return {std::move(second.reply), second.capped, after_replying(std::move(first.reply))};
  }
  if (first.reply.status == Reply::Status::Crash && !exchange(request).reply.broke()) {
    first.reply.message += "; a new process did not, so earlier cases may have a part in it";
  }
  return {std::move(first.reply), first.capped};
}

Farewell Testee::stop() {
  Farewell farewell;
  if (!child_) return farewell;
  const std::optional<Ending> ending = child_->finish();
  if (!ending) {
    farewell.note = "The testee did not exit when its input ended, and was killed.";
  } else if (ending->by_signal && used_) {
    farewell.aftermath = after_replying({Reply::Status::Crash, ending->text, {}, child_->log()});
  } else if (!ending->clean) {
    farewell.note = fmt::format("When its input ended, the testee {}.", ending->text);
    if (const std::string log = child_->log(); !log.empty()) farewell.note += "\n" + log;
  }
  child_.reset();
  used_ = false;
  return farewell;
}

}  // namespace hurray::runner
