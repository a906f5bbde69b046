#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>
#include <thread>

#include "hurray/core/stop.hpp"
#include "hurray/descriptor/builder.hpp"
#include "io/samples.hpp"

namespace hurray {
namespace {

using namespace test;

const std::vector<Tensor>& samples() {
  static const std::vector<Tensor> tensors = unnamed(assortment());
  return tensors;
}

// Two connected descriptors: what is written to `in` comes from `out`.
struct Channel {
  explicit Channel(bool socket) {
    int ends[2] = {-1, -1};
    EXPECT_EQ(socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends), 0);
    out = ends[0];
    in = ends[1];
  }
  ~Channel() {
    shut(in);
    shut(out);
  }
  static void shut(int& fd) {
    if (fd >= 0) close(std::exchange(fd, -1));
  }
  int in;
  int out;
};

TEST(Stream, IsDescriptorsAndBuffersWithNothingBetween) {
  Bytes expected;
  for (const Tensor& tensor : samples()) {
    for (const Tensor* part : flatten(tensor)) {
      for (const std::uint8_t byte : *encode(part->descriptor)) expected.push_back(byte);
      for (const Buffer& buffer : part->buffers) {
        expected.insert(expected.end(), buffer.bytes().begin(), buffer.bytes().end());
      }
    }
  }
  EXPECT_EQ(*encode_stream(samples()), expected);
  EXPECT_TRUE(read_stream({})->empty());
}

TEST(Stream, ReadsTheSameInAnyChunking) {
  const Bytes stream = *encode_stream(samples());
  EXPECT_EQ(contents(*read_stream(Buffer::borrow(stream))), contents(samples()));
  for (const std::size_t size : {1, 2, 3, 9, 10, 11, 61, 64, 4096}) {
    for (const std::size_t ahead : {0, 7, 65536}) {
      const auto tensors = StreamReader(trickle(stream, size), {.read_ahead = ahead}).read_all();
      EXPECT_EQ(contents(*tensors), contents(samples())) << size << " " << ahead;
    }
    StreamDecoder decoder;
    std::vector<Tensor> fed;
    for (std::size_t at = 0; at < stream.size(); at += size) {
      ByteSpan chunk = ByteSpan(stream).subspan(at, std::min(size, stream.size() - at));
      while (!chunk.empty()) {
        if (std::optional<Tensor> tensor = *decoder.feed(chunk)) fed.push_back(*tensor);
      }
    }
    EXPECT_OK(decoder.finish());
    EXPECT_EQ(contents(fed), contents(samples())) << size;
  }
}

TEST(Stream, EndsOnlyBetweenTopLevelTensors) {
  const Bytes stream = *encode_stream(samples());
  std::vector<std::string> expected(stream.size() + 1, "stream.truncated");
  std::size_t offset = 0;
  expected[0] = "ok";
  for (const Tensor& tensor : samples()) {
    for (const Tensor* part : flatten(tensor)) {
      offset += encoded_size(part->descriptor);
      for (const Buffer& buffer : part->buffers) offset += buffer.size();
      expected[offset] = "composite.torn";
    }
    expected[offset] = "ok";
  }
  for (std::size_t size = 0; size <= stream.size(); ++size) {
    const ByteSpan cut = ByteSpan(stream).first(size);
    const auto from_memory = read_stream(Buffer::borrow(cut));
    ASSERT_EQ(cited(from_memory), expected[size]) << size;
    ASSERT_EQ(outcome(StreamReader(trickle(cut, 5)).read_all()), outcome(from_memory)) << size;
  }
}

TEST(Stream, DataLandsInItsAlignedBufferWithNoSecondCopy) {
  for (const std::uint32_t declared : {64U, 4096U, 1U << 31}) {
    Tensor sent = patterned(300000);
    sent.descriptor.buffers[0].alignment = declared;
    const Bytes stream = *encode_stream({&sent, 1});
    std::vector<const std::uint8_t*> target_ends;
    const auto source = [&, inner = memory_source(stream)](MutableByteSpan target) {
      target_ends.push_back(target.data() + target.size());
      return inner(target);
    };
    const Tensor got = **StreamReader(source, {.read_ahead = 65536}).next();
    const ByteSpan data = got.buffers[0].bytes();
    EXPECT_EQ(target_ends.back(), data.data() + data.size());
    EXPECT_EQ(target_ends.size(), 2U);
    EXPECT_GE(got.buffers[0].alignment(), std::min(declared, kMaxAlignment));
    EXPECT_EQ(bytes_of(got), bytes_of(sent));
  }
}

TEST(Stream, MemoryIsViewedOnlyWhereItsAddressQualifies) {
  const Tensor sent = floats({3, 4});
  const Bytes stream = *encode_stream({&sent, 1});
  const Buffer room = *Buffer::allocate(stream.size() + 64);
  for (std::size_t shift = 0; shift < 64; ++shift) {
    std::ranges::copy(stream, room.writable_bytes().begin() + static_cast<int>(shift));
    const Buffer placed = *room.slice(shift, stream.size());
    const void* in_place = placed.bytes().data() + 61;
    const Tensor got = read_stream(placed)->at(0);
    EXPECT_EQ(got.buffers[0].address() == in_place, shift == 3) << shift;
    EXPECT_GE(got.buffers[0].alignment(), 64U);
    EXPECT_EQ(values_of(got), values_of(sent));
    EXPECT_EQ(read_stream(placed, {.copy_unaligned = false})->at(0).buffers[0].address(), in_place);
  }
}

TEST(Stream, SmallTensorsCanShareARead) {
  const Bytes stream = *encode_stream(std::vector<Tensor>(500, floats({4})));
  int reads = 0;
  const auto source = [&, inner = memory_source(stream)](MutableByteSpan target) {
    ++reads;
    return inner(target);
  };
  EXPECT_EQ(StreamReader(source, {.read_ahead = 65536}).read_all()->size(), 500U);
  EXPECT_EQ(reads, 2);  // The second finds the end.
}

TEST(Stream, ATensorIsHandedOutBeforeTheNextArrives) {
  Bytes stream;
  std::size_t taken = 0;
  const auto source = [&](MutableByteSpan target) {
    EXPECT_LE(target.size(), stream.size() - taken);
    const Result<std::size_t> count = memory_source(ByteSpan(stream).subspan(taken))(target);
    taken += *count;
    return count;
  };
  StreamWriter writer(memory_sink(stream));
  StreamReader reader(source);
  for (const Tensor& tensor : samples()) {
    ASSERT_OK(writer.write(tensor));
    EXPECT_EQ(contents({reader.next()->value()}), contents({tensor}));
    EXPECT_EQ(reader.offset(), writer.offset());
  }
}

TEST(Stream, ATensorIsOneGatheredWriteOfTheCallersMemory) {
  const Tensor& sparse = samples()[1];
  std::vector<std::vector<const void*>> calls;
  StreamWriter writer([&](std::span<const ByteSpan> parts) {
    calls.emplace_back();
    for (const ByteSpan part : parts.subspan(1)) calls.back().push_back(part.data());
    return Status{};
  });
  ASSERT_OK(writer.write(sparse));
  const std::vector<const void*> buffers = {
      sparse.buffers[0].address(), sparse.buffers[1].address(), sparse.buffers[2].address()};
  EXPECT_EQ(calls, std::vector<std::vector<const void*>>{buffers});
}

TEST(Stream, SizesAreCheckedBeforeAnythingIsAllocated) {
  Descriptor huge = floats({1}).descriptor;
  huge.buffers[0].byte_size = std::uint64_t{1} << 62;
  const Bytes stream = *encode(huge);
  EXPECT_SAYS(StreamReader(memory_source(stream)).next(), "the limit stream_buffer_size");
  const ReadOptions unlimited{.limits = {.stream_buffer_size = UINT64_MAX}};
  EXPECT_EQ(cited(read_stream(Buffer::borrow(stream), unlimited)), "stream.truncated");

  // The group is five tensors and 36 bytes, and its longest descriptor has 93.
  const Bytes groups = *encode_stream(std::vector<Tensor>(2, samples()[3]));
  const auto read = [&](Limits limits) {
    return cited(read_stream(Buffer::borrow(groups), {.limits = limits}));
  };
  EXPECT_EQ(read({.descriptor_size = 93, .tensor_count = 5, .stream_buffer_size = 36}), "ok");
  EXPECT_EQ(read({.descriptor_size = 92}), "limits.resource");
  EXPECT_EQ(read({.tensor_count = 4}), "limits.resource");
  EXPECT_EQ(read({.stream_buffer_size = 35}), "limits.resource");
}

TEST(Stream, AnErrorSticks) {
  Bytes stream = *encode_stream(samples());
  stream[61 + 48] = 'X';
  StreamReader reader(memory_source(stream));
  EXPECT_OK(reader.next());
  for (int i = 0; i < 2; ++i) EXPECT_SAYS(reader.next(), "(at byte 109) [header.magic]");

  StreamDecoder decoder;
  EXPECT_EQ(kind(decoder.advance(11)), "InvalidArgument");
  ByteSpan bad = ByteSpan(stream).subspan(109);
  EXPECT_EQ(cited(decoder.feed(bad)), "header.magic");
  EXPECT_TRUE(decoder.next_input().empty());
  EXPECT_EQ(cited(decoder.finish()), "header.magic");

  StreamWriter writer([](std::span<const ByteSpan>) -> Status { throw std::runtime_error("no"); });
  EXPECT_THROW(static_cast<void>(writer.write(floats({1}))), std::runtime_error);
  EXPECT_SAYS(writer.write(floats({1})), "exception");

  int calls = 0;
  StreamWriter full([&](auto) { return ++calls == 1 ? Status{} : Error(ErrorKind::Io, "full"); });
  EXPECT_OK(full.write(floats({2})));
  for (int i = 0; i < 2; ++i) EXPECT_SAYS(full.write(floats({2})), "full");
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(full.offset(), 61U);
}

TEST(Stream, AWriterRefusesWhatFailsFullValidationAndGoesOn) {
  Tensor unsorted = *relayout(floats({2, 3}), Csr{});
  store_entry<std::uint64_t>(unsorted.buffers[1].writable_bytes(), 0, 2);
  Tensor undersized = floats({2});
  undersized.descriptor.shape = {3};
  Tensor on_device = floats({2});
  on_device.buffers[0] = Buffer::on_device(&on_device, 8);
  Tensor torn = samples()[3];
  torn.members.pop_back();
  Tensor dynamic = floats({2});
  dynamic.descriptor.shape = {kDynamic};
  Tensor mixed = *make_group({floats({1}), floats({1})});
  mixed.members = {dynamic, undersized};

  Bytes stream;
  StreamWriter writer(memory_sink(stream));
  EXPECT_EQ(kind(writer.write(unsorted)), "InvalidIndexData");
  EXPECT_EQ(cited(writer.write(undersized)), "view.buffer-extent");
  EXPECT_SAYS(writer.write(on_device), "on a device");
  EXPECT_EQ(cited(writer.write(torn)), "composite.torn");
  EXPECT_SAYS(writer.write(mixed), "member 1: buffer too small");
  EXPECT_TRUE(stream.empty());
  EXPECT_OK(writer.write(floats({2})));
}

TEST(Stream, OnlyAPermissiveWriterPassesOnWhatBreaksAWritersRule) {
  Tensor odd = floats({2});
  odd.descriptor.statistics =
      Statistics{.computed_mask = Statistics::kNmSparsityValid, .nm_n = 4, .nm_m = 2};
  const std::array tensors{*make_group({odd})};
  EXPECT_SAYS(encode_stream(tensors), "statistics.nm-order");
  EXPECT_TRUE(encode_stream(tensors, {.mode = Mode::Permissive}));
  EXPECT_TRUE(encode(odd.descriptor));
}

TEST(Stream, ACommonDescriptorExcusesNothing) {
  const Tensor good = floats({2});
  std::vector<Tensor> bad(6, good);
  bad[0].buffers[0] = *Buffer::allocate(4);
  bad[1].buffers[0] = *Buffer::allocate(12);
  bad[2].buffers[0] = Buffer::on_device(&good, 8);
  bad[3].buffers.push_back(good.buffers[0]);
  bad[4].members = {good};
  bad[5].descriptor.shape = {3};
  Tensor exponents = *make_tensor(ElementType::Float8E8M0, {1}, *Buffer::copy_of(Bytes{0x7F}));
  Tensor other_values = good;
  other_values.buffers[0] = *Buffer::allocate(8);
  const std::vector<Tensor> sent = {good,        good,        other_values, floats({1, 2}),
                                    floats({0}), floats({0}), good,         exponents};

  Bytes stream;
  StreamWriter writer(memory_sink(stream));
  for (const Tensor& tensor : sent) {
    ASSERT_OK(writer.write(tensor));
    for (const Tensor& refused : bad) EXPECT_FALSE(writer.write(refused));
  }
  exponents.buffers[0] = *Buffer::copy_of(Bytes{0xFF});
  EXPECT_EQ(cited(writer.write(exponents)), "value.e8m0-reserved");
  EXPECT_EQ(writer.offset(), stream.size());
  EXPECT_EQ(contents(*read_stream(Buffer::borrow(stream))), contents(sent));
}

TEST(Stream, ABufferIsFilledAgainOnlyOnceItsLastUserHasDroppedIt) {
  constexpr std::size_t kSize = 100;
  std::vector<Tensor> sent;
  for (std::uint8_t fill = 0; fill < 5; ++fill) {
    const std::size_t size = kSize + fill / 4;
    sent.push_back(*make_tensor(ElementType::UInt8, {size}, *Buffer::copy_of(Bytes(size, fill))));
  }
  sent[3].descriptor.buffers[0].alignment = kMaxAlignment;
  const Bytes stream = *encode_stream(sent);
  std::optional<StreamReader> reader(std::in_place, memory_source(stream));
  const auto next = [&] { return reader->next()->value().buffers[0]; };

  const Buffer kept = *next().slice(1, 1);
  const void* dropped = next().address();
  const Buffer decoy = *Buffer::allocate_uninitialized(kSize);  // It would take a freed block.
  EXPECT_EQ(next().address(), dropped);
  EXPECT_GE(next().alignment(), kMaxAlignment);
  const Buffer last = next();
  reader.reset();
  EXPECT_EQ(kept.bytes()[0], 0);
  EXPECT_EQ(Bytes(last.bytes().begin(), last.bytes().end()), Bytes(kSize + 1, 4));
}

TEST(Stream, WhatCannotBeInterpretedIsCopied) {
  std::vector<Tensor> opaque(3, floats({2}));
  opaque[0].descriptor.shape = {kDynamic};
  opaque[1].descriptor.layout = PrivateLayout{.id = 7, .data = {1, 2}};
  opaque[2].descriptor.type = ElementType{0xF0};
  opaque[2].descriptor.extension_type = ExtensionType{.bit_width = 32};
  const Bytes stream = *encode_stream(opaque);
  const ReadOptions options{.descriptor = {.known_private_layouts = {7}}};
  EXPECT_EQ(contents(*read_stream(Buffer::borrow(stream), options)), contents(opaque));
}

TEST(Stream, HandlesAreWrittenSyncedAndKeepTheirDevice) {
  Tensor tensor = floats({0});
  tensor.descriptor.buffers[0] = {0, 1, Device::Cuda, SyncMode::Event};
  const Bytes stream = *encode_stream({&tensor, 1});
  const BufferHandle expected{0, 64, Device::Cuda, SyncMode::ProducerSynced};
  EXPECT_EQ(read_stream(Buffer::borrow(stream))->at(0).descriptor.buffers[0], expected);
}

TEST(Transfer, ASourceCannotGiveMoreThanItWasAskedFor) {
  const auto boastful = [](MutableByteSpan to) -> Result<std::size_t> { return to.size() + 1; };
  EXPECT_EQ(kind(StreamReader(boastful).next()), "Io");
}

TEST(Transfer, PipesAndSocketsSurviveSignalsAndDescriptorsThatDoNotBlock) {
  struct sigaction interrupt{};
  struct sigaction before{};
  interrupt.sa_handler = [](int) {};  // With no SA_RESTART.
  ASSERT_EQ(sigaction(SIGUSR1, &interrupt, &before), 0);
  std::vector<Tensor> sent = samples();
  sent.push_back(patterned(3 << 20));
  sent.push_back(*make_group(std::vector<Tensor>(700, floats({64}))));  // More than IOV_MAX parts.

  for (const int flags : {0, O_NONBLOCK}) {
    for (const bool socket : {false, true}) {
      Channel channel(socket);
      fcntl(channel.in, F_SETFL, flags);
      fcntl(channel.out, F_SETFL, flags);
      std::atomic<int> running = 2;
      std::atomic<bool> signalling = true;
      const auto retire = [&] {
        --running;
        signalling.wait(true);
      };
      std::thread writing([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));  // The reader must wait.
        std::optional<StopScope> scope;                             // With one, no write may block.
        if (socket == (flags != 0)) scope.emplace([] { return false; });
        StreamWriter writer(fd_sink(channel.in));
        for (const Tensor& tensor : sent) EXPECT_OK(writer.write(tensor));
        Channel::shut(channel.in);
        retire();
      });
      std::thread reading([&] {
        const auto got = StreamReader(fd_source(channel.out)).read_all();
        Channel::shut(channel.out);
        EXPECT_TRUE(got && contents(*got) == contents(sent)) << outcome(got);
        retire();
      });
      while (running > 0) {
        pthread_kill(writing.native_handle(), SIGUSR1);
        pthread_kill(reading.native_handle(), SIGUSR1);
        std::this_thread::sleep_for(std::chrono::microseconds(200));
      }
      signalling = false;
      signalling.notify_all();
      writing.join();
      reading.join();
    }
  }
  sigaction(SIGUSR1, &before, nullptr);
}

