#include "precision/draft.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <numeric>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "graph/tensor_data.h"

namespace archdiff::precision {
namespace {

using namespace graph;

/// Drops what no output needs, and numbers the rest anew.
class Pruner {
 public:
  explicit Pruner(Model& model)
      : values(model.values.size(), kNone),
        nodes(model.nodes.size(), kNone),
        model_(model),
        tensors_(model.tensors.size(), kNone) {}

  void prune() {
    mark();
    model_.nodes = kept(std::move(model_.nodes), nodes);
    model_.values = kept(std::move(model_.values), values);
    model_.tensors = kept(std::move(model_.tensors), tensors_);
    renumber();
    index_uses(model_);
    find_captures();
  }

  // The new numbers.
  std::vector<ValueId> values;
  std::vector<NodeId> nodes;

 private:
  static constexpr std::uint32_t kNeeded = 0;

  template <typename Item>
  static std::vector<Item> kept(std::vector<Item> items, std::vector<std::uint32_t>& numbers) {
    std::vector<Item> rest;
    for (auto&& [item, number] : std::views::zip(items, numbers)) {
      if (number == kNone) continue;
      number = static_cast<std::uint32_t>(rest.size());
      rest.push_back(std::move(item));
    }
    return rest;
  }

  void mark_value(ValueId value) {
    if (value == kNone) return;
    values[value] = kNeeded;
    if (model_.values[value].tensor != kNone) tensors_[model_.values[value].tensor] = kNeeded;
    if (model_.values[value].producer != kNone) nodes[model_.values[value].producer] = kNeeded;
  }

  void mark_tensors(std::span<const Attribute> attributes) {
    for (const Attribute& attribute : attributes) {
      for (const TensorId tensor : attribute.tensors()) tensors_[tensor] = kNeeded;
    }
  }

  /// A node comes after all that it reads. One that runs a graph always stays, as the graph does.
  void mark() {
    for (const Graph& graph : model_.graphs) {
      for (const Port& port : graph.inputs) mark_value(port.value);
      for (const Port& port : graph.outputs) mark_value(port.value);
      if (graph.owner != kNone) nodes[graph.owner] = kNeeded;
    }
    for (const Function& function : model_.functions) mark_tensors(function.parameters);
    for (const Graph& graph : model_.graphs | std::views::reverse) {
      for (const NodeId id : graph.nodes | std::views::reverse) {
        const Node& node = model_.nodes[id];
        const bool calls = node.callee != kNone && !model_.functions[node.callee].is_fallback;
        if (nodes[id] == kNone && !calls) continue;
        nodes[id] = kNeeded;
        for (const ValueId value : node.inputs) mark_value(value);
        for (const ValueId value : node.outputs) mark_value(value);
        mark_tensors(node.attributes);
      }
    }
  }

  static void renumber(std::uint32_t& id, const std::vector<std::uint32_t>& numbers) {
    if (id != kNone) id = numbers[id];
  }

  void renumber(std::vector<Attribute>& attributes) const {
    for (Attribute& attribute : attributes) {
      auto* tensors = std::get_if<Attribute::Tensors>(&attribute.value);
      for (TensorId& id : tensors == nullptr ? std::span<TensorId>() : tensors->ids)
        renumber(id, tensors_);
    }
  }

  void renumber() {
    for (Node& node : model_.nodes) {
      for (std::span<const ValueId>* slots : {&node.inputs, &node.outputs}) {
        const std::span<ValueId> copy = model_.arena.keep_list(*slots);
        for (ValueId& id : copy) renumber(id, values);
        *slots = copy;
      }
      renumber(node.attributes);
    }
    for (Value& value : model_.values) {
      renumber(value.producer, nodes);
      renumber(value.tensor, tensors_);
    }
    for (Function& function : model_.functions) renumber(function.parameters);
    for (Graph& graph : model_.graphs) {
      renumber(graph.owner, nodes);
      for (Port& port : graph.inputs) renumber(port.value, values);
      for (Port& port : graph.outputs) renumber(port.value, values);
      for (NodeId& id : graph.nodes) renumber(id, nodes);
      for (ValueId& id : graph.constants) renumber(id, values);
      std::erase(graph.nodes, kNone);
      std::erase(graph.constants, kNone);
    }
  }

