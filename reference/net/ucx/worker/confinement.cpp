#include "net/ucx/worker/confinement.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "net/ucx/worker/protocol.hpp"

namespace hurray::net::ucx {
namespace {

#ifdef __x86_64__
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#endif

constexpr std::uint16_t kLoad = BPF_LD | BPF_W | BPF_ABS;
constexpr std::uint16_t kEquals = BPF_JMP | BPF_JEQ;
constexpr std::uint32_t kRefuse = SECCOMP_RET_ERRNO | EPERM;
constexpr std::uint32_t kAdapterIoctl = 0xC0181B01;  // RDMA_VERBS_IOCTL
constexpr rlim_t kSpareMemory = rlim_t{256} << 20;

// A system call, with the values that its first arguments must have.
struct Rule {
  std::uint32_t call = 0;
  std::array<std::optional<std::uint32_t>, 4> arguments = {};
};

constexpr std::nullopt_t kAny = std::nullopt;

// clang-format off
constexpr auto kServing = std::to_array<Rule>({
    // Another flag of these two, MSG_FASTOPEN, would connect.
    {SYS_sendto, {kAny, kAny, kAny, MSG_NOSIGNAL}}, {SYS_sendmsg, {kAny, kAny, MSG_NOSIGNAL}},
    {SYS_recvfrom}, {SYS_read}, {SYS_write}, {SYS_close},
    {SYS_epoll_pwait}, {SYS_epoll_ctl}, {SYS_ppoll},
    {SYS_socket, {AF_INET, SOCK_STREAM, 0}}, {SYS_socket, {AF_INET6, SOCK_STREAM, 0}},
    {SYS_accept}, {SYS_getsockname}, {SYS_getpeername}, {SYS_getsockopt},
    {SYS_setsockopt, {kAny, SOL_SOCKET}}, {SYS_setsockopt, {kAny, IPPROTO_TCP}},
    // Other commands of these two can have signals sent to another process.
    {SYS_fcntl, {kAny, F_GETFL}}, {SYS_fcntl, {kAny, F_SETFL}},
    {SYS_ioctl, {kAny, SIOCGIFMTU}}, {SYS_ioctl, {kAny, SIOCGIFHWADDR}},
    {SYS_ioctl, {kAny, kAdapterIoctl}},
    {SYS_mmap}, {SYS_munmap}, {SYS_mremap}, {SYS_mprotect}, {SYS_madvise}, {SYS_brk},
    {SYS_futex}, {SYS_sched_yield}, {SYS_sched_getaffinity}, {SYS_getpid}, {SYS_gettid},
    {SYS_clock_gettime}, {SYS_gettimeofday}, {SYS_restart_syscall}, {SYS_exit_group},
    {SYS_seccomp, {kAny, SECCOMP_FILTER_FLAG_TSYNC}},  // Which can only forbid more.
    {SYS_set_robust_list}, {SYS_rt_sigprocmask},       // UCX's thread may still be starting.
#ifdef SYS_rseq
    {SYS_rseq},
#endif
#ifdef __x86_64__
    {SYS_epoll_wait}, {SYS_poll},
#endif
});
// clang-format on

// A program for seccomp, which refuses every call that it has not been told to allow.
class Filter {
 public:
  Filter() {
    add(kLoad, offsetof(seccomp_data, arch));
    code_[size_++] = {kEquals, 1, 0, kArchitecture};
    add(BPF_RET, kRefuse);
    for (const Rule& rule : kServing) allow(rule);
  }

  void allow(const Rule& rule) {
    const std::size_t first = size_;
    compare(offsetof(seccomp_data, nr), rule.call);
    for (std::size_t i = 0; i < rule.arguments.size(); ++i) {
      if (const auto value = rule.arguments[i])
        compare(offsetof(seccomp_data, args) + i * sizeof(std::uint64_t), *value);
    }
    add(BPF_RET, SECCOMP_RET_ALLOW);
    // A comparison that fails goes on to the next rule.
    for (std::size_t i = first + 1; i < size_; i += 2)
      code_[i].jf = static_cast<std::uint8_t>(size_ - i - 1);
  }

  // For every thread, and for good: a later filter cannot allow more.
  bool install() {
    add(BPF_RET, kRefuse);
    const sock_fprog program = {size_, code_.data()};
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
  }

 private:
  void add(std::uint16_t operation, std::size_t operand) {
    code_[size_++] = {operation, 0, 0, static_cast<std::uint32_t>(operand)};
  }

  void compare(std::size_t field, std::uint32_t value) {
    add(kLoad, field);
    add(kEquals, value);
  }

  std::array<sock_filter, BPF_MAXINSNS> code_ = {};
  unsigned short size_ = 0;
};

bool close_inherited() {
  DIR* listing = opendir("/proc/self/fd");
  if (listing == nullptr) return false;
  while (const dirent* entry = readdir(listing)) {
    const auto fd = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (fd > kMemoryFd && fd != dirfd(listing)) close(fd);
  }
  return closedir(listing) == 0;
}

bool drop_capabilities() {
  __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets = {};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  const std::uint32_t kept = sets[0].permitted & CAP_TO_MASK(CAP_IPC_LOCK);
  sets = {{{kept, kept, 0}}};
  return syscall(SYS_capset, &header, sets.data()) == 0;
}

bool bound_memory() {
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  if (file == nullptr) return false;
  std::array<char, 32> pages = {};
  const bool is_read = std::fgets(pages.data(), pages.size(), file) != nullptr;
  std::fclose(file);
  rlimit limit = {};
  if (!is_read || getrlimit(RLIMIT_AS, &limit) != 0) return false;
  const rlim_t most = std::strtoull(pages.data(), nullptr, 10) * getpagesize() + kSpareMemory;
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  return setrlimit(RLIMIT_AS, &limit) == 0;
}

}  // namespace

bool isolate(pid_t parent) {
  const rlimit no_core = {0, 0};
  // UCX would read a file of settings in the working directory.
  return close_inherited() && chdir("/") == 0 && setrlimit(RLIMIT_CORE, &no_core) == 0 &&
         drop_capabilities() && prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
         prctl(PR_SET_PDEATHSIG, long{SIGKILL}) == 0 && getppid() == parent;
}

bool restrict_calls() {
  Filter filter;
  filter.allow({SYS_bind});
  filter.allow({SYS_connect});
  return bound_memory() && filter.install();
}

bool forbid_connecting() { return Filter().install(); }

}  // namespace hurray::net::ucx
