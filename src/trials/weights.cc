#include "trials/weights.h"

#include <algorithm>
#include <cmath>

#include "graph/tensor_data.h"
#include "precision/quantization.h"
#include "trials/namesakes.h"

namespace archdiff::trials {
namespace {

using Basis = diff::TensorPair::Basis;

/// As a layer is initialized, so that values neither die out nor blow up on their way.
runtime::Seeded seeded(const graph::Model& model, ValueId value, Hash key) {
  using graph::Trait;
  const graph::Tensor& tensor = model.tensor_of(value);
  if (precision::is_quantization_parameter(model, value)) return {key, 0.004, 0.001};
  if (model.uses_of(value).empty()) return {key, 0, 0.5};
  const graph::Use use = model.uses_of(value).front();
  const graph::OpTraits& reader = model.traits_of(use.node);
  const auto elements = static_cast<double>(std::max<std::uint64_t>(tensor.elements, 1));
  if (tensor.dims.empty() || elements == static_cast<double>(std::ranges::max(tensor.dims))) {
    if (reader.has(Trait::Offsets) || (use.slot >= 2 && use.slot != 4)) return {key, 0, 0.1};
    if (!reader.has(Trait::Product) && !reader.has(Trait::Convolution)) return {key, 1, 0.2};
  }
  if (tensor.dims.empty() || reader.has(Trait::Offsets) || reader.has(Trait::Lookup) ||
      reader.has(Trait::Joins))
    return {key, 0, 0.5};
  const bool inputs_first = (reader.has(Trait::Product) || reader.has(Trait::Attention)) &&
                            model.nodes[use.node].int_attribute("transB", 0) == 0;
  const auto rows = static_cast<double>(
      tensor.dims[inputs_first && tensor.dims.size() > 2 ? tensor.dims.size() - 2 : 0]);
  return {key, 0, 1 / std::sqrt(std::max(1.0, inputs_first ? rows : elements / rows))};
}

}  // namespace

Weights::Weights(const Pair& pair, bool as_shipped) : pair_(pair), as_shipped_(as_shipped) {
  for (const ValuePair values : find_namesakes(pair)) link(values, false, false);
  for (const bool primary : {true, false}) {
    for (const diff::TensorPair& tensors : pair.diff.tensors) {
      if (tensors.basis > Basis::Quantized || tensors.is_primary != primary) continue;
      const bool is_same = tensors.compared && tensors.same_values && !tensors.is_converted;
      const bool is_rounded = tensors.movement && tensors.movement->rounded;
      const bool is_resized = pair.tensor(Side::Base, tensors.values.base).elements !=
                              pair.tensor(Side::Head, tensors.values.head).elements;
      if (is_rounded || (is_resized && tensors.basis == Basis::Place)) {
        const bool is_renamed = pair[Side::Base].values[tensors.values.base].name !=
                                pair[Side::Head].values[tensors.values.head].name;
        for (const Side side : kSides) {
          const ValueId value = tensors.values[side];
          const bool is_usable = pair.is_usable(side, value);
          const bool is_open =
              !is_rounded && (!is_usable || (!as_shipped && pair.tensor(side, value).is_weight));
          sources_[side].try_emplace(value, side, value,
                                     is_usable ? WeightsUsed::Own : WeightsUsed::Seeded,
                                     is_open && is_renamed, false, is_rounded);
          has_unrelated_[side] |= is_open;
        }
      } else {
        link(tensors.values, is_same, /*is_guess=*/!primary && !is_same);
      }
    }
  }
  link_moved();
  find_decoders();
  for (const Side side : kSides) {
    for (ValueId value = 0; value < pair[side].values.size(); ++value)
      has_unrelated_[side] |= !pair[side].uses_of(value).empty() && is_guess(side, value);
  }
}

/// Those that only rewritten nodes read. Without values, a name says more than a shape.
void Weights::link_moved() {
  std::unordered_map<std::string_view, ValueId> named;
  for (const graph::Graph& graph : pair_[Side::Base].graphs) {
    for (const ValueId value : graph.constants)
      named.emplace(pair_[Side::Base].values[value].name, value);
  }
  for (const diff::TensorPair& tensors : pair_.diff.tensors) {
    if (tensors.basis <= Basis::Quantized) continue;
    const auto [base, head] = tensors.values;
    const auto namesake = named.find(pair_[Side::Head].values[head].name);
    if (tensors.basis == Basis::Values && pair_.is_usable(Side::Head, head)) {
      link(tensors.values,
           same_values(pair_.tensor(Side::Base, base), pair_.tensor(Side::Head, head)), false);
    } else if (namesake != named.end() && same_shape(pair_.tensor(Side::Base, namesake->second),
                                                     pair_.tensor(Side::Head, head))) {
      link({namesake->second, head}, false, false);
    } else {
      link(tensors.values, false, /*is_guess=*/true);
    }
  }
}

void Weights::find_decoders() {
  Sides<std::unordered_set<ValueId>> kept;
  for (const diff::TensorPair& tensors : pair_.diff.tensors) {
    const auto [base, head] = tensors.values;
    if (!same_type(pair_.tensor(Side::Base, base), pair_.tensor(Side::Head, head))) continue;
    for (const Side side : kSides) kept[side].insert(tensors.values[side]);
  }
  for (const Side side : kSides) {
    for (ValueId value = 0; value < pair_[side].values.size(); ++value) {
      if (kept[side].contains(value)) continue;
      for (const NodeId node : precision::decoders_of(pair_[side], value)) {
        decoders_[side].insert(node);
        decoders_[opposite(side)].insert(pair_.matching.nodes[side][node]);
      }
    }
  }
}

void Weights::link(ValuePair values, bool is_same, bool is_guess) {
  const graph::Tensor& base = pair_.tensor(Side::Base, values.base);
  const graph::Tensor& head = pair_.tensor(Side::Head, values.head);
  const bool fits = same_shape(base, head) &&
                    (base.type == head.type || (is_floating(base.type) && is_floating(head.type)));
  const bool both_usable =
      pair_.is_usable(Side::Base, values.base) && pair_.is_usable(Side::Head, values.head);
  if (!fits || (both_usable && !is_same && (as_shipped_ || !head.is_weight))) return;
  Source source{Side::Base, values.base, is_same ? WeightsUsed::Own : WeightsUsed::Base, is_guess,
                true};
  if (!pair_.is_usable(Side::Base, values.base)) source.kind = WeightsUsed::Seeded;
  const bool is_new = sources_.head.try_emplace(values.head, source).second;
  if (is_new || is_same) sources_.base.try_emplace(values.base, source);
}

bool Weights::is_faint(ValueId of_base) const {
  const auto [known, is_new] = faint_.try_emplace(of_base);
  if (is_new) {
    const graph::Model& model = pair_[Side::Base];
    const graph::Tensor& tensor = pair_.tensor(Side::Base, of_base);
    const auto is_factor = [&](graph::Use use) {
      const graph::OpTraits& traits = model.traits_of(use.node);
      return pair_.matching.nodes.base[use.node] != kNone && use.slot < 2 &&
             (traits.has(graph::Trait::Product) || traits.has(graph::Trait::Convolution) ||
              traits.multiplies());
    };
    const auto numbers =
        is_floating(tensor.type) && std::ranges::all_of(model.uses_of(of_base), is_factor)
            ? read_numbers(tensor, 1U << 22U)
            : std::nullopt;
    known->second = numbers && std::ranges::all_of(
                                   *numbers, [](double number) { return std::abs(number) < 1e-3; });
  }
  return known->second;
}

Weights::Source Weights::source_of(Side side, ValueId value) const {
  const auto found = sources_[side].find(value);
  if (found != sources_[side].end()) return found->second;
  const bool usable = pair_.is_usable(side, value);
  return {side, value, usable ? WeightsUsed::Own : WeightsUsed::Seeded, !usable || !as_shipped_};
}

runtime::StandIn Weights::stand_in(Side side, ValueId value, bool seeds_faint) const {
  const Source source = source_of(side, value);
  if (source.kind == WeightsUsed::Seeded ||
      (seeds_faint && source.is_shared && is_faint(source.value)))
    return seeded(pair_[source.side], source.value,
                  mix(std::to_underlying(source.side), source.value));
  return source.kind == WeightsUsed::Own ? &pair_.tensor(side, value)
                                         : &pair_.tensor(source.side, source.value);
}

bool Weights::is_guess(Side side, ValueId value) const {
  const graph::Tensor* tensor = pair_[side].constant(value);
  return tensor != nullptr && (tensor->is_weight || !tensor->has_data()) &&
         source_of(side, value).is_guess;
}

bool Weights::may_be_rearranged(const NodeLists& nodes) const {
  return std::ranges::any_of(kSides, [&](Side side) {
    return has_unrelated_[opposite(side)] && std::ranges::any_of(nodes[side], [&](NodeId node) {
             return std::ranges::any_of(pair_[side].nodes[node].inputs,
                                        [&](ValueId input) { return is_guess(side, input); });
           });
  });
}

bool Weights::decode_in_plain_ops(const NodeLists& nodes) const {
  return std::ranges::any_of(kSides, [&](Side side) {
    return std::ranges::any_of(nodes[side],
                               [&](NodeId node) { return decoders_[side].contains(node); });
  });
}

std::vector<ValueId> Weights::dropped_by(std::span<const NodeId> nodes) const {
  std::vector<ValueId> dropped;
  for (const NodeId node : has_unrelated_.head ? std::span<const NodeId>() : nodes) {
    for (const ValueId input : pair_[Side::Base].nodes[node].inputs) {
      if (is_guess(Side::Base, input) && !std::ranges::contains(dropped, input))
        dropped.push_back(input);
    }
  }
  return dropped;
}

}  // namespace archdiff::trials
