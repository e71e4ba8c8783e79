#include "match/flow.h"

#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/attribute_values.h"
#include "precision/quantization.h"
#include "support/large_table.h"

namespace archdiff::match {
namespace {

using namespace graph;
using Kind = Vertex::Kind;

Hash hash_op(const Op& op) {
  return mix(hash_bytes(op.domain), hash_bytes(op.type), hash_bytes(op.overload));
}

std::uint32_t short_hash(std::string_view name) {
  return static_cast<std::uint32_t>(hash_bytes(name));
}

Hash hash_constant(const Tensor& tensor) {
  return mix(shape_key(tensor), tensor.is_weight ? 0 : tensor.fingerprint) | 1U;
}

class FlowBuilder {
 public:
  FlowBuilder(const Model& model, const Model& other, const PortNames& port_names)
      : model_(model), port_names_(port_names), vertex_of_value_(model.values.size(), kNone) {
    for (const Op& op : model.ops) op_hashes_.push_back(hash_op(op));
    std::set<Op> other_functions;
    for (const Function& function : other.functions) other_functions.insert(function.id);
    for (const Function& function : model.functions) {
      maybe_renamed_.push_back(!other_functions.contains(function.id));
    }
    flow_.model = &model;
    flow_.body_of_graph.resize(model.graphs.size());

    std::size_t vertices = model.nodes.size();
    std::size_t operands = model.uses.size();
    for (const Graph& graph : model.graphs) {
      vertices += 1 + graph.inputs.size() + graph.outputs.size();
      operands += 2 * graph.outputs.size();
    }
    reserve_table(flow_.vertices, vertices);
    flow_.operand_starts.reserve(vertices + 1);
    reserve_table(flow_.operands, operands);
  }

  Flow build() && {
    add_graph(kMainGraph);
    for (const Function& function : model_.functions) {
      add_graph(function.body);
      for (const Attribute& parameter : function.parameters) {
        for (const GraphId graph : parameter.graphs()) add_graph(graph);
      }
    }
    flow_.operand_starts.push_back(static_cast<std::uint32_t>(flow_.operands.size()));
    index_readers();
    return std::move(flow_);
  }

 private:
  /// Returns the vertices of the graph's outputs.
  std::vector<VertexId> add_graph(GraphId id) {
    const Graph& graph = model_.graphs[id];
    const VertexId body = add_vertex({.kind = Kind::Body, .id = id}, {});
    flow_.body_of_graph[id] = body;
    const std::vector<VertexId> inputs = add_ports(id, Kind::Input);
    for (std::size_t i = 0; i < inputs.size(); ++i)
      vertex_of_value_[graph.inputs[i].value] = inputs[i];
    for (const NodeId node : graph.nodes) add_node(node, body);
    std::vector<VertexId> outputs = add_ports(id, Kind::Output);
    flow_.vertices[body].nest_bound = flow_.size();
    return outputs;
  }

  std::vector<VertexId> add_ports(GraphId id, Kind kind) {
    const Graph& graph = model_.graphs[id];
    const std::vector<Port>& ports = kind == Kind::Input ? graph.inputs : graph.outputs;
    const PortNames::List& known = kind == Kind::Input ? port_names_.inputs : port_names_.outputs;
    const bool by_name = id == kMainGraph && !known.by_position;
    std::vector<VertexId> vertices;
    for (std::uint32_t position = 0; position < ports.size(); ++position) {
      const std::string_view name = model_.values[ports[position].value].name;
      const Hash identity = !by_name                       ? position
                            : known.anchors.contains(name) ? hash_bytes(name)
                                                           : 0;
      vertices.push_back(
          add_vertex({.kind = kind,
                      .is_named = by_name,
                      .id = position,
                      .body = flow_.body_of_graph[id],
                      .name = short_hash(name),
                      .op = std::to_underlying(kind),
                      .attributes = identity},
                     std::span(&ports[position].value, kind == Kind::Output ? 1 : 0)));
    }
    return vertices;
  }

