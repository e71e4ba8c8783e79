#pragma once

#include <map>
#include <span>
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
/// into constants, notes captures, and puts nodes in dataflow order. The file has passed its
/// census.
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
    std::vector<graph::ValueId> captures;       // of that node, so far
  };
  /// An input or an attribute that has to wait until all of its graph's values are defined.
  struct Pending {
    graph::NodeId node = graph::kNone;
    graph::ValueId* input = nullptr;  // where its value goes; null for an attribute
    std::string_view text;            // the input's name, or the attribute's message
  };

  graph::GraphId open_graph(const GraphMessage& message);
  void close_graph();
  graph::GraphId read_subgraph(std::string_view message);

  void define_initializers(const GraphMessage& message);
  void define_inputs(const GraphMessage& message);
  std::vector<Pending> define_nodes(const GraphMessage& message);
  void define_constant_node(const NodeMessage& message);
  void define_node(const NodeMessage& message, std::uint32_t index);
  void start_operands(const NodeMessage& message, std::vector<Pending>& pending);
  void declare_types(const GraphMessage& message);
  void finish_operands(std::span<const Pending> of_node);
  void resolve_outputs(const GraphMessage& message);
  void order_nodes(graph::NodeId first, std::size_t count);

  graph::ValueId define(std::string_view name, graph::Value value);
  graph::ValueId define_constant(std::string_view name, graph::TensorId tensor);
  /// `reader` is kNone for an output of the graph.
  graph::ValueId resolve(std::string_view name, graph::NodeId reader);
  std::string label_of(graph::NodeId id) const;
  graph::TensorId add_tensor(graph::Tensor tensor);
  const graph::Node::Extras* intern_extras(const NodeMessage& message);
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
  const graph::Node::Extras* last_extras_ = nullptr;
  std::unordered_map<std::string_view, graph::TypeId> types_;
  std::unordered_map<Hash, std::uint32_t> origins_;
  std::unordered_map<OpName, graph::OpId, OpName::Hasher> ops_;
  std::map<std::pair<graph::OpId, std::int64_t>, graph::SchemaId> schemas_;
};

}  // namespace archdiff::load
