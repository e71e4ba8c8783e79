#pragma once

#include <span>
#include <vector>

#include "metrics/metric.h"
#include "runtime/measurement.h"
#include "runtime/worker.h"

namespace archdiff::runtime {

/// The fewest rounds whose extremes bound a median with 99% confidence.
inline constexpr std::size_t kFewestRounds = 8;

/// Each side's seconds a run, round by round. Empty if the time limit leaves too few rounds.
std::vector<Sides<double>> time_in_turn(Sides<Worker>& workers);

/// Takes at least kFewestRounds. Only a threshold can make the verdict a regression.
Latency judge_latency(std::span<const Sides<double>> rounds, const metrics::Thresholds& thresholds);

}  // namespace archdiff::runtime
