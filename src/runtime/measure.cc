#include "runtime/measure.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <sched.h>

#include "infer/rule.h"
#include "runtime/drift.h"
#include "runtime/inputs.h"
#include "runtime/latency.h"
#include "runtime/session.h"
#include "runtime/tensor_file.h"

namespace archdiff::runtime {
namespace {

using Models = Sides<const graph::Model*>;
using Status = Measurement::Status;
using Kind = Isolated::Failure::Kind;

/// Tried in turn. Sizes above 1 show more: a softmax over one element hides any change before it.
constexpr std::array<Guess, 5> kGuesses{{{2, 8}, {1, 8}, {1, 1}, {1, 64}, {1, 512}}};

/// Ends a measurement early.
struct Stop : std::runtime_error {
  Stop(Status why, const std::string& reason) : runtime_error(reason), status(why) {}
  Status status;
};

/// Whether the runtime is to blame: it is older than the model's opset or IR version.
bool is_too_new(std::string_view message) {
  return message.contains("Unsupported model IR version") ||
         message.contains("Current official support for domain");
}

Stop stop_for(Side side, const SessionError& error, Status failure) {
  const char* verb = failure == Status::LoadFailed ? "load" : "run";
  if (is_too_new(error.what())) {
    const std::string_view message = error.what();
    const std::size_t gist = message.find("Current official");
    return {Status::NotMeasured,
            fmt::format("ONNX Runtime is too old for the opset or IR version of {}: {}",
                        name_of(side), message.substr(gist == std::string_view::npos ? 0 : gist))};
  }
  if (side == Side::Head && error.kind != Kind::OverLimit) return {failure, error.what()};
  return {Status::NotMeasured,
          fmt::format("{} does not {}: {}", name_of(side), verb, error.what())};
}

bool weights_differ(const std::vector<diff::Change>& changes) {
  return std::ranges::any_of(changes, [](const diff::Change& change) {
    return (change.tensor && change.tensor->is_weight) || weights_differ(change.changes);
  });
}

class Measurer {
 public:
  Measurer(Models models, const match::Matching& matching, const Settings& settings,
           Measurement& result)
      : models_(models), matching_(matching), settings_(settings), result_(result) {
    for (const auto& [name, path] : settings.inputs) given_.emplace(name, read_tensor_file(path));
  }

  void measure(const graph::DimValues& dims, const metrics::Thresholds& thresholds) {
    warn_of_unused_tensors();
    {
      const int core = sched_getcpu();
      Sides<Session> sessions{{*models_.base, settings_, core}, {*models_.head, settings_, core}};
      load(sessions);
      choose_inputs(sessions, dims);
      compare_outputs(sessions);
      if (settings_.latency) time(sessions, thresholds);
    }
    if (result_.drifted) trace_drift();
  }

 private:
  const std::string& output_name(Side side, std::size_t index) const {
    return models_[side]->values[models_[side]->main().outputs[index].value].name;
  }

  void warn_of_unused_tensors() {
    std::set<std::string_view> names;
    for (const Side side : kSides) {
      for (const graph::Port& port : models_[side]->main().inputs)
        names.insert(models_[side]->values[port.value].name);
    }
    for (const auto& [name, array] : given_) {
      if (!names.contains(name))
        result_.warnings.push_back(
            fmt::format("has no input {}, so that file was not used.", name));
    }
  }

  void load(Sides<Session>& sessions) {
    try {
      for (const Side side : kSides) result_.runtime_version = sessions[side].start();
    } catch (const SessionError& error) {
      throw Stop(Status::NotMeasured, error.what());
    }
    for (const Side side : kSides) {
      try {
        sessions[side].load();
      } catch (const SessionError& error) {
        throw stop_for(side, error, Status::LoadFailed);
      }
    }
  }

  void run(Sides<Session>& sessions, unsigned sample) {
    for (const Side side : kSides) {
      try {
        sessions[side].run(inputs_->feeds(side, settings_.seed, sample));
      } catch (const SessionError& error) {
        alive_ = error.kind == Kind::Refused;
        // Where head takes other inputs than base, the fault may be in what we made up for them.
        if (side == Side::Head && !inputs_->identical()) {
          throw Stop(Status::NotMeasured,
                     fmt::format("head does not run on its new inputs: {}", error.what()));
        }
        throw stop_for(side, error, Status::RunFailed);
      }
    }
  }

  /// Leaves the first sample run on both sides. Head is blamed only if no guess suits it.
  void choose_inputs(Sides<Session>& sessions, const graph::DimValues& dims) {
    std::optional<Stop> failure;
    std::set<graph::DimValues> tried;
    for (const Guess guess : kGuesses) {
      try {
        inputs_.emplace(models_, matching_, given_, dims, guess);
        if (!alive_ || !tried.insert(inputs_->dims()).second) continue;
        run(sessions, 0);
        result_.dims = inputs_->dims();
        return;
      } catch (const NoInput& error) {
        if (!failure) failure.emplace(Status::NotMeasured, error.what());
      } catch (const Stop& stop) {
        if (!failure || (failure->status == Status::NotMeasured && stop.status != failure->status))
          failure = stop;
      }
    }
    if (failure->status == Status::NotMeasured && tried.size() > 1) {
      result_.warnings.emplace_back(
          "may need its own sizes under dims, or tensors under measure.inputs.");
    }
    throw Stop(*failure);
  }

