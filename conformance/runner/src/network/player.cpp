#include "network/player.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "hurray/core/wire.hpp"

namespace hurray::runner::network {
namespace {

using End = Played::End;

// How long a server may take to close once we have. Nobody is failed for taking longer.
constexpr double kSecondsToClose = 0.25;

constexpr double kSecondsOfWrongBytes = 0.05;

// To pass a larger limit would take too long.
constexpr std::uint64_t kLargestOversize = 256 << 20;

constexpr std::size_t kTranscriptLines = 400;

class Player {
 public:
  Player(const Script& script, Role peer, Connection& connection, const Deadline& deadline)
      : script_(script),
        peer_(peer),
        connection_(connection),
        deadline_(deadline),
        monitor_(peer) {}

  Played run() {
    try {
      for (const Step& step : script_.steps) {
        if (played_.end == End::Complete) take(step);
      }
      if (played_.end != End::Silent && played_.end != End::Moot) wind_down();
      if (played_.end == End::Refused) require_an_offer();
    } catch (const OutOfReach& reason) {
      moot(reason.why);
    } catch (const Violation& violation) {
      played_.end = End::Violated;
      played_.violation = violation;
    }
    played_.hello = monitor_.their_hello();
    played_.was_reset = connection_.was_reset();
    return std::move(played_);
  }

 private:
  void take(const Step& step) {
    Message message = step.message;
    if (peer_ == Role::Client) message.stream += last_stream_;
    switch (step.verb) {
      case Step::Verb::Send: return send(message);
      case Step::Verb::Oversize: return send_oversize(message);
      case Step::Verb::Await: return await(step);
      case Step::Verb::Offer: return offer(step, message.stream + step.stream.value_or(0));
      case Step::Verb::HangUp:
        played_.gave_up = true;
        note("we    hang up");
        return hang_up();
    }
  }

  void note(std::string line) {
    if (played_.transcript.size() == kTranscriptLines)
      played_.transcript.back() = std::move(line);
    else
      played_.transcript.push_back(std::move(line));
  }

  void moot(std::string why) {
    played_.end = End::Moot;
    played_.violation.message = std::move(why);
  }

  void send(const Message& message) {
    if (const auto& hello = monitor_.their_hello()) {
      if (message.length > hello->max_message_size && message.length > kLeastUsefulLimit) {
        return moot("its max_message_size is too small for this case");
      }
      if (message.type == Type::Request && asks_for_one_of(message, hello->devices)) {
        return moot("it has the device that this case expects it to lack");
      }
    }
    played_.gave_up = played_.gave_up || message.type == Type::Error;
    monitor_.sent(message);
    queue(message);
  }

  static bool asks_for_one_of(const Message& request, const Bytes& devices) {
    try {
      const std::uint8_t device = TensorRequest::parse(request).device;
      return device != 0 && std::count(devices.begin(), devices.end(), device) != 0;
    } catch (const Violation&) {
      return false;
    }
  }

  // The whole payload is sent, since a receiver may read it before it objects.
  void send_oversize(Message message) {
    std::uint64_t left = monitor_.their_hello().value_or(Hello{}).max_message_size + 1ULL;
    if (left > kLargestOversize + 1) return moot("its max_message_size is above 256 MiB");
    message.length = static_cast<std::uint32_t>(left);
    message.payload.clear();
    monitor_.sent(message);
    queue(message);
    flush();
    const Bytes zeros(1 << 16);
    while (left != 0) {
      const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(left, zeros.size()));
      if (!connection_.send(ByteSpan(zeros).first(size), deadline_)) return;
      left -= size;
    }
  }

  // Messages with no wait between them go out in one write.
  void queue(const Message& message) {
    note("we    " + message.to_string());
    const Bytes bytes = message.encode();
    unsent_.insert(unsent_.end(), bytes.begin(), bytes.end());
  }

  // A peer that stops reading may still have something to say, so a failure is not the end.
  void flush() {
    if (!hung_up_) connection_.send(unsent_, deadline_, script_.piece);
    unsent_.clear();
  }

  void hang_up() {
    flush();
    connection_.hang_up();
    hung_up_ = true;
  }

