// A window has a core: the edits, and the nodes after them. What the core reads is made up, if it
// is data that both sides read. Anything else, such as a mask, a size or the result of a Sigmoid,
// would be invalid as random numbers, so the nodes that compute it come along, even from an outer
// graph.
#include "trials/window.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "graph/attribute_values.h"
#include "graph/tensor_data.h"

namespace archdiff::trials {
namespace {

using graph::Trait;

constexpr std::size_t kMaxNodes = 3'000;  // of both sides
constexpr double kMaxInlinedNodes = 60'000;
constexpr std::uint64_t kMaxWeightBytes = std::uint64_t{3} << 28U;

class Cutter {
 public:
  Cutter(const Subject& subject, const Sizing& sizing, const Sides<std::vector<bool>>& blamed,
         Sides<graph::GraphId> graphs)
      : pair_(subject.pair),
        edits_(subject.edits),
        layouts_(subject.layouts),
        sizing_(sizing),
        blamed_(blamed),
        graphs_(graphs) {}

  std::optional<Window> cut(Side side, NodeId node, unsigned hops) && {
    add(side, node, /*is_core=*/true);
    settle();
    for (unsigned hop = 0; hop < hops && fits(); ++hop) {
      for (const auto& [each, reader] : std::exchange(readers_, {})) add(each, reader, true);
      if (hop % 2 == 1) pull_roots([](ValuePair) { return true; });
      settle();
    }
    constexpr int kMaxPulls = 24;
    const auto is_lopsided = [&](ValuePair root) {
      return !is_read(Side::Base, root.base) || !is_read(Side::Head, root.head);
    };
    for (int pull = 0; pull < kMaxPulls && fits() && pull_roots(is_lopsided); ++pull) settle();
    if (!fits()) return std::nullopt;

    Window window;
    window.piece.roots = roots();
    Sides<bool> has_own;
    for (const ValuePair root : window.piece.roots) {
      window.piece.is_unread.push_back(!is_read(Side::Base, root.base) &&
                                       !is_read(Side::Head, root.head));
      for (const Side each : kSides)
        has_own[each] |=
            is_lopsided(root) && is_read(each, root[each]) && is_computed(each, root[each]);
    }
    window.is_open = (has_own.base && has_own.head) ||
                     std::ranges::any_of(window.piece.roots, [&](ValuePair root) {
                       return !is_lopsided(root) && !sizing_.have_same_dims(root);
                     });
    for (const auto& [base, head] : exits_) {
      if (is_exit({base, head})) window.piece.exits.push_back({base, head});
    }
    for (const Side each : kSides) {
      window.piece.sides[each].nodes.assign(members_[each].begin(), members_[each].end());
      std::ranges::sort(window.piece.sides[each].nodes, {}, [&](NodeId id) {
        return std::pair(pair_[each].nodes[id].graph, layouts_[each].order[id]);
      });
      std::ranges::copy_if(window.piece.sides[each].nodes, std::back_inserter(window.core[each]),
                           [&](NodeId id) { return core_[each].contains(id); });
      window.piece.sides[each].graph = graphs_[each];
      window.piece.sides[each].bindings = sizing_.runs[each][graphs_[each]]->bindings;
    }
    return window;
  }

 private:
  bool fits() const {
    return members_.base.size() + members_.head.size() <= kMaxNodes &&
           inlined_nodes_ <= kMaxInlinedNodes &&
           std::max(bytes_.base, bytes_.head) <= kMaxWeightBytes;
  }

  void add(Side side, NodeId node, bool is_core) {
    if (node == kNone) return;
    is_core &= pair_[side].nodes[node].graph == graphs_[side];
    const bool is_new = members_[side].insert(node).second;
    if (!(is_core && core_[side].insert(node).second) && !is_new) return;
    if (is_new) inlined_nodes_ += layouts_[side].spans[node];
    pending_.emplace_back(side, node);
    add(opposite(side), pair_.matching.nodes[side][node], is_core);
  }

