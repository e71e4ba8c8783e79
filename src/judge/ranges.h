#pragma once

#include <algorithm>
#include <map>
#include <span>

#include "judge/bench.h"
#include "precision/lift.h"

namespace archdiff::judge {

struct Filling {
  std::map<std::size_t, trials::Span> spans;  // as in a Scenario
  // The most that a range cuts off on such inputs, as a share of its value: one that an input
  // comes to first, and any other.
  double first_clipped = 0;
  double later_clipped = 0;

  bool fits(double little) const { return std::max(first_clipped, later_clipped) <= little; }
};

/// A static quantization states which inputs it was made for. This finds real inputs that fill the
/// first ranges of one side, or as much of them as the later ones take. `bench` has the rounding
/// taken out, and `anchor` is one of its whole trials. A range may cut off a `little` share.
Filling fill_ranges(Bench& bench, const Trial& anchor, Side side,
                    std::span<const precision::Limit> limits, double little);

}  // namespace archdiff::judge
