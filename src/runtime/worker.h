#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runtime/model_writer.h"
#include "runtime/settings.h"
#include "support/isolated.h"

namespace archdiff::runtime {

/// ONNX Runtime in a process of its own. It holds one model at a time. Everything throws RunError,
/// and after most kinds of it the worker is no longer alive.
class Worker {
 public:
  Worker(const Host& host, std::uint64_t memory_bytes);

  const std::string& version() const { return version_; }
  std::uint64_t memory_bytes() const { return memory_bytes_; }
  bool is_alive() const { return is_alive_; }
  /// For all requests from now on together.
  void allow(std::chrono::steady_clock::duration time) { process_.allow(time); }

  void load(const WrittenModel& model, Mode mode);
  void unload();

  /// A result for each output.
  std::vector<Result> run(const std::map<std::string, const Array*>& inputs);
  /// Of the tensors of the model that is loaded.
  std::uint64_t peak_bytes() const { return peak_bytes_; }

  /// Repeats the latest run, and returns the processor time that one takes.
  std::chrono::duration<double> time(int core, std::uint64_t repeats);

 private:
  std::string ask(const std::string& request, bool loads = false);

  Isolated process_;
  std::uint64_t memory_bytes_;
  std::uint64_t peak_bytes_ = 0;
  bool is_alive_ = true;
  std::string version_;
};

/// What Host::program does as a worker.
[[noreturn]] void serve_requests();

}  // namespace archdiff::runtime
