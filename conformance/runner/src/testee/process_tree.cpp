#include "testee/process_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>

#ifdef __linux__
#include <sys/prctl.h>
#elif defined(__APPLE__)
#include <libproc.h>
#endif

#include "support/text.hpp"

namespace hurray::runner {
namespace {

#ifdef __APPLE__

std::set<pid_t> all_ids() {
  constexpr int kSpare = 256;  // For those that start between the two calls.
  std::vector<pid_t> ids(static_cast<std::size_t>(proc_listallpids(nullptr, 0) + kSpare));
  proc_listallpids(ids.data(), static_cast<int>(ids.size() * sizeof(pid_t)));
  std::erase(ids, 0);
  return {ids.begin(), ids.end()};
}

std::optional<Process> find_process(pid_t id) {
  proc_taskallinfo info = {};
  if (proc_pidinfo(id, PROC_PIDTASKALLINFO, 0, &info, sizeof info) != sizeof info) return {};
  return Process{id, static_cast<pid_t>(info.pbsd.pbi_ppid), info.ptinfo.pti_resident_size};
}

#else

// The fields of /proc/PID/stat that follow the command's name, which may hold anything.
std::string status_fields(pid_t id) {
  const int file = open(("/proc/" + std::to_string(id) + "/stat").c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  char buffer[1024];
  const ssize_t size = read(file, buffer, sizeof buffer);
  close(file);
  const std::string_view line(buffer, size > 0 ? static_cast<std::size_t>(size) : 0);
  return std::string(line.substr(line.rfind(')') + 1));
}

std::set<pid_t> all_ids() {
  DIR* directory = opendir("/proc");
  if (directory == nullptr) return {};
  std::set<pid_t> ids;
  while (const dirent* entry = readdir(directory)) {
    const auto id = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (id > 0) ids.insert(id);
  }
  closedir(directory);
  return ids;
}

std::optional<Process> find_process(pid_t id) {
  constexpr std::size_t kParentField = 1;
  constexpr std::size_t kResidentField = 21;
  const auto page_size = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::string line = status_fields(id);
  const auto fields = split(line);
  if (fields.size() <= kResidentField) return {};
  const auto number = [&](std::size_t field) {
    return std::strtoull(std::string(fields[field]).c_str(), nullptr, 10);
  };
  return Process{id, static_cast<pid_t>(number(kParentField)), number(kResidentField) * page_size};
}

#endif

bool has_children() {
  siginfo_t info = {};
  return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

ProcessTree::ProcessTree() : strangers_(all_ids()) {
#ifdef __linux__
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
  std::signal(SIGCHLD, SIG_DFL);  // If it came ignored, there would be no exit status to read.
}

std::vector<Process> ProcessTree::members() {
  if (!has_children()) return {};
  const std::set<pid_t> ids = all_ids();
  std::erase_if(strangers_, [&](pid_t id) { return !ids.contains(id); });  // Its id is free again.
  std::multimap<pid_t, Process> by_parent;
  for (const pid_t id : ids) {
    if (strangers_.contains(id)) continue;
    if (const auto process = find_process(id)) by_parent.emplace(process->parent, *process);
  }

  std::vector<Process> found;
  const auto add_children = [&](pid_t parent) {
    const auto [first, last] = by_parent.equal_range(parent);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
    by_parent.erase(first, last);
  };
  add_children(getpid());
  for (std::size_t i = 0; i < found.size(); ++i) add_children(found[i].id);
  return found;
}

std::uint64_t ProcessTree::resident_bytes() {
  std::uint64_t bytes = 0;
  for (const Process& process : members()) bytes += process.resident_bytes;
  return bytes;
}

void ProcessTree::kill_all() {
  // Only our own children are killed, since their ids cannot be reused before we reap them. Their
  // children then become ours, for the next round.
  while (true) {
    std::vector<pid_t> killed;
    for (const Process& process : members()) {
      if (process.parent == getpid() && kill(process.id, SIGKILL) == 0) {
        killed.push_back(process.id);
      }
    }
    if (killed.empty()) return;
    for (const pid_t id : killed) waitpid(id, nullptr, 0);
  }
}

}  // namespace hurray::runner
