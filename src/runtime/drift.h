#pragma once

#include <optional>
#include <span>

#include "graph/model.h"
#include "match/matching.h"
#include "runtime/array.h"
#include "runtime/measurement.h"
#include "runtime/settings.h"

namespace archdiff::runtime {

/// Adds how far `head` is from `base` to `drift`. Returns false if base is nothing but NaN.
bool add_drift(const Result& base, const Result& head, const Settings& settings,
               OutputDrift& drift);

/// Runs both models again, and follows the differing values back from `drifted`, which are outputs
/// of head, to the first matched node of the main graph. Throws RunError.
std::optional<Divergence> find_divergence(Sides<const graph::Model*> models,
                                          const match::Matching& matching,
                                          const Sides<Feeds>& feeds,
                                          std::span<const graph::ValueId> drifted, const Host& host,
                                          const Settings& settings);

}  // namespace archdiff::runtime
