#pragma once

#include <vector>

#include "diff/change.h"
#include "graph/model.h"
#include "match/matching.h"
#include "runtime/measurement.h"
#include "runtime/settings.h"

namespace archdiff::runtime {

/// Runs both models in ONNX Runtime, in worker processes. Call it while no other thread works, or
/// the times mean nothing. Throws Error only for a fault in the user's own input files.
Measurement measure(const graph::Model& base, const graph::Model& head,
                    const match::Matching& matching, const std::vector<diff::Change>& changes,
                    const Host& host, const Settings& settings, const graph::DimSettings& dims,
                    const metrics::Thresholds& thresholds);

}  // namespace archdiff::runtime
