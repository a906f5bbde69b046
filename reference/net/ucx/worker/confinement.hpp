// A peer can write anywhere in the worker, and so can run code in it. These steps, in this order,
// leave such code nothing to use. Each gives false, with errno set, if it fails.
#pragma once

#include <sys/types.h>

namespace hurray::net::ucx {

/// Before any thread starts: closes what was inherited, gives up root's powers but for pinning
/// memory, and arranges to die with `parent`.
bool isolate(pid_t parent);

/// Before anything of the peer's is read: bounds the memory, and allows only the system calls that
/// a running UCX needs. None of them opens a file, starts a program or touches another process.
bool restrict_calls();

/// Before any request of the peer's is served: forbids new connections too.
bool forbid_connecting();

}  // namespace hurray::net::ucx
