#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "results/comparison.h"
#include "results/observation.h"

namespace archdiff::results {

struct Blame {
  std::vector<Objection> objections;  // never empty
  /// With these, the exits agree. Absent if no such values were found.
  std::optional<std::vector<trials::Forced>> cure;
};

/// All of head's values, when it is fed some of base's. Nothing if it does not run so.
using Rerun = std::function<std::optional<runtime::Values>(const runtime::Feeds& forced)>;

/// For a trial whose exits disagree in `values`, which are all that its nodes compute with
/// Trial::forced, and all that they are fed.
Blame find_blame(const trials::Trial& trial, const Standard& standard,
                 Sides<runtime::Values> values, const Rerun& rerun);

}  // namespace archdiff::results
