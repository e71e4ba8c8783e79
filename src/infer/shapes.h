#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/model.h"
#include "graph/size_expression.h"
#include "infer/call.h"
#include "infer/fact.h"

namespace archdiff::infer {

using graph::DimValues;
using RunId = std::uint32_t;

/// The graphs that a node runs: a function's body, branches, or a loop's body.
struct Nested {
  std::vector<RunId> runs;  // alternatives, of which one is run at a time
  /// How often. Absent where that depends on data.
  std::optional<std::uint64_t> repeats = 1;
  std::optional<RunId> never_taken;  // the branch that a constant condition rules out
};

struct Step {
  std::uint32_t facts = 0;  // where the node's inputs, then its outputs, start in Run::facts
  std::uint32_t nested = graph::kNone;  // in Run::nested
  bool understood = true;               // false for an op that we know nothing about
};

/// A graph, under one set of input facts. All calls of a function that agree in these share a run.
struct Run {
  graph::GraphId graph = graph::kNone;
  Bindings bindings;
  std::vector<const Fact*> inputs;
  std::vector<const Fact*> outputs;
  std::vector<Step> steps;         // in the order of Graph::nodes
  std::vector<const Fact*> facts;  // null for an omitted input or output
  std::vector<Nested> nested;

  Call call(const graph::Model& model, std::size_t step) const {
    const graph::Node& node = model.nodes[model.graphs[graph].nodes[step]];
    return {model, node, bindings, std::span(facts).subspan(steps[step].facts, node.inputs.size())};
  }
};

/// The facts of a node's outputs, for a `call` that a Run gave.
inline std::span<const Fact* const> results_of(const Call& call) {
  return {call.inputs.data() + call.inputs.size(), call.node.outputs.size()};
}

/// A node that cannot run on what it is given.
struct Fault {
  graph::NodeId node = graph::kNone;
  std::optional<Contradiction> shapes;  // else its inputs mix element types
  std::string inputs;                   // their types, for people
  /// It does not rest on an annotation, and lies in no branch or loop.
  bool is_certain = false;
};

struct Shapes {
  /// For each output of the main graph, the element type that the graph really computes, whatever
  /// the file declares. Undefined where that is not certain.
  std::vector<graph::DataType> output_elements;
  std::vector<std::string> warnings;
  std::vector<Fault> faults;                // the first few
  std::vector<graph::ValueId> misdeclared;  // the file gives them another type or fixed size
  std::size_t known = 0;                    // values whose shape was found

  DimValues assumed;
  std::vector<Run> runs;  // each after those that it nests; the last is the main graph's
  std::unique_ptr<FactPool> pool;
};

/// As in "float32[2, 8]".
std::string to_string(const Fact& fact);

/// By graph: one of its runs. Null for a graph that never runs.
std::vector<const Run*> runs_by_graph(const graph::Model& model, const Shapes& shapes);
/// By value: what those runs found. Null for a constant, and where nothing ran.
std::vector<const Fact*> facts_by_value(const graph::Model& model, const Shapes& shapes);

/// What cannot be inferred stays unknown. A symbol that `dims` lacks is taken as 1.
Shapes infer_shapes(const graph::Model& model, const DimValues& dims);

}  // namespace archdiff::infer
