#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "diff/pair.h"

namespace archdiff::trials {

using diff::Pair;
using graph::kNone;
using graph::NodeId;
using graph::ValueId;
using NodeLists = Sides<std::vector<NodeId>>;
using ValuePair = Sides<ValueId>;

/// Why a node may compute something else. The last that holds is the first to be blamed.
enum class Edit : std::uint8_t {
  None,
  /// A new opset has another version of its op, or a narrower type has raised its epsilon. Only
  /// what the model's own inputs lead to counts against it.
  Slight,
  Changed,
};

struct Edits {
  /// A node that reads a new weight is changed. Else it is to read base's.
  bool as_shipped = true;
  /// By node. One that runs a graph has the edits of that graph too.
  Sides<std::vector<Edit>> nodes;
  std::unordered_map<const diff::Change*, NodeLists> nodes_of_record;
  /// A weight of head without values that stands where base has another, or kNone.
  ValueId misplaced = kNone;

  bool any() const;
};

/// Of a weights_change that neither rounding nor a conversion explains.
bool is_new_weight(const Pair& pair, const diff::Change& record);
/// At any depth.
bool holds_new_weight(const Pair& pair, const diff::Change& record);

Edits find_edits(const Pair& pair, bool as_shipped);

/// Whether base has the values of each new weight too, in another place.
bool are_only_moved(const Pair& pair);

/// Whether each new weight lies beside a rewrite, as where a BatchNormalization was folded in.
bool may_be_folded(const Pair& pair, const Edits& edits);

}  // namespace archdiff::trials
