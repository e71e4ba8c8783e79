#pragma once

#include <set>
#include <vector>

#include "judge/whole.h"

namespace archdiff::judge {

/// Tries each edit in a window around it. Where the whole models have run, that adds what they
/// cannot show: branches, other magnitudes, and larger sizes. `turned` gets more decisions.
std::vector<Series> try_windows(Bench& bench, const WholeRounds& whole,
                                std::set<std::pair<Side, NodeId>>& turned);

}  // namespace archdiff::judge
