#pragma once

#include <unordered_set>

#include "findings/records.h"

namespace archdiff::findings {

using NodeSet = std::unordered_set<graph::NodeId>;

/// The changed nodes that a quantization of `side` accounts for. On that side: quantized ops, and
/// what applies their scales and biases. On the other: the ops whose work they do.
Sides<NodeSet> quantized_nodes(const Records& structural, Side side, const Context& context);

}  // namespace archdiff::findings
