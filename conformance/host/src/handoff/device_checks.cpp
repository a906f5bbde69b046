// The three sync modes, with the testee as the consumer and as the producer.

#include "checks.hpp"
#include "given.hpp"
#include "race.hpp"

namespace hurray::host::handoff {
namespace {

bool has_payload(const HurrayLoan& loan, const void* consumer_stream) {
  if (loan.sync_mode == 1) return loan.sync_handle != nullptr && loan.release_event != nullptr;
  if (loan.release_event != nullptr) return false;
  if (loan.sync_mode == 0) return loan.sync_handle == nullptr;
  return loan.sync_mode == 2 && consumer_stream != nullptr && loan.sync_handle == consumer_stream;
}

}  // namespace

Reply check_consume_on_device(const Ask& ask, const Request& request) {
  Race race(request);
  const LentTensor lent = race.lend(request);
  Reply reply = ask(request, {.lent = lent.loans(),
                              .pointers = {{"stream", race.stream}, {"target", race.target}}});
  reply.put("data[0]", to_hex(race.result(race.stream)));
  lent.report_releases(reply);
  reply.put_integer("released_early", lent.was_amiss(0));
  return reply;
}

Reply check_give_on_device(const Ask& ask, const Request& request) {
  Race race(request);
  void* reader = race.driver.create_stream();
  void* declared = request.integer("wanted_sync_mode") == 2 ? reader : nullptr;
  LentTensor lent;
  if (request.operation == "pass_on") {
    lent = race.lend(request);
  } else {
    race.hold(race.stream);
  }

  // The host does what the mode asks of a consumer, and no more.
  std::vector<HurrayLoan> given;
  const auto receive = [&](const HurrayLoan& loan) {
    given.push_back(loan);
    if (!has_payload(loan, declared) || loan.device_tag != race.driver.device_tag()) return;
    if (loan.sync_mode == 1) race.driver.wait(reader, loan.sync_handle);
    race.read_now(reader, loan.data, loan.byte_size);
  };
  Request asked = request;
  asked.values["consumers"] = "1";
  Reply reply = ask(asked, {.lent = lent.loans(),
                            .pointers = {{"stream", race.stream}, {"consumer_stream", declared}},
                            .receive = receive});
  require_count(given, 1);
  const HurrayLoan& loan = given[0];
  reply.put_integer("buffer_count", 1);
  reply.put_integer("sync_mode", loan.sync_mode);
  reply.put_integer("device_tag", loan.device_tag);
  reply.put_integer("has_payload", has_payload(loan, declared));
  reply.put("data[0]", to_hex(race.result(reader)));
  report_alignment(given, reply);
  release(given, request);
  if (lent.loans().empty()) return reply;
  reply.put_integer("same_addresses", loan.data == lent.loans()[0].data);
  lent.report_releases(reply);
  return reply;
}

}  // namespace hurray::host::handoff
