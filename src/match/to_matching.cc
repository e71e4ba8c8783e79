#include "match/to_matching.h"

#include <algorithm>
#include <ranges>
#include <span>

namespace archdiff::match {
namespace {

using graph::GraphId;
using graph::NodeId;
using Kind = Vertex::Kind;

void link(Sides<std::vector<std::uint32_t>>& table, std::uint32_t base, std::uint32_t head) {
  if (base == kNone || head == kNone) return;
  table.base[base] = head;
  table.head[head] = base;
}

/// The graph whose last outputs are the node's: its function's body, or its first subgraph.
GraphId inner_graph(const graph::Model& model, const graph::Node& node) {
  if (node.callee != kNone) return model.functions[node.callee].body;
  for (const graph::Attribute& attribute : node.attributes) {
    if (!attribute.graphs().empty()) return attribute.graphs().front();
  }
  return kNone;
}

PortPairs port_pairs(const Pairing& pairing, Pair bodies) {
  PortPairs ports;
  for (const Side side : kSides) {
    for (const VertexId member : pairing.flow(side).members(bodies[side])) {
      const Vertex& port = pairing.flow(side)[member];
      const VertexId partner = pairing.partner(side, member);
      if (port.kind == Kind::Node || (side == Side::Base && partner != kNone)) continue;
      PortPair pair{partner == kNone ? kNone : pairing.base()[partner].id, kNone};
      pair[side] = port.id;
      (port.kind == Kind::Input ? ports.inputs : ports.outputs).push_back(pair);
    }
  }
  return ports;
}

/// By slot, unless an inner graph gained or lost an output, which moves the later ones along.
void link_outputs(const Pairing& pairing, Sides<NodeId> ids, Matching& matching) {
  Sides<const graph::Node*> nodes;
  Sides<GraphId> inner;
  Sides<std::size_t> inner_outputs;
  for (const Side side : kSides) {
    const graph::Model& model = *pairing.flow(side).model;
    nodes[side] = &model.nodes[ids[side]];
    inner[side] = inner_graph(model, *nodes[side]);
    if (inner[side] != kNone) inner_outputs[side] = model.graphs[inner[side]].outputs.size();
  }
  const auto& base = nodes.base->outputs;
  const auto& head = nodes.head->outputs;
  if (base.size() == head.size() || inner.base == kNone || inner.head == kNone ||
      matching.graphs.base[inner.base] != inner.head || inner_outputs.base == inner_outputs.head) {
    for (const auto [before, after] : std::views::zip(base, head))
      link(matching.values, before, after);
    return;
  }
  // Outputs of the inner graph that the node lacks, as a Loop's condition.
  const std::size_t leading = nodes.base->callee == kNone
                                  ? inner_outputs.base - std::min(inner_outputs.base, base.size())
                                  : 0;
  for (const PortPair pair : matching.ports[inner.head].outputs) {
    if (on_both_sides(pair) && pair.base - leading < base.size() &&
        pair.head - leading < head.size())
      link(matching.values, base[pair.base - leading], head[pair.head - leading]);
  }
}

}  // namespace

Matching to_matching(const Pairing& pairing) {
  Matching matching;
  for (const Side side : kSides) {
    const graph::Model& model = *pairing.flow(side).model;
    matching.nodes[side].assign(model.nodes.size(), kNone);
    matching.graphs[side].assign(model.graphs.size(), kNone);
    matching.values[side].assign(model.values.size(), kNone);
  }
  matching.ports.resize(matching.graphs.head.size());
  const graph::Model& base_model = *pairing.base().model;
  const graph::Model& head_model = *pairing.head().model;
  for (VertexId vertex = 0; vertex < pairing.base().size(); ++vertex) {
    if (pairing.is_unpaired(Side::Base, vertex)) continue;
    const Vertex& base = pairing.base()[vertex];
    const Vertex& head = pairing.head()[pairing.partner(Side::Base, vertex)];
    if (base.kind == Kind::Body) {
      link(matching.graphs, base.id, head.id);
      matching.ports[head.id] = port_pairs(pairing, pairing.pair_of(Side::Base, vertex));
      continue;
    }
    const Sides<graph::GraphId> graphs{pairing.base()[base.body].id, pairing.head()[head.body].id};
    if (base.kind == Kind::Input) {
      link(matching.values, base_model.graphs[graphs.base].inputs[base.id].value,
           head_model.graphs[graphs.head].inputs[head.id].value);
    } else if (base.kind == Kind::Node) {
      link(matching.nodes, base.id, head.id);
    }
  }
  for (NodeId node = 0; node < base_model.nodes.size(); ++node) {
    if (const NodeId partner = matching.nodes.base[node]; partner != kNone)
      link_outputs(pairing, {node, partner}, matching);
  }
  return matching;
}

}  // namespace archdiff::match
