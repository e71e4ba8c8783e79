#pragma once

#include <optional>
#include <vector>

#include "trials/trial.h"

namespace archdiff::trials {

/// An edited node that needs a window.
struct Site {
  Side side = Side::Head;
  NodeId node = kNone;
};

/// Head's first. Where the whole models have run at all sizes, a node of the main graph needs no
/// window merely for its precision or its opset.
std::vector<Site> sites_of(const Subject& subject, bool has_whole_run);

}  // namespace archdiff::trials
