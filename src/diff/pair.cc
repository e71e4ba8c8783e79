#include "diff/pair.h"

namespace archdiff::diff {

using graph::kNone;
using graph::ValueId;

ValueId Matched::counterpart(Side side, ValueId value, graph::Use use) const {
  const graph::NodeId partner = matching.nodes[side][use.node];
  if (partner == kNone) return kNone;
  const graph::Node& own = models[side]->nodes[use.node];
  const graph::Node& other = models[opposite(side)]->nodes[partner];
  if (models[side]->op_of(use.node) != models[opposite(side)]->op_of(partner)) return kNone;
  if (own.inputs.size() == 2 && models[side]->traits_of(use.node).has(graph::Trait::Commutes)) {
    const std::uint32_t across = 1 - use.slot;
    const auto faces = [&](ValueId one, std::uint32_t slot) {
      return one != kNone && other.input(slot) != kNone &&
             (matching.values[side][one] == other.input(slot) ||
              (models[side]->constant(one) != nullptr &&
               models[opposite(side)]->constant(other.input(slot)) != nullptr));
    };
    if (!faces(value, use.slot) && (faces(value, across) || faces(own.input(across), use.slot)))
      return other.input(across);
  }
  return other.input(use.slot);
}

}  // namespace archdiff::diff
