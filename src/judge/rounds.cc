// The records say which nodes may compute something else. trials/ plans what to run, runtime/ runs
// it, and results/ concludes from all that was seen. This goes round between them: first with the
// whole models, and then with a window around each edit, which is all that a large model gets.

#include "judge/rounds.h"

#include <algorithm>
#include <iterator>

#include "judge/amplify.h"
#include "judge/measure.h"
#include "judge/narrowing.h"
#include "judge/windows.h"
#include "results/effects.h"

namespace archdiff::judge {

using results::Verdict;

// A runtime may refuse an annotation, or a name that stands twice.
bool is_due(const Pair& pair, const trials::Edits& edits, const graph::DimSettings& dims) {
  const auto repeats_names = [&](Side side) {
    return std::ranges::contains(repeated_names(pair[side]), true);
  };
  const auto is_misdeclared = [&](const infer::SizePlan& plan) {
    return trials::is_newly_misdeclared(
        pair,
        infer::choose_sizes(pair.models, &pair.matching, {{}, dims.formulas, dims.ranges}, plan)
            .shapes);
  };
  return edits.any() || std::ranges::any_of(pair.diff.changes, results::needs_run) ||
         (repeats_names(Side::Head) && !repeats_names(Side::Base)) ||
         (trials::has_new_annotations(pair) &&
          std::ranges::any_of(infer::kUnlikePlans, is_misdeclared));
}

std::unique_ptr<Rounds> Rounds::run(const Pair& pair, const Sides<infer::Shapes>& shapes,
                                    const RunnerFor& runner_for, const Options& options, Aim aim) {
  const auto is_new = [&](const diff::Change& record) {
    return trials::holds_new_weight(pair, record);
  };
  const bool has_new_weights =
      aim != Aim::Running && std::ranges::any_of(pair.diff.changes, is_new);
  // New values beside a rewrite may be the old ones, folded together.
  if (!has_new_weights || may_be_folded(pair, trials::find_edits(pair, /*as_shipped=*/false))) {
    auto own =
        std::make_unique<Rounds>(pair, shapes, runner_for, options, aim, /*as_shipped=*/true);
    if (!has_new_weights || own->conclude().results.verdict == Verdict::Same ||
        trials::are_only_moved(pair))
      return own;
  }
  return std::make_unique<Rounds>(pair, shapes, runner_for, options, aim, /*as_shipped=*/false);
}

Rounds::Rounds(const Pair& pair, const Sides<infer::Shapes>& shapes, const RunnerFor& runner_for,
               const Options& options, Aim aim, bool as_shipped)
    : pair_(pair),
      options_(options),
      edits_(trials::find_edits(pair, as_shipped)),
      evidence_{.names_runtime = options.names_runtime, .is_of_running = aim == Aim::Running} {
  // What rounding loses is measured on the inputs of a lifted pair, even if that has no edit.
  const bool is_tried =
      options.gives_verdict && (aim != Aim::Files || is_due(pair, edits_, options.dims));
  if (!is_tried && options.measures == nullptr) return;
  workbench_.emplace(pair, shapes, edits_, runner_for, options);
  if (!is_tried) return;

  whole_ = try_whole(*bench(), aim);
  turned_ = whole_.turned;
  evidence_.is_misdeclared = whole_.is_misdeclared;
  evidence_.series = {whole_.plain, whole_.shipped};
  // Windows would only show how the two differ where base fails and head does not.
  if (aim != Aim::Running && conclude().results.cause != Cause::BaseFails)
    std::ranges::move(try_windows(*bench(), whole_, turned_), std::back_inserter(evidence_.series));
}

results::Measurement Rounds::measure(bool may_drift) {
  evidence_.may_drift = may_drift;
  Series& series = evidence_.series.emplace_back(Series::Scope::Measured);
  return judge::measure(*bench(), options_.settings, *options_.measures, series);
}

void Rounds::add_example(Observation seen) {
  // New weights differ anyway, and would put that on every other change.
  if (!workbench_ || !edits_.as_shipped) return;
  evidence_.series.push_back({Series::Scope::Measured, {std::move(seen)}});
}

results::Conclusion Rounds::conclude() const {
  return results::conclude(pair_, edits_, evidence_);
}

results::Results Rounds::complete(const results::Conclusion& conclusion,
                                  std::optional<Trial>& witness) {
  results::Results results = conclusion.results;
  if (!workbench_) return results;
  if (results.trials > 0 || conclusion.witness != nullptr || !whole_.plain.observations.empty())
    results.runtime_version = workbench_->runner->version();
  results.outputs = whole_.shifts;
  results.decisions =
      static_cast<std::uint32_t>(std::ranges::count_if(turned_, [&](const auto& each) {
        const NodeId partner = pair_.matching.nodes[each.first][each.second];
        return each.first == Side::Head || !turned_.contains({Side::Head, partner});
      }));
  if (results.verdict == Verdict::Different) {
    for (const graph::ValueId weight :
         workbench_->subject.weights.dropped_by(conclusion.blamed.base))
      results.unread.emplace_back(pair_[Side::Base].values[weight].name);
  }
  if (conclusion.witness == nullptr) return results;

  Narrowed narrowed{conclusion.witness->trial};
  if (results.cause != Cause::Drift) narrowed = narrow(*bench(), *conclusion.witness);
  results.when = std::move(narrowed.when);
  if (results.cause == Cause::ValuesDiffer && whole_.has_run())
    results.outputs = amplify(*bench(), conclusion.witness->trial, std::move(results.outputs));
  if (results.verdict == Verdict::Broken && !results.sizes.front().empty())
    results.sizes = {conclusion.witness->dims};
  witness = std::move(narrowed.trial);
  return results;
}

}  // namespace archdiff::judge
