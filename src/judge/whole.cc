// Opening a model costs more than running it, so the rounds go by what is open: first all inputs,
// then head as shipped, and only then what any difference means. Where no value inside head has to
// be watched, head starts out as shipped, and is opened as written only if that shows something.
#include "judge/whole.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "results/breakage.h"
#include "results/shift.h"
#include "trials/ordinary.h"
#include "trials/steering.h"

namespace archdiff::judge {
namespace {

using runtime::Mode;
using trials::Scenario;

constexpr std::size_t kMostBlames = 4;

class WholeJudge {
 public:
  WholeJudge(Bench& bench, Aim aim)
      : bench_(bench),
        pair_(bench.pair),
        inputs_(bench.inputs),
        is_small_(trials::can_run_whole(bench.subject)),
        aim_(aim) {}

  WholeRounds judge() && {
    make_piece();
    try_first(trials::first_scenarios());
    if (!anchor_) try_first(trials::spare_scenarios(inputs_, observations().front().trial));
    if (anchor_) {
      for (const Scenario& scenario : trials::other_shapes(inputs_, *anchor_)) plan(scenario);
    }
    if (inputs_.has_given_sizes()) try_given(nullptr);
    for (const examples::Binding& example : inputs_.examples()) try_given(&example);
    if (rounds_.has_run() && aim_ != Aim::Running) {
      for (const auto& scenarios :
           {trials::other_values(*anchor_), past_weakened_masks(bench_.subject, *anchor_)}) {
        for (const Scenario& scenario : scenarios) observe(inputs_.trial_of(piece_, scenario));
      }
      steer();
    }
    if (aim_ != Aim::Function) try_shipped();
    explain_differences();
    rounds_.shifts = shifts_.list();
    return std::move(rounds_);
  }

 private:
  std::vector<Observation>& observations() { return rounds_.plain.observations; }

  void make_piece() {
    const auto piece = std::make_shared<trials::Piece>(trials::whole_models(pair_));
    if (trials::can_load_whole(bench_.subject)) prepare(bench_.subject, *piece);
    piece_ = piece;
    if (!is_small_ || aim_ == Aim::Running) return;
    const Trial first = inputs_.trial_of(piece_, trials::first_scenarios().front());
    decisions_ = decisions_in(bench_.subject, *piece, *first.sizing);
    watch(*piece, decisions_);
    is_head_shipped_ =
        aim_ == Aim::Files && std::ranges::none_of(decisions_, [](const trials::Decision& each) {
          return each.side == Side::Head && (each.first.is_watched || each.second.is_watched);
        });
  }

  /// Whether base takes a trial's inputs, as far as a run or else inference tells.
  static bool is_valid(const Observation& seen) {
    if (seen.outcome != Outcome::NotRun) return !seen.errors.base && seen.outcome != Outcome::Void;
    return seen.objections.front().cause == Cause::TooLarge;
  }

  void try_first(const std::vector<Scenario>& scenarios) {
    for (const Scenario& scenario : scenarios) plan(scenario);
  }

  void try_given(const examples::Binding* example) {
    for (Scenario scenario : trials::given_scenarios(example)) {
      if (anchor_) scenario.counts = anchor_->scenario.counts;
      if (plan(scenario)) break;
    }
  }

  /// False if base refuses it.
  bool plan(const Scenario& scenario) {
    const Trial trial = inputs_.trial_of(piece_, scenario);
    const auto is_it = [&](const Observation& seen) {
      return seen.trial.sizing == trial.sizing &&
             seen.trial.scenario.padding == trial.scenario.padding &&
             seen.trial.scenario.cleared_flags == trial.scenario.cleared_flags;
    };
    const bool is_too_large = !is_small_ || !trial.is_affordable(pair_);
    if (is_too_large && !scenario.is_users() && std::ranges::any_of(observations(), is_it))
      return true;
    if (is_too_large) {
      add_inferred(trial);
    } else if (!observe(trial)) {
      return true;
    }
    const Observation& seen = observations().back();
    rounds_.is_misdeclared |= trials::is_newly_misdeclared(pair_, trial.sizing->shapes);
    // Where base does not run whole, its parts still may.
    if (is_valid(seen) || trial.sizing->certain_fault(Side::Base) == nullptr) {
      const bool is_anchor =
          is_valid(seen) && (!anchor_ || (seen.has_compared() && !rounds_.has_run()));
      if (is_anchor) anchor_ = trial;
      if (is_valid(seen) || !anchor_) {
        rounds_.scenarios.emplace(is_anchor ? rounds_.scenarios.begin() : rounds_.scenarios.end(),
                                  trial.scenario, seen.has_compared());
      }
      if (is_anchor)
        std::erase_if(rounds_.scenarios, [&](const auto& each) { return is_refused(each.first); });
    }
    const bool is_answered = is_valid(seen);
    // Without a run, what inference shows is all that there is.
    using enum runtime::RunError::Kind;
    if (const auto& error = seen.errors.base;
        error && (error->kind == NoRuntime || (error->kind == Unsupported && aim_ == Aim::Running)))
      add_inferred(trial);
    return is_answered;
  }

