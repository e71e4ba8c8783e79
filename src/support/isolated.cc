#include "support/isolated.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <optional>
#include <span>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/checked.h"
#include "support/large_table.h"
#include "support/process.h"
#include "support/text.h"

namespace archdiff {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = Isolated::Failure::Kind;

constexpr int kParentSocket = 3;
constexpr const char* kMemoryVariable = "ARCHDIFF_WORKER_MEMORY";

enum class Tag : std::uint8_t { Data, Error, OutOfMemory };

struct Message {
  Tag tag = Tag::Data;
  std::string body;
};

/// Whole messages over a socket, until a deadline.
struct Channel {
  int socket = -1;
  Clock::time_point deadline = Clock::time_point::max();

  bool send(Tag tag, std::string_view body) const {
    const std::array<std::uint64_t, 2> header{static_cast<std::uint64_t>(tag), body.size()};
    return write(std::as_bytes(std::span(header))) && write(std::as_bytes(std::span(body)));
  }

  std::optional<Message> receive(std::uint64_t max_bytes) const {
    std::array<std::uint64_t, 2> header{};
    if (!read(std::as_writable_bytes(std::span(header))) || header[1] > max_bytes) return {};
    Message message{static_cast<Tag>(header[0])};
    reserve_table(message.body, header[1]);
    message.body.resize(header[1]);
    if (!read(std::as_writable_bytes(std::span(message.body)))) return {};
    return message;
  }

  bool write(std::span<const std::byte> bytes) const {
    return transfer(bytes, POLLOUT, [&](auto rest) {
      return ::send(socket, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    });
  }

  bool read(std::span<std::byte> bytes) const {
    return transfer(bytes, POLLIN, [&](auto rest) {
      return recv(socket, rest.data(), rest.size(), MSG_DONTWAIT);
    });
  }

  bool transfer(auto bytes, short event, auto move_some) const {
    while (!bytes.empty()) {
      const ssize_t moved = move_some(bytes);
      if (moved > 0) {
        bytes = bytes.subspan(moved);
        continue;
      }
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
      if (moved == 0 || (errno != EAGAIN && errno != EINTR) || left.count() <= 0) return false;
      pollfd waiting{.fd = socket, .events = event};
      poll(&waiting, 1, static_cast<int>(std::min<std::int64_t>(left.count(), 60'000)));
    }
    return true;
  }
};

void limit_memory(std::uint64_t allowance) {
  std::uint64_t pages = 0;
  std::ifstream usage("/proc/self/statm");
  for (int field = 0; field < 6; ++field) usage >> pages;  // the sixth is the data segment
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  data.rlim_cur = data.rlim_max =
      std::min<rlim_t>(data.rlim_cur, saturating_add(pages * sysconf(_SC_PAGESIZE), allowance));
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_DATA, &data);
  setrlimit(RLIMIT_CORE, &no_core);
}

/// Another thread's pipe would never reach its end while we held a copy.
void close_files_except(int socket) {
  std::vector<int> open_files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    open_files.push_back(std::stoi(entry.path().filename()));
  }
  for (const int file : open_files) {
    if (file != socket) close(file);
  }
  const int null = open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (standard != socket) dup2(null, standard);
  }
}

void reset_signals() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

/// In place, because /proc shows the strings that the process started with.
void erase_environment() {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    std::memset(*entry, 0, std::strlen(*entry));
  }
  if (environ != nullptr) *environ = nullptr;
}

Message answer(const Isolated::Server& serve, std::string_view request) {
  try {
    return {Tag::Data, serve(request)};
  } catch (const std::bad_alloc&) {
    return {Tag::OutOfMemory};
  } catch (const std::exception& error) {
    return {Tag::Error, error.what()};
  }
}

// noexcept, so that nothing unwinds into the parent's frames and cleans up after it.
[[noreturn]] void serve_socket(const Isolated::Server& serve,  // NOLINT(bugprone-exception-escape)
                               int socket, std::uint64_t memory_bytes) noexcept {
  reset_signals();
  close_files_except(socket);
  limit_memory(memory_bytes);
  const Channel channel{socket};
  while (const auto request = channel.receive(std::numeric_limits<std::uint64_t>::max())) {
    const Message reply = answer(serve, request->body);
    if (!channel.send(reply.tag, reply.body)) break;
  }
  _exit(0);
}

std::unexpected<Isolated::Failure> failure(Kind kind, std::string message) {
  return std::unexpected(Isolated::Failure{kind, std::move(message)});
}

}  // namespace

