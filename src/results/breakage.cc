// A run ends at its first failure, though the same node in later layers would fail too. And a node
// may fail for an edit far above it, which changed the shape of what it reads.
#include "results/breakage.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "graph/attribute_values.h"

namespace archdiff::results {
namespace {

class Tracer {
 public:
  Tracer(const trials::Subject& subject, const trials::Sizing& sizing)
      : pair_(subject.pair),
        head_(subject.pair[Side::Head]),
        edits_(subject.edits),
        layouts_(subject.layouts),
        sizing_(sizing) {}

  NodeLists edits_behind(NodeId culprit) {
    for (NodeId node = 0; node < head_.nodes.size(); ++node) {
      if (node != culprit && !are_alike(node, culprit)) continue;
      std::vector<NodeId> edited = edits_above(node, /*by_shape=*/true);
      if (edited.empty()) edited = edits_above(node, /*by_shape=*/false);
      for (const NodeId each : edited) add_region(each);
    }
    return {{blamed_.base.begin(), blamed_.base.end()}, {blamed_.head.begin(), blamed_.head.end()}};
  }

 private:
  bool is_edited(Side side, NodeId node) const { return edits_.nodes[side][node] > Edit::Slight; }

  bool are_alike(NodeId one, NodeId other) const {
    const auto fact_of = [&](ValueId value) {
      return value == kNone ? nullptr : sizing_.facts.head[value];
    };
    const auto digest_of = [&](const graph::Attribute& attribute) {
      return attribute.graphs().empty() ? digest(head_, attribute) : attribute.graphs().front();
    };
    const graph::Node& first = head_.nodes[one];
    const graph::Node& second = head_.nodes[other];
    return first.op == second.op && is_edited(Side::Head, one) == is_edited(Side::Head, other) &&
           std::ranges::equal(first.inputs, second.inputs, {}, fact_of, fact_of) &&
           std::ranges::equal(first.attributes, second.attributes, {}, digest_of, digest_of);
  }

  bool has_new_shape(ValueId value, graph::Use use) const {
    ValueId before = pair_.counterpart(Side::Head, value, use);
    if (before == kNone) before = pair_.matching.values.head[value];
    return before == kNone || !sizing_.have_same_dims({before, value});
  }

  /// All edits on the way of the values that have a new shape; or else the nearest.
  std::vector<NodeId> edits_above(NodeId start, bool by_shape) const {
    std::vector<NodeId> edited;
    std::set<NodeId> seen{kNone};
    for (std::vector ring{start}; !ring.empty() && (by_shape || edited.empty());) {
      for (const NodeId node : std::exchange(ring, {})) {
        if (!seen.insert(node).second) continue;
        if (is_edited(Side::Head, node)) edited.push_back(node);
        for (std::uint32_t slot = 0; const ValueId input : head_.nodes[node].inputs) {
          if (input != kNone && (!by_shape || has_new_shape(input, {node, slot})))
            ring.push_back(head_.producer_of(input));
          ++slot;
        }
      }
    }
    return edited;
  }

  /// With the edits that pass data to it or take data from it, on either side.
  void add_region(NodeId start) {
    for (std::vector open{std::pair(Side::Head, start)}; !open.empty();) {
      const auto [side, node] = open.back();
      open.pop_back();
      if (node == kNone || !is_edited(side, node) || !blamed_[side].insert(node).second) continue;
      open.emplace_back(opposite(side), pair_.matching.nodes[side][node]);
      const trials::Layout& layout = layouts_[side];
      const auto is_data = [&](ValueId value) { return value != kNone && layout.is_data[value]; };
      for (const ValueId input : pair_[side].nodes[node].inputs) {
        const NodeId producer = pair_[side].producer_of(input);
        const bool is_own = producer != kNone && pair_[side].uses_of(input).size() == 1;
        if (is_own || is_data(input)) open.emplace_back(side, producer);
      }
      for (const ValueId output : pair_[side].nodes[node].outputs | std::views::filter(is_data)) {
        for (const graph::Use use : pair_[side].uses_of(output)) open.emplace_back(side, use.node);
      }
    }
  }

  const Pair& pair_;
  const graph::Model& head_;
  const trials::Edits& edits_;
  const Sides<trials::Layout>& layouts_;
  const trials::Sizing& sizing_;
  Sides<std::set<NodeId>> blamed_;
};

/// Whether an input that base lacks leads to `culprit`, or to any node if that is kNone.
bool reads_new_input(const Pair& pair, NodeId culprit) {
  const graph::Model& head = pair[Side::Head];
  std::vector<ValueId> open;
  for (const match::PortPair port : pair.matching.model_ports().inputs) {
    const ValueId value = port.base == kNone ? head.main().inputs[port.head].value : kNone;
    if (value != kNone && head.values[value].tensor == kNone) open.push_back(value);
  }
  std::set<NodeId> seen;
  while (!open.empty()) {
    const auto uses = head.uses_of(open.back());
    open.pop_back();
    for (const graph::Use use : uses) {
      for (NodeId node = use.node; node != kNone && seen.insert(node).second;
           node = head.graphs[head.nodes[node].graph].owner)
        std::ranges::remove_copy(head.nodes[node].outputs, std::back_inserter(open), kNone);
    }
  }
  const bool is_known = culprit != kNone && head.nodes[culprit].graph == graph::kMainGraph;
  return is_known ? seen.contains(culprit) : !seen.empty();
}

}  // namespace

Objection explain_failure(const trials::Subject& subject, const trials::Sizing& sizing,
                          const runtime::RunError& error) {
  const bool may_be_ours = !error.at_load && reads_new_input(subject.pair, error.culprit);
  return {
      may_be_ours ? Cause::NewInputFails : Cause::HeadFails,
      {},
      error.culprit == kNone ? NodeLists() : Tracer(subject, sizing).edits_behind(error.culprit)};
}

}  // namespace archdiff::results
