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
using trials::Edits;

std::optional<Objection> objection_to_port(const diff::PortRef& port, const diff::Change& record) {
  if (!port.is_input && !match::on_both_sides(port.position))
    return Objection{port.position.head == kNone ? Cause::OutputGone : Cause::NewOutput, port.name};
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
      return Objection{Cause::InputsMisfit, port.name};
  }
  return std::nullopt;
}

/// Whether a node that both sides have reads another of the values that both sides have.
bool reads_other_value(const Pair& pair, const diff::Change& record) {
  const ValueId before = pair[Side::Base].nodes[record.base->id].input(0);
  const ValueId after = pair[Side::Head].nodes[record.head->id].input(0);
  if (before == kNone || after == kNone) return false;
  const ValueId partner = pair.matching.values.base[before];
  return partner != kNone && partner != after && pair.matching.values.head[after] != kNone;
}

/// The tree or table that a record changes. A run that agrees may just have missed its entries.
const diff::NodeRef* changed_table(const Pair& pair, const diff::Change& record) {
  const diff::NodeRef* table = nullptr;
  for (const auto& [side, node] :
       {std::pair(Side::Base, &record.base), {Side::Head, &record.head}}) {
    if (*node && pair[side].traits_of((*node)->id).has(graph::Trait::Table)) table = &**node;
  }
  if (table == nullptr) return nullptr;
  const auto is_used = [](const diff::Detail& detail) {
    return !detail.name.starts_with("nodes_hitrates");  // a hint for speed
  };
  switch (record.kind) {
    case Kind::AddedNode:
    case Kind::RemovedNode:
    case Kind::ReplacedNode: return table;
    case Kind::ChangedAttrs: return std::ranges::any_of(record.details, is_used) ? table : nullptr;
    case Kind::ChangedConnectivity: return reads_other_value(pair, record) ? table : nullptr;
    default: return nullptr;
  }
}

std::optional<Objection> objection_to(const Pair& pair, const diff::Change& record,
                                      bool as_shipped) {
  if (trials::is_new_weight(pair, record) && !as_shipped) return Objection{Cause::NewWeights};
  if (std::ranges::contains(record.details, Field::UnknownFields, &diff::Detail::field))
    return Objection{Cause::UnknownFields};
  if (const diff::NodeRef* table = changed_table(pair, record))
    return Objection{Cause::TableChanged, table->op};
  return std::nullopt;
}

/// Spreads what the runs said of some nodes to the nodes that belong with them.
class NodeEffects {
 public:
  NodeEffects(const Pair& pair, const Edits& edits, const NodeVerdicts& tried, bool trusts_trials)
      : pair_(pair),
        edits_(edits),
        tried_(tried),
        trusts_trials_(trusts_trials),
        nodes_(tried.verdicts) {
    for (const Side side : kSides) {
      for (const NodeId node : pair[side].main().nodes | std::views::reverse)
        adopt_from_readers(side, node);
    }
  }

