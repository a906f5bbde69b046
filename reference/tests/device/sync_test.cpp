// The three sync modes, against a producer whose write is held back.
#include <thread>

#include "harness.hpp"

namespace hurray::device::test {
namespace {

constexpr SyncMode kModes[] = {SyncMode::ProducerSynced, SyncMode::Event, SyncMode::ConsumerStream};

// A tensor with old contents, and the streams that will overwrite it and read it. Everything is
// allocated first, since allocating and releasing can wait for the whole device.
struct Race {
  explicit Race(const Context& context, MemoryClass memory_class = MemoryClass::Standard)
      : producer(must(context.create_stream())),
        consumer(must(context.create_stream())),
        declared(must(context.create_stream())),
        tensor(must(upload(context, old_contents, {memory_class}))),
        source(must(upload(context, new_contents)).buffers[0]),
        seen(must(context.allocate(source.size(), MemoryClass::HostPinned))) {}

  void write() const { must(producer.copy(source, tensor.buffers[0])); }

  Tensor hand_off(SyncMode mode, const Stream& to) const {
    if (mode == SyncMode::ProducerSynced) return must(hand_off_synced(producer, tensor));
    if (mode == SyncMode::Event) return must(hand_off_with_event(producer, tensor));
    return must(hand_off_to_stream(producer, tensor, to));
  }

  Event read(const Tensor& received) const {
    must(consumer.copy(received.buffers[0], seen));
    return must(consumer.record());
  }

  // The read must be waiting on the device, with the host free, and then see the write.
  void expect_ordered(Gate& gate, const Event& done, Where where = Where::current()) const {
    std::this_thread::sleep_for(Gate::kBriefly / 2);
    const bool early = must(done.is_done());
    gate.open(where);
    must(done.wait());
    if (early || !saw(new_contents)) fail("the consumer did not wait for the producer", where);
  }

  bool saw(const Tensor& contents) const { return same_bytes(seen, contents.buffers[0]); }