TEST(Transfer, AClosedPipeIsAnErrorAndLeavesSignalsAsTheyWere) {
  const auto before = signal(SIGPIPE, SIG_DFL);
  for (const bool socket : {false, true}) {
    Channel channel(socket);
    std::thread closing([&] {
      char byte = 0;
      EXPECT_EQ(read(channel.out, &byte, 1), 1);
      Channel::shut(channel.out);
    });
    EXPECT_EQ(kind(StreamWriter(fd_sink(channel.in)).write(patterned(4 << 20))), "Io");
    closing.join();
    EXPECT_SAYS(StreamWriter(fd_sink(channel.in)).write(floats({1})), "Broken pipe");
  }
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  EXPECT_EQ(sigismember(&blocked, SIGPIPE), 0);
  EXPECT_EQ(signal(SIGPIPE, before), SIG_DFL);
}

TEST(Transfer, ASocketsTimeoutIsAnError) {
  Channel channel(true);
  const timeval brief{0, 10000};
  ASSERT_EQ(setsockopt(channel.out, SOL_SOCKET, SO_RCVTIMEO, &brief, sizeof brief), 0);
  EXPECT_SAYS(StreamReader(fd_source(channel.out)).next(), "timed out");
  const StopScope scope([] { return false; });
  EXPECT_SAYS(StreamReader(fd_source(channel.out)).next(), "timed out");
}

}  // namespace
}  // namespace hurray
