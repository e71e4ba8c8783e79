#pragma once

#include <cstdint>
#include <vector>

#include "graph/model.h"
#include "support/sides.h"

namespace archdiff::match {

/// Which thing is which. For each side, a table from its ids to the other side's, or kNone. It is
/// only a proposal: the differ checks every pair.
struct Matching {
  Sides<std::vector<graph::NodeId>> nodes;
  Sides<std::vector<graph::GraphId>> graphs;
  Sides<std::vector<graph::FunctionId>> functions;
  /// Graph inputs, and the outputs of paired nodes. Constants are labels and have no partner.
  Sides<std::vector<graph::ValueId>> values;
  /// For each graph, from the position of an output to its position in the paired graph.
  Sides<std::vector<std::vector<std::uint32_t>>> outputs;
  /// The work budget ran out, so the report is complete but may be longer than it need be.
  bool coarse = false;
};

}  // namespace archdiff::match
