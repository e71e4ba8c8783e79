#include "match/to_matching.h"

#include <algorithm>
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

/// By slot, unless an inner graph gained or lost an output, which moves the later ones along.
void link_outputs(const Pairing& pairing, Sides<NodeId> ids, Matching& matching) {
  Sides<const graph::Node*> nodes;
  Sides<GraphId> inner;
  for (const Side side : kSides) {
    const graph::Model& model = *pairing.flow(side).model;
    nodes[side] = &model.nodes[ids[side]];
    inner[side] = inner_graph(model, *nodes[side]);
  }
  const auto& base = nodes.base->outputs;
  const auto& head = nodes.head->outputs;
  std::span<const std::uint32_t> moved;
  std::size_t leading = 0;  // outputs of the inner graph that the node lacks, as a Loop's condition
  if (base.size() != head.size() && inner.base != kNone && inner.head != kNone &&
      matching.graphs.base[inner.base] == inner.head) {
    const auto& outputs = matching.outputs.base[inner.base];
    leading =
        nodes.base->callee == kNone ? outputs.size() - std::min(outputs.size(), base.size()) : 0;
    if (outputs.size() != matching.outputs.head[inner.head].size())
      moved = std::span(outputs).subspan(leading);
  }
  for (std::size_t slot = 0; slot < base.size(); ++slot) {
    const std::size_t partner = moved.empty()         ? slot
                                : slot < moved.size() ? moved[slot] - leading
                                                      : kNone;
    if (partner < head.size()) link(matching.values, base[slot], head[partner]);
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
    matching.outputs[side].resize(model.graphs.size());
    for (std::size_t id = 0; id < model.graphs.size(); ++id) {
      matching.outputs[side][id].assign(model.graphs[id].outputs.size(), kNone);
    }
  }
  const graph::Model& base_model = *pairing.base().model;
  const graph::Model& head_model = *pairing.head().model;
  for (VertexId vertex = 0; vertex < pairing.base().size(); ++vertex) {
    if (pairing.is_unpaired(Side::Base, vertex)) continue;
    const Vertex& base = pairing.base()[vertex];
    const Vertex& head = pairing.head()[pairing.partner(Side::Base, vertex)];
    if (base.kind == Kind::Body) {
      link(matching.graphs, base.id, head.id);
      continue;
    }
    const Sides<graph::GraphId> graphs{pairing.base()[base.body].id, pairing.head()[head.body].id};
    if (base.kind == Kind::Input) {
      link(matching.values, base_model.graphs[graphs.base].inputs[base.id].value,
           head_model.graphs[graphs.head].inputs[head.id].value);
    } else if (base.kind == Kind::Output) {
      matching.outputs.base[graphs.base][base.id] = head.id;
      matching.outputs.head[graphs.head][head.id] = base.id;
    } else {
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
