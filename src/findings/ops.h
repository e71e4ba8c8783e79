#pragma once

#include <cstddef>

#include "findings/records.h"

// Sets of nodes in a few words.
namespace archdiff::findings {

/// "2 `MatMul`, `Softmax`, …": what computes comes before what only moves data about.
Phrase tally_phrase(const NodeRefs& nodes, std::size_t most = 4);

/// "`Sigmoid` + `Mul`", in dataflow order. Empty where the nodes are too many for that.
Phrase chain_phrase(const NodeRefs& nodes, const graph::Model& model);

/// "`Sigmoid` + `Mul`", or "9 nodes (2 `ReduceMean`, …)".
Phrase nodes_phrase(const NodeRefs& nodes, const graph::Model& model);

}  // namespace archdiff::findings
