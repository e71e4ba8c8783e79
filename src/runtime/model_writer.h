#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/model.h"
#include "infer/call.h"
#include "runtime/array.h"

namespace archdiff::runtime {

/// Some nodes of one graph and of those around it, to be run as a model of their own.
struct Fragment {
  graph::GraphId graph = graph::kMainGraph;
  std::span<const graph::NodeId> nodes;  // in dataflow order
  std::span<const graph::ValueId> outputs;
  /// It is the whole model, with the types that the file declares. Else the inputs have only their
  /// element types, and whatever is neither an input, computed nor constant counts as omitted.
  bool as_declared = false;
  infer::Bindings bindings;  // where the graph lies in a function
  /// Weights become inputs too, wherever they stand outside functions.
  bool feeds_weights = false;
};

struct WrittenModel {
  std::string bytes;
  std::vector<graph::ValueId> weights;  // that became inputs
  bool draws = false;                   // it has random ops
};

/// Turns a model in normal form back into ONNX. Large tensors stay where they lie: they are
/// external data whose locations count from the root of the file system.
class ModelWriter {
 public:
  /// A random op without a seed gets `seed_of` its node.
  ModelWriter(const graph::Model& model, std::function<std::uint32_t(graph::NodeId)> seed_of)
      : model_(model), seed_of_(std::move(seed_of)) {}

  /// The nodes read `forced` values from inputs, though they may compute them too. Throws RunError
  /// if a tensor has no values.
  WrittenModel write(const Fragment& fragment, const Feeds& inputs, const Feeds& forced = {});

  /// The value's own name, if no other has taken it.
  std::string name_of(graph::ValueId value);
  /// Of the input that stands in for a value.
  std::string forced_name(graph::ValueId value) { return name_of(value) + " (of base)"; }
  /// The node that has a name in the runtime's messages, or kNone.
  graph::NodeId node_named(std::string_view name) const;

 private:
  class Pass;

  const graph::Model& model_;
  std::function<std::uint32_t(graph::NodeId)> seed_of_;
  // A name goes to the first that is written with it, so a window costs nothing for the rest.
  std::unordered_map<std::string_view, graph::ValueId> named_values_;
  std::unordered_map<std::string_view, graph::NodeId> named_nodes_;
};

}  // namespace archdiff::runtime
