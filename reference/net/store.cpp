#include "hurray/net/store.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "hurray/io/file_reader.hpp"
#include "hurray/io/stream.hpp"
#include "io/common.hpp"
#include "net/budget.hpp"

namespace hurray::net {
namespace {

std::string shown(std::string_view key) { return io::in_quotes(key.substr(0, 256)); }

}  // namespace

struct Store::State {
  struct Entry {
    Tensor tensor;
    std::optional<std::uint64_t> put_cost;  // Absent for a tensor that was added.
  };

  Status add(std::vector<NamedTensor> tensors, const DescriptorOptions& options) {
    for (const NamedTensor& named : tensors) {
      HURRAY_EXPECT(is_utf8(named.name), InvalidArgument, "the key", "UTF-8", shown(named.name));
      if (const Status status = validate_for_writing(named.tensor, options); !status) {
        return status.error().within(cat("tensor ", shown(named.name)));
      }
    }
    const std::scoped_lock lock(mutex);
    for (const NamedTensor& named : tensors) {
      HURRAY_EXPECT(!entries.contains(named.name), InvalidArgument,
                    cat("the key ", shown(named.name)), "each key once", "already served");
    }
    for (NamedTensor& named : tensors) {
      entries.emplace(std::move(named.name), Entry{std::move(named.tensor), {}});
    }
    return {};
  }

  std::mutex mutex;
  std::map<std::string, Entry, std::less<>> entries;
  std::uint64_t room = 0;  // For puts.
};

Store::Store(std::uint64_t put_limit) : state_(std::make_shared<State>()) {
  state_->room = put_limit;
}

Status Store::add(std::string key, Tensor tensor, const DescriptorOptions& options) {
  return state_->add({{std::move(key), std::move(tensor)}}, options);
}

Status Store::add_file(const std::string& path, const ReadOptions& options) {
  HURRAY_ASSIGN(const FileReader file, FileReader::open(path, options));
  HURRAY_ASSIGN(std::vector<NamedTensor> tensors, file.read_all());
  const Status status = state_->add(std::move(tensors), options.descriptor);
  return status ? status : status.error().within(printable(path));
}

Status Store::put(std::string key, Tensor tensor) {
  std::uint64_t cost = key.size() + data_size(tensor);
  for (const Tensor* part : flatten(tensor)) cost += overhead(part->descriptor);

  State::Entry entry{std::move(tensor), cost};  // What it replaces is freed outside the lock.
  const std::scoped_lock lock(state_->mutex);
  std::uint64_t room = state_->room;
  if (const auto old = state_->entries.find(key); old != state_->entries.end()) {
    HURRAY_REQUIRE(old->second.put_cost.has_value(), "put.refusal"_clause, Refused,
                   cat("the key ", shown(key)), "one that is free or was put", "the server's own");
    room += old->second.put_cost.value_or(0);
  }
  HURRAY_REQUIRE(cost <= room, "put.refusal"_clause, LimitExceeded, "the size of the tensor",
                 cat("at most the ", room, " bytes that put_limit leaves"), cost);
  state_->room = room - cost;
  std::swap(state_->entries[std::move(key)], entry);
  return {};
}

Result<Tensor> Store::find(std::string_view key) const {
  const std::scoped_lock lock(state_->mutex);
  const auto found = state_->entries.find(key);
  if (found != state_->entries.end()) return found->second.tensor;
  return Error(ErrorKind::NotFound, cat("no tensor has the key ", shown(key)));
}

bool Store::remove(std::string_view key) {
  decltype(state_->entries)::node_type removed;  // Freed outside the lock.
  const std::scoped_lock lock(state_->mutex);
  const auto found = state_->entries.find(key);
  if (found == state_->entries.end()) return false;
  state_->room += found->second.put_cost.value_or(0);
  removed = state_->entries.extract(found);
  return true;
}

std::vector<std::string> Store::keys() const {
  const std::scoped_lock lock(state_->mutex);
  std::vector<std::string> keys;
  for (const auto& [key, entry] : state_->entries) keys.push_back(key);
  return keys;
}

}  // namespace hurray::net
