// hurray-host puts a shared library behind the pipe protocol. It links none of the reference
// library, so that the suite can never grade itself by accident.

#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

#include "pipes.hpp"
#include "testee.hpp"

namespace hurray::host {
namespace {

constexpr const char* kUsage =
    "usage: hurray-host --adapter FILE   a library that exports hurray_adapter()\n"
    "       hurray-host --library FILE   a library that exports Hurray's standard C ABI\n"
    "Answers the pipe protocol on standard input and output. hurray-conformance starts it.\n";

using Loader = std::unique_ptr<Testee> (*)(const std::string& path);

Reply greet(const Request& request, const Testee& testee) {
  const std::string* protocol = request.find("protocol");
  if (protocol != nullptr && *protocol != "1") {
    throw Refusal{Status::kUnsupported, "this host speaks protocol 1, not " + *protocol};
  }
  Reply reply{Status::kAccept, "", testee.hello()};
  reply.put("protocol", "1");
  return reply;
}

void serve(Loader load, const std::string& path) {
  Pipes pipes;  // Before loading, since a library's constructors may print.
  std::unique_ptr<Testee> testee;
  const auto answer = [&](const Request& request) -> Reply {
    try {
      if (!testee) testee = load(path);
      return request.operation == "hello" ? greet(request, *testee) : testee->answer(request);
    } catch (const Refusal& refusal) {
      return {refusal.status, refusal.message, refusal.values};
    } catch (const std::exception& error) {
      return {Status::kCrash, std::string("uncaught exception: ") + error.what(), {}};
    } catch (...) {
      return {Status::kCrash, "uncaught exception", {}};
    }
  };
  while (const std::optional<Request> request = pipes.read()) pipes.write(answer(*request));
}

}  // namespace
}  // namespace hurray::host

int main(int argc, char** argv) {
  namespace host = hurray::host;
  const std::string_view flag = argc > 1 ? argv[1] : "";
  if (flag == "--help") {
    std::fputs(host::kUsage, stdout);
    return 0;
  }
  if (argc != 3 || (flag != "--adapter" && flag != "--library")) {
    std::fputs(host::kUsage, stderr);
    return 2;
  }
  try {
    host::serve(flag == "--adapter" ? host::load_adapter : host::load_library, argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "hurray-host: %s\n", error.what());
    return 2;
  }
}
