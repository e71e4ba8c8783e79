// A window starts with an edit alone. If its exits are far apart, a rewrite may make up for that
// further on, as where q is scaled in place of q·k. So it is widened until they agree, or it can
// grow no more, and only then is anything blamed.
#include "judge/windows.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "graph/tensor_data.h"
#include "trials/ordinary.h"
#include "trials/steering.h"
#include "trials/window.h"

namespace archdiff::judge {
namespace {

using trials::NodeLists;
using trials::Scenario;
using trials::Site;
using trials::Window;
using Scope = Series::Scope;

constexpr std::size_t kMostWindows = 600;
/// Where a whole model was rewritten, each of its nodes would try for the same window in vain.
constexpr std::size_t kMostTooLarge = 100;

/// What a window showed, for all that are like it.
struct Probe {
  NodeLists nodes;  // of the one that was run
  Series series;
  std::optional<Seen> unblamed;        // its last trial, which differs
  std::optional<std::size_t> entered;  // in the list of series

  const Observation* objecting() const {
    const auto found = std::ranges::find_if(series.observations, [](const Observation& seen) {
      return seen.outcome == Outcome::Differed || (seen.errors.head && !seen.errors.base);
    });
    return found == series.observations.end() ? nullptr : &*found;
  }
  bool has_run() const {
    return objecting() != nullptr ||
           std::ranges::any_of(series.observations, &Observation::has_compared);
  }
  bool is_settled() const {
    const Observation* seen = objecting();
    return seen == nullptr ? has_run() : seen->is_aligned || (seen->errors.head && !series.is_open);
  }
};

void append(NodeLists& nodes, const NodeLists& more) {
  for (const Side side : kSides)
    nodes[side].insert(nodes[side].end(), more[side].begin(), more[side].end());
}

class WindowJudge {
 public:
  WindowJudge(Bench& bench, const WholeRounds& whole, std::set<std::pair<Side, NodeId>>& turned)
      : bench_(bench), subject_(bench.subject), pair_(bench.pair), whole_(whole), turned_(turned) {
    for (const Side side : kSides) {
      done_[side].resize(pair_[side].nodes.size());
      blamed_[side].resize(pair_[side].nodes.size());
    }
    for (const Observation& seen : whole.plain.observations) note_blame(seen.objections);
    for (const auto& [scenario, compared] : whole.scenarios)
      starts_.push_back(bench.inputs.trial_of(nullptr, scenario));
  }

  std::vector<Series> judge() && {
    const bool has_whole_run =
        whole_.has_run() &&
        std::ranges::all_of(whole_.scenarios | std::views::values, std::identity());
    for (const Site site : sites_of(subject_, has_whole_run)) {
      if (!done_[site.side][site.node] && !blamed_[site.side][site.node]) judge_site(site);
    }
    return std::move(series_);
  }

 private:
  void note_blame(const std::vector<results::Objection>& objections) {
    for (const results::Objection& objection : objections) {
      for (const Side side : kSides) {
        for (const NodeId node : objection.nodes[side])
          blamed_[side][node] =
              blamed_[side][node] || verdict_of(objection.cause) > results::Verdict::Unknown;
      }
    }
  }

  Scope scope_of(Site site) const {
    const graph::Graph& graph = pair_[site.side].graphs[pair_[site.side].nodes[site.node].graph];
    return graph.owner != kNone      ? Scope::Branch
           : graph.function != kNone ? Scope::Function
                                     : Scope::Window;
  }

  void enter_unrun(Site site, Cause cause) {
    Series series{scope_of(site), {{.objections = {{cause}}}}};
    series.nodes[site.side] = {site.node};
    series_.push_back(std::move(series));
  }

