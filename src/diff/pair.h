#pragma once

#include "diff/diff.h"
#include "graph/model.h"
#include "match/matching.h"
#include "support/sides.h"

namespace archdiff::diff {

/// Two models, and which of their things is which.
struct Matched {
  Sides<const graph::Model*> models;
  const match::Matching& matching;

  const graph::Model& operator[](Side side) const { return *models[side]; }
  const graph::Tensor& tensor(Side side, graph::ValueId value) const {
    return models[side]->tensor_of(value);
  }

  /// What the other side reads where `use` reads `value`. kNone if its node has no partner.
  graph::ValueId counterpart(Side side, graph::ValueId value, graph::Use use) const;
};

/// The same, and how they differ. Every stage after the differ is handed this.
struct Pair : Matched {
  const Diff& diff;
  bool ignores_weights = false;

  /// It has values, and we were not told to leave them unread.
  bool is_usable(Side side, graph::ValueId constant) const {
    return tensor(side, constant).has_data() &&
           !(ignores_weights && tensor(side, constant).is_weight);
  }
};

}  // namespace archdiff::diff
