#include "judge/measure.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "judge/latency.h"
#include "results/divergence.h"
#include "trials/ordinary.h"

namespace archdiff::judge {
namespace {

using results::Measurement;
using runtime::Mode;
using runtime::RunError;
using Status = Measurement::Status;

bool weights_differ(const std::vector<diff::Change>& changes) {
  return std::ranges::any_of(changes, [](const diff::Change& change) {
    return (change.tensor && change.tensor->is_weight) || weights_differ(change.changes);
  });
}

std::string shapes_of(const runtime::Result& result) {
  if (result.size() != 1) return fmt::format("{} tensors", result.size());
  return fmt::format("[{}]", fmt::join(result.front().dims, ", "));
}

std::string reason_for(Side side, const RunError& error) {
  if (error.kind == RunError::Kind::NoRuntime) return error.what();
  if (error.kind == RunError::Kind::Unsupported)
    return fmt::format("ONNX Runtime is too old for {}: {}", name_of(side), error.what());
  if (error.is_over_limit()) return fmt::format("{} passed {}", name_of(side), error.what());
  return fmt::format("{} does not {}: {}", name_of(side), error.at_load ? "load" : "run",
                     error.what());
}

class Measurer {
 public:
  Measurer(Bench& bench, const runtime::Settings& settings, Series& series)
      : bench_(bench),
        pair_(bench.pair),
        settings_(settings),
        tolerance_{.relative = settings.rtol, .floor = settings.atol, .is_literal = true},
        series_(series),
        result_{.weights_differ = weights_differ(pair_.diff.changes),
                .atol = settings.atol,
                .rtol = settings.rtol} {}

  Measurement measure(const metrics::Thresholds& thresholds) && {
    for (const examples::Binding& example : bench_.inputs.examples()) {
      if (example.example->is_measured) given_ = &example;
    }
    for (const std::string& name : settings_.inputs | std::views::keys) {
      if (given_ == nullptr || !given_->inputs.contains(name))
        result_.warnings.push_back(
            fmt::format("has no input {}, so that file was not used.", name));
    }
    try_samples();
    result_.runtime_version = bench_.runner.version();
    if (result_.status == Status::Measured) {
      sum_up();
      if (settings_.latency) time(thresholds);
    }
    if (drifting_) {
      drifting_->modes = {};
      drifting_->keeps_all = true;
      result_.divergence = find_divergence(pair_, bench_.observe(*drifting_).values, tolerance_);
    }
    result_.regression =
        result_.status >= Status::LoadFailed ||
        (result_.latency && result_.latency->verdict == metrics::Verdict::Regression);
    return std::move(result_);
  }

 private:
  /// Base alone chooses the sizes: where it runs, head has to.
  void try_samples() {
    const auto piece = std::make_shared<const trials::Piece>(trials::whole_models(pair_));
    std::vector<trials::Scenario> scenarios = trials::first_scenarios();
    scenarios.front().padding = trials::Padding::Right;
    std::ranges::copy(
        spare_scenarios(bench_.inputs, bench_.inputs.trial_of(piece, scenarios.front())),
        std::back_inserter(scenarios));
    const std::size_t planned = scenarios.size();
    std::unordered_set<Hash> fed;
    for (std::size_t next = 0; next < scenarios.size() && result_.samples < settings_.samples;
         ++next) {
      scenarios[next].is_given = true;
      scenarios[next].example = given_;
      Trial trial = bench_.inputs.trial_of(piece, scenarios[next]);
      trial.modes = {Mode::AsShipped, Mode::AsShipped};
      std::optional<Seen> seen = bench_.observe_if_new(trial, fed);
      if (!seen) continue;
      const bool goes_on = add(*seen);
      // More samples than scenarios take the same sizes again, with other values.
      if (seen->has_values() && next < 3 + (next >= planned ? next : 0)) {
        trials::Scenario again = scenarios[next];
        again.seed += static_cast<unsigned>(scenarios.size());
        scenarios.push_back(std::move(again));
      }
      series_.observations.push_back(std::move(seen->observation));
      if (!goes_on) return;
    }
    if (!first_)
      result_.warnings.emplace_back(
          "may need its own sizes under dims, or tensors under measure.inputs.");
  }