  void judge_site(Site site) {
    const auto running = [&](const Trial& start) {
      return sides_that_run(pair_, *start.sizing, site);
    };
    const auto start = std::ranges::max_element(starts_, {}, running);
    if (start == starts_.end() || running(*start) == 0) return;  // no input leads there
    if (running(*start) == 1) return enter_unrun(site, Cause::NotSeparable);

    std::optional<Window> chosen;
    Probe* probe = nullptr;
    NodeLists nodes;
    for (const unsigned hops : {0U, 2U, 8U, 32U}) {
      if (probes_.size() > kMostWindows || too_large_ > kMostTooLarge) {
        if (probe == nullptr)
          return enter_unrun(site,
                             too_large_ > kMostTooLarge ? Cause::TooLarge : Cause::TooManyWindows);
        break;
      }
      std::optional<Window> window = cut_window(subject_, *start->sizing, blamed_, site, hops);
      if (!window && probe == nullptr) {
        ++too_large_;
        return enter_unrun(site, Cause::TooLarge);
      }
      if (!window || (chosen && window->piece.sides == chosen->piece.sides)) break;
      if (probe != nullptr && is_wider_in_vain(*probe, *chosen, *window)) break;
      const Hash structure = structure_of(subject_, *start->sizing, *window);
      auto known = probes_.find(structure);
      if (known == probes_.end())
        known = probes_.emplace(structure, try_window(*window, site, *start, probe)).first;
      Probe& next = known->second;
      if (probe != nullptr && probe->has_run() && !covers(next, *probe)) continue;
      probe = &next;
      // Of a wider window that disagrees, only the blamed nodes are settled.
      if (hops == 0 || (next.has_run() && next.objecting() == nullptr)) nodes = window->core;
      chosen = std::move(window);
      if (next.is_settled()) break;
    }
    enter(*probe, *chosen, nodes);
  }

  /// It only adds what computes the roots, and that at sizes where it costs much.
  bool is_wider_in_vain(const Probe& probe, const Window& narrower, const Window& wider) const {
    if (probe.objecting() == nullptr || wider.piece.exits != narrower.piece.exits) return false;
    Trial trial = probe.objecting()->trial;
    trial.piece = std::make_shared<trials::Piece>(wider.piece);
    return probe.series.observations.size() > 1 && !trial.cost(pair_).fits(trials::kCheapCost);
  }

  /// A wider window that cannot be run where a narrower one differs does not clear it. Nor does one
  /// that only waters the difference down, as adding a residual does: elsewhere it is identical.
  static bool covers(const Probe& wider, const Probe& narrower) {
    if (wider.objecting() != nullptr) return true;
    const Observation* differing = narrower.objecting();
    const auto is_there = [&](const Observation& seen) {
      return seen.has_compared() && (differing == nullptr || seen.dims == differing->dims);
    };
    const std::vector<Observation>& tried = wider.series.observations;
    const auto there = std::ranges::find_if(tried, is_there);
    return there != tried.end() && (there->is_identical || !tried.front().is_identical ||
                                    !narrower.series.observations.front().is_identical);
  }

  /// A window like an earlier one joins that one's series, with its nodes in the same places.
  void enter(Probe& probe, const Window& window, const NodeLists& nodes) {
    if (probe.unblamed) {
      bench_.blame(*probe.unblamed);
      probe.series.observations.back() = std::move(probe.unblamed->observation);
      probe.unblamed.reset();
    }
    const bool is_first = !probe.entered;
    if (is_first) {
      probe.entered = series_.size();
      series_.push_back(probe.series);
    }
    Series& series = series_[*probe.entered];
    append(series.nodes, nodes);
    for (const Side side : kSides) {
      for (const NodeId node : nodes[side]) done_[side][node] = true;
    }
    if (probe.objecting() == nullptr) return;
    std::vector<results::Objection>& entered = series.observations.back().objections;
    for (auto&& [own, all] : std::views::zip(probe.objecting()->objections, entered)) {
      if (is_first) all.nodes = {};
      for (const Side side : kSides) {
        for (const NodeId node : own.nodes[side]) {
          const auto place = std::ranges::find(probe.nodes[side], node) - probe.nodes[side].begin();
          if (place < std::ssize(probe.nodes[side]))
            all.nodes[side].push_back(window.piece.nodes(side)[place]);
        }
      }
    }
    if (probe.objecting()->is_aligned || !whole_.has_run()) note_blame(entered);
  }

