#include "support/process.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"
#include "support/file.h"
#include "support/signals.h"

namespace archdiff {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

Error start_error() {
  return {"a child process", "cannot be started: " + system_message(errno),
          "Check the limits on processes, open files and memory."};
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw start_error();
    reader = FileDescriptor(ends[0]);
    writer = FileDescriptor(ends[1]);
    ::fcntl(reader.get(), F_SETFL, O_NONBLOCK);
  }

  /// Appends what is waiting, which a writer that never pauses cannot make more than a full pipe.
  void read_into(std::string& text) {
    std::array<char, std::size_t{64} << 10U> buffer;
    for (int round = 0; reader && round < 16; ++round) {
      const ssize_t count = ::read(reader.get(), buffer.data(), buffer.size());
      if (count < 0) return;
      if (count == 0) reader = FileDescriptor();
      text.append(buffer.data(), count);
    }
  }

  FileDescriptor reader;
  FileDescriptor writer;
};

pid_t start(const Process& process, int output, int log) {
  // Everything is prepared here, because the child of a threaded process may not allocate.
  std::vector<std::string> arguments = process.arguments;
  std::vector<std::string> variables = assignments(process.environment);
  const std::vector<char*> argv = c_strings(arguments);
  const std::vector<char*> envp = c_strings(variables);
  const std::string complaint = arguments.front() + " cannot be started. Is it installed?\n";

  const pid_t child = ::fork();
  if (child < 0) throw start_error();
  if (child > 0) return child;

  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int number : {SIGINT, SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(log, STDERR_FILENO);
  ::dup2(::open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (::chdir(process.folder.c_str()) == 0) ::execvpe(argv.front(), argv.data(), envp.data());
  write_all(STDERR_FILENO, complaint);
  ::_exit(127);
}

/// A child and all that it starts. The child is collected last, so that its number, which is the
/// group's, cannot pass to a stranger while we may still signal it.
class ProcessGroup {
 public:
  ProcessGroup(const Process& process, int output, int log) {
    const auto postponed = postpone_signals();
    leader_ = start(process, output, log);
    on_signal_.emplace([this] { end(); });
  }
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup() {
    end();
    on_signal_.reset();
    ::waitpid(leader_, nullptr, 0);
  }

  std::optional<siginfo_t> outcome() const {
    siginfo_t info{};
    ::waitid(P_PID, leader_, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid == 0 ? std::nullopt : std::optional(info);
  }

  void end() const {
    ::kill(-leader_, SIGTERM);
    for (const auto patience = Clock::now() + 1s; !outcome() && Clock::now() < patience;) {
      std::this_thread::sleep_for(5ms);
    }
    ::kill(leader_, SIGKILL);  // it may not have made its group yet
    ::kill(-leader_, SIGKILL);
  }

 private:
  pid_t leader_ = 0;
  std::optional<OnSignal> on_signal_;
};

std::string failure_of(const std::optional<siginfo_t>& outcome, std::chrono::seconds timeout) {
  if (!outcome) return fmt::format("timed out after {} s", timeout.count());
  const int number = outcome->si_status;
  if (outcome->si_code != CLD_EXITED) {
    return fmt::format("was ended by signal {} ({})", number, ::strsignal(number));
  }
  return number == 0 ? "" : fmt::format("exited with status {}", number);
}

}  // namespace

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> assignments(const Environment& environment) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment)
    variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

ProcessResult run_process(const Process& process) {
  Pipe output;
  Pipe log;
  const ProcessGroup group(process, (process.keep_output ? output : log).writer.get(),
                           log.writer.get());
  output.writer = FileDescriptor();
  log.writer = FileDescriptor();

  ProcessResult result;
  const auto collect = [&] {
    output.read_into(result.output);
    log.read_into(result.log);
    if (result.log.size() > ProcessResult::kMaxLogBytes) {
      result.log.erase(0, result.log.size() - ProcessResult::kMaxLogBytes);
      result.log_was_cut = true;
    }
  };
  // The end of the pipes proves nothing: a command may close them early, or leave them to a daemon.
  const auto deadline = Clock::now() + process.timeout;
  while (!group.outcome() && Clock::now() < deadline) {
    std::array<pollfd, 2> pipes{{{output.reader.get(), POLLIN}, {log.reader.get(), POLLIN}}};
    ::poll(pipes.data(), pipes.size(), output.reader || log.reader ? 50 : 1);
    collect();
  }
  result.failure = failure_of(group.outcome(), process.timeout);
  group.end();
  collect();
  return result;
}

}  // namespace archdiff
