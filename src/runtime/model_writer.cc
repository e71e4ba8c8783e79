#include "runtime/model_writer.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>

#include <fmt/format.h>

#include "graph/raw_layout.h"
#include "graph/tensor_data.h"
#include "load/fields.h"
#include "precision/real_tensor.h"
#include "runtime/message.h"
#include "runtime/run_error.h"
#include "support/overloaded.h"
#include "support/text.h"

namespace archdiff::runtime {
namespace {

using namespace graph;
using namespace load;

constexpr std::uint64_t kMaxInlineBytes = std::uint64_t{1} << 30U;
/// The runtime takes longer to find and map a tensor than we take to copy this much.
constexpr std::uint64_t kSmallBytes = std::uint64_t{1} << 17U;
constexpr std::string_view kUnnamed = "node #";
constexpr const char* kWide = " (in float64)";

Message type_message(const Type& type) {
  Message tensor;
  tensor.number(1, std::to_underlying(type.element));
  if (type.shape) {
    Message shape;
    for (const Dim& dim : *type.shape) {
      Message one;
      if (dim.size) one.number(1, *dim.size);
      if (!dim.symbol.empty()) one.text(2, dim.symbol);
      shape.part(1, one);
    }
    tensor.part(2, shape);
  }
  const bool sparse = !type.containers.empty() && type.containers.back() == "sparse";
  Message message;
  message.part(sparse ? type_field::Sparse : type_field::Tensor, tensor);
  for (const std::string& container : type.containers | std::views::reverse) {
    if (container == "sequence" || container == "optional") {
      message =
          Message().part(container == "sequence" ? type_field::Sequence : type_field::Optional,
                         Message().part(1, message));
    } else if (container.starts_with("map ")) {
      const DataType key = container == "map string" ? DataType::String : DataType::Int64;
      message = Message().part(type_field::Map,
                               Message().number(1, std::to_underlying(key)).part(2, message));
    }
  }
  return message;
}

Message port_message(std::string_view name, const Type& type = {}) {
  Message port;
  port.text(value_info_field::Name, name);
  return type.element == DataType::Undefined
             ? port
             : port.part(value_info_field::Type, type_message(type));
}

Message tensor_head(const Tensor& tensor, std::string_view name) {
  Message message;
  for (const std::int64_t size : tensor.dims) message.number(tensor_field::Dims, size);
  return message.number(tensor_field::Type, std::to_underlying(tensor.type))
      .text(tensor_field::Name, name);
}

Message external(Message tensor, const std::string& location, const FileSpan& span) {
  const auto add = [&](std::string_view key, const std::string& value) {
    tensor.part(tensor_field::External, Message().text(1, key).text(2, value));
  };
  add("location", location);
  add("offset", std::to_string(span.offset));
  add("length", std::to_string(span.length));
  return tensor.number(tensor_field::Location, 1);
}

/// With the numbers of `values`, which has the shape of `tensor`.
Message tensor_message(const Tensor& tensor, std::string_view name, const Tensor& values,
                       bool may_be_external = false) {
  Message message = tensor_head(tensor, name);
  const auto* span = std::get_if<FileSpan>(&values.data);
  if (may_be_external && span != nullptr && span->encoding == FileSpan::Encoding::Raw &&
      values.type == tensor.type && span->length > kSmallBytes)
    return external(message, std::filesystem::canonical(*span->file).relative_path(), *span);

  auto bytes = read_bytes(values, kMaxInlineBytes);
  if (!bytes) {
    throw RunError(
        RunError::Kind::NoValues,
        fmt::format("the values of the tensor '{}' are absent or too many", shorten(name, 120)));
  }
  if (tensor.type != DataType::String) {
    message.text(
        tensor_field::Raw,
        converted({values.type, values.copy_dims(), *std::move(bytes)}, tensor.type).bytes);
    return message;
  }
  for (const std::string_view element : string_elements(*bytes))
    message.text(tensor_field::Strings, element);
  return message;
}

Message plain_node(std::string_view op, std::string_view output) {
  return Message().text(node_field::OpType, op).text(node_field::Output, output);
}

Message copy_node(std::string_view input, std::string_view output) {
  return plain_node("Identity", output).text(node_field::Input, input);
}

void add_opsets(Message& message, unsigned field, const Opsets& opsets) {
  for (const auto& [domain, version] : opsets)
    message.part(field, Message().text(1, domain).number(2, version));
}

}  // namespace

class ModelWriter::Pass {
 public:
  Pass(ModelWriter& writer, const Job& job, Storage storage)
      : writer_(writer),
        model_(writer.model_),
        fragment_(job.fragment),
        inputs_(job.feeds),
        forced_(job.forced),
        storage_(storage) {}

