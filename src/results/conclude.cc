#include "results/conclude.h"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "precision/lift.h"
#include "results/effects.h"

namespace archdiff::results {
namespace {

using Outcome = Observation::Outcome;
using Scope = Series::Scope;
using runtime::RunError;

/// Below this share of a limit, base stays far from it.
constexpr double kFarBelow = 0.25;

/// What a failure says when it is not the model's.
std::optional<Cause> obstacle_of(const RunError& error) {
  switch (error.kind) {
    case RunError::Kind::NoRuntime: return Cause::NoRuntime;
    case RunError::Kind::Unsupported: return Cause::Unsupported;
    case RunError::Kind::NoValues: return Cause::NoValues;
    case RunError::Kind::Interrupted: return Cause::Interrupted;
    case RunError::Kind::OutOfTime: return Cause::OutOfTime;
    case RunError::Kind::OutOfMemory: return Cause::OutOfMemory;
    default: return std::nullopt;
  }
}

/// Why base gave a trial no answer. That is no objection while other trials have one.
std::optional<Objection> silence_of(const Observation& seen) {
  if (const auto& error = seen.errors.base) {
    const Cause cause =
        obstacle_of(*error).value_or(seen.errors.head ? Cause::BothFail : Cause::BaseFails);
    if (error->is_over_limit() || cause == Cause::Interrupted) return std::nullopt;
    return Objection{cause, error->what(), {}, Side::Base};
  }
  const bool lacks_input =
      seen.outcome == Outcome::NotRun && seen.objections.front().cause == Cause::NoInput;
  if (seen.outcome == Outcome::Void || lacks_input) return seen.objections.front();
  return std::nullopt;
}

bool has_compared(const Series& series) {
  return std::ranges::any_of(series.observations, &Observation::is_telling);
}

/// Why nothing in a series was compared.
Objection silence_of(const Series& series) {
  std::optional<Objection> first;
  for (const Observation& seen : series.observations) {
    const std::optional<Objection> silence = silence_of(seen);
    if (silence && (!first || silence->cause == Cause::BaseFails)) first = silence;
    if (first && first->cause == Cause::BaseFails) break;
  }
  return first.value_or(Objection());
}

std::pair<Side, NodeId> most_telling(const Pair& pair, const NodeLists& nodes) {
  const Side side = nodes.head.empty() ? Side::Base : Side::Head;
  return {side, std::ranges::min(nodes[side], {}, [&](NodeId node) {
            return pair[side].traits_of(node).has(graph::Trait::Plumbing);
          })};
}

class Concluder {
 public:
  Concluder(const Pair& pair, const trials::Edits& edits, const Evidence& evidence)
      : pair_(pair), edits_(edits), evidence_(evidence) {
    for (const Side side : kSides) {
      nodes_.verdicts[side].resize(pair[side].nodes.size());
      nodes_.has_passed[side].resize(pair[side].nodes.size());
    }
    const auto whole = std::ranges::find(evidence.series, Scope::Whole, &Series::scope);
    if (whole != evidence.series.end()) whole_ = &*whole;
    has_whole_run_ = whole_ != nullptr && has_compared(*whole_);
    has_example_run_ =
        has_whole_run_ && std::ranges::any_of(whole_->observations, [](const Observation& seen) {
          return seen.trial.is_of_example() && seen.is_telling();
        });
  }

  Conclusion conclude() && {
    object_to_lost_files();
    for (const Series& series : evidence_.series) {
      if (series.is_window()) note_passes(series);
    }
    for (const Series& series : evidence_.series) {
      if (series.scope != Scope::Measured) weigh(series);
    }
    if (!evidence_.is_of_running) {
      object_to_unlifted();
      object_to_untried();
    }
    for (const Series& series : evidence_.series) {
      if (series.scope == Scope::Measured) weigh(series);
    }

    RecordEffects records = effects_of_records(pair_, edits_, nodes_, worst());
    if (evidence_.is_of_running) records.objections.clear();
    for (Objection& objection : records.objections) raised_.push_back({std::move(objection)});
    Conclusion conclusion{{}, std::move(records.effects)};
    add_runs(conclusion.results);
    if (!raised_.empty()) add_reason(conclusion);
    return conclusion;
  }

 private:
  struct Raised {
    Objection objection;
    const Observation* seen = nullptr;
    bool names_node = false;
  };

  Verdict worst() const {
    Verdict verdict = Verdict::Same;
    for (const Raised& each : raised_)
      verdict = std::max(verdict, verdict_of(each.objection.cause));
    return verdict;
  }

