// The records say which nodes may compute something else. Models that are small enough are run from
// end to end (whole.h), and each edit is also run in a window of its own (sites.h), which is all
// that a large model gets. Wherever values part, blame.h finds the edits that are the cause.
#include "results/judge.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "results/breakage.h"
#include "results/effects.h"
#include "results/sites.h"
#include "results/whole.h"

namespace archdiff::results {
namespace {

using runtime::Sample;
using runtime::SamplePlan;

class Judge {
 public:
  Judge(const Pair& pair, const Options& options, bool as_shipped)
      : pair_(pair),
        options_(options),
        as_shipped_(as_shipped),
        edits_(find_edits(pair, as_shipped)),
        weights_(pair, as_shipped),
        runner_(pair, weights_, options.host, options.settings),
        tally_(pair, edits_) {}

  Judgement judge(const Sides<infer::Shapes>& shapes) && {
    if (edits_.loss > 0) tally_.add({Verdict::Close});
    const std::vector<std::string>& absent = pair_[Side::Head].absent_files;
    const bool has_lost_files =
        !absent.empty() && pair_[Side::Base].absent_files.empty() &&
        std::ranges::all_of(pair_[Side::Base].tensors, &graph::Tensor::has_data);
    if (has_lost_files)
      tally_.add({Verdict::Broken,
                  fmt::format("head's data file {} is missing", fmt::join(absent, ", "))});
    const bool is_due = edits_.any() || std::ranges::any_of(pair_.diff.changes, needs_run) ||
                        is_newly_misdeclared(pair_, shapes) ||
                        (repeats_names(Side::Head) && !repeats_names(Side::Base));
    if (is_due) run();

    Effects effects = effects_of_records(pair_, edits_, as_shipped_, tally_);
    if (tally_.results.verdict == Verdict::Different && edits_.misplaced != kNone &&
        !std::ranges::contains(effects | std::views::values, Verdict::Different))
      tally_.results.reason = fmt::format("the weight {} is now read where another one was",
                                          pair_[Side::Head].values[edits_.misplaced].name);
    tally_.results.weights = runner_.weights_used();
    tally_.results.runtime_version = runner_.version();
    return {std::move(tally_.results), std::move(effects), std::move(tally_.overflow)};
  }

 private:
  bool repeats_names(Side side) const {
    return std::ranges::contains(repeated_names(pair_[side]), true);
  }

  /// Our own sizes come first: the user's may be large, and are one choice only.
  std::vector<SamplePlan> plans(const runtime::Samples& samples) const {
    // Values beyond a calibration's range say nothing, so real ones replace ours.
    const bool only_given = edits_.loss > 0 && samples.has_given_tensors();
    std::vector<SamplePlan> plans = runtime::Samples::plans(only_given);
    if (samples.has_given_sizes() && !only_given) {
      plans.push_back(runtime::Samples::plans(/*is_given=*/true).front());
    }
    return plans;
  }

  void run() {
    constexpr std::size_t kEnough = 3;
    const runtime::Samples samples(pair_.models, pair_.matching, options_.dims, options_.settings);
    WholeJudge whole(context_);
    std::optional<Outcome> obstacle;
    std::vector<Sample> unrun;
    std::optional<Sample> compared;
    std::size_t tried = 0;
    for (const SamplePlan& plan : plans(samples)) {
      if (plan.is_spare && tried >= kEnough) continue;
      try {
        Sample sample = samples.make(plan);
        const bool is_small = can_run_whole(pair_, sample);
        // Windows are run once for each set of sizes, and without symbols there is only one.
        const bool is_last = !is_small && sample.dims().empty();
        if (is_small && whole.judge(sample)) {
          ++tried;
          if (whole.has_compared()) {
            if (!compared) compared = std::move(sample);
            continue;
          }
        } else if (!is_small) {
          ++tried;
        }
        if (std::ranges::none_of(sample.sized.shapes.base.faults, &infer::Fault::is_certain) &&
            unrun.size() < kEnough)
          unrun.push_back(std::move(sample));
        if (is_last) break;
      } catch (const runtime::NoInput& error) {
        if (!obstacle)
          obstacle = {Verdict::Unknown, error.what(),
                      "Give it under measure.inputs in .archdiff.yml."};
      }
    }
    if (compared) {
      judge_sites(context_, *compared, std::nullopt);
      // Where base ran at few sizes, its parts may run at more.
      for (const Sample& sample : unrun) {
        if (tally_.results.sizes.size() < kEnough) judge_sites(context_, sample, std::nullopt);
      }
      whole.conclude();
    } else {
      judge_in_parts(unrun, whole.obstacle() ? whole.obstacle() : obstacle);
    }
  }