  void settle() {
    while (!pending_.empty() && fits()) {
      const auto [side, id] = pending_.back();
      pending_.pop_back();
      const graph::Node& node = pair_[side].nodes[id];
      for (const ValueId input : node.inputs)
        need(side, input, !pair_[side].traits_of(id).has(Trait::ReadsShape));
      for (const ValueId capture : node.captures()) need(side, capture, true);
      if (node.graph != graph::kMainGraph) need_outer(side, node, node.graph);
      for (const ValueId output : node.outputs) {
        if (output != kNone && core_[side].contains(id)) follow(side, output);
      }
    }
  }

  /// What a node's subgraphs read from beyond `own`, which is the node's graph.
  void need_outer(Side side, const graph::Node& node, graph::GraphId own) {
    for (const graph::Attribute& attribute : node.attributes) {
      for (const graph::GraphId graph : attribute.graphs()) {
        for (const NodeId inner : pair_[side].graphs[graph].nodes) {
          for (const ValueId input : pair_[side].nodes[inner].inputs) {
            if (input != kNone && pair_[side].values[input].graph < own) need(side, input, true);
          }
          need_outer(side, pair_[side].nodes[inner], own);
        }
      }
    }
  }

  bool is_computed(Side side, ValueId value) const {
    return pair_[side].producer_of(value) != kNone;
  }
  bool is_computed_within(Side side, ValueId value) const {
    return members_[side].contains(pair_[side].producer_of(value));
  }

  bool may_be_made_up(Side side, ValueId value) const {
    const infer::Fact* fact = sizing_.facts[side][value];
    if (fact == nullptr || !fact->has_shape() || !is_floating(fact->element.type) ||
        !layouts_[side].is_data[value])
      return false;
    const ValueId partner = pair_.matching.values[side][value];
    NodeId producer = pair_[side].producer_of(value);
    // What an edit computes may mean something else now. One that is to blame already would only
    // be blamed again, in the window of each edit below it.
    if (partner == kNone ||
        (edits_.nodes[side][producer] == Edit::Changed && !blamed_[side][producer]))
      return false;
    ValuePair both{value, value};
    both[opposite(side)] = partner;
    if (!sizing_.have_same_dims(both)) return false;
    // A rewrite may have changed the layout, some nodes earlier.
    while (producer != kNone && edits_.nodes[side][producer] != Edit::Changed &&
           pair_[side].traits_of(producer).has(Trait::KeepsValues))
      producer = pair_[side].producer_of(pair_[side].nodes[producer].input(0));
    return producer == kNone || !(pair_[side].traits_of(producer).has(Trait::Bounded) ||
                                  draws_numbers(pair_[side], producer));
  }

  bool lies_within_edit(Side side, ValueId value) const {
    const auto is_changed = [&](NodeId node) { return edits_.nodes[side][node] == Edit::Changed; };
    return is_changed(pair_[side].producer_of(value)) &&
           std::ranges::all_of(pair_[side].uses_of(value), is_changed, &graph::Use::node);
  }

  void need(Side side, ValueId value, bool reads_values) {
    if (value == kNone) return;
    if (pair_[side].values[value].tensor != kNone) {
      if (weights_[side].insert(value).second) bytes_[side] += pair_.tensor(side, value).bytes;
      return;
    }
    const infer::Fact* fact = sizing_.facts[side][value];
    const bool shape_will_do = !reads_values && fact != nullptr && fact->has_shape() &&
                               runtime::can_hold_numbers(fact->element.type) &&
                               pair_.matching.values[side][value] != kNone;
    if (is_computed(side, value) && !shape_will_do && !may_be_made_up(side, value))
      add(side, pair_[side].producer_of(value), /*is_core=*/lies_within_edit(side, value));
    needed_[side][value] |= reads_values;
  }

