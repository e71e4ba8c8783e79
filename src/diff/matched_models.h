#pragma once

#include <cstdint>

#include "diff/diff.h"
#include "graph/model.h"
#include "match/matching.h"
#include "support/sides.h"

namespace archdiff::diff {

using graph::kNone;

/// The id of one thing on each side.
using Ids = Sides<std::uint32_t>;

/// What every part of the differ reads.
struct MatchedModels {
  const graph::Model& base;
  const graph::Model& head;
  const match::Matching& matching;
  const Options& options;

  const graph::Model& operator[](Side side) const { return side == Side::Base ? base : head; }
};

inline std::optional<NodeRef>& on_side(Change& change, Side side) {
  return side == Side::Base ? change.base : change.head;
}

}  // namespace archdiff::diff
