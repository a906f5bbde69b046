// The inspector's manifest makes UTF-8 its code page, so the narrow calls take UTF-8.
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdio>
#include <cstdlib>

#include "cli/output.hpp"
#include "system/system.hpp"

namespace hurray::inspect {
namespace {

LONG WINAPI on_exception(EXCEPTION_POINTERS* exception) {
  if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_IN_PAGE_ERROR) {
    return EXCEPTION_CONTINUE_SEARCH;
  }
  _write(2, kLostPage.data(), static_cast<unsigned>(kLostPage.size()));
  std::_Exit(static_cast<int>(Exit::Trouble));
}

std::optional<FileState> state_of_handle(HANDLE file) {
  BY_HANDLE_FILE_INFORMATION info{};
  if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &info)) {
    return std::nullopt;
  }
  const auto whole = [](std::uint64_t high, DWORD low) { return high << 32 | low; };
  return FileState{{info.dwVolumeSerialNumber, whole(info.nFileIndexHigh, info.nFileIndexLow)},
                   whole(info.nFileSizeHigh, info.nFileSizeLow),
                   {info.ftLastWriteTime.dwHighDateTime, info.ftLastWriteTime.dwLowDateTime}};
}

}  // namespace

std::optional<FileState> state_of_file(const std::string& path) {
  if (path == "-") return state_of_handle(GetStdHandle(STD_INPUT_HANDLE));
  // To open a named pipe would use up its connection.
  if (path.starts_with(R"(\\.\)") || path.starts_with("//./")) return std::nullopt;
  HANDLE file = CreateFileA(path.c_str(), FILE_READ_ATTRIBUTES,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return std::nullopt;
  const std::optional<FileState> state = state_of_handle(file);
  CloseHandle(file);
  return state;
}

void prepare_process() {
  for (std::FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  // The console outlives us, so it gets its own code page back.
  static const UINT code_page = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] { SetConsoleOutputCP(code_page); });
  SetUnhandledExceptionFilter(on_exception);
}

}  // namespace hurray::inspect
