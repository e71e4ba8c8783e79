#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "graph/model.h"
#include "runtime/array.h"
#include "runtime/settings.h"
#include "support/isolated.h"

namespace archdiff::runtime {

/// what() is the runtime's message, or how its process ended.
struct SessionError : std::runtime_error {
  SessionError(const std::string& message, Isolated::Failure::Kind how)
      : runtime_error(message), kind(how) {}

  Isolated::Failure::Kind kind;
};

/// An Engine in a process of its own, within the limits of `settings`. Throws SessionError.
class Session {
 public:
  /// The results are `inner_values` of the main graph, or if there are none, its outputs. Sessions
  /// whose times are compared get the same `core`, since the cores of a shared machine differ.
  Session(const graph::Model& model, const Settings& settings, int core = -1,
          const std::vector<graph::ValueId>& inner_values = {});

  /// Returns the runtime's version.
  std::string start();
  void load();
  void run(const Feeds& feeds);
  /// Of the latest run.
  Result result(std::size_t index);
  /// Repeats the latest run, and returns the processor time that one takes.
  std::chrono::duration<double> time(std::uint64_t repeats);

  std::chrono::duration<double> time_left() const { return process_.time_left(); }

 private:
  std::string ask(const std::string& request);

  std::string folder_;
  Isolated process_;
};

}  // namespace archdiff::runtime
