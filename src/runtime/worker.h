#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/array.h"
#include "runtime/run_error.h"
#include "runtime/settings.h"
#include "support/isolated.h"
#include "support/sides.h"

namespace archdiff::runtime {

/// ONNX Runtime in a process of its own, within the limits of `settings`. It holds one model for
/// each side. Everything throws RunError.
class Worker {
 public:
  /// Workers whose times are compared get the same `core`, since a shared machine's cores differ.
  Worker(const Host& host, const Settings& settings, int core = -1);

  const std::string& version() const { return version_; }

  void load(Side side, std::string_view model, std::span<const std::string> outputs, bool optimize);

  /// Keeps an array for many runs, until forget().
  void store(std::uint64_t key, const Array& array);
  void forget();

  /// A result for each output. Both kinds of input go by name.
  std::vector<Result> run(Side side, const std::map<std::string, const Array*>& inputs,
                          const std::map<std::string, std::uint64_t>& stored = {});

  /// Repeats the side's latest run, and returns the processor time that one takes.
  std::chrono::duration<double> time(Side side, std::uint64_t repeats);
  std::chrono::duration<double> time_left() const { return process_->time_left(); }

 private:
  std::string ask(const std::string& request, bool loads = false);
  void send_stores();

  std::optional<Isolated> process_;
  bool names_library_;
  std::string version_;
  std::string stores_;  // a request that is not sent yet: small arrays would each cost a round trip
};

/// What Host::program does as a worker.
[[noreturn]] void serve_requests();

}  // namespace archdiff::runtime
