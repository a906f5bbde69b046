#include "race.hpp"

#include <algorithm>
#include <map>
#include <thread>

namespace hurray::host::handoff {

// A device that orders all its streams would pass a testee that never waits. So each must first
// show the wrong bytes to a read of our own that lacks its wait.
std::unique_ptr<Driver> Race::prove(const std::string& name) try {
  if (name != "opencl" && name != "cuda") throw Refusal{Status::kUnsupported, "no device " + name};
  std::unique_ptr<Driver> driver = name == "cuda" ? open_cuda() : open_opencl();
  Race race(*driver, std::vector<std::uint8_t>(64));
  race.hold(race.producer_, kPatience / 2);
  driver->copy(race.producer_, race.source_, race.memory_, race.right_.size());
  race.read_now(race.stream, race.memory_, race.right_.size());
  if (!*race.is_held_) throw absent(name + " device that runs one stream while another waits");
  return driver;
} catch (const DriverError& error) {
  throw absent("usable " + name + " device (" + error.what() + ")");
}

// A device that fails once it is proven is not absent: the testee may have broken it.
Driver& Race::proven_driver(const std::string& name) {
  static auto& proven = *new std::map<std::string, std::unique_ptr<Driver>>;
  std::unique_ptr<Driver>& driver = proven[name];
  if (!driver) driver = prove(name);
  return *driver;
}

Race::Race(const Request& request)
    : Race(proven_driver(request.text("device")), request.bytes(data_name(0))) {}

// All is allocated here, since an allocation may wait for a stream that is held back.
Race::Race(Driver& device, std::vector<std::uint8_t> bytes)
    : driver(device),
      stream(driver.create_stream()),
      other_stream(driver.create_stream()),
      target(filled(inverted(bytes))),
      right_(std::move(bytes)),
      producer_(driver.create_stream()),
      source_(filled(right_)),
      memory_(filled(inverted(right_))) {}

Race::~Race() { *is_held_ = false; }

void* Race::filled(const std::vector<std::uint8_t>& bytes) {
  void* memory = driver.allocate(bytes.size());
  driver.write(stream, bytes, memory);
  finish(stream);
  return memory;
}

// However long it takes: the runner's --timeout is the limit.
void Race::finish(void* queue) {
  void* event = driver.record(queue);
  while (!driver.is_done(event)) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

void Race::hold(void* held, std::chrono::milliseconds time) {
  *is_held_ = true;
  timer_ = std::async(std::launch::async, [is_held = is_held_, time, let_go = driver.hold(held)] {
    comes_true(time, [&] { return !*is_held; });
    *is_held = false;  // First, so that whoever sees it true knows that no work has run.
    let_go();
  });
}

LentTensor Race::lend(const Request& request) {
  HurrayLoan loan{};
  loan.data = memory_;
  loan.byte_size = right_.size();
  loan.alignment = 4096;
  loan.device_tag = driver.device_tag();
  loan.sync_mode = static_cast<std::uint8_t>(bounded(request, "sync_mode", 0, 2));

  if (loan.sync_mode != 0) hold(producer_);
  driver.copy(producer_, source_, memory_, right_.size());
  if (loan.sync_mode == 0) {
    finish(producer_);
  } else if (loan.sync_mode == 1) {
    loan.sync_handle = driver.record(producer_);
  } else {
    loan.sync_handle = request.flag("other_stream") ? other_stream : stream;
    driver.wait(loan.sync_handle, driver.record(producer_));
  }
  LentTensor lent;
  lent.add(loan, [is_held = is_held_] { return is_held->load(); });
  return lent;
}

void Race::read_now(void* reader, void* memory, std::uint64_t size) {
  driver.copy(reader, memory, target,
              static_cast<std::size_t>(std::min<std::uint64_t>(size, right_.size())));
  void* event = driver.record(reader);
  comes_true(kPatience, [&] { return !*is_held_ || driver.is_done(event); });
}

std::vector<std::uint8_t> Race::result(void* writer) {
  std::vector<std::uint8_t> bytes(right_.size());
  driver.read(writer, target, bytes);
  finish(writer);
  return bytes;
}

}  // namespace hurray::host::handoff
