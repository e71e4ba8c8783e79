#include "judge/losses.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "judge/ranges.h"

namespace archdiff::judge {
namespace {

using graph::Trait;
using graph::ValueId;
using precision::Rounding;
using trials::Scenario;

/// A range that cuts off this much of the tamest inputs is wrong, whatever data it was made from.
constexpr double kGrosslyClipped = 0.3;
constexpr double kLittleClipped = 0.03;
constexpr unsigned kMostSeeds = 24;

/// The inputs of ordinary size on which the whole models agreed.
std::vector<Scenario> ordinary_scenarios(const WholeRounds& whole, const Pair& pair) {
  std::vector<Scenario> scenarios;
  for (const Observation& seen : whole.plain.observations) {
    const Scenario& scenario = seen.trial.scenario;
    if (seen.outcome == Outcome::Agreed && scenario.scale == 1 && !scenario.has_zeros &&
        !scenario.overrides_defaults)
      scenarios.push_back(scenario);
  }
  // Which class wins takes many rows to tell.
  const auto anchor = std::ranges::find_if(whole.plain.observations, &Observation::has_compared);
  const double each = std::max(anchor->trial.cost(pair).operations, 1.0);
  for (unsigned more = 1; more <= kMostSeeds && (more - 1) * each < trials::kCheapCost.operations;
       ++more)
    scenarios.emplace_back(anchor->trial.scenario).seed += 100 * more;
  return scenarios;
}

std::string words_for(const std::map<std::size_t, trials::Span>& spans) {
  if (spans.size() != 1) return {};
  const auto [low, high] = spans.begin()->second;
  // What rounds to 0 beside the other end is 0.
  const auto tidy = [&](double end) { return std::abs(end) < (high - low) / 200 ? 0 : end; };
  return fmt::format("on inputs from {:.3g} to {:.3g}", tidy(low), tidy(high));
}

}  // namespace

Losses::Measured::Measured(const LiftedPair& exact, Rounding rounding, const RunnerFor& runner_for,
                           const Options& options)
    : lifted(LiftedPair::rounded(exact, rounding, options)),
      runner(runner_for(lifted->pair)),
      edits(trials::find_edits(lifted->pair, /*as_shipped=*/true)),
      subject(lifted->pair, edits, lifted->shapes),
      inputs(subject, options.dims, options.settings),
      bench(subject, inputs, *runner) {}

Losses::Losses(const LiftedPair& exact, Rounds& rounds, const results::LossLimit& limit,
               const RunnerFor& runner_for, const Options& options) {
  const WholeRounds& whole = rounds.whole();
  const Side ranged = exact.sides.base.limits.empty() ? Side::Head : Side::Base;
  const bool is_static = !exact.sides[ranged].limits.empty();
  const auto anchor = std::ranges::find_if(whole.plain.observations, &Observation::has_compared);
  const auto lacks_weights = [&](Side side) {
    return std::ranges::any_of(exact.pair[side].tensors, [&](const graph::Tensor& tensor) {
      return !tensor.has_data() || (tensor.is_weight && exact.pair.ignores_weights);
    });
  };
  // Ranges go with the weights that they were found for.
  if (std::ranges::any_of(kSides, lacks_weights)) why_unmeasured = "the weights have no values";
  if (!why_unmeasured.empty() && (is_static || anchor == whole.plain.observations.end())) return;
  if (anchor == whole.plain.observations.end()) {
    why_unmeasured = "the model cannot be run whole";
    if (is_static || exact.weight_loss > limit.output) objection = {Cause::LossUnmeasured};
    return;
  }

  const auto put_back = [&](Rounding rounding) {
    witness.reset();
    rounds_ = std::make_unique<Measured>(exact, rounding, runner_for, options);
    make_piece();
  };
  put_back(Rounding::PutBack);
  std::vector<Scenario> generated = ordinary_scenarios(whole, exact.pair);
  std::vector<Scenario> given;
  const auto is_given = [&](const Scenario& scenario) {
    return scenario.is_given && bench().inputs.has_given_tensors();
  };
  std::ranges::copy_if(generated, std::back_inserter(given), is_given);
  std::erase_if(generated, is_given);
  Filling filling;
  const double little = std::min(limit.output / 8, kLittleClipped);
  if (is_static)
    filling =
        fill_ranges(*rounds.bench(), anchor->trial, ranged, exact.sides[ranged].limits, little);
  for (Scenario& scenario : generated) scenario.spans = filling.spans;

  conclude(measure(generated), limit);
  const bool is_range_wrong = ranged == Side::Head && filling.later_clipped > kGrosslyClipped &&
                              filling.first_clipped <= little;
  if (witness && !filling.fits(little) && !is_range_wrong) {
    // What the ranges cut off may be the fault of our inputs. The rest is not.
    const std::vector<results::Shift> in_all = outputs;
    put_back(Rounding::WithinRanges);
    conclude(measure(generated), limit);
    outputs = in_all;
    // Nor need the files give a NaN that comes of values which were not cut off.
    if (witness && objection->cause == Cause::RoundsToNan) witness.reset();
    if (!witness) objection = {Cause::OutOfCalibration};
    if (!witness && !given.empty()) put_back(Rounding::PutBack);
  }
  if (witness) when = words_for(filling.spans);
  if (given.empty() || witness) return;
  conclude(measure(given), limit);
  when = witness ? "on the given inputs" : "";
}

/// Past a choice, the least rounding may change all. So what it is made from is measured too.
void Losses::make_piece() {
  const Pair& pair = bench().pair;
  const graph::Model& head = pair[Side::Head];
  const std::vector<bool>& is_data = rounds_->subject.layouts.head.is_data;
  trials::Piece piece = trials::whole_models(pair);
  outputs_ = piece.exits.size();
  blank_.clear();
  std::vector<bool> follows_choice(head.values.size());
  for (const NodeId id : head.main().nodes) {
    const graph::Node& node = head.nodes[id];
    const auto reads = std::array{node.inputs, node.captures()} | std::views::join |
                       std::views::filter([](ValueId value) { return value != kNone; }) |
                       std::ranges::to<std::vector>();
    const bool follows =
        std::ranges::any_of(reads, [&](ValueId value) { return follows_choice[value]; });
    bool chooses = runs_op(head, id, [](const graph::OpTraits& op) {
      return op.has(Trait::Chooses) || op.has(Trait::Experts);
    });
    chooses &= std::ranges::any_of(reads, [&](ValueId value) { return is_data[value]; });
    for (std::uint32_t slot = 0; chooses && !follows && slot < node.inputs.size(); ++slot) {
      const ValueId value = node.inputs[slot];
      const ValueId other = head.producer_of(value) != kNone && is_data[value]
                                ? pair.counterpart(Side::Head, value, {id, slot})
                                : kNone;
      if (pair[Side::Base].producer_of(other) != kNone) piece.exits.push_back({other, value});
    }
    for (const ValueId output : node.outputs) {
      if (output != kNone) follows_choice[output] = follows || chooses;
    }
  }
  for (const ValuePair exit : piece.exits)
    blank_.emplace_back(std::string(head.values[exit.head].name), follows_choice[exit.head]);
  prepare(rounds_->subject, piece);
  piece_ = std::make_shared<const trials::Piece>(std::move(piece));
}

Losses::Tally Losses::measure(const std::vector<Scenario>& scenarios) {
  Tally tally{blank_};
  std::unordered_set<Hash> fed;
  for (const Scenario& scenario : scenarios) {
    const Trial trial = bench().inputs.trial_of(piece_, scenario);
    std::optional<Seen> seen = bench().observe_if_new(trial, fed);
    if (!seen) continue;
    const Observation& observation = seen->observation;
    if (!observation.has_compared()) {
      const auto& error =
          observation.errors.base ? observation.errors.base : observation.errors.head;
      if (!tally.obstacle)
        tally.obstacle = {Cause::LossUnmeasured, error ? fmt::format(": {}", error->what()) : ""};
      continue;
    }
    tally.trials.push_back(trial);
    const results::Tolerance counted{.is_score = true, .padded = seen->standard.tolerance.padded};
    for (auto&& [exit, loss] : std::views::zip(piece_->exits, tally.losses))
      loss.add(seen->values.base[exit.base], seen->values.head[exit.head], counted);
  }
  return tally;
}

void Losses::conclude(const Tally& tally, const results::LossLimit& limit) {
  objection = tally.trials.empty() ? tally.obstacle : std::nullopt;
  outputs.clear();
  if (tally.trials.empty()) return;
  for (const results::Loss& loss : tally.losses | std::views::take(outputs_)) {
    if (loss.shift().relative > 0) outputs.push_back(loss.shift());
  }
  std::ranges::stable_sort(outputs, std::greater(), &results::Shift::relative);
  for (const results::Loss& loss : tally.losses) {
    if (objection || !(objection = loss.objection(limit))) continue;
    witness = tally.trials[loss.worst_sample()];
  }

  Trial watched = witness.value_or(tally.trials.front());
  watched.keeps_all = true;
  const NodeId node = results::lossiest_node(bench().pair, bench().observe(watched).values);
  lossiest = node == kNone ? kNone : rounds_->lifted->sides.head.nodes[node];
}

}  // namespace archdiff::judge
