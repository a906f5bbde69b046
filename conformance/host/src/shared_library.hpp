#pragma once

#include <string>

namespace hurray::host {

/// A loaded shared library. It is never unloaded: many runtimes do not survive that.
class SharedLibrary {
 public:
  /// Loads the file at `path`, which is never searched for. Throws a Refusal that says why not.
  explicit SharedLibrary(const std::string& path);

  const std::string& path() const { return path_; }

  /// The function of that name, or null.
  template <typename Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  std::string path_;
  void* handle_;
};

}  // namespace hurray::host
