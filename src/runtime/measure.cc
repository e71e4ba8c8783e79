#include "runtime/measure.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <sched.h>

#include "infer/rule.h"
#include "runtime/drift.h"
#include "runtime/latency.h"
#include "runtime/samples.h"
#include "runtime/session.h"

namespace archdiff::runtime {
namespace {

using Models = Sides<const graph::Model*>;
using Status = Measurement::Status;
using Kind = RunError::Kind;

/// Ends a measurement early.
struct Stop : std::runtime_error {
  Stop(Status why, const std::string& reason) : runtime_error(reason), status(why) {}
  Status status;
};

Stop stop_for(Side side, const RunError& error) {
  if (side == Side::Head && error.blames_model())
    return {error.at_load ? Status::LoadFailed : Status::RunFailed, error.what()};
  return {Status::NotMeasured,
          error.kind == Kind::Unsupported
              ? fmt::format("ONNX Runtime is too old for {}: {}", name_of(side), error.what())
              : fmt::format("{} does not {}: {}", name_of(side), error.at_load ? "load" : "run",
                            error.what())};
}

bool weights_differ(const std::vector<diff::Change>& changes) {
  return std::ranges::any_of(changes, [](const diff::Change& change) {
    return (change.tensor && change.tensor->is_weight) || weights_differ(change.changes);
  });
}

class Measurer {
 public:
  Measurer(Models models, const match::Matching& matching, const Samples& samples, const Host& host,
           const Settings& settings, Measurement& result)
      : models_(models),
        matching_(matching),
        samples_(samples),
        host_(host),
        settings_(settings),
        result_(result) {}

  void measure(const metrics::Thresholds& thresholds) {
    for (const std::string& name : samples_.unused_tensors())
      result_.warnings.push_back(fmt::format("has no input {}, so that file was not used.", name));
    {
      const int core = sched_getcpu();
      Sides<Worker> workers{{host_, settings_, core}, {host_, settings_, core}};
      result_.runtime_version = workers.base.version();
      Sides<Session> sessions{
          {workers.base, Side::Base, *models_.base, matching_, /*optimize=*/true},
          {workers.head, Side::Head, *models_.head, matching_, /*optimize=*/true}};
      compare_outputs(sessions);
      if (settings_.latency) time(sessions, workers, thresholds);
    }
    if (result_.drifted) trace_drift();
  }

 private:
  const graph::Port& output(Side side, match::PortPair pair) const {
    return models_[side]->main().outputs[pair[side]];
  }

  Values run(Sides<Session>& sessions, Side side, const Sample& sample) const {
    return sessions[side].run({.nodes = models_[side]->main().nodes,
                               .outputs = output_values(*models_[side]),
                               .as_declared = true},
                              sample.feeds[side]);
  }

  /// Base alone chooses the sizes: where it runs, head has to.
  void compare_outputs(Sides<Session>& sessions) {
    std::vector<SamplePlan> plans = Samples::plans(/*is_given=*/true);
    std::optional<Stop> failure;
    for (std::size_t next = 0; next < plans.size() && result_.samples < settings_.samples; ++next) {
      std::optional<Sample> sample;
      Values base;
      try {
        sample = samples_.make(plans[next]);
        base = run(sessions, Side::Base, *sample);
      } catch (const NoInput& error) {
        if (!failure)
          failure.emplace(Status::NotMeasured,
                          std::string(error.what()) + "; give it under measure.inputs");
        continue;
      } catch (const RunError& error) {
        if (error.kind != Kind::Refused || error.at_load) throw stop_for(Side::Base, error);
        if (!failure) failure = stop_for(Side::Base, error);
        continue;
      }
      if (!first_) result_.dims = sample->dims();
      add_sample(base, run_head(sessions, *sample), *sample);
      if (sample->is_all_given) plans.clear();
      // More samples than plans take the same sizes again, with other values.
      if (!plans.empty() && !plans[next].is_spare && settings_.samples > kPlainPlans) {
        plans.push_back(plans[next]);
        plans.back().number += kPlainPlans * static_cast<unsigned>(plans.size());
      }
      if (!first_) first_ = std::move(sample);
    }
    if (!first_) {
      result_.warnings.emplace_back(
          "may need its own sizes under dims, or tensors under measure.inputs.");
      throw Stop(*failure);
    }
    conclude();
  }

