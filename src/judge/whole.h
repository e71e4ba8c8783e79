#pragma once

#include <optional>
#include <set>
#include <vector>

#include "judge/bench.h"
#include "results/results.h"

namespace archdiff::judge {

/// What running both models from end to end showed, and what it leaves to the windows.
struct WholeRounds {
  Series plain{Series::Scope::Whole};
  Series shipped{Series::Scope::Shipped};
  /// All sizes and paddings at which base may run, the anchor first, and whether they were
  /// compared.
  std::vector<std::pair<trials::Scenario, bool>> scenarios;
  bool is_misdeclared = false;
  std::set<std::pair<Side, NodeId>> turned;     // decisions
  std::set<std::pair<Side, NodeId>> unreached;  // and those that cost too much

  std::vector<results::Shift> shifts;
  NodeId lossiest = kNone;
  std::optional<results::Overflow> overflow;

  bool has_run() const { return !scenarios.empty() && scenarios.front().second; }
};

WholeRounds try_whole(Bench& bench);

}  // namespace archdiff::judge
