#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "runtime/array.h"

namespace archdiff::runtime {

/// A model in ONNX Runtime, on one thread. Some models crash the runtime, so only a child process
/// may use this: see Session. Everything throws std::exception with the runtime's message.
class Engine {
 public:
  /// Loads the library, and returns its version.
  static std::string start();

  /// With `inner_values`, the results are those values of the main graph, which is then run as it
  /// is written, without the runtime's fusions.
  Engine(const std::filesystem::path& model, std::vector<std::string> results, bool inner_values);
  ~Engine();

  void feed(Feeds feeds);
  void run();
  Result result(std::size_t index) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace archdiff::runtime
