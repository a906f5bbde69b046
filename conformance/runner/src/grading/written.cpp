#include "grading/written.hpp"

namespace hurray::runner {

WrittenOutput read_back(const Case& /*c*/, ByteSpan /*output*/, const Path& /*path*/,
                        const conformance::Registry& /*registry*/, Profile /*profile*/) {
  return {{{"", std::nullopt, "the library cannot read streams and files back yet"}}, {}};
}

}  // namespace hurray::runner