  void add_node(NodeId id, VertexId body) {
    const Node& node = model_.nodes[id];
    Vertex vertex{.id = id,
                  .body = body,
                  .nest_bound = flow_.size(),
                  .name = short_hash(node.name),
                  .op = op_hashes_[node.op],
                  .attributes = node.outputs.size()};
    // The Mul that applies a quantization's scale is no partner for one of the model's own.
    if (scaling_.contains(id)) vertex.op = mix(vertex.op, 1);
    if (node.callee != kNone && maybe_renamed_[node.callee]) {
      // Where the calls pair up tells later which function became which.
      vertex.op = 0;
      vertex.attributes =
          mix(vertex.attributes, model_.graphs[model_.functions[node.callee].body].nodes.size());
    }
    std::vector<VertexId> inner_outputs;
    for (const Attribute& attribute : node.attributes) {
      if (attribute.is_default) continue;
      vertex.attributes =
          mix(vertex.attributes, hash_bytes(attribute.name), hash_value(model_, attribute));
      for (const GraphId graph : attribute.graphs()) {
        for (const VertexId output : add_graph(graph)) inner_outputs.push_back(output);
      }
    }
    const VertexId added = add_vertex(vertex, node.inputs);
    for (const VertexId output : inner_outputs) flow_.operands.push_back({.from = output});
    for (const ValueId output : node.outputs) {
      if (output != kNone) vertex_of_value_[output] = added;
    }
  }

  VertexId add_vertex(Vertex vertex, std::span<const ValueId> inputs) {
    flow_.operand_starts.push_back(static_cast<std::uint32_t>(flow_.operands.size()));
    vertex.arity = static_cast<std::uint32_t>(inputs.size());
    vertex.label = mix(vertex.op, vertex.attributes);
    for (const ValueId input : inputs) {
      Operand operand;
      Hash constant = 0;
      if (const Tensor* tensor = model_.constant(input)) {
        constant = hash_constant(*tensor);
        operand.constant = static_cast<std::uint32_t>(constant);
        if (tensor->is_weight && tensor->fingerprint != 0) {
          vertex.weights = mix(vertex.weights, tensor->fingerprint);
        }
      } else if (input != kNone) {
        const Value& value = model_.values[input];
        operand = {vertex_of_value_[input], value.kind == Value::Kind::Input ? 0 : value.slot};
      }
      vertex.label = mix(vertex.label, constant);
      flow_.operands.push_back(operand);
    }
    flow_.vertices.push_back(vertex);
    return flow_.size() - 1;
  }

  void index_readers() {
    auto& starts = flow_.reader_starts;
    starts.assign(flow_.size() + 2, 0);
    for (const Operand& operand : flow_.operands) {
      if (operand.is_live()) ++starts[operand.from + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    flow_.reader_list.resize(starts.back());
    for (VertexId vertex = 0; vertex < flow_.size(); ++vertex) {
      for (std::uint32_t slot = 0; const Operand& operand : flow_.all_operands(vertex)) {
        if (operand.is_live())
          flow_.reader_list[starts[operand.from + 1]++] = {vertex, slot, operand.from_slot};
        ++slot;
      }
    }
    starts.pop_back();
  }

  const Model& model_;
  const PortNames& port_names_;
  std::vector<VertexId> vertex_of_value_;
  std::vector<Hash> op_hashes_;
  std::vector<bool> maybe_renamed_;
  std::unordered_set<NodeId> scaling_ = precision::scaling_nodes(model_);
  Flow flow_;
};

}  // namespace

std::vector<VertexId> Flow::members(VertexId body) const {
  std::vector<VertexId> found;
  for (VertexId vertex = body + 1; vertex < vertices[body].nest_bound;) {
    if (vertices[vertex].kind == Kind::Body) {
      vertex = vertices[vertex].nest_bound;
    } else {
      found.push_back(vertex++);
    }
  }
  return found;
}

Flow make_flow(const Model& model, const Model& other, const PortNames& port_names) {
  return FlowBuilder(model, other, port_names).build();
}

void mark_against(Flow& flow, const Flow& other) {
  std::unordered_set<Hash> other_weights;
  std::unordered_map<Hash, std::int64_t> surplus;
  for (const Vertex& vertex : other.vertices) {
    if (vertex.weights != 0) other_weights.insert(vertex.weights);
    --surplus[vertex.op];
  }
  for (const Vertex& vertex : flow.vertices) ++surplus[vertex.op];
  for (Vertex& vertex : flow.vertices) {
    vertex.weights_survive = vertex.weights != 0 && other_weights.contains(vertex.weights);
    vertex.op_in_surplus = surplus[vertex.op] > 0;
  }
}

}  // namespace archdiff::match