  void pair_outputs() {
    for (const match::PortPair pair : matching_.model_ports().outputs) {
      const Side side = pair.head == graph::kNone ? Side::Base : Side::Head;
      match::on_both_sides(pair)
          ? pairs_.push_back(pair)
          : result_.unpaired_outputs.push_back(output_name(side, pair[side]));
    }
  }

  void compare_outputs(Sides<Session>& sessions) {
    if (!inputs_->comparable()) {
      result_.warnings.emplace_back(
          "takes inputs of other shapes than base, so no input suits both.");
      return;
    }
    pair_outputs();
    std::vector<OutputDrift> outputs(pairs_.size());
    for (std::size_t i = 0; i < pairs_.size(); ++i)
      outputs[i].name = output_name(Side::Head, pairs_[i].head);
    result_.samples = inputs_->all_given() ? 1 : settings_.samples;
    bool informative = pairs_.empty();
    for (unsigned sample = 0; sample < result_.samples; ++sample) {
      if (sample > 0) run(sessions, sample);
      for (std::size_t i = 0; i < pairs_.size(); ++i) {
        informative |= add_drift(sessions.base.result(pairs_[i].base),
                                 sessions.head.result(pairs_[i].head), settings_, outputs[i]);
        if (outputs[i].drifted && !drifted_sample_) drifted_sample_ = sample;
      }
    }
    if (!informative) {
      result_.warnings.emplace_back(
          "gives only NaN at base on these inputs; give better ones under measure.inputs.");
      return;
    }
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      if (outputs[i].drifted && is_random(sessions.base, pairs_[i].base)) {
        result_.warnings.push_back(
            fmt::format("gives another {} at each run of base, so that output was not compared.",
                        outputs[i].name));
        continue;
      }
      if (outputs[i].drifted)
        drifted_values_.push_back(models_.head->main().outputs[pairs_[i].head].value);
      result_.outputs.push_back(std::move(outputs[i]));
    }
    result_.drifted = !drifted_values_.empty();
  }

  bool is_random(Session& base, std::size_t output) const {
    const auto draws = [](const graph::OpTraits* op) { return op->has(graph::Trait::Random); };
    if (std::ranges::none_of(models_.base->op_traits, draws)) return false;
    const Result before = base.result(output);
    base.time(1);
    return base.result(output) != before;
  }

  void time(Sides<Session>& sessions, const metrics::Thresholds& thresholds) {
    try {
      const auto rounds = time_in_turn(sessions);
      if (rounds.empty()) {
        result_.warnings.emplace_back("is too slow to be timed within measure.timeout.");
      } else {
        result_.latency = judge_latency(rounds, thresholds);
      }
    } catch (const SessionError& error) {
      result_.warnings.push_back(fmt::format("could not be timed: {}.", error.what()));
    }
  }

  void trace_drift() {
    const Sides<Feeds> feeds{inputs_->feeds(Side::Base, settings_.seed, *drifted_sample_),
                             inputs_->feeds(Side::Head, settings_.seed, *drifted_sample_)};
    try {
      result_.divergence = find_divergence(models_, matching_, feeds, drifted_values_, settings_);
    } catch (const SessionError& error) {
      result_.warnings.push_back(
          fmt::format("could not be traced to where it drifts: {}.", error.what()));
    }
  }

  Models models_;
  const match::Matching& matching_;
  const Settings& settings_;
  Measurement& result_;
  Feeds given_;
  std::optional<Inputs> inputs_;
  bool alive_ = true;                   // both processes still answer
  std::vector<match::PortPair> pairs_;  // of outputs
  std::optional<unsigned> drifted_sample_;
  std::vector<graph::ValueId> drifted_values_;  // of head
};

}  // namespace

Measurement measure(const graph::Model& base, const graph::Model& head,
                    const match::Matching& matching, const std::vector<diff::Change>& changes,
                    const Settings& settings, const graph::DimValues& dims,
                    const metrics::Thresholds& thresholds) {
  Measurement result{.status = Status::Measured,
                     .weights_differ = weights_differ(changes),
                     .atol = settings.atol,
                     .rtol = settings.rtol};
  try {
    Measurer({&base, &head}, matching, settings, result).measure(dims, thresholds);
  } catch (const Stop& stop) {
    result.status = stop.status;
    result.reason = stop.what();
  } catch (const SessionError& error) {
    result.status = Status::NotMeasured;
    result.reason = error.what();
  }
  result.regression = result.status == Status::LoadFailed || result.status == Status::RunFailed ||
                      (result.latency && result.latency->verdict == metrics::Verdict::Regression);
  return result;
}

}  // namespace archdiff::runtime
