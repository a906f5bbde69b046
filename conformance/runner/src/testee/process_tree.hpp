// Every process that a testee starts, also those that leave its group or outlive their parent.
// Only Linux hands us the orphans. On macOS, one that has left the process group escapes.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <set>
#include <vector>

namespace hurray::runner {

struct Process {
  pid_t id;
  pid_t parent;
  std::uint64_t resident_bytes;
};

/// The processes that descend from this one and were started after the tree was made. Orphans
/// come back to this process, which cannot tell whose they are: only one tree may live at a time.
class ProcessTree {
 public:
  ProcessTree();

  /// The sum of their resident memory.
  std::uint64_t resident_bytes();

  /// Kills and reaps them all.
  void kill_all();

 private:
  std::vector<Process> members();

  // All that are older than the tree, which spares us reading most of the machine's processes.
  // Some may be our children, such as the `tee` of a shell's `> >(tee log)`.
  std::set<pid_t> strangers_;
};

}  // namespace hurray::runner
