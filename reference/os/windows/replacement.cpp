// Replacing a file: write beside it, sync, and rename.
#include <atomic>
#include <cstddef>
#include <cstring>
#include <utility>

#include "hurray/core/stop.hpp"
#include "os/direct.hpp"
#include "os/windows/calls.hpp"

namespace hurray::os {
namespace {

// What the new file takes over from the one that it replaces.
struct Inheritance {
  Bytes access_list;  // Empty for that of its directory.
  DWORD attributes = 0;
};

Result<Inheritance> inheritance_from(const Fd& old) {
  constexpr DWORD kKept = FILE_ATTRIBUTE_ENCRYPTED | FILE_ATTRIBUTE_HIDDEN;
  BY_HANDLE_FILE_INFORMATION info{};
  if (!GetFileInformationByHandle(handle_of(old), &info)) return system_error("replace it");
  HURRAY_ASSIGN(Bytes access_list, access_list_of(old));
  return Inheritance{std::move(access_list), info.dwFileAttributes & kKept};
}

class Beside final : public Replacement {
 public:
  explicit Beside(std::wstring target) : target_(std::move(target)) {}

  Status open(Inheritance kept) {
    static std::atomic<unsigned> files_made = 0;
    SECURITY_ATTRIBUTES security{
        sizeof security, kept.access_list.empty() ? nullptr : kept.access_list.data(), FALSE};
    while (!file_.is_open()) {
      const std::wstring name = target_.substr(0, target_.rfind(L'\\') + 1) + L".hurray-" +
                                std::to_wstring(process_id()) + L"-" +
                                std::to_wstring(files_made++) + L".tmp";
      HANDLE handle = CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE | DELETE, 0, &security,
                                  CREATE_NEW, kept.attributes, nullptr);
      file_ = adopt(handle);
      if (!file_.is_open() && GetLastError() != ERROR_FILE_EXISTS) {
        return system_error("create a file in its directory");
      }
    }
    write_ = fd_sink(file_.get());
    return delete_on_close(true);
  }

  int fd() const override { return file_.get(); }
  Status append(std::span<const ByteSpan> parts) override { return write_(parts); }

  Status sync() override {
    if (FlushFileBuffers(handle_of(file_)) || GetLastError() == ERROR_INVALID_FUNCTION) return {};
    return system_error("write");
  }

  Status commit() override {
    HURRAY_TRY(sync());
    HURRAY_TRY(check_stop());
    HURRAY_TRY(delete_on_close(false));
    Status renamed = put_in_place();
    // A sync makes the new name last. Should that fail, a crash leaves one whole file or the other.
    static_cast<void>(renamed ? sync() : delete_on_close(true));
    return renamed;
  }

 private:
  // The system then removes the file with its handle, also after a kill.
  Status delete_on_close(bool wanted) const {
    FILE_DISPOSITION_INFO info{wanted};
    if (SetFileInformationByHandle(handle_of(file_), FileDispositionInfo, &info, sizeof info)) {
      return {};
    }
    return system_error("create a file in its directory");
  }

  Status put_in_place() const {
    // The flags say to replace the target, even if a reader has it open. Only NTFS can do the
    // second, and the older call reads their first byte as the first flag.
    constexpr DWORD kReplaceIfExists = 1;
    constexpr DWORD kPosixSemantics = 2;
    constexpr auto kRenameWithFlags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
    const std::size_t name_size = target_.size() * sizeof(wchar_t);
    Bytes request(sizeof(FILE_RENAME_INFO) + name_size);
    store_le(request.data(), kReplaceIfExists | kPosixSemantics);
    store_le(request.data() + offsetof(FILE_RENAME_INFO, FileNameLength),
             static_cast<DWORD>(name_size));
    std::memcpy(request.data() + offsetof(FILE_RENAME_INFO, FileName), target_.data(), name_size);
    for (const FILE_INFO_BY_HANDLE_CLASS kind : {kRenameWithFlags, FileRenameInfo}) {
      if (SetFileInformationByHandle(handle_of(file_), kind, request.data(),
                                     static_cast<DWORD>(request.size()))) {
        return {};
      }
    }
    return system_error("replace it");
  }

  std::wstring target_;
  Fd file_;
  ByteSink write_;
};

}  // namespace

Result<std::unique_ptr<Replacement>> Replacement::begin(const std::string& path, Links links) {
  HURRAY_ASSIGN(std::wstring target, native_path(path));
  // This changes nothing, and fails for a directory and for a file that is protected.
  HANDLE handle = CreateFileW(target.c_str(), GENERIC_WRITE | FILE_READ_ATTRIBUTES, kShareAll,
                              nullptr, OPEN_EXISTING, 0, nullptr);
  Fd old = adopt(handle);
  Inheritance kept;
  if (old.is_open()) {
    if (!is_on_disk(handle)) return std::make_unique<Direct>(std::move(old));
    HURRAY_ASSIGN(kept, inheritance_from(old));
    std::wstring followed = links == Links::Follow ? final_path(old) : L"";
    if (!followed.empty()) target = std::move(followed);
  } else if (GetLastError() != ERROR_FILE_NOT_FOUND && GetLastError() != ERROR_PATH_NOT_FOUND) {
    return system_error("replace it");
  }
  auto beside = std::make_unique<Beside>(std::move(target));
  HURRAY_TRY(beside->open(std::move(kept)));
  return beside;
}

}  // namespace hurray::os
