#pragma once

#include <cstdint>

#include "diff/pair.h"

namespace archdiff::diff {

using graph::kNone;

/// The id of one thing on each side.
using Ids = Sides<std::uint32_t>;

/// What every part of the differ reads.
struct MatchedModels : Matched {
  const Options& options;
};

inline std::optional<NodeRef>& on_side(Change& change, Side side) {
  return side == Side::Base ? change.base : change.head;
}

}  // namespace archdiff::diff
