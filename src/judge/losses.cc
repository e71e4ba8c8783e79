#include "judge/losses.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "judge/ranges.h"
#include "support/grouped.h"

namespace archdiff::judge {
namespace {

using precision::Rounding;
using trials::Scenario;
using Scenarios = std::vector<Scenario>;

/// A range that cuts off this much of the tamest inputs is wrong, whatever data it was made from.
constexpr double kGrosslyClipped = 0.3;
constexpr double kLittleClipped = 0.03;
constexpr unsigned kMostSeeds = 24;
constexpr std::size_t kMostFlags = 3;

/// The inputs of ordinary size on which the whole models agreed. Each setting of the flags has its
/// own list, or what one branch loses would be watered down by the others.
std::vector<Scenarios> ordinary_scenarios(const WholeRounds& whole, const Bench& bench) {
  const unsigned flags = (1U << std::min(bench.inputs.flags().size(), kMostFlags)) - 1;
  Grouped<unsigned, Scenarios> by_flags;
  for (const Observation& seen : whole.plain.observations) {
    const Scenario& scenario = seen.trial.scenario;
    if (seen.outcome == Outcome::Agreed && scenario.scale == 1 && !scenario.has_zeros &&
        !scenario.overrides_defaults && scenario.example == nullptr)
      by_flags[scenario.cleared_flags & flags].push_back(scenario);
  }
  std::vector<Scenarios> lists = std::move(by_flags).values();
  // Which class wins takes many rows to tell.
  const auto anchor = std::ranges::find_if(whole.plain.observations, &Observation::has_compared);
  const double each = std::max(anchor->trial.cost(bench.pair).operations, 1.0);
  for (Scenarios& list : lists) {
    for (unsigned more = 1; more <= kMostSeeds && (more - 1) * each < trials::kCheapCost.operations;
         ++more)
      list.emplace_back(list.front()).seed += 100 * more;
  }
  if (lists.empty()) lists.emplace_back();
  return lists;
}

std::string words_for(const std::map<std::size_t, trials::Span>& spans) {
  if (spans.size() != 1) return {};
  const auto [low, high] = spans.begin()->second;
  // What rounds to 0 beside the other end is 0.
  const auto tidy = [&](double end) { return std::abs(end) < (high - low) / 200 ? 0 : end; };
  return fmt::format("on inputs from {:.3g} to {:.3g}", tidy(low), tidy(high));
}

/// What `losses.models` lose on these inputs.
void take_figures(Losses& losses, std::span<const Scenario> scenarios,
                  const results::LossLimit& limit) {
  Meter& meter = losses.models->meter;
  const Tally tally = meter.measure(scenarios);
  losses.objection.reset();
  losses.witness.reset();
  if (tally.compared.empty()) {
    losses.objection = {Cause::LossUnmeasured};
    for (const Side side : {Side::Head, Side::Base}) {
      if (tally.uncompared && tally.uncompared->errors[side])
        losses.objection->detail = fmt::format(": {}", tally.uncompared->errors[side]->what());
    }
    return;
  }
  std::vector<results::Shift> shifts = tally.shifts();
  if (losses.outputs.empty() ||
      (!shifts.empty() && shifts.front().relative > losses.outputs.front().relative))
    losses.outputs = std::move(shifts);
  if (auto excess = tally.excess(limit)) {
    losses.objection = excess->first;
    if (verdict_of(excess->first.cause) == results::Verdict::Different)
      losses.witness = std::move(excess->second);
  }

  Trial watched = losses.witness.value_or(tally.compared.front().trial);
  watched.keeps_all = true;
  const NodeId node = results::lossiest_node(meter.bench.pair, meter.bench.observe(watched).values);
  losses.lossiest = node == kNone ? kNone : losses.models->lifted->sides.head.nodes[node];
}

}  // namespace

Losses measure_losses(const LiftedPair& exact, Rounds& rounds, const results::LossLimit& limit,
                      const RunnerFor& runner_for, const Options& options) {
  const WholeRounds& whole = rounds.whole();
  const Side ranged = exact.sides.base.limits.empty() ? Side::Head : Side::Base;
  const bool is_static = !exact.sides[ranged].limits.empty();
  const auto anchor = std::ranges::find_if(whole.plain.observations, &Observation::has_compared);
  const bool has_run = anchor != whole.plain.observations.end();
  const auto lacks_weights = [&](Side side) {
    return std::ranges::any_of(exact.pair[side].tensors, [&](const graph::Tensor& tensor) {
      return !tensor.has_data() || (tensor.is_weight && exact.pair.ignores_weights);
    });
  };
  Losses losses;
  // Ranges go with the weights that they were found for.
  if (std::ranges::any_of(kSides, lacks_weights) && (is_static || !has_run)) {
    losses.why_unmeasured = "the weights have no values";
    return losses;
  }
  if (!has_run) {
    losses.why_unmeasured = "the model cannot be run whole";
    const bool hides_loss = exact.sides.base.rounds_weights || exact.sides.head.rounds_weights;
    if (is_static || hides_loss || exact.weight_loss > limit.output)
      losses.objection = {Cause::LossUnmeasured};
    return losses;
  }

  std::vector<Scenarios> lists = ordinary_scenarios(whole, *rounds.bench());
  const double little = std::min(limit.output / 8, kLittleClipped);
  Filling filling;
  if (is_static && !lists.front().empty())
    filling =
        fill_ranges(*rounds.bench(), anchor->trial, ranged, exact.sides[ranged].limits, little);
  for (Scenario& scenario : lists | std::views::join) scenario.spans = filling.spans;
  const auto measure = [&](Rounding rounding) {
    losses.models = std::make_unique<Rounded>(exact, rounding, runner_for, options);
    for (const Scenarios& scenarios : lists) {
      take_figures(losses, scenarios, limit);
      if (losses.objection) break;
    }
  };

  measure(Rounding::PutBack);
  const bool is_range_wrong = ranged == Side::Head && filling.later_clipped > kGrosslyClipped &&
                              filling.first_clipped <= little;
  if (losses.witness && !filling.fits(little) && !is_range_wrong) {
    // What the ranges cut off may be the fault of our inputs. The rest is not, but for a NaN.
    measure(Rounding::WithinRanges);
    if (!losses.witness || losses.objection->cause == Cause::RoundsToNan) {
      losses.objection = {Cause::OutOfCalibration};
      losses.witness.reset();
    }
  }
  if (losses.witness) losses.when = words_for(filling.spans);
  return losses;
}

}  // namespace archdiff::judge
