// A decision switches where one term passes another, and both follow from the inputs by ways that
// we need not understand: we watch their difference while we turn one knob at a time. Take
//
//   keep = key_position > query_position - 4096
//
// With 3 cached tokens the least difference is 4089, and with 6 it is 4086. So it passes 0 at 4092,
// and that size is tried, with its two neighbours. Where the line is no straight one, the next
// round aims again from the nearer points. A decision that no knob moves cannot go the other way.
//
// Activations have one knob, their magnitude, which grows for as long as the difference follows.
#include "trials/steering.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace archdiff::trials {
namespace {

using runtime::Array;

constexpr unsigned kMostRounds = 12;
constexpr unsigned kMostOptionalTrials = 96;
constexpr double kLargestScale = 0x1p40;

/// The numbers that a term stands for, in one call. Empty if they are not known.
std::vector<double> numbers_of(const Term& term, const Array* watched, const infer::Fact* fact) {
  if (term.value == kNone) return {term.number};
  if (term.is_watched ? watched == nullptr : fact == nullptr || !fact->dims) return {};
  if (term.axis) {
    const infer::Dims& dims = term.is_watched ? watched->dims : *fact->dims;
    if (*term.axis < -std::ssize(dims) || *term.axis >= std::ssize(dims)) return {};
    return {static_cast<double>(infer::at(dims, *term.axis))};
  }
  std::vector<double> numbers;
  for (std::size_t at = 0, count = watched->numbers(); at < count; ++at) {
    const double number = watched->number(at);
    if (term.element.value_or(at) == at && !std::isnan(number))
      numbers.push_back(term.element ? std::abs(number) : number);
  }
  return numbers;
}

/// Where a curve passes 0, by the two points that say most. Nothing if it is flat.
std::optional<std::pair<double, double>> root_and_slope(
    const std::map<std::int64_t, double>& curve) {
  std::vector<std::pair<double, double>> points(curve.begin(), curve.end());
  if (points.size() < 2) return std::nullopt;
  auto pair = std::ranges::adjacent_find(points, [](const auto& one, const auto& next) {
    return one.second != next.second && one.second * next.second <= 0;
  });
  auto [from, to] =
      pair != points.end() ? std::pair(pair[0], pair[1]) : std::pair(points.front(), points.back());
  // A point at half the distance shows whether the curve has levelled off.
  if (pair == points.end() && std::abs(to.second) < std::abs(from.second)) {
    for (const auto& point : points) {
      if (point.first <= to.first / 2) from = point;
    }
  }
  const double slope = (to.second - from.second) / (to.first - from.first);
  if (slope == 0 || !std::isfinite(slope)) return std::nullopt;
  return std::pair(to.first - (to.second / slope), slope);
}

}  // namespace

void watch(Piece& piece, const std::vector<Decision>& decisions) {
  for (const Decision& decision : decisions) {
    for (const Term& term : {decision.first, decision.second}) {
      if (term.is_watched) piece.sides[decision.side].outputs.push_back(term.value);
    }
  }
}

Steering::Steering(const Subject& subject, const Inputs& inputs, std::vector<Decision> decisions,
                   Trial anchor)
    : subject_(subject),
      inputs_(inputs),
      decisions_(std::move(decisions)),
      start_(anchor),
      anchor_(std::move(anchor)) {
  if (std::ranges::all_of(decisions_, &Decision::is_real)) return;
  for (const Symbol& symbol : inputs.symbols()) {
    if (!anchor_.sizing->dims.contains(symbol.name)) continue;
    knobs_.push_back(
        {symbol.name, std::nullopt, symbol.range, symbol.kind == infer::Axis::Kind::Batch});
    // One row costs least, and some ops take a long cache only so.
    if (knobs_.back().is_batch && symbol.range.contains(1) && anchor_.scenario.counts.empty() &&
        knobs_.size() == 1)
      start_ = inputs.trial_of(start_.piece, inputs.resized(start_, symbol.name, 1));
  }
  for (std::size_t root = 0; const ValuePair values : anchor_.piece->roots) {
    const Side side = values.base == kNone ? Side::Head : Side::Base;
    if (const auto range = inputs.range_of_root(anchor_, values))
      knobs_.push_back({std::string(subject.pair[side].values[values[side]].name), root, *range});
    ++root;
  }
}

