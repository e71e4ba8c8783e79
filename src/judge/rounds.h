#pragma once

#include <memory>
#include <optional>
#include <set>

#include "judge/judge.h"
#include "judge/whole.h"
#include "judge/workbench.h"
#include "results/conclude.h"

namespace archdiff::judge {

/// Whether anything has to be run for these edits, or for what no record tells of.
bool is_due(const Pair& pair, const trials::Edits& edits, const graph::DimSettings& dims);

/// All the trials of one pair of models, and what they showed.
class Rounds {
 public:
  /// Runs them, with the weights that tell most. `shapes` are at any sizes.
  static std::unique_ptr<Rounds> run(const Pair& pair, const Sides<infer::Shapes>& shapes,
                                     const RunnerFor& runner_for, const Options& options, Aim aim);

  Rounds(const Pair& pair, const Sides<infer::Shapes>& shapes, const RunnerFor& runner_for,
         const Options& options, Aim aim, bool as_shipped);

  /// Adds the trials of --measure. With `may_drift`, they say only whether head runs.
  results::Measurement measure(bool may_drift);

  /// Adds a trial of the files with their own weights, which another bench has run.
  void add_example(Observation seen);

  results::Conclusion conclude() const;

  /// The conclusion's results, with what was tried. Its witness becomes the plainest there is.
  results::Results complete(const results::Conclusion& conclusion, std::optional<Trial>& witness);

  /// Null if nothing was due.
  Bench* bench() { return workbench_ ? &workbench_->bench : nullptr; }
  const WholeRounds& whole() const { return whole_; }

 private:
  const Pair& pair_;
  const Options& options_;
  trials::Edits edits_;
  std::optional<Workbench> workbench_;
  WholeRounds whole_;
  std::set<std::pair<Side, NodeId>> turned_;
  results::Evidence evidence_;
};

}  // namespace archdiff::judge