  WrittenModel write() && {
    Message message;
    // Before IR 4, initializers had to be inputs too.
    message.number(model_field::IrVersion, std::max<std::int64_t>(model_.ir_version, 4));
    message.part(model_field::Graph, top_graph());
    Opsets opsets = model_.opsets_of(fragment_.graph);
    opsets.insert(model_.opsets.begin(), model_.opsets.end());
    add_opsets(message, model_field::Opset, opsets);

    in_function_ = true;
    // Writing a function adds those that it calls.
    for (std::size_t next = 0; next < called_.size();)
      message.part(model_field::Function, function_message(model_.functions[called_[next++]]));
    written_.bytes = std::move(message.bytes);
    return std::move(written_);
  }

 private:
  Message top_graph() {
    using namespace graph_field;
    Message graph;
    graph.text(Name, "main");
    for (GraphId id = fragment_.graph; id != kNone; id = model_.graphs[id].parent)
      scopes_.insert(id);
    for (const NodeId node : fragment_.nodes) {
      computed_.insert(node);
      claim_name(node);  // before a node in a subgraph does
    }
    for (const ValueId value : fragment_.outputs) {
      if (const GraphId own = model_.values[value].graph; !scopes_.contains(own))
        inner_outputs_[own].push_back(value);
    }
    for (const NodeId node : fragment_.nodes) add_node(graph, node);

    std::map<ValueId, graph::Type> declared;
    for (const Port& port : fragment_.as_declared ? model_.main().outputs : std::vector<Port>())
      declared[port.value] = model_.type_of(port);
    for (const ValueId value : fragment_.outputs) {
      if (!scopes_.contains(model_.values[value].graph)) continue;
      written_.outputs.push_back({use(value), value});
      graph.part(Output, port_message(use(value), declared.contains(value) ? declared[value]
                                                                           : declared_type(value)));
    }
    for (const WrittenModel::Output& output : handed_up(fragment_.nodes)) {
      written_.outputs.push_back(output);
      graph.part(Output, port_message(output.name));
    }
    for (const auto& [value, array] : inputs_) {
      const graph::Type type = declared_type(value);
      graph.part(Input,
                 port_message(writer_.name_of(value), type.element == DataType::Undefined
                                                          ? graph::Type{.element = array.type}
                                                          : type));
    }
    for (const auto& [value, array] : forced_)
      graph.part(Input, port_message(writer_.forced_name(value), {.element = array.type}));

    for (const ValueId value : constants_) add_constant(graph, value);
    add_annotations(graph, fragment_.nodes);
    return graph;
  }

  Tensor as_run(const Tensor& tensor) const {
    const Hash key = fragment_.shakes_constants;
    return key != 0 && precision::is_inexact(tensor)
               ? precision::shaken(tensor, mix(key, tensor.fingerprint))
               : tensor;
  }

  /// As an initializer, so that kernels pack it as they will when it ships.
  void add_constant(Message& graph, ValueId value) {
    const Tensor& tensor = model_.tensor_of(value);
    const std::string name = writer_.name_of(value);
    const auto found = fragment_.stand_ins.find(value);
    const auto add = [&](const Message& message) { graph.part(graph_field::Initializer, message); };
    std::visit(
        Overloaded{
            [&](const Tensor* values) {
              add(tensor_message(tensor, name, as_run(*values), storage_ == Storage::InPlace));
            },
            [&](const Seeded& seeded) {
              if (bit_width(tensor.type) == 0 || tensor.bytes > 2 * kMaxInlineBytes)
                throw RunError(RunError::Kind::NoValues, "a weight cannot be made up");
              if (storage_ == Storage::Inline) {
                return add(tensor_head(tensor, name)
                               .text(tensor_field::Raw,
                                     seeded_array(tensor.type, tensor.copy_dims(), seeded).bytes));
              }
              written_.seeded.push_back({name, {tensor.type, tensor.copy_dims()}, seeded});
              add(external(tensor_head(tensor, name), "seeded", {.length = tensor.bytes}));
            },
            [&](Unfed) { graph.part(graph_field::Input, port_message(name, type_of(tensor))); },
        },
        found == fragment_.stand_ins.end() ? StandIn(&tensor) : found->second);
  }

