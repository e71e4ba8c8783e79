#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "graph/model.h"
#include "load/attribute_reader.h"
#include "load/messages.h"
#include "load/scopes.h"
#include "load/tensor_reader.h"

namespace archdiff::load {

/// Fills a model's tables from its messages: resolves every name to a value, turns Constant nodes
/// into constants, notes captures, and puts nodes in dataflow order.
class GraphReader {
 public:
  GraphReader(graph::Model& model, Source& source, ExternalData& external);

  void read_main_graph(const GraphMessage& message);
  void read_function(const FunctionMessage& message);

 private:
  /// A graph whose names are in scope.
  struct OpenGraph {
    graph::GraphId id = graph::kNone;
    graph::NodeId current_node = graph::kNone;  // whose attributes are being read
  };
  /// The names and attributes of a graph's nodes, kept until all of its outputs are defined.
  struct Unresolved {
    Views views;
    std::vector<std::pair<std::size_t, std::size_t>> counts;  // of each node's inputs, attributes
  };

  graph::GraphId open_graph(const GraphMessage& message);
  void close_graph();
  graph::GraphId read_subgraph(std::string_view message);

  void define_initializers(const GraphMessage& message);
  void define_inputs(const GraphMessage& message);
  Unresolved define_nodes(const GraphMessage& message);
  void define_constant_node(const NodeMessage& message);
  void define_node(NodeMessage& message, std::uint32_t index);
  void declare_types(const GraphMessage& message);
  void resolve_nodes(graph::NodeId first, const Unresolved& unresolved);
  void resolve_outputs(const GraphMessage& message);
  void order_nodes(graph::NodeId first, std::size_t count);

  graph::ValueId add_value(std::string_view name, graph::Value value);
  graph::ValueId define(std::string_view name, graph::Value value);
  graph::ValueId define_constant(std::string_view name, graph::TensorId tensor);
  /// `reader` is kNone for an output of the graph.
  graph::ValueId resolve(std::string_view name, graph::NodeId reader);
  std::string label_of(graph::NodeId id) const;
  graph::TensorId add_tensor(graph::Tensor tensor);
  std::uint32_t intern_origin(const NodeMessage& message);
  graph::TypeId intern_type(const ValueInfoMessage& message);
  std::pair<graph::OpId, graph::SchemaId> intern_op(const OpName& name);
  graph::Graph& current() { return model_.graphs[open_.back().id]; }

  graph::Model& model_;
  Source& source_;
  TensorReader tensors_;
  NestedReaders nested_;
  Scopes scopes_;
  std::vector<OpenGraph> open_;
  graph::FunctionId function_ = graph::kNone;
  std::size_t nodes_read_ = 0;
  std::size_t operands_read_ = 0;  // inputs and attributes
  std::unordered_map<std::string_view, graph::TypeId> types_;
  std::unordered_map<Hash, std::uint32_t> origins_;
  std::map<OpName, graph::OpId> ops_;
  std::map<std::pair<graph::OpId, std::int64_t>, graph::SchemaId> schemas_;
};

}  // namespace archdiff::load
