// No one tolerance both forgives 4 bits and sees a wrong constant. So a pair that rounds, on either
// side, is asked three things apart:
//
//   Is it the same function?       Both sides are lifted to float32, and judged as any pair is.
//   Do the files run?              They are run as they are, and their values do not count.
//   How much does rounding lose?   It is put back into the lifted models.

#include "judge/judge.h"

#include <algorithm>
#include <ranges>

#include "judge/examples.h"
#include "judge/file_effects.h"
#include "judge/losses.h"
#include "judge/rounds.h"
#include "judge/witness.h"
#include "results/effects.h"
#include "results/overflow.h"

namespace archdiff::judge {
namespace {

using precision::Grain;
using results::Conclusion;
using results::Results;
using results::Verdict;

Judgement judge_files(const Pair& pair, const Sides<infer::Shapes>& shapes,
                      const RunnerFor& runner_for, const Options& options) {
  const auto rounds = Rounds::run(pair, shapes, runner_for, options, Aim::Files);
  Judgement judgement;
  if (options.measures != nullptr) judgement.measurement = rounds->measure(/*may_drift=*/false);
  if (!options.gives_verdict) return judgement;
  std::vector<Tally> tallies;
  if (!options.examples.empty() && !pair.diff.changes.empty()) {
    Workbench own(pair, shapes, runner_for, options);
    Meter meter(own.bench);
    tallies = run_examples(meter);
    // A small model has had them among its trials.
    if (!can_run_whole(own.subject)) weigh_examples(tallies, own.bench, *rounds, /*compares=*/true);
  }
  Conclusion conclusion = rounds->conclude();
  std::optional<Trial> witness;
  Results& results = judgement.results.emplace(rounds->complete(conclusion, witness));
  results.examples = describe_examples(pair, options.examples, tallies);
  if (witness) results.witness = write_witness(*rounds->bench(), *witness, options);
  judgement.effects = std::move(conclusion.effects);
  return judgement;
}

class RoundingJudge {
 public:
  /// `grain` is the coarsest that either side has.
  RoundingJudge(const Pair& files, const Sides<infer::Shapes>& shapes, const RunnerFor& runner_for,
                const Options& options, Grain grain)
      : files_(files),
        runner_for_(runner_for),
        options_(options),
        lifted_(files, shapes, options),
        function_(Rounds::run(lifted_.pair, lifted_.shapes, runner_for, options, Aim::Function)),
        running_(Rounds::run(files, shapes, runner_for, options, Aim::Running)) {
    Grain changed = Grain::Exact;
    for (const diff::Change& record : files.diff.changes)
      changed = std::max(changed, grain_of(files, record));
    changes_precision_ = changed != Grain::Exact;
    limit_ = results::loss_limit(changes_precision_ ? changed : grain, options.limits);
  }

  Judgement judge() && {
    Judgement judgement;
    if (changes_precision_) judgement.overflow = find_overflow();
    if (options_.measures != nullptr) judgement.measurement = running_->measure(changes_precision_);
    if (!options_.examples.empty()) measure_examples();
    judge_function();
    judge_running();
    if (results_.verdict == Verdict::Same &&
        (changes_precision_ || running_->whole().has_drifted)) {
      judge_loss();
      judge_examples();
    }
    results_.examples = describe_examples(files_, options_.examples, examples_);
    if (witness_ && !options_.witness_root.empty()) write();
    fill_in_effects();
    judgement.results = std::move(results_);
    judgement.effects = std::move(effects_);
    return judgement;
  }

 private:
  std::optional<results::Overflow> find_overflow() {
    const std::vector<Observation>& tried = running_->whole().plain.observations;
    const auto ran = std::ranges::find_if(tried, [](const Observation& seen) {
      return seen.outcome != Outcome::NotRun && seen.trial.piece && !seen.errors.base;
    });
    // How large values get says nothing where the weights are made up.
    if (ran == tried.end() || ran->trial.piece->weights == trials::WeightsUsed::Seeded)
      return std::nullopt;
    Trial trial = ran->trial;
    trial.keeps_all = true;
    return results::find_overflow(files_, running_->bench()->observe(trial).values.base,
                                  *trial.sizing);
  }

  /// Of a large model, only the files themselves fit into memory.
  void measure_examples() {
    Bench& own = *running_->bench();
    if (can_run_whole(function_->bench()->subject)) {
      rounded_.emplace(lifted_, precision::Rounding::PutBack, runner_for_, options_);
      examples_ = run_examples(rounded_->meter);
    } else {
      Meter meter(own);
      examples_ = run_examples(meter);
      weigh_examples(examples_, own, *running_, /*compares=*/false);
    }
  }

  void judge_function() {
    const Conclusion conclusion = function_->conclude();
    results_ = function_->complete(conclusion, witness_);
    witness_bench_ = function_->bench();
    effects_ = effects_on_files(files_, lifted_, conclusion.effects);
    if (const auto [side, node] = conclusion.node; node != kNone)
      results_.node = results::describe(files_[side], lifted_.sides[side].nodes[node]);

    const bool does_not_load = std::ranges::contains(
        std::array{Cause::HeadDoesNotLoad, Cause::BaseFails, Cause::BothFail}, results_.cause);
    if (!does_not_load || !running_->whole().has_run()) return;
    object({Cause::NotLifted, fmt::format(": {}", results_.reason)});
    witness_.reset();
    for (Verdict& effect : effects_ | std::views::values)
      effect = std::min(effect, Verdict::Unknown);
  }

