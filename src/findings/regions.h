#pragma once

#include <vector>

#include "findings/records.h"

namespace archdiff::findings {

/// Groups the structural records that touch each other, in the order of their first records.
std::vector<Records> regions_of(const Records& records, const Context& context);

}  // namespace archdiff::findings
