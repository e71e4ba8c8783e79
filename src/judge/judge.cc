// The records say which nodes may compute something else. trials/ plans what to run, runtime/ runs
// it, and results/ concludes from all that was seen. This folder goes round between them: first
// with the whole models, and then with a window around each edit, which is all that a large model
// gets.
#include "judge/judge.h"

#include <algorithm>
#include <ranges>

#include "judge/measure.h"
#include "judge/narrowing.h"
#include "judge/windows.h"
#include "judge/witness.h"
#include "results/conclude.h"
#include "results/effects.h"

namespace archdiff::judge {
namespace {

using results::Verdict;

/// A runtime may refuse what no record tells of: an annotation, or a name that stands twice.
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

class Judge {
 public:
  Judge(const Pair& pair, const Sides<infer::Shapes>& shapes, runtime::Runner& runner,
        const Options& options, bool as_shipped)
      : pair_(pair),
        options_(options),
        edits_(trials::find_edits(pair, as_shipped)),
        evidence_{.names_runtime = options.names_runtime} {
    const bool is_tried = options.gives_verdict && is_due(pair, edits_, options.dims);
    if (!is_tried && options.measures == nullptr) return;
    subject_.emplace(pair, edits_, shapes);
    inputs_.emplace(*subject_, options.dims, options.settings);
    bench_.emplace(*subject_, *inputs_, runner);
    if (!is_tried) return;

    whole_ = try_whole(*bench_);
    turned_ = whole_.turned;
    evidence_.is_misdeclared = whole_.is_misdeclared;
    evidence_.series = {whole_.plain, whole_.shipped};
    if (has_anything_to_add())
      std::ranges::move(try_windows(*bench_, whole_, turned_),
                        std::back_inserter(evidence_.series));
  }

  Verdict verdict() const { return conclude(pair_, edits_, evidence_).results.verdict; }

  Judgement finish() && {
    Judgement judgement{.overflow = whole_.overflow};
    if (options_.measures != nullptr) {
      Series series{Series::Scope::Measured};
      judgement.measurement = measure(*bench_, options_.settings, *options_.measures, series);
      evidence_.series.push_back(std::move(series));
    }
    if (!options_.gives_verdict) return judgement;

    results::Conclusion conclusion = conclude(pair_, edits_, evidence_);
    results::Results& results = judgement.results.emplace(std::move(conclusion.results));
    judgement.effects = std::move(conclusion.effects);
    if (!bench_) return judgement;
    if (results.trials > 0 || conclusion.witness != nullptr || !whole_.plain.observations.empty())
      results.runtime_version = bench_->runner.version();
    results.outputs = whole_.shifts;
    results.decisions =
        static_cast<std::uint32_t>(std::ranges::count_if(turned_, [&](const auto& each) {
          const NodeId partner = pair_.matching.nodes[each.first][each.second];
          return each.first == Side::Head || !turned_.contains({Side::Head, partner});
        }));
    if (results.verdict == Verdict::Close && whole_.lossiest != kNone)
      results.node = results::describe(pair_[Side::Head], whole_.lossiest);
    if (results.verdict == Verdict::Different) {
      for (const graph::ValueId weight : subject_->weights.dropped_by(conclusion.blamed.base))
        results.unread.emplace_back(pair_[Side::Base].values[weight].name);
    }
    if (conclusion.witness != nullptr) add_witness(*conclusion.witness, results);
    return judgement;
  }

 private:
  /// Windows would only show how the two differ where base fails and head does not.
  bool has_anything_to_add() const {
    const results::Evidence so_far{{whole_.plain, whole_.shipped}};
    return conclude(pair_, edits_, so_far).results.cause != Cause::BaseFails;
  }

  void add_witness(const Observation& witness, results::Results& results) {
    Narrowed narrowed{witness.trial};
    if (results.cause != Cause::Drift) narrowed = narrow(*bench_, witness);
    results.when = std::move(narrowed.when);
    if (results.verdict == Verdict::Broken && !results.sizes.front().empty())
      results.sizes = {witness.dims};
    if (!options_.witness_root.empty())
      results.witness = write_witness(pair_, *inputs_, narrowed.trial, options_.witness_root,
                                      options_.witness_folder);
  }

  const Pair& pair_;
  const Options& options_;
  trials::Edits edits_;
  std::optional<trials::Subject> subject_;
  std::optional<trials::Inputs> inputs_;
  std::optional<Bench> bench_;
  WholeRounds whole_;
  std::set<std::pair<Side, NodeId>> turned_;
  results::Evidence evidence_;
};

}  // namespace

Judgement judge(const Pair& pair, const Sides<infer::Shapes>& shapes, runtime::Runner& runner,
                const Options& options) {
  if (!options.gives_verdict && options.measures == nullptr) return {};
  const auto is_new = [&](const diff::Change& record) {
    return trials::holds_new_weight(pair, record);
  };
  const bool has_new_weights = std::ranges::any_of(pair.diff.changes, is_new);
  // New values beside a rewrite may be the old ones, folded together.
  if (!has_new_weights || may_be_folded(pair, trials::find_edits(pair, /*as_shipped=*/false))) {
    Judge own(pair, shapes, runner, options, /*as_shipped=*/true);
    if (!has_new_weights || own.verdict() <= Verdict::Close || trials::are_only_moved(pair))
      return std::move(own).finish();
  }
  return Judge(pair, shapes, runner, options, /*as_shipped=*/false).finish();
}

}  // namespace archdiff::judge
