#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "support/environment.h"

namespace archdiff {

struct Process {
  std::vector<std::string> arguments;  // the program is looked up on our own PATH
  std::filesystem::path folder;
  Environment environment;
  std::chrono::seconds timeout = std::chrono::hours(1);
  /// Standard output is data, to be kept whole and apart from the log.
  bool keep_output = false;
};

struct ProcessResult {
  static constexpr std::size_t kMaxLogBytes = std::size_t{64} << 10U;

  std::string failure;  // as in "exited with status 1"; empty after a success
  std::string output;
  std::string log;  // only its end
  bool log_was_cut = false;

  bool succeeded() const { return failure.empty(); }
};

/// For exec: pointers into `strings`, and a null.
std::vector<char*> c_strings(std::vector<std::string>& strings);
/// "NAME=value" for each.
std::vector<std::string> assignments(const Environment& environment);

/// Runs a program with no input and no terminal, in a process group of its own. The whole group
/// ends when the program does, when its time is up, or when a signal ends us.
ProcessResult run_process(const Process& process);

}  // namespace archdiff
