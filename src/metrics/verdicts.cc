#include <algorithm>

#include "metrics/causes.h"
#include "metrics/figures.h"
#include "support/checked.h"

namespace archdiff::metrics {
namespace {

/// A fall of more than this share is an improvement.
constexpr double kImprovement = 0.02;

/// Growth of exactly the limit must not pass it by a rounding error: 0.1 × 30 is not quite 3.
bool exceeds(double amount, double limit) {
  return amount > limit * (1 + 1e-14);
}

void add(std::optional<std::uint64_t>& sum, std::optional<std::uint64_t> amount) {
  if (amount) sum = saturating_add(sum.value_or(0), *amount);
}

void add(MetricChange& sum, const MetricChange& part, const std::string& sub_model) {
  add(sum.base, part.base);
  add(sum.head, part.head);
  for (const Side side : kSides) {
    sum.coverage[side].counted += part.coverage[side].counted;
    sum.coverage[side].nodes += part.coverage[side].nodes;
  }
  for (const std::string& op : part.unknown_ops) {
    if (!std::ranges::contains(sum.unknown_ops, op)) sum.unknown_ops.push_back(op);
  }
  sum.dims.insert(part.dims.begin(), part.dims.end());
  for (const Contribution& cause : part.causes)
    sum.causes.emplace_back(cause).sub_model = sub_model;
  if (!part.base || !part.head) {
    sum.causes.push_back({.kind = Contribution::Kind::SubModel,
                          .sub_model = sub_model,
                          .name = sub_model,
                          .amount = {part.base.value_or(0), part.head.value_or(0)}});
  }
}

/// An unreadable sub-model is left out on both sides, or its other side would pass for growth. If
/// nothing else can be compared, the readable side's own figures are given.
MetricChange sum_up(std::span<const SubModelFigures> parts, Metric metric) {
  const bool none_readable = std::ranges::all_of(parts, &SubModelFigures::unreadable);
  MetricChange sum{.metric = metric};
  for (const SubModelFigures& part : parts) {
    const auto figure = std::ranges::find(part.rows, metric, &MetricChange::metric);
    const bool has_side = figure != part.rows.end() && (figure->base || figure->head);
    if (has_side && (!part.unreadable || none_readable)) {
      add(sum, *figure, part.sub_model);
    } else {
      sum.left_out.push_back(part.sub_model);
    }
  }
  if (!sum.base || !sum.head || sum.base == sum.head || none_readable) sum.causes.clear();
  if (sum.base && sum.head && none_readable) sum.base.reset();  // they are of different sub-models
  keep_largest(sum.causes, sum.head > sum.base);
  return sum;
}

bool grew_only_in_constants(const MetricChange& nodes, std::span<const SubModelFigures> parts) {
  Sides<std::uint64_t> others{*nodes.base, *nodes.head};
  for (const SubModelFigures& part : parts) {
    for (const Side side : kSides) others[side] -= part.unreadable ? 0 : part.constant_nodes[side];
  }
  return nodes.head > nodes.base && others.head <= others.base;
}

}  // namespace

Verdict judge(double base, double head, const Threshold& threshold) {
  const auto passes = [&](const std::optional<Limit>& limit) {
    if (!limit || (limit->relative && base == 0)) return false;
    return exceeds(head - base, limit->relative ? limit->amount * base : limit->amount);
  };
  const auto is_relative = [](const std::optional<Limit>& limit) {
    return limit && limit->relative;
  };
  const bool from_zero =
      base == 0 && head > 0 && (is_relative(threshold.warn) || is_relative(threshold.block));
  if (passes(threshold.block)) return Verdict::Regression;
  if (passes(threshold.warn) || from_zero) return Verdict::Warning;
  return exceeds(base - head, kImprovement * base) ? Verdict::Improved : Verdict::Ok;
}

std::vector<MetricChange> sum_and_judge(std::span<const SubModelFigures> parts,
                                        const Thresholds& thresholds) {
  std::vector<MetricChange> comparisons;
  for (const Metric metric : {Metric::ModelSizeBytes, Metric::NumNodes, Metric::Parameters,
                              Metric::FileSizeBytes, Metric::Macs, Metric::PeakActivationBytes}) {
    MetricChange sum = sum_up(parts, metric);
    const Threshold threshold = thresholds.contains(metric) ? thresholds.at(metric) : Threshold();
    if (sum.base && sum.head) {
      sum.verdict =
          judge(static_cast<double>(*sum.base), static_cast<double>(*sum.head), threshold);
      sum.only_constants = metric == Metric::NumNodes && grew_only_in_constants(sum, parts);
      if (sum.only_constants || sum.partial())
        sum.verdict = std::min(sum.verdict, Verdict::Warning);
      // A partial figure also falls when less of it is known.
      if (sum.partial() && sum.verdict == Verdict::Improved) sum.verdict = Verdict::Ok;
    }
    if (sum.head && threshold.max && exceeds(static_cast<double>(*sum.head), *threshold.max)) {
      sum.max = static_cast<std::uint64_t>(*threshold.max);
      // A part that is past the ceiling puts the whole past it, but its growth proves nothing.
      sum.verdict =
          std::max(sum.verdict, past_ceiling(!sum.base || (sum.head > sum.base && !sum.partial())));
    }
    if (sum.base || sum.head) comparisons.push_back(std::move(sum));
  }
  return comparisons;
}

}  // namespace archdiff::metrics