  Values run_head(Sides<Session>& sessions, const Sample& sample) {
    try {
      return run(sessions, Side::Head, sample);
    } catch (const RunError& error) {
      result_.dims = sample.dims();
      result_.samples = 0;
      // Where head takes other inputs than base, the fault may be in what we made up for them.
      const bool same_inputs =
          sample.misfit.empty() &&
          std::ranges::all_of(matching_.model_ports().inputs, match::on_both_sides);
      if (same_inputs || error.at_load) throw stop_for(Side::Head, error);
      throw Stop(Status::NotMeasured,
                 fmt::format("head does not run on its new inputs: {}", error.what()));
    }
  }

  void add_sample(const Values& base, const Values& head, const Sample& sample) {
    ++result_.samples;
    for (const match::PortPair pair :
         matching_.model_ports().outputs | std::views::filter(match::on_both_sides)) {
      const graph::ValueId value = output(Side::Head, pair).value;
      if (!sample.misfit.empty()) return;
      OutputDrift& drift =
          drifts_.try_emplace(pair.head, std::string(models_.head->values[value].name))
              .first->second;
      informative_ |=
          add_drift(base.at(output(Side::Base, pair).value), head.at(value), settings_, drift);
      if (drift.drifted && !drifted_feeds_) drifted_feeds_ = sample.feeds;
    }
  }

  void conclude() {
    if (!first_->misfit.empty()) {
      result_.samples = 0;
      result_.warnings.emplace_back(
          "takes inputs of other shapes than base, so no input suits both.");
      return;
    }
    for (const match::PortPair pair : matching_.model_ports().outputs) {
      const Side side = pair.head == graph::kNone ? Side::Base : Side::Head;
      if (!match::on_both_sides(pair))
        result_.unpaired_outputs.emplace_back(models_[side]->values[output(side, pair).value].name);
    }
    if (!informative_ && !drifts_.empty()) {
      result_.warnings.emplace_back(
          "gives only NaN at base on these inputs; give better ones under measure.inputs.");
      return;
    }
    for (auto& [position, drift] : drifts_) {
      if (drift.drifted) drifted_values_.push_back(models_.head->main().outputs[position].value);
      result_.outputs.push_back(std::move(drift));
    }
    result_.drifted = !drifted_values_.empty();
  }

  void time(Sides<Session>& sessions, Sides<Worker>& workers,
            const metrics::Thresholds& thresholds) {
    try {
      for (const Side side : kSides) run(sessions, side, *first_);
      const auto rounds = time_in_turn(workers);
      if (rounds.empty()) {
        result_.warnings.emplace_back("is too slow to be timed within measure.timeout.");
      } else {
        result_.latency = judge_latency(rounds, thresholds);
      }
    } catch (const RunError& error) {
      result_.warnings.push_back(fmt::format("could not be timed: {}.", error.what()));
    }
  }

  void trace_drift() {
    try {
      result_.divergence =
          find_divergence(models_, matching_, *drifted_feeds_, drifted_values_, host_, settings_);
    } catch (const RunError& error) {
      result_.warnings.push_back(
          fmt::format("could not be traced to where it drifts: {}.", error.what()));
    }
  }

  static constexpr unsigned kPlainPlans = 3;

  Models models_;
  const match::Matching& matching_;
  const Samples& samples_;
  const Host& host_;
  const Settings& settings_;
  Measurement& result_;
  std::optional<Sample> first_;                  // that base ran on
  std::map<std::uint32_t, OutputDrift> drifts_;  // by head's position
  bool informative_ = false;
  std::optional<Sides<Feeds>> drifted_feeds_;
  std::vector<graph::ValueId> drifted_values_;  // of head
};

}  // namespace

Measurement measure(const graph::Model& base, const graph::Model& head,
                    const match::Matching& matching, const std::vector<diff::Change>& changes,
                    const Host& host, const Settings& settings, const graph::DimSettings& dims,
                    const metrics::Thresholds& thresholds) {
  Measurement result{.status = Status::Measured,
                     .weights_differ = weights_differ(changes),
                     .atol = settings.atol,
                     .rtol = settings.rtol};
  try {
    const Samples samples({&base, &head}, matching, dims, settings);
    Measurer({&base, &head}, matching, samples, host, settings, result).measure(thresholds);
  } catch (const Stop& stop) {
    result.status = stop.status;
    result.reason = stop.what();
  } catch (const RunError& error) {
    result.status = Status::NotMeasured;
    result.reason = error.what();
  }
  result.regression = result.status == Status::LoadFailed || result.status == Status::RunFailed ||
                      (result.latency && result.latency->verdict == metrics::Verdict::Regression);
  return result;
}

}  // namespace archdiff::runtime
