#include "results/divergence.h"

#include <ranges>

namespace archdiff::results {
namespace {

/// Notes the nodes without a partner that `node` of head, and its partner, read in the same slot.
void name_unmatched_sources(const Pair& pair, NodeId node, Divergence& divergence) {
  const Sides<NodeId> nodes{pair.matching.nodes.head[node], node};
  for (std::size_t slot = 0; slot < pair[Side::Head].nodes[node].inputs.size(); ++slot) {
    for (const Side side : kSides) {
      const NodeId source = pair[side].producer_of(pair[side].nodes[nodes[side]].input(slot));
      if (source == kNone || pair.matching.nodes[side][source] != kNone) continue;
      divergence.after[side] = pair[side].op_of(source).type;
      divergence.after_module = module_path(pair[side], source);
    }
    if (divergence.after != Sides<std::string>()) break;
  }
  if (divergence.after_module == divergence.module) divergence.after_module.clear();
}

}  // namespace

std::optional<Divergence> find_divergence(const Pair& pair, const Sides<runtime::Values>& values,
                                          const Tolerance& tolerance) {
  // A difference that a later node evens out, as between two ways to write a mask, is not the
  // cause.
  const graph::Model& head = pair[Side::Head];
  std::vector<bool> is_suspect(head.values.size());
  for (const graph::Port& port : head.main().outputs) is_suspect[port.value] = true;
  std::optional<std::pair<NodeId, double>> first;
  for (const NodeId id : head.main().nodes | std::views::reverse) {
    const graph::Node& node = head.nodes[id];
    bool follows = false;
    for (const ValueId value : node.outputs) {
      if (value == kNone || !is_suspect[value]) continue;
      const auto before = values.base.find(pair.matching.values.head[value]);
      const bool is_matched = before != values.base.end() && values.head.contains(value) &&
                              pair.matching.nodes.head[id] != kNone;
      const Gap gap =
          is_matched ? gap_between(before->second, values.head.at(value), tolerance) : Gap();
      if (!gap.agrees) first = {id, gap.distance.max_abs()};
      follows |= !is_matched || !gap.agrees;
    }
    for (const ValueId value : std::array{node.inputs, node.captures()} | std::views::join) {
      if (follows && value != kNone) is_suspect[value] = true;
    }
  }
  if (!first) return std::nullopt;

  const auto [node, max_abs] = *first;
  Divergence divergence{.op = head.op_of(node).type,
                        .name = std::string(head.nodes[node].name),
                        .module = module_path(head, node),
                        .index = head.nodes[node].index,
                        .max_abs = max_abs};
  name_unmatched_sources(pair, node, divergence);
  return divergence;
}

}  // namespace archdiff::results
