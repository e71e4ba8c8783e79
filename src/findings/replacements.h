#pragma once

#include "findings/records.h"

namespace archdiff::findings {

/// For some nodes that took the place of others: as a fusion, as a module, or else op by op.
Phrase replacement_phrase(const Sides<NodeRefs>& nodes, Context& context);

}  // namespace archdiff::findings