  void judge_running() {
    const Conclusion conclusion = running_->conclude();
    if (conclusion.results.verdict <= results_.verdict) return;
    witness_.reset();
    results_ = running_->complete(conclusion, witness_);
    witness_bench_ = running_->bench();
    for (const auto& [record, effect] : conclusion.effects) {
      if (effect == results_.verdict) effects_[record] = effect;
    }
  }

  void judge_loss() {
    results::LossLimit limit = limit_;
    // Noise is full of near ties, so real inputs have the say on which class wins.
    if (!examples_.empty()) limit.top1 = 0;
    const Losses& losses = losses_ =
        measure_losses(lifted_, *function_, limit, runner_for_, options_);
    results_.outputs = losses.outputs;
    // A rewrite of a model that rounds moves its outputs a little, and is still the same.
    if (!changes_precision_ && !losses.witness &&
        (losses.outputs.empty() || losses.outputs.front().relative <= limit_.output / 2))
      return;
    results_.verdict = Verdict::Close;
    if (losses.outputs.empty() && !losses.why_unmeasured.empty())
      results_.reason = "what rounding loses was not measured, as " + losses.why_unmeasured;
    if (losses.lossiest != kNone)
      results_.node = results::describe(files_[Side::Head], losses.lossiest);
    if (!losses.objection) return;
    object(*losses.objection);
    if (!losses.witness) return results_.node.clear();
    results_.when = losses.when;
    witness_ = losses.witness;
    witness_bench_ = &losses.models->workbench.bench;
  }

  /// They also settle what generated inputs left open.
  void judge_examples() {
    bool is_objected = false;
    for (const auto& [example, tally] : std::views::zip(options_.examples, examples_)) {
      if (tally.compared.empty() || results_.verdict == Verdict::Different) continue;
      const auto excess = tally.excess(limit_);
      if (!excess && is_objected) continue;
      is_objected |= excess.has_value();
      if (excess || results_.cause || results_.outputs.empty()) {
        results_.outputs = tally.shifts();
        results_.verdict = results_.cause ? Verdict::Close : results_.verdict;
        results_.cause.reset();
        results_.reason = results_.remedy = {};
      }
      if (!excess) continue;
      object(excess->first);
      if (results_.verdict != Verdict::Different) continue;
      results_.when = "on the example " + example.example->name;
      witness_ = excess->second;
      witness_bench_ = rounded_ ? &rounded_->workbench.bench : running_->bench();
    }
  }

  void object(const results::Objection& objection) {
    results_.verdict = verdict_of(objection.cause);
    results_.cause = objection.cause;
    results_.reason = reason_for(objection.cause, objection.side, objection.detail);
    results_.remedy = remedy_for(objection.cause);
  }

  /// For the user's own files, if they show it too.
  void write() {
    Bench& own = *running_->bench();
    if (witness_bench_ != &own && witness_->piece->is_whole() &&
        witness_->piece->weights <= trials::WeightsUsed::Own) {
      const auto piece = std::make_shared<const trials::Piece>(trials::whole_models(files_));
      const Trial trial = own.inputs.trial_of(piece, witness_->scenario);
      Seen seen = own.observe(trial);
      seen.standard.tolerance.loss = limit_.output;
      const bool is_broken = results_.verdict == Verdict::Broken;
      if (seen.has_values() && is_broken == seen.observation.errors.head.has_value() &&
          (is_broken || !seen.standard.agrees(piece->exits, seen.values))) {
        witness_ = trial;
        witness_bench_ = &own;
      }
    }
    results_.witness = write_witness(*witness_bench_, *witness_, options_);
  }

  /// What no record of the lifted pair is to blame for lies with the rounding.
  void fill_in_effects() {
    const Verdict verdict = results_.verdict;
    const bool is_explained = std::ranges::contains(effects_ | std::views::values, verdict);
    const Verdict least =
        changes_precision_ || verdict == Verdict::Close ? Verdict::Close : Verdict::Same;
    for_each_record(files_.diff.changes, [&](const diff::Change& record) {
      const bool rounds = !changes_precision_ || !effects_.contains(&record) ||
                          grain_of(files_, record) != Grain::Exact;
      Verdict& effect = effects_[&record];
      const bool is_of_nodes = record.base || record.head || record.function;
      if (is_of_nodes || grain_of(files_, record) != Grain::Exact) effect = std::max(effect, least);
      if (!is_explained && rounds) effect = std::max(effect, verdict);
    });
  }

  const Pair& files_;
  const RunnerFor& runner_for_;
  const Options& options_;
  LiftedPair lifted_;
  std::unique_ptr<Rounds> function_;
  std::unique_ptr<Rounds> running_;
  Losses losses_;
  std::optional<Rounded> rounded_;  // for the examples
  std::vector<Tally> examples_;
  bool changes_precision_ = false;
  results::LossLimit limit_;

  Results results_;
  results::Effects effects_;
  std::optional<Trial> witness_;
  Bench* witness_bench_ = nullptr;
};

}  // namespace

Judgement judge(const Pair& pair, const Sides<infer::Shapes>& shapes, const RunnerFor& runner_for,
                const Options& options) {
  if (!options.gives_verdict && options.measures == nullptr) return {};
  const Grain grain =
      options.gives_verdict && !pair.diff.changes.empty()
          ? std::max(precision::grain_of(pair[Side::Base]), precision::grain_of(pair[Side::Head]))
          : Grain::Exact;
  if (grain == Grain::Exact ||
      !is_due(pair, trials::find_edits(pair, /*as_shipped=*/false), options.dims))
    return judge_files(pair, shapes, runner_for, options);
  return RoundingJudge(pair, shapes, runner_for, options, grain).judge();
}

}  // namespace archdiff::judge
