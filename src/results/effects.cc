#include "results/effects.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include <fmt/format.h>

namespace archdiff::results {
namespace {

using diff::Field;
using diff::Kind;

bool has_detail(const diff::Change& record, Field field) {
  return std::ranges::contains(record.details, field, &diff::Detail::field) ||
         std::ranges::any_of(record.changes,
                             [&](const diff::Change& inner) { return has_detail(inner, field); });
}

std::optional<Outcome> outcome_of_port(const diff::PortRef& port, const diff::Change& record) {
  if (!port.is_input && port.position.head == kNone)
    return Outcome{Verdict::Different, fmt::format("the output {} is gone", port.name)};
  if (!port.is_input && port.position.base == kNone)
    return Outcome{Verdict::Unknown,
                   fmt::format("base has nothing to compare the new output {} with", port.name),
                   "Test that output yourself."};
  for (const diff::Detail& detail : record.details) {
    const Sides<const graph::Type*> types{detail.get<graph::Type>(Side::Base),
                                          detail.get<graph::Type>(Side::Head)};
    if (!port.is_input || types.base == nullptr || types.head == nullptr || !types.base->shape ||
        !types.head->shape)
      continue;
    const auto can_be_equal = [](const graph::Dim& one, const graph::Dim& other) {
      return !one.size || !other.size || one.size == other.size;
    };
    if (!std::ranges::equal(*types.base->shape, *types.head->shape, can_be_equal))
      return Outcome{Verdict::Unknown,
                     fmt::format("no tensor suits the input {} on both sides", port.name),
                     "Export both sides with the same input shapes, or with symbolic ones."};
  }
  return std::nullopt;
}

std::optional<Outcome> outcome_of(const Pair& pair, const diff::Change& record, bool as_shipped) {
  if (holds_new_weight(pair, record) && !as_shipped)
    return Outcome{Verdict::Different, "weights have new values"};
  if (has_detail(record, Field::UnknownFields))
    return Outcome{Verdict::Unknown,
                   "fields from a newer ONNX changed, and archdiff cannot run them",
                   "Update archdiff."};
  return record.port ? outcome_of_port(*record.port, record) : std::nullopt;
}

class Effects {
 public:
  Effects(const Pair& pair, const Tally& tally) : pair_(pair), tally_(tally) {
    for (const Side side : kSides) {
      for (NodeId node = 0; node < pair[side].nodes.size(); ++node)
        nodes_[side].push_back(tally.of(side, node));
      for (const NodeId node : pair[side].main().nodes | std::views::reverse)
        adopt_from_readers(side, node);
    }
  }

  Verdict of(const diff::Change& record, const NodeLists& nodes) const {
    Verdict effect = Verdict::Same;
    for (const Side side : kSides) {
      for (const NodeId node : nodes[side]) {
        effect = std::max({effect, nodes_[side][node], of_callers(side, node)});
        if (record.kind != Kind::ChangedConnectivity) continue;
        // It reads a node that came or went, which is one change with it.
        for (const ValueId input : pair_[side].nodes[node].inputs) {
          const NodeId producer = pair_[side].producer_of(input);
          if (producer != kNone && pair_.matching.nodes[side][producer] == kNone)
            effect = std::max(effect, nodes_[side][producer]);
        }
      }
    }
    return effect;
  }

 private:
  /// The sizes that a wrong rewrite computes for itself belong to it, though they are right.
  void adopt_from_readers(Side side, NodeId node) {
    if (pair_.matching.nodes[side][node] != kNone ||
        !pair_[side].traits_of(node).has(graph::Trait::Plumbing))
      return;
    std::optional<Verdict> best;
    for (const ValueId output : pair_[side].nodes[node].outputs) {
      for (const graph::Use use :
           output == kNone ? std::span<const graph::Use>() : pair_[side].uses_of(output))
        best = std::min(best.value_or(Verdict::Broken), nodes_[side][use.node]);
    }
    nodes_[side][node] = std::max(nodes_[side][node], best.value_or(Verdict::Same));
  }

  Verdict of_callers(Side side, NodeId node) const {
    const graph::Model& model = pair_[side];
    const graph::FunctionId function = model.graphs[model.nodes[node].graph].function;
    if (function == kNone) return Verdict::Same;
    const auto [known, is_new] = of_function_[side].try_emplace(function, Verdict::Same);
    for (NodeId caller = 0; is_new && caller < model.nodes.size(); ++caller) {
      if (model.nodes[caller].callee == function)
        known->second =
            std::max({known->second, tally_.of(side, caller), of_callers(side, caller)});
    }
    return known->second;
  }

  const Pair& pair_;
  const Tally& tally_;
  Sides<std::vector<Verdict>> nodes_;
  mutable Sides<std::map<graph::FunctionId, Verdict>> of_function_;
};

}  // namespace

bool needs_run(const diff::Change& record) {
  const bool is_of_port =
      record.port && std::ranges::any_of(record.details, [](const diff::Detail& detail) {
        return detail.field != Field::Name && detail.field != Field::Position;
      });
  return is_of_port || record.kind == Kind::OpsetChange ||
         (record.tensor && !record.head && !record.tensor->pairs.empty() &&
          record.kind != Kind::WeightsChange);
}

std::vector<Verdict> effects_of_records(const Pair& pair, const Edits& edits, bool as_shipped,
                                        Tally& tally) {
  const Verdict of_runs = tally.results.verdict;
  const Effects of_nodes(pair, tally);
  std::vector<Verdict> effects;
  for (const auto& [record, nodes] : std::views::zip(pair.diff.changes, edits.nodes_of_record))
    effects.push_back(
        std::max(of_nodes.of(record, nodes), edits.loss > 0 ? Verdict::Close : Verdict::Same));

  // What no node is to blame for lies with the ports and the versions.
  const bool is_explained = std::ranges::contains(effects, of_runs);
  for (const auto& [record, effect] : std::views::zip(pair.diff.changes, effects)) {
    if (!is_explained && needs_run(record)) effect = std::max(effect, of_runs);
    if (const std::optional<Outcome> outcome = outcome_of(pair, record, as_shipped)) {
      tally.add(*outcome);
      effect = std::max(effect, outcome->verdict);
    }
  }
  return effects;
}

}  // namespace archdiff::results
