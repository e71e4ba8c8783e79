#pragma once

#include <cstdint>
#include <vector>

#include "graph/model.h"
#include "support/sides.h"

namespace archdiff::match {

/// The positions of a port; kNone on a side that lacks it.
using PortPair = Sides<std::uint32_t>;

inline bool on_both_sides(PortPair pair) {
  return pair.base != graph::kNone && pair.head != graph::kNone;
}

/// In each list, the ports that only base has come first, and then head's in their order.
struct PortPairs {
  std::vector<PortPair> inputs;
  std::vector<PortPair> outputs;
};

/// Which thing is which. For each side, a table from its ids to the other side's, or kNone. It is
/// only a proposal: the differ checks every pair.
struct Matching {
  Sides<std::vector<graph::NodeId>> nodes;
  Sides<std::vector<graph::GraphId>> graphs;
  Sides<std::vector<graph::FunctionId>> functions;
  /// Graph inputs, and the outputs of paired nodes. Constants are labels and have no partner.
  Sides<std::vector<graph::ValueId>> values;
  std::vector<PortPairs> ports;  // by head's graph
  /// The work budget ran out, so the report is complete but may be longer than it need be.
  bool coarse = false;

  const PortPairs& model_ports() const { return ports[graph::kMainGraph]; }
};

}  // namespace archdiff::match
