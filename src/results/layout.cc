#include "results/layout.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "infer/input_role.h"

namespace archdiff::results {

using graph::Trait;

std::vector<double> inlined_sizes(const graph::Model& model) {
  std::vector<double> sizes(model.nodes.size(), 1);
  std::vector<double> of_graph(model.graphs.size());
  std::map<graph::FunctionId, std::vector<graph::GraphId>> graphs;  // callees first, and kNone last
  for (graph::GraphId id = 0; id < model.graphs.size(); ++id)
    graphs[model.graphs[id].function].push_back(id);
  for (const graph::GraphId id : graphs | std::views::values |
                                     std::views::transform(std::views::reverse) |
                                     std::views::join) {
    for (const NodeId node : model.graphs[id].nodes) {
      if (const graph::FunctionId callee = model.nodes[node].callee; callee != kNone)
        sizes[node] += of_graph[model.functions[callee].body];
      of_graph[id] += sizes[node];
    }
    if (model.graphs[id].owner != kNone) sizes[model.graphs[id].owner] += of_graph[id];
  }
  return sizes;
}

Layout::Layout(const graph::Model& model, const infer::Shapes& shapes)
    : facts(facts_by_value(model, shapes)),
      is_data(model.values.size()),
      runs(runs_by_graph(model, shapes)),
      order(model.nodes.size()),
      spans(inlined_sizes(model)) {
  for (ValueId value = 0; value < model.values.size(); ++value) {
    const graph::Value& each = model.values[value];
    is_data[value] =
        each.tensor != kNone
            ? model.tensors[each.tensor].is_weight && is_floating(model.tensors[each.tensor].type)
            : each.producer == kNone &&
                  (facts[value] == nullptr || is_floating(facts[value]->element.type));
  }
  for (const graph::Port& port : model.main().inputs)
    is_data[port.value] = is_data[port.value] && !infer::role_of(model, port).is_mask;
  for (const graph::Graph& graph : model.graphs) {
    for (std::uint32_t place = 0; const NodeId id : graph.nodes) {
      order[id] = place++;
      const graph::Node& node = model.nodes[id];
      const auto holds_data = [&](ValueId input) { return input != kNone && is_data[input]; };
      const bool data = !model.traits_of(id).has(Trait::ReadsShape) &&
                        (std::ranges::any_of(node.inputs, holds_data) ||
                         std::ranges::any_of(node.captures(), holds_data) ||
                         model.traits_of(id).has(Trait::Quantized));
      for (const ValueId output : node.outputs) {
        if (output != kNone) is_data[output] = data;
      }
    }
  }
}

Sides<Layout> layouts_of(const Pair& pair, const Sides<infer::Shapes>& shapes) {
  Sides<Layout> layouts{{pair[Side::Base], shapes.base}, {pair[Side::Head], shapes.head}};
  // Below a node that fails, or that we do not know, head is taken to go on as base does.
  for (const auto& [own, partner] :
       std::views::zip(layouts.head.facts, pair.matching.values.head)) {
    const infer::Fact* other = partner == kNone ? nullptr : layouts.base.facts[partner];
    if (own != nullptr && other != nullptr && !own->has_shape() &&
        (own->element.type == other->element.type ||
         own->element.type == graph::DataType::Undefined))
      own = other;
  }
  return layouts;
}

bool have_same_dims(const Sides<Layout>& layouts, ValuePair values) {
  const infer::Fact* base = layouts.base.facts[values.base];
  const infer::Fact* head = layouts.head.facts[values.head];
  return base != nullptr && head != nullptr && base->dims == head->dims;
}

}  // namespace archdiff::results