  Verdict of(const diff::Change& record, const NodeLists& nodes) const {
    Verdict effect = Verdict::Same;
    for (const Side side : kSides) {
      for (const NodeId node : nodes[side]) {
        // What a node does for an edit of its own is not the new opset's doing.
        if (record.kind == Kind::OpsetChange && edits_.nodes[side][node] > Edit::Slight &&
            !has_new_meaning(side, node))
          continue;
        effect = std::max({effect, nodes_[side][node], of_holder(side, node)});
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

  /// An input that came or went does what its readers do. It is not what makes them fail.
  Verdict of_input(const diff::PortRef& port) const {
    if (!port.is_input || match::on_both_sides(port.position)) return Verdict::Same;
    const Side side = port.position.head == kNone ? Side::Base : Side::Head;
    Verdict effect = Verdict::Same;
    for (const graph::Use use :
         pair_[side].uses_of(pair_[side].main().inputs[port.position[side]].value))
      effect = std::max(effect, nodes_[side][use.node]);
    return effect == Verdict::Broken ? Verdict::Unknown : effect;
  }

 private:
  /// Whether the new opset's op computes something else from the same operands.
  bool has_new_meaning(Side side, NodeId node) const {
    const std::int64_t version = pair_[side].traits_of(node).redefined_in;
    const auto is_new = [&](Side each) {
      const auto opset = pair_[each].opsets.find("");
      return opset != pair_[each].opsets.end() && opset->second >= version;
    };
    return is_new(Side::Base) != is_new(Side::Head);
  }

  /// The sizes that a wrong rewrite computes for itself belong to it, though they are right.
  void adopt_from_readers(Side side, NodeId node) {
    if (pair_.matching.nodes[side][node] != kNone ||
        !pair_[side].traits_of(node).has(graph::Trait::Plumbing))
      return;
    std::optional<Verdict> best;
    for (const ValueId output : pair_[side].nodes[node].outputs) {
      for (const graph::Use use :
           output == kNone ? std::span<const graph::Use>() : pair_[side].uses_of(output)) {
        const bool is_data_of_old_node =
            use.slot == 0 && pair_.matching.nodes[side][use.node] != kNone;
        best = std::min(best.value_or(Verdict::Broken),
                        is_data_of_old_node ? Verdict::Same : nodes_[side][use.node]);
      }
    }
    nodes_[side][node] = std::max(nodes_[side][node], best.value_or(Verdict::Same));
  }

  /// What the If, the Loop or the calls around a node do, unless the node did no harm on its own.
  Verdict of_holder(Side side, NodeId node) const {
    const graph::Model& model = pair_[side];
    const graph::Graph& graph = model.graphs[model.nodes[node].graph];
    const auto of_node = [&](NodeId holder) {
      return std::max(tried_.verdicts[side][holder], of_holder(side, holder));
    };
    if (trusts_trials_ && tried_.has_passed[side][node]) return Verdict::Same;
    if (graph.owner != kNone) return of_node(graph.owner);
    if (graph.function == kNone) return Verdict::Same;
    const auto [known, is_new] = of_calls_[side].try_emplace(graph.function, Verdict::Same);
    for (NodeId caller = 0; is_new && caller < model.nodes.size(); ++caller) {
      if (model.nodes[caller].callee == graph.function)
        known->second = std::max(known->second, of_node(caller));
    }
    return known->second;
  }

  const Pair& pair_;
  const Edits& edits_;
  const NodeVerdicts& tried_;
  bool trusts_trials_;
  Sides<std::vector<Verdict>> nodes_;
  mutable Sides<std::map<graph::FunctionId, Verdict>> of_calls_;
};

Effects effects_of_runs(const Pair& pair, const Edits& edits, const NodeEffects& of_nodes) {
  Effects effects;
  const auto add_runs = [&](this auto self, const diff::Change& record, Verdict of_holder) -> void {
    const NodeLists& nodes = edits.nodes_of_record.at(&record);
    const bool is_of_holder = nodes == NodeLists() && !record.tensor;
    const Verdict effect = is_of_holder ? of_holder : of_nodes.of(record, nodes);
    effects[&record] = effect;
    for (const diff::Change& inner : record.changes) self(inner, effect);
  };
  for (const diff::Change& record : pair.diff.changes)
    add_runs(record, record.port ? of_nodes.of_input(*record.port) : Verdict::Same);
  return effects;
}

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

RecordEffects effects_of_records(const Pair& pair, const Edits& edits, const NodeVerdicts& nodes,
                                 Verdict of_runs) {
  const auto explains = [&](const auto& entry) {
    return entry.first->changes.empty() && entry.second == of_runs;
  };
  Effects effects = effects_of_runs(pair, edits, {pair, edits, nodes, /*trusts_trials=*/true});
  if (std::ranges::none_of(effects, explains))
    effects = effects_of_runs(pair, edits, {pair, edits, nodes, /*trusts_trials=*/false});

  // What no node is to blame for lies with the ports and the versions.
  const bool is_explained = std::ranges::any_of(effects, explains);
  const bool has_not_run = of_runs == Verdict::Unknown || of_runs == Verdict::Broken;
  std::vector<Objection> objections;
  const auto add = [&](const diff::Change& record, const std::optional<Objection>& objection) {
    if (!objection) return;
    objections.push_back(*objection);
    effects[&record] = std::max(effects[&record], verdict_of(objection->cause));
  };
  const auto add_own = [&](this auto self, const diff::Change& record) -> void {
    add(record, objection_to(pair, record, edits.as_shipped));
    std::ranges::for_each(record.changes, self);
  };
  for (const diff::Change& record : pair.diff.changes) {
    const Verdict of_ports = !is_explained ? of_runs
                             : has_not_run ? Verdict::Unknown
                                           : Verdict::Same;
    if (needs_run(record)) effects[&record] = std::max(effects[&record], of_ports);
    if (record.port) add(record, objection_to_port(*record.port, record));
    add_own(record);
  }
  return {std::move(effects), std::move(objections)};
}

std::string describe(const graph::Model& model, NodeId node) {
  const std::string_view scope = model.nodes[node].scope();
  const std::string place(scope.empty() ? model.nodes[node].name : scope);
  return fmt::format("{} {}", model.op_of(node).type,
                     place.empty() ? fmt::format("#{}", model.nodes[node].index) : place);
}

}  // namespace archdiff::results