void Steering::note(const Trial& trial, const Sides<runtime::Values>* values) {
  if (values == nullptr) {
    is_start_refused_ |= trial.scenario == start_.scenario;
    return;
  }
  for (std::size_t number = 0; number < decisions_.size(); ++number) {
    const Decision& decision = decisions_[number];
    const runtime::Values& own = (*values)[decision.side];
    const auto calls_of = [&](const Term& term) {
      const auto found = term.is_watched ? own.find(term.value) : own.end();
      return found == own.end() ? std::span<const Array>() : std::span(found->second);
    };
    const auto calls = std::max<std::size_t>(
        {1, calls_of(decision.first).size(), calls_of(decision.second).size()});
    for (std::size_t call = 0; call < calls; ++call) {
      const auto numbers = [&](const Term& term) {
        return numbers_of(
            term, call < calls_of(term).size() ? &calls_of(term)[call] : nullptr,
            term.value == kNone ? nullptr : trial.sizing->facts[decision.side][term.value]);
      };
      const std::vector<double> firsts = numbers(decision.first);
      const std::vector<double> seconds = numbers(decision.second);
      if (firsts.empty() || seconds.empty()) continue;
      const auto [least, most] = std::ranges::minmax(seconds);
      const double band = decision.band.value_or(0);
      Reach reach;
      for (const double first : firsts) {
        reach = {std::min(reach.low, first - most), std::max(reach.high, first - least),
                 reach.is_in_band ||
                     (first - least >= std::min(band, 0.0) && first - most <= std::max(band, 0.0))};
      }
      Gauge& gauge = gauges_[{number, call}];
      gauge.decision = &decision;
      for (const auto& [best, end] :
           std::views::zip(gauge.furthest, std::array{-reach.low, reach.high})) {
        if (end > best.first && !trial.scenario.planted) best = {end, trial.scenario};
      }
      gauge.reach = {std::min(gauge.reach.low, reach.low), std::max(gauge.reach.high, reach.high),
                     gauge.reach.is_in_band || reach.is_in_band};
      for (const auto& [scenario, setting] : settings_) {
        if (!decision.is_real && scenario == trial.scenario)
          gauge.curves[setting.knob][setting.at] = reach;
      }
    }
  }
}

Trial Steering::trial_at(Setting setting) const {
  const Knob& knob = knobs_[setting.knob];
  if (!knob.root)
    return inputs_.trial_of(start_.piece, inputs_.resized(start_, knob.name, setting.at));
  Trial trial = anchor_;
  trial.scenario.planted = {knob.root, static_cast<double>(setting.at), /*is_everywhere=*/true};
  return trial;
}

/// Planned in this round, perhaps for another layer's decision.
bool Steering::is_pending(Setting setting) const {
  return std::ranges::contains(settings_ | std::views::drop(settled_) | std::views::values,
                               setting);
}

/// False if it costs too much.
bool Steering::propose(Setting setting, bool is_needed) {
  Knob& knob = knobs_[setting.knob];
  if (knob.tried.contains(setting.at)) return true;
  if (!is_needed && optional_trials_ >= kMostOptionalTrials) return false;
  const Trial trial = trial_at(setting);
  const bool is_cheap = trial.cost(subject_.pair).fits(kCheapCost);
  if (!trial.is_affordable(subject_.pair) || !(is_needed || is_cheap || knob.root)) return false;
  optional_trials_ += is_needed ? 0 : 1;
  knob.tried.insert(setting.at);
  settings_.emplace_back(trial.scenario, setting);
  round_.push_back(trial);

  // A fault may also need ordinary ids beside the special one, or padding beside the length.
  if (rounds_ == 1 || !(is_cheap || knob.root)) return true;
  Scenario mixed = trial.scenario;
  if (knob.root) mixed.planted->is_everywhere = false;
  if (!knob.root) mixed.padding = Padding::Left;
  round_.push_back(inputs_.trial_of(trial.piece, mixed));
  return true;
}

void Steering::propose(const Scenario& scenario) {
  if (std::ranges::contains(real_scenarios_, scenario)) return;
  real_scenarios_.push_back(scenario);
  round_.push_back(inputs_.trial_of(anchor_.piece, scenario));
}

void Steering::add_probes() {
  for (std::size_t number = 0; number < knobs_.size(); ++number) {
    const Knob& knob = knobs_[number];
    const auto size = start_.sizing->dims.find(knob.name);
    const std::int64_t now = knob.root || size == start_.sizing->dims.end() ? 2 : size->second;
    // Multiples keep what the size has to be a multiple of. The last gets past any stride.
    for (const std::int64_t times : {1, 2, 8, 64}) {
      const std::int64_t at = knob.range.at_least(std::max<std::int64_t>(now, 1) * times);
      if (times < 64 || !knob.is_batch) propose({number, at}, /*is_needed=*/times <= 2);
    }
  }
}

bool Steering::follows_ids(const Gauge& gauge) const {
  return std::ranges::any_of(gauge.curves, [&](const auto& entry) {
    const auto& [knob, curve] = entry;
    return knobs_[knob].root && inputs_.is_random(anchor_.piece->roots[*knobs_[knob].root]) &&
           curve.begin()->second.high != curve.rbegin()->second.high;
  });
}

