// A prefill process hands a block-paged KV cache to a decode process, first through shared memory
// and then over TCP. The decode process checks every value. Link with hurray::net.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "hurray/descriptor/builder.hpp"
#include "hurray/io/shared_memory.hpp"
#include "hurray/net/sockets.hpp"
#include "hurray/tensor/view.hpp"

using namespace hurray;

namespace {

constexpr std::uint32_t kLayers = 2, kHeads = 4, kHeadSize = 8, kPageSize = 16, kPages = 6;

// Three sequences on pages in no order. Their lengths are not on the wire: both sides know them.
constexpr std::array<std::uint64_t, 3> kTokens = {40, 5, 32};
constexpr std::array<std::uint32_t, 6> kBlockTable = {4, 0, 2, 5, 1, 3};
constexpr std::array<std::uint32_t, 4> kSequenceStarts = {0, 3, 4, 6};

std::string key_of(std::uint32_t layer) { return cat("layer.", layer, ".k"); }

// Stands in for the model. `at` is [token, head, dimension].
float activation(std::uint32_t layer, std::uint32_t sequence, const Index& at) {
  return static_cast<float>(layer * 1000000 + sequence * 100000 + at[0] * 100 + at[1] * 10 + at[2]);
}

void fill(const Tensor& cache, std::uint32_t layer) {
  for (std::size_t i = 0; i < kBlockTable.size(); ++i) {
    store_entry(cache.buffers[1].writable_bytes(), i, kBlockTable[i]);
  }
  for (std::size_t i = 0; i < kSequenceStarts.size(); ++i) {
    store_entry(cache.buffers[2].writable_bytes(), i, kSequenceStarts[i]);
  }
  for (std::uint32_t sequence = 0; sequence < kTokens.size(); ++sequence) {
    for (std::uint64_t token = 0; token < kTokens[sequence]; ++token) {
      const std::uint64_t page = kBlockTable[kSequenceStarts[sequence] + token / kPageSize];
      const std::uint64_t slot = page * kPageSize + token % kPageSize;
      for (std::uint64_t i = 0; i < kHeads * kHeadSize; ++i) {
        const float value = activation(layer, sequence, {token, i / kHeadSize, i % kHeadSize});
        store_entry(cache.buffers[0].writable_bytes(), slot * kHeads * kHeadSize + i,
                    std::bit_cast<std::uint32_t>(value));
      }
    }
  }
}

Status prefill(int socket) {
  // Descriptors with no buffers: the cache is allocated in the segment and written in place.
  std::vector<NamedTensor> layers;
  for (std::uint32_t layer = 0; layer < kLayers; ++layer) {
    DescriptorBuilder builder(ElementType::Float32, {40 + 5 + 32, kHeads, kHeadSize});
    builder
        .layout(BlockPaged{.page_size = kPageSize,
                           .num_pages = kPages,
                           .num_seqs = 3,
                           .kv_role = KvRole::Key,
                           .layer_index = layer})
        .buffer({.byte_size = sizeof(float) * kPages * kPageSize * kHeads * kHeadSize})
        .buffer({.byte_size = sizeof kBlockTable})
        .buffer({.byte_size = sizeof kSequenceStarts});
    HURRAY_ASSIGN(Descriptor descriptor, builder.build());
    layers.push_back({key_of(layer), {descriptor}});
  }
  HURRAY_ASSIGN(const SharedSegment segment, SharedSegment::create(layers));
  net::Store store;
  for (std::uint32_t layer = 0; layer < kLayers; ++layer) {
    HURRAY_ASSIGN(const Tensor cache, segment.contents().read(key_of(layer)));
    fill(cache, layer);
    HURRAY_TRY(store.add(key_of(layer), cache));
  }
  HURRAY_ASSIGN(const net::Server server, net::Server::listen(store));

  HURRAY_ASSIGN(const SegmentLoan loan, segment.send(socket));
  const std::string& address = server.address();
  if (::write(socket, address.data(), address.size()) < 0) return Error(ErrorKind::Io, "write");
  return loan.wait();  // Until the decode process is done with the cache.
}

Status check(const char* transport, FunctionRef<Result<Tensor>(const std::string&)> get) {
  std::size_t checked = 0;
  for (std::uint32_t layer = 0; layer < kLayers; ++layer) {
    HURRAY_ASSIGN(const Tensor cache, get(key_of(layer)));
    HURRAY_ASSIGN(const PagedView view, PagedView::open(cache));
    for (std::uint32_t sequence = 0; sequence < kTokens.size(); ++sequence) {
      const Shape shape = {kTokens[sequence], kHeads, kHeadSize};
      HURRAY_TRY(for_each_index(shape, [&](const Index& at) -> Status {
        HURRAY_ASSIGN(const Number value, view.value(sequence, at));
        const double wanted = activation(layer, sequence, at);
        HURRAY_EXPECT(std::get<double>(value) == wanted, InvalidValue, at, wanted,
                      to_string(value));
        ++checked;
        return {};
      }));
    }
  }
  std::printf("%s: %zu values are right\n", transport, checked);
  return {};
}

Status decode(int socket) {
  HURRAY_ASSIGN(const FileReader shared, receive_segment(socket));
  HURRAY_TRY(check("shared memory", [&](const std::string& key) { return shared.read(key); }));

  std::array<char, 64> address = {};
  if (::read(socket, address.data(), address.size() - 1) < 0) return Error(ErrorKind::Io, "read");
  HURRAY_ASSIGN(net::Client client, net::Client::connect(address.data()));
  return check("TCP", [&](const std::string& key) { return client.get({key}); });
}

}  // namespace

int main() {
  std::array<int, 2> ends = {};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()) != 0) return 1;
  const pid_t child = ::fork();
  if (child < 0) return 1;
  ::close(ends[child == 0 ? 0 : 1]);
  const Status status = child == 0 ? decode(ends[1]) : prefill(ends[0]);
  if (!status) std::fprintf(stderr, "%s\n", status.error().to_string().c_str());
  ::close(ends[child == 0 ? 1 : 0]);
  int decoded = 0;
  if (child > 0) ::waitpid(child, &decoded, 0);
  return status && decoded == 0 ? 0 : 1;
}