  bool is_refused(const Scenario& scenario) {
    return std::ranges::any_of(observations(), [&](const Observation& seen) {
      return seen.trial.scenario == scenario && !is_valid(seen);
    });
  }

  void add_inferred(const Trial& trial) {
    Observation seen{trial, trial.sizing->dims, Outcome::NotRun, {{Cause::TooLarge}}};
    for (const Side side : kSides) {
      const infer::Fault* fault = trial.sizing->certain_fault(side);
      if (fault == nullptr || (side == Side::Head && !seen.errors.base && !can_trust(trial)))
        continue;
      runtime::RunError& error = seen.errors[side].emplace(
          runtime::RunError::Kind::Refused,
          fmt::format("{} cannot take {}", pair_[side].op_of(fault->node).type, fault->inputs));
      error.at_load = !fault->shapes;
      error.culprit = fault->node;
      seen.outcome = Outcome::Failed;
      seen.trial.piece.reset();  // it is no witness
      if (side == Side::Head)
        seen.objections = {results::explain_failure(bench_.subject, *trial.sizing, error)};
    }
    if (!is_small_ || !trial.is_affordable(pair_) || (seen.errors.head && !seen.errors.base))
      observations().push_back(std::move(seen));
  }

  /// Whether a contradiction in head is head's own.
  bool can_trust(const Trial& trial) const {
    return trial.sizing->shapes.base.faults.empty() &&
           std::ranges::all_of(piece_->roots, [&](ValuePair root) {
             return root.base == kNone || root.head == kNone || trial.sizing->have_same_dims(root);
           });
  }

  /// False if an earlier trial had the same inputs.
  bool observe(const Trial& trial, trials::Steering* steering = nullptr) {
    // A trial may repeat another where its reading is wanted, or the user asked for it.
    std::unordered_set<Hash> none;
    const bool may_repeat = steering != nullptr || trial.scenario.is_users();
    Trial first = trial;
    if (is_head_shipped_) first.modes.head = Mode::AsShipped;
    std::optional<Seen> seen = bench_.observe_if_new(first, may_repeat ? none : fed_);
    if (!seen) return false;
    if (is_head_shipped_ && seen->observation.outcome != Outcome::Agreed &&
        !(seen->observation.errors.base && seen->observation.errors.head)) {
      is_head_shipped_ = false;
      seen.emplace(bench_.observe(trial));
    }
    if (aim_ == Aim::Running && seen->observation.outcome == Outcome::Differed) {
      rounds_.has_drifted = true;
      seen->observation.outcome = Outcome::Agreed;
    }
    if (steering != nullptr) steering->note(trial, seen->has_values() ? &seen->values : nullptr);
    if (steering == nullptr && seen->has_values() && !decisions_.empty()) {
      Sides<runtime::Values>& watched = watched_.emplace_back(trial, seen->values).second;
      for (const Side side : kSides) keep_watched(side, watched[side]);
    }
    if (seen->observation.outcome == Outcome::Agreed && trial.scenario.scale == 1 &&
        aim_ != Aim::Running)
      add_shifts(shifts_, *seen);
    observations().push_back(std::move(seen->observation));
    return true;
  }

  void keep_watched(Side side, runtime::Values& values) const {
    std::erase_if(values, [&](const auto& entry) {
      return std::ranges::none_of(decisions_, [&](const trials::Decision& each) {
        return each.side == side &&
               (each.first.value == entry.first || each.second.value == entry.first);
      });
    });
  }