  /// The wanted values inside functions that the calls among `nodes` give as further outputs.
  std::vector<WrittenModel::Output> handed_up(std::span<const NodeId> nodes) {
    std::vector<WrittenModel::Output> outputs;
    for (const NodeId node : nodes) {
      if (inner_outputs_.empty() || model_.nodes[node].callee == kNone) continue;
      for (const auto& output : further_outputs(model_.functions[model_.nodes[node].callee].body))
        outputs.push_back({fmt::format("{} of call {}", output.name, node), output.value});
    }
    return outputs;
  }

  const std::vector<WrittenModel::Output>& further_outputs(GraphId body) {
    if (const auto known = further_.find(body); known != further_.end()) return known->second;
    std::vector<WrittenModel::Output> outputs = handed_up(model_.graphs[body].nodes);
    for (const ValueId value : inner_outputs_[body])
      outputs.push_back({fmt::format("copy of {}", value), value});
    return further_[body] = std::move(outputs);
  }

  /// Each value keeps its type and its name. A node that computes in float64 reads and writes
  /// copies beside them, so precision is lost only at the ops that have no such kernel.
  void add_node(Message& graph, NodeId id) {
    const graph::Node& node = model_.nodes[id];
    const auto add_cast = [&](const std::string& from, const std::string& to, DataType type) {
      const graph::Attribute target{.value = std::vector<std::int64_t>{std::to_underlying(type)}};
      graph.part(graph_field::Node,
                 plain_node("Cast", to)
                     .text(node_field::Input, from)
                     .part(node_field::Attribute, attribute_message("to", target)));
    };
    const bool is_wide = model_.traits_of(id).has(Trait::Float64);
    const auto widens = [&](ValueId value) { return is_wide && fragment_.widened.contains(value); };
    for (const ValueId input : node.inputs | std::views::filter(widens)) {
      if (wide_.insert(read(input)).second)
        add_cast(read(input), read(input) + kWide, DataType::Double);
    }
    graph.part(graph_field::Node, node_message(id, is_wide));
    for (const ValueId output : node.outputs | std::views::filter(widens)) {
      const std::string name = *wide_.insert(writer_.name_of(output)).first;
      add_cast(name + kWide, name, fragment_.widened.at(output));
    }
  }

  graph::Type declared_type(ValueId value) const {
    return fragment_.as_declared ? model_.type_of({value, model_.values[value].type})
                                 : graph::Type();
  }

  void add_annotations(Message& graph, std::span<const NodeId> nodes) const {
    for (const NodeId node : nodes) {
      for (const ValueId value : model_.nodes[node].outputs) {
        if (value == kNone || declared_type(value).element == DataType::Undefined) continue;
        graph.part(graph_field::ValueInfo,
                   port_message(writer_.name_of(value), declared_type(value)));
      }
    }
  }

  /// Outside functions, the constants of all graphs gather at the top.
  std::string use(ValueId id) {
    if (id == kNone) return {};
    const Value& value = model_.values[id];
    if (in_function_ || inputs_.contains(id)) return writer_.name_of(id);
    if (value.tensor != kNone) constants_.insert(id);
    const bool omitted = value.tensor == kNone && scopes_.contains(value.graph) &&
                         !computed_.contains(value.producer);
    return omitted ? "" : writer_.name_of(id);
  }

  std::string read(ValueId value) {
    return !in_function_ && forced_.contains(value) ? writer_.forced_name(value) : use(value);
  }

  /// False if the node has no name, or another has taken it.
  bool claim_name(NodeId id) {
    const std::string_view name = model_.nodes[id].name;
    return !name.empty() && writer_.named_nodes_.try_emplace(name, id).first->second == id;
  }

