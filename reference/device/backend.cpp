#include "device/backend.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace hurray::device {
namespace {

Error lacks(Device kind, const char* what) {
  return {ErrorKind::Unsupported, cat("the ", name(kind), " back end has no ", what)};
}

}  // namespace

Result<Handle> Backend::sub_buffer(void* /*memory*/, std::size_t /*offset*/, std::size_t /*size*/) {
  return lacks(kind, "sub-buffers");
}

Result<IpcHandle> Backend::export_memory(void* /*memory*/, std::size_t /*kept*/) {
  return lacks(kind, "IPC handles");
}

Result<Handle> Backend::import_memory(const IpcHandle& /*handle*/, std::size_t /*size*/) {
  return lacks(kind, "IPC handles");
}

Result<SharedEvent> Backend::export_event(void* /*stream*/) { return lacks(kind, "IPC events"); }

Result<Handle> Backend::import_event(const IpcHandle& /*handle*/) {
  return lacks(kind, "IPC events");
}

Error unavailable(const char* api, const Text& why) {
  return {ErrorKind::Unsupported, cat(api, " is not available: ", why)};
}

#ifdef _WIN32

Result<void*> load_library(const char* api, const char* file) {
  // The flag keeps the working directory out of the search.
  if (void* library = LoadLibraryExA(file, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS))
    return library;
  return unavailable(api, cat("its driver cannot be loaded (", file, ")"));
}

void* find_symbol(void* library, const char* symbol) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), symbol));
}

#else

Result<void*> load_library(const char* api, const char* file) {
  if (void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL)) return library;
  const char* why = dlerror();
  return unavailable(api, cat("its driver cannot be loaded (", why != nullptr ? why : file, ")"));
}

void* find_symbol(void* library, const char* symbol) { return dlsym(library, symbol); }

#endif

}  // namespace hurray::device
