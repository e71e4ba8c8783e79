#pragma once

#include "findings/records.h"
#include "findings/repeats.h"

namespace archdiff::findings {

/// "2 `Add` and output `y` rewired".
Phrase rewired_phrase(const Records& rewired);

/// Words a site at which one node or output reads something else, and nothing more happened.
void word_rewire(Site& site, const Record& record, const Context& context);

}  // namespace archdiff::findings
