#pragma once

#include <vector>

#include "findings/records.h"

// A step that went from one side of a node to the other, as a scale does across a product.
namespace archdiff::findings {

/// Joins the region that it left with the one where it arrived.
std::vector<Records> join_moves(std::vector<Records> regions, const Context& context);

/// "`Div` moved from after `MatMul` to before it". Empty unless `nodes` are such a move.
Phrase move_phrase(const Sides<NodeRefs>& nodes, const Context& context);

}  // namespace archdiff::findings
