#pragma once

#include <vector>

#include "findings/site.h"

namespace archdiff::findings {

/// A finding for all the sites that say the same, but for the numbers of layers. The largest first.
std::vector<Finding> fold_repeats(std::vector<Site> sites, Context& context);

}  // namespace archdiff::findings
