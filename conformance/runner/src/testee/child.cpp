#include "testee/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "support/files.hpp"
#include "testee/interrupt.hpp"

namespace hurray::runner {
namespace {

using namespace std::chrono_literals;

constexpr int kPollMilliseconds = 10;
constexpr auto kMemoryInterval = 50ms;
constexpr auto kTimeToExit = 1s;
constexpr std::size_t kLogBytes = 4096;
constexpr int kMibShift = 20;
constexpr int kShellSignalBase = 128;

[[noreturn]] void cannot_start() {
  throw CannotRun(fmt::format("cannot start the testee: {}", std::strerror(errno)));
}

// Both ends lie above standard error, even if the runner was started with one of the three closed.
void make_pipe(OwnedFd& reader, OwnedFd& writer) {
  int ends[2];
  if (pipe(ends) != 0) cannot_start();
  reader.reset(fcntl(ends[0], F_DUPFD_CLOEXEC, 3));
  writer.reset(fcntl(ends[1], F_DUPFD_CLOEXEC, 3));
  close(ends[0]);
  close(ends[1]);
  if (!reader.is_open() || !writer.is_open()) cannot_start();
}

// What is there to be read now. Closes `pipe` at its end.
std::string read_some(OwnedFd& pipe) {
  if (!pipe.is_open()) return {};
  char buffer[1 << 16];
  const ssize_t size = read(pipe.get(), buffer, sizeof buffer);
  if (size > 0) return {buffer, static_cast<std::size_t>(size)};
  if (size == 0 || (errno != EAGAIN && errno != EINTR)) pipe.reset();
  return {};
}

[[noreturn]] void become_testee(char* const* argv, int input, int output, int errors) {
  setpgid(0, 0);
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  std::signal(SIGPIPE, SIG_DFL);
  rlimit core = {};  // A run can crash a testee hundreds of times.
  getrlimit(RLIMIT_CORE, &core);
  core.rlim_cur = 0;
  setrlimit(RLIMIT_CORE, &core);
  dup2(input, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  execv(argv[0], argv);
  std::perror(argv[0]);
  _exit(127);
}

}  // namespace

Child::Child(const Strings& arguments, const Caps& caps)
    : caps_(caps), next_memory_check_(Clock::now() + kMemoryInterval) {
  OwnedFd their_input;
  OwnedFd their_output;
  OwnedFd their_errors;
  make_pipe(their_input, input_);
  make_pipe(output_, their_output);
  make_pipe(errors_, their_errors);
  for (const OwnedFd* ours : {&input_, &output_, &errors_}) fcntl(ours->get(), F_SETFL, O_NONBLOCK);

  Strings words = arguments;
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  id_ = fork();
  if (id_ < 0) cannot_start();
  if (id_ == 0) {
    become_testee(argv.data(), their_input.get(), their_output.get(), their_errors.get());
  }
  setpgid(id_, id_);  // Whichever of the two runs first, the group exists from here on.
#ifndef __linux__
  their_input_.reset(fcntl(their_input.get(), F_DUPFD_CLOEXEC, 3));
#endif
}

std::string Child::pump(std::string_view& unsent) {
  throw_if_interrupted();
  const bool sending = !unsent.empty() && !input_broken_;
  pollfd pipes[] = {{sending ? input_.get() : -1, POLLOUT, 0},
                    {output_.get(), POLLIN, 0},
                    {errors_.get(), POLLIN, 0}};
  poll(pipes, std::size(pipes), output_.is_open() ? kPollMilliseconds : 1);
  if (pipes[0].revents != 0) {
    const ssize_t size = write(input_.get(), unsent.data(), unsent.size());
    if (size > 0) unsent.remove_prefix(static_cast<std::size_t>(size));
    input_broken_ = size < 0 && errno == EPIPE;
  }
  if (pipes[2].revents != 0) {
    log_ += read_some(errors_);
    if (log_.size() > kLogBytes) log_.replace(0, log_.size() - kLogBytes, "...");
  }
  return pipes[1].revents != 0 ? read_some(output_) : "";
}

Exchange Child::exchange(const Request& request, double seconds) {
  using Status = Reply::Status;
  const std::string text = request.to_text();
  std::string_view unsent = text;
  const std::uint64_t reply_mib = caps_.reply_mib * request.allowance;
  ReplyParser parser(static_cast<std::size_t>(reply_mib << kMibShift));
  const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
  std::optional<Clock::time_point> hung_up;
  log_.clear();

  const auto end = [&](Status status, std::string message, bool capped) {
    const bool unread = has_read_nothing_of(text.size() - unsent.size());
    kill();
    log_ += read_some(errors_);
    return Exchange{{status, std::move(message), {}, log()}, true, capped, unread};
  };

  while (true) {
    const std::string printed = pump(unsent);
    parser.feed(printed);
    if (exceeds_memory()) {
      return end(Status::Crash,
                 fmt::format("used more than {} MiB of memory (--max-memory)", caps_.memory_mib),
                 true);
    }
    switch (parser.state()) {
      case ReplyParser::State::Reading: break;
      case ReplyParser::State::Malformed: return end(Status::Crash, parser.take().message, false);
      case ReplyParser::State::TooLong:
        return end(Status::Crash,
                   fmt::format("replied with more than {} MiB (--max-reply)", reply_mib), true);
      case ReplyParser::State::Complete: {
        if (has_read_nothing_of(text.size() - unsent.size())) {
          return end(Status::Crash, "broke the protocol: it gave a status that nothing asked for",
                     false);
        }
        if (!unsent.empty()) break;  // It may answer a long request before it has read it all.
        Reply reply = parser.take();
        reply.log = log();
        return {std::move(reply)};
      }
    }

    if (printed.empty()) {
      // A process that it forked may hold the pipe open, so the pipe's end is not the only sign.
      if (const std::optional<Ending> how = ending()) {
        const std::string last_words = read_some(output_);
        if (last_words.empty()) return end(Status::Crash, how->text, false);
        parser.feed(last_words);
        continue;
      } else if (!output_.is_open() || input_broken_) {
        if (!hung_up) hung_up = Clock::now();
        if (Clock::now() > *hung_up + kTimeToExit) {
          return end(Status::Crash, "closed its standard input or output", true);
        }
      }
    }
    if (Clock::now() > deadline) {
      std::string message = fmt::format("gave no complete reply in {:g} s", seconds);
      if (!parser.unfinished_line().empty()) {
        message += fmt::format("; its last line has no line feed: \"{}\"",
                               shortened(parser.unfinished_line(), 60));
      }
      return end(Status::Timeout, message, true);
    }
  }
}

std::optional<Ending> Child::finish() {
  input_.reset();
  const auto deadline = Clock::now() + kTimeToExit;
  std::string_view nothing;
  while (!ending() && Clock::now() < deadline && !exceeds_memory()) pump(nothing);
  log_ += read_some(errors_);
  return ending();
}

std::string Child::log() const {
  constexpr std::size_t kLines = 20;
  const auto lines = split(log_, "\r\n");
  const auto skipped = static_cast<std::ptrdiff_t>(lines.size() - std::min(lines.size(), kLines));
  Strings tail;
  for (auto line = lines.begin() + skipped; line != lines.end(); ++line) {
    tail.push_back(shortened(*line, 400));
  }
  return joined(tail, "\n");
}

bool Child::has_read_nothing_of(std::size_t sent) const {
  int waiting = 0;
  const OwnedFd& pipe = their_input_.is_open() ? their_input_ : input_;
  return ioctl(pipe.get(), FIONREAD, &waiting) == 0 && static_cast<std::size_t>(waiting) >= sent;
}

// Polled, because a cap on address space would kill Java, Go and the sanitizers as they start.
bool Child::exceeds_memory() {
  if (Clock::now() < next_memory_check_) return false;
  const std::uint64_t used = tree_.resident_bytes();
  next_memory_check_ = Clock::now() + kMemoryInterval;
  return used > caps_.memory_mib << kMibShift;
}

// Leaves the process unreaped, so that its group's id stays ours until kill().
std::optional<Ending> Child::ending() const {
  siginfo_t info = {};
  if (waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
      info.si_pid == 0) {
    return std::nullopt;
  }
  const int code = info.si_status;
  if (info.si_code != CLD_EXITED) {
    return Ending{true, false, fmt::format("died of signal {} ({})", code, strsignal(code))};
  }
  Ending how{false, code == 0, fmt::format("exited with status {}", code)};
  if (code > kShellSignalBase && code <= kShellSignalBase + SIGTERM) {
    how.by_signal = true;
    how.text += fmt::format(" (from a shell: {})", strsignal(code - kShellSignalBase));
  }
  return how;
}

void Child::kill() {
  if (id_ <= 0) return;
  ::kill(-id_, SIGKILL);
  ::kill(id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
  id_ = -1;
  tree_.kill_all();
}

}  // namespace hurray::runner
