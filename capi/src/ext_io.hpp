// What the stream and file functions share.
#pragma once

#include <deque>
#include <string>

#include "extension.hpp"
#include "hurray/io/kv.hpp"
#include "hurray/io/options.hpp"
#include "hurray/io/transfer.hpp"

namespace hurray::capi {

/// A reader or writer that refuses to go on once an exception has stopped it part of the way.
template <typename T>
class Guarded {
 public:
  explicit Guarded(T value) : value_(std::move(value)) {}

  Status use(FunctionRef<Status(T&)> step) {
    if (std::exchange(interrupted_, true)) {
      return Error(ErrorKind::InvalidArgument, "an earlier call on this handle did not complete");
    }
    Status status = step(value_);
    interrupted_ = false;
    return status;
  }

 private:
  T value_;
  bool interrupted_ = false;
};

Result<ReadOptions> to_options(const HurrayExtReadOptions* options);

ByteSink callback_sink(HurrayExtWriteFn write, void* context);

Result<KvList> to_kv(const HurrayExtKv* entries, std::size_t count);

/// A KvList as C structs, and the arrays that they point to.
class LentKv {
 public:
  explicit LentKv(const KvList& kv);
  LentKv(const LentKv&) = delete;
  LentKv& operator=(const LentKv&) = delete;

  const std::vector<HurrayExtKv>& entries() const { return entries_; }

 private:
  template <typename Range>
  HurrayExtString keep_string(const Range& bytes);
  template <typename T>
  void keep_values(HurrayExtKv& entry, const std::vector<T>& values);

  std::vector<HurrayExtKv> entries_;
  std::deque<std::string> strings_;
  std::vector<std::shared_ptr<const void>> arrays_;
};

inline Result<HurrayExtWriteOptions> read_write_options(const HurrayExtWriteOptions* options) {
  return read_struct(options, "options", offsetof(HurrayExtWriteOptions, digests));
}

}  // namespace hurray::capi