  Message node_message(NodeId id, bool is_wide = false) {
    using namespace node_field;
    const graph::Node& node = model_.nodes[id];
    const Op& op = model_.op_of(id);
    Message message;
    const auto suffix = [&](ValueId value) {
      return is_wide && fragment_.widened.contains(value) ? kWide : "";
    };
    for (const ValueId value : node.inputs) message.text(Input, read(value) + suffix(value));
    for (const ValueId value : node.outputs)
      message.text(Output, value == kNone ? "" : writer_.name_of(value) + suffix(value));
    if (const auto further = handed_up({&id, 1}); !further.empty()) {
      const graph::Graph& body = model_.graphs[model_.functions[node.callee].body];
      for (std::size_t slot = node.outputs.size(); slot < body.outputs.size(); ++slot)
        message.text(Output, "");
      for (const WrittenModel::Output& output : further) message.text(Output, output.name);
    }
    // The whole model keeps even the names that it repeats, which the runtime may refuse.
    const bool keeps_name = claim_name(id) || (fragment_.as_declared && !node.name.empty());
    message.text(Name, keeps_name ? node.name : fmt::format("{}{}", kUnnamed, id));
    message.text(OpType, op.type).text(Domain, op.domain);
    if (!op.overload.empty()) message.text(Overload, op.overload);

    const infer::Call call{model_, node, fragment_.bindings, {}};
    const bool draws = model_.traits_of(id).has(Trait::Random);
    for (const graph::Attribute& own : node.attributes) {
      const graph::Attribute* value = in_function_ ? &own : call.attribute(own.name);
      if (value != nullptr && !(draws && own.name == "seed"))
        message.part(node_field::Attribute, attribute_message(own.name, *value));
    }
    if (draws) add_seed(message, id);
    if (node.callee != kNone && !std::ranges::contains(called_, node.callee))
      called_.push_back(node.callee);
    return message;
  }

  /// The file's own seed would give other draws, but of the same distribution.
  void add_seed(Message& message, NodeId node) {
    written_.draws |= draws_numbers(model_, node);
    const SchemaId schema = model_.nodes[node].schema;
    if (schema == kNone || !std::ranges::contains(model_.schemas[schema].attribute_names, "seed"))
      return;
    const auto& partners = writer_.matching_.nodes;
    const NodeId in_base = writer_.side_ == Side::Base ? node : partners.head[node];
    const auto seed = static_cast<std::int64_t>(
        1 + ((in_base == kNone ? partners.base.size() + node : in_base) % 1'000'000));
    graph::Attribute attribute{.value = std::vector{static_cast<float>(seed)}};
    if (model_.traits_of(node).drop_ratio != kNoSlot) attribute.value = std::vector{seed};
    message.part(node_field::Attribute, attribute_message("seed", attribute));
  }

  Message attribute_message(std::string_view name, const graph::Attribute& attribute) {
    using namespace attribute_field;
    Message message;
    message.text(Name, name);
    // AttributeType is the field's number less one, but for types.
    const auto field = [&](unsigned one, unsigned list) {
      const unsigned number = attribute.is_list ? list : one;
      message.number(attribute_field::Type, number - 1);
      return number;
    };
    std::visit(
        Overloaded{
            [](const graph::Attribute::Unset&) {},
            [&](const graph::Attribute::Reference& reference) {
              message.text(Reference, reference.parameter)
                  .number(attribute_field::Type, reference.type);
            },
            [&](const std::vector<std::int64_t>& list) {
              for (const unsigned number = field(Int, Ints); const std::int64_t each : list)
                message.number(number, each);
            },
            [&](const std::vector<float>& list) {
              for (const unsigned number = field(Float, Floats); const float each : list)
                message.real(number, each);
            },
            [&](const std::vector<std::string>& list) {
              for (const unsigned number = field(String, Strings); const std::string& each : list)
                message.text(number, each);
            },
            [&](const std::vector<graph::Type>& list) {
              for (const unsigned number = field(TypeProto, TypeProtos);
                   const graph::Type& each : list)
                message.part(number, type_message(each));
            },
            [&](const graph::Attribute::Tensors& list) {
              for (const unsigned number = field(attribute_field::Tensor, Tensors);
                   const TensorId each : list.ids)
                message.part(
                    number, tensor_message(model_.tensors[each], "", as_run(model_.tensors[each])));
            },
            [&](const graph::Attribute::Graphs& list) {
              for (const unsigned number = field(attribute_field::Graph, Graphs);
                   const GraphId each : list.ids)
                message.part(number, subgraph_message(each));
            },
        },
        attribute.value);
    if (!attribute.has_stray_value) return message;
    // Any stray value makes the runtime refuse this as it would the file.
    return attribute.ints().empty() ? message.number(Int, 0) : message.real(Float, 0);
  }

