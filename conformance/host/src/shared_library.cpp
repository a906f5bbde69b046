#include "shared_library.hpp"

#include <filesystem>

#include "message.hpp"
#include "system/system.hpp"

namespace hurray::host {

SharedLibrary::SharedLibrary(const std::string& path)
    // The system would search for a bare name, and we might grade some other library.
    : path_(std::filesystem::path(path).has_parent_path() ? path : "./" + path) {
  std::string why;
  handle_ = os::load_library(path_, why);
  if (handle_ == nullptr) throw Refusal{Status::kUnsupported, "cannot load " + path + ": " + why};
}

void* SharedLibrary::address_of(const char* name) const { return os::find_symbol(handle_, name); }

}  // namespace hurray::host
