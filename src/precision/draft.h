#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "precision/quantization.h"

namespace archdiff::precision {

/// A model that was made from another, and must not outlive it. Its graphs and functions have the
/// numbers that they had there. New nodes have no schema yet.
struct Derived {
  Model model;
  std::vector<NodeId> nodes;    // by node: the one that it does the work of
  std::vector<ValueId> values;  // by value: the one that it stands for, or kNone
};

/// Such a model in the making. It starts with all values of its source, under their numbers, and
/// with no nodes. Whatever no output needs is left out in the end, so it is cheap to add too much.
class Draft {
 public:
  explicit Draft(const Model& source);

  /// The nodes that follow do the work of this one, and lie in its graph.
  void stand_for(NodeId source) { current_ = source; }

  /// It reads other values, and gives the same ones as its source.
  graph::Node& add_copy(std::span<const ValueId> inputs);
  /// Its results are new values, and are left out where its source leaves one out.
  graph::Node& add_node(const graph::Op& op, std::span<const ValueId> inputs,
                        std::vector<graph::Attribute> attributes, std::size_t results = 1);
  /// A standard op with one result.
  ValueId compute(std::string op, std::initializer_list<ValueId> inputs,
                  std::vector<graph::Attribute> attributes = {});
  ValueId add_constant(Tensor tensor, ValueId source = kNone);
  ValueId add_number(double number);
  ValueId add_shape(std::span<const std::int64_t> sizes);

  /// Gives each output of each graph the value `now` has for it, under the name that it had.
  void set_outputs(std::span<const ValueId> now);

  /// `numbers` gets each value's number in the result, or kNone.
  Derived finish(std::vector<ValueId>& numbers) &&;

  Model model;

 private:
  ValueId add_value(graph::Value value, ValueId source);
  graph::Node& add(graph::Node node, std::span<const ValueId> inputs);
  ValueId as_output(graph::GraphId graph, ValueId was, ValueId now);

  const Model& source_;
  NodeId current_ = kNone;
  std::vector<NodeId> source_nodes_;
  std::vector<ValueId> source_values_;
};

}  // namespace archdiff::precision