  bool is_read(Side side, ValueId value) const {
    const auto found = needed_[side].find(value);
    return found != needed_[side].end() && found->second;
  }

  void add_exit(Side side, ValueId value, ValueId other, NodeId reader) {
    ValuePair exit{value, value};
    exit[opposite(side)] = other;
    exits_.emplace(exit.base, exit.head);
    leaves_[{exit.base, exit.head}].emplace_back(side, reader);
    need(opposite(side), other, true);
  }

  bool is_exit(ValuePair exit) const {
    return std::ranges::any_of(leaves_.at({exit.base, exit.head}), [&](const auto& leaf) {
      return !core_[leaf.first].contains(leaf.second);
    });
  }

  void follow(Side side, ValueId value) {
    const graph::Model& model = pair_[side];
    for (const graph::Use use : model.uses_of(value)) {
      NodeId reader = use.node;
      while (model.nodes[reader].graph != graphs_[side])
        reader = model.graphs[model.nodes[reader].graph].owner;
      const ValueId other = pair_.counterpart(side, value, use);
      const bool can_leave =
          other != kNone && pair_[opposite(side)].values[other].graph <= graphs_[opposite(side)];
      if (model.traits_of(reader).has(Trait::ReadsShape)) {
        add(side, reader, true);  // so the values that it reads are no exit
      } else if (can_leave && model.traits_of(use.node).has(Trait::Table)) {
        // It gives one answer for all that it does not know, so no wider window may end past it.
        add_exit(side, value, other, kNone);
      } else if (!can_leave || edits_.nodes[side][reader] == Edit::Changed) {
        // All layers may read one mask. Each of them has a window that computes it again.
        if (layouts_[side].is_data[value] || model.uses_of(value).size() == 1)
          add(side, reader, true);
      } else {
        add_exit(side, value, other, reader);
        readers_.emplace_back(side, reader);
      }
    }
    for (const match::PortPair port :
         pair_.matching.ports[graphs_.head].outputs | std::views::filter(match::on_both_sides)) {
      if (model.graphs[graphs_[side]].outputs[port[side]].value != value) continue;
      const Side across = opposite(side);
      add_exit(side, value, pair_[across].graphs[graphs_[across]].outputs[port[across]].value,
               kNone);
    }
  }

  std::vector<ValuePair> roots() const {
    std::vector<ValuePair> roots;
    for (const Side side : kSides) {
      for (const ValueId value : needed_[side] | std::views::keys) {
        if (is_computed_within(side, value)) continue;
        const ValueId partner = pair_.matching.values[side][value];
        const bool is_shared = needed_[opposite(side)].contains(partner) &&
                               !is_computed_within(opposite(side), partner);
        if (is_shared && side == Side::Head) continue;
        roots.push_back({value, value});
        roots.back()[opposite(side)] = is_shared ? partner : kNone;
      }
    }
    return roots;
  }

  /// Adds what computes the chosen roots. False if there is nothing to add.
  bool pull_roots(auto is_chosen) {
    for (const ValuePair root : roots() | std::views::filter(is_chosen)) {
      for (const Side side : kSides) {
        if (is_read(side, root[side])) add(side, pair_[side].producer_of(root[side]), false);
      }
    }
    return !pending_.empty();
  }

  using Place = std::pair<Side, NodeId>;

