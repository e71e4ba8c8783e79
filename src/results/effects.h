#pragma once

#include <string>
#include <vector>

#include "results/observation.h"
#include "results/results.h"

namespace archdiff::results {

/// What the trials said of each node.
struct NodeVerdicts {
  Sides<std::vector<Verdict>> verdicts;
  Sides<std::vector<bool>> has_passed;  // in a window of its own
};

struct RecordEffects {
  Effects effects;
  std::vector<Objection> objections;  // that records make with nothing run
};

/// `of_runs` is the verdict of the trials alone.
RecordEffects effects_of_records(const Pair& pair, const trials::Edits& edits,
                                 const NodeVerdicts& nodes, Verdict of_runs);

/// Whether a record that is about no node needs both models to be run.
bool needs_run(const diff::Change& record);

/// "Softmax /layers.3/attn/Softmax".
std::string describe(const graph::Model& model, NodeId node);

}  // namespace archdiff::results
