#pragma once

#include <map>
#include <optional>
#include <set>

#include "results/blame.h"
#include "results/shift.h"
#include "runtime/samples.h"

namespace archdiff::results {

/// Whether both models are small enough to be run with all their values kept.
bool can_run_whole(const Pair& pair, const runtime::Sample& sample);

/// Runs both models from end to end, on one sample after another.
class WholeJudge {
 public:
  explicit WholeJudge(const Context& context);

  /// Whether base ran. Where it does, head has to.
  bool judge(const runtime::Sample& sample);
  /// After the last sample.
  void conclude();

  /// Both sides ran on some sample, and base gave numbers.
  bool has_compared() const { return has_compared_; }
  /// Why a sample could not be compared: the first reason.
  const std::optional<Outcome>& obstacle() const { return obstacle_; }

 private:
  std::optional<runtime::Values> run_head(const runtime::Sample& sample);
  void compare(const runtime::Sample& sample, Sides<runtime::Values> values);
  void note_branches(const Sides<runtime::Values>& values);

  const Context& context_;
  Piece piece_;
  std::vector<ValuePair> forced_;
  Shifts shifts_;
  NodeId lossiest_ = kNone;
  Sides<std::map<NodeId, std::set<bool>>> branches_;  // that each If took
  bool has_compared_ = false;
  std::optional<Outcome> obstacle_;
};

/// Head's annotations contradict inference, where base's do not.
bool is_newly_misdeclared(const Pair& pair, const Sides<infer::Shapes>& shapes);

}  // namespace archdiff::results