  NodeLists edited_where(auto holds) const {
    NodeLists nodes;
    for (const Side side : kSides) {
      for (NodeId node = 0; node < pair_[side].nodes.size(); ++node) {
        if (edits_.nodes[side][node] != Edit::None && holds(side, node))
          nodes[side].push_back(node);
      }
    }
    return nodes;
  }

  void mark(const NodeLists& nodes, Verdict verdict) {
    for (const Side side : kSides) {
      for (const NodeId node : nodes[side])
        nodes_.verdicts[side][node] = std::max(nodes_.verdicts[side][node], verdict);
    }
  }

  /// One that names no node lies with those of its window, or with all that no window cleared.
  void raise(Objection objection, const Series* series = nullptr,
             const Observation* seen = nullptr) {
    const bool names_node = objection.nodes != NodeLists();
    NodeLists nodes = objection.nodes;
    if (!names_node && series != nullptr && series->is_window()) nodes = series->nodes;
    const bool is_of_ports =
        objection.cause == Cause::OtherOutput || objection.cause == Cause::ShapeDiffers ||
        objection.cause == Cause::DataFileLost || objection.cause == Cause::Misdeclared;
    if (nodes == NodeLists() && !is_of_ports) {
      nodes = edited_where([&](Side side, NodeId node) { return !nodes_.has_passed[side][node]; });
      if (nodes == NodeLists()) nodes = edited_where([](Side, NodeId) { return true; });
    }
    mark(nodes, verdict_of(objection.cause));
    raised_.push_back({std::move(objection), seen, names_node});
  }

  void object_to_lost_files() {
    const graph::Model& base = pair_[Side::Base];
    const std::vector<std::string>& absent = pair_[Side::Head].absent_files;
    if (!absent.empty() && base.absent_files.empty() &&
        std::ranges::all_of(base.tensors, &graph::Tensor::has_data))
      raise({Cause::DataFileLost, fmt::to_string(fmt::join(absent, ", "))});
  }

  void note_passes(const Series& window) {
    const auto set = [&](const NodeLists& nodes, bool has_passed) {
      for (const Side side : kSides) {
        for (const NodeId node : nodes[side]) nodes_.has_passed[side][node] = has_passed;
      }
    };
    set(window.nodes, has_compared(window));
    for (const Observation& seen : window.observations) {
      if (seen.outcome == Outcome::Agreed || silence_of(seen)) continue;
      for (const Objection& objection : seen.objections)
        set(objection.nodes == NodeLists() ? window.nodes : objection.nodes, false);
    }
  }

  void weigh(const Series& series) {
    for (const Observation& seen : series.observations) {
      if (seen.outcome == Outcome::Agreed || silence_of(seen)) continue;
      for (Objection& objection : objections_of(seen)) {
        // An example has shown what the new inputs must be like, and these were not.
        if (objection.cause == Cause::NewInputFails && has_example_run_ &&
            !seen.trial.is_of_example())
          continue;
        if (series.is_window() ? holds_beyond(series, seen, objection) : holds(series, objection))
          raise(std::move(objection), &series, &seen);
      }
    }
    if (series.scope == Scope::Function) return;  // the windows of its callers hold all of it

    const auto is_given = [](const Observation& seen) { return seen.trial.scenario.is_given; };
    auto given = series.observations | std::views::filter(is_given);
    const auto is_silent = [](const Observation& seen) { return silence_of(seen).has_value(); };
    if (!has_compared(series)) {
      // Windows may clear what neither side can run whole, but not what head alone can.
      const Objection silence = silence_of(series);
      if (series.scope == Scope::Branch ||
          (silence.cause == Cause::BaseFails && !(has_whole_run_ && series.is_window())))
        raise(silence, &series);
    } else if (!given.empty() && std::ranges::all_of(given, is_silent) &&
               series.scope != Scope::Shipped) {
      const Objection silence = *silence_of(given.front());
      raise({Cause::GivenSizesRefused,
             reason_for(silence.cause == Cause::BothFail ? Cause::BaseFails : silence.cause,
                        silence.side, silence.detail)},
            &series);
    }
    if (!has_compared(series) && !has_whole_run_) return;  // what kept it from running says more
    for (const auto& [side, node, input, at] : series.unreached) {
      Objection objection{input.empty() ? Cause::DecisionUnreached : Cause::SizeUnreached,
                          fmt::format("{}={}", input, at)};
      objection.nodes[side] = {node};
      raise(std::move(objection));
      mark(series.nodes, Verdict::Unknown);
    }
  }

  static bool is_unsupported(const std::optional<RunError>& error) {
    return error && error->kind == RunError::Kind::Unsupported;
  }