  // Handles one message, or says why there is none.
  Connection::Got read(const Deadline& deadline) {
    flush();
    while (true) {
      // A peer that keeps talking, in whole messages or not, must not keep the wait going.
      if (deadline.expired() && ++overtime_ > kReadsInOvertime) return Connection::Got::Nothing;
      if (unread_.size() >= kHeaderSize) {
        const Message header = Message::parse(ByteSpan(unread_).first(kHeaderSize));
        const bool is_whole = unread_.size() - kHeaderSize >= header.length;
        try {
          monitor_.check_header(header);
        } catch (const Violation&) {
          note("peer  " + header.to_string());
          throw;
        }
        if (is_whole) break;
      }
      const Connection::Got got = connection_.receive(unread_, deadline);
      if (got == Connection::Got::End && !std::exchange(ended_, true)) {
        played_.closed = !hung_up_;
        note(connection_.was_reset() ? "peer  reset" : "peer  hang up");
      }
      if (got != Connection::Got::Bytes) return got;
    }
    const Message message = Message::parse(unread_);
    unread_.erase(unread_.begin(), unread_.begin() + static_cast<std::ptrdiff_t>(
                                                         kHeaderSize + message.payload.size()));
    note("peer  " + message.to_string());
    if (message.type == Type::Ping && !hung_up_) {
      queue({Type::Pong, message.stream, message.length, message.payload});
    }
    if (std::optional<Event> event = monitor_.received(message)) {
      if (event->kind == "error" && !played_.error) played_.error = event;
      if (event->kind == "offer" || event->kind == "error") answer(*event);
      if (event->kind == "tensor") require_an_offer();
      events_.push_back(std::move(*event));
    }
    return Connection::Got::Bytes;
  }

  bool reads_on(const Deadline& deadline) { return read(deadline) == Connection::Got::Bytes; }

  void await(const Step& step) {
    if (const std::optional<Event> event = next(step)) keep(*event);
  }

  // Nothing if the script cannot go on.
  std::optional<Event> next(const Step& step) {
    played_.awaited = step.kinds.front();
    const auto is_awaited = [&](const Event& event) {
      return std::count(step.kinds.begin(), step.kinds.end(), event.kind) != 0 &&
             step.stream.value_or(event.stream) == event.stream;
    };
    while (true) {
      if (const auto found = std::find_if(events_.begin(), events_.end(), is_awaited);
          found != events_.end()) {
        Event event = std::move(*found);
        events_.erase(found);
        return event;
      }
      if (std::any_of(events_.begin(), events_.end(),
                      [](const Event& event) { return event.kind == "error"; })) {
        played_.end = End::Refused;
        return std::nullopt;
      }
      if (!reads_on(deadline_)) {
        played_.end = ended_ ? End::HungUp : End::Silent;
        return std::nullopt;
      }
    }
  }

  // A sender may always use frames, or refuse.
  void require_an_offer() const {
    if (script_.answer && !played_.offered) throw OutOfReach{"it did not offer RDMA"};
  }

  // Answers the peer's offer, or hears how the peer took our answer.
  void answer(const Event& event) {
    std::optional<TheirOffer>& offer = monitor_.their_offer(event.stream);
    if (!offer || hung_up_) return;
    if (event.kind == "error") return offer->take_error();
    played_.offered = true;
    played_.offered_our_profile = offer->has_our_key();
    const Answer answer = script_.answer.value_or(Answer::Decline);
    played_.wrote = answer == Answer::Accept;
    for (const Message& message :
         offer->answer(answer, event.stream, monitor_.both_have(kRdmaGpuDirect)))
      queue(message);
  }

  // Everything from our offer to TENSOR_DATA_END.
  void offer(const Step& step, std::uint32_t stream) {
    const ByteSpan data = step.message.payload;
    if (!monitor_.both_have(kRdmaDataPlane)) throw OutOfReach{"its hello does not offer RDMA"};
    OurOffer& offer = monitor_.our_offer(stream).emplace(data.size());
    queue(offer.source(step.manner).on(stream));
    const std::optional<Event> answer = await_answer(stream);
    if (!answer) return;
    if (answer->kind == "ready") {
      if (!offer.has_destination()) hear_out();  // It may yet send one, too late.
      write(offer.segment(), data, step.manner);
    } else if (step.manner == Manner::Foreign) {
      send_frames(stream, data);
    } else if (step.manner == Manner::Long) {
      played_.error = answer;
      played_.end = End::Refused;
      return;
    } else {
      throw OutOfReach{"it declined RDMA"};
    }
    if (step.manner == Manner::Abandon) return;
    monitor_.our_offer(stream).reset();
    queue(Message::of(Type::DataEnd, stream));
  }