  const Pair& pair_;
  const Edits& edits_;
  const Sides<Layout>& layouts_;
  const Sizing& sizing_;
  const Sides<std::vector<bool>>& blamed_;
  Sides<graph::GraphId> graphs_;
  Sides<std::set<NodeId>> members_;
  Sides<std::set<NodeId>> core_;
  Sides<std::map<ValueId, bool>> needed_;  // whether more than its shape is read
  Sides<std::set<ValueId>> weights_;
  Sides<std::uint64_t> bytes_;
  double inlined_nodes_ = 0;
  std::vector<Place> pending_;
  std::vector<Place> readers_;  // of the exits
  std::set<std::pair<ValueId, ValueId>> exits_;
  std::map<std::pair<ValueId, ValueId>, std::vector<Place>>
      leaves_;  // who reads each; kNone for a port or a table
};

Sides<graph::GraphId> graphs_around(const Pair& pair, Site site) {
  Sides<graph::GraphId> graphs;
  graphs[site.side] = pair[site.side].nodes[site.node].graph;
  graphs[opposite(site.side)] = pair.matching.graphs[site.side][graphs[site.side]];
  return graphs;
}

/// Numbers things in the order in which they are first seen, so that their ids do not count.
class Numbering {
 public:
  std::size_t operator()(Hash key) {
    return numbers_.try_emplace(key, numbers_.size()).first->second;
  }

 private:
  std::unordered_map<Hash, std::size_t> numbers_;
};

}  // namespace

int sides_that_run(const Pair& pair, const Sizing& sizing, Site site) {
  const Sides<graph::GraphId> graphs = graphs_around(pair, site);
  return static_cast<int>(std::ranges::count_if(kSides, [&](Side side) {
    return graphs[side] != kNone && sizing.runs[side][graphs[side]] != nullptr;
  }));
}

std::optional<Window> cut_window(const Subject& subject, const Sizing& sizing,
                                 const Sides<std::vector<bool>>& blamed, Site site, unsigned hops) {
  return Cutter(subject, sizing, blamed, graphs_around(subject.pair, site))
      .cut(site.side, site.node, hops);
}

Hash structure_of(const Subject& subject, const Sizing& sizing, const Window& window) {
  const Pair& pair = subject.pair;
  Numbering number;
  Hash hash = window.piece.sides.head.graph;
  const auto add_value = [&](Side side, ValueId value) {
    if (value == kNone || pair[side].values[value].tensor == kNone) {
      hash = mix(hash, value == kNone ? kNone : number(mix(std::to_underlying(side), value)));
      return;
    }
    const graph::Tensor& tensor = pair.tensor(side, value);
    const Weights::Source source = subject.weights.source_of(side, value);
    const Hash id = mix(std::to_underlying(source.side), source.value, 0);
    if (tensor.is_weight || !tensor.has_data()) {
      // Values of its own have to be tried, unless they are only rounded.
      hash =
          mix(hash, shape_key(tensor), number(id),
              source.is_shared || source.is_rounded || source.kind == WeightsUsed::Seeded ? 0 : id);
    } else {
      hash = mix(hash, shape_key(tensor), digest(tensor));
    }
  };
  for (const Side side : kSides) {
    for (const NodeId id : window.piece.nodes(side)) {
      const graph::Node& node = pair[side].nodes[id];
      hash = mix(hash, hash_bytes(to_string(pair[side].op_of(id))), node.inputs.size(),
                 std::ranges::contains(window.core[side], id) ? 1 : 0);
      for (const graph::Attribute& attribute : node.attributes)
        hash = mix(hash, hash_bytes(attribute.name),
                   attribute.graphs().empty() ? digest(pair[side], attribute) : id);
      for (const ValueId value : node.inputs) add_value(side, value);
      for (const ValueId value : node.outputs) add_value(side, value);
    }
  }
  const auto add_ends = [&](const std::vector<ValuePair>& ends) {
    const Hash before = hash;
    Hash sum = 0;  // their order follows their ids
    for (const ValuePair end : ends) {
      hash = before;
      for (const Side side : kSides) {
        add_value(side, end[side]);
        const infer::Fact* fact = end[side] == kNone ? nullptr : sizing.facts[side][end[side]];
        if (fact != nullptr) hash = mix(hash, hash_bytes(infer::to_string(*fact)));
      }
      sum += hash;
    }
    hash = mix(before, sum);
  };
  add_ends(window.piece.roots);
  add_ends(window.piece.exits);
  return hash;
}

}  // namespace archdiff::trials
