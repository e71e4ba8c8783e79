#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

#include "support/environment.h"
#include "support/file.h"

namespace archdiff {

/// A process that answers requests, for library code that may crash, hang or eat memory. It has
/// none of our variables and open files, and it ends with this object.
class Isolated {
 public:
  struct Limits {
    std::chrono::milliseconds time{0};  // for all requests together
    std::uint64_t memory_bytes = 0;     // beyond what it inherits
  };
  struct Failure {
    enum class Kind : std::uint8_t {
      Refused,  // `serve` threw; the only failure after which it answers again
      Crashed,
      Interrupted,  // something else ended it
      OutOfTime,
      OutOfMemory,
    };
    Kind kind = Kind::Crashed;
    std::string message;
  };
  using Server = std::function<std::string(std::string_view request)>;

  /// Forks. Only the calling thread lives on in the copy, so `serve` must need no lock that another
  /// thread may hold: finish lazy initialisation before.
  Isolated(const Server& serve, Limits limits);
  /// Starts a program afresh, which must call serve_parent(). Nothing of our memory reaches it,
  /// and it may outlive the calling thread.
  Isolated(std::vector<std::string> arguments, const Environment& environment, Limits limits);
  Isolated(const Isolated&) = delete;
  Isolated& operator=(const Isolated&) = delete;
  ~Isolated();

  [[noreturn]] static void serve_parent(const Server& serve);

  std::expected<std::string, Failure> ask(std::string_view request);

  /// Replaces what is left of Limits::time.
  void allow(std::chrono::steady_clock::duration time) { time_left_ = time; }

 private:
  /// `in_child` gets the far end of the socket, and does not return.
  void start(const std::function<void(int socket)>& in_child);
  /// Ends the child, and returns its wait status.
  int stop();

  Limits limits_;
  std::chrono::steady_clock::duration time_left_;
  FileDescriptor socket_;
  pid_t child_ = -1;
};

}  // namespace archdiff
