#pragma once

#include <cstdint>
#include <vector>

#include "infer/shapes.h"
#include "metrics/profile.h"

namespace archdiff::metrics {

/// Keeps track of the nodes that a figure could count, in every run that can happen.
class CoverageTally {
 public:
  CoverageTally(const graph::Model& model, const infer::Shapes& shapes);

  void note(infer::RunId run, graph::NodeId node, bool counted);

  /// Sets the figure's coverage and unknown ops.
  void write_to(Figure& figure) const;

 private:
  enum class State : std::uint8_t { Irrelevant, Counted, Missed };

  const graph::Model& model_;
  const infer::Shapes& shapes_;
  std::vector<bool> can_happen_;  // by run
  std::vector<State> states_;     // by node
};

}  // namespace archdiff::metrics