  /// The user has named the runtime, and that lacks nothing of base's.
  bool deploys_base() const {
    return evidence_.names_runtime &&
           std::ranges::none_of(evidence_.series, [](const Series& each) {
             return std::ranges::any_of(each.observations, [](const Observation& seen) {
               return is_unsupported(seen.errors.base);
             });
           });
  }

  std::vector<Objection> objections_of(const Observation& seen) const {
    if (seen.outcome != Outcome::Failed) return seen.objections;
    const Side side = seen.errors.base ? Side::Base : Side::Head;
    const RunError& error = *seen.errors[side];
    Objection objection = side == Side::Head ? seen.objections.front() : Objection{.side = side};
    objection.detail = error.what();
    const bool is_heads_own =
        side == Side::Head && objection.cause != Cause::NewInputFails &&
        (error.is_over_limit() ? seen.base_strain < kFarBelow
                               : error.blames_model() || (is_unsupported(error) && deploys_base()));
    objection.cause = !is_heads_own           ? obstacle_of(error).value_or(Cause::NewInputFails)
                      : error.is_over_limit() ? Cause::HeadOverLimit
                      : error.at_load         ? Cause::HeadDoesNotLoad
                                              : Cause::HeadFails;
    return {objection};
  }

  /// Of the whole models.
  bool holds(const Series& series, const Objection& objection) const {
    if (objection.cause == Cause::TooLarge) return false;  // the windows have these trials too
    // The CPU has no kernels for bfloat16, and few for some other types.
    if (objection.cause == Cause::Unsupported && evidence_.is_of_running) return false;
    if (series.scope != Scope::Measured) return true;
    // The user's tolerance adds nothing to a difference that has been explained, and a limit that
    // ends the measurement nothing to the other trials.
    const auto explains = [](const Raised& each) {
      const Cause cause = each.objection.cause;
      return cause == Cause::SmallErrors || cause == Cause::RandomDraws;
    };
    if (verdict_of(objection.cause) == Verdict::Different)
      return !evidence_.may_drift && std::ranges::none_of(raised_, explains);
    return verdict_of(objection.cause) == Verdict::Broken;
  }

  /// Whether what a window showed on made-up values holds for the model. It may become a lesser
  /// objection.
  bool holds_beyond(const Series& window, const Observation& seen, Objection& objection) const {
    const Verdict verdict = verdict_of(objection.cause);
    if (seen.outcome == Outcome::NotRun || (seen.is_aligned && !window.is_open)) return true;
    if (window.scope == Scope::Function) return false;

    const bool is_doubtful =
        window.is_open || (window.scope == Scope::Branch && verdict == Verdict::Broken);
    const auto has_settled = [&](const Observation& other) {
      return other.has_compared() && other.dims == seen.dims &&
             other.trial.scenario.padding == seen.trial.scenario.padding;
    };
    if (window.scope == Scope::Window && has_whole_run_ &&
        std::ranges::any_of(whole_->observations, has_settled)) {
      // That run had the values that really come there. It may have left some nodes open.
      if (verdict < Verdict::Different) return seen.outcome == Outcome::Failed;
      if (is_doubtful) return false;
      if (worst() > Verdict::Unknown) return is_suspect(objection.nodes);
      objection.cause = Cause::MadeUpValues;
    } else if (is_doubtful && verdict > Verdict::Unknown) {
      objection.cause = verdict == Verdict::Broken ? Cause::PartFails : Cause::NotSeparable;
    }
    return true;
  }

  bool is_suspect(const NodeLists& nodes) const {
    return std::ranges::any_of(kSides, [&](Side side) {
      return std::ranges::any_of(nodes[side], [&](NodeId node) {
        return nodes_.verdicts[side][node] == Verdict::Unknown;
      });
    });
  }

  /// A quantized op that came or went, and could not be lifted, may hide anything.
  void object_to_unlifted() {
    const NodeLists nodes = edited_where([&](Side side, NodeId node) {
      return pair_.matching.nodes[side][node] == kNone && precision::is_unlifted(pair_[side], node);
    });
    if (nodes != NodeLists()) raise({Cause::NotLifted, {}, nodes});
  }

