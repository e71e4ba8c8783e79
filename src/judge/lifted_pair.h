#pragma once

#include <memory>
#include <vector>

#include "judge/judge.h"
#include "precision/lift.h"

namespace archdiff::judge {

/// Both models in float32, matched and compared anew. It must not outlive the pair of the files.
class LiftedPair {
 public:
  /// With the rounding taken out. Where a tensor of head is base's but for rounding, it gets
  /// base's values. So no record is left of a fair conversion.
  LiftedPair(const diff::Pair& files, const Sides<infer::Shapes>& of_files, const Options& options);

  /// With the rounding put back.
  static std::unique_ptr<LiftedPair> rounded(const LiftedPair& exact, precision::Rounding rounding,
                                             const Options& options);

  LiftedPair(const LiftedPair&) = delete;
  LiftedPair& operator=(const LiftedPair&) = delete;

  Sides<precision::Lifted> sides;
  match::Matching matching;
  Sides<infer::Shapes> shapes;
  diff::Diff diff;
  diff::Pair pair{{{&sides.base.model, &sides.head.model}, matching}, diff};

  double weight_loss = 0;  // the largest share by which rounding has moved a weight

 private:
  explicit LiftedPair(const diff::Pair& files) : files_(files) {}

  void lift(precision::Rounding rounding, const Options& options);
  void compare(bool reads_weights, const Options& options);
  void hint_at_weights();
  bool hint_at_activations();
  void share_rounded(unsigned threads);

  const diff::Pair& files_;
  Sides<std::vector<graph::DataType>> types_;
  Sides<precision::Hints> hints_;
};

}  // namespace archdiff::judge
