#include "precision/epsilon.h"

#include <algorithm>

#include "graph/rounded_data.h"
#include "graph/tensor_data.h"

namespace archdiff::precision {
namespace {

constexpr int kMostHops = 6;

/// `is_inverted` if it may already be 1 / x.
bool only_divides(const Model& model, ValueId value, int hops, bool is_inverted = false) {
  const auto divides = [&](graph::Use use) {
    const graph::OpTraits& op = model.traits_of(use.node);
    if (op.has(Trait::Scales)) return op.multiplies() ? is_inverted : use.slot == 1;
    const bool passes = op.has(Trait::Powers) || op.has(Trait::Picks) || op.has(Trait::Converts);
    return op.has(Trait::ReadsShape) ||
           (passes && hops > 0 && use.slot == 0 &&
            only_divides(model, model.nodes[use.node].output(0), hops - 1,
                         is_inverted || op.has(Trait::Powers)));
  };
  return value != kNone && !model.uses_of(value).empty() &&
         std::ranges::all_of(model.uses_of(value), divides);
}

}  // namespace

bool is_raised_epsilon(Sides<const Model*> models, Sides<ValueId> constants) {
  return std::ranges::any_of(kSides, [&](Side narrow) {
    const Model& model = *models[narrow];
    const Tensor& tensor = model.tensor_of(constants[narrow]);
    if (tensor.rounded() == nullptr) return false;
    const double least = precision_of(tensor.rounded()->stored.front()->type).smallest;
    const double now = number_of(&tensor).value_or(0);
    const Side wide = opposite(narrow);
    const double was = number_of(&models[wide]->tensor_of(constants[wide])).value_or(0);
    // Converters take the least number, or the one after it.
    return was > 0 && was < now && now <= 2 * least &&
           std::ranges::all_of(
               model.uses_of(constants[narrow]),
               [&](graph::Use use) {
                 const graph::OpTraits& op = model.traits_of(use.node);
                 return (op.has(Trait::Offsets) || op.decides == graph::DecisionKind::Bounds) &&
                        only_divides(model, model.nodes[use.node].output(0), kMostHops);
               });
  });
}

}  // namespace archdiff::precision
