#pragma once

#include "findings/ops.h"
#include "findings/records.h"

namespace archdiff::findings {

/// "`Sigmoid` + `Mul`", or "9 nodes (2 `ReduceMean`, …)".
Phrase nodes_phrase(const NodeRefs& nodes, const graph::Model& model);

/// For some nodes that took the place of others: as a fusion, as a module, or else op by op.
Phrase replacement_phrase(const Sides<NodeRefs>& nodes, Context& context);

}  // namespace archdiff::findings
