#pragma once

#include <vector>

#include "diff/tensors.h"

namespace archdiff::diff {

struct Unread {
  std::vector<Ids> pairs;             // of constants, still to be compared
  std::vector<PlacedChange> records;  // of initializers that came or went
};

/// Finds partners for the constants that nothing reads. `taken` marks those that have one.
Unread pair_unread(const MatchedModels& models, const std::vector<Ids>& graphs,
                   Sides<std::vector<bool>> taken);

}  // namespace archdiff::diff