void Steering::aim(Gauge& gauge) {
  const bool is_needed = gauge.decision->is_required && !gauge.has_turned();
  // The cheapest knob may be enough, and then the others need not pay for it.
  std::multimap<double, std::vector<Setting>> aims;
  // The largest of random ids grows with their number, but that leads nowhere.
  const bool ignores_sizes = follows_ids(gauge);
  for (const auto& [number, reaches] : gauge.curves) {
    const Knob& knob = knobs_[number];
    if (ignores_sizes && !knob.root) continue;
    for (const auto end : {&Reach::low, &Reach::high}) {
      std::map<std::int64_t, double> curve;
      for (const auto& [at, reach] : reaches) curve[at] = reach.*end;
      const auto line = root_and_slope(curve);
      if (!line || std::abs(line->first) > kLargestScale) continue;
      const double step =
          std::max(static_cast<double>(knob.range.step), 1 / std::abs(line->second));
      std::vector<Setting> around;
      for (const double at : {line->first - step, line->first, line->first + step}) {
        const std::int64_t whole = infer::to_integer(std::round(at));
        if (whole < knob.range.min || whole > knob.range.max) continue;
        const Setting setting{number, knob.range.at_least(whole)};
        if (!knob.tried.contains(setting.at) || is_pending(setting)) around.push_back(setting);
      }
      if (around.empty()) continue;
      const bool may_pay = is_needed && aims.size() < 2 * knobs_.size();
      const Cost cost = may_pay ? trial_at(around.back()).cost(subject_.pair) : Cost();
      aims.emplace(cost.bytes + cost.operations, std::move(around));
    }
  }
  gauge.obstacle.reset();
  const bool is_edited =
      subject_.edits.nodes[gauge.decision->side][gauge.decision->node] != Edit::None;
  for (bool pays = is_needed; const std::vector<Setting>& around : aims | std::views::values) {
    bool fits = rounds_ < kMostRounds;
    for (const Setting setting : around) fits = fits && propose(setting, pays);
    // One position more may change too little to be seen.
    const auto [knob, last] = around.back();
    if (fits && is_edited && rounds_ == 2 && !knobs_[knob].root)
      propose({knob, knobs_[knob].range.at_least(last + (last / 32))}, /*is_needed=*/false);
    if (!fits && pays && !gauge.obstacle)
      gauge.obstacle = {gauge.decision->side, gauge.decision->node, knobs_[knob].name, last};
    pays &= !fits;
  }
}

void Steering::aim_real(const Gauge& gauge) {
  const Decision& decision = *gauge.decision;
  const auto scaled = [](Scenario scenario, double factor) {
    scenario.scale *= factor;
    return scenario;
  };
  if (rounds_ == 1 && decision.second.value == kNone) {
    for (const double beyond : {0.0, decision.band.value_or(0) / 2}) {
      Scenario scenario = anchor_.scenario;
      scenario.planted = {.number = decision.second.number + beyond};
      propose(scenario);
    }
  }
  if (!decision.is_required) return;
  // Passing by a hair would change too little to be seen.
  const double margin = decision.second.value == kNone ? std::abs(decision.second.number) : 0;
  for (const auto& [end, scenario] : gauge.furthest) {
    if (end <= margin && std::abs(scenario.scale) < kLargestScale) propose(scaled(scenario, 16));
  }
  if (decision.band && !gauge.reach.is_in_band && rounds_ > 1) {
    for (int step = -16; step <= 16; ++step)
      propose(scaled(anchor_.scenario, std::exp2(step / 2.0)));
  }
}

std::vector<Trial> Steering::next_round() {
  if (rounds_ >= kMostRounds) return {};
  if (std::exchange(is_start_refused_, false) && start_.scenario != anchor_.scenario) {
    start_ = anchor_;
    for (Knob& knob : knobs_) knob.tried.clear();
    rounds_ = 0;
  }
  settled_ = settings_.size();
  if (++rounds_ == 1) add_probes();
  for (const bool required : {true, false}) {
    for (Gauge& gauge : gauges_ | std::views::values) {
      if (gauge.decision->is_required != required) continue;
      gauge.decision->is_real ? aim_real(gauge) : aim(gauge);
    }
  }
  return std::exchange(round_, {});
}

std::vector<Unreached> Steering::unreached() const {
  std::vector<Unreached> all;
  for (const Gauge& gauge : gauges_ | std::views::values) {
    const Decision& decision = *gauge.decision;
    if (!decision.is_required || gauge.has_turned()) continue;
    // It was passed, but never met. A size alone may well step over it.
    const bool was_missed =
        gauge.reach.low < 0 && gauge.reach.high > 0 && (decision.is_real || follows_ids(gauge));
    if (gauge.obstacle || was_missed || decision.must_turn)
      all.push_back(gauge.obstacle.value_or(Unreached{decision.side, decision.node}));
  }
  // No size or integer is out of reach for want of a run, but an activation may be.
  for (std::size_t number = 0; const Decision& decision : decisions_) {
    if (!gauges_.contains({number++, 0}) && decision.is_real && decision.is_required)
      all.push_back({decision.side, decision.node});
  }
  return all;
}

std::set<std::pair<Side, NodeId>> Steering::turned() const {
  std::set<std::pair<Side, NodeId>> nodes;
  for (const Gauge& gauge : gauges_ | std::views::values) {
    if (gauge.decision->is_required && gauge.has_turned())
      nodes.emplace(gauge.decision->side, gauge.decision->node);
  }
  return nodes;
}

}  // namespace archdiff::trials
