#pragma once

#include <vector>

#include "graph/model.h"
#include "metrics/metric.h"

namespace archdiff::metrics {

/// `base` is null for a new model.
std::vector<Breach> breaches_of(const graph::Model* base, const graph::Model& head,
                                const OpCeilings& ceilings);

}  // namespace archdiff::metrics