  void find_captures() {
    std::map<NodeId, std::set<ValueId>> captures;
    const auto note = [&](ValueId value, GraphId reader) {
      if (value == kNone || model_.constant(value) != nullptr) return;
      for (; reader != kNone && reader != model_.values[value].graph;
           reader = model_.graphs[reader].parent) {
        const Graph& graph = model_.graphs[reader];
        if (graph.parent == model_.values[value].graph) captures[graph.owner].insert(value);
      }
    };
    for (GraphId id = 0; id < model_.graphs.size(); ++id) {
      for (const NodeId node : model_.graphs[id].nodes) {
        for (const ValueId input : model_.nodes[node].inputs) note(input, id);
      }
      for (const Port& port : model_.graphs[id].outputs) note(port.value, id);
    }
    for (const Graph& graph : model_.graphs) {
      if (graph.owner == kNone) continue;
      Node& node = model_.nodes[graph.owner];
      node.extras = model_.arena.keep(Node::Extras{
          node.scope(), model_.arena.keep_list(captures[graph.owner]), node.unknown_fields()});
    }
  }

  Model& model_;
  std::vector<TensorId> tensors_;
};

}  // namespace

Draft::Draft(const Model& source)
    : model{.size_ranges = source.size_ranges,
            .ir_version = source.ir_version,
            .opsets = source.opsets,
            .graphs = source.graphs,
            .values = source.values,
            .tensors = source.tensors,
            .types = source.types,
            .ops = source.ops,
            .op_traits = source.op_traits,
            .schemas = source.schemas,
            .origins = source.origins,
            .functions = source.functions,
            .unknown_fields = source.unknown_fields,
            .absent_files = source.absent_files},
      source_(source),
      source_values_(source.values.size()) {
  std::ranges::iota(source_values_, 0);
  for (Graph& graph : model.graphs) graph.nodes.clear();
  const auto standard = *model.opsets.try_emplace("", 13).first;
  for (Function& function : model.functions) function.opsets.insert(standard);
}

ValueId Draft::add_value(Value value, ValueId source) {
  model.values.push_back(value);
  source_values_.push_back(source);
  return static_cast<ValueId>(model.values.size() - 1);
}

Node& Draft::add(Node node, std::span<const ValueId> inputs) {
  const auto id = static_cast<NodeId>(model.nodes.size());
  while (!inputs.empty() && inputs.back() == kNone) inputs = inputs.first(inputs.size() - 1);
  node.inputs = model.arena.keep_list(inputs);
  for (const ValueId output : node.outputs) {
    if (output != kNone) model.values[output].producer = id;
  }
  model.graphs[node.graph].nodes.push_back(id);
  source_nodes_.push_back(current_);
  return model.nodes.emplace_back(std::move(node));
}

Node& Draft::add_copy(std::span<const ValueId> inputs) {
  for (const Attribute& attribute : source_.nodes[current_].attributes) {
    for (const GraphId graph : attribute.graphs())
      model.graphs[graph].owner = static_cast<NodeId>(model.nodes.size());
  }
  return add(source_.nodes[current_], inputs);
}

Node& Draft::add_node(const Op& op, std::span<const ValueId> inputs,
                      std::vector<Attribute> attributes, std::size_t results) {
  const Node& source = source_.nodes[current_];
  const auto id = static_cast<OpId>(std::ranges::find(model.ops, op) - model.ops.begin());
  if (id == model.ops.size()) {
    model.ops.push_back(op);
    model.op_traits.push_back(&find_traits(op));
  }
  const std::span<ValueId> outputs = model.arena.keep_list(std::views::repeat(kNone, results));
  for (std::uint32_t slot = 0; slot < outputs.size(); ++slot) {
    const ValueId was = source.output(slot);
    if (was == kNone && results > 1 && results == source.outputs.size()) continue;
    const std::string_view name = was == kNone ? "" : source_.values[was].name;
    outputs[slot] = add_value({.graph = source.graph, .slot = slot, .name = name}, was);
  }
  std::ranges::sort(attributes, {}, &Attribute::name);
  return add({.op = id,
              .graph = source.graph,
              .index = source.index,
              .origin = source.origin,
              .name = source.name,
              .outputs = outputs,
              .attributes = std::move(attributes),
              .extras = source.extras},
             inputs);
}

ValueId Draft::compute(std::string op, std::initializer_list<ValueId> inputs,
                       std::vector<Attribute> attributes) {
  return add_node({.type = std::move(op)}, inputs, std::move(attributes)).output(0);
}

ValueId Draft::add_constant(Tensor tensor, ValueId source) {
  Value value = source == kNone
                    ? Value{.kind = Value::Kind::Constant, .graph = source_.nodes[current_].graph}
                    : source_.values[source];
  value.type = kNone;
  value.tensor = static_cast<TensorId>(model.tensors.size());
  model.tensors.push_back(std::move(tensor));
  return model.graphs[value.graph].constants.emplace_back(add_value(value, source));
}

ValueId Draft::add_number(double number) {
  const auto bytes = std::bit_cast<std::array<char, 4>>(static_cast<float>(number));
  Tensor tensor{.type = DataType::Float, .elements = 1, .bytes = bytes.size()};
  tensor.data = model.arena.keep_text({bytes.data(), bytes.size()});
  tensor.fingerprint = fingerprint(tensor);
  return add_constant(std::move(tensor));
}

ValueId Draft::add_shape(std::span<const std::int64_t> sizes) {
  Tensor tensor{.type = DataType::Int64,
                .dims = model.arena.keep_list(std::vector{std::ssize(sizes)}),
                .elements = sizes.size(),
                .bytes = sizes.size_bytes()};
  tensor.data = model.arena.keep_text({reinterpret_cast<const char*>(sizes.data()), tensor.bytes});
  tensor.fingerprint = fingerprint(tensor);
  return add_constant(std::move(tensor));
}

ValueId Draft::as_output(GraphId graph, ValueId was, ValueId now) {
  const auto is_port = [&](const Port& port) { return port.value == now; };
  if (model.values[now].producer == kNone || model.values[now].graph != graph ||
      std::ranges::any_of(model.graphs[graph].outputs, is_port)) {
    if (source_.producer_of(was) == kNone || source_.values[was].graph != graph) return was;
    stand_for(source_.producer_of(was));
    now = compute("Identity", {now});
  }
  model.values[now].name = std::exchange(model.values[was].name, "");
  model.values[now].type = model.values[was].type;
  return now;
}

void Draft::set_outputs(std::span<const ValueId> now) {
  for (GraphId graph = 0; graph < model.graphs.size(); ++graph) {
    std::map<ValueId, ValueId> done;  // a value may be listed twice
    for (Port& port : model.graphs[graph].outputs) {
      if (now[port.value] == port.value) continue;
      if (!done.contains(port.value))
        done.emplace(port.value, as_output(graph, port.value, now[port.value]));
      port.value = done.at(port.value);
    }
  }
}

Derived Draft::finish(std::vector<ValueId>& numbers) && {
  Pruner pruner(model);
  pruner.prune();
  const auto sources_of = [](const auto& new_ids, const auto& sources) {
    std::vector<std::uint32_t> kept;
    for (const auto [id, source] : std::views::zip(new_ids, sources)) {
      if (id != kNone) kept.push_back(source);
    }
    return kept;
  };
  numbers = pruner.values;
  std::vector<NodeId> nodes = sources_of(pruner.nodes, source_nodes_);
  // A runtime refuses two nodes of one name.
  std::vector<bool> is_named(source_.nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    std::string_view& name = model.nodes[id].name;
    if (is_named[nodes[id]] && !name.empty())
      name = model.arena.keep_text(fmt::format("{} ({})", name, id));
    is_named[nodes[id]] = true;
  }
  return {std::move(model), std::move(nodes), sources_of(pruner.values, source_values_)};
}

}  // namespace archdiff::precision
