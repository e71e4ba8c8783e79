#pragma once

#include "judge/bench.h"
#include "results/measurement.h"
#include "runtime/settings.h"

namespace archdiff::judge {

/// Runs both files as shipped, with their own weights, holds them to the user's tolerance, and
/// times them. Call it while no other thread works, or the times mean nothing. `series` gets the
/// trials.
results::Measurement measure(Bench& bench, const runtime::Settings& settings,
                             const metrics::Thresholds& thresholds, Series& series);

}  // namespace archdiff::judge
