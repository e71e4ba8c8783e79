#include "judge/bench.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "precision/real_tensor.h"
#include "results/breakage.h"

namespace archdiff::judge {
namespace {

using runtime::Values;

constexpr Sides<bool> kBothSides{true, true};
/// Past this, all the values of a piece are too many to be held.
constexpr trials::Cost kBlameCost{INFINITY, 0x1p29};

results::Tolerance tolerance_of(const Trial& trial) {
  const double scale = std::abs(trial.scenario.scale);
  if (trial.modes.base != runtime::Mode::AsWritten)
    return {.loss = 0.02};  // fused kernels round otherwise
  if (trial.piece->is_whole()) return {.knows_masks = scale < 1e4};
  return {.relative = 2e-5, .floor = scale < 1 ? 1e-6 : 0, .skips_overflow = scale > 16};
}

Hash hash_of(const trials::Sample& sample) {
  Hash hash = 0;
  for (const Side side : kSides) {
    for (const auto& [value, array] : sample.feeds[side]) {
      hash = mix(hash, value, hash_bytes(array.bytes));
      for (const std::int64_t size : array.dims) hash = mix(hash, size);
    }
  }
  return hash;
}

/// A run gives back nothing of what it was fed.
void add_feeds(Values& values, const runtime::Feeds& feeds, const Trial& trial, Side side) {
  for (const auto& [value, array] : feeds) {
    if (trial.keeps_all || std::ranges::contains(trial.piece->sides[side].outputs, value))
      values.try_emplace(value, runtime::Result{array});
  }
}

}  // namespace

Seen Bench::unrun(const Trial& trial, results::Objection why) const {
  return {{trial, trial.sizing->dims, Outcome::NotRun, {std::move(why)}},
          {},
          {subject, tolerance_of(trial)}};
}

Seen Bench::observe(const Trial& trial) {
  std::unordered_set<Hash> fed;
  return *observe_if_new(trial, fed);
}

std::optional<Seen> Bench::observe_if_new(const Trial& trial, std::unordered_set<Hash>& fed) {
  if (!trial.only_loads && trial.modes.base == runtime::Mode::AsWritten &&
      !trial.is_affordable(pair)) {
    std::vector<std::string> sizes;
    for (const auto& [symbol, size] : trial.sizing->dims)
      sizes.push_back(fmt::format("{}={}", symbol, size));
    return unrun(trial, {Cause::TooLarge,
                         sizes.empty() ? "" : fmt::format(" at {}", fmt::join(sizes, ", "))});
  }
  if (!spent_.fits(trials::kBudget) && !trial.is_of_example())
    return unrun(trial, {Cause::OverBudget});
  try {
    const trials::Sample sample = inputs.sample_of(trial);
    if (!fed.insert(hash_of(sample)).second) return std::nullopt;
    return observe(trial, sample);
  } catch (const trials::NoInput& error) {
    return unrun(trial, {Cause::NoInput, error.what()});
  }
}

Sides<runtime::Run> Bench::run(const Trial& trial, const trials::Sample& sample,
                               Sides<bool> sides) {
  if (!trial.only_loads && !trial.is_of_example()) spent_ = spent_ + trial.cost(pair);
  Sides<runtime::Job> jobs;
  for (const Side side : kSides) {
    if (sides[side]) jobs[side] = job_for(pair, trial, side, sample.feeds[side]);
  }
  // Head has to wait for the values that it gets from base.
  const bool waits = !trial.forced.empty();
  Sides<runtime::Run> runs =
      runner.run({sides.base ? &jobs.base : nullptr, sides.head && !waits ? &jobs.head : nullptr});
  add_feeds(runs.base.values, sample.feeds.base, trial, Side::Base);
  if (sides.head && waits) {
    for (const auto& [values, type] : trial.forced) {
      const auto found = runs.base.values.find(values.base);
      if (type != graph::DataType::Undefined && found != runs.base.values.end() &&
          runtime::is_tensor(found->second))
        jobs.head.forced[values.head] = converted(found->second.front(), type);
    }
    runs.head = std::move(runner.run({nullptr, &jobs.head}).head);
  }
  add_feeds(runs.head.values, sample.feeds.head, trial, Side::Head);
  return runs;
}

Seen Bench::observe(const Trial& trial, const trials::Sample& sample) {
  Seen seen = unrun(trial, {});
  Observation& observation = seen.observation;
  Sides<runtime::Run> runs = run(trial, sample, kBothSides);
  seen.standard.tolerance.padded = sample.padded;
  observation.base_strain = runs.base.strain;
  for (const Side side : kSides) {
    observation.errors[side] = std::move(runs[side].error);
    seen.values[side] = std::move(runs[side].values);
  }
  const auto& error = observation.errors.head;
  if (!sample.misfit.empty() && !observation.errors.base && !(error && error->at_load)) {
    observation.errors.head.reset();
    observation.outcome = Outcome::Void;
    observation.objections = {{Cause::InputsMisfit, sample.misfit}};
  } else if (observation.errors.base || error) {
    observation.outcome = Outcome::Failed;
    if (!observation.errors.base)
      observation.objections = {results::explain_failure(subject, *trial.sizing, *error)};
  } else if (trial.only_loads) {
    observation.outcome = Outcome::Agreed;
  } else {
    compare(seen);
  }
  return seen;
}

void Bench::compare(Seen& seen) const {
  Observation& observation = seen.observation;
  const trials::Piece& piece = *observation.trial.piece;
  double nans = 0;
  observation.objections.clear();
  observation.is_identical = true;
  for (const ValuePair exit : piece.exits) {
    const runtime::Result& base = seen.values.base[exit.base];
    const runtime::Result& head = seen.values.head[exit.head];
    nans = std::max(nans, results::share_of_nans(base));
    observation.is_identical = observation.is_identical && base == head;
    if (std::ranges::contains(observation.trial.forced, exit, &trials::Forced::values) ||
        seen.standard.agrees(exit, seen.values))
      continue;
    const results::Gap gap = gap_between(base, head, seen.standard.tolerance_for(exit));
    observation.objections.push_back({!gap.has_same_shape && piece.is_whole() ? Cause::ShapeDiffers
                                      : gap.new_nans + gap.new_infinities > 0 ? Cause::NewNan
                                                                              : Cause::ValuesDiffer,
                                      std::string(pair[Side::Head].values[exit.head].name)});
  }
  observation.outcome = observation.objections.empty() ? Outcome::Agreed : Outcome::Differed;
  // An input on which base gives NaN is no valid one. A window's NaNs may be our own doing.
  if (nans == 1 || (nans > 0 && piece.is_whole() && observation.outcome == Outcome::Differed)) {
    observation.outcome = Outcome::Void;
    observation.objections = {{Cause::BaseNan}};
  }
  if (observation.objections.empty()) observation.objections.emplace_back();
}

Bench::Bench(const trials::Subject& of, const trials::Inputs& source, runtime::Runner& runs)
    : subject(of), pair(of.pair), inputs(source), runner(runs) {
  for (const Side side : kSides)
    has_inexact_[side] = std::ranges::any_of(pair[side].tensors, precision::is_inexact);
}

// A weight that was folded and then rounded has no counterpart to take its values from. So the most
// that can be asked is that the sides agree as far as its rounding lets them.
bool Bench::add_rounding_noise(results::Standard& standard, const Trial& trial,
                               std::span<const ValuePair> compared, const Sides<Values>& values) {
  if (!has_inexact_.base && !has_inexact_.head) return false;
  Trial shaken = trial;
  // Base has to give the values that head is forced to take.
  const Sides<bool> sides{has_inexact_.base || !trial.forced.empty(), has_inexact_.head};
  for (const Hash key : {1, 2}) {
    shaken.shakes_constants = key;
    const Sides<runtime::Run> runs = run(shaken, inputs.sample_of(shaken), sides);
    for (const Side side : kSides)
      standard.add_noise(compared, values[side], runs[side].values, side);
  }
  return true;
}

// Two things tell rounding from a fault. What base itself does when its inputs are off by a last
// digit, or when it computes in float64, is noise. And a difference that is gone in float64 lies
// with the processor, unless it is gross and the whole model shows it.
void Bench::rule_out_rounding(Seen& seen) {
  const Trial& trial = seen.observation.trial;
  std::vector<ValuePair> exits = trial.piece->exits;
  std::erase_if(exits, [&](ValuePair exit) {
    return std::ranges::contains(trial.forced, exit, &trials::Forced::values);
  });
  const auto has_other_shape = [&](ValuePair exit) {
    return !results::have_same_shape(seen.values.base[exit.base], seen.values.head[exit.head]);
  };
  // Three more runs are worth it only where they are cheap, or the difference small.
  const auto is_gross = [&](ValuePair exit) {
    return trial.scenario.scale == 1 &&
           !results::agree(
               seen.values.base[exit.base], seen.values.head[exit.head],
               {.relative = 0.1, .is_score = true, .padded = seen.standard.tolerance.padded});
  };
  if (seen.observation.outcome != Outcome::Differed ||
      std::ranges::any_of(exits, has_other_shape) ||
      (!trial.cost(pair).fits(trials::kCheapCost) && !has_inexact_.base && !has_inexact_.head &&
       std::ranges::any_of(exits, is_gross)))
    return;
  const auto is_rounding = [&] {
    Trial shaken = trial;
    shaken.is_shaken = true;
    seen.standard.add_noise(exits, seen.values.base,
                            run(shaken, inputs.sample_of(shaken), {true, false}).base.values);
    if (seen.standard.agrees(exits, seen.values)) return true;
    if (add_rounding_noise(seen.standard, trial, exits, seen.values) &&
        seen.standard.agrees(exits, seen.values))
      return true;
    if (seen.standard.tolerance.loss > 0) return false;

    Trial wide = trial;
    wide.is_wide = true;
    Sides<runtime::Run> runs = run(wide, inputs.sample_of(wide), kBothSides);
    if (runs.base.error || runs.head.error) return false;
    const Sides exact{std::move(runs.base.values), std::move(runs.head.values)};
    if (!seen.standard.agrees(exits, exact)) return false;
    const bool is_aimed_at_overflow =
        trial.scenario.planted && seen.observation.objections.front().cause == Cause::NewNan;
    if (!trial.piece->is_whole()) return !is_aimed_at_overflow;
    results::Standard gross = seen.standard;
    gross.tolerance.relative = 1e-2;
    gross.add_noise(exits, seen.values.base, exact.base);
    // Head may also be the one that has it right.
    return gross.agrees(exits, seen.values) || gross.agrees(exits, {exact.base, seen.values.head});
  };
  if (is_rounding()) seen.observation.outcome = Outcome::Agreed;
}

std::optional<std::vector<trials::Forced>> Bench::blame(Seen& seen) {
  Observation& observation = seen.observation;
  Trial trial = observation.trial;
  trial.keeps_all = true;
  if (!trial.cost(pair).fits(kBlameCost)) return std::nullopt;
  const trials::Sample sample = inputs.sample_of(trial);
  Sides<runtime::Run> runs = run(trial, sample, kBothSides);
  if (runs.base.error || runs.head.error) return std::nullopt;
  Sides values{std::move(runs.base.values), std::move(runs.head.values)};

  std::vector<ValuePair> compared = trial.piece->exits;
  for (const graph::ValueId value : values.head | std::views::keys)
    compared.push_back({pair.matching.values.head[value], value});
  add_rounding_noise(seen.standard, trial, compared, values);

  runtime::Job job = job_for(pair, trial, Side::Head, sample.feeds.head);
  const auto rerun = [&](const runtime::Feeds& forced) -> std::optional<Values> {
    job.forced = forced;
    runtime::Run head = std::move(runner.run({nullptr, &job}).head);
    add_feeds(head.values, job.feeds, trial, Side::Head);
    return head.error ? std::nullopt : std::optional(std::move(head.values));
  };
  results::Blame found = results::find_blame(trial, seen.standard, std::move(values), rerun);
  // What the exits show says more than that values differ.
  const results::Objection symptom = observation.objections.front();
  for (results::Objection& objection : found.objections) {
    if (objection.cause == Cause::ValuesDiffer ||
        (symptom.cause == Cause::ShapeDiffers && &objection == &found.objections.front()) ||
        (objection.cause == Cause::SmallErrors && symptom.cause != Cause::ValuesDiffer &&
         found.objections.size() == 1))
      std::tie(objection.cause, objection.detail) = std::tie(symptom.cause, symptom.detail);
  }
  observation.objections = std::move(found.objections);
  return std::move(found.cure);
}

void add_shifts(results::Shifts& shifts, const Seen& seen) {
  const graph::Model& head = seen.standard.subject.pair[Side::Head];
  for (const ValuePair exit : seen.observation.trial.piece->exits) {
    shifts.add(std::string(head.values[exit.head].name), seen.values.base.at(exit.base),
               seen.values.head.at(exit.head), seen.standard.tolerance_for(exit));
  }
}

}  // namespace archdiff::judge
