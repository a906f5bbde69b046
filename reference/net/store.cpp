#include "hurray/net/store.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "hurray/io/file_reader.hpp"
#include "hurray/io/input.hpp"
#include "hurray/io/stream.hpp"
#include "net/budget.hpp"
#include "stream/common.hpp"

namespace hurray::net {
namespace {

using Offers = std::vector<std::pair<std::string, Offer>>;

std::string shown(std::string_view key) { return io::in_quotes(key.substr(0, 256)); }

Offer offer_of(Tensor tensor) {
  const auto kept = std::make_shared<const Tensor>(std::move(tensor));
  const std::vector<const Tensor*> parts = flatten(*kept);
  return {.descriptor = kept->descriptor,
          .size = data_size(*kept),
          .tensors = parts.size(),
          .is_ready = !is_on_a_device(*kept) && std::ranges::none_of(parts, &Tensor::is_view),
          .load = [kept](std::uint64_t /*work_limit*/) { return *kept; }};
}

// Makes the buffers of `tensor` keep `owner` alive.
void hold(Tensor& tensor, const Buffer::Owner& owner) {
  for (Buffer& buffer : tensor.buffers) buffer = Buffer::borrow(buffer.bytes(), owner);
  for (Tensor& member : tensor.members) hold(member, owner);
}

// A tensor of a file. It is in memory only while somebody uses it, and then only once.
class OnDisk {
 public:
  OnDisk(FileReader file, std::size_t position, DescriptorOptions options)
      : file_(std::move(file)), position_(position), options_(std::move(options)) {}

  Result<Tensor> load(std::uint64_t work_limit) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const Tensor> loaded = in_use_.lock();
    if (!loaded) {
      HURRAY_ASSIGN(NamedTensor named, file_.read_named(position_));
      HURRAY_TRY(validate_for_writing(named.tensor, options_, work_limit));
      in_use_ = loaded = std::make_shared<const Tensor>(std::move(named.tensor));
    }
    Tensor tensor = *loaded;
    hold(tensor, loaded);
    return tensor;
  }

 private:
  FileReader file_;
  std::size_t position_;
  DescriptorOptions options_;
  std::mutex mutex_;
  std::weak_ptr<const Tensor> in_use_;
};

// The reader has no name, so that its errors do not show clients the server's paths.
Result<Offers> offers_of(RandomAccess input, const ReadOptions& options) {
  HURRAY_ASSIGN(const FileReader file, FileReader::open(std::move(input), options));
  HURRAY_ASSIGN(const std::vector<std::size_t> heads, file.top_level());
  Offers offers;
  for (const std::size_t position : file.write_order()) {
    const IndexEntry& entry = file.entries()[position];
    if (offers.size() < heads.size() && position == heads[offers.size()]) {
      HURRAY_ASSIGN(Descriptor descriptor, file.descriptor(position));
      const auto tensor = std::make_shared<OnDisk>(file, position, options.descriptor);
      offers.emplace_back(entry.name, Offer{.descriptor = std::move(descriptor),
                                            .load = std::bind_front(&OnDisk::load, tensor)});
    }
    Offer& offer = offers.back().second;
    offer.size = io::saturating_sum(offer.size, entry.data_length);
    ++offer.tensors;
  }
  return offers;
}

}  // namespace

struct Store::State {
  struct Entry {
    Offer offer;
    std::optional<std::uint64_t> put_cost;  // Absent for a tensor that was added.
  };

  Status add(Offers offers) {
    const std::scoped_lock lock(mutex);
    for (const auto& named : offers) {
      HURRAY_EXPECT(!entries.contains(named.first), InvalidArgument,
                    cat("the key ", shown(named.first)), "each key once", "already served");
    }
    for (auto& [key, offer] : offers) entries.emplace(std::move(key), Entry{std::move(offer), {}});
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
  HURRAY_EXPECT(is_utf8(key), InvalidArgument, "the key", "UTF-8", shown(key));
  HURRAY_TRY(io::within(cat("tensor ", shown(key)), validate_for_writing(tensor, options)));
  return state_->add({{std::move(key), offer_of(std::move(tensor))}});
}

Status Store::add_file(const std::string& path, const ReadOptions& options) {
  const std::string label = printable(path);
  HURRAY_ASSIGN(RandomAccess input, open_input(path, options.access));
  HURRAY_ASSIGN(Offers offers, io::within(label, offers_of(std::move(input), options)));
  return io::within(label, state_->add(std::move(offers)));
}

Status Store::put(std::string key, Tensor tensor) {
  std::uint64_t cost = key.size() + data_size(tensor);
  for (const Tensor* part : flatten(tensor)) cost += overhead(part->descriptor);

  // What it replaces is freed outside the lock.
  State::Entry entry{offer_of(std::move(tensor)), cost};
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

Result<Offer> Store::offer(std::string_view key) const {
  const std::scoped_lock lock(state_->mutex);
  const auto found = state_->entries.find(key);
  if (found != state_->entries.end()) return found->second.offer;
  return Error(ErrorKind::NotFound, cat("no tensor has the key ", shown(key)));
}

Result<Tensor> Store::find(std::string_view key) const {
  HURRAY_ASSIGN(const Offer found, offer(key));
  return found.load(kDefaultWorkLimit);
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
