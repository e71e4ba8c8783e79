#pragma once

#include <cstddef>
#include <span>

#include "findings/records.h"

// Sets of nodes in a few words.
namespace archdiff::findings {

using NodeRefs = std::vector<const diff::NodeRef*>;

NodeRefs nodes_of(const Records& records, Side side);

/// "2 `MatMul`, `Softmax`, …": what computes comes before what only moves data about.
Phrase tally_phrase(std::span<const diff::NodeRef* const> nodes, std::size_t most = 4);

/// "`Sigmoid` + `Mul`", in dataflow order. Empty where the nodes are too many for that.
Phrase chain_phrase(std::span<const diff::NodeRef* const> nodes, const graph::Model& model);

/// "`int8`, per channel", from the largest quantized weight that the nodes read. May be empty.
Phrase quantized_type(std::span<const diff::NodeRef* const> nodes, const graph::Model& model);

}  // namespace archdiff::findings
