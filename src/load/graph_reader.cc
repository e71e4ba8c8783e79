#include "load/graph_reader.h"

#include <algorithm>

#include <fmt/format.h>

#include "load/bounds.h"
#include "load/dependency_order.h"
#include "load/refusal.h"
#include "load/schemas.h"
#include "load/type_reader.h"

namespace archdiff::load {
namespace {

using namespace graph;

template <typename Item>
std::uint32_t append(std::vector<Item>& table, Item item, std::string_view things) {
  check_bound(table.size() + 1, kMaxItems, things);
  table.push_back(std::move(item));
  return static_cast<std::uint32_t>(table.size() - 1);
}

void drop_trailing_omissions(std::vector<ValueId>& values) {
  while (!values.empty() && values.back() == kNone) values.pop_back();
}

bool is_constant(const NodeMessage& node) {
  return node.op == OpName{.type = "Constant"} && node.inputs.empty() && node.outputs.size() == 1 &&
         node.attributes.size() == 1 && is_constant_value(node.attributes.front());
}

/// The sizes of a plain tensor type whose shape is fully known.
std::optional<std::vector<std::int64_t>> fixed_dims(const Type& type) {
  if (!type.containers.empty() || !type.shape || type.element == DataType::Undefined)
    return std::nullopt;
  std::vector<std::int64_t> dims;
  for (const Dim& dim : *type.shape) {
    if (!dim.size) return std::nullopt;
    dims.push_back(*dim.size);
  }
  return dims;
}

Op own(const OpName& name) {
  return {std::string(name.domain), std::string(name.type), std::string(name.overload)};
}

}  // namespace

GraphReader::GraphReader(Model& model, Source& source, ExternalData& external)
    : model_(model), source_(source), tensors_(source, external) {
  nested_.graph = [this](std::string_view message) { return read_subgraph(message); };
  nested_.tensor = [this](std::string_view message, bool is_sparse) {
    return add_tensor(
        (is_sparse ? tensors_.read_sparse(message) : tensors_.read_dense(message)).tensor);
  };
}

void GraphReader::read_main_graph(const GraphMessage& message) {
  const std::size_t tensors = message.initializers.size();
  model_.nodes.reserve(message.nodes.size());
  model_.tensors.reserve(tensors);
  model_.values.reserve(message.nodes.size() + tensors + message.inputs.size());
  open_graph(message);
  close_graph();
}

void GraphReader::read_function(const FunctionMessage& message) {
  function_ = static_cast<FunctionId>(model_.functions.size());
  Opsets opsets = message.opsets;
  for (const auto& import : model_.opsets) {
    if (import.first.empty()) opsets.insert(import);  // some exporters leave it to the model
  }
  model_.functions.push_back({.id = own(message.id), .opsets = std::move(opsets)});
  const GraphId body = open_graph(message.body);

  // A graph-valued default may read the body's values, so the body is still open.
  std::vector<Attribute> parameters;
  for (const auto attribute : message.defaults)
    parameters.push_back(read_attribute(attribute, nested_, /*in_function=*/true));
  sort_attributes(parameters);
  const std::size_t with_default = parameters.size();
  for (const auto name : message.parameters) {
    if (find_attribute(std::span(parameters).first(with_default), name) == nullptr) {
      parameters.push_back({.name = std::string(name)});
    }
  }
  sort_attributes(parameters);
  close_graph();
  model_.functions.back().body = body;
  model_.functions.back().parameters = std::move(parameters);
}

GraphId GraphReader::read_subgraph(std::string_view message) {
  if (open_.size() > kMaxNesting) throw nested_too_deep();
  GraphMessage parts;
  parts.merge(message, source_);
  const GraphId id = open_graph(parts);
  close_graph();
  return id;
}

// All outputs are defined before any input is resolved, since files need not be sorted.
GraphId GraphReader::open_graph(const GraphMessage& message) {
  const OpenGraph parent = open_.empty() ? OpenGraph{} : open_.back();
  const GraphId id = append(model_.graphs,
                            {.parent = parent.id,
                             .owner = parent.current_node,
                             .function = function_,
                             .unknown_fields = message.unknown},
                            "subgraphs");
  open_.push_back({id});
  scopes_.enter(message.nodes.size() + message.initializers.size());

  const auto first = static_cast<NodeId>(model_.nodes.size());
  define_initializers(message);
  define_inputs(message);
  const Unresolved unresolved = define_nodes(message);
  declare_types(message);
  resolve_nodes(first, unresolved);
  resolve_outputs(message);
  order_nodes(first, unresolved.counts.size());
  return id;
}

void GraphReader::close_graph() {
  scopes_.leave();
  open_.pop_back();
}

void GraphReader::define_initializers(const GraphMessage& message) {
  const auto add = [&](NamedTensor named) {
    // Converters do repeat an initializer, and ONNX Runtime takes the last.
    const ValueId earlier = scopes_.bind(named.name, open_.back().id).value;
    if (earlier == kNone) {
      const ValueId id = define_constant(named.name, add_tensor(std::move(named.tensor)));
      model_.values[id].is_initializer = true;
    } else {
      model_.tensors[model_.values[earlier].tensor] = std::move(named.tensor);
    }
  };
  for (const auto tensor : message.initializers) add(tensors_.read_dense(tensor));
  for (const auto tensor : message.sparse_initializers) add(tensors_.read_sparse(tensor));
}

void GraphReader::define_inputs(const GraphMessage& message) {
  for (const ValueInfoMessage& input : message.inputs) {
    ValueId id = scopes_.bind(input.name, open_.back().id).value;
    if (model_.constant(id) == nullptr) {
      id = define(input.name, {});
    } else if (model_.ir_version < 4) {
      continue;  // every initializer had to be listed, and none could be overridden
    }
    Value& value = model_.values[id];
    value.kind = Value::Kind::Input;
    value.slot = static_cast<std::uint32_t>(current().inputs.size());
    value.type = intern_type(input);
    current().inputs.push_back({id, value.type});
  }
  std::erase_if(current().constants, [&](ValueId id) { return model_.constant(id) == nullptr; });
}

GraphReader::Unresolved GraphReader::define_nodes(const GraphMessage& message) {
  nodes_read_ += message.nodes.size();
  check_bound(nodes_read_, kMaxNodes, "nodes");
  Unresolved unresolved;
  unresolved.counts.reserve(message.nodes.size());
  NodeMessage node;
  for (std::uint32_t index = 0; index < message.nodes.size(); ++index) {
    node.read(message.nodes[index]);
    model_.trace_bytes += node.trace_bytes;
    if (is_constant(node)) {
      define_constant_node(node);
    } else {
      define_node(node, index);
      operands_read_ += node.inputs.size() + node.attributes.size();
      check_bound(operands_read_, kMaxItems, "edges and attributes");
      unresolved.views.insert(unresolved.views.end(), node.inputs.begin(), node.inputs.end());
      unresolved.views.insert(unresolved.views.end(), node.attributes.begin(),
                              node.attributes.end());
      unresolved.counts.emplace_back(node.inputs.size(), node.attributes.size());
    }
    source_.passed(message.nodes[index]);
  }
  return unresolved;
}

void GraphReader::define_constant_node(const NodeMessage& message) {
  const Attribute value = read_attribute(message.attributes.front(), nested_);
  const bool holds_tensor = std::holds_alternative<Attribute::Tensors>(value.value);
  if (holds_tensor && value.tensors().empty()) {
    throw Refusal("the Constant that gives " + quote(message.outputs.front()) + " has no value");
  }
  const TensorId tensor =
      holds_tensor ? value.tensors().front() : add_tensor(tensor_from_list(value));
  model_.tensors[tensor].unknown_fields += message.unknown;
  define_constant(message.outputs.front(), tensor);
  ++current().constant_nodes;
}

void GraphReader::define_node(NodeMessage& message, std::uint32_t index) {
  if (message.op.type.empty()) throw Refusal(fmt::format("node {} of a graph has no op", index));
  const auto id = static_cast<NodeId>(model_.nodes.size());
  const auto [op, schema] = intern_op(message.op);
  Node node{.op = op,
            .schema = schema,
            .graph = open_.back().id,
            .index = index,
            .origin = intern_origin(message),
            .name = std::string(message.name),
            .scope = std::move(message.scope),
            .unknown_fields = std::move(message.unknown)};
  // A blank among variadic outputs still counts: Split cuts as many pieces.
  const bool blanks_count = schema != kNone && model_.schemas[schema].variadic_outputs;
  node.outputs.reserve(message.outputs.size());
  for (const std::string_view name : message.outputs) {
    const auto slot = static_cast<std::uint32_t>(node.outputs.size());
    node.outputs.push_back(
        name.empty() && !blanks_count ? kNone : define(name, {.producer = id, .slot = slot}));
  }
  drop_trailing_omissions(node.outputs);
  model_.nodes.push_back(std::move(node));
}

void GraphReader::declare_types(const GraphMessage& message) {
  for (const ValueInfoMessage& info : message.value_infos) {
    const Scopes::Binding* binding = scopes_.find(info.name);
    if (binding == nullptr) {
      scopes_.bind(info.name, open_.back().id).declared = intern_type(info);
    } else if (binding->graph == open_.back().id && binding->value != kNone) {
      TypeId& type = model_.values[binding->value].type;
      if (type == kNone) type = intern_type(info);
    }
  }
}

void GraphReader::resolve_nodes(NodeId first, const Unresolved& unresolved) {
  std::span<const std::string_view> views = unresolved.views;
  for (NodeId id = first; const auto& [input_count, attribute_count] : unresolved.counts) {
    std::vector<ValueId> inputs;
    inputs.reserve(input_count);
    for (const auto name : views.first(input_count))
      inputs.push_back(name.empty() ? kNone : resolve(name, id));
    drop_trailing_omissions(inputs);

    open_.back().current_node = id;
    std::vector<Attribute> attributes;
    attributes.reserve(attribute_count);
    for (const auto attribute : views.subspan(input_count, attribute_count)) {
      attributes.push_back(read_attribute(attribute, nested_, function_ != kNone));
    }
    sort_attributes(attributes);
    views = views.subspan(input_count + attribute_count);

    Node& node = model_.nodes[id++];  // only now: reading a subgraph moves the table
    node.inputs = std::move(inputs);
    node.attributes = std::move(attributes);
    std::ranges::sort(node.captures);
    node.captures.erase(std::ranges::unique(node.captures).begin(), node.captures.end());
  }
  open_.back().current_node = kNone;
}

void GraphReader::resolve_outputs(const GraphMessage& message) {
  for (const ValueInfoMessage& output : message.outputs) {
    const ValueId id = resolve(output.name, kNone);
    const TypeId type = intern_type(output);
    Value& value = model_.values[id];
    if (value.type == kNone && value.graph == open_.back().id) value.type = type;
    current().outputs.push_back({id, type});
  }
  if (function_ == kNone || open_.size() > 1) return;
  for (auto* ports :
       {&current().inputs, &current().outputs}) {  // a function types them by value_info
    for (Port& port : *ports) port.type = model_.values[port.value].type;
  }
}

void GraphReader::order_nodes(NodeId first, std::size_t count) {
  Dependencies dependencies;
  for (const Node& node : std::span(model_.nodes).subspan(first, count)) {
    dependencies.add_item();
    for (const auto* reads : {&node.inputs, &node.captures}) {
      for (const ValueId id : *reads) {
        if (id == kNone) continue;
        const Value& value = model_.values[id];
        if (value.producer != kNone && value.graph == node.graph)
          dependencies.add_need(value.producer - first);
      }
    }
  }
  current().nodes = dependencies.order("in its dataflow, where each reads the next",
                                       [&](std::uint32_t item) { return label_of(first + item); });
  for (NodeId& id : current().nodes) id += first;
}

ValueId GraphReader::add_value(std::string_view name, Value value) {
  value.name = name;
  return append(model_.values, std::move(value), "values");
}

ValueId GraphReader::define(std::string_view name, Value value) {
  value.graph = open_.back().id;
  const ValueId id = add_value(name, std::move(value));
  if (name.empty()) return id;
  Scopes::Binding& binding = scopes_.bind(name, open_.back().id);
  if (binding.value != kNone) {
    throw Refusal("defines the value " + quote(name) + " twice",
                  "Give each value a name of its own.");
  }
  return binding.value = id;
}

ValueId GraphReader::define_constant(std::string_view name, TensorId tensor) {
  const ValueId id = define(name, {.kind = Value::Kind::Constant, .tensor = tensor});
  current().constants.push_back(id);
  return id;
}

std::string GraphReader::label_of(NodeId id) const {
  const Node& node = model_.nodes[id];
  const bool by_output =
      node.name.empty() && !node.outputs.empty() && node.outputs.front() != kNone;
  return fmt::format("{} {}", model_.ops[node.op].type,
                     quote(by_output ? model_.values[node.outputs.front()].name : node.name));
}

ValueId GraphReader::resolve(std::string_view name, NodeId reader) {
  Scopes::Binding* binding = scopes_.find(name);
  if (binding != nullptr && binding->value == kNone && binding->declared != kNone) {
    // Exporters that leave the weights out declare them this way.
    const Type& type = model_.types[binding->declared];
    if (auto dims = fixed_dims(type)) {
      const TensorId tensor = add_tensor(make_tensor(type.element, *std::move(dims), name));
      binding->value = add_value(name, {.kind = Value::Kind::Constant,
                                        .graph = binding->graph,
                                        .tensor = tensor,
                                        .type = binding->declared});
      model_.graphs[binding->graph].constants.push_back(binding->value);
    }
  }
  if (binding == nullptr || binding->value == kNone) {
    throw Refusal(
        fmt::format("{} the undefined value {}",
                    reader == kNone ? "an output is" : "the node " + label_of(reader) + " reads",
                    quote(name)),
        "Add the input, initializer or node that gives it.");
  }
  const NodeId capturer = open_[binding->depth].current_node;
  if (binding->depth < scopes_.depth() && capturer != kNone &&
      model_.constant(binding->value) == nullptr) {
    model_.nodes[capturer].captures.push_back(binding->value);
  }
  return binding->value;
}

TensorId GraphReader::add_tensor(Tensor tensor) {
  return append(model_.tensors, std::move(tensor), "tensors");
}

// Every layer of a stack has the same traces.
std::uint32_t GraphReader::intern_origin(const NodeMessage& message) {
  if (message.stack_trace.empty() && message.class_hierarchy.empty()) return kNone;
  const auto end_of = [](std::string_view text) {
    return text.substr(text.size() - std::min(text.size(), kMaxTraceBytes));
  };
  const std::string_view trace = end_of(message.stack_trace);
  const std::string_view classes = message.class_hierarchy.substr(0, kMaxTraceBytes);
  const auto [entry, is_new] =
      origins_.try_emplace(mix(hash_bytes(trace), hash_bytes(classes)), kNone);
  if (is_new && model_.origins.size() < kMaxOrigins) {
    entry->second = append(
        model_.origins,
        std::make_shared<const Origin>(Origin{std::string(trace), std::string(classes)}), "traces");
  }
  return entry->second;
}

TypeId GraphReader::intern_type(const ValueInfoMessage& message) {
  if (!message.unknown.empty()) {
    return append(model_.types, read_type(message.type, message.unknown), "types");
  }
  if (message.type.empty()) return kNone;
  const auto [entry, is_new] = types_.try_emplace(message.type);
  if (is_new) entry->second = append(model_.types, read_type(message.type), "types");
  return entry->second;
}

std::pair<OpId, SchemaId> GraphReader::intern_op(const OpName& name) {
  const auto [op, is_new_op] = ops_.try_emplace(name);
  if (is_new_op) {
    op->second = append(model_.ops, own(name), "ops");
    model_.op_traits.push_back(&find_traits(model_.ops.back()));
  }

  const Opsets& opsets = model_.opsets_of(open_.back().id);
  const auto import = opsets.find(name.domain);
  const std::int64_t version = import == opsets.end() ? 0 : import->second;
  const auto [schema, is_new_schema] = schemas_.try_emplace({op->second, version}, kNone);
  if (is_new_schema) {
    if (auto found = find_schema(model_.ops[op->second], version)) {
      schema->second = append(model_.schemas, *std::move(found), "ops");
    }
  }
  return {op->second, schema->second};
}

}  // namespace archdiff::load