  Tensor old_contents = random_tensor(1 << 16, 1);
  Tensor new_contents = random_tensor(1 << 16, 2);
  Stream producer, consumer, declared;
  Tensor tensor;
  Buffer source, seen;
};

DEVICE_TEST(Sync, AProducerSyncedHandOffWaitsOnTheHost) {
  const Race race(context);
  const Gate gate(race.producer, Gate::kBriefly);
  race.write();
  must(race.read(race.hand_off(SyncMode::ProducerSynced, race.consumer)).wait());
  CHECK(race.saw(race.new_contents));
}

DEVICE_TEST(Sync, AConsumerWaitsForTheEvent) {
  const Race race(context);
  Gate gate(race.producer);
  race.write();
  const Tensor handed = race.hand_off(SyncMode::Event, race.consumer);
  must(accept(race.declared, handed));  // Every stream must wait, not only the first.
  race.expect_ordered(gate, race.read(must(accept(race.consumer, handed))));
}

DEVICE_TEST(Sync, TheDeclaredStreamIsOrderedByTheProducer) {
  const Race race(context);
  Gate gate(race.producer);
  race.write();
  race.expect_ordered(gate, race.read(race.hand_off(SyncMode::ConsumerStream, race.consumer)));
}

DEVICE_TEST(Sync, AnotherStreamWaitsForTheDeclaredOne) {
  const Race race(context);
  Gate gate(race.producer);
  race.write();
  const Tensor handed = race.hand_off(SyncMode::ConsumerStream, race.declared);
  race.expect_ordered(gate, race.read(must(accept(race.consumer, handed))));
}

// The checks above with their one wait taken out. If the consumer saw the write even so, the
// runtime would be doing the ordering, and they would prove nothing.
DEVICE_TEST(Sync, WithoutTheWaitTheConsumerReadsTheOldContents) {
  for (const SyncMode mode : kModes) {
    const Race race(context);
    Gate gate(race.producer);
    race.write();
    const Tensor unawaited =
        mode == SyncMode::ProducerSynced ? race.tensor : race.hand_off(mode, race.declared);
    must(race.read(unawaited).wait());
    gate.open();
    CHECK(race.saw(race.old_contents));
  }
}

DEVICE_TEST(Sync, WhatTakesAStreamFollowsTheMode) {
  for (const SyncMode mode : {SyncMode::Event, SyncMode::ConsumerStream}) {
    for (const bool by_duplicate : {false, true}) {
      const Race race(context);
      const Gate gate(race.producer, Gate::kBriefly);
      race.write();
      Tensor handed = race.hand_off(mode, race.declared);
      if (by_duplicate) handed = must(duplicate(race.consumer, handed));
      CHECK(holds(handed, race.new_contents));
    }
  }
}

DEVICE_TEST(Sync, TheHandlesDeclareTheMechanismAndNothingIsCopied) {
  for (const MemoryClass memory_class : classes_of(context)) {
    const Race race(context, memory_class);
    for (const SyncMode mode : kModes) {
      const Tensor handed = race.hand_off(mode, race.consumer);
      const Buffer& buffer = handed.buffers[0];
      const SyncPayload payload = payload_of(buffer);
      must(validate(handed, Depth::View));
      CHECK(handed.descriptor.buffers[0].sync_mode == mode);
      CHECK(buffer.address() == race.tensor.buffers[0].address());
      CHECK(payload.event.has_value() == (mode == SyncMode::Event));
      CHECK(payload.stream.has_value() == (mode == SyncMode::ConsumerStream));
      // The host must not read what a device may still be writing.
      CHECK(buffer.is_host() ==
            (memory_class != MemoryClass::Standard && mode == SyncMode::ProducerSynced));
    }
  }
}

DEVICE_TEST(Sync, AModeWithoutItsPayloadIsRefused) {
  const Race race(context);
  Tensor claimed = race.tensor;
  claimed.descriptor.buffers[0].sync_mode = SyncMode::Event;
  must_fail(accept(race.consumer, claimed), "sync.consumer-inspects");
  must_fail(download(race.consumer, claimed), "sync.consumer-inspects");
  must_fail(adopt(context, claimed), "abi.sync-mismatch");
  must_fail(adopt(context, claimed, {.stream = race.consumer}), "abi.sync-mismatch");
  must_fail(adopt(context, race.tensor, {.event = must(race.producer.record())}),
            "abi.sync-mismatch");
  must_fail(adopt(context, race.old_contents), "device_tag");
}

DEVICE_TEST(Sync, ACopyBetweenPinnedBuffersReturnsAtOnce) {
  const Race race(context, MemoryClass::HostPinned);
  Gate gate(race.producer);
  race.write();
  must(race.producer.copy(race.tensor.buffers[0], race.seen));
  race.expect_ordered(gate, must(race.producer.record()));
}

// The same memory as another library would give it: bare handles, and a descriptor.
Tensor as_foreign(const Tensor& ours, SyncMode mode) {
  const Buffer& buffer = ours.buffers[0];
  Tensor theirs{ours.descriptor, {Buffer::on_device(buffer.address(), buffer.size())}};
  theirs.descriptor.buffers[0].sync_mode = mode;
  return theirs;
}

DEVICE_TEST(Sync, AForeignEventIsAwaitedAndReleasedOnceBeforeItsBuffer) {
  const Race race(context);
  int releases = 0;
  Gate gate(race.producer);
  race.write();
  const Event theirs = must(race.producer.record());
  Tensor tensor = must(adopt(context, as_foreign(race.tensor, SyncMode::Event),
                             {must(context.wrap_event(theirs.native(), [&] { ++releases; }))}));
  CHECK(releases == 0);
  tensor = must(accept(race.consumer, tensor));
  const int after_accepting = releases;
  race.expect_ordered(gate, race.read(tensor));
  tensor = {};
  CHECK(after_accepting == 1 && releases == 1);
}

DEVICE_TEST(Sync, AForeignStreamIsAwaited) {
  const Race race(context);
  Gate gate(race.producer);
  race.write();
  const Tensor tensor = must(adopt(context, as_foreign(race.tensor, SyncMode::ConsumerStream),
                                   {.stream = must(context.wrap_stream(race.producer.native()))}));
  const Tensor accepted = must(accept(race.consumer, tensor));
  race.expect_ordered(gate, race.read(accepted));
}

DEVICE_TEST(Sync, ABufferIsReleasedOnlyAfterTheWorkOnIt) {
  const Race race(context);
  std::optional<bool> work_was_done;
  const Gate gate(race.consumer, Gate::kBriefly);
  void* memory = const_cast<void*>(race.source.address());
  Buffer lent = must(context.wrap(memory, race.source.size(), MemoryClass::Standard,
                                  [&] { work_was_done = race.saw(race.new_contents); }));
  std::memset(race.seen.writable_bytes().data(), 0, race.seen.size());
  must(race.consumer.copy(lent, race.seen));
  // Later work on another stream must not make it forget the first.
  must(race.declared.hold(lent));
  lent = {};
  CHECK(work_was_done == true);
}

}  // namespace
}  // namespace hurray::device::test
