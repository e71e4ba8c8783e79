#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/array.h"

namespace archdiff::runtime {

/// A model in ONNX Runtime, on one thread. Some models crash the runtime, so only a worker process
/// may use this: see Worker. Everything throws std::exception with the runtime's message.
class Engine {
 public:
  /// Loads the library, and returns its version. Empty: the one on the library path.
  static std::string start(const std::string& path);

  /// Unless it may `optimize`, the runtime runs the graph as it is written.
  Engine(std::string_view model, std::vector<std::string> outputs, bool optimize);
  ~Engine();

  /// The arrays must last as long as this is run.
  void feed(const std::map<std::string, Array*>& inputs);
  void run();
  /// Of the latest run.
  std::vector<Result> take_results();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace archdiff::runtime
