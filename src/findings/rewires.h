#pragma once

#include "findings/records.h"
#include "findings/site.h"

namespace archdiff::findings {

/// "2 `Add` and output `y` rewired".
Phrase rewired_phrase(const Records& rewired);

/// "inputs 0 and 1 swapped", or "`mask` reads `Where` instead of `Cast`", for a rewired node.
Phrase slots_phrase(const Record& record, const Context& context);

/// ", starting from `up` instead of `gate`", where new nodes read a sibling of what the old ones
/// did.
Phrase start_phrase(const Sides<NodeRefs>& nodes, const Context& context);

/// Words a site at which one node or output reads something else, and nothing more happened.
void word_rewire(Site& site, const Record& record, const Context& context);

}  // namespace archdiff::findings