  /// Whatever was planned, nothing that was never compared is `same`.
  void object_to_untried() {
    const bool is_due =
        edits_.any() || std::ranges::any_of(pair_.diff.changes, needs_run) || whole_ != nullptr;
    if (!is_due || has_whole_run_) return;
    const Objection of_whole = whole_ == nullptr ? Objection() : silence_of(*whole_);
    const auto is_too_large = [](const Observation& seen) {
      return seen.objections.front().cause == Cause::TooLarge;
    };
    const bool is_large =
        whole_ != nullptr && std::ranges::any_of(whole_->observations, is_too_large);
    if (worst() >= Verdict::Unknown && !is_large) return;
    // Windows can clear a model only where it has no more to go wrong than its edits.
    if (evidence_.is_misdeclared) raise(is_large ? Objection{Cause::Misdeclared} : of_whole);
    if (!edits_.any() && !is_large) raise(of_whole);
    for (const Series& series : evidence_.series) {
      if (series.scope == Scope::Window && !has_compared(series)) {
        const Objection own = silence_of(series);
        if (own.cause != Cause::NotTried) raise(is_large ? own : of_whole, &series);
      }
    }
    const NodeLists untried = edited_where([&](Side side, NodeId node) {
      return pair_[side].nodes[node].graph == graph::kMainGraph && !nodes_.has_passed[side][node] &&
             nodes_.verdicts[side][node] < Verdict::Unknown;
    });
    if (untried == NodeLists()) return;
    mark(untried, Verdict::Unknown);
    raised_.push_back({of_whole});
  }

  /// What was tried.
  void add_runs(Results& results) const {
    std::set<Covered> covered;
    for (const Series& series : evidence_.series) {
      for (const Observation& seen : series.observations) {
        if (seen.outcome == Outcome::NotRun || series.scope == Scope::Measured) continue;
        if (seen.trial.piece && !seen.trial.only_loads)
          results.weights = std::max(results.weights, seen.trial.piece->weights);
        if (!seen.has_compared() || series.scope == Scope::Shipped) continue;
        ++results.trials;
        if (!std::ranges::contains(results.sizes, seen.dims)) results.sizes.push_back(seen.dims);
        const trials::Scenario& scenario = seen.trial.scenario;
        if (scenario.padding != trials::Padding::None) covered.insert(Covered::Padding);
        if (scenario.scale == 0 || scenario.has_zeros) covered.insert(Covered::Zeros);
        if (scenario.scale > 1) covered.insert(Covered::LargeValues);
      }
    }
    results.covered.assign(covered.begin(), covered.end());
  }

  /// The first objection with the worst verdict gives the words.
  void add_reason(Conclusion& conclusion) const {
    const Verdict verdict = worst();
    const auto& [objection, seen, names_node] = *std::ranges::find(
        raised_, verdict, [](const Raised& each) { return verdict_of(each.objection.cause); });
    Results& results = conclusion.results;
    Cause cause = objection.cause;
    std::string detail = objection.detail;
    if (verdict == Verdict::Different && edits_.misplaced != kNone &&
        !std::ranges::contains(conclusion.effects | std::views::values, Verdict::Different)) {
      cause = Cause::WeightMisplaced;
      detail = pair_[Side::Head].values[edits_.misplaced].name;
    }
    results.verdict = verdict;
    results.cause = cause;
    results.reason = reason_for(cause, objection.side, detail);
    results.remedy = remedy_for(cause);
    const RunError* error = seen != nullptr && seen->errors.head ? &*seen->errors.head : nullptr;
    if (error != nullptr && error->culprit != kNone && objection.side == Side::Head) {
      conclusion.node = {Side::Head, error->culprit};
    } else if (names_node && error == nullptr && cause != Cause::SmallErrors) {
      conclusion.node = most_telling(pair_, objection.nodes);
    }
    if (const auto [side, node] = conclusion.node; node != kNone)
      results.node = describe(pair_[side], node);
    if (verdict == Verdict::Broken)
      results.sizes = {error == nullptr || error->at_load ? graph::DimValues() : seen->dims};
    if (verdict > Verdict::Unknown && seen != nullptr && seen->trial.piece)
      conclusion.witness = seen;
    for (const Side side : kSides) {
      for (NodeId node = 0; node < pair_[side].nodes.size(); ++node) {
        if (nodes_.verdicts[side][node] == verdict) conclusion.blamed[side].push_back(node);
      }
    }
  }

  const Pair& pair_;
  const trials::Edits& edits_;
  const Evidence& evidence_;
  const Series* whole_ = nullptr;
  bool has_whole_run_ = false;
  bool has_example_run_ = false;
  NodeVerdicts nodes_;
  std::vector<Raised> raised_;
};

}  // namespace

Conclusion conclude(const Pair& pair, const trials::Edits& edits, const Evidence& evidence) {
  return Concluder(pair, edits, evidence).conclude();
}

}  // namespace archdiff::results
