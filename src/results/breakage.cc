// A run ends at its first failure, though the same node in later layers would fail too. And a node
// may fail for an edit far above it, which changed the shape of what it reads.
#include "results/breakage.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "graph/attribute_values.h"
#include "results/layout.h"

namespace archdiff::results {
namespace {

class Tracer {
 public:
  Tracer(const Context& context, const Sides<infer::Shapes>& shapes)
      : pair_(context.pair),
        head_(context.pair[Side::Head]),
        edits_(context.edits),
        layouts_(layouts_of(pair_, shapes)) {}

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
  bool is_edited(Side side, NodeId node) const {
    return edits_.nodes[side][node] > Edit::Redefined;
  }

  bool are_alike(NodeId one, NodeId other) const {
    const auto fact_of = [&](ValueId value) {
      return value == kNone ? nullptr : layouts_.head.facts[value];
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
    return before == kNone || !have_same_dims(layouts_, {before, value});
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
      const Layout& layout = layouts_[side];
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
  const Edits& edits_;
  Sides<Layout> layouts_;
  Sides<std::set<NodeId>> blamed_;
};

}  // namespace

void add_breakage(const Context& context, const runtime::Sample& sample, std::string reason,
                  NodeId culprit, bool depends_on_sizes) {
  Tally& tally = context.tally;
  if (tally.results.verdict != Verdict::Broken)
    tally.results.sizes = {depends_on_sizes ? sample.dims() : graph::DimValues()};
  Outcome outcome{Verdict::Broken, std::move(reason)};
  NodeLists blamed;
  if (culprit != kNone) {
    outcome.node = describe(context.pair[Side::Head], culprit);
    blamed = Tracer(context, sample.sized.shapes).edits_behind(culprit);
  }
  blamed.head.empty() ? tally.add_for_all(outcome) : tally.add(outcome, blamed);
}

}  // namespace archdiff::results
