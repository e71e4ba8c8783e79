#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/job.h"

namespace archdiff::runtime {

using NamedArrays = std::map<std::string, Array>;

/// ONNX Runtime with one model at a time, on one thread. Some models crash the runtime, so only a
/// worker process may use this. Everything throws std::exception with the runtime's message.
class Engine {
 public:
  /// An empty `library` is the one on the library path. A process can have one engine.
  Engine(const std::string& library, std::uint64_t memory_bytes);
  ~Engine();

  const std::string& version() const { return version_; }

  /// `weights` stand for the model's external tensors of those names.
  void load(std::string_view model, std::vector<std::string> outputs, NamedArrays weights,
            Mode mode);
  void unload();

  void feed(NamedArrays inputs);
  void run();
  /// Of the latest run.
  std::vector<Result> take_results();
  /// The most that the model's tensors have taken at a time.
  std::uint64_t peak_bytes() const;

 private:
  struct State;
  std::string version_;
  std::unique_ptr<State> state_;
};

}  // namespace archdiff::runtime
