#pragma once

#include "metrics/comparison.h"

namespace archdiff::runtime {

/// What running both sides of one sub-model showed.
struct Measurement {
  /// Head no longer loads or runs, or is slower than its threshold allows.
  bool regression = false;
  /// An output moved by more than the tolerance, or has a new NaN.
  bool drifted = false;
};

}  // namespace archdiff::runtime
