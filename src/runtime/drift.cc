#include "runtime/drift.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime/session.h"

namespace archdiff::runtime {
namespace {

using graph::kNone;
using graph::NodeId;
using graph::ValueId;

std::string shapes_of(const Result& result) {
  if (result.size() != 1) return fmt::format("{} tensors", result.size());
  return fmt::format("[{}]", fmt::join(result.front().dims, ", "));
}

void add_element(double base, double head, const Settings& settings, OutputDrift& drift) {
  if (base == head || (std::isnan(base) && std::isnan(head))) return;
  const double distance = std::abs(head - base);
  if (!std::isfinite(distance)) {
    ++(std::isnan(head) ? drift.new_nans : drift.mismatches);
    drift.drifted = true;
    return;
  }
  drift.max_abs = std::max(drift.max_abs, distance);
  drift.max_rel = std::max(drift.max_rel, distance / std::max(std::abs(base), std::abs(head)));
  drift.drifted |= distance > settings.atol + (settings.rtol * std::abs(base));
}

/// Notes the nodes without a partner that `node` of head, and its partner, read in the same slot.
void name_unmatched_sources(Sides<const graph::Model*> models, const match::Matching& matching,
                            NodeId node, Divergence& divergence) {
  const Sides<NodeId> nodes{matching.nodes.head[node], node};
  for (std::size_t slot = 0; slot < models.head->nodes[node].inputs.size(); ++slot) {
    for (const Side side : kSides) {
      const auto& inputs = models[side]->nodes[nodes[side]].inputs;
      if (slot >= inputs.size() || inputs[slot] == kNone) continue;
      const NodeId source = models[side]->values[inputs[slot]].producer;
      if (source == kNone || matching.nodes[side][source] != kNone) continue;
      divergence.after[side] = models[side]->op_of(source).type;
      divergence.after_module = module_path(*models[side], source);
    }
    if (divergence.after != Sides<std::string>()) break;
  }
  if (divergence.after_module == divergence.module) divergence.after_module.clear();
}

/// The values of the main graphs that matched nodes compute, pair by pair.
Sides<std::vector<ValueId>> matched_values(Sides<const graph::Model*> models,
                                           const match::Matching& matching) {
  Sides<std::vector<ValueId>> values;
  for (const NodeId node : models.head->main().nodes) {
    for (const ValueId value : models.head->nodes[node].outputs) {
      const ValueId partner = value == kNone ? kNone : matching.values.head[value];
      if (partner == kNone || matching.nodes.head[node] == kNone) continue;
      if (models.base->values[partner].graph != graph::kMainGraph) continue;
      values.base.push_back(partner);
      values.head.push_back(value);
    }
  }
  return values;
}

}  // namespace

bool add_drift(const Result& base, const Result& head, const Settings& settings,
               OutputDrift& drift) {
  if (!std::ranges::equal(base, head, {}, &Array::dims, &Array::dims)) {
    drift.drifted = true;
    drift.shape = {shapes_of(base), shapes_of(head)};
    if (drift.shape.base == drift.shape.head) drift.shape.head += " of other shapes";
    return true;
  }
  bool has_number = false;
  bool has_nan = false;
  for (const auto& [before, after] : std::views::zip(base, head)) {
    const std::size_t numbers = std::min(before.numbers(), after.numbers());
    if (numbers == 0 && before.bytes != after.bytes) {
      ++drift.mismatches;
      drift.drifted = true;
    }
    for (std::size_t i = 0; i < numbers; ++i) {
      const double number = before.number(i);
      (std::isnan(number) ? has_nan : has_number) = true;
      add_element(number, after.number(i), settings, drift);
    }
  }
  return has_number || !has_nan;
}

std::optional<Divergence> find_divergence(Sides<const graph::Model*> models,
                                          const match::Matching& matching,
                                          const Sides<Feeds>& feeds,
                                          std::span<const ValueId> drifted, const Host& host,
                                          const Settings& settings) {
  const auto values = matched_values(models, matching);
  if (values.head.empty()) return std::nullopt;
  Worker worker(host, settings);
  Sides<Values> results;
  for (const Side side : kSides) {
    results[side] =
        Session(worker, side, *models[side], matching, /*optimize=*/false)
            .run(
                {.nodes = models[side]->main().nodes, .outputs = values[side], .as_declared = true},
                feeds[side]);
  }

  // A difference that a later node evens out, as between two ways to write a mask, is not the
  // cause.
  const graph::Model& head = *models.head;
  std::vector<bool> suspect(head.values.size());
  for (const ValueId value : drifted) suspect[value] = true;
  std::size_t index = values.head.size();
  std::optional<std::pair<NodeId, double>> first;
  for (const NodeId id : head.main().nodes | std::views::reverse) {
    const graph::Node& node = head.nodes[id];
    bool follow = false;
    for (const ValueId value : node.outputs | std::views::reverse) {
      const bool matched = index > 0 && values.head[index - 1] == value;
      if (matched) --index;
      if (value == kNone || !suspect[value]) continue;
      OutputDrift drift;
      if (matched)
        add_drift(results.base[values.base[index]], results.head[value], settings, drift);
      if (drift.drifted) first = {id, drift.max_abs};
      follow |= !matched || drift.drifted;
    }
    for (const auto reads : {node.inputs, node.captures()}) {
      for (const ValueId value : reads) {
        if (follow && value != kNone) suspect[value] = true;
      }
    }
  }
  if (!first) return std::nullopt;

  const auto [node, max_abs] = *first;
  Divergence divergence{.op = head.op_of(node).type,
                        .name = std::string(head.nodes[node].name),
                        .module = module_path(head, node),
                        .index = head.nodes[node].index,
                        .max_abs = max_abs};
  name_unmatched_sources(models, matching, node, divergence);
  return divergence;
}

}  // namespace archdiff::runtime
