// The host's manifest makes UTF-8 its code page, so the narrow calls take UTF-8, a testee's too.
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>
#include <thread>
#include <vector>

#include "system.hpp"

namespace hurray::host::os {
namespace {

// Set in a host that succeeds_apart() has started, which ends with kPassedApart if all goes well.
constexpr const char* kApartVariable = "HURRAY_HOST_APART";
constexpr DWORD kPassedApart = 0x48525259;

using OwnedHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

[[noreturn]] void fail_call(const char* what) {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category(), what);
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

// Not inherited, or a program that the testee starts would keep the pipes open after a crash.
std::FILE* duplicate_stream(int descriptor, int flags, const char* mode) {
  HANDLE copy = nullptr;
  std::FILE* file = nullptr;
  if (DuplicateHandle(GetCurrentProcess(), handle_of(descriptor), GetCurrentProcess(), &copy, 0,
                      FALSE, DUPLICATE_SAME_ACCESS)) {
    file = _fdopen(_open_osfhandle(reinterpret_cast<intptr_t>(copy), flags | _O_NOINHERIT), mode);
  }
  if (file == nullptr) fail_call("cannot take over standard input and output");
  return file;
}

[[noreturn]] void end_apart(DWORD status) {
  TerminateProcess(GetCurrentProcess(), status);
  std::abort();
}

[[noreturn]] void run_apart(std::chrono::seconds patience, const std::function<bool()>& check) {
  std::thread([patience] {
    std::this_thread::sleep_for(patience);
    end_apart(1);
  }).detach();
  try {
    end_apart(check() ? kPassedApart : 1);
  } catch (...) {
    end_apart(1);
  }
}

/// Starts this host again, with `input` on its standard input. Null if that fails.
OwnedHandle start_again(const std::string& input) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  HANDLE ends[2] = {};
  DWORD size = static_cast<DWORD>(input.size());
  if (!CreatePipe(&ends[0], &ends[1], &inherited, size)) return {nullptr, CloseHandle};
  const OwnedHandle reader(ends[0], CloseHandle);
  WriteFile(ends[1], input.data(), size, &size, nullptr);
  CloseHandle(ends[1]);

  STARTUPINFOW startup{};
  startup.cb = sizeof startup;
  startup.dwFlags = STARTF_USESTDHANDLES;
  startup.hStdInput = reader.get();
  startup.hStdOutput = startup.hStdError = GetStdHandle(STD_OUTPUT_HANDLE);
  std::wstring program(UNICODE_STRING_MAX_CHARS, L'\0');
  GetModuleFileNameW(nullptr, program.data(), UNICODE_STRING_MAX_CHARS);
  std::wstring command = GetCommandLineW();
  PROCESS_INFORMATION child{};
  SetEnvironmentVariableA(kApartVariable, "1");
  if (CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                     &startup, &child)) {
    CloseHandle(child.hThread);
  }
  SetEnvironmentVariableA(kApartVariable, nullptr);
  return {child.hProcess, CloseHandle};
}

}  // namespace

std::size_t page_size() {
  SYSTEM_INFO info{};
  GetSystemInfo(&info);
  return info.dwPageSize;
}

std::uint8_t* reserve(std::size_t size) {
  void* data = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_NOACCESS);
  if (data == nullptr) fail_call("VirtualAlloc");
  return static_cast<std::uint8_t*>(data);
}

void protect(std::uint8_t* pages, std::size_t size, Access access) {
  constexpr DWORD kFlags[] = {PAGE_NOACCESS, PAGE_READONLY, PAGE_READWRITE};
  DWORD before = 0;
  if (size != 0 && !VirtualProtect(pages, size, kFlags[static_cast<int>(access)], &before)) {
    fail_call("VirtualProtect");
  }
}

void release(std::uint8_t* pages, std::size_t /*size*/) { VirtualFree(pages, 0, MEM_RELEASE); }

void* load_library(const std::string& name, std::string& why) {
  // With a full path, the DLLs that it needs are looked for beside it.
  std::string path = name;
  DWORD flags = 0;
  if (name.find_first_of("/\\") != std::string::npos) {
    const std::unique_ptr<char, decltype(&std::free)> full(_fullpath(nullptr, name.c_str(), 0),
                                                           std::free);
    if (full) path = full.get();
    flags = LOAD_WITH_ALTERED_SEARCH_PATH;
  }
  HMODULE library = LoadLibraryExA(path.c_str(), nullptr, flags);
  if (library == nullptr) why = std::system_category().message(static_cast<int>(GetLastError()));
  return library;
}

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

Streams take_standard_streams() {
  // Nobody is there to close the dialog that a crash or a missing DLL would open.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  const Streams streams{duplicate_stream(0, _O_RDONLY, "rb"), duplicate_stream(1, _O_WRONLY, "wb")};
  const int nothing = _open("NUL", _O_RDWR | _O_NOINHERIT);
  if (nothing < 0 || _dup2(nothing, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open NUL");
  }
  if (_dup2(2, 1) < 0) _dup2(nothing, 1);
  if (nothing > 2) _close(nothing);
  // A testee with another C runtime, or with none, asks the system for these.
  SetStdHandle(STD_INPUT_HANDLE, handle_of(0));
  SetStdHandle(STD_OUTPUT_HANDLE, handle_of(1));
  return streams;
}

std::optional<std::int64_t> heap_in_use() {
  std::vector<HANDLE> heaps(GetProcessHeaps(0, nullptr));
  if (GetProcessHeaps(static_cast<DWORD>(heaps.size()), heaps.data()) != heaps.size()) {
    return std::nullopt;
  }
  std::int64_t bytes = 0;
  for (HANDLE heap : heaps) {
    if (!HeapLock(heap)) continue;
    for (PROCESS_HEAP_ENTRY entry{}; HeapWalk(heap, &entry);) {
      if ((entry.wFlags & PROCESS_HEAP_ENTRY_BUSY) != 0) bytes += entry.cbData;
    }
    HeapUnlock(heap);
  }
  return bytes;
}

bool succeeds_apart(const Request& request, std::chrono::seconds patience,
                    const std::function<bool()>& check) {
  if (std::getenv(kApartVariable) != nullptr) run_apart(patience, check);
  std::string input = request.operation + "\n";
  for (const auto& [name, value] : request.values) input += name + "=" + value + "\n";
  const OwnedHandle child = start_again(input + "\n");
  if (!child) throw Refusal{Status::kUnsupported, "the host cannot start a second one"};
  WaitForSingleObject(child.get(), INFINITE);
  DWORD status = 0;
  return GetExitCodeProcess(child.get(), &status) && status == kPassedApart;
}

}  // namespace hurray::host::os
