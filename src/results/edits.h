#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "diff/diff.h"
#include "graph/model.h"
#include "match/matching.h"
#include "support/sides.h"

namespace archdiff::results {

using graph::kNone;
using graph::NodeId;
using graph::ValueId;
using NodeLists = Sides<std::vector<NodeId>>;
using ValuePair = Sides<ValueId>;

/// Two models, and how they differ.
struct Pair {
  Sides<const graph::Model*> models;
  const match::Matching& matching;
  const diff::Diff& diff;
  bool ignores_weights = false;

  const graph::Model& operator[](Side side) const { return *models[side]; }
  const graph::Tensor& tensor(Side side, ValueId value) const {
    return models[side]->tensor_of(value);
  }

  /// It has values, and we were not told to leave them unread.
  bool is_usable(Side side, ValueId constant) const {
    return tensor(side, constant).has_data() &&
           !(ignores_weights && tensor(side, constant).is_weight);
  }

  /// What the other side reads where `use` reads `value`. kNone if its node has no partner.
  ValueId counterpart(Side side, ValueId value, graph::Use use) const;
};

/// Why a node may compute something else. The last that holds is the first to be blamed.
enum class Edit : std::uint8_t {
  None,
  Redefined,  // a new opset has another version of its op
  Lossy,      // it converts to fewer bits, or computes in them
  Changed,
};

struct Edits {
  /// By node. One that runs a graph has the edits of that graph too.
  Sides<std::vector<Edit>> nodes;
  std::unordered_map<const diff::Change*, NodeLists> nodes_of_record;
  /// The relative error that the coarsest new type explains, or 0.
  double loss = 0;
  /// A weight of head without values that stands where base has another, or kNone.
  ValueId misplaced = kNone;

  bool any() const;
};

/// Of a weights_change that neither rounding nor a conversion explains.
bool is_new_weight(const Pair& pair, const diff::Change& record);
/// At any depth.
bool holds_new_weight(const Pair& pair, const diff::Change& record);

/// With `as_shipped`, a node that reads a new weight is changed. Else it is to read base's.
Edits find_edits(const Pair& pair, bool as_shipped);

/// Whether base has the values of each new weight too, in another place.
bool are_only_moved(const Pair& pair);

/// Whether each new weight lies beside a rewrite, as where a BatchNormalization was folded in.
bool may_be_folded(const Pair& pair, const Edits& edits);

}  // namespace archdiff::results