  void steer() {
    // Where every input differs, only the change's own decisions can tell more.
    if (!std::ranges::contains(observations(), Outcome::Agreed, &Observation::outcome))
      std::erase_if(decisions_, [](const trials::Decision& each) { return !each.is_required; });
    if (decisions_.empty()) return;
    trials::Steering steering(bench_.subject, inputs_, decisions_, *anchor_);
    for (const auto& [trial, values] : std::exchange(watched_, {})) steering.note(trial, &values);
    for (std::vector<Trial> round; !(round = steering.next_round()).empty();) {
      for (const Trial& trial : round) observe(trial, &steering);
    }
    rounds_.turned = steering.turned();
    for (const trials::Unreached& each : steering.unreached())
      rounds_.unreached.emplace(each.side, each.node);
  }

  /// Base is opened as shipped only if head shows something.
  void try_shipped() {
    std::vector<Trial> trials;
    for (const Observation& seen : observations()) {
      const Scenario& scenario = seen.trial.scenario;
      // The optimizer knows no values, so a few sizes and one padding tell what it does.
      const bool is_wanted =
          trials.size() < 3 || scenario.is_users() || scenario.padding == trials::Padding::Left;
      if (seen.has_compared() && is_wanted && seen.trial.modes.head == Mode::AsWritten &&
          !scenario.overrides_defaults &&
          std::ranges::contains(rounds_.scenarios | std::views::keys, scenario))
        trials.push_back(seen.trial);
    }
    if (!is_small_ && trials::can_load_whole(bench_.subject)) {
      Trial trial = inputs_.trial_of(piece_, trials::first_scenarios().front());
      trial.only_loads = true;
      trial.modes = {Mode::AsShipped, Mode::AsShipped};
      rounds_.shipped.observations.push_back(bench_.observe(trial).observation);
    }
    // How an optimized quantization rounds hangs on the processor.
    const auto is_quantized = [](const graph::OpTraits* op) {
      return op->has(graph::Trait::Quantized);
    };
    const bool compares =
        !rounds_.has_drifted && std::ranges::none_of(pair_[Side::Head].op_traits, is_quantized) &&
        !std::ranges::contains(observations(), Outcome::Differed, &Observation::outcome);
    const auto observe_shipped = [&](Trial trial, Mode of_base) {
      trial.modes = {of_base, Mode::AsShipped};
      Observation seen = bench_.observe(trial).observation;
      if (seen.outcome == Outcome::Differed && !compares) seen.outcome = Outcome::Agreed;
      if (seen.outcome == Outcome::Differed) seen.objections = {{Cause::OptimizedDiffers}};
      return seen;
    };
    for (Mode of_base = Mode::AsWritten; const Trial& trial : trials) {
      Observation seen = observe_shipped(trial, of_base);
      if (seen.outcome != Outcome::Agreed && of_base == Mode::AsWritten)
        seen = observe_shipped(trial, of_base = Mode::AsShipped);
      const bool is_final = seen.errors.head && seen.errors.head->at_load;
      rounds_.shipped.observations.push_back(std::move(seen));
      if (is_final) break;
    }
  }

  /// Each difference is rounding, or the doing of values that an earlier one has found, or new.
  void explain_differences() {
    std::optional cure = std::vector<trials::Forced>();
    std::size_t blames = 0;
    std::vector<results::Objection> latest;
    for (Observation& observation : observations()) {
      if (observation.outcome != Outcome::Differed) continue;
      if (!cure || blames == kMostBlames) {
        observation.objections = latest;
        continue;
      }
      Trial trial = observation.trial;
      trial.forced = *cure;
      Seen seen = bench_.observe(trial);
      bench_.rule_out_rounding(seen);
      if (trial.forced.empty() && seen.observation.outcome == Outcome::Differed)
        add_shifts(shifts_, seen);
      if (seen.observation.outcome == Outcome::Differed) {
        cure = bench_.blame(seen);
        ++blames;
        latest = seen.observation.objections;
      }
      observation.objections = latest.empty() ? seen.observation.objections : latest;
      if (trial.forced.empty()) observation.outcome = seen.observation.outcome;
    }
  }

  Bench& bench_;
  const Pair& pair_;
  const trials::Inputs& inputs_;
  bool is_small_;
  Aim aim_;
  bool is_head_shipped_ = false;
  std::shared_ptr<const trials::Piece> piece_;
  std::vector<trials::Decision> decisions_;
  std::vector<std::pair<Trial, Sides<runtime::Values>>> watched_;  // before the steering starts
  std::optional<Trial> anchor_;
  std::unordered_set<Hash> fed_;
  results::Shifts shifts_;
  WholeRounds rounds_;
};

}  // namespace

WholeRounds try_whole(Bench& bench, Aim aim) {
  return WholeJudge(bench, aim).judge();
}

}  // namespace archdiff::judge
