#pragma once

#include "findings/records.h"

namespace archdiff::findings {

/// What the exporter left on the nodes of `records`, or else on the nodes beside them.
std::vector<report::Clue> clues_of(const Records& records, const Context& context);

}  // namespace archdiff::findings
