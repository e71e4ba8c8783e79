#include "infer/onnx_inference.h"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>
#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

// A request is a model of one node, and the reply is a graph that has only outputs.
namespace archdiff::infer {
namespace {

using graph::DataType;

constexpr Isolated::Limits kLimits{std::chrono::seconds(10), std::uint64_t{1} << 30U};
/// After so many ops have crashed or hung, it is not asked again.
constexpr std::size_t kMaxFailures = 3;

const onnx::OpSchema* find_schema(const std::string& domain, const std::string& op,
                                  std::int64_t opset) {
  return onnx::OpSchemaRegistry::Schema(
      op, static_cast<int>(std::clamp<std::int64_t>(opset, 0, INT32_MAX)), domain);
}

void write_tensor(const Fact& fact, onnx::TensorProto& tensor) {
  tensor.set_data_type(static_cast<std::int32_t>(fact.element.type));
  if (fact.dims) tensor.mutable_dims()->Add(fact.dims->begin(), fact.dims->end());
  for (const double value : fact.values.value_or(Values())) {
    switch (fact.element.type) {
      case DataType::Float: tensor.add_float_data(static_cast<float>(value)); break;
      case DataType::Double: tensor.add_double_data(value); break;
      case DataType::Int64: tensor.add_int64_data(to_integer(value)); break;
      default: tensor.add_int32_data(static_cast<std::int32_t>(to_integer(value)));
    }
  }
}

void write_type(const Fact& fact, onnx::TypeProto& type) {
  const bool sequence = fact.kind == Fact::Kind::Sequence;
  auto& tensor = *(sequence ? type.mutable_sequence_type()->mutable_elem_type() : &type)
                      ->mutable_tensor_type();
  tensor.set_elem_type(static_cast<std::int32_t>(fact.element.type));
  if (!fact.dims) return;
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const std::int64_t size : *fact.dims) shape.add_dim()->set_dim_value(size);
}

Fact read_type(const onnx::TypeProto& type, bool certain) {
  const bool sequence = type.has_sequence_type();
  const onnx::TypeProto& inner = sequence ? type.sequence_type().elem_type() : type;
  if (inner.value_case() == onnx::TypeProto::VALUE_NOT_SET) return {};
  if (!inner.has_tensor_type()) return {.kind = Fact::Kind::Other};
  const auto& tensor = inner.tensor_type();
  Fact fact{
      .kind = sequence ? Fact::Kind::Sequence : Fact::Kind::Tensor,
      .element = {static_cast<DataType>(tensor.elem_type()), certain && tensor.elem_type() != 0}};
  if (tensor.has_shape()) {
    fact.dims.emplace();
    for (const auto& dim : tensor.shape().dim())
      fact.dims->push_back(dim.has_dim_value() ? dim.dim_value() : -1);
  }
  return fact;
}

void write_attribute(const graph::Model& model, const std::string& name,
                     const graph::Attribute& from, onnx::NodeProto& node) {
  using Proto = onnx::AttributeProto;
  Proto& to = *node.add_attribute();
  to.set_name(name);
  if (std::holds_alternative<std::vector<std::int64_t>>(from.value)) {
    to.set_type(from.is_list ? Proto::INTS : Proto::INT);
    for (const std::int64_t value : from.ints())
      from.is_list ? to.add_ints(value) : to.set_i(value);
  } else if (std::holds_alternative<std::vector<float>>(from.value)) {
    to.set_type(from.is_list ? Proto::FLOATS : Proto::FLOAT);
    for (const float value : from.floats()) from.is_list ? to.add_floats(value) : to.set_f(value);
  } else if (std::holds_alternative<std::vector<std::string>>(from.value)) {
    to.set_type(from.is_list ? Proto::STRINGS : Proto::STRING);
    for (const std::string& value : from.strings())
      from.is_list ? to.add_strings(value) : to.set_s(value);
  } else if (from.tensors().size() == 1) {
    to.set_type(Proto::TENSOR);
    write_tensor(fact_of(model.tensors[from.tensors().front()]), *to.mutable_t());
  }
}

std::string request_for(const Call& call) {
  onnx::ModelProto request;
  request.add_opset_import()->set_version(call.opset());
  onnx::GraphProto& graph = *request.mutable_graph();
  onnx::NodeProto& node = *graph.add_node();
  node.set_domain(call.model.ops[call.node.op].domain);
  node.set_op_type(call.model.ops[call.node.op].type);
  for (const Fact* input : call.inputs) {
    const std::string name = input == nullptr ? "" : std::to_string(node.input_size());
    node.add_input(name);
    if (input == nullptr) continue;
    onnx::ValueInfoProto& port = *graph.add_input();
    port.set_name(name);
    write_type(*input, *port.mutable_type());
    if (!input->values) continue;
    onnx::TensorProto& tensor = *graph.add_initializer();
    tensor.set_name(name);
    write_tensor(*input, tensor);
  }
  for (const graph::ValueId output : call.node.outputs)
    node.add_output(output == graph::kNone ? "" : "y");
  for (const graph::Attribute& own : call.node.attributes) {
    if (const graph::Attribute* value = call.attribute(own.name)) {
      write_attribute(call.model, own.name, *value, node);
    }
  }
  for (const graph::Attribute& usual : call.model.schemas[call.node.schema].defaults) {
    if (call.attribute(usual.name) == nullptr) write_attribute(call.model, usual.name, usual, node);
  }
  return request.SerializeAsString();
}

std::string serve(std::string_view bytes) {
  onnx::ModelProto request;
  require(request.ParseFromString(bytes));
  onnx::GraphProto& graph = *request.mutable_graph();
  onnx::NodeProto& node = *graph.mutable_node(0);
  std::unordered_map<std::string, onnx::TypeProto*> types;
  std::unordered_map<std::string, const onnx::TensorProto*> data;
  for (onnx::ValueInfoProto& input : *graph.mutable_input())
    types[input.name()] = input.mutable_type();
  for (const onnx::TensorProto& tensor : graph.initializer()) data[tensor.name()] = &tensor;

  const onnx::ShapeInferenceOptions options;
  onnx::shape_inference::InferenceContextImpl context(node, types, data, {}, options);
  find_schema(node.domain(), node.op_type(), request.opset_import(0).version())
      ->GetTypeAndShapeInferenceFunction()(context);
  onnx::GraphProto reply;
  for (std::size_t i = 0; i < context.getNumOutputs(); ++i) {
    *reply.add_output()->mutable_type() = *context.getOutputType(i);
  }
  return reply.SerializeAsString();
}

}  // namespace

