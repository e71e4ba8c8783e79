#include "load/graph_reader.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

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
std::uint32_t append(std::vector<Item>& table, Item item) {
  table.push_back(std::move(item));
  return static_cast<std::uint32_t>(table.size() - 1);
}

/// An optional input or output that is left out has an empty name.
std::span<const std::string_view> without_trailing_blanks(std::span<const std::string_view> names) {
  while (!names.empty() && names.back().empty()) names = names.first(names.size() - 1);
  return names;
}

std::span<ValueId> empty_slots(Arena& arena, std::size_t count) {
  return arena.keep_list(std::views::repeat(kNone, count));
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
    : model_(model),
      source_(source),
      tensors_(source, external, model.arena),
      scopes_(model.arena) {
  nested_.graph = [this](std::string_view message) { return read_subgraph(message); };
  nested_.tensor = [this](std::string_view message, bool is_sparse) {
    return add_tensor(
        (is_sparse ? tensors_.read_sparse(message) : tensors_.read_dense(message)).tensor);
  };
}

void GraphReader::read_main_graph(const GraphMessage& message) {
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
  GraphMessage parts;
  parts.merge(message, source_);
  const GraphId id = open_graph(parts);
  close_graph();
  return id;
}

// Files need not be sorted, so all values are defined before the last inputs are resolved.
GraphId GraphReader::open_graph(const GraphMessage& message) {
  const GraphId id =
      append(model_.graphs, {.parent = open_.empty() ? kNone : open_.back().id,
                             .owner = open_.empty() ? kNone : open_.back().current_node,
                             .function = function_,
                             .unknown_fields = message.unknown});
  open_.push_back({id});
  scopes_.enter(id, message.nodes.size() + message.initializers.size());

  const auto first = static_cast<NodeId>(model_.nodes.size());
  define_initializers(message);
  define_inputs(message);
  const std::vector<Pending> pending = define_nodes(message);
  const std::size_t count = model_.nodes.size() - first;
  declare_types(message);
  const auto of_one_node = [](const Pending& a, const Pending& b) { return a.node == b.node; };
  for (const auto of_node : pending | std::views::chunk_by(of_one_node)) finish_operands(of_node);
  resolve_outputs(message);
  order_nodes(first, count);
  return id;
}

void GraphReader::close_graph() {
  scopes_.leave();
  open_.pop_back();
}

void GraphReader::define_initializers(const GraphMessage& message) {
  const auto add = [&](NamedTensor named) {
    // Converters do repeat an initializer, and ONNX Runtime takes the last.
    const ValueId earlier = scopes_.bind(named.name).value;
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
    ValueId id = scopes_.bind(input.name).value;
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

std::vector<GraphReader::Pending> GraphReader::define_nodes(const GraphMessage& message) {
  std::vector<Pending> pending;
  std::array<NodeMessage, 2> nodes;  // this one and the next
  const auto read_ahead = [&](std::size_t index) {
    if (index == message.nodes.size()) return;
    NodeMessage& next = nodes.at(index % 2);
    next.read(message.nodes[index]);
    for (const Views* names : {&next.inputs, &next.outputs}) {
      if (!names->empty()) scopes_.expect(names->back());
    }
  };
  read_ahead(0);
  for (std::uint32_t index = 0; index < message.nodes.size(); ++index) {
    read_ahead(index + 1);
    const NodeMessage& node = nodes.at(index % 2);
    model_.trace_bytes += node.trace_bytes;
    if (is_constant(node)) {
      define_constant_node(node);
    } else {
      define_node(node, index);
      start_operands(node, pending);
    }
    source_.passed(message.nodes[index]);
  }
  return pending;
}

void GraphReader::define_constant_node(const NodeMessage& message) {
  const Attribute value = read_attribute(message.attributes.front(), nested_);
  const bool holds_tensor = std::holds_alternative<Attribute::Tensors>(value.value);
  if (holds_tensor && value.tensors().empty()) {
    throw Refusal("the Constant that gives " + quote(message.outputs.front()) + " has no value");
  }
  const TensorId tensor =
      holds_tensor ? value.tensors().front() : add_tensor(tensors_.from_list(value));
  if (std::string_view& unknown = model_.tensors[tensor].unknown_fields; !message.unknown.empty())
    unknown = model_.arena.keep_text(std::string(unknown) + message.unknown);
  define_constant(message.outputs.front(), tensor);
  ++current().constant_nodes;
}

void GraphReader::define_node(const NodeMessage& message, std::uint32_t index) {
  if (message.op.type.empty()) throw Refusal(fmt::format("node {} of a graph has no op", index));
  const auto id = static_cast<NodeId>(model_.nodes.size());
  const auto [op, schema] = intern_op(message.op);

  // A blank among variadic outputs still counts: Split cuts as many pieces.
  const bool blanks_count = schema != kNone && model_.schemas[schema].variadic_outputs;
  const auto names = blanks_count ? message.outputs : without_trailing_blanks(message.outputs);
  const std::span<ValueId> outputs = empty_slots(model_.arena, names.size());
  for (std::uint32_t slot = 0; slot < names.size(); ++slot) {
    if (blanks_count || !names[slot].empty())
      outputs[slot] = define(names[slot], {.producer = id, .slot = slot});
  }

  // Most exporters name a value after its node, so one copy serves both.
  const std::string_view value_name =
      outputs.empty() || outputs.front() == kNone ? "" : model_.values[outputs.front()].name;
  model_.nodes.push_back({.op = op,
                          .schema = schema,
                          .graph = open_.back().id,
                          .index = index,
                          .origin = intern_origin(message),
                          .name = value_name.starts_with(message.name)
                                      ? value_name.substr(0, message.name.size())
                                      : model_.arena.keep_text(message.name),
                          .outputs = outputs,
                          .extras = intern_extras(message)});
}

// Only a value of this very graph is certain by now: a later node may yet hide an outer one.
void GraphReader::start_operands(const NodeMessage& message, std::vector<Pending>& pending) {
  Node& node = model_.nodes.back();
  const auto id = static_cast<NodeId>(model_.nodes.size() - 1);
  const auto names = without_trailing_blanks(message.inputs);
  const std::span<ValueId> inputs = empty_slots(model_.arena, names.size());
  for (const auto [name, input] : std::views::zip(names, inputs)) {
    if (name.empty()) continue;
    const Scopes::Binding* binding = scopes_.find(name);
    if (binding != nullptr && binding->graph == node.graph) input = binding->value;
    if (input == kNone) pending.push_back({id, &input, name});
  }
  node.inputs = inputs;
  for (const std::string_view attribute : message.attributes)
    pending.push_back({id, nullptr, attribute});
}

void GraphReader::declare_types(const GraphMessage& message) {
  for (const ValueInfoMessage& info : message.value_infos) {
    const Scopes::Binding* binding = scopes_.find(info.name);
    if (binding == nullptr) {
      scopes_.bind(info.name).declared = intern_type(info);
    } else if (binding->graph == open_.back().id && binding->value != kNone) {
      TypeId& type = model_.values[binding->value].type;
      if (type == kNone) type = intern_type(info);
    }
  }
}

void GraphReader::finish_operands(std::span<const Pending> of_node) {
  const NodeId id = of_node.front().node;
  open_.back().current_node = id;
  std::vector<Attribute> attributes;
  attributes.reserve(std::ranges::count(of_node, nullptr, &Pending::input));
  for (const Pending& operand : of_node) {
    if (operand.input != nullptr) {
      *operand.input = resolve(operand.text, id);
    } else {
      attributes.push_back(read_attribute(operand.text, nested_, function_ != kNone));
    }
    source_.passed(operand.text);
  }
  open_.back().current_node = kNone;
  sort_attributes(attributes);
  Node& node = model_.nodes[id];
  node.attributes = std::move(attributes);

  std::vector<ValueId> captures = std::exchange(open_.back().captures, {});
  if (captures.empty()) return;
  std::ranges::sort(captures);
  captures.erase(std::ranges::unique(captures).begin(), captures.end());
  node.extras = model_.arena.keep(
      Node::Extras{node.scope(), model_.arena.keep_list(captures), node.unknown_fields()});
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
    for (const auto reads : {node.inputs, node.captures()}) {
      for (const ValueId id : reads) {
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

ValueId GraphReader::define(std::string_view name, Value value) {
  value.graph = open_.back().id;
  if (name.empty()) return append(model_.values, value);
  Scopes::Binding& binding = scopes_.bind(name);
  if (binding.value != kNone) {
    throw Refusal("defines the value " + quote(name) + " twice",
                  "Give each value a name of its own.");
  }
  value.name = binding.name;
  return binding.value = append(model_.values, value);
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
    if (const auto dims = fixed_dims(type)) {
      const TensorId tensor = add_tensor(tensors_.without_data(type.element, *dims, name));
      binding->value = append(model_.values, {.kind = Value::Kind::Constant,
                                              .graph = binding->graph,
                                              .tensor = tensor,
                                              .type = binding->declared,
                                              .name = binding->name});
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
  OpenGraph& home = open_[binding->depth];
  if (binding->depth < scopes_.depth() && home.current_node != kNone &&
      model_.constant(binding->value) == nullptr) {
    home.captures.push_back(binding->value);
  }
  return binding->value;
}

TensorId GraphReader::add_tensor(Tensor tensor) {
  return append(model_.tensors, std::move(tensor));
}

// The nodes of one module follow each other.
const Node::Extras* GraphReader::intern_extras(const NodeMessage& message) {
  if (message.scope.empty() && message.unknown.empty()) return nullptr;
  if (last_extras_ == nullptr || last_extras_->scope != message.scope ||
      last_extras_->unknown_fields != message.unknown) {
    Arena& arena = model_.arena;
    last_extras_ = arena.keep(Node::Extras{.scope = arena.keep_text(message.scope),
                                           .unknown_fields = arena.keep_text(message.unknown)});
  }
  return last_extras_;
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
    entry->second =
        append(model_.origins,
               std::make_shared<const Origin>(Origin{std::string(trace), std::string(classes)}));
  }
  return entry->second;
}

TypeId GraphReader::intern_type(const ValueInfoMessage& message) {
  if (!message.unknown.empty()) {
    return append(model_.types, read_type(message.type, message.unknown));
  }
  if (message.type.empty()) return kNone;
  const auto [entry, is_new] = types_.try_emplace(message.type);
  if (is_new) entry->second = append(model_.types, read_type(message.type));
  return entry->second;
}

std::pair<OpId, SchemaId> GraphReader::intern_op(const OpName& name) {
  const auto [op, is_new_op] = ops_.try_emplace(name);
  if (is_new_op) {
    op->second = append(model_.ops, own(name));
    model_.op_traits.push_back(&find_traits(model_.ops.back()));
  }

  const Opsets& opsets = model_.opsets_of(open_.back().id);
  const auto import = opsets.find(name.domain);
  const std::int64_t version = import == opsets.end() ? 0 : import->second;
  const auto [schema, is_new_schema] = schemas_.try_emplace({op->second, version}, kNone);
  if (is_new_schema) {
    if (auto found = find_schema(model_.ops[op->second], version)) {
      schema->second = append(model_.schemas, *std::move(found));
    }
  }
  return {op->second, schema->second};
}

}  // namespace archdiff::load
