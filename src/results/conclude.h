#pragma once

#include <span>

#include "results/observation.h"
#include "results/results.h"

namespace archdiff::results {

/// All that is known of a pair, besides its records.
struct Evidence {
  std::vector<Series> series;   // empty if nothing was due to be run
  bool is_misdeclared = false;  // head's annotations contradict inference, and base's do not
  bool names_runtime = false;   // so it is the one that has to run the model
  /// Only whether both sides run was tried. What they compute is judged elsewhere.
  bool is_of_running = false;
  bool may_drift = false;  // under --measure, as after a change of precision
};

struct Conclusion {
  Results results;
  Effects effects;
  /// The trial that shows `different` or `broken`, if one does.
  const Observation* witness = nullptr;
  std::pair<Side, NodeId> node{Side::Head, kNone};  // that the results name
  NodeLists blamed;                                 // for the verdict
};

/// The verdict, and what each record has to do with it. It is `same` only if each planned trial
/// agreed or had no answer from base, and each edit was in one that agreed. Runs nothing.
Conclusion conclude(const Pair& pair, const trials::Edits& edits, const Evidence& evidence);

}  // namespace archdiff::results
