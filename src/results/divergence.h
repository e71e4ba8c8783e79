#pragma once

#include <optional>

#include "results/comparison.h"
#include "results/measurement.h"
#include "results/observation.h"

namespace archdiff::results {

/// Follows the values that differ back from head's outputs, to the first matched node of the main
/// graph. `values` are all that the nodes of both sides compute.
std::optional<Divergence> find_divergence(const Pair& pair, const Sides<runtime::Values>& values,
                                          const Tolerance& tolerance);

}  // namespace archdiff::results
