#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "infer/onnx_inference.h"
#include "infer/rule.h"
#include "infer/shapes.h"
#include "infer/symbols.h"

namespace archdiff::infer {

/// One forward pass over a model. Each node's outputs come from our rule for its op, from the
/// graphs that it runs, or from libonnx; and where those give no shape, from the file's annotation.
class Walker {
 public:
  Walker(const graph::Model& model, const DimValues& dims);

  Shapes infer() &&;

 private:
  using Facts = std::vector<const Fact*>;
  enum class Method : std::uint8_t { Rule, Identity, If, Loop, Scan, Onnx };

  /// What a node that runs graphs gives. Outputs past the end are unknown.
  struct Outcome {
    Facts outputs;
    Nested nested;
    bool understood = true;
  };

  /// Nothing if the graph is being run already, lies too deep, or the budget is spent.
  std::optional<RunId> run(graph::GraphId id, Facts inputs);
  void step(Run& run, const graph::Node& node);
  Outcome outcome_of(const Call& call);
  void note_fault(const Call& call, const std::optional<Contradiction>& shapes, bool is_certain);
  const Fact* fact_at(graph::ValueId value);
  const Fact* input_fact(const graph::Port& port);
  const Fact* annotated(const Fact* fact, graph::TypeId declared);

  // In control_flow.cc.
  Outcome call_function(const Call& call);
  Outcome branch(const Call& call);
  Outcome loop(const Call& call);
  Outcome scan(const Call& call);
  Outcome run_unknown_bodies(const Call& call);
  std::optional<RunId> run_attribute(const Call& call, std::string_view name, Facts inputs);
  std::optional<RunId> run_until_stable(const Call& call, Facts& inputs);
  const Fact* either(const Fact* first, const Fact* second);
  const Fact* stacked(const Fact* slice, std::int64_t axis, std::optional<std::uint64_t> count);
  const Fact* without_values(const Fact* fact);
  const Fact* intern(Fact fact) const { return shapes_.pool->intern(std::move(fact)); }

  const graph::Model& model_;
  Shapes shapes_{.pool = std::make_unique<FactPool>()};
  const Fact* unknown_ = intern({});
  const Fact omitted_;  // its address marks an input of a function that the call left out
  Symbols symbols_;
  OnnxInference onnx_;
  std::vector<std::pair<Method, const Rule*>> methods_;  // by op
  Facts facts_;                                          // by value, in the latest run of its graph
  std::vector<Bindings> bindings_;                       // by function, in its latest call
  std::vector<bool> running_;                            // by graph
  std::map<std::tuple<graph::FunctionId, Facts, Bindings>, RunId> calls_;
  std::set<graph::DataType> declared_outputs_;
  std::int64_t budget_;
  std::size_t depth_ = 0;
  std::size_t subgraphs_ = 0;  // that are being run
  bool used_annotation_ = false;
};

}  // namespace archdiff::infer
