#include "load/messages.h"

#include "load/fields.h"
#include "load/wire.h"

namespace archdiff::load {
namespace {

using wire::Field;
using wire::Fields;

std::string_view normal_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

/// `list` is a Python list of module names, outermost first. PyTorch gives each name in full and
/// ends with the op; ONNX Script gives each relative to the one before.
std::string scope_in_list(std::string_view list, bool from_pytorch) {
  const std::vector<std::string_view> names = graph::names_in_list(list);
  if (from_pytorch) {
    const std::string_view innermost = names.size() < 2 ? "" : names[names.size() - 2];
    // Its placeholder for a node that belongs to no module.
    return innermost.starts_with("_empty_nn_module_stack") ? "" : std::string(innermost);
  }
  std::string scope;
  for (const std::string_view name : names) {
    if (!scope.empty() && !name.empty()) scope += '.';
    scope += name;
  }
  return scope;
}

ValueInfoMessage read_value_info(std::string_view message) {
  ValueInfoMessage info;
  for (const Field& field : Fields(message)) {
    if (field.number == value_info_field::Name) info.name = field.bytes();
    if (field.number == value_info_field::Type) info.type = field.bytes();
    if (field.number > value_info_field::Metadata) info.unknown += field.whole;
  }
  return info;
}

/// Of a domain imported twice, the last version holds, as in ONNX Runtime.
void read_opset(std::string_view message, graph::Opsets& opsets, std::string& unknown) {
  std::string_view domain;
  std::int64_t version = 0;
  for (const Field& field : Fields(message)) {
    if (field.number == 1) domain = normal_domain(field.bytes());
    if (field.number == 2) version = field.integer();
    if (field.number > 2) unknown += field.whole;
  }
  opsets[std::string(domain)] = version;
}

}  // namespace

void NodeMessage::read_metadata(std::string_view entry) {
  const auto [key, value] = wire::read_entry(entry);
  if (key.ends_with(".name_scopes")) scope = scope_in_list(value, key.starts_with("pkg.torch."));
  if (key.ends_with(".stack_trace")) stack_trace = value;
  if (key.ends_with(".class_hierarchy")) class_hierarchy = value;
}

void NodeMessage::read(std::string_view message) {
  op = {};
  name = stack_trace = class_hierarchy = {};
  trace_bytes = 0;
  inputs.clear();
  outputs.clear();
  attributes.clear();
  scope.clear();
  unknown.clear();
  for (const Field& field : Fields(message)) {
    using namespace node_field;
    switch (field.number) {
      case Input: inputs.push_back(field.bytes()); break;
      case Output: outputs.push_back(field.bytes()); break;
      case node_field::Attribute: attributes.push_back(field.bytes()); break;
      case Name: name = field.bytes(); break;
      case OpType: op.type = field.bytes(); break;
      case Domain: op.domain = normal_domain(field.bytes()); break;
      case Overload: op.overload = field.bytes(); break;
      case Metadata: read_metadata(field.bytes()); [[fallthrough]];
      case Doc: trace_bytes += field.whole.size(); break;
      case Devices: break;
      default: unknown += field.whole;
    }
  }
}

void GraphMessage::merge(std::string_view message, Source& source) {
  for (const Field& field : Fields(message)) {
    using namespace graph_field;
    switch (field.number) {
      case Node: nodes.push_back(field.bytes()); break;
      case Initializer: initializers.push_back(field.bytes()); break;
      case Sparse: sparse_initializers.push_back(field.bytes()); break;
      case Input: inputs.push_back(read_value_info(field.bytes())); break;
      case Output: outputs.push_back(read_value_info(field.bytes())); break;
      case ValueInfo: value_infos.push_back(read_value_info(field.bytes())); break;
      case Metadata: {
        const auto [key, value] = wire::read_entry(field.bytes());
        if (key == "pkg.torch.export.ExportedProgram.range_constraints") range_constraints = value;
        break;
      }
      case Name:
      case Doc:
      case Quantization: break;
      default: unknown += field.whole;
    }
    source.passed(field.whole);
  }
}

FunctionMessage read_function_message(std::string_view message) {
  FunctionMessage function;
  GraphMessage& body = function.body;
  for (const Field& field : Fields(message)) {
    using namespace function_field;
    switch (field.number) {
      case Name: function.id.type = field.bytes(); break;
      case Domain: function.id.domain = normal_domain(field.bytes()); break;
      case Overload: function.id.overload = field.bytes(); break;
      case Input: body.inputs.push_back({field.bytes()}); break;
      case Output: body.outputs.push_back({field.bytes()}); break;
      case ValueInfo: body.value_infos.push_back(read_value_info(field.bytes())); break;
      case Node: body.nodes.push_back(field.bytes()); break;
      case Parameter: function.parameters.push_back(field.bytes()); break;
      case Default: function.defaults.push_back(field.bytes()); break;
      case Opset: read_opset(field.bytes(), function.opsets, body.unknown); break;
      case Doc:
      case Metadata: break;
      default: body.unknown += field.whole;
    }
  }
  return function;
}

ModelMessage read_model_message(Source& source) {
  ModelMessage model;
  for (const Field& field : Fields(source.bytes())) {
    using namespace model_field;
    switch (field.number) {
      case IrVersion: model.ir_version = field.integer(); break;
      case Graph:
        model.has_graph = true;
        model.graph.merge(field.bytes(), source);
        break;
      case Opset: read_opset(field.bytes(), model.opsets, model.unknown); break;
      case Function: model.functions.push_back(field.bytes()); break;
      case Training: model.training_info += field.whole; break;
      case Producer: model.producer = field.bytes(); break;
      case ProducerVersion: model.producer_version = field.bytes(); break;
      case Metadata: {
        const auto [key, value] = wire::read_entry(field.bytes());
        model.metadata[std::string(key)] = value;
        break;
      }
      case Domain:
      case Version:
      case Doc:
      case Devices: break;
      default: model.unknown += field.whole;
    }
  }
  return model;
}

}  // namespace archdiff::load
