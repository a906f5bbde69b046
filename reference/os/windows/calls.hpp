// What the files of the Windows side share.
#pragma once

#include <windows.h>

#include <string>

#include "os/system.hpp"

namespace hurray::os {

/// As on POSIX, an open file keeps nobody from reading, writing, renaming or deleting it.
inline constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

/// "cannot `action`: " and what the system says of `code`.
Error system_error(const char* action, DWORD code = GetLastError());

/// A path in UTF-8 as the system's calls take it: in UTF-16, absolute, and of any length.
Result<std::wstring> native_path(const std::string& path);

/// Takes over the result of CreateFileW. If that failed, the Fd is closed and the error stays set.
Fd adopt(HANDLE handle);

/// INVALID_HANDLE_VALUE if `fd` is not open.
HANDLE handle_of(int fd);
inline HANDLE handle_of(const Fd& file) { return handle_of(file.get()); }

inline bool is_on_disk(HANDLE handle) { return GetFileType(handle) == FILE_TYPE_DISK; }

/// The present path of an open file, with every link followed. Empty if the system does not tell.
std::wstring final_path(const Fd& file);

/// The file's access list, as a security descriptor. Empty if its file system has none.
Result<Bytes> access_list_of(const Fd& file);

}  // namespace hurray::os
