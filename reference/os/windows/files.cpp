// Opening, measuring, reading and mapping files.
#include <algorithm>
#include <memory>

#include "hurray/core/stop.hpp"
#include "hurray/io/file_format.hpp"
#include "os/windows/calls.hpp"
#include "stream/common.hpp"

namespace hurray::os {
namespace {

// Windows counts tenths of a microsecond from 1601. Dates past 2262 wrap, which is harmless in a
// comparison.
std::int64_t nanoseconds(std::int64_t time) {
  constexpr std::uint64_t kUnixEpoch = 116'444'736'000'000'000;
  return static_cast<std::int64_t>((static_cast<std::uint64_t>(time) - kUnixEpoch) * 100);
}

Result<InputFile> measure(Fd fd) {
  if (!fd.is_open()) return system_error("open it");
  HANDLE handle = handle_of(fd);
  FILE_STANDARD_INFO info{};
  if (!is_on_disk(handle) ||
      !GetFileInformationByHandleEx(handle, FileStandardInfo, &info, sizeof info)) {
    return InputFile{std::move(fd), 0};
  }
  if (info.Directory) return Error(ErrorKind::Io, "it is a directory, not a file");
  LARGE_INTEGER position{};
  const bool sized =
      SetFilePointerEx(handle, {}, &position, FILE_CURRENT) && position.QuadPart == 0;
  return InputFile{std::move(fd), sized ? static_cast<std::uint64_t>(info.EndOfFile.QuadPart) : 0};
}

// The system aligns a view only to 64 KiB, and maps none into a reservation. So we find a free
// range, and try again if another thread has taken it before we could.
Result<void*> map_aligned(HANDLE section, DWORD access, std::size_t size) {
  constexpr int kAttempts = 100;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    std::size_t space = size + kMaxAlignment;
    void* start = VirtualAlloc(nullptr, space, MEM_RESERVE, PAGE_NOACCESS);
    if (start == nullptr) break;
    VirtualFree(start, 0, MEM_RELEASE);
    std::align(kMaxAlignment, size, start, space);
    if (void* view = MapViewOfFileEx(section, access, 0, 0, size, start)) return view;
    if (GetLastError() != ERROR_INVALID_ADDRESS) break;
  }
  return system_error("map it");
}

}  // namespace

Result<InputFile> open_file(const std::string& path) {
  HURRAY_ASSIGN(const std::wstring native, native_path(path));
  // The flag lets a directory be opened, so that the error can name the cause.
  return measure(adopt(CreateFileW(native.c_str(), GENERIC_READ, kShareAll, nullptr, OPEN_EXISTING,
                                   FILE_FLAG_BACKUP_SEMANTICS, nullptr)));
}

Result<InputFile> open_standard_input() {
  HANDLE input = handle_of(0);
  if (input == INVALID_HANDLE_VALUE) return system_error("open it", ERROR_INVALID_HANDLE);
  HANDLE copy = nullptr;
  if (!DuplicateHandle(GetCurrentProcess(), input, GetCurrentProcess(), &copy, 0, FALSE,
                       DUPLICATE_SAME_ACCESS)) {
    return system_error("open it");
  }
  return measure(adopt(copy));
}

Result<Stamp> stamp_of(const Fd& file) {
  FILE_BASIC_INFO times{};
  LARGE_INTEGER size{};
  if (!GetFileInformationByHandleEx(handle_of(file), FileBasicInfo, &times, sizeof times) ||
      !GetFileSizeEx(handle_of(file), &size)) {
    return system_error("read it");
  }
  const std::int64_t written = times.LastWriteTime.QuadPart;
  const std::int64_t touched = times.ChangeTime.QuadPart;  // Zero on FAT, which does not keep it.
  return Stamp{static_cast<std::uint64_t>(size.QuadPart), nanoseconds(written),
               nanoseconds(touched != 0 ? touched : written)};
}

Result<std::string> attributes_of(const Fd& file) {
  BY_HANDLE_FILE_INFORMATION info{};
  if (!GetFileInformationByHandle(handle_of(file), &info)) return system_error("read it");
  const std::wstring name = final_path(file);
  const ByteSpan name_bytes(reinterpret_cast<const std::uint8_t*>(name.data()),
                            name.size() * sizeof(wchar_t));
  const Result<Bytes> access = access_list_of(file);
  return cat(info.nNumberOfLinks, " ", info.dwFileAttributes, " ", crc32c(name_bytes), " ",
             access ? crc32c(*access) : 0);
}

std::int64_t file_clock() {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  return nanoseconds(std::int64_t{now.dwHighDateTime} << 32 | now.dwLowDateTime);
}

Result<std::size_t> read_at(const Fd& file, std::uint64_t offset, MutableByteSpan target) {
  std::size_t filled = 0;
  while (filled < target.size()) {
    const auto step = static_cast<DWORD>(std::min(target.size() - filled, io::kStepSize));
    HURRAY_TRY(poll_stop(step / 64));
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset + filled);
    place.OffsetHigh = static_cast<DWORD>((offset + filled) >> 32);
    DWORD count = 0;
    if (!ReadFile(handle_of(file), target.data() + filled, step, &count, &place) &&
        GetLastError() != ERROR_HANDLE_EOF) {
      return system_error("read it").at(offset + filled);
    }
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

Result<Buffer> map_file(const InputFile& file, bool writable) {
  HURRAY_EXPECT(file.size <= PTRDIFF_MAX - kMaxAlignment, OutOfMemory, "the size to map",
                "one that this host can address", file.size);
  const std::unique_ptr<void, decltype(&CloseHandle)> section(
      CreateFileMappingW(handle_of(file.fd), nullptr, writable ? PAGE_WRITECOPY : PAGE_READONLY, 0,
                         0, nullptr),
      CloseHandle);
  if (!section) return system_error("map it");
  const auto size = static_cast<std::size_t>(file.size);
  HURRAY_ASSIGN(void* start,
                map_aligned(section.get(), writable ? FILE_MAP_COPY : FILE_MAP_READ, size));
  std::shared_ptr<void> view(start, UnmapViewOfFile);
  const MutableByteSpan bytes(static_cast<std::uint8_t*>(start), size);
  return writable ? Buffer::borrow_writable(bytes, std::move(view))
                  : Buffer::borrow(bytes, std::move(view));
}

}  // namespace hurray::os
