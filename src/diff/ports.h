#pragma once

#include <vector>

#include "diff/comparison.h"
#include "diff/tensors.h"
#include "diff/wiring.h"

namespace archdiff::diff {

/// One interface_change for each port of two graphs that differs, and one changed_connectivity for
/// each output that gives another value.
std::vector<Change> compare_ports(const Comparison& models, Ids graphs, Wiring& wiring,
                                  TensorPairs& tensors);

}  // namespace archdiff::diff
