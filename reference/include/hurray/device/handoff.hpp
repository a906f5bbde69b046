// The three sync modes (buffer-protocol.md, Stream and Event Synchronisation). A tensor's handles
// declare its mode, and its buffers carry the event or the stream that goes with it. Nothing here
// copies data. Pinned and unified buffers are is_host() only while they are producer-synced.
#pragma once

#include <optional>

#include "hurray/device/context.hpp"
#include "hurray/tensor/tensor.hpp"

namespace hurray::device {

/// Waits on the host for the work on `producer`, and gives the tensor as producer-synced.
Result<Tensor> hand_off_synced(const Stream& producer, const Tensor& tensor);

/// Records an event on `producer`, and gives the tensor in event mode.
Result<Tensor> hand_off_with_event(const Stream& producer, const Tensor& tensor);

/// Makes `consumer` wait for the work on `producer`, and gives the tensor in consumer-stream mode.
Result<Tensor> hand_off_to_stream(const Stream& producer, const Tensor& tensor,
                                  const Stream& consumer);

/// The consumer's part: does what the tensor's mode asks, so that `stream` may use it. The result
/// is in consumer-stream mode for `stream`. It has no event, which goes with the last `tensor`.
Result<Tensor> accept(const Stream& stream, const Tensor& tensor);

/// What comes with a tensor: an event in event mode, a stream in consumer-stream mode.
struct SyncPayload {
  std::optional<Event> event = {};    ///< The consumer waits for it before it uses the memory.
  std::optional<Stream> stream = {};  ///< The consumer's, which already waits for the producer.
};

/// The payload of a buffer of a tensor that was handed off.
SyncPayload payload_of(const Buffer& buffer);

/// Takes on another producer's tensor, whose buffers are Buffer::on_device() with owners that
/// release them. Its handles must name this device, and `payload` must suit their mode.
Result<Tensor> adopt(const Context& context, const Tensor& tensor, const SyncPayload& payload = {});

}  // namespace hurray::device