  /// Those that the whole models did not settle.
  std::vector<trials::Decision> decisions_for(const trials::Piece& piece, Scope scope,
                                              const Trial& start) const {
    std::vector<trials::Decision> decisions = decisions_in(subject_, piece, *start.sizing);
    // Any difference there may have hidden this edit's own, or be all that is left of it.
    const bool was_identical = std::ranges::all_of(whole_.plain.observations, [](const auto& seen) {
      return !seen.has_compared() || seen.is_identical;
    });
    std::erase_if(decisions, [&](const trials::Decision& each) {
      if (each.is_real) return false;
      return scope == Scope::Function ||
             (scope == Scope::Window && whole_.has_run() && (was_identical || !each.is_required) &&
              !whole_.unreached.contains({each.side, each.node}));
    });
    return decisions;
  }

  /// It also gets the sizes that have set a `narrower` one apart.
  Probe try_window(const Window& window, Site site, const Trial& start, const Probe* narrower) {
    const Scope scope = scope_of(site);
    Probe probe{{window.piece.nodes(Side::Base), window.piece.nodes(Side::Head)},
                {.scope = scope, .is_open = window.is_open}};
    const auto piece = std::make_shared<trials::Piece>(window.piece);
    prepare(subject_, *piece);
    std::vector<trials::Decision> decisions = decisions_for(*piece, scope, start);
    watch(*piece, decisions);
    const Trial anchor{piece, start.scenario, start.sizing};
    trials::Steering steering(subject_, bench_.inputs, std::move(decisions), anchor);

    std::unordered_set<Hash> fed;
    const auto agrees = [&](const Trial& trial, bool steers) {
      if (sides_that_run(pair_, *trial.sizing, site) < 2) return true;
      if (steers || (trial.scenario.is_users() && !anchor.scenario.is_users())) fed.clear();
      std::optional<Seen> seen = bench_.observe_if_new(trial, fed);
      if (!seen) return true;
      steering.note(trial, seen->has_values() ? &seen->values : nullptr);
      bench_.rule_out_rounding(*seen);
      if (seen->observation.outcome == Outcome::Differed && may_be_guarded(trial, site))
        probe.series.is_open = true;
      Observation& observation = seen->observation;
      // The nodes that only lead to the edits may fail on what we made up.
      if (observation.errors.head && observation.errors.head->culprit != kNone &&
          !std::ranges::contains(window.core.head, observation.errors.head->culprit))
        probe.series.is_open = true;
      observation.is_aligned = is_aligned(*seen, probe, anchor);
      probe.series.observations.push_back(observation);
      if (observation.outcome == Outcome::Differed) probe.unblamed.emplace(*std::move(seen));
      return probe.objecting() == nullptr;
    };

    std::vector<Scenario> scenarios = scenarios_for(window, anchor, scope);
    const Observation* apart = narrower == nullptr ? nullptr : narrower->objecting();
    if (apart != nullptr && !apart->trial.scenario.planted)
      scenarios.insert(scenarios.begin() + 1, apart->trial.scenario);
    for (const Scenario& scenario : scenarios) {
      if (!agrees(bench_.inputs.trial_of(piece, scenario), /*steers=*/false)) return probe;
    }
    for (std::vector<Trial> round; probe.has_run() && !(round = steering.next_round()).empty();) {
      for (const Trial& trial : round) {
        if (!agrees(trial, /*steers=*/true)) return probe;
      }
    }
    probe.series.unreached = steering.unreached();
    turned_.merge(steering.turned());
    return probe;
  }