Isolated::Isolated(const Server& serve, Limits limits) : limits_(limits), time_left_(limits.time) {
  const pid_t parent = getpid();
  start([&](int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) return;
    erase_environment();
    serve_socket(serve, socket, limits.memory_bytes);
  });
}

Isolated::Isolated(std::vector<std::string> arguments, const Environment& environment,
                   Limits limits)
    : limits_(limits), time_left_(limits.time) {
  // Prepared here, because the child of a threaded process may not allocate.
  std::vector<std::string> variables = assignments(environment);
  variables.push_back(fmt::format("{}={}", kMemoryVariable, limits.memory_bytes));
  const std::vector<char*> argv = c_strings(arguments);
  const std::vector<char*> envp = c_strings(variables);
  start([&](int socket) {
    dup2(dup(socket), kParentSocket);  // a copy stays open across exec
    execve(argv.front(), argv.data(), envp.data());
  });
}

void Isolated::serve_parent(const Server& serve) {
  // A request may take for ever, so it must not keep us from seeing that the parent is gone.
  std::thread([] {
    pollfd parent{.fd = kParentSocket, .events = POLLRDHUP};
    while (poll(&parent, 1, -1) <= 0) continue;
    _exit(0);
  }).detach();
  const char* memory = std::getenv(kMemoryVariable);
  serve_socket(serve, kParentSocket, memory == nullptr ? 0 : parse_integer(memory).value_or(0));
}

void Isolated::start(const std::function<void(int socket)>& in_child) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor far_end(ends[1]);
  child_ = fork();
  if (child_ != 0) return;
  in_child(far_end.get());
  _exit(1);
}

Isolated::~Isolated() {
  stop();
}

int Isolated::stop() {
  int status = 0;
  if (child_ > 0) {
    kill(child_, SIGKILL);
    while (waitpid(child_, &status, 0) < 0 && errno == EINTR) continue;
  }
  child_ = -1;
  return status;
}

std::expected<std::string, Isolated::Failure> Isolated::ask(std::string_view request) {
  if (child_ < 0) return failure(Kind::Interrupted, "could not get a process");
  const Channel channel{socket_.get(), Clock::now() + time_left_};
  std::optional<Message> reply;
  if (channel.send(Tag::Data, request)) reply = channel.receive(limits_.memory_bytes);
  time_left_ = channel.deadline - Clock::now();
  if (reply && reply->tag == Tag::Data) return std::move(reply->body);
  if (reply && reply->tag == Tag::Error) return failure(Kind::Refused, std::move(reply->body));

  const int status = stop();
  if (reply) {
    return failure(Kind::OutOfMemory,
                   fmt::format("passed the memory limit of {} MiB", limits_.memory_bytes >> 20U));
  }
  if (time_left_ <= Clock::duration::zero()) {
    return failure(Kind::OutOfTime,
                   fmt::format("passed the time limit of {:g} s",
                               std::chrono::duration<double>(limits_.time).count()));
  }
  if (!WIFSIGNALED(status)) return failure(Kind::Crashed, "ended without an answer");
  const bool is_own = std::ranges::contains(
      std::array{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP}, WTERMSIG(status));
  return failure(is_own ? Kind::Crashed : Kind::Interrupted,
                 fmt::format("{} ({})", is_own ? "crashed" : "was ended from outside",
                             strsignal(WTERMSIG(status))));
}

}  // namespace archdiff
