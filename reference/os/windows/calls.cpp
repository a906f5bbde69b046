#include "os/windows/calls.hpp"

#include <fcntl.h>
#include <io.h>

#include <cstdlib>
#include <system_error>

namespace hurray::os {
namespace {

constexpr DWORD kLongestPath = 32768;

// The text that `call` writes into a buffer, whose length it gives. Empty if it fails.
std::wstring path_from(FunctionRef<DWORD(wchar_t*, DWORD)> call) {
  std::wstring path(kLongestPath, L'\0');
  const DWORD length = call(path.data(), kLongestPath);
  return path.substr(0, length < kLongestPath ? length : 0);
}

}  // namespace

Error system_error(const char* action, DWORD code) {
  const bool absent = code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND;
  // The system's text is in its own code page, and may be a sentence with a line end.
  std::string text = std::system_category().message(static_cast<int>(code));
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return {absent ? ErrorKind::NotFound : ErrorKind::Io,
          cat("cannot ", action, ": ", printable(text))};
}

Result<std::wstring> native_path(const std::string& path) {
  HURRAY_TRY(check_path(path));
  const std::wstring wide = path_from([&](wchar_t* text, DWORD size) {
    return static_cast<DWORD>(MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path.c_str(), -1,
                                                  text, static_cast<int>(size)));
  });
  HURRAY_EXPECT(!wide.empty(), InvalidArgument, "the path", "UTF-8 of at most 32766 characters",
                "something else");
  const std::wstring full = path_from([&](wchar_t* text, DWORD size) {
    return GetFullPathNameW(wide.c_str(), size, text, nullptr);
  });
  if (full.empty()) return system_error("find it");
  // The prefix lifts the limit of 260 characters. Devices, such as NUL and pipes, have theirs.
  if (full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) return full;
  return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

Fd adopt(HANDLE handle) {
  if (handle == INVALID_HANDLE_VALUE) return Fd();
  Fd fd(_open_osfhandle(reinterpret_cast<intptr_t>(handle), _O_NOINHERIT));
  if (!fd.is_open()) {
    CloseHandle(handle);
    SetLastError(ERROR_TOO_MANY_OPEN_FILES);
  }
  return fd;
}

HANDLE handle_of(int fd) {
#ifdef _UCRT
  // This C runtime would end the process for a descriptor that is not open.
  const auto handler = _set_thread_local_invalid_parameter_handler(
      [](const wchar_t*, const wchar_t*, const wchar_t*, unsigned, uintptr_t) {});
  const intptr_t handle = _get_osfhandle(fd);
  _set_thread_local_invalid_parameter_handler(handler);
#else
  const intptr_t handle = _get_osfhandle(fd);
#endif
  return handle < 0 ? INVALID_HANDLE_VALUE : reinterpret_cast<HANDLE>(handle);
}

std::wstring final_path(const Fd& file) {
  return path_from([&](wchar_t* text, DWORD size) {
    return GetFinalPathNameByHandleW(handle_of(file), text, size, FILE_NAME_NORMALIZED);
  });
}

Result<Bytes> access_list_of(const Fd& file) {
  DWORD size = 1 << 17;  // A list has at most 64 KiB.
  Bytes descriptor(size);
  if (GetKernelObjectSecurity(handle_of(file), DACL_SECURITY_INFORMATION, descriptor.data(), size,
                              &size)) {
    descriptor.resize(GetSecurityDescriptorLength(descriptor.data()));
    return descriptor;
  }
  const DWORD code = GetLastError();
  if (code == ERROR_NOT_SUPPORTED || code == ERROR_INVALID_FUNCTION) return Bytes();
  return system_error("read its permissions", code);
}

Fd::~Fd() {
  if (is_open()) _close(fd_);
}

std::int64_t process_id() { return GetCurrentProcessId(); }

std::uint32_t page_size() {
  SYSTEM_INFO info{};
  GetSystemInfo(&info);
  return info.dwPageSize;
}

}  // namespace hurray::os
