#include "trials/layout.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "infer/input_role.h"

namespace archdiff::trials {

namespace {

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

std::vector<bool> find_scores(const graph::Model& model) {
  std::vector<bool> is_score(model.values.size());
  const auto takes_score = [&](graph::Use use) {
    const graph::OpTraits& traits = model.traits_of(use.node);
    const ValueId result = model.nodes[use.node].output(0);
    const bool passes_it_on = traits.has(Trait::KeepsValues) || traits.has(Trait::Arithmetic) ||
                              traits.decides == graph::DecisionKind::Bounds;
    return traits.has(Trait::Softmax) || traits.has(Trait::ReadsShape) ||
           (traits.has(Trait::Attention) && use.slot > 2) ||
           (passes_it_on && result != kNone && is_score[result]);
  };
  for (const graph::Graph& graph : model.graphs | std::views::reverse) {
    for (const NodeId node : graph.nodes | std::views::reverse) {
      const ValueId value = model.nodes[node].output(0);
      if (value == kNone || model.uses_of(value).empty()) continue;
      is_score[value] = std::ranges::all_of(model.uses_of(value), takes_score);
    }
  }
  for (const graph::Port& port : model.main().outputs) is_score[port.value] = false;
  return is_score;
}

}  // namespace

Layout::Layout(const graph::Model& model, const infer::Shapes& shapes)
    : is_data(model.values.size()),
      is_score(find_scores(model)),
      order(model.nodes.size()),
      spans(inlined_sizes(model)) {
  const std::vector<const infer::Fact*> facts = facts_by_value(model, shapes);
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
                         model.traits_of(id).has(Trait::Quantized) || draws_numbers(model, id));
      for (const ValueId output : node.outputs) {
        if (output != kNone) is_data[output] = data;
      }
    }
  }
}

}  // namespace archdiff::trials
