#include "network/handshake.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "hurray/core/wire.hpp"

namespace hurray::runner::network {
namespace {

void check_length(const char* role, const Region& region, std::uint64_t total) {
  require(
      region.length == total, "rdma.length"_clause,
      fmt::format("its {} has {} bytes, and total_data_bytes is {}", role, region.length, total));
}

Message declining(std::uint32_t stream) {
  constexpr std::uint32_t kDeclined = 0xF3;
  constexpr std::string_view kText = "RDMA cannot be set up";
  return Message::of(Type::Error, stream, written_by([&](WireWriter& out) {
                       out.write(kDeclined);
                       out.write(static_cast<std::uint32_t>(kText.size()));
                       out.write_bytes(Bytes(kText.begin(), kText.end()));
                     }));
}

}  // namespace

TheirOffer::TheirOffer(const Region& source, std::uint64_t total)
    : total_(total), token_(token_in(source)) {
  check_length("source", source, total);
}

std::vector<Message> TheirOffer::answer(Answer answer, std::uint32_t stream, bool may_register) {
  answer_ = answer;
  const Message ready = Message::of(Type::RdmaReady, stream);
  if (answer == Answer::None) return {};
  if (answer == Answer::Decline) return {declining(stream)};
  if (answer == Answer::NoDestination) return {ready};
  if (!may_register) throw OutOfReach{"without RDMA_GPUDIRECT, no destination may be registered"};
  if (answer == Answer::Unusable) return {Region{.length = total_}.on(stream), ready};
  if (!token_) throw OutOfReach{"its key is not that of our profile for shared memory"};
  Region destination = segment_.emplace(Segment::create(total_, *token_)).region();
  if (answer == Answer::Long) ++destination.length;
  return {destination.on(stream), ready};
}

void TheirOffer::check_frame() const {
  require(answer_ != Answer::Unusable && answer_ != Answer::Accept, "rdma.gpudirect-failure"_clause,
          "it neither wrote to the destination nor sent ERROR, but went on with frames");
}

void TheirOffer::take_error() const {
  if (answer_ == Answer::Accept) throw OutOfReach{"it could not write to our segment"};
}

void TheirOffer::end(Bytes& data) const {
  if (!data.empty() || total_ == 0) return;  // It sent frames.
  require(answer_ != Answer::None, "rdma.completion"_clause,
          "TENSOR_DATA_END came before we had answered its offer");
  require(answer_ != Answer::Decline, "rdma.setup-failure"_clause,
          "TENSOR_DATA_END came with no frames, after we had declined RDMA");
  require(answer_ != Answer::Unusable, "rdma.gpudirect-failure"_clause,
          "TENSOR_DATA_END came, although nobody can write to a destination with no key");
  if (!token_) throw OutOfReach{"we cannot see where its library has put the data"};
  require(segment_.has_value(), "rdma.no-destination"_clause,
          "TENSOR_DATA_END came with no frames, and there was nowhere to write");
  const ByteSpan written = segment_.value().bytes();
  data.assign(written.begin(), written.end());
  require(!ends_with(data, *token_), "rdma.completion"_clause,
          "TENSOR_DATA_END came before the write had reached the region's end");
}

Region OurOffer::source(Manner manner) const {
  return {.length = total_ + (manner == Manner::Long ? 1 : 0),
          .key = manner == Manner::Foreign ? Bytes{} : source_key(token_)};
}

void OurOffer::take_destination(Region destination, bool may_register) {
  const Clause order = "rdma.destination-order"_clause;
  require(may_register, order, "it registered a destination without RDMA_GPUDIRECT in both hellos");
  require(!is_answered_, order, "it registered a destination after its answer");
  require(!destination_, order, "it registered two destinations");
  check_length("destination", destination, total_);
  destination_ = std::move(destination);
}

bool OurOffer::take_answer() { return !std::exchange(is_answered_, true); }

Segment OurOffer::segment() const {
  if (!destination_) throw OutOfReach{"it is ready, but has registered no destination"};
  return Segment::attach(*destination_, token_);
}

}  // namespace hurray::runner::network