  /// The model is too large, or `obstacle` kept it from running.
  void judge_in_parts(const std::vector<Sample>& samples, const std::optional<Outcome>& obstacle) {
    for (const Sample& sample : samples) add_faults(sample);
    if (samples.empty() || !samples.front().misfit.empty()) {
      tally_.add_for_all(obstacle.value_or(Outcome{Verdict::Unknown, "no input suits both sides",
                                                   "Export both sides with the same input shapes, "
                                                   "or give sizes under dims in .archdiff.yml."}));
      return;
    }
    // Windows can clear a model only where it has no more to go wrong than its edits.
    const bool rests_on_edits =
        edits_.any() && !is_newly_misdeclared(pair_, samples.front().sized.shapes);
    if (obstacle && !rests_on_edits) tally_.add_for_all(*obstacle);
    if (!obstacle && is_newly_misdeclared(pair_, samples.front().sized.shapes))
      tally_.add({Verdict::Unknown, "head declares a type or a shape that it does not compute",
                  "Run ONNX's shape inference on it, or --measure."});
    for (const Sample& sample : samples) {
      if (!std::ranges::contains(tally_.results.sizes, sample.dims())) {
        if (tally_.results.verdict != Verdict::Broken)
          tally_.results.sizes.push_back(sample.dims());
        judge_sites(context_, sample,
                    obstacle.value_or(Outcome{
                        Verdict::Unknown,
                        "the model is too large to run whole, and a change cannot be judged apart",
                        "Export it with fewer or smaller layers as well."}));
      }
    }
    if (runner_.version().empty() && tally_.results.verdict != Verdict::Broken)
      tally_.results.sizes.clear();
  }

  /// What inference alone shows.
  void add_faults(const Sample& sample) {
    const auto fault =
        std::ranges::find_if(sample.sized.shapes.head.faults, &infer::Fault::is_certain);
    if (fault == sample.sized.shapes.head.faults.end() ||
        !sample.sized.shapes.base.faults.empty() || !sample.misfit.empty())
      return;
    add_breakage(
        context_, sample,
        fmt::format("{} cannot take {}", pair_[Side::Head].op_of(fault->node).type, fault->inputs),
        fault->node, fault->shapes.has_value());
  }

  const Pair& pair_;
  const Options& options_;
  bool as_shipped_;
  Edits edits_;
  Weights weights_;
  Runner runner_;
  Tally tally_;
  Context context_{pair_, edits_, weights_, runner_, tally_};
};

}  // namespace

Judgement judge(const Pair& pair, const Sides<infer::Shapes>& shapes, const Options& options) {
  const auto is_new = [&](const diff::Change& record) { return holds_new_weight(pair, record); };
  if (std::ranges::none_of(pair.diff.changes, is_new))
    return Judge(pair, options, /*as_shipped=*/true).judge(shapes);

  if (may_be_folded(pair, find_edits(pair, /*as_shipped=*/false))) {
    Judgement folded = Judge(pair, options, /*as_shipped=*/true).judge(shapes);
    if (folded.results.verdict <= Verdict::Close || are_only_moved(pair)) return folded;
  }
  return Judge(pair, options, /*as_shipped=*/false).judge(shapes);
}

void add_measurement(const runtime::Measurement& measurement, Results& results) {
  using Status = runtime::Measurement::Status;
  const auto raise = [&](Verdict verdict, std::string reason) {
    if (verdict <= results.verdict) return;
    results = {.verdict = verdict,
               .reason = std::move(reason),
               .weights = WeightsUsed::Own,
               .sizes = {measurement.dims},
               .runtime_version = measurement.runtime_version};
  };
  if (measurement.status == Status::LoadFailed || measurement.status == Status::RunFailed)
    raise(Verdict::Broken, measurement.reason);
  // The measurement's tolerance is not meant for fewer bits.
  if (measurement.drifted && results.verdict != Verdict::Close)
    raise(Verdict::Different, "as shipped, outputs drift beyond measure.atol and measure.rtol");
}

}  // namespace archdiff::results
