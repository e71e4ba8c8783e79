#pragma once

#include <map>
#include <string>
#include <vector>

#include "results/results.h"
#include "results/runner.h"

namespace archdiff::results {

struct Outcome {
  Verdict verdict = Verdict::Same;
  std::string reason;
  std::string remedy;
  std::string node;
};

/// What is known so far about each node, and about the model. It only ever gets worse.
class Tally {
 public:
  Tally(const Pair& pair, const Edits& edits);

  /// The first outcome with the worst verdict gives the words.
  void add(const Outcome& outcome, const NodeLists& nodes = {});
  /// For every edited node.
  void add_for_all(const Outcome& outcome);
  /// Whether some nodes computed the same when they were run on their own.
  void add_trial(const NodeLists& nodes, bool agreed);

  Verdict of(Side side, NodeId node) const { return nodes_[side][node]; }
  bool has_passed_trials(Side side, NodeId node) const;
  /// Of the one that says most: head's if there is one, and no mere Reshape.
  std::string name_of(const NodeLists& nodes) const;

  Results results;
  std::optional<Overflow> overflow;

 private:
  const Pair& pair_;
  const Edits& edits_;
  Sides<std::vector<Verdict>> nodes_;
  Sides<std::map<NodeId, bool>> trials_;
};

/// "Softmax /layers.3/attn/Softmax".
std::string describe(const graph::Model& model, NodeId node);

/// Why a failure that is not head's fault leaves the verdict open.
Outcome unknown_for(const Failure& failure);

}  // namespace archdiff::results
