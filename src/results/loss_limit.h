#pragma once

#include <optional>

#include "precision/scheme.h"

namespace archdiff::results {

/// The user's limits for `close`, as shares.
struct OwnLimits {
  std::optional<double> max_error;
  std::optional<double> min_top1;
};

/// What rounding explains. The errors are relative, in the Euclidean norm.
struct LossLimit {
  double output = 0;
  double slice = 0;  // of all the numbers with one index along one axis
  double top1 = 0;   // the least share of rows whose best stays
};

LossLimit loss_limit(precision::Grain grain, const OwnLimits& own = {});

}  // namespace archdiff::results