  std::vector<Scenario> scenarios_for(const Window& window, const Trial& anchor,
                                      Scope scope) const {
    std::vector scenarios{anchor.scenario};
    for (const auto& [scenario, compared] : whole_.scenarios) {
      if (!compared || scope == Scope::Branch) scenarios.push_back(scenario);
    }
    const bool is_changed = std::ranges::any_of(kSides, [&](Side side) {
      return std::ranges::contains(window.core[side], trials::Edit::Changed,
                                   [&](NodeId node) { return subject_.edits.nodes[side][node]; });
    });
    for (const Scenario& scenario : trials::other_values(anchor)) {
      if (is_changed || (scenario.scale == 1 && scenario.is_positive))
        scenarios.push_back(scenario);
    }
    std::ranges::move(past_weakened_masks(subject_, anchor), std::back_inserter(scenarios));
    return scenarios;
  }

  /// A branch that activations choose may get only such as its edit keeps, as positive ones are for
  /// an Abs. So there it has to differ on all kinds.
  bool may_be_guarded(const Trial& trial, Site site) {
    const graph::Model& model = pair_[site.side];
    std::vector<double> scales;
    for (NodeId owner = site.node;
         (owner = model.graphs[model.nodes[owner].graph].owner) != kNone;) {
      const graph::ValueId condition = model.nodes[owner].input(0);
      if (!model.traits_of(owner).has(graph::Trait::Branches) ||
          model.producer_of(condition) == kNone || !subject_.layouts[site.side].is_data[condition])
        continue;
      scales.insert(scales.end(), {1, -1});
      for (const graph::ValueId operand : model.nodes[model.producer_of(condition)].inputs) {
        const double bound = number_of(model.constant(operand)).value_or(0);
        if (bound != 0 && std::abs(bound) < 1) scales.push_back(bound / 2);
      }
    }
    return std::ranges::any_of(scales, [&](double scale) {
      Trial other = trial;
      other.scenario.scale = scale;
      other.scenario.is_positive = true;
      return bench_.observe(other).observation.outcome == Outcome::Agreed;
    });
  }

  /// The exits stand for the same if they differ only slightly, or only on other values.
  bool is_aligned(const Seen& seen, const Probe& probe, const Trial& anchor) const {
    const Observation& observation = seen.observation;
    const trials::Piece& piece = *anchor.piece;
    // A function's parameters are what its callers make them.
    const auto is_parameter = [&](ValuePair root) {
      return root.head != kNone && pair_[Side::Head].producer_of(root.head) == kNone;
    };
    if (observation.outcome != Outcome::Differed ||
        (probe.series.scope == Scope::Function && std::ranges::any_of(piece.roots, is_parameter)))
      return false;
    const Scenario& scenario = observation.trial.scenario;
    if (probe.has_run() && observation.trial.sizing == anchor.sizing &&
        scenario.padding == anchor.scenario.padding &&
        !(scenario.planted && scenario.planted->root))
      return true;
    return std::ranges::all_of(piece.exits, [&](ValuePair exit) {
      const results::Gap gap =
          gap_between(seen.values.base.at(exit.base), seen.values.head.at(exit.head),
                      seen.standard.tolerance_for(exit));
      return gap.agrees || (gap.distance.relative() > 0 && gap.distance.relative() <= 2e-3);
    });
  }

  Bench& bench_;
  const trials::Subject& subject_;
  const Pair& pair_;
  const WholeRounds& whole_;
  std::set<std::pair<Side, NodeId>>& turned_;
  std::vector<Trial> starts_;  // without a piece
  Sides<std::vector<bool>> done_;
  Sides<std::vector<bool>> blamed_;
  std::unordered_map<Hash, Probe> probes_;
  std::size_t too_large_ = 0;
  std::vector<Series> series_;
};

}  // namespace

std::vector<Series> try_windows(Bench& bench, const WholeRounds& whole,
                                std::set<std::pair<Side, NodeId>>& turned) {
  return WindowJudge(bench, whole, turned).judge();
}

}  // namespace archdiff::judge
