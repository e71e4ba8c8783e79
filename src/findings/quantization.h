#pragma once

#include "findings/records.h"

namespace archdiff::findings {

/// "`int8`, per channel", from the largest quantized weight that the nodes read. May be empty.
Phrase quantized_type(const NodeRefs& nodes, const graph::Model& model);

}  // namespace archdiff::findings
