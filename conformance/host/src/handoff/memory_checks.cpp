// Hand-offs of host memory within one process.

#include <algorithm>

#include "checks.hpp"
#include "given.hpp"
#include "lent.hpp"

namespace hurray::host::handoff {
namespace {

constexpr std::size_t kMostRounds = 256;
constexpr std::size_t kMostConsumers = 1 << 20;

// True if each lent buffer was released once.
bool pass_on_once(const Ask& ask, const Request& request, Reply& reply) {
  const LentTensor lent = LentTensor::in_host_memory(request);
  const Loans sources = lent.loans();
  std::vector<HurrayLoan> given;
  reply = ask(request, {.lent = lent.loans(),
                        .receive = [&](const HurrayLoan& loan) { given.push_back(loan); }});
  require_count(given, sources.size() * bounded(request, "consumers", 1, kMostConsumers));
  reply.put_integer("buffer_count", given.size());

  bool same_addresses = true;
  for (std::size_t i = 0; i < given.size() && same_addresses; ++i) {
    const HurrayLoan& source = sources[i % sources.size()];
    same_addresses = source.byte_size == 0 || given[i].data == source.data;
  }
  reply.put_integer("same_addresses", same_addresses);

  const std::size_t last_consumers = std::min(sources.size(), given.size());
  release(Loans(given).first(given.size() - last_consumers), request);
  const int early_calls = lent.release_calls();
  reply.put_integer("early_release_calls", early_calls);
  release(Loans(given).last(last_consumers), request);
  return lent.report_host_memory(reply) && early_calls == 0;
}

}  // namespace

Reply check_consume(const Ask& ask, const Request& request) {
  const LentTensor lent = LentTensor::in_host_memory(request);
  Reply reply = ask(request, {.lent = lent.loans()});
  lent.report_host_memory(reply);
  return reply;
}

// Many rounds, since an allocator that promises too little is often right by chance.
Reply check_produce(const Ask& ask, const Request& request) {
  GivenMemory given;
  const Offer offer{.receive = [&](const HurrayLoan& loan) { given.add(loan); }};
  Reply reply = ask(request, offer);
  const std::size_t count = given.loans().size();
  for (std::size_t round = 1; round < bounded(request, "rounds", 16, kMostRounds); ++round) {
    ask(request, offer);
  }
  given.report(count, reply);
  release(given.loans(), request);
  return reply;
}

Reply check_pass_on(const Ask& ask, const Request& request) {
  Request asked = request;
  asked.values.try_emplace("consumers", "1");
  Reply reply;
  for (std::size_t round = 0; round < bounded(request, "rounds", 1, kMostRounds); ++round) {
    if (!pass_on_once(ask, asked, reply)) break;
  }
  return reply;
}

}  // namespace hurray::host::handoff
