#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "infer/call.h"
#include "support/isolated.h"

namespace archdiff::infer {

/// libonnx's inference, for the standard ops that have no rule of ours. It is asked one node at a
/// time, in another process, so a crash or a hang costs only the shapes of that op.
class OnnxInference {
 public:
  static bool knows(const Call& call);

  /// The facts of the outputs, or none.
  std::vector<Fact> infer(const Call& call);

  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  /// Empty if it fails.
  std::string ask(std::string_view request, const Call& call);

  std::unordered_map<std::string, std::string> replies_;  // by request
  std::optional<Isolated> process_;  // started when first needed, and again after a crash
  std::set<graph::OpId> failed_;
  std::vector<std::string> warnings_;
};

}  // namespace archdiff::infer
