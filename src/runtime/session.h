#pragma once

#include <functional>
#include <unordered_map>

#include "match/matching.h"
#include "runtime/model_writer.h"
#include "runtime/worker.h"

namespace archdiff::runtime {

using Values = std::unordered_map<graph::ValueId, Result>;

/// Runs fragments of one side's model in a worker. Everything throws RunError.
class Session {
 public:
  /// Stores a weight in the worker if need be, and gives its key there.
  using WeightSource = std::function<std::uint64_t(graph::ValueId)>;

  /// Paired random ops get the same seed on both sides.
  Session(Worker& worker, Side side, const graph::Model& model, const match::Matching& matching,
          bool optimize, WeightSource weights = {});

  /// The fragment's outputs. It is loaded again only if it differs from the last.
  Values run(const Fragment& fragment, const Feeds& inputs, const Feeds& forced = {});

  /// The node that `error` is about, or kNone.
  graph::NodeId culprit(const RunError& error) const { return writer_.node_named(error.node); }

 private:
  Worker& worker_;
  Side side_;
  bool optimize_;
  WeightSource weights_;
  ModelWriter writer_;
  std::string loaded_;
};

/// Without those that stand twice.
std::vector<graph::ValueId> output_values(const graph::Model& model);

}  // namespace archdiff::runtime
