#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <functional>
#include <string>
#include <string_view>

#include <sys/types.h>

#include "support/file.h"

namespace archdiff {

/// A forked copy of this process that answers requests, for library code that may crash, hang or
/// eat memory. It has no environment and none of our open files, and it ends with this object.
///
/// Only the calling thread lives on in the copy, so `serve` must need no lock that another thread
/// may hold: finish lazy initialisation before the fork.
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
      OverLimit,
    };
    Kind kind = Kind::Crashed;
    std::string message;
  };
  using Server = std::function<std::string(std::string_view request)>;

  Isolated(const Server& serve, Limits limits);
  Isolated(const Isolated&) = delete;
  Isolated& operator=(const Isolated&) = delete;
  ~Isolated();

  std::expected<std::string, Failure> ask(std::string_view request);

  std::chrono::steady_clock::duration time_left() const { return time_left_; }

 private:
  /// Ends the child, and returns its wait status.
  int stop();

  Limits limits_;
  std::chrono::steady_clock::duration time_left_;
  FileDescriptor socket_;
  pid_t child_ = -1;
};

}  // namespace archdiff
