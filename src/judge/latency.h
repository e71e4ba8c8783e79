#pragma once

#include <span>
#include <vector>

#include "metrics/metric.h"
#include "results/measurement.h"
#include "runtime/job.h"

namespace archdiff::judge {

/// The fewest rounds whose extremes bound a median with 99% confidence.
inline constexpr std::size_t kFewestRounds = 8;

/// The seconds that each side's latest job takes, round by round. Empty if the time limit leaves
/// too few rounds. Throws RunError.
std::vector<Sides<double>> time_in_turn(runtime::Runner& runner);

/// Takes at least kFewestRounds. Only a threshold can make the verdict a regression.
results::Latency judge_latency(std::span<const Sides<double>> rounds,
                               const metrics::Thresholds& thresholds);

}  // namespace archdiff::judge