  /// A function has no initializers.
  void add_body(Message& message, unsigned field, const graph::Graph& graph) {
    for (const ValueId value : in_function_ ? graph.constants : std::vector<ValueId>()) {
      const graph::Attribute attribute{
          .value = graph::Attribute::Tensors{{model_.values[value].tensor}}};
      message.part(field, plain_node("Constant", writer_.name_of(value))
                              .part(node_field::Attribute, attribute_message("value", attribute)));
    }
    for (const NodeId node : graph.nodes) message.part(field, node_message(node));
  }

  Message subgraph_message(GraphId id) {
    using namespace graph_field;
    const graph::Graph& graph = model_.graphs[id];
    Message message;
    message.text(Name, "body");
    add_body(message, graph_field::Node, graph);
    for (const Port& port : graph.inputs)
      message.part(Input, port_message(writer_.name_of(port.value), model_.type_of(port)));
    for (std::size_t position = 0; const Port& port : graph.outputs) {
      std::string name = read(port.value);
      if (!in_function_ && model_.values[port.value].tensor != kNone) {  // it now lies outside
        const std::string copy = fmt::format("output {} of graph {}", position, id);
        message.part(graph_field::Node, copy_node(std::exchange(name, copy), copy));
      }
      message.part(Output, port_message(name, model_.type_of(port)));
      ++position;
    }
    if (!in_function_) add_annotations(message, graph.nodes);
    return message;
  }

  Message function_message(const graph::Function& function) {
    using namespace function_field;
    const graph::Graph& body = model_.graphs[function.body];
    Message message;
    message.text(Name, function.id.type).text(Domain, function.id.domain);
    if (!function.id.overload.empty()) message.text(Overload, function.id.overload);
    for (const Port& port : body.inputs) message.text(Input, writer_.name_of(port.value));
    for (const Port& port : body.outputs) message.text(Output, writer_.name_of(port.value));
    for (const graph::Attribute& parameter : function.parameters) {
      std::holds_alternative<graph::Attribute::Unset>(parameter.value)
          ? message.text(Parameter, parameter.name)
          : message.part(Default, attribute_message(parameter.name, parameter));
    }
    add_body(message, function_field::Node, body);
    if (!inner_outputs_.empty()) {
      for (const auto& output : further_outputs(function.body)) message.text(Output, output.name);
      for (const ValueId value : inner_outputs_[function.body])
        message.part(function_field::Node,
                     copy_node(writer_.name_of(value), fmt::format("copy of {}", value)));
    }
    add_opsets(message, Opset, function.opsets);
    return message;
  }

  ModelWriter& writer_;
  const Model& model_;
  const Fragment& fragment_;
  const Feeds& inputs_;
  const Feeds& forced_;
  Storage storage_;
  std::set<GraphId> scopes_;  // the fragment's graph, and those around it
  std::unordered_set<NodeId> computed_;
  std::set<ValueId> constants_;
  std::vector<FunctionId> called_;
  std::map<GraphId, std::vector<ValueId>> inner_outputs_;  // by a function's body
  std::map<GraphId, std::vector<WrittenModel::Output>> further_;
  std::set<std::string> wide_;  // the names that have a copy in float64
  bool in_function_ = false;
  WrittenModel written_;
};

WrittenModel ModelWriter::write(const Job& job, Storage storage) {
  return Pass(*this, job, storage).write();
}

std::string ModelWriter::name_of(ValueId value) {
  if (const auto renamed = renamed_.find(value); renamed != renamed_.end()) return renamed->second;
  const std::string_view name = model_.values[value].name;
  const bool is_own = !name.empty() && !name.contains('\0') &&
                      named_values_.try_emplace(name, value).first->second == value;
  return is_own ? std::string(name) : fmt::format("{} #{}", name.substr(0, name.find('\0')), value);
}

NodeId ModelWriter::node_named(std::string_view name) const {
  if (const auto named = named_nodes_.find(name); named != named_nodes_.end()) return named->second;
  const std::int64_t id =
      name.starts_with(kUnnamed) ? parse_integer(name.substr(kUnnamed.size())).value_or(-1) : -1;
  return id >= 0 && id < std::ssize(model_.nodes) ? static_cast<NodeId>(id) : kNone;
}

}  // namespace archdiff::runtime
