#pragma once

#include <optional>
#include <set>
#include <vector>

#include "judge/bench.h"
#include "results/results.h"

namespace archdiff::judge {

/// What the trials of a pair are to find out.
enum class Aim : std::uint8_t {
  Files,     // all that there is to know, of files that do not round
  Function,  // whether lifted models compute the same. They are not what ships
  Running,   // whether files that round load and run
};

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
  bool has_drifted = false;  // values differed, which did not count

  bool has_run() const { return !scenarios.empty() && scenarios.front().second; }
};

WholeRounds try_whole(Bench& bench, Aim aim);

}  // namespace archdiff::judge
