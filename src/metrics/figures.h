#pragma once

#include <span>
#include <string>
#include <vector>

#include "diff/tensor_pair.h"
#include "match/matching.h"
#include "metrics/metric.h"
#include "metrics/profile.h"
#include "support/sides.h"

namespace archdiff::metrics {

/// What is kept of a sub-model once its models are freed.
struct SubModelFigures {
  std::string sub_model;
  /// The caller sets this when a side exists but could not be exported or read.
  bool unreadable = false;
  /// One for each metric of the graph, in the order of Metric, without verdicts.
  std::vector<MetricChange> rows;
  Sides<std::uint64_t> constant_nodes;
};

/// A side's profile is null if it is absent. `matching` and `tensors` are needed when both are
/// there.
SubModelFigures figures_of(std::string sub_model, Sides<const Profile*> profiles,
                           const match::Matching* matching,
                           std::span<const diff::TensorPair> tensors = {});

/// Sums the sub-models of a model, and judges each sum.
std::vector<MetricChange> sum_and_judge(std::span<const SubModelFigures> parts,
                                        const Thresholds& thresholds);

/// How a move from `base` to `head` stands against `threshold`.
Verdict judge(double base, double head, const Threshold& threshold);

}  // namespace archdiff::metrics
