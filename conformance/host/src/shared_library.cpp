#include "shared_library.hpp"

#include <dlfcn.h>

#include "message.hpp"

namespace hurray::host {

SharedLibrary::SharedLibrary(const std::string& path)
    // Given no slash, dlopen would search the system, and we might grade some other library.
    : path_(path.find('/') == std::string::npos ? "./" + path : path),
      handle_(dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    const char* why = dlerror();
    throw Refusal{Status::kUnsupported, "cannot load " + path + ": " + (why != nullptr ? why : "")};
  }
}

void* SharedLibrary::address_of(const char* name) const { return dlsym(handle_, name); }

}  // namespace hurray::host