  std::optional<Event> await_answer(std::uint32_t stream) {
    std::optional<Event> answer = next({Step::Verb::Await, {}, {"ready", "declined"}, stream});
    require(answer || played_.end == End::Refused || connection_.was_reset(),
            peer_ == Role::Client ? "rdma.either-path"_clause : "rdma.setup-failure"_clause,
            "it answered RDMA_REGISTER with neither RDMA_READY nor ERROR");
    return answer;
  }

  // A peer that reads before the end gets wrong bytes (rdma.read-after-end).
  void write(const Segment& segment, ByteSpan data, Manner manner) {
    if (manner == Manner::Unwritten) return;
    if (manner == Manner::Abandon) data = data.first(data.size() / 2);
    std::ranges::transform(data, segment.bytes().begin(), std::bit_not<std::uint8_t>());
    for (const Deadline pause(kSecondsOfWrongBytes); reads_on(pause);) continue;
    std::ranges::copy(data, segment.bytes().begin());
    note(fmt::format("we    write {}", counted(data.size(), "byte")));
    played_.wrote = manner == Manner::Write;
  }

  void send_frames(std::uint32_t stream, ByteSpan data) {
    constexpr std::size_t kFrameSize = kLeastUsefulLimit - sizeof(std::uint64_t);
    for (std::size_t at = 0; at < data.size(); at += kFrameSize) {
      queue(Message::of(Type::Data, stream, written_by([&](WireWriter& out) {
                          out.write(std::uint64_t{at});
                          out.write_bytes(data.subspan(at, std::min(kFrameSize, data.size() - at)));
                        })));
    }
  }

  void keep(const Event& event) {
    if (event.kind != "pong") last_stream_ = event.stream;
    for (const auto& [name, value] : event.values) played_.values["sent." + name] = value;
    if (event.tensors.empty()) return;
    const auto next_prefix = [&] { return fmt::format("sent.tensor[{}].", tensors_++); };
    const std::uint32_t shards = event.tensors.front().total_shards;
    if (shards > 1) {
      add_reassembled(event.tensors, next_prefix(), played_.values);
    } else {
      for (const Arrival& tensor : event.tensors) add_values(tensor, next_prefix(), played_.values);
    }
    played_.values["sent.total_shards"] = std::to_string(shards);
    played_.values["sent.tensor_count"] = std::to_string(tensors_);
  }

  // Hears the peer out: what it says after the script is held to the rules too.
  void wind_down() {
    const bool waits_for_peer =
        peer_ == Role::Client ? played_.end == End::Complete : script_.demands.contains("close");
    while (waits_for_peer && reads_on(deadline_)) continue;
    hear_out();
  }

  void hear_out() {
    hang_up();
    const Deadline grace(kSecondsToClose);
    while (reads_on(peer_ == Role::Client ? deadline_ : grace)) continue;
  }

  // A hello that allows less than this cannot be meant, and excuses the peer from nothing.
  static constexpr std::uint32_t kLeastUsefulLimit = 256;
  static constexpr unsigned kReadsInOvertime = 1000;

  const Script& script_;
  Role peer_;
  Connection& connection_;
  const Deadline& deadline_;
  Monitor monitor_;
  Played played_;
  Bytes unsent_;
  Bytes unread_;
  std::vector<Event> events_;
  std::uint32_t last_stream_ = 0;
  std::size_t tensors_ = 0;
  unsigned overtime_ = 0;
  bool hung_up_ = false;
  bool ended_ = false;
};

}  // namespace

Played play(const Script& script, Role peer, Connection& connection, const Deadline& deadline) {
  return Player(script, peer, connection, deadline).run();
}

}  // namespace hurray::runner::network