bool OnnxInference::knows(const Call& call) {
  // The other domains hold ops with subgraphs or products that the metrics would overlook.
  const std::string& domain = call.model.ops[call.node.op].domain;
  return call.node.schema != graph::kNone && (domain.empty() || domain == "ai.onnx.ml");
}

std::vector<Fact> OnnxInference::infer(const Call& call) {
  bool certain = true;
  for (const Fact* input : call.inputs) {
    if (input == nullptr) continue;
    if (input->kind == Fact::Kind::Other || input->element.type == DataType::Undefined) return {};
    certain &= input->element.certain;
  }
  if (failed_.size() == kMaxFailures || failed_.contains(call.node.op)) return {};

  // This also builds the registry of schemas before the fork, so the child never waits for a lock.
  const graph::Op& op = call.model.ops[call.node.op];
  if (find_schema(op.domain, op.type, call.opset()) == nullptr) return {};
  const auto [reply, is_new] = replies_.try_emplace(request_for(call));
  if (is_new) reply->second = ask(reply->first, call);
  onnx::GraphProto answer;
  if (!answer.ParseFromString(reply->second)) return {};
  std::vector<Fact> facts;
  for (const onnx::ValueInfoProto& output : answer.output())
    facts.push_back(read_type(output.type(), certain));
  return facts;
}

std::string OnnxInference::ask(std::string_view request, const Call& call) {
  if (!process_) process_.emplace(serve, kLimits);
  const auto answer = process_->ask(request);
  if (!answer && answer.error().kind != Isolated::Failure::Kind::Refused) {
    process_.reset();
    failed_.insert(call.node.op);
    warnings_.push_back(
        fmt::format("ONNX's shape inference {} on {}, so figures that need its shapes are partial",
                    answer.error().message, to_string(call.model.ops[call.node.op])));
  }
  return answer.value_or("");
}

}  // namespace archdiff::infer
