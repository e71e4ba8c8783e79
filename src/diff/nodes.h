#pragma once

#include <map>
#include <vector>

#include "diff/matched_models.h"
#include "diff/wiring.h"

// The records of single nodes.
namespace archdiff::diff {

/// For a node that only `side` has. `outputs` has the positions of its graph's outputs, by value.
Change added_or_removed(const MatchedModels& models, Side side, graph::NodeId node,
                        const std::multimap<graph::ValueId, std::uint32_t>& outputs);

/// A renamed function is the same op.
bool have_same_op(const MatchedModels& models, Ids nodes);

Change replacement(const MatchedModels& models, Ids nodes);

/// For two nodes of the same op: at most one record of each kind, subgraphs aside.
std::vector<Change> compare_nodes(const MatchedModels& models, Ids nodes, Wiring& wiring);

}  // namespace archdiff::diff