  /// False if no more samples are to be run.
  bool add(Seen& seen) {
    Observation& observation = seen.observation;
    const Cause cause = observation.objections.front().cause;
    if (!seen.has_values()) {
      const auto& error = observation.errors.base;
      if (!first_ && result_.reason.empty())
        result_.reason =
            error ? reason_for(Side::Base, *error)
                  : results::reason_for(cause, Side::Base, observation.objections.front().detail);
      return !error || (error->blames_model() && !error->at_load);
    }
    if (!first_ || observation.errors.head) result_.dims = observation.dims;
    if (const auto& error = observation.errors.head) {
      const bool is_heads = error->blames_model() && cause != Cause::NewInputFails;
      result_.status = !is_heads        ? Status::NotMeasured
                       : error->at_load ? Status::LoadFailed
                                        : Status::RunFailed;
      result_.reason = is_heads ? error->what() : reason_for(Side::Head, *error);
      result_.samples = 0;
      drifting_.reset();
      return false;
    }
    result_.status = Status::Measured;
    result_.reason.clear();
    if (!first_) first_ = observation.trial;
    is_misfit_ = observation.outcome == Outcome::Void && cause == Cause::InputsMisfit;
    if (is_misfit_) return false;
    ++result_.samples;
    add_drift(seen);
    return true;
  }

  void add_drift(Seen& seen) {
    const std::vector<ValuePair>& exits = seen.observation.trial.piece->exits;
    // The verdict leaves out what a mask excludes, and an input on which base gives NaN.
    results::Tolerance of_verdict = tolerance_;
    of_verdict.padded = seen.standard.tolerance.padded;
    bool differs = false;
    double nans = 0;
    drifts_.resize(exits.size());
    for (auto&& [exit, drift] : std::views::zip(exits, drifts_)) {
      const runtime::Result& base = seen.values.base.at(exit.base);
      const runtime::Result& head = seen.values.head.at(exit.head);
      const results::Gap gap = gap_between(base, head, tolerance_);
      drift.name = pair_[Side::Head].values[exit.head].name;
      drift.drifted |= !gap.agrees;
      drift.max_abs = std::max(drift.max_abs, gap.distance.max_abs());
      drift.max_rel = std::max(drift.max_rel, gap.max_relative);
      drift.new_nans += gap.new_nans;
      drift.mismatches += gap.mismatches + gap.new_infinities;
      if (!gap.has_same_shape) drift.shape = {shapes_of(base), shapes_of(head)};
      if (!gap.has_same_shape && drift.shape.base == drift.shape.head)
        drift.shape.head += " of other shapes";
      if (!gap.agrees && !drifting_) drifting_ = seen.observation.trial;
      differs |= !gap.agrees && !agree(base, head, of_verdict);
      nans = std::max(nans, results::share_of_nans(base));
      is_informative_ |= results::share_of_nans(base) < 1;
    }
    seen.observation.outcome = differs && nans == 0 ? Outcome::Differed : Outcome::Agreed;
    seen.observation.objections = {{Cause::Drift}};
  }

  void sum_up() {
    if (is_misfit_) {
      result_.warnings.emplace_back(
          "takes inputs of other shapes than base, so no input suits both.");
      return;
    }
    for (const match::PortPair port : pair_.matching.model_ports().outputs) {
      const Side side = port.head == kNone ? Side::Base : Side::Head;
      if (!match::on_both_sides(port))
        result_.unpaired_outputs.emplace_back(
            pair_[side].values[pair_[side].main().outputs[port[side]].value].name);
    }
    if (!is_informative_ && !drifts_.empty()) {
      result_.warnings.emplace_back(
          "gives only NaN at base on these inputs; give better ones under measure.inputs.");
      drifting_.reset();
      return;
    }
    result_.outputs = std::move(drifts_);
    result_.drifted = drifting_.has_value();
  }

  void time(const metrics::Thresholds& thresholds) {
    try {
      first_->modes = {Mode::Timed, Mode::Timed};
      const Observation warm_up = bench_.observe(*first_).observation;
      for (const Side side : kSides) {
        if (warm_up.errors[side]) throw RunError(*warm_up.errors[side]);
      }
      const auto rounds = warm_up.outcome == Outcome::NotRun ? std::vector<Sides<double>>()
                                                             : time_in_turn(bench_.runner);
      if (rounds.empty()) {
        result_.warnings.emplace_back("is too slow to be timed within measure.timeout.");
      } else {
        result_.latency = judge_latency(rounds, thresholds);
      }
    } catch (const RunError& error) {
      result_.warnings.push_back(fmt::format(
          "could not be timed: {}{}.", error.is_over_limit() ? "it passed " : "", error.what()));
    }
  }

  Bench& bench_;
  const Pair& pair_;
  const runtime::Settings& settings_;
  results::Tolerance tolerance_;
  Series& series_;
  const examples::Binding* given_ = nullptr;
  Measurement result_;
  std::optional<Trial> first_;     // that both sides ran
  std::optional<Trial> drifting_;  // the first
  std::vector<results::OutputDrift> drifts_;
  bool is_informative_ = false;
  bool is_misfit_ = false;
};

}  // namespace

Measurement measure(Bench& bench, const runtime::Settings& settings,
                    const metrics::Thresholds& thresholds, Series& series) {
  return Measurer(bench, settings, series).measure(thresholds);
}

}  // namespace archdiff::judge
