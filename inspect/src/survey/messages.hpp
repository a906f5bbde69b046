// The recorded bytes of one direction of a connection (interchange.md).
#pragma once

#include "hurray/core/listener.hpp"

namespace hurray::inspect {

/// Whether `input` starts with a client's or a server's hello.
bool starts_with_hello(ByteSpan input);

/// Hands `listener` each message's fields, named "message[i].…". Data is one row with no bytes.
void list_message_fields(ByteSpan input, Listener& listener);

}  // namespace hurray::inspect
