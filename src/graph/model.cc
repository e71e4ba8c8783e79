#include "graph/model.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "graph/tensor_data.h"
#include "support/text.h"

namespace archdiff::graph {
namespace {

template <typename Element, typename Variant>
std::span<const Element> list_in(const Variant& value) {
  const auto* list = std::get_if<std::vector<Element>>(&value);
  return list == nullptr ? std::span<const Element>() : *list;
}

/// "/layer1/layer1.0/conv1/Conv" gives "layer1.0.conv1".
std::string path_in_node_name(std::string_view name) {
  const std::size_t op_start = name.rfind('/');
  if (op_start == std::string_view::npos) return {};
  std::string path;
  std::string_view previous;
  for (std::string_view part : split(name.substr(0, op_start), '/')) {
    if (part.empty()) continue;
    const bool repeats = !previous.empty() && part.starts_with(previous) &&
                         part.substr(previous.size()).starts_with('.');
    if (!path.empty()) path += '.';
    path += repeats ? part.substr(previous.size() + 1) : part;
    previous = part;
  }
  return path;
}

}  // namespace

std::span<const std::int64_t> Attribute::ints() const {
  return list_in<std::int64_t>(value);
}

std::span<const float> Attribute::floats() const {
  return list_in<float>(value);
}

std::span<const std::string> Attribute::strings() const {
  return list_in<std::string>(value);
}

std::span<const TensorId> Attribute::tensors() const {
  const auto* list = std::get_if<Tensors>(&value);
  return list == nullptr ? std::span<const TensorId>() : list->ids;
}

std::span<const GraphId> Attribute::graphs() const {
  const auto* list = std::get_if<Graphs>(&value);
  return list == nullptr ? std::span<const GraphId>() : list->ids;
}

const Attribute* find_attribute(std::span<const Attribute> attributes, std::string_view name) {
  const auto found = std::ranges::lower_bound(attributes, name, {}, &Attribute::name);
  return found != attributes.end() && found->name == name ? &*found : nullptr;
}

const Attribute* Node::attribute(std::string_view attribute_name) const {
  return find_attribute(attributes, attribute_name);
}

std::int64_t Node::int_attribute(std::string_view attribute_name, std::int64_t fallback) const {
  const Attribute* found = attribute(attribute_name);
  return found == nullptr || found->ints().empty() ? fallback : found->ints().front();
}

const Opsets& Model::opsets_of(GraphId graph) const {
  const FunctionId function = graphs[graph].function;
  return function == kNone ? opsets : functions[function].opsets;
}

const Attribute* Model::default_of(NodeId node, std::string_view attribute_name) const {
  const Node& reader = nodes[node];
  if (reader.callee != kNone) {
    const Attribute* found = find_attribute(functions[reader.callee].parameters, attribute_name);
    const bool has_default =
        found != nullptr && !std::holds_alternative<Attribute::Unset>(found->value);
    return has_default ? found : nullptr;
  }
  if (reader.schema == kNone) return nullptr;
  return find_attribute(schemas[reader.schema].defaults, attribute_name);
}

void index_uses(Model& model) {
  auto& starts = model.use_starts;
  starts.assign(model.values.size() + 2, 0);
  for (const Node& node : model.nodes) {
    for (const ValueId input : node.inputs) {
      if (input != kNone) ++starts[input + 2];
    }
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  model.uses.resize(starts.back());
  for (NodeId id = 0; id < model.nodes.size(); ++id) {
    const auto inputs = model.nodes[id].inputs;
    for (std::uint32_t slot = 0; slot < inputs.size(); ++slot) {
      if (inputs[slot] != kNone) model.uses[starts[inputs[slot] + 1]++] = {id, slot};
    }
  }
  starts.pop_back();
}

std::string place_of(const Model& model, ValueId value) {
  const GraphId id = model.values[value].graph;
  const Graph& graph = model.graphs[id];
  if (graph.owner == kNone)
    return graph.function == kNone ? "" : model.functions[graph.function].id.type;
  return std::ranges::find_if(model.nodes[graph.owner].attributes,
                              [&](const Attribute& attribute) {
                                return std::ranges::contains(attribute.graphs(), id);
                              })
      ->name;
}

std::vector<bool> repeated_names(const Model& model) {
  std::vector<bool> repeats(model.nodes.size());
  for (const Graph& graph : model.graphs) {
    std::unordered_set<std::string_view> names;
    for (const NodeId node : graph.nodes)
      repeats[node] =
          !model.nodes[node].name.empty() && !names.insert(model.nodes[node].name).second;
  }
  return repeats;
}

bool draws_numbers(const Model& model, NodeId node) {
  const OpTraits& traits = model.traits_of(node);
  if (traits.drop_ratio == kNoSlot) return traits.has(Trait::Random);
  const ValueId trains = model.nodes[node].input(traits.drop_ratio + 1);
  const Tensor* constant = model.constant(trains);
  return trains != kNone && (constant == nullptr || read_numbers(*constant, 1) != std::vector{0.0});
}

bool runs_op(const Model& model, NodeId node, bool (*is_such)(const OpTraits&)) {
  std::unordered_set<GraphId> seen;
  for (std::vector open{node}; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    if (is_such(model.traits_of(id))) return true;
    const auto enter = [&](GraphId graph) {
      if (seen.insert(graph).second)
        std::ranges::copy(model.graphs[graph].nodes, std::back_inserter(open));
    };
    for (const Attribute& attribute : model.nodes[id].attributes)
      std::ranges::for_each(attribute.graphs(), enter);
    if (model.nodes[id].callee != kNone) enter(model.functions[model.nodes[id].callee].body);
  }
  return false;
}

SymbolSet port_symbols(const Model& model) {
  SymbolSet symbols;
  for (const auto* ports : {&model.main().inputs, &model.main().outputs}) {
    for (const Port& port : *ports) {
      for (const Dim& dim : model.type_of(port).shape.value_or(std::vector<Dim>())) {
        if (!dim.symbol.empty()) symbols.insert(dim.symbol);
      }
    }
  }
  return symbols;
}

std::string module_path(const Model& model, NodeId node) {
  const Node& placed = model.nodes[node];
  if (!placed.scope().empty()) return std::string(placed.scope());
  if (std::string path = path_in_node_name(placed.name); !path.empty()) return path;
  for (const ValueId input : placed.inputs) {
    const Tensor* tensor = model.constant(input);
    if (tensor == nullptr || !tensor->is_weight || model.uses_of(input).size() > 1) continue;
    const std::string_view name = model.values[input].name;
    if (name.contains('.') && !name.contains('/'))
      return std::string(name.substr(0, name.rfind('.')));
  }
  return {};
}

}  // namespace archdiff::graph
