#include "network/segment.hpp"

#include <sys/shm.h>

#include <algorithm>
#include <random>

#include "hurray/core/wire.hpp"

namespace hurray::runner::network {
namespace {

constexpr std::array<std::uint8_t, 5> kKeyStart = {'H', 'U', 'C', 'X', 1};
constexpr std::size_t kIdOffset = 19;

Bytes destination_key(std::uint32_t id, std::uint64_t address) {
  constexpr std::uint32_t kPackedSize = 22;
  return written_by([&](WireWriter& out) {
    out.write_bytes(kKeyStart);
    out.write(kPackedSize);
    out.write(std::uint64_t{1});
    out.write(std::uint8_t{0});
    out.write(std::uint8_t{sizeof id + sizeof address});
    out.write(id);
    out.write(address);
    out.write(std::uint32_t{0});  // No worker's address.
  });
}

}  // namespace

Token new_token() {
  std::random_device device;
  Token token;
  std::ranges::generate(token, [&] { return static_cast<std::uint8_t>(device()); });
  return token;
}

Bytes source_key(const Token& token) {
  return written_by([&](WireWriter& out) {
    out.write_bytes(kKeyStart);
    out.write_bytes(token);
  });
}

std::optional<Token> token_in(const Region& source) {
  Token token;
  if (source.key.size() < token.size() || source.length < token.size()) return std::nullopt;
  std::ranges::copy(ByteSpan(source.key).last(token.size()), token.begin());
  return source.key == source_key(token) ? std::optional(token) : std::nullopt;
}

bool ends_with(ByteSpan bytes, const Token& token) {
  return bytes.size() >= token.size() && std::ranges::equal(bytes.last(token.size()), token);
}

Segment::Segment(int id, std::size_t size) : id_(id), size_(size) {
  void* start = shmat(id, nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(start) == -1) return;
  start_.reset(static_cast<std::uint8_t*>(start), shmdt);
}

Segment Segment::create(std::size_t size, const Token& token) {
  Segment segment(shmget(IPC_PRIVATE, size, 0600), size);
  shmctl(segment.id_, IPC_RMID, nullptr);  // Linux keeps it, and its id, while it is attached.
  if (!segment.start_) throw OutOfReach{"we cannot make a segment of shared memory"};
  std::ranges::copy(token, segment.bytes().last(token.size()).begin());
  return segment;
}

Segment Segment::attach(const Region& destination, const Token& token) {
  const Bytes& key = destination.key;
  const std::uint32_t id =
      key.size() >= kIdOffset + sizeof id ? load_le<std::uint32_t>(&key[kIdOffset]) : 0;
  if (key != destination_key(id, destination.address)) {
    throw OutOfReach{"its destination is not of our profile for shared memory"};
  }
  Segment segment(static_cast<int>(id), destination.length);
  shmid_ds state = {};
  if (!segment.start_ || shmctl(segment.id_, IPC_STAT, &state) != 0 ||
      state.shm_segsz < destination.length || !ends_with(segment.bytes(), token)) {
    throw OutOfReach{"its destination is no segment of this machine that holds our token"};
  }
  return segment;
}

Region Segment::region() const {
  const auto address = reinterpret_cast<std::uintptr_t>(start_.get());
  return {address, size_, destination_key(static_cast<std::uint32_t>(id_), address)};
}

}  // namespace hurray::runner::network
