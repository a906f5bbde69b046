// An implementation under test: started, greeted, and started again whenever it dies.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "testee/child.hpp"

namespace hurray::runner {

/// How the command line names a testee.
struct TesteeSpec {
  enum class Kind : std::uint8_t { Reference, Adapter, Library, Command, Connect, Python };

  Kind kind = Kind::Reference;
  std::string target = {};       ///< A path, a shell command, a module or a lone server's address.
  std::string interpreter = {};  ///< For a module. Empty for python3.
};

/// "reference", or the option without its dashes.
std::string_view name(TesteeSpec::Kind kind);

/// What a testee says in answer to `hello`, and how it was reached.
struct Identity {
  TesteeSpec spec;  ///< With the absolute path of a library or an interpreter.
  std::string name;
  std::string version;
  Names features;
  bool c_abi = false;
  Names visible;  ///< With `c_abi`: the fields that it can report, as in "shape[]".

  bool is_python() const { return spec.kind == TesteeSpec::Kind::Python; }
};

struct Answer {
  Reply reply;
  bool capped = false;  ///< The runner had to kill it.

  /// The testee broke after its previous reply and before it read this request. That is a fault of
  /// the previous case; `reply` comes from a new process.
  std::optional<Reply> aftermath = {};
};

/// The ways in which a testee can end badly once it has answered everything.
struct Farewell {
  std::optional<Reply> aftermath;  ///< It died of a signal.
  std::string note;                ///< It did something odd that costs nothing.
};

/// Only one may be running at a time: call stop() before asking another.
class Testee {
 public:
  /// Starts it. This and ask() throw CannotRun if it keeps failing to answer `hello`.
  Testee(const TesteeSpec& spec, const Caps& caps);

  const Identity& identity() const { return identity_; }

  /// To tell whose fault a crash is, the request may be sent a second time, after `undo`.
  Answer ask(const Request& request, const std::function<void()>& undo);
  Farewell stop();

 private:
  Reply start();
  Exchange exchange(const Request& request);

  Caps caps_;
  Identity identity_;
  Strings arguments_;
  std::unique_ptr<Child> child_;
  bool used_ = false;  // This process has answered a case.
};

}  // namespace hurray::runner
