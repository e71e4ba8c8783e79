#include "diff/quantized_pairs.h"

#include <algorithm>
#include <map>
#include <set>

#include "diff/nodes.h"
#include "diff/pair_by_key.h"
#include "precision/quantization.h"

namespace archdiff::diff {
namespace {

using graph::ValueId;

/// Enough to pass an integer op's Cast, scales and bias.
constexpr int kMaxSteps = 8;

/// Names the first slot of an unchanged op that the weight flows into. 0 if there is none near.
Hash destination(const MatchedModels& models, Side side, ValueId value) {
  const graph::Model& model = models[side];
  for (int step = 0; step < kMaxSteps && value != kNone && !model.uses_of(value).empty(); ++step) {
    const auto [reader, slot] = model.uses_of(value).front();
    Ids nodes{models.matching.nodes[side][reader], models.matching.nodes[side][reader]};
    nodes[side] = reader;
    if (nodes[opposite(side)] != kNone && have_same_op(models, nodes)) return mix(nodes.base, slot);
    value = model.nodes[reader].output(0);
  }
  return 0;
}

}  // namespace

std::vector<TensorPair> pair_quantized(const MatchedModels& models,
                                       const Sides<std::vector<bool>>& taken) {
  const auto is_quantized = [&](Side side, ValueId value) {
    return precision::quantization_of(models[side], value).has_value();
  };
  ValueLists left;
  Sides<std::set<std::string_view>> names;
  bool any_quantized = false;
  for (const Side side : kSides) {
    const graph::Model& model = models[side];
    for (ValueId value = 0; value < model.values.size(); ++value) {
      const graph::Tensor* tensor = model.constant(value);
      if (tensor == nullptr || !tensor->is_weight || taken[side][value] ||
          model.uses_of(value).empty() || precision::is_quantization_parameter(model, value))
        continue;
      left[side].push_back(value);
      names[side].insert(model.values[value].name);
      any_quantized = any_quantized || is_quantized(side, value);
    }
  }
  std::vector<TensorPair> pairs;
  if (!any_quantized) return pairs;

  // A wrong pair would read as new values, so only a key that is unique on both sides counts.
  const auto pair_by = [&](auto key) {
    std::map<Hash, ValueLists> alike;
    for (const Side side : kSides) {
      for (const ValueId value : std::exchange(left[side], {})) {
        alike[mix(key(side, value), precision::real_elements(models[side], value))][side].push_back(
            value);
      }
    }
    for (const auto& [hash, group] : alike) {
      if (group.base.size() == 1 && group.head.size() == 1 &&
          (is_quantized(Side::Base, group.base[0]) || is_quantized(Side::Head, group.head[0]))) {
        pairs.push_back({{group.base[0], group.head[0]},
                         {{models[Side::Base].uses_of(group.base[0]).front().node,
                           models[Side::Head].uses_of(group.head[0]).front().node}},
                         TensorPair::Basis::Quantized});
        continue;
      }
      for (const Side side : kSides) std::ranges::copy(group[side], std::back_inserter(left[side]));
    }
  };
  pair_by([&](Side side, ValueId value) { return destination(models, side, value); });
  pair_by([&](Side side, ValueId value) {
    return hash_bytes(
        precision::original_name(models[side].values[value].name, names[opposite(side)]));
  });
  std::ranges::sort(pairs, {}, [](const TensorPair& pair) { return pair.values.head; });
  return pairs;
}

}  // namespace archdiff::diff
